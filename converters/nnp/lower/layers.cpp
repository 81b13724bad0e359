// Affine and the convolutions.
#include "converters/nnp/lower/families.h"

namespace nncv::nnp {
namespace {

// The axes after `base_axis` are the channels and the spatial ones.
int64_t spatial_rank(Call& op, const Value& x) { return x.rank() - op.axis("base_axis", x) - 1; }

Attributes window(Call& op, int64_t rank, const Dim& groups, bool pads = true) {
  const Ints pad = pads ? op.integers("pad", rank) : Ints(rank, 0);
  return {{"pads", concat(pad, pad)},
          {"strides", op.integers("stride", rank)},
          {"dilations", op.integers("dilation", rank)},
          {"group", groups.value()}};
}

Value planar_weight(Call& op, const Value& weight) {
  return op.flag("channel_last") ? op.move_axis(weight, -1, 1) : weight;
}

Value slide(Call& op, const char* core, const Value& x, const Values& operands, const Attributes& attributes) {
  return op.as_images(x, spatial_rank(op, x), op.flag("channel_last"),
                      [&](const Value& images) { return op.emit(core, concat({images}, operands), attributes); });
}

Value deconvolution(Call& op) {
  const Value x = op.input(0);
  const int64_t rank = spatial_rank(op, x);
  Attributes attributes = window(op, rank, op.positive("group"));
  if (!op.integers("output_padding").empty()) attributes.emplace_back("output_padding", op.integers("output_padding"));
  return slide(op, "ConvTranspose", x, {planar_weight(op, op.input(1)), op.optional_input(2)}, attributes);
}

// A depthwise weight lacks the axis that would have one element.
Value depthwise(Call& op, const char* core, std::string_view per_group) {
  const Value x = op.input(0), weight = op.input(1);
  const Dim groups = floor_div(weight.dim(0), op.positive(per_group));
  return slide(op, core, x, {op.reshape(weight, inserted(weight.shape(), 1, 1)), op.optional_input(2)},
               window(op, spatial_rank(op, x), groups));
}

Value activated(Call& op, const Value& x) {
  const std::string name =
      op.one_of("nonlinearity", {"identity", "relu", "sigmoid", "tanh", "leaky_relu", "elu", "relu6"});
  const Reals arguments = op.reals("nonlinearity_args");
  if (name == "identity") return x;
  if (name == "relu6") return op.clip(x, 0, 6);
  static const std::map<std::string, const char*> cores = {
      {"relu", "Relu"}, {"sigmoid", "Sigmoid"}, {"tanh", "Tanh"}, {"leaky_relu", "LeakyRelu"}, {"elu", "Elu"}};
  if (name != "leaky_relu" && name != "elu") return op.emit(cores.at(name), {x});
  if (arguments.size() != 1) fail(code::bad_attribute, "{} takes one of nonlinearity_args, not {}", name, arguments);
  return op.emit(cores.at(name), {x}, {{"alpha", arguments[0]}});
}

// Absent inputs leave no gap, so their number and ranks tell which are there: [bias] [beta gamma mean variance] [z].
Value fused_convolution(Call& op) {
  const Value x = op.input(0);
  Values rest = drop(op.inputs(), 2);
  const bool has_bias = !rest.empty() && rest[0].rank() == 1;
  const Value bias = has_bias ? rest[0] : Value();
  rest = drop(rest, has_bias ? 1 : 0);

  const std::string mode =
      op.text("pad_mode").empty() ? "constant" : op.one_of("pad_mode", {"constant", "reflect", "repeat"});
  const double fill = op.real("constant_value");
  const bool pads_with_zeros = mode == "constant" && fill == 0, channel_last = op.flag("channel_last");
  const Ints pad = concat(op.integers("pad", spatial_rank(op, x)), Ints(channel_last ? 1 : 0, 0));
  Value y = convolve(op, pads_with_zeros ? x : op.pad(x, pad, pad, mode, fill), op.input(1), bias, pads_with_zeros);

  op.ignore({"eps", "batch_stat"});
  if (rest.size() >= 4) {
    y = normalize_batch(op, y, first(rest, 4), {channel_last ? y.rank() - 1 : op.axis("base_axis", y)})[0];
    rest = drop(rest, 4);
  }
  if (rest.size() > 1) fail(code::wrong_arity, "it cannot take {} inputs", op.input_count());
  return activated(op, rest.empty() ? y : op.add(y, rest[0]));
}

// nnabla's offsets and mask have the size of the input, and are read where each window starts.
Value deformable_convolution(Call& op) {
  const bool channel_last = op.flag("channel_last");
  const auto planar = [&](int64_t k) { return op.move_axis(op.input(k, 4), channel_last ? 3 : 1, 1); };
  const Value x = planar(0), weight = planar(1);
  const Attributes attributes = window(op, 2, op.positive("group"));
  if (spatial_rank(op, x) != 2) fail(code::bad_attribute, "base_axis is {}, but must be 1", op.integer("base_axis"));
  const AttributeReader geometry(attributes);
  const auto at_windows = [&](Value field) {
    for (const int64_t k : {0, 1}) {
      const Dim span = (weight.dim(k + 2) - 1) * geometry.integers("dilations")[k];
      const Dim starts = x.dim(k + 2) + (Dim(geometry.integers("pads")[k]) * 2) - span;
      field = op.slice(field, k + 2, 0, starts, geometry.integers("strides")[k]);
    }
    return field;
  };
  const bool has_mask = op.input_count() > 3 && op.input(3).rank() != 1;
  const Value y = op.emit("DeformConv",
                          {x, weight, at_windows(planar(2)), op.optional_input(has_mask ? 4 : 3),
                           has_mask ? at_windows(planar(3)) : Value()},
                          concat(attributes, {{"offset_group", op.positive("deformable_group")}}));
  return op.move_axis(y, 1, channel_last ? 3 : 1);
}

// Each pixel has a vertical and a horizontal kernel of its own.
Value adaptive_separable_convolution(Call& op) {
  const Value x = op.input(0, 4), vertical = op.input(1, 4), horizontal = op.input(2, 4);
  Value y;
  for (int64_t row = 0; row < vertical.dim(1).value(); ++row) {
    const Value rows = op.slice(x, 2, row, vertical.dim(2) + row);
    for (int64_t column = 0; column < horizontal.dim(1).value(); ++column) {
      const Value weight = op.mul(op.slice(vertical, 1, row, row + 1), op.slice(horizontal, 1, column, column + 1));
      const Value term = op.mul(op.slice(rows, 3, column, vertical.dim(3) + column), weight);
      y = y ? op.add(y, term) : term;
    }
  }
  return y;
}

}  // namespace

// The axes from base_axis on are folded into one. The weight is [in, out...], and the bias [out...].
Value affine(Call& op, const Value& x, const Value& weight, const Value& bias) {
  const int64_t base_axis = op.axis("base_axis", x);
  const Value matrix = op.flatten(weight, 1), flat_bias = bias ? op.reshape(bias, {matrix.dim(1)}) : bias;
  return op.reshape(op.emit("Gemm", {op.flatten(x, base_axis), matrix, flat_bias}),
                    concat(first(x.shape(), base_axis), drop(weight.shape(), 1)));
}

Value convolve(Call& op, const Value& x, const Value& weight, const Value& bias, bool pads) {
  return slide(op, "Conv", x, {planar_weight(op, weight), bias},
               window(op, spatial_rank(op, x), op.positive("group"), pads));
}

Rules layers() {
  return {
      rule("AdaptiveSeparableConvolution", adaptive_separable_convolution),
      rule("Affine", [](Call& op) { return affine(op, op.input(0), op.input(1), op.optional_input(2)); }),
      rule("Convolution", [](Call& op) { return convolve(op, op.input(0), op.input(1), op.optional_input(2)); }),
      rule("Deconvolution", deconvolution),
      rule("DeformableConvolution", deformable_convolution),
      rule("DepthwiseConvolution", [](Call& op) { return depthwise(op, "Conv", "multiplier"); }),
      rule("DepthwiseDeconvolution", [](Call& op) { return depthwise(op, "ConvTranspose", "divisor"); }),
      rule("FusedConvolution", fused_convolution),
  };
}

}  // namespace nncv::nnp
