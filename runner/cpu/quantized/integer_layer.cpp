#include "runner/cpu/quantized/integer_layer.h"

#include <cmath>

namespace nncv::cpu {
namespace {

bool is_usual_scale(double scale) { return std::abs(scale) < 0x1p40; }

Reals for_each_column(const Tensor& table, int64_t columns) {
  return table.reshaped({table.count()}).broadcast({columns}).reals();
}

std::optional<IntegerLayer> layer_of(Compiler& compiler, const Value& x, const Value& x_zero,
                                     const std::optional<StoredWeight>& weight, bool convolves) {
  if (!weight || !is_byte(x.dtype()) || !is_single(x_zero) || !is_integer(weight->numbers.dtype()) ||
      weight->block != 1)
    return std::nullopt;
  if (!convolves && (weight->layout.rank() != 2 || x.rank() < 2)) return std::nullopt;
  const int64_t axis = convolves ? 0 : 1;
  if (!all_equal(erased(weight->table.strides, axis), 0)) return std::nullopt;
  return IntegerLayer{x, zero_point(compiler, x_zero, x.dtype()), *weight, axis};
}

std::optional<IntegerLayer> between_floats(Compiler& compiler, const Node& node, bool convolves) {
  const auto x = bytes_behind(compiler, node.inputs[0]);
  const auto weight = x ? StoredWeight::behind(compiler, node.inputs[1]) : std::nullopt;
  const Value bias = node.input(2);
  if (!x || !weight || !weight->scales || weight->scales->dtype() != DType::float32 ||
      (bias && bias.known() == nullptr))
    return std::nullopt;
  auto layer = layer_of(compiler, x->bytes, compiler.uses().writer(node.inputs[0])->input(2), weight, convolves);
  if (!layer) return std::nullopt;

  const Reals scales =
      mapped(for_each_column(*weight->scales, layer->columns()), [&](double scale) { return scale * x->coding.scale; });
  // Sums of floats do not wrap, so those of the integers must not.
  constexpr int64_t deepest = INT32_MAX / (UINT8_MAX * UINT8_MAX);
  if (!std::ranges::all_of(scales, is_usual_scale) || weight->numbers.count() / layer->columns() > deepest)
    return std::nullopt;
  layer->outlet = [=, &compiler, y = node.outputs[0]](const Ints& order) {
    return Outlet::for_floats(compiler, y, order, scales, bias);
  };
  return layer;
}

std::optional<IntegerLayer> to_sums(Compiler& compiler, const Node& node, bool convolves) {
  auto layer = layer_of(compiler, node.inputs[0], node.input(2),
                        StoredWeight::of_integers(node.inputs[1], node.input(3), convolves ? 0 : 1), convolves);
  if (layer)
    layer->outlet = [&compiler, y = node.outputs[0]](const Ints& order) {
      return Outlet::for_sums(compiler, y, order);
    };
  return layer;
}

std::optional<IntegerLayer> to_bytes(Compiler& compiler, const Node& node, bool convolves) {
  const Values& inputs = node.inputs;
  const Value& y = node.outputs[0];
  if (!std::ranges::all_of(drop(node.reads(), 1), &Value::is_weight) || !is_single(inputs[1]) || inputs[4].rank() > 1 ||
      !is_byte(y.dtype()))
    return std::nullopt;
  auto layer = layer_of(compiler, inputs[0], inputs[2],
                        StoredWeight::of_integers(inputs[3], inputs[5], convolves ? 0 : 1), convolves);
  if (!layer) return std::nullopt;

  // Each step is rounded as the reference rounds it.
  const double x_scale = inputs[1].known()->real();
  const auto y_scale = static_cast<float>(inputs[6].known()->real());
  const Reals factors = mapped(for_each_column(*inputs[4].known(), layer->columns()),
                               [&](double scale) -> double { return static_cast<float>(x_scale * scale) / y_scale; });
  if (!std::ranges::all_of(factors, is_usual_scale)) return std::nullopt;
  if (node.input(8)) layer->integer_bias = inputs[8].known()->integers();
  const CodedValue bytes{y, {y_scale, static_cast<int32_t>(inputs[7].known()->integer()), y.dtype() == DType::int8}};
  layer->outlet = [=, &compiler](const Ints& order) { return Outlet::for_bytes(compiler, bytes, order, factors); };
  return layer;
}

}  // namespace

std::optional<IntegerLayer> IntegerLayer::of(Compiler& compiler, const Node& node) {
  const bool convolves = node.op.contains("Conv");
  if (!convolves && node.inputs[node.op.starts_with("QLinear") ? 3 : 1].rank() != 2) return std::nullopt;
  if (node.op.starts_with("QLinear")) return to_bytes(compiler, node, convolves);
  return (node.op.ends_with("Integer") ? to_sums : between_floats)(compiler, node, convolves);
}

Ints IntegerLayer::weight_zeros() const {
  return mapped(for_each_column(weight.zeros.value_or(Tensor::list({0})), columns()),
                [&](double zero) { return static_cast<int64_t>(zero) - weight.middle(); });
}

}  // namespace nncv::cpu
