#include "runner/cpu/quantized/coding.h"

#include <cmath>

namespace nncv::cpu {
namespace {

std::optional<vector::Coding> constant_coding(const Node& node, const Value& bytes, const Value& floats) {
  const Value scale = node.inputs[1], zero = node.input(2);
  if (!is_byte(bytes.dtype()) || floats.dtype() != DType::float32 || scale.dtype() != DType::float32 ||
      !is_single(scale))
    return std::nullopt;
  if (scale.known() == nullptr || (zero && zero.known() == nullptr) ||
      AttributeReader(node.attributes).flag("precision", false))
    return std::nullopt;
  // Quotients and products of two or three such scales stay normal floats.
  const double step = scale.known()->real();
  if (std::isnan(step) || step <= 0x1p-40 || step >= 0x1p40) return std::nullopt;
  return vector::Coding{static_cast<float>(step), zero ? static_cast<int32_t>(zero.known()->integer()) : 0,
                        bytes.dtype() == DType::int8};
}

}  // namespace

std::optional<CodedValue> bytes_behind(const Compiler& compiler, const Value& floats) {
  const Node* node = compiler.uses().writer(floats);
  if (node == nullptr || node->op != "DequantizeLinear") return std::nullopt;
  return constant_coding(*node, node->inputs[0], floats).transform([&](const vector::Coding& coding) {
    return CodedValue{node->inputs[0], coding};
  });
}

std::optional<Quantizing> Quantizing::of(const Compiler& compiler, const Value& floats) {
  std::vector<const Node*> nodes = {compiler.only_reader(floats)};
  if (nodes[0] == nullptr || nodes[0]->inputs[0] != floats) return std::nullopt;

  std::array bounds = {nodes[0]->op == "Relu" ? 0 : -HUGE_VALF, HUGE_VALF};
  for (int64_t k = 0; k < 2 && nodes[0]->op == "Clip"; ++k) {
    const Value bound = nodes[0]->input(k + 1);
    if (bound) bounds[k] = bound.known() != nullptr ? static_cast<float>(bound.known()->real()) : NAN;
  }
  if (nodes[0]->op == "Relu" || nodes[0]->op == "Clip") nodes.push_back(compiler.only_reader(nodes[0]->outputs[0]));
  const Node* last = nodes.back();
  if (last == nullptr || last->op != "QuantizeLinear" || !(bounds[0] <= bounds[1])) return std::nullopt;

  auto coding = constant_coding(*last, last->outputs[0], last->inputs[0]);
  if (!coding) return std::nullopt;
  std::array<uint8_t, 2> ends{};
  vector::quantize(bounds.data(), 2, *coding, ends.data());
  const auto number = [&](uint8_t byte) { return coding->is_signed ? int32_t{static_cast<int8_t>(byte)} : byte; };
  coding->least = number(ends[0]);
  coding->most = number(ends[1]);
  return Quantizing{{last->outputs[0], *coding}, nodes};
}

void Quantizing::absorb(Compiler& compiler) const {
  for (const Node* node : nodes) compiler.absorb(*node);
}

View zero_point(Compiler& compiler, const Value& given, DType dtype) {
  return given ? compiler.view(given).reshaped({}).value() : compiler.program().hold(Tensor(dtype, {}));
}

}  // namespace nncv::cpu
