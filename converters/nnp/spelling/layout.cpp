// Ops that rearrange, repeat, join or pick elements.
#include "converters/nnp/spelling/speller.h"
#include "converters/nnp/spelling/spelling.h"
#include "graph/ops/slicing.h"

namespace nncv::nnp::spellings {
namespace {

Value reshape(Speller& s) { return s.reshape(s.input(0), s.result_shape()); }

Value concatenate(Speller& s) {
  Values parts = mapped(iota(0, std::ssize(s.core().inputs)), [&](int64_t k) { return s.input(k); });
  std::erase_if(parts, [](const Value& part) { return product(part.shape()) == 0; });
  return parts.size() == 1 ? parts[0] : s.call("Concatenate", parts, {s.at("axis")});
}

Values split(Speller& s) {
  const Value x = s.input(0);
  const int64_t axis = s.integer("axis");
  int64_t end = 0;
  return mapped(s.core().outputs, [&](const Value& part) {
    const int64_t start = std::exchange(end, end + part.dim(axis).value());
    return s.slice(x, x.shape(), axis, start, end);
  });
}

// nnabla neither clips a start nor wraps twice, so the bounds are worked out here.
Value slice(Speller& s) {
  const Value x = s.input(0);
  const auto starts = s.core().input(1).elements(), ends = s.core().input(2).elements();
  const Shape from = starts ? *starts : to_shape(s.known(1).integers()),
              to = ends ? *ends : to_shape(s.known(2).integers());
  const Ints axes = s.has_input(3) ? normalize_axes(s.known(3).integers(), x.rank()) : iota(0, std::ssize(from));
  const Ints by = s.has_input(4) ? s.known(4).integers() : Ints(axes.size(), 1);

  constexpr int64_t none = INT32_MAX;
  Ints start(x.rank(), 0), step(x.rank(), 1);
  Ints stop = mapped(x.shape(), [&](const Dim& size) { return size.is_constant() ? size.value() : none; });
  for (size_t k = 0; k < axes.size(); ++k) {
    const int64_t axis = axes[k];
    const ops::SliceRange range = ops::slice_range(x.dim(axis), from[k], to[k], by[k]);
    if (range.count == x.dim(axis) && by[k] == 1) continue;
    require(x.dim(axis).is_constant(), "a part of the batch");
    start[axis] = range.start.value();
    step[axis] = range.count == 1 ? 1 : by[k];
    const int64_t final = start[axis] + ((range.count.value() - 1) * step[axis]);
    stop[axis] = step[axis] > 0 ? final + 1 : final - 1;
    if (stop[axis] < 0) stop[axis] = none;
  }
  return s.call("Slice", {x}, {{"start", start}, {"stop", stop}, {"step", step}});
}

Value pad(Speller& s) {
  const Ints pads = s.known(1).integers();
  const std::string mode = s.text("mode");
  require(!s.has_input(3) && mode != "wrap", "padding that wraps around, or is of listed axes");
  require(std::ranges::none_of(pads, [](int64_t width) { return width < 0; }), "padding that crops");
  const int64_t rank = s.input(0).rank();
  return s.pad(s.input(0), first(pads, rank), drop(pads, rank), mode == "edge" ? "repeat" : mode,
               s.has_input(2) ? s.known(2).real() : 0);
}

// nnabla counts no index from the end.
Value from_the_start(Speller& s, const Value& indices, const Dim& size) {
  if (!indices.is_weight()) {
    const Value is_negative = s.with_number("LessScalar", indices, 0);
    return s.call("Add2", {indices, s.with_number("MulScalar", is_negative, static_cast<double>(size.value()))});
  }
  const Ints wrapped = mapped(indices.known()->integers(), [&](int64_t k) { return k < 0 ? k + size.value() : k; });
  return Value::weight(indices.name(), Tensor::of(DType::int64, indices.extents(), wrapped));
}

Value gather(Speller& s) {
  const Value x = s.input(0);
  const int64_t axis = s.integer("axis");
  const Value indices = from_the_start(s, s.with_rank(s.input(1), 1), x.dim(axis));
  Value y;
  if (indices.is_weight() && indices.known()->count() == 1 && x.dim(axis).is_constant())
    y = s.slice(x, x.shape(), axis, indices.known()->integer(), indices.known()->integer() + 1);
  else if (x.is_weight() && axis == 0 && x.rank() > 1)
    y = s.call("Embed", {indices, x});
  else
    y = s.call("Gather", {x, indices}, {{"axis", axis}});
  const bool is_one_index = product(s.input(1).shape()) == 1 && s.input(1).rank() != 1;
  return is_one_index ? s.reshape(y, s.result_shape()) : y;
}

// Each index is turned into a position among all the elements.
Value gather_elements(Speller& s) {
  const Value x = s.input(0), indices = s.input(1);
  const int64_t axis = s.integer("axis"), count = product(x.extents());
  require(static_cast<double>(count) <= largest_exact_integer, "GatherElements from more than 2^24 elements");
  const Ints strides = strides_of(x.extents());
  const Ints starts = strided_positions(indices.extents(), replaced(strides, axis, 0));
  const Value offsets =
      s.with_number("MulScalar", from_the_start(s, indices, x.dim(axis)), static_cast<double>(strides[axis]));
  const Value positions =
      s.call("Add2", {offsets, Value::weight("", Tensor::of(DType::int64, indices.extents(), starts))});
  return s.call("Gather", {s.reshape(x, {count}), positions}, {{"axis", 0}});
}

Value gather_nd(Speller& s) {
  const Value indices = s.input(1);
  require(s.integer("batch_dims") == 0 && indices.rank() > 1, "GatherND with batch axes, or of a single tuple");
  return s.call("GatherNd",
                {s.input(0), s.transpose(indices, concat({indices.rank() - 1}, iota(0, indices.rank() - 1)))});
}

Value shape_of(Speller& s) {
  require(s.integer("end", 1) != 0, "an empty shape");
  return s.call("Shape", {s.input(0)}, {s.at("start"), {"end", s.integer("end", 0)}});
}

Value trilu(Speller& s) {
  return s.call("Trilu", {s.input(0)},
                {{"k", s.has_input(1) ? s.known(1).integer() : 0}, flag_argument("upper", s.flag("upper"))});
}

Value space_to_depth(Speller& s) {
  const Shape x = s.input(0).shape(), y = s.result_shape();
  const Dim block = s.integer("blocksize");
  return s.reshape(s.transpose(s.reshape(s.input(0), {x[0], x[1], y[2], block, y[3], block}), {0, 3, 5, 1, 2, 4}), y);
}

}  // namespace

Spellings layout() {
  Spellings all = {
      {"Concat", concatenate},
      {"ConstantOfShape", [](Speller& s) { return s.full(s.result_shape(), s.tensor("value").real()); }},
      {"Expand", [](Speller& s) { return s.broadcast(s.input(0), s.result_shape()); }},
      {"Gather", gather},
      {"GatherElements", gather_elements},
      {"GatherND", gather_nd},
      {"Pad", pad},
      {"Shape", shape_of},
      {"Slice", slice},
      {"SpaceToDepth", space_to_depth},
      {"Split", split},
      {"Tile", [](Speller& s) { return s.call("Tile", {s.input(0)}, {{"reps", s.known(1).integers()}}); }},
      {"Transpose", [](Speller& s) { return s.transpose(s.input(0), s.integers("perm")); }},
      {"Trilu", trilu},
  };
  for (const char* op : {"Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"}) all.emplace_back(op, reshape);
  return all;
}

}  // namespace nncv::nnp::spellings
