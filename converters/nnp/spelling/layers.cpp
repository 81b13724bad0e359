// Products, convolutions, pools and normalizations.
#include "converters/nnp/spelling/speller.h"
#include "graph/ops/window.h"

namespace nncv::nnp::spellings {
namespace {

Value matmul(Speller& s) {
  const Value a = s.input(0), b = s.input(1);
  if (a.rank() >= 2 && b.rank() == 2) return s.call("Affine", {a, b}, {{"base_axis", a.rank() - 1}});
  const int64_t rank = std::max({a.rank(), b.rank(), int64_t{3}});
  const Value right = b.rank() == 1 ? s.reshape(b, {b.dim(0), 1}) : b;
  const Value y = s.call("BatchMatmul", {s.with_rank(a, rank), s.with_rank(right, rank)});
  return rank == std::ssize(s.result_shape()) ? y : s.reshape(y, s.result_shape());
}

Value gemm(Speller& s) {
  const Value bias = s.input(2);
  const Shape row = {1, s.result_shape()[1]};
  require(!s.flag("transA") && s.real("alpha") == 1, "a scaled or transposed product");
  require(!bias || (s.real("beta") == 1 && s.with_rank(bias, 2).shape() == row), "a bias that is no row");
  const Value weight = s.flag("transB") ? s.transpose(s.input(1), {1, 0}) : s.input(1);
  return s.call("Affine", {s.input(0), weight, bias ? s.reshape(bias, {row[1]}) : bias}, {{"base_axis", 1}});
}

Value einsum(Speller& s) {
  const Values operands = mapped(iota(0, std::ssize(s.core().inputs)), [&](int64_t k) { return s.input(k); });
  return s.call("Einsum", operands, {s.at("equation")});
}

Value determinant(Speller& s) {
  const Value x = s.input(0);
  const Value matrices = s.reshape(x, concat({product(s.result_shape())}, last(x.shape(), 2)));
  return s.reshape(s.call("BatchDet", {matrices}), s.result_shape());
}

ops::Window window_of(Speller& s) {
  require(s.text("auto_pad") == "NOTSET", "padding that depends on a free size");
  return ops::Window(s);
}

Attributes window_arguments(const ops::Window& window, const Ints& pad) {
  return {{"base_axis", 1},
          shape_argument("pad", pad),
          shape_argument("stride", window.strides),
          shape_argument("dilation", window.dilations)};
}

Value convolution(Speller& s) {
  const ops::Window window = window_of(s);
  const bool is_symmetric = window.pads_before() == window.pads_after();
  const Value x =
      is_symmetric ? s.input(0) : s.pad(s.input(0), window.pads_before(), window.pads_after(), "constant", 0);
  const Attributes arguments = window_arguments(window, is_symmetric ? window.pads_before() : Ints(window.rank(), 0));
  const Value weight = s.input(1);
  const int64_t groups = s.integer("group");
  if (groups == 1 || weight.dim(1) != 1 || window.rank() > 2)
    return s.call("Convolution", {x, weight, s.input(2)}, concat(arguments, {{"group", groups}}));
  return s.call("DepthwiseConvolution", {x, s.reshape(weight, erased(weight.shape(), 1)), s.input(2)},
                concat(arguments, {{"multiplier", weight.dim(0).value() / groups}}));
}

// What one end is cropped by more than the other is sliced off afterwards.
Value deconvolution(Speller& s) {
  const ops::Window window = window_of(s);
  const Ints extra = s.integers("output_padding"), before = window.pads_before(), after = window.pads_after();
  const Ints axes = iota(0, window.rank()),
             pad = mapped(axes, [&](int64_t k) { return std::min(before[k], after[k]); });
  for (const int64_t k : axes)
    require(pad[k] >= 0 && extra[k] < window.strides[k], "a ConvTranspose that pads this far");

  Value y = s.call("Deconvolution", {s.input(0), s.input(1), s.input(2)},
                   concat(window_arguments(window, pad), {s.at("group"), shape_argument("output_padding", extra)}));
  Shape shape = s.result_shape();
  for (const int64_t k : axes) shape[k + 2] = shape[k + 2] + before[k] + after[k] - (2 * pad[k]);
  for (const int64_t k : axes) {
    if (before[k] == after[k]) continue;
    const int64_t start = before[k] - pad[k], size = s.result_shape()[k + 2].value();
    y = s.slice(y, shape, k + 2, start, start + size);
    shape[k + 2] = size;
  }
  return y;
}

// nnabla pools over two or three trailing axes. The channels serve as the first of two, with a window of 1.
Value pool(Speller& s, std::string_view function, const Attributes& more) {
  const ops::Window window = window_of(s);
  require(window.rank() <= 3 && all_equal(window.dilations, 1), "a pool with dilations, or over more than 3 axes");
  require(!s.flag("ceil_mode") && window.pads_before() == window.pads_after(), "a pool with uneven padding");
  const auto widened = [&](const Ints& list, int64_t filler) {
    return list.size() == 1 ? Ints{filler, list[0]} : list;
  };
  return s.call(
      function, {s.input(0)},
      concat({shape_argument("kernel", widened(window.kernel, 1)), shape_argument("stride", widened(window.strides, 1)),
              flag_argument("ignore_border", true), shape_argument("pad", widened(window.pads_before(), 0))},
             more));
}

Value average_pool(Speller& s) {
  return pool(s, "AveragePooling", {flag_argument("including_pad", s.flag("count_include_pad"))});
}

// The input, then the operands in nnabla's order and rank, with one value for each channel.
Values per_channel(Speller& s, const Ints& order) {
  const Value x = s.input(0);
  const Shape shape = replaced(Shape(x.rank(), 1), 1, x.dim(1));
  return concat({x}, mapped(order, [&](int64_t k) { return s.reshape(s.input(k), shape); }));
}

Value batch_normalization(Speller& s) {
  return s.call("BatchNormalization", per_channel(s, {2, 1, 3, 4}),
                {{"axes", Ints{1}},
                 {"decay_rate", s.real("momentum")},
                 {"eps", s.real("epsilon")},
                 flag_argument("batch_stat", s.flag("training_mode"))});
}

Value per_sample_normalization(Speller& s) {
  Attributes arguments = {{"channel_axis", 1}, {"batch_axis", Ints{0}}, {"eps", s.real("epsilon")}};
  if (s.has("num_groups")) arguments.push_back(s.at("num_groups"));
  return s.call(s.core().op, per_channel(s, {2, 1}), arguments);
}

Value layer_normalization(Speller& s) {
  const Value x = s.input(0);
  const int64_t axis = s.integer("axis");
  require(axis > 0, "a normalization with no batch axis");
  const Shape features = concat(Shape(axis, 1), drop(x.shape(), axis));
  const auto operand = [&](int64_t k) {
    if (!s.has_input(k)) return Value();
    const Value aligned = s.with_rank(s.input(k), x.rank());
    require(aligned.shape() == features, "a scale or a bias that is broadcast");
    return aligned;
  };
  return s.call("LayerNormalization", {x, operand(2), operand(1)},
                {{"batch_axis", iota(0, axis)}, {"eps", s.real("epsilon")}, flag_argument("no_bias", !s.has_input(2))});
}

Value softmax(Speller& s) { return s.call(s.core().op, {s.input(0)}, {s.at("axis")}); }

}  // namespace

Spellings layers() {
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
      {"MaxPool", [](Speller& s) { return pool(s, "MaxPooling", {}); }},
      {"Softmax", softmax},
  };
}

}  // namespace nncv::nnp::spellings
