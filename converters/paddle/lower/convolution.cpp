#include "converters/paddle/lower/families.h"
#include "converters/paddle/lower/window.h"

namespace nncv::paddle {
namespace {

Value convolve(Lowering& op) {
  const Value x = to_channels_first(op, op.input("Input")), filter = op.input("Filter");
  const Window window(op, x, to_extents(drop(filter.shape(), 2)));
  const Attributes attributes = concat(window.attributes(), {{"group", op.integer("groups", 1)}});
  return to_own_layout(op, op.emit("Conv", {x, filter}, attributes));
}

// What an output size or an output padding asks for is taken from beyond the natural end.
Shape added_lengths(Lowering& op, const Value& x, const Window& window) {
  const Ints sizes = Argument{op, "output_size"}.integers(), padding = op.integers("output_padding", {});
  const Ints& given = sizes.empty() ? padding : sizes;
  if (given.empty()) return Shape(window.rank(), 0);
  if (std::ssize(given) != window.rank())
    fail(code::bad_attribute, "the output's size or padding {} must cover {} axes", given, window.rank());
  if (sizes.empty()) return to_shape(padding);
  return mapped(iota(0, window.rank()), [&](int64_t axis) {
    const Dim whole = ((x.dim(axis + 2) - 1) * window.strides[axis]) + window.span(axis);
    return sizes[axis] - (whole - window.before[axis] - window.after[axis]);
  });
}

Value convolve_transposed(Lowering& op) {
  const Value x = to_channels_first(op, op.input("Input")), filter = op.input("Filter");
  const Window window(op, x, to_extents(drop(filter.shape(), 2)));
  const Shape added = added_lengths(op, x, window);
  const auto spread = [&](const Window& over, const Ints& padding) {
    const Attributes own = {{"group", op.integer("groups", 1)}, {"output_padding", padding}};
    return op.emit("ConvTranspose", {x, filter}, concat(over.attributes(), own));
  };
  if (is_fixed(concat(added, concat(window.before, window.after))))
    return to_own_layout(op, spread(window, to_extents(added)));

  // What depends on free sizes is cut out of the largest output there can be.
  Window uncropped = window;
  uncropped.before = uncropped.after = Shape(window.rank(), 0);
  const Ints most = mapped(window.strides, [](int64_t stride) { return stride - 1; });
  Value y = spread(uncropped, most);
  for (int64_t axis = 0; axis < window.rank(); ++axis)
    y = op.slice(y, axis + 2, window.before[axis], y.dim(axis + 2) - most[axis] - window.after[axis] + added[axis]);
  return to_own_layout(op, y);
}

Value convolve_deformed(Lowering& op) {
  op.ignore({"im2col_step"});
  const Value x = op.input("Input"), filter = op.input("Filter");
  const Window window(op, x, to_extents(drop(filter.shape(), 2)));
  const Attributes groups = {{"group", op.integer("groups", 1)}, {"offset_group", op.integer("deformable_groups", 1)}};
  return op.emit("DeformConv", {x, filter, op.input("Offset"), {}, op.optional_input("Mask")},
                 concat(window.attributes(), groups));
}

// Gathers [kernel, positions] along each axis.
Value unfold(Lowering& op) {
  const Value x = input_of_rank(op, "X", 4);
  Window window(op, x, op.integers("kernel_sizes"));
  // Unlike a convolution's, these paddings are top, left, bottom, right.
  if (op.integers("paddings").size() == 4) std::swap(window.after[0], window.before[1]);
  Value patches = op.emit("Pad", {x, op.sizes(concat(concat({0, 0}, window.before), concat({0, 0}, window.after)))});
  for (const int64_t axis : {1, 0}) {
    const Dim count = floor_div(patches.dim(axis + 2) - window.span(axis), window.strides[axis]) + 1;
    if (at_most(count, 0) == Truth::yes) fail(code::shape_mismatch, "no window fits into the image {}", x.shape());
    const Value within = op.mul(op.unsqueeze(op.range(window.kernel[axis]), {1}), 1.0 * window.dilations[axis]);
    patches = op.gather(patches, op.add(within, op.mul(op.range(count), 1.0 * window.strides[axis])), axis + 2);
  }
  const Shape shape = {x.dim(0), x.dim(1) * product(window.kernel), patches.dim(3) * patches.dim(5)};
  return op.reshape(op.transpose(patches, {0, 1, 2, 4, 3, 5}), shape);
}

Value fold(Lowering& op) {
  const Ints pads = op.integers("paddings");
  return op.emit("Col2Im",
                 {op.input("X"), constant(op.integers("output_sizes")), constant(op.integers("kernel_sizes"))},
                 {op.at("dilations"), op.at("strides"), {"pads", pads.size() == 2 ? concat(pads, pads) : pads}});
}

}  // namespace

Definitions convolution() {
  Definitions table = {
      {"deformable_conv", "Input Offset Filter Mask -> Output", result<convolve_deformed>},
      {"deformable_conv_v1", "Input Offset Filter -> Output", result<convolve_deformed>},
      {"fold", "X -> Y", result<fold>},
      {"unfold", "X -> Y", result<unfold>},
  };
  for (const std::string name : {"conv2d", "conv3d", "depthwise_conv2d"}) {
    table.emplace_back(name, "Input Filter -> Output", result<convolve>);
    table.emplace_back(name + "_transpose", "Input Filter output_size -> Output", result<convolve_transposed>);
  }
  return table;
}

}  // namespace nncv::paddle
