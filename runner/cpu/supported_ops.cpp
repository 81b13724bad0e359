#include "runner/cpu/supported_ops.h"

#include "passes/decompose/decompose.h"
#include "reference/reference.h"
#include "runner/cpu/compiler.h"
#include "runner/cpu/quantized/coding.h"

namespace nncv::cpu {
namespace {

const std::vector<std::string_view> coarse_ops = {"Attention",
                                                  "RotaryEmbedding",
                                                  "BatchNormalization",
                                                  "DepthToSpace",
                                                  "Gemm",
                                                  "GroupNormalization",
                                                  "InstanceNormalization",
                                                  "LayerNormalization",
                                                  "RMSNormalization",
                                                  "Einsum",
                                                  "LpNormalization",
                                                  "LRN",
                                                  "ReduceL1",
                                                  "ReduceL2",
                                                  "ReduceLogSum",
                                                  "ReduceSumSquare",
                                                  "SpaceToDepth"};

bool multiply_as_matrices(Lowering& op) {
  const Value a = op.input(0), b = op.input(1);
  op.set_output(
      0, op.reshape(op.matmul(a.rank() == 1 ? op.unsqueeze(a, {0}) : a, b.rank() == 1 ? op.unsqueeze(b, {1}) : b),
                    op.node().outputs[0].shape()));
  return true;
}

std::vector<Node> finer_parts(const Node& node) {
  const auto is_plain = [](const Value& value) { return value.dtype() == DType::float32; };
  const bool is_coarse = std::ranges::contains(coarse_ops, node.op);
  if (!is_coarse && (node.op != "MatMul" || (node.inputs[0].rank() > 1 && node.inputs[1].rank() > 1))) return {};
  if (!is_plain(node.inputs[0]) || !std::ranges::all_of(node.outputs, is_plain)) return {};
  return parts_of(node, is_coarse ? apply_decomposition : multiply_as_matrices);
}

/// The kernels for bytes take one scale for a whole tensor. With more, the steps are spelled out in floats.
std::vector<Node> quantized_parts(const Node& node) {
  if (node.op != "QuantizeLinear" && node.op != "DequantizeLinear") return {};
  const AttributeReader attributes(node.attributes);
  const Values ends = {node.inputs[0], node.outputs[0]};
  const Value &floats = ends[node.op == "QuantizeLinear" ? 0 : 1], &codes = ends[node.op == "QuantizeLinear" ? 1 : 0];
  if (node.inputs[0].is_weight() || product(node.inputs[1].extents()) == 1 || !is_byte(codes.dtype())) return {};
  if (floats.dtype() != DType::float32 || node.inputs[1].dtype() != DType::float32) return {};
  return attributes.flag("block_size") || attributes.flag("precision", false) ? std::vector<Node>()
                                                                              : parts_of(node, apply_decomposition);
}

bool computes_on_floats(const std::string& op) {
  const auto found = kernels().find(op);
  const auto needs_floats = [](const Kernel& kernel) { return !kernel.takes_any_type; };
  return std::ranges::contains(coarse_ops, op) ||
         (found != kernels().end() && std::ranges::any_of(found->second, needs_floats));
}

/// A node with 16-bit floats computes in float32, and its results are rounded as its own would be.
std::vector<Node> widened(const Node& node) {
  const auto is_half = [](const Value& value) {
    return value && (value.dtype() == DType::float16 || value.dtype() == DType::bfloat16);
  };
  if (!is_half(node.input(0)) || !std::ranges::all_of(node.outputs, is_half) || !computes_on_floats(node.op)) return {};
  return parts_of(node, [&](Lowering& op) {
    const Values inputs = mapped(
        node.inputs, [&](const Value& input) { return is_half(input) ? op.cast(input, DType::float32) : input; });
    op.set_outputs(mapped(op.emit_many(op.output_count(), node.op, inputs, node.attributes),
                          [&](const Value& result) { return op.cast(result, node.inputs[0].dtype()); }));
    return true;
  });
}

/// Kernels want their weights ready, so the parts that only convert or reshape one are computed now.
std::vector<Node> with_weights_converted(std::vector<Node> parts, const Values& results, WeightStore& store) {
  std::vector<Node> kept;
  for (Node& part : parts) {
    const auto reads_it_narrow = [&](const Node& reader) {
      return (reader.op == "MatMul" || reader.op == "Gemm") && reader.inputs[1] == part.outputs[0];
    };
    const bool converts =
        part.op == "Cast" ? std::ranges::none_of(parts, reads_it_narrow) : has_trait(part, Trait::reshapes);
    if (!converts || !std::ranges::all_of(part.reads(), &Value::is_weight) ||
        std::ranges::contains(results, part.outputs[0])) {
      kept.push_back(part);
      continue;
    }
    const Data inputs = mapped(part.inputs, [](const Value& input) { return input ? Datum(*input.known()) : Datum(); });
    const auto evaluated = [&] { return reference::evaluate(part, inputs)[0].tensor(); };
    const Value& result = part.outputs[0];
    const WeightStore::Order order{
        inputs[0].tensor(), {other_type, std::to_underlying(result.dtype())}, result.dtype(), result.extents()};
    const auto fill = [&](char* elements) { std::ranges::copy(evaluated().bytes(), elements); };
    const Value weight = constant(part.op == "Cast" ? store.provide(order, fill) : evaluated());
    for (Node& reader : parts) std::ranges::replace(reader.inputs, part.outputs[0], weight);
  }
  return kept;
}

}  // namespace

Graph in_supported_ops(Graph segment, WeightStore& store) {
  // A Gemm and an Attention take two steps.
  for (const auto replacement : {quantized_parts, widened, finer_parts, finer_parts}) {
    for (Node& node : std::exchange(segment.nodes, {})) {
      std::vector<Node> parts = replacement(node);
      if (parts.empty())
        segment.nodes.push_back(std::move(node));
      else
        std::ranges::move(with_weights_converted(std::move(parts), node.outputs, store),
                          std::back_inserter(segment.nodes));
    }
  }
  return segment;
}

std::vector<std::string_view> decomposed_ops() { return coarse_ops; }

}  // namespace nncv::cpu
