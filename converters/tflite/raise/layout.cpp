// Ops that move elements, or that tell or fill a shape.
#include "converters/tflite/raise/raiser.h"
#include "graph/ops/slicing.h"

namespace nncv::tflite::rules {
namespace {

/// An entry of a list, as a list of one.
Value entry_at(Raiser& op, const Value& list, int64_t k) {
  const auto elements = list.elements();
  return elements && (*elements)[k].is_constant() ? constant(Ints{(*elements)[k].value()})
                                                  : op.cast(op.slice(list, 0, k, k + 1), DType::int64);
}

/// With -1 for a size that is free, where that says it all.
std::optional<Ints> stated_shape(const Value& y) {
  if (!y.has_shape()) return std::nullopt;
  const Ints sizes = mapped(y.shape(), [](const Dim& size) { return size.is_constant() ? size.value() : -1; });
  const auto free = std::ranges::count(sizes, -1);
  return free == 0 || (free == 1 && !std::ranges::contains(sizes, 0)) ? std::optional(sizes) : std::nullopt;
}

// Core's 0 copies a size.
Value reshaping_target(Raiser& op) {
  const Value x = op.input(0);
  Value target = op.input(1);
  if (op.node().op != "Reshape") return op.sizes(op.output().shape());
  const auto elements = target.elements();
  if (op.flag("allowzero") || (elements && std::ranges::none_of(*elements, &Dim::may_be_zero))) return target;
  return op.concat(mapped(iota(0, target.dim(0).value()),
                          [&](int64_t k) {
                            Value size = entry_at(op, target, k);
                            if (k >= x.rank() || (elements && !(*elements)[k].may_be_zero())) return size;
                            return elements && (*elements)[k] == 0
                                       ? op.sizes({x.dim(k)})
                                       : op.where(op.binary("Equal", size, 0.0), op.sizes({x.dim(k)}), size);
                          }),
                   0);
}

Value reshaped(Raiser& op) {
  if (op.input(0).type() == op.output().type() && op.output().has_shape()) return op.input(0);
  const auto stated = stated_shape(op.output());
  return op.give("RESHAPE", {op.input(0), stated ? int32_list(*stated) : op.as_int32(reshaping_target(op))});
}

Value transposed(Raiser& op) {
  const Value x = op.input(0), y = op.output();
  const Ints order = op.integers("perm");
  Ints moving = order;
  std::erase_if(moving, [&](int64_t axis) { return x.dim(axis) == 1; });
  if (std::ranges::is_sorted(moving) && stated_shape(y)) return op.reshape(x, y.shape());
  if (x.rank() <= (x.type().is_fixed() ? usual_rank : highest_rank))
    return op.give("TRANSPOSE", {x, int32_list(order)});

  // Axes that stay neighbours become one.
  std::vector<Ints> runs;
  for (const int64_t axis : moving) {
    const bool follows = !runs.empty() && axis > runs.back().back() &&
                         product(picked(x.shape(), iota(runs.back().back() + 1, axis))) == 1;
    (follows ? runs.back() : runs.emplace_back()).push_back(axis);
  }
  if (std::ssize(runs) == x.rank()) return op.give("TRANSPOSE", {x, int32_list(order)});
  std::vector<Ints> stored = runs;
  std::ranges::sort(stored);
  const Value merged = op.reshape(x, mapped(stored, [&](const Ints& run) { return product(picked(x.shape(), run)); }));
  return op.reshape(
      op.transpose(
          merged,
          mapped(runs, [&](const Ints& run) -> int64_t { return std::ranges::find(stored, run) - stored.begin(); })),
      y.shape());
}

Value concatenated(Raiser& op) {
  Values parts = op.node().inputs;
  const int64_t axis = op.integer("axis");
  std::erase_if(parts, [&](const Value& part) { return part.has_shape() && part.dim(axis) == 0; });
  op.require(!parts.empty(), "of empty tensors");
  return parts.size() == 1 ? parts[0] : op.give("CONCATENATION", parts, {{"axis", axis}});
}

Values parted(Raiser& op) {
  const int64_t axis = op.integer("axis");
  op.require(!std::ranges::contains(op.node().outputs, Value()), "that leaves parts out");
  const Ints sizes = mapped(op.node().outputs, [&](const Value& part) { return part.dim(axis).value(); });
  op.require(!std::ranges::contains(sizes, 0), "with an empty part");
  Values parts = op.results();
  op.write(make_node("SPLIT_V", {op.input(0), int32_list(sizes), scalar(DType::int32, static_cast<double>(axis))},
                     parts, {{"count", sizes.size()}}));
  return parts;
}

/// Applies an op that works along some axes to one at a time, on a tensor with three.
Value axis_by_axis(Raiser& op, const Ints& axes, const std::function<Value(const Value&, int64_t)>& apply) {
  Value y = op.input(0);
  for (int64_t k = 0; k < std::ssize(axes); ++k) {
    const Shape shape = y.shape();
    y = apply(op.reshape(y, {product(first(shape, axes[k])), shape[axes[k]], product(drop(shape, axes[k] + 1))}), k);
    y = op.reshape(y, replaced(shape, axes[k], y.dim(1)));
  }
  return y;
}

// Beyond 32 bits, a bound means the end either way.
Value slice_bound(Raiser& op, const Value& list, int64_t k) {
  constexpr double farthest = INT32_MAX;
  const Value bound = entry_at(op, list, k);
  return bound.known() != nullptr || !list.elements() || (*list.elements())[k].depends_on_data()
             ? op.clip(bound, -farthest, farthest)
             : bound;
}

Value sliced(Raiser& op) {
  // The kernel adds it to a position, in int32.
  constexpr int64_t longest_stride = INT32_MAX / 2;
  const Value x = op.input(0);
  const int64_t count = op.input(1).dim(0).value();
  const Ints axes = op.input(3) ? normalize_axes(op.known(3).integers(), x.rank()) : iota(0, count);
  const Ints steps = op.input(4) ? op.known(4).integers() : Ints(count, 1);
  if (x.rank() > (x.type().is_fixed() && op.output().type().is_fixed() ? usual_rank : highest_rank))
    return axis_by_axis(op, axes, [&](const Value& rows, int64_t k) {
      return op.emit("Slice", {rows, entry_at(op, op.input(1), k), entry_at(op, op.input(2), k), constant(Ints{1}),
                               constant(Ints{steps[k]})});
    });
  if (x.rank() == 0) return op.input(0);
  Values begins(x.rank(), constant(Ints{0})), ends = begins;
  Ints strides(x.rank(), 1);
  int64_t open_ends = (1 << x.rank()) - 1;
  for (const auto [k, axis] : std::views::enumerate(axes)) {
    begins[axis] = slice_bound(op, op.input(1), k);
    ends[axis] = slice_bound(op, op.input(2), k);
    strides[axis] = std::clamp<int64_t>(steps[k], -longest_stride, longest_stride);
    open_ends ^= 1 << axis;
    if (begins[axis].known() != nullptr && x.dim(axis).is_constant())
      begins[axis] = op.sizes({ops::slice_range(x.dim(axis), begins[axis].known()->integer(), 0, steps[k]).start});
  }
  return op.give("STRIDED_SLICE",
                 {x, op.as_int32(op.concat(begins, 0)), op.as_int32(op.concat(ends, 0)), int32_list(strides)},
                 {{"end_mask", open_ends}});
}

Value expanded(Raiser& op) {
  const Value y = op.output();
  Value x = op.unsqueeze(op.input(0), iota(0, y.rank() - op.input(0).rank()));
  if (x.shape() == y.shape()) return x;
  const int64_t added = y.rank() - op.input(1).dim(0).value();
  const Values sizes = mapped(iota(0, y.rank()), [&](int64_t axis) {
    if (y.dim(axis).is_constant() || y.dim(axis) == x.dim(axis) || axis < added)
      return op.sizes({y.dim(axis).is_constant() ? y.dim(axis) : x.dim(axis)});
    const Value wanted = entry_at(op, op.input(1), axis - added);
    return x.dim(axis) == 1 ? wanted : op.where(op.binary("Equal", wanted, 1.0), op.sizes({x.dim(axis)}), wanted);
  });
  return op.give("BROADCAST_TO", {x, op.as_int32(op.concat(sizes, 0))});
}

Value filled(Raiser& op) {
  const Tensor value = op.tensor("value").reshaped({});
  if (std::ranges::contains(plain_types, value.dtype()))
    return op.give("FILL", {op.as_int32(op.input(0)), constant(value)});
  op.require(bits_of(value.dtype()) < 32, fmt::format("for {}", value.dtype()));
  const Tensor wide = value.cast(is_float(value.dtype()) ? DType::float32 : DType::int32);
  return op.cast(op.emit("ConstantOfShape", {op.input(0)}, {{"value", wide.reshaped({1})}}), value.dtype());
}

// Its kernel fails on a range that ends before it starts.
Value counted(Raiser& op) {
  const auto number = [&](int64_t k) { return op.reshape(op.input(k), {}); };
  const Value start = number(0), step = number(2);
  const bool is_never_empty = op.output().dim(0).bounds().low > 0;
  const Value limit = is_never_empty ? number(1)
                                     : op.where(op.binary("Greater", step, 0.0), op.binary("Max", start, number(1)),
                                                op.binary("Min", start, number(1)));
  return op.give("RANGE", {start, limit, step});
}

Value shape_of(Raiser& op) {
  const Value x = op.input(0);
  const Value all =
      op.write("SHAPE", {x}, {{"output_type", 2}}, {DType::int32, Shape{x.has_shape() ? x.rank() : Dim::unknown()}});
  if (x.has_shape()) all.set_elements(x.shape());
  const bool is_whole = op.integer("start") == 0 && !op.has("end");
  return op.cast(is_whole ? all : op.slice(all, 0, op.integer("start"), op.integer("end", INT32_MAX)), DType::int64);
}

Value edge_padded(Raiser& op) {
  Value y = op.input(0);
  for (int64_t axis = 0; axis < y.rank(); ++axis) {
    if (op.output().dim(axis) == y.dim(axis) && op.input(1).known() != nullptr && op.known(1).integers()[axis] == 0)
      continue;
    const auto amount = [&](int64_t k) { return op.reshape(entry_at(op, op.input(1), k), {}); };
    const Value places =
        op.range(op.emit("Neg", {amount(axis)}), op.add(op.number(y.dim(axis)), amount(axis + y.rank())));
    y = op.gather(y, op.emit("Clip", {places, scalar(DType::int64, 0), op.number(y.dim(axis) - 1)}), axis);
  }
  return y;
}

Value write_pad(Raiser& op, const Value& pads, const Type& type) {
  const Value x = op.input(0);
  const Value pairs = op.gather(
      op.as_int32(pads), constant(Tensor::list(iota(0, 2 * x.rank())).reshaped({2, x.rank()}).transposed({1, 0})), 0);
  if (op.text("mode") == "reflect") return op.write("MIRROR_PAD", {x, pairs}, {{"mode", "REFLECT"}}, type);
  const bool is_zero = !op.input(2) || (op.input(2).known() != nullptr && op.known(2).real() == 0);
  return is_zero ? op.write("PAD", {x, pairs}, {}, type)
                 : op.write("PADV2", {x, pairs, op.reshape(op.input(2), {})}, {}, type);
}

Value padded(Raiser& op) {
  const Value x = op.input(0), pads = op.input(1);
  const std::string mode = op.text("mode");
  op.require(!op.input(3) && mode != "wrap", "of this kind");
  if (mode == "edge") return edge_padded(op);
  if (x.rank() > highest_rank)
    return axis_by_axis(op, iota(0, x.rank()), [&](const Value& rows, int64_t k) {
      const Ints all = op.known(1).integers(), amounts = {0, all[k], 0, 0, all[k + x.rank()], 0};
      return all_equal(amounts, 0) ? rows : op.emit("Pad", {rows, constant(amounts), op.input(2)}, {op.at("mode")});
    });
  const auto amounts = pads.elements();
  if (amounts && std::ranges::all_of(*amounts, [](const Dim& amount) { return amount.bounds().low >= 0; })) {
    for (int64_t k = 0; k < std::ssize(*amounts) && mode == "reflect"; ++k)
      op.require(at_most((*amounts)[k], x.dim(k % x.rank()) - 1) != Truth::no, "that reflects more than once");
    return x.rank() == 0 ? x : write_pad(op, pads, op.output().type());
  }
  op.require(pads.known() == nullptr, "that crops");
  const Value whole = write_pad(op, op.binary("Max", pads, 0.0), {x.dtype(), unknown_shape(x.rank())});
  const Values crops = op.split(op.binary("Min", pads, 0.0), 0, {x.rank(), x.rank()});
  return op.emit("Slice", {whole, op.emit("Neg", {crops[0]}), op.add(op.emit("Shape", {whole}), crops[1])});
}

}  // namespace

RaiserRules layout() {
  return {
      {"Concat", plain_types, concatenated},
      {"ConstantOfShape", any_type, filled},
      {"Expand", plain_types, expanded},
      {"Flatten", any_type, reshaped},
      {"Pad", numbers, padded},
      {"Range", numbers, counted},
      {"Reshape", any_type, reshaped},
      {"Shape", any_type, shape_of},
      {"Size", any_type, [](Raiser& op) { return op.number(product(op.input(0).shape())); }},
      {"Slice", plain_types, sliced},
      {"Split", numbers, parted},
      {"Squeeze", any_type, reshaped},
      {"Tile", plain_types, [](Raiser& op) { return op.give("TILE", {op.input(0), op.as_int32(op.input(1))}); }},
      {"Transpose", plain_types, transposed},
      {"Unsqueeze", any_type, reshaped},
  };
}

}  // namespace nncv::tflite::rules
