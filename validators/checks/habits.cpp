// What nncv can run, but what an exporter probably did not mean.
#include "converters/lower.h"
#include "formats/onnx/schema.h"
#include "graph/walk.h"
#include "validators/checks/checks.h"

namespace nncv {
namespace {

bool is_set(const Node& node, std::string_view flag) {
  const Attribute* attribute = find_attribute(node.attributes, flag);
  return attribute != nullptr && attribute->content == Attribute::Content(int64_t{1});
}

// A mode that an input chooses is left to whoever runs the model.
bool drops_values(const Node& node) {
  if (node.op != "Dropout" || !node.input(2) || node.input(2).known() == nullptr) return false;
  const Tensor* ratio = node.input(1) ? node.input(1).known() : nullptr;
  return node.input(2).known()->integer() != 0 && (ratio == nullptr || ratio->real() != 0);
}

}  // namespace

Diagnostics training_ops(const Model& model, const Graph& core) {
  Diagnostics warnings;
  const auto warn = [&](const Node& node, std::string_view effect) {
    if (!std::ranges::contains(warnings, node.origin, &Diagnostic::origin))
      warnings.emplace_back(Severity::warning, code::training_mode,
                            fmt::format("it is in training mode, so {}; export the model for inference", effect),
                            node.origin);
  };
  const auto inspect = [&](const Node& node) {
    if (is_set(node, "training_mode") || is_set(node, "batch_stat") || is_set(node, "update_running_mean"))
      warn(node, "each result depends on the rest of the batch");
    if (node.dialect == core_dialect && drops_values(node)) warn(node, "it drops values at random");
  };
  for_each_node(core, inspect);
  for_each_node(model.graph, inspect);  // Some lower to plain arithmetic.
  return warnings;
}

Diagnostics opset_breaches(const Model& model, const Translation& lowered) {
  Diagnostics warnings;
  const auto typed = [&](const Value& value) { return value ? Value("", inferred_type(lowered, value)) : value; };
  const auto is_untyped = [](const Value& value) { return value && value.dtype() == DType::undefined; };
  for (Node node : model.graph.nodes) {
    const bool is_standard = node.dialect == onnx::dialect || node.dialect == onnx::ml_dialect;
    if (!is_standard || node.op == onnx::misplaced_vendor_op) continue;
    if (!model.versions.contains(node.dialect) || node.outputs.empty()) continue;
    if (!lowered.values.contains(node.outputs[0])) continue;
    if (std::ranges::contains(model.functions, node.op, [](const Function& own) { return own.body.name; })) continue;
    node.inputs = mapped(node.inputs, typed);
    node.outputs = mapped(node.outputs, typed);
    if (std::ranges::any_of(concat(node.inputs, node.outputs), is_untyped)) continue;

    const int64_t opset = model.versions.at(node.dialect);
    const auto objection = onnx::objection_to(node, opset);
    if (!objection) continue;
    const std::string message =
        fmt::format("the file declares opset {}, but {}; other runtimes may refuse it", opset, *objection);
    if (!std::ranges::contains(warnings, message, &Diagnostic::message))
      warnings.emplace_back(Severity::warning, code::stale_declaration, message, node.origin);
  }
  return warnings;
}

}  // namespace nncv
