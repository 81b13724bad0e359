// Convolutions and pools, and the other ops on whole images.
#include "converters/caffe2/lower/families.h"
#include "graph/ops/window.h"

namespace nncv::caffe2 {
namespace {

using ops::Window;

enum class LegacyPad { none, valid, same, caffe_pooling };

// A list may be spelled as in "strides", as one "stride" for both axes, or as "stride_h" and "stride_w". The parts
// count only if all are given.
Ints list_of(const Lowering& op, const std::string& name, const Texts& parts, const Ints& absent) {
  const Texts names = mapped(parts, [&](const std::string& part) { return name + "_" + part; });
  const int64_t given = std::ranges::count_if(names, [&](const std::string& part) { return op.has(part); });
  Ints values = op.integers(name + "s", {});
  if (op.has(name))
    values.resize(names.size(), op.integer(name));
  else if (given == std::ssize(names))
    for (const std::string& part : names) values.push_back(op.integer(part));
  return values.empty() ? absent : values;
}

Ints per_axis(const Lowering& op, const std::string& name, const Ints& absent) {
  return list_of(op, name, {"h", "w"}, absent);
}
Ints pads_of(const Lowering& op, int64_t rank) { return list_of(op, "pad", {"t", "l", "b", "r"}, Ints(2 * rank, 0)); }

LegacyPad legacy_pad(const Lowering& op, const Window& window) {
  const int64_t number = op.integer("legacy_pad", 0);
  if (number < 0 || number > 3) fail(code::bad_attribute, "legacy_pad is {}, but must be 0, 1, 2 or 3", number);
  const auto rule = static_cast<LegacyPad>(number);
  if ((rule == LegacyPad::valid || rule == LegacyPad::same) && !all_equal(window.pads, 0))
    fail(code::bad_attribute, "legacy_pad {} allows no pads, but they are {}", number, window.pads);
  if ((rule == LegacyPad::same || rule == LegacyPad::caffe_pooling) && !all_equal(window.dilations, 1))
    fail(code::bad_attribute, "legacy_pad {} allows no dilation", number);
  return rule;
}

Window window_of(const Lowering& op, const Value& x) {
  const int64_t rank = x.rank() - 2;
  const Ints ones(rank, 1);
  const Attributes attributes = {{"kernel_shape", per_axis(op, "kernel", {})},
                                 {"strides", per_axis(op, "stride", ones)},
                                 {"dilations", per_axis(op, "dilation", ones)},
                                 {"pads", pads_of(op, rank)}};
  Window window{AttributeReader(attributes)};
  window.check(rank);
  return window;
}

Attributes attributes_of(const Window& window) {
  Attributes all = {{"kernel_shape", window.kernel}, {"strides", window.strides}};
  return all_equal(window.dilations, 1) ? all : concat(all, {{"dilations", window.dilations}});
}

// Where the windows do not reach the end, SAME pads by a negative amount, and so passes over the first pixels.
Value cropped_for_same(Lowering& op, Value x, const Window& window) {
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    const int64_t stride = window.strides[axis], kernel = window.kernel[axis];
    if (stride - kernel < 2) continue;
    const Dim size = x.dim(axis + 2);
    const Dim spare = size - ((ceil_div(size, stride) - 1) * stride) - kernel;
    x = op.slice(x, axis + 2, floor_div(max(spare, 0), 2), size);
  }
  return x;
}

// Caffe rounds the number of windows up, and drops a last one that starts beyond the input only if there is padding.
Ints caffe_end_pads(const Value& x, const Window& window) {
  return mapped(iota(0, window.rank()), [&](int64_t axis) {
    const int64_t size = x.dim(axis + 2).value(), pad = window.pads[axis];
    const int64_t stride = window.strides[axis], kernel = window.kernel[axis];
    Dim last_start = (ceil_div(Dim(size) + pad + pad - kernel, stride) * stride) - pad;
    if (last_start.value() >= size && pad == 0)
      fail(code::unsupported, "the last window of axis {} lies outside the input, so Caffe2 gives garbage", axis + 2);
    if (last_start.value() >= size) last_start = last_start - stride;
    return max(last_start + kernel - size, 0).value();
  });
}

// Core's ceil_mode needs no fixed size. It is Caffe's rule for a pool that counts no padding and has no empty window.
Attributes caffe_padding(std::string_view name, const Value& x, const Window& window, bool counts_padding) {
  const Ints before = window.pads_before();
  const bool has_no_empty_window = std::ranges::all_of(iota(0, window.rank()), [&](int64_t axis) {
    return before[axis] > 0 || window.kernel[axis] >= window.strides[axis];
  });
  if (name != "Conv" && !counts_padding && has_no_empty_window)
    return {{"pads", concat(before, before)}, {"ceil_mode", true}};
  return {{"pads", concat(before, caffe_end_pads(x, window))}};
}

/// Emits a Conv or a pool whose first input has its channels first.
Value slide(Lowering& op, std::string_view name, Values inputs, const Window& window, const Attributes& own) {
  Attributes padding = {{"pads", window.pads}};
  const LegacyPad rule = legacy_pad(op, window);
  if (rule == LegacyPad::same) {
    inputs[0] = cropped_for_same(op, inputs[0], window);
    padding = {{"auto_pad", "SAME_UPPER"}};
  } else if (rule == LegacyPad::caffe_pooling) {
    padding = caffe_padding(name, inputs[0], window, AttributeReader(own).flag("count_include_pad", false));
  }
  return to_own_order(op, op.emit(name, inputs, concat(concat(attributes_of(window), padding), own)));
}

// The order of a filter's axes follows that of the image's.
Value filter_of(Lowering& op, const Dim& outer, const Dim& inner, const Window& window) {
  const Shape kernel = to_shape(window.kernel);
  const Shape implied = concat({outer}, has_channels_last(op) ? concat(kernel, {inner}) : concat({inner}, kernel));
  return to_channels_first(op, weight(op, 1, implied));
}

int64_t groups_of(const Lowering& op) {
  const int64_t groups = op.integer("group", 1);
  if (groups < 1) fail(code::bad_attribute, "there are {} groups", groups);
  return groups;
}

Value convolve(Lowering& op) {
  const Value x = to_channels_first(op, op.input(0));
  const Window window = window_of(op, x);
  const int64_t groups = groups_of(op);
  const Value filter = filter_of(op, Dim::unknown(), floor_div(x.dim(1), groups), window);
  const Value bias = op.optional_input(2) ? weight(op, 2, {filter.dim(0)}) : Value();
  return slide(op, "Conv", {x, filter, bias}, window, {{"group", groups}});
}

// VALID and SAME both mean no padding here.
Value convolve_transposed(Lowering& op) {
  const Value x = to_channels_first(op, op.input(0));
  const Window window = window_of(op, x);
  if (legacy_pad(op, window) == LegacyPad::caffe_pooling || !all_equal(window.dilations, 1))
    fail(code::unsupported, "Caffe2 has no transposed convolution with dilation or with legacy_pad 3");
  const int64_t groups = groups_of(op);
  const Value filter = filter_of(op, x.dim(1), Dim::unknown(), window);
  const Value bias = op.optional_input(2) ? weight(op, 2, {filter.dim(1) * groups}) : Value();
  const Attributes own = {
      {"pads", window.pads}, {"group", groups}, {"output_padding", per_axis(op, "adj", Ints(window.rank(), 0))}};
  return to_own_order(op, op.emit("ConvTranspose", {x, filter, bias}, concat(attributes_of(window), own)));
}

Value pool(Lowering& op, const std::string& name) {
  const Value x = to_channels_first(op, op.input(0));
  const bool counts_padding = op.flag("count_include_pad", false);
  if (op.flag("global_pooling", false)) {
    op.ignore({"legacy_pad"});
    for (const auto* unused : {"kernel", "stride", "dilation"}) per_axis(op, unused, {});
    if (!all_equal(pads_of(op, 1), 0)) fail(code::bad_attribute, "a global pool allows no pads");
    return to_own_order(op, op.emit("Global" + name, {x}));
  }
  const Window window = window_of(op, x);
  if (!all_equal(window.dilations, 1)) fail(code::bad_attribute, "a pool allows no dilation");
  for (int64_t k = 0; k < 2 * window.rank(); ++k)
    if (window.pads[k] >= window.kernel[k % window.rank()])
      fail(code::bad_attribute, "the pads {} must be smaller than the kernel {}", window.pads, window.kernel);
  return slide(op, name, {x}, window,
               name == "MaxPool" ? Attributes{} : Attributes{{"count_include_pad", counts_padding}});
}

Value pad_image(Lowering& op) {
  const Value x = op.input(0);
  const Ints pads = pads_of(op, 2);
  if (x.rank() != 4 || pads.size() != 4)
    fail(code::shape_mismatch, "it needs an input of rank 4 and 4 pads, but has {} and {}", x.shape(), pads);
  const auto side = [&](const Ints& sizes) { return inserted(inserted(sizes, 0, 0), channel_axis(op, x), 0); };
  const std::string mode = op.has("mode") ? op.one_of("mode", {"constant", "reflect", "edge"}) : "constant";
  const Value filler = scalar(x.dtype(), op.real("value", 0));
  return op.emit(
      "Pad", {x, constant(concat(side(first(pads, 2)), side(drop(pads, 2)))), mode == "constant" ? filler : Value()},
      {{"mode", mode}});
}

Value scales_of(const Lowering& op) {
  return constant(Tensor::of(DType::float32, {4}, Reals{1, 1, op.real("height_scale", 1), op.real("width_scale", 1)}));
}

Value resize_nearest(Lowering& op) {
  const Attributes attributes = {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}};
  return to_own_order(op, op.emit("Resize", {to_channels_first(op, op.input(0)), {}, scales_of(op)}, attributes));
}

// The corners are those of the whole pixels, so the sizes are found first.
Value resize_bilinear(Lowering& op) {
  const Value x = op.input(0);
  const Shape sizes = op.emit("Resize", {x, {}, scales_of(op)}).shape();
  return op.emit("Resize", {x, {}, {}, op.sizes(sizes)},
                 {{"mode", "linear"}, {"coordinate_transformation_mode", "align_corners"}});
}

}  // namespace

Rules windows() {
  Rules rules = {
      {"ConvTranspose", result(3, convolve_transposed)},
      {"PadImage", result(1, pad_image)},
      {"ResizeNearest", result(1, resize_nearest)},
      {"UpsampleBilinear", result(1, resize_bilinear)},
  };
  for (const std::string rank : {"", "1D", "2D", "3D"}) {
    rules.emplace_back("Conv" + rank, result(3, convolve));
    for (const std::string name : {"AveragePool", "MaxPool"})
      rules.emplace_back(name + rank, result(1, [name](Lowering& op) { return pool(op, name); }));
  }
  return rules;
}

}  // namespace nncv::caffe2
