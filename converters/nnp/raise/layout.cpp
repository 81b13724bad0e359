// Ops that rearrange, repeat, join or pick elements.
#include "converters/nnp/raise/functions.h"
#include "converters/nnp/raise/raiser.h"
#include "graph/ops/op.h"
#include "graph/ops/slicing.h"

namespace nncv::nnp::rules {
namespace {

Value reshape(Raiser& op) { return op.reshape(op.operand(0), op.result_shape()); }

Value concatenate(Raiser& op) {
  Values parts = mapped(iota(0, std::ssize(op.node().inputs)), [&](int64_t k) { return op.operand(k); });
  std::erase_if(parts, [](const Value& part) { return product(part.shape()) == 0; });
  return parts.size() == 1 ? parts[0] : op.call("Concatenate", parts, {op.at("axis")});
}

Values split(Raiser& op) {
  const Value x = op.operand(0);
  const int64_t axis = op.integer("axis");
  int64_t end = 0;
  return mapped(op.node().outputs, [&](const Value& part) {
    const int64_t start = std::exchange(end, end + part.dim(axis).value());
    return op.slice(x, x.shape(), axis, start, end);
  });
}

// nnabla neither clips a start nor wraps twice, so the bounds are worked out here.
Value slice(Raiser& op) {
  const Value x = op.operand(0);
  const auto starts = op.node().input(1).elements(), ends = op.node().input(2).elements();
  const Shape from = starts ? *starts : to_shape(op.known(1).integers()),
              to = ends ? *ends : to_shape(op.known(2).integers());
  const Ints axes = op.has_input(3) ? normalize_axes(op.known(3).integers(), x.rank()) : iota(0, std::ssize(from));
  const Ints by = op.has_input(4) ? op.known(4).integers() : Ints(axes.size(), 1);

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
  return op.call("Slice", {x}, {{"start", start}, {"stop", stop}, {"step", step}});
}

Value pad(Raiser& op) {
  const Ints pads = op.known(1).integers();
  const std::string mode = op.text("mode");
  require(!op.has_input(3) && mode != "wrap", "padding that wraps around, or is of listed axes");
  require(std::ranges::none_of(pads, [](int64_t width) { return width < 0; }), "padding that crops");
  const int64_t rank = op.operand(0).rank();
  return op.pad(op.operand(0), first(pads, rank), drop(pads, rank), mode == "edge" ? "repeat" : mode,
                op.has_input(2) ? op.known(2).real() : 0);
}

// nnabla counts no index from the end.
Value from_the_start(Raiser& op, const Value& indices, const Dim& size) {
  if (!indices.is_weight()) {
    const Value is_negative = op.with_number("LessScalar", indices, 0);
    return op.call("Add2", {indices, op.with_number("MulScalar", is_negative, static_cast<double>(size.value()))});
  }
  const Ints wrapped = mapped(indices.known()->integers(), [&](int64_t k) { return k < 0 ? k + size.value() : k; });
  return Value::weight(indices.name(), Tensor::of(DType::int64, indices.extents(), wrapped));
}

Value gather(Raiser& op) {
  const Value x = op.operand(0);
  const int64_t axis = op.integer("axis");
  const Value indices = from_the_start(op, op.with_rank(op.operand(1), 1), x.dim(axis));
  Value y;
  if (indices.is_weight() && indices.known()->count() == 1 && x.dim(axis).is_constant())
    y = op.slice(x, x.shape(), axis, indices.known()->integer(), indices.known()->integer() + 1);
  else if (x.is_weight() && axis == 0 && x.rank() > 1)
    y = op.call("Embed", {indices, x});
  else
    y = op.call("Gather", {x, indices}, {{"axis", axis}});
  const bool is_one_index = product(op.operand(1).shape()) == 1 && op.operand(1).rank() != 1;
  return is_one_index ? op.reshape(y, op.result_shape()) : y;
}

// Each index is turned into a position among all the elements of its sample.
Value gather_elements(Raiser& op) {
  const Value x = op.operand(0), indices = op.operand(1);
  const int64_t axis = op.integer("axis");
  const int64_t batch = std::ranges::find_if_not(x.shape(), &Dim::is_constant) - x.shape().begin();
  const bool has_batch = batch < x.rank();
  require(!has_batch || (batch == 0 && axis > 0 && x.dim(0) == indices.dim(0)), "GatherElements across the batch");
  const auto of_one_sample = [&](const Value& value) {
    return to_extents(has_batch ? replaced(value.shape(), 0, 1) : value.shape());
  };
  const int64_t count = product(of_one_sample(x));
  require(static_cast<double>(count) <= largest_exact_integer, "GatherElements from more than 2^24 elements");
  const Ints strides = strides_of(of_one_sample(x));
  const Ints starts = strided_positions(of_one_sample(indices), replaced(strides, axis, 0));
  const Value offsets =
      op.with_number("MulScalar", from_the_start(op, indices, x.dim(axis)), static_cast<double>(strides[axis]));
  const Value positions =
      op.call("Add2", {offsets, Value::weight("", Tensor::of(DType::int64, of_one_sample(indices), starts))});
  if (!has_batch) return op.call("Gather", {op.reshape(x, {count}), positions}, {{"axis", 0}});
  return op.call("Gather", {op.reshape(x, {x.dim(0), count}), positions}, {{"axis", 1}, {"batch_dims", 1}});
}

Value gather_nd(Raiser& op) {
  const Value indices = op.operand(1);
  require(op.integer("batch_dims") == 0 && indices.rank() > 1, "GatherND with batch axes, or of a single tuple");
  return op.call("GatherNd",
                 {op.operand(0), op.transpose(indices, concat({indices.rank() - 1}, iota(0, indices.rank() - 1)))});
}

Value shape_of(Raiser& op) {
  require(op.integer("end", 1) != 0, "an empty shape");
  return op.call("Shape", {op.operand(0)}, {op.at("start"), {"end", op.integer("end", 0)}});
}

Value trilu(Raiser& op) {
  return op.call("Trilu", {op.operand(0)},
                 {{"k", op.has_input(1) ? op.known(1).integer() : 0}, flag_argument("upper", op.flag("upper"))});
}

Value space_to_depth(Raiser& op) {
  const Shape x = op.operand(0).shape(), y = op.result_shape();
  const Dim block = op.integer("blocksize");
  return op.reshape(op.transpose(op.reshape(op.operand(0), {x[0], x[1], y[2], block, y[3], block}), {0, 3, 5, 1, 2, 4}),
                    y);
}

}  // namespace

RaiserRules layout() {
  RaiserRules all = {
      {"Concat", concatenate},
      {"ConstantOfShape", [](Raiser& op) { return op.full(op.result_shape(), op.tensor("value").real()); }},
      {"Expand", [](Raiser& op) { return op.broadcast(op.operand(0), op.result_shape()); }},
      {"Gather", gather},
      {"GatherElements", gather_elements},
      {"GatherND", gather_nd},
      {"Pad", pad},
      {"Shape", shape_of},
      {"Slice", slice},
      {"SpaceToDepth", space_to_depth},
      {"Split", split},
      {"Tile", [](Raiser& op) { return op.call("Tile", {op.operand(0)}, {{"reps", op.known(1).integers()}}); }},
      {"Transpose", [](Raiser& op) { return op.transpose(op.operand(0), op.integers("perm")); }},
      {"Trilu", trilu},
  };
  for (const std::string_view op : core_op_names(Trait::reshapes)) all.emplace_back(op, reshape);
  return all;
}

}  // namespace nncv::nnp::rules
