#include "converters/paddle/lower/families.h"
#include "converters/paddle/lower/window.h"

namespace nncv::paddle {
namespace {

// How far the last window may reach past the padding. Paddle's division truncates, so it gives a window to an input
// that is a little too small, as if it rounded up.
Shape overhangs(const Lowering& op, const Value& x, const Window& window) {
  const bool rounds_up = op.flag("ceil_mode", false);
  return mapped(iota(0, window.rank()), [&](int64_t axis) -> Dim {
    const Dim room = x.dim(axis + 2) + window.before[axis] + window.after[axis] - window.kernel[axis];
    if (!room.is_constant()) return rounds_up ? window.strides[axis] - 1 : 0;
    const bool is_cramped = x.dim(axis + 2) != 0 && room.value() < 0 && -room.value() < window.strides[axis];
    return rounds_up || is_cramped ? (ceil_div(room, window.strides[axis]) * window.strides[axis]) - room : 0;
  });
}

// Pads first, so that every window is whole.
Value padded_pool(Lowering& op, const char* name, const Value& x, const Window& window, double filling) {
  const Shape overhang = overhangs(op, x, window);
  const Shape after = mapped(iota(0, window.rank()), [&](int64_t axis) { return window.after[axis] + overhang[axis]; });
  const Value pads = op.sizes(concat(concat({0, 0}, window.before), concat({0, 0}, after)));
  return op.emit(name, {op.emit("Pad", {x, pads, scalar(x.dtype(), filling)})},
                 {{"kernel_shape", window.kernel}, {"strides", window.strides}});
}

// Core drops a window that holds only padding, and ends the divisor at the trailing pad where Paddle uses the leading.
bool is_like_core(const Window& window, const Shape& overhang, bool counts_padding) {
  if (!is_fixed(concat(window.before, window.after))) return !counts_padding && overhang == Shape(window.rank(), 0);
  return std::ranges::all_of(iota(0, window.rank()), [&](int64_t axis) {
    const int64_t reach = std::max(window.before[axis].value(), (window.after[axis] + overhang[axis]).value());
    return reach < window.kernel[axis] && (!counts_padding || window.before[axis] == window.after[axis]);
  });
}

// How many elements each window's mean is over, as a share of the kernel.
Value covered_share(Lowering& op, const Value& x, const Value& means, const Window& window, int64_t axis) {
  const bool exclusive = op.flag("exclusive", true);
  const Value steps = op.mul(op.range(means.dim(axis + 2)), 1.0 * window.strides[axis]);
  const Value start = op.sub(steps, op.sizes({window.before[axis]}));
  const Value limit = op.sizes({x.dim(axis + 2) + (exclusive ? 0 : window.before[axis])});
  const Value end = op.binary("Min", op.add(start, 1.0 * window.kernel[axis]), limit);
  const Value count = op.sub(end, exclusive ? op.binary("Max", start, 0.0) : start);
  return op.aligned(op.div(op.cast(count, x.dtype()), 1.0 * window.kernel[axis]), axis + 2, x.rank());
}

Value sliding_pool(Lowering& op, const Value& x, const Window& window, bool takes_max) {
  const Shape overhang = overhangs(op, x, window);
  const bool counts_padding = !takes_max && !op.flag("exclusive", true);
  if (is_like_core(window, overhang, counts_padding)) {
    const Attributes attributes = concat(window.attributes(), {{"ceil_mode", overhang != Shape(window.rank(), 0)}});
    if (takes_max) return op.emit("MaxPool", {x}, attributes);
    return op.emit("AveragePool", {x}, concat(attributes, {{"count_include_pad", counts_padding}}));
  }
  if (takes_max) return padded_pool(op, "MaxPool", x, window, lowest_of(x.dtype()));
  const Value means = padded_pool(op, "AveragePool", x, window, 0);
  Value y = means;
  for (int64_t axis = 0; axis < window.rank(); ++axis) y = op.div(y, covered_share(op, x, means, window, axis));
  return y;
}

// Window i runs from floor(i * size / count) to ceil((i + 1) * size / count). All are gathered at the greatest length.
Value adaptive_pool_along(Lowering& op, const Value& x, int64_t axis, const Dim& count, bool takes_max) {
  const Value size = op.number(x.dim(axis)), parts = op.number(count), index = op.unsqueeze(op.range(count), {1});
  const Value start = op.div(op.mul(index, size), parts);
  const Value last = op.div(op.sub(op.mul(op.add(index, 1.0), size), 1.0), parts);
  const Value positions = op.add(start, op.range(ceil_div(x.dim(axis), count) + 1));
  const Value windows = op.gather(x, op.binary("Min", positions, last), axis);
  if (takes_max) return op.reduce("ReduceMax", windows, {axis + 1}, false);
  const Value inside = op.aligned(op.binary("LessOrEqual", positions, last), axis, x.rank() + 1);
  const Value lengths = op.cast(op.flattened(op.add(op.sub(last, start), 1.0)), x.dtype());
  return op.div(op.reduce("ReduceSum", op.where(inside, windows, 0.0), {axis + 1}, false),
                op.aligned(lengths, axis, x.rank()));
}

Value adaptive_pool(Lowering& op, Value x, const Shape& counts, bool takes_max) {
  const auto is_too_small = [](const Dim& count) { return count.is_constant() && count.value() < 1; };
  if (std::ssize(counts) != x.rank() - 2 || std::ranges::any_of(counts, is_too_small))
    fail(code::bad_attribute, "the input {} cannot be pooled to {}", x.shape(), counts);
  if (counts == Shape(counts.size(), 1)) return op.emit(takes_max ? "GlobalMaxPool" : "GlobalAveragePool", {x});
  Ints kernel(counts.size(), 1);
  for (int64_t axis = 0; axis < std::ssize(counts); ++axis) {
    const Dim size = x.dim(axis + 2);
    if (is_fixed({size, counts[axis]}) && size.value() % counts[axis].value() == 0)
      kernel[axis] = size.value() / counts[axis].value();
    else
      x = adaptive_pool_along(op, x, axis + 2, counts[axis], takes_max);
  }
  if (all_equal(kernel, 1)) return x;
  return op.emit(takes_max ? "MaxPool" : "AveragePool", {x}, {{"kernel_shape", kernel}, {"strides", kernel}});
}

Value pooled(Lowering& op, const Value& x, bool takes_max) {
  op.ignore({"adaptive", "ceil_mode", "exclusive", "ksize", "paddings", "padding_algorithm", "strides"});
  const Argument sizes{op, "ksize"};
  if (op.flag("global_pooling", false)) return op.emit(takes_max ? "GlobalMaxPool" : "GlobalAveragePool", {x});
  if (op.flag("adaptive", false)) return adaptive_pool(op, x, sizes.shape(), takes_max);
  return sliding_pool(op, x, Window(op, x, sizes.integers()), takes_max);
}

Value pool(Lowering& op) {
  const bool takes_max = op.one_of("pooling_type", {"max", "avg"}) == "max";
  return to_own_layout(op, pooled(op, to_channels_first(op, op.input("X")), takes_max));
}

// Unlike core's LpPool, this takes powers of the elements and not of their magnitudes.
Value power_pool(Lowering& op) {
  op.ignore({"exclusive", "pooling_type"});
  if (op.flag("adaptive", false) || op.flag("global_pooling", false))
    fail(code::unsupported, "only a sliding window is supported");
  const double order = op.real("norm_type");
  const Value x = to_channels_first(op, op.input("X"));
  const Window window(op, x, Argument{op, "ksize"}.integers());
  const Value means = padded_pool(op, "AveragePool", op.binary("Pow", x, order), window, 0);
  return to_own_layout(
      op, op.binary("Pow", op.mul(means, op.number(product(to_shape(window.kernel)), x.dtype())), 1 / order));
}

// The mask counts within a channel, and core's indices within the whole tensor.
void pool_with_index(Lowering& op) {
  const Value x = op.input("X");
  set_result(op, pooled(op, x, true));
  if (op.flag("adaptive", false) || op.flag("global_pooling", false) || op.flag("ceil_mode", false)) return;
  const Value indices = op.emit_many(2, "MaxPool", {x}, Window(op, x, op.integers("ksize")).attributes())[1];
  op.set_output("Mask", op.cast(op.emit("Mod", {indices, op.number(product(drop(x.shape(), 2)))}), DType::int32));
}

Value unpool(Lowering& op) {
  op.ignore({"unpooling_type"});
  const Value x = to_channels_first(op, input_of_rank(op, "X", 4));
  const Window window(op, x, op.integers("ksize"));
  Shape sizes = to_shape(Argument{op, "output_size"}.integers());
  if (sizes.size() != 2 || sizes[0] == 0)
    sizes = mapped(iota(0, 2), [&](int64_t axis) {
      return ((x.dim(axis + 2) - 1) * window.strides[axis]) - (2 * window.before[axis]) + window.kernel[axis];
    });
  const Value zeros = op.full({x.dim(0) * x.dim(1), product(sizes)}, x.dtype(), 0);
  const Value indices = op.flatten(to_channels_first(op, op.input("Indices")), 2);
  const Value y = op.emit("ScatterElements", {zeros, indices, op.flatten(x, 2)}, {{"axis", 1}});
  return to_own_layout(op, op.reshape(y, concat(first(x.shape(), 2), sizes)));
}

Value maxout(Lowering& op) {
  const Value x = op.input("X");
  const int64_t axis = op.axis("axis", x, 1), groups = op.integer("groups");
  const Shape shape = inserted(replaced(x.shape(), axis, groups), axis, floor_div(x.dim(axis), groups));
  return op.reduce("ReduceMax", op.reshape(x, shape), {axis + 1}, false);
}

}  // namespace

Definitions pooling() {
  return {
      {"lp_pool2d", "X ksize", result<power_pool>},
      {"max_pool2d_with_index", "X -> Out Mask", pool_with_index},
      {"max_pool3d_with_index", "X -> Out Mask", pool_with_index},
      {"maxout", "X", result<maxout>},
      {"pool2d", "X ksize", result<pool>},
      {"pool3d", "X", result<pool>},
      {"unpool", "X Indices output_size", result<unpool>},
  };
}

}  // namespace nncv::paddle
