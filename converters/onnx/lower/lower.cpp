#include "converters/onnx/lower/lower.h"

#include "converters/onnx/lower/families.h"
#include "converters/onnx/moved_operands.h"
#include "converters/onnx/vendor/vendor.h"
#include "formats/onnx/schema.h"

namespace nncv::onnx {
namespace {

const std::map<std::string_view, int64_t> newest_versions = {
    {dialect, newest_opset}, {ml_dialect, newest_ml_opset}, {preview_dialect, 1}};

const RuleTable& special_rules() {
  static const RuleTable table{changed_ops, redundant_ops, withdrawn_ops, listed_sequences};
  return table;
}

const RuleTable& ml_rules() {
  static const RuleTable table{ml_features, ml_estimators};
  return table;
}

bool is_core_op_of_onnx(const std::string& op) {
  return find_op(op) != nullptr && !find_op(op)->has(Trait::communicates) && op != "Tokenizer";
}

// ONNX's registry knows this too, but takes longer to fill than a small model takes to run.
bool is_in_ml_domain(const std::string& op) {
  static const Texts core = {"CastMap",      "DictVectorizer",        "LabelEncoder", "SVMClassifier",
                             "SVMRegressor", "TreeEnsembleRegressor", "ZipMap"};
  return ml_rules().find(op) || std::ranges::contains(core, op);
}

const Texts& standard_functions() {
  static const Texts names = standard_function_names();
  return names;
}

Tensor operand_from(const Lowering& op, const MovedOperand& moved) {
  using enum MovedOperand::Form;
  if (moved.form == integers) return Tensor::list(op.integers(moved.attribute));
  if (moved.form == integer) return Tensor::list({op.integer(moved.attribute)}).reshaped({});
  if (moved.form == like_input) return Tensor::scalar(op.input(0).dtype(), op.real(moved.attribute));
  const Reals values = op.reals(moved.attribute);
  return Tensor::of(DType::float32, {std::ssize(values)}, values);
}

void lower_as_core(Lowering& op) {
  if (op.node().op == "If") return op.copy();
  op.become(op.node().op, modern_inputs(op));
}

void lower_by_standard_body(Lowering& op) {
  const Node& call = op.node();
  const std::vector<Type> types = mapped(op.inputs(), [](const Value& input) { return input ? input.type() : Type{}; });
  const auto function = standard_function(call, types, op.version());
  if (!function)
    fail(code::unsupported_op, "the op {} is not supported with these attributes at opset {}", call.op, op.version());
  inline_function(op, *function);
}

void lower_subgraph(Lowering& op) { op.set_outputs(op.inline_graph(op.node().subgraph(op.node().op), op.inputs())); }

Rule find_standard_rule(const Node& node) {
  if (is_in_ml_domain(node.op) != (node.dialect == ml_dialect)) return {};
  if (node.dialect != preview_dialect) {
    if (Rule rule = (node.dialect == ml_dialect ? ml_rules() : special_rules()).find(node.op)) return rule;
    if (is_core_op_of_onnx(node.op)) return lower_as_core;
  }
  return std::ranges::contains(standard_functions(), node.op) && has_schema(node) ? lower_by_standard_body : Rule();
}

}  // namespace

Values modern_inputs(Lowering& op) {
  Values inputs = op.inputs();
  for (const MovedOperand& moved : moved_operands(op.node().op, op.version())) {
    if (!op.has(moved.attribute)) continue;
    inputs.resize(std::max<size_t>(inputs.size(), moved.position + 1));
    inputs[moved.position] = constant(operand_from(op, moved));
  }
  return inputs;
}

Rule find_rule(const Model& model, const Node& node) {
  for (const Function& function : model.functions)
    if (function.dialect == node.dialect && function.body.name == node.op)
      return [&function](Lowering& op) { inline_function(op, function); };
  if (node.dialect == subgraph_dialect) return lower_subgraph;
  if (vendor::is_vendor_op(node)) return vendor::find_rule(node);
  if (!newest_versions.contains(node.dialect)) return {};

  Rule rule = find_standard_rule(node);
  if (!rule) return {};
  return [rule = std::move(rule)](Lowering& op) {
    const int64_t newest = newest_versions.at(op.node().dialect);
    if (op.version() > newest)
      fail(code::unsupported, "opset {} is newer than {}, the newest that is supported", op.version(), newest);
    op.ignore({"consumed_inputs"});
    rule(op);
  };
}

Texts lowered_ops() {
  std::set<std::string> names;
  for (const std::string& name : concat(concat(special_rules().ops(), ml_rules().ops()), standard_functions()))
    names.insert(name);
  for (const std::string_view name : core_op_names())
    if (is_core_op_of_onnx(std::string(name))) names.emplace(name);
  for (const std::string& name : vendor::lowered_ops()) names.insert(name);
  return {names.begin(), names.end()};
}

bool is_kept(const Node& node) { return vendor::is_vendor_op(node) || node.dialect == ml_dialect; }

}  // namespace nncv::onnx
