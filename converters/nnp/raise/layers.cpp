// Products, convolutions, pools and normalizations.
#include "converters/nnp/raise/raiser.h"
#include "graph/ops/window.h"

namespace nncv::nnp::rules {
namespace {

Value matmul(Raiser& op) {
  const Value a = op.operand(0), b = op.operand(1);
  if (a.rank() >= 2 && b.rank() == 2) return op.call("Affine", {a, b}, {{"base_axis", a.rank() - 1}});
  const int64_t rank = std::max({a.rank(), b.rank(), int64_t{3}});
  const Value right = b.rank() == 1 ? op.reshape(b, {b.dim(0), 1}) : b;
  const Value y = op.call("BatchMatmul", {op.with_rank(a, rank), op.with_rank(right, rank)});
  return rank == std::ssize(op.result_shape()) ? y : op.reshape(y, op.result_shape());
}

Value gemm(Raiser& op) {
  const Value bias = op.operand(2);
  const Shape row = {1, op.result_shape()[1]};
  require(!op.flag("transA") && op.real("alpha") == 1, "a scaled or transposed product");
  require(!bias || (op.real("beta") == 1 && op.with_rank(bias, 2).shape() == row), "a bias that is no row");
  const Value weight = op.flag("transB") ? op.transpose(op.operand(1), {1, 0}) : op.operand(1);
  return op.call("Affine", {op.operand(0), weight, bias ? op.reshape(bias, {row[1]}) : bias}, {{"base_axis", 1}});
}

Value einsum(Raiser& op) {
  const Values operands = mapped(iota(0, std::ssize(op.node().inputs)), [&](int64_t k) { return op.operand(k); });
  return op.call("Einsum", operands, {op.at("equation")});
}

Value determinant(Raiser& op) {
  const Value x = op.operand(0);
  const Value matrices = op.reshape(x, concat({product(op.result_shape())}, last(x.shape(), 2)));
  return op.reshape(op.call("BatchDet", {matrices}), op.result_shape());
}

ops::Window window_of(Raiser& op) {
  require(op.text("auto_pad") == "NOTSET", "padding that depends on a free size");
  return ops::Window(op);
}

Attributes window_arguments(const ops::Window& window, const Ints& pad) {
  return {{"base_axis", 1},
          shape_argument("pad", pad),
          shape_argument("stride", window.strides),
          shape_argument("dilation", window.dilations)};
}

Value convolution(Raiser& op) {
  const ops::Window window = window_of(op);
  const bool is_symmetric = window.pads_before() == window.pads_after();
  const Value x =
      is_symmetric ? op.operand(0) : op.pad(op.operand(0), window.pads_before(), window.pads_after(), "constant", 0);
  const Attributes arguments = window_arguments(window, is_symmetric ? window.pads_before() : Ints(window.rank(), 0));
  const Value weight = op.operand(1);
  const int64_t groups = op.integer("group");
  if (groups == 1 || weight.dim(1) != 1 || window.rank() > 2)
    return op.call("Convolution", {x, weight, op.operand(2)}, concat(arguments, {{"group", groups}}));
  return op.call("DepthwiseConvolution", {x, op.reshape(weight, erased(weight.shape(), 1)), op.operand(2)},
                 concat(arguments, {{"multiplier", weight.dim(0).value() / groups}}));
}

// What one end is cropped by more than the other is sliced off afterwards.
Value deconvolution(Raiser& op) {
  const ops::Window window = window_of(op);
  const Ints extra = op.integers("output_padding"), before = window.pads_before(), after = window.pads_after();
  const Ints axes = iota(0, window.rank()),
             pad = mapped(axes, [&](int64_t k) { return std::min(before[k], after[k]); });
  for (const int64_t k : axes)
    require(pad[k] >= 0 && extra[k] < window.strides[k], "a ConvTranspose that pads this far");

  Value y = op.call("Deconvolution", {op.operand(0), op.operand(1), op.operand(2)},
                    concat(window_arguments(window, pad), {op.at("group"), shape_argument("output_padding", extra)}));
  Shape shape = op.result_shape();
  for (const int64_t k : axes) shape[k + 2] = shape[k + 2] + before[k] + after[k] - (2 * pad[k]);
  for (const int64_t k : axes) {
    if (before[k] == after[k]) continue;
    const int64_t start = before[k] - pad[k], size = op.result_shape()[k + 2].value();
    y = op.slice(y, shape, k + 2, start, start + size);
    shape[k + 2] = size;
  }
  return y;
}

// nnabla pools over two or three trailing axes. The channels serve as the first of two, with a window of 1.
Value pool(Raiser& op, std::string_view function, const Attributes& more) {
  const ops::Window window = window_of(op);
  require(window.rank() <= 3 && all_equal(window.dilations, 1), "a pool with dilations, or over more than 3 axes");
  require(!op.flag("ceil_mode") && window.pads_before() == window.pads_after(), "a pool with uneven padding");
  const auto widened = [&](const Ints& list, int64_t filler) {
    return list.size() == 1 ? Ints{filler, list[0]} : list;
  };
  return op.call(
      function, {op.operand(0)},
      concat({shape_argument("kernel", widened(window.kernel, 1)), shape_argument("stride", widened(window.strides, 1)),
              flag_argument("ignore_border", true), shape_argument("pad", widened(window.pads_before(), 0))},
             more));
}

Value average_pool(Raiser& op) {
  return pool(op, "AveragePooling", {flag_argument("including_pad", op.flag("count_include_pad"))});
}

// nnabla takes the square of the mean from the mean of the squares, which loses the variance of values with an offset.
Value centred(Raiser& op, const Shape& shape, const Ints& axes) {
  const Value x = op.reshape(op.operand(0), shape);
  const Value y = op.call("Sub2", {x, op.call("Mean", {x}, {{"axes", axes}, flag_argument("keep_dims", true)})});
  y.set_type(x.type());
  return op.reshape(y, op.operand(0).shape());
}

// The operands in nnabla's order and rank, with one value for each channel.
Values per_channel(Raiser& op, const Ints& order) {
  const Value x = op.operand(0);
  const Shape shape = replaced(Shape(x.rank(), 1), 1, x.dim(1));
  return mapped(order, [&](int64_t k) { return op.reshape(op.operand(k), shape); });
}

Value batch_normalization(Raiser& op) {
  const Value given = op.operand(0);
  const Value x = op.flag("training_mode") ? centred(op, given.shape(), erased(iota(0, given.rank()), 1)) : given;
  return op.call("BatchNormalization", concat({x}, per_channel(op, {2, 1, 3, 4})),
                 {{"axes", Ints{1}},
                  {"decay_rate", op.real("momentum")},
                  {"eps", op.real("epsilon")},
                  flag_argument("batch_stat", op.flag("training_mode"))});
}

Value per_sample_normalization(Raiser& op) {
  Attributes arguments = {{"channel_axis", 1}, {"batch_axis", Ints{0}}, {"eps", op.real("epsilon")}};
  if (op.has("num_groups")) arguments.push_back(op.at("num_groups"));
  Shape groups = op.operand(0).shape();
  if (op.has("num_groups"))
    groups = {groups[0], op.integer("num_groups"), floor_div(product(drop(groups, 1)), op.integer("num_groups"))};
  return op.call(op.node().op, concat({centred(op, groups, iota(2, std::ssize(groups)))}, per_channel(op, {2, 1})),
                 arguments);
}

Value layer_normalization(Raiser& op) {
  const Value x = op.operand(0);
  const int64_t axis = op.integer("axis");
  require(axis > 0, "a normalization with no batch axis");
  const Shape features = concat(Shape(axis, 1), drop(x.shape(), axis));
  const auto operand = [&](int64_t k) {
    if (!op.has_input(k)) return Value();
    const Value aligned = op.with_rank(op.operand(k), x.rank());
    require(aligned.shape() == features, "a scale or a bias that is broadcast");
    return aligned;
  };
  return op.call(
      "LayerNormalization", {centred(op, x.shape(), iota(axis, x.rank())), operand(2), operand(1)},
      {{"batch_axis", iota(0, axis)}, {"eps", op.real("epsilon")}, flag_argument("no_bias", !op.has_input(2))});
}

Value softmax(Raiser& op) { return op.call(op.node().op, {op.operand(0)}, {op.at("axis")}); }

}  // namespace

RaiserRules layers() {
  return {
      {"AveragePool", average_pool},
      {"BatchNormalization", batch_normalization},
      {"Conv", convolution},
      {"ConvTranspose", deconvolution},
      {"Det", determinant},
      {"Einsum", einsum},
      {"Gemm", gemm},
      {"GroupNormalization", per_sample_normalization},
      {"InstanceNormalization", per_sample_normalization},
      {"LayerNormalization", layer_normalization},
      {"LogSoftmax", softmax},
      {"MatMul", matmul},
      {"MaxPool", [](Raiser& op) { return pool(op, "MaxPooling", {}); }},
      {"Softmax", softmax},
  };
}

}  // namespace nncv::nnp::rules
