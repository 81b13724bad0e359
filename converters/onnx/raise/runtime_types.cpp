#include "converters/onnx/raise/runtime_types.h"

#include <ranges>

#include "converters/raising.h"
#include "formats/onnx/schema.h"
#include "graph/walk.h"

namespace nncv::onnx {
namespace {

using enum DType;

/// Types of the first operand that ONNX Runtime 1.32 lacks on the CPU. It casts float16 by itself.
struct MissingKernels {
  std::vector<std::string_view> ops;
  std::vector<DType> types;
  int64_t until = INT64_MAX;
};

const std::vector<MissingKernels> missing_kernels = {
    {{"Acos",          "Acosh",
      "Asin",          "Asinh",
      "Atan",          "Atanh",
      "AveragePool",   "Col2Im",
      "Conv",          "ConvTranspose",
      "Cosh",          "Det",
      "Elu",           "Erf",
      "Gelu",          "GlobalAveragePool",
      "GlobalMaxPool", "HardSigmoid",
      "Hardmax",       "InstanceNormalization",
      "LRN",           "LeakyRelu",
      "LpPool",        "MaxUnpool",
      "NonZero",       "PRelu",
      "RNN",           "Resize",
      "Selu",          "Sinh",
      "Softplus",      "Softsign",
      "Tan",           "ThresholdedRelu"},
     {float64}},
    {{"ArgMax", "ArgMin", "Clip", "DepthToSpace", "Einsum", "Max", "Min", "NonZero", "Pad", "Relu", "Resize",
      "SpaceToDepth", "Trilu", "Unique", "Where"},
     {int16, uint16}},
    {{"ArgMax",    "ArgMin",          "CumSum",   "DepthToSpace", "Einsum",     "Gemm",      "NonZero",
      "PRelu",     "ReduceL1",        "ReduceL2", "ReduceMax",    "ReduceMean", "ReduceMin", "ReduceProd",
      "ReduceSum", "ReduceSumSquare", "Resize",   "SpaceToDepth", "TopK",       "Trilu",     "Unique"},
     {uint32, uint64}},
    {{"DepthToSpace", "Gemm", "PRelu", "SpaceToDepth"}, {int32, int64}},
    {{"DepthToSpace", "Resize", "SpaceToDepth", "Unique", "Where"}, {boolean}},
    {{"Einsum", "Trilu"}, {int8, uint8}},
    {{"NonZero"}, {int8}},
    {{"Relu", "Resize"}, {int64}},
    {{"TopK"}, {uint16}},
    {{"Unique"}, {uint8, int32}},
    {{"Where"}, {uint64}},
    {{"Clip"}, {float64}, 12},
    {{"GridSample"}, {float64}, 20},
};

int64_t first_typed_operand(const Node& node) { return node.op == "Where" ? 1 : 0; }

DType type_in(const Node& node) {
  const Value subject = node.input(first_typed_operand(node));
  return subject ? subject.dtype() : undefined;
}

bool lacks_kernel(std::string_view op, DType dtype, int64_t opset) {
  return std::ranges::any_of(missing_kernels, [&](const MissingKernels& row) {
    return std::ranges::contains(row.types, dtype) && opset < row.until && std::ranges::contains(row.ops, op);
  });
}

bool can_stand_in(DType wide, DType own, const Node& node) {
  return !is_float(own) && bits_of(own) < bits_of(wide) && (!is_float(wide) || is_exact(node));
}

}  // namespace

RuntimeTypes::RuntimeTypes(const Graph& core, const Model& source, int64_t opset) : opset_(opset) {
  const auto own = source.versions.find(std::string(dialect));
  if (own == source.versions.end()) return;
  for_each_node(core, [&](const Node& node) {
    // In newer opsets ONNX defines these by a formula, which ONNX Runtime falls back on. So the source may well have
    // run.
    constexpr std::array formulas{"Elu",  "Gelu", "HardSigmoid", "LeakyRelu", "PRelu",
                                  "Relu", "Selu", "Softplus",    "Softsign",  "ThresholdedRelu"};
    const bool is_spelled_out = opset != own->second && std::ranges::contains(formulas, node.op);
    if (lacks_kernel(node.op, type_in(node), own->second) && !is_spelled_out) excused_.emplace(node.op, type_in(node));
  });
}

bool RuntimeTypes::is_in_the_way(const Node& node) const {
  return lacks_kernel(node.op, type_in(node), opset_) && !excused_.contains({node.op, type_in(node)});
}

void RuntimeTypes::require_kernel(const Node& node) const {
  if (is_in_the_way(node)) require(false, fmt::format("ONNX Runtime has no {} of {}", node.op, type_in(node)));
}

bool RuntimeTypes::widen(Lowering& op) const {
  const Node& node = op.node();
  if (!is_in_the_way(node)) return false;
  const DType own = type_in(node);
  for (const DType wide : {int32, int64, float32, float64}) {
    if (!can_stand_in(wide, own, node) || lacks_kernel(node.op, wide, opset_)) continue;
    Values inputs = op.inputs();
    for (Value& input : inputs | std::views::drop(first_typed_operand(node)))
      if (input && input.dtype() == own) input = op.cast(input, wide);
    const Values results = op.emit_many(op.output_count(), node.op, inputs, node.attributes);
    for (int64_t k = 0; k < op.output_count(); ++k)
      if (node.outputs[k]) op.set_output(k, op.cast(results[k], node.outputs[k].dtype()));
    return true;
  }
  return false;
}

}  // namespace nncv::onnx
