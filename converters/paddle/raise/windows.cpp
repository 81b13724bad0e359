// Convolutions and pools.
#include "converters/paddle/raise/raiser.h"
#include "graph/ops/window.h"

namespace nncv::paddle::rules {
namespace {

// Paddle has no windows of one axis, so such a node gets another of size 1.
Values over_two_axes(Raiser& op) {
  Attributes attributes = op.node().attributes;
  for (Attribute& attribute : attributes) {
    const Ints* list = std::get_if<Ints>(&attribute.content);
    if (list == nullptr) continue;
    if (attribute.name == "pads")
      attribute.content = Ints{0, list->at(0), 0, list->at(1)};
    else
      attribute.content = Ints{attribute.name == "output_padding" ? 0 : 1, list->back()};
  }
  const Values inputs =
      mapped(op.node().inputs, [&](const Value& x) { return x && x.rank() == 3 ? op.unsqueeze(x, {2}) : x; });
  return mapped(op.emit_many(std::ssize(op.node().outputs), op.node().op, inputs, attributes),
                [&](const Value& y) { return op.squeeze(y, {2}); });
}

RaiserRule windowed(const RaiserRule& rule) {
  return {rule.op, [apply = rule.apply](Raiser& op) {
            const Value x = op.input(0);
            op.require(x.rank() <= 5 && is_float(x.dtype()), "of this rank and type");
            return x.rank() == 3 ? over_two_axes(op) : apply(op);
          }};
}

std::string sized(std::string_view name, const ops::Window& window) {
  return fmt::format("{}{}d", name, window.rank());
}

Settings window_settings(const Raiser& op, const ops::Window& window) {
  const bool is_same = op.text("auto_pad") == "SAME_UPPER" && all_equal(window.dilations, 1);
  op.require(is_same || op.text("auto_pad") == "NOTSET", "with this padding on free sizes");
  Ints pads = window.pads_before();
  if (pads != window.pads_after())
    pads = Tensor::list(window.pads).reshaped({2, window.rank()}).transposed({1, 0}).integers();
  return {{"strides", window.strides},
          {"paddings", pads},
          {"padding_algorithm", is_same ? "SAME" : "EXPLICIT"},
          {"data_format", window.rank() == 2 ? "NCHW" : "NCDHW"}};
}

Value with_bias(Raiser& op, const Value& y, const Value& bias) {
  return bias ? op.add(y, op.aligned(bias, 1, y.rank())) : y;
}

Value convolved(Raiser& op, const std::string& name, const Settings& more) {
  const ops::Window window(op);
  const Settings own = {{"dilations", window.dilations}, {"groups", op.integer("group")}};
  const Value y = op.write(name, {op.input(0), op.input(1)}, concat(concat(window_settings(op, window), own), more));
  return with_bias(op, y, op.input(2));
}

Value convolve(Raiser& op) {
  const ops::Window window(op);
  const bool is_depthwise = window.rank() == 2 && op.integer("group") > 1 && op.input(1).dim(1) == 1;
  return convolved(op, sized(is_depthwise ? "depthwise_conv" : "conv", window), {});
}

Value convolve_transposed(Raiser& op) {
  const ops::Window window(op);
  op.require(!op.has("output_shape") && op.text("auto_pad") == "NOTSET", "to a given size from free ones");
  const Ints extra = op.integers("output_padding");
  for (int64_t axis = 0; axis < window.rank(); ++axis)
    op.require(extra[axis] < window.strides[axis], "with an output padding as large as its stride");
  return convolved(op, sized("conv", window) + "_transpose",
                   {{"output_padding", all_equal(extra, 0) ? Ints{} : extra}, {"output_size", Ints{}}});
}

Value convolve_deformed(Raiser& op) {
  const ops::Window window(op, to_extents(drop(op.input(1).shape(), 2)));
  op.require(window.rank() == 2 && window.pads_before() == window.pads_after(), "with uneven padding");
  const Value offsets = op.input(2);
  const Shape mask_shape = replaced(offsets.shape(), 1, floor_div(offsets.dim(1), 2));
  const Value mask = op.input(4) ? op.input(4) : op.full(mask_shape, offsets.dtype(), 1);
  const Value y = op.write("deformable_conv", {op.input(0), offsets, op.input(1), mask},
                           {{"strides", window.strides},
                            {"paddings", window.pads_before()},
                            {"dilations", window.dilations},
                            {"deformable_groups", op.integer("offset_group")},
                            {"groups", op.integer("group")},
                            {"im2col_step", 1}});
  return with_bias(op, y, op.input(3));
}

ops::Window pool_window(const Raiser& op) {
  ops::Window window(op);
  op.require(all_equal(window.dilations, 1), "with dilations");
  op.require(!op.flag("ceil_mode"), "that rounds up as core does");
  return window;
}

Settings pool_settings(bool takes_max, const Ints& kernel, bool counts_padding, bool is_global) {
  return {{"pooling_type", takes_max ? "max" : "avg"},
          {"ksize", kernel},
          {"exclusive", !counts_padding},
          {"global_pooling", is_global},
          {"adaptive", false},
          {"ceil_mode", false}};
}

// A mean that counts the padding ends at the leading pad's width past the input.
Value pool(Raiser& op) {
  const ops::Window window = pool_window(op);
  const bool counts_padding = op.flag("count_include_pad", false);
  op.require(!counts_padding || (op.has("pads") && window.pads_before() == window.pads_after()),
             "that counts uneven padding");
  const Settings own = pool_settings(op.node().op == "MaxPool", window.kernel, counts_padding, false);
  return op.write(sized("pool", window), {op.input(0)}, concat(window_settings(op, window), own));
}

// Paddle's mask counts within a channel, and core's indices within the whole tensor.
Values max_pool(Raiser& op) {
  if (!op.has_more_outputs()) return {pool(op)};
  const ops::Window window = pool_window(op);
  op.require(op.has("pads") && window.pads_before() == window.pads_after() && !op.flag("storage_order"),
             "that gives indices with this padding");
  const Value x = op.input(0), y("", op.output().type()), mask("", {DType::int32, y.shape()});
  op.write(make_node("max_" + sized("pool", window) + "_with_index", {x}, {y, mask},
                     {{"ksize", window.kernel},
                      {"strides", window.strides},
                      {"paddings", window.pads_before()},
                      {"global_pooling", false},
                      {"adaptive", false},
                      {"ceil_mode", false}}));
  const Value channels =
      op.reshape(op.range(x.dim(0) * x.dim(1)), concat(first(x.shape(), 2), Shape(window.rank(), 1)));
  return {y, op.add(op.cast(mask, DType::int64), op.mul(channels, op.number(product(drop(x.shape(), 2)))))};
}

Value global_pool(Raiser& op) {
  const Value x = op.input(0);
  const bool takes_max = op.node().op == "GlobalMaxPool";
  if (x.rank() != 4) return op.reduce(takes_max ? "ReduceMax" : "ReduceMean", x, iota(2, x.rank()), true);
  const Settings window = {
      {"strides", Ints{1, 1}}, {"paddings", Ints{0, 0}}, {"padding_algorithm", "EXPLICIT"}, {"data_format", "NCHW"}};
  return op.write("pool2d", {x}, concat(window, pool_settings(takes_max, {1, 1}, false, true)));
}

Value columns_to_image(Raiser& op) {
  const ops::Window window(op, op.known(2).integers());
  op.require(window.rank() == 2 && window.pads_before() == window.pads_after(), "of this rank and padding");
  return op.write("fold", {op.input(0)},
                  {{"output_sizes", op.known(1).integers()},
                   {"kernel_sizes", window.kernel},
                   {"strides", window.strides},
                   {"paddings", window.pads},
                   {"dilations", window.dilations}});
}

}  // namespace

RaiserRules windows() {
  return {
      windowed({"AveragePool", pool}),
      windowed({"Conv", convolve}),
      windowed({"ConvTranspose", convolve_transposed}),
      windowed({"MaxPool", max_pool}),
      {"Col2Im", columns_to_image},
      {"DeformConv", convolve_deformed},
      {"GlobalAveragePool", global_pool},
      {"GlobalMaxPool", global_pool},
  };
}

}  // namespace nncv::paddle::rules
