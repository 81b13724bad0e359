#include "passes/fold_constants.h"

#include "graph/build/translator.h"
#include "graph/walk.h"
#include "passes/packed_weights.h"
#include "reference/reference.h"

namespace nncv {
namespace {

// A node takes about this much room in a file, so a weight of this size costs no more than the node that it replaces.
constexpr int64_t node_bytes = 64;

int64_t stored_bits(DType dtype) { return is_integer(dtype) || is_float(dtype) ? bits_of(dtype) : 8 * size_of(dtype); }

int64_t bytes_of(const Values& values) {
  int64_t total = 0;
  for (const Value& value : values)
    if (value) total += value.type().is_fixed() ? product(value.extents()) * stored_bits(value.dtype()) / 8 : INT32_MAX;
  return total;
}

}  // namespace

Graph rewrite(const Graph& graph, Rule rule, std::vector<Type> input_types) {
  return rewrite(graph, TranslationOptions{std::move(rule), reference::evaluate, std::move(input_types)});
}

bool fold_weights(Lowering& op, Growth growth) {
  const Node& node = op.node();
  const Values inputs = op.inputs();
  if (has_effect(node) || is_carried(node) || !node.subgraphs.empty()) return false;
  if (!std::ranges::all_of(inputs, [](const Value& input) { return !input || input.is_weight(); })) return false;
  if (!std::ranges::all_of(node.outputs, [](const Value& output) { return output.type().is_tensor(); })) return false;

  if (growth == Growth::forbidden && bytes_of(node.outputs) > bytes_of(inputs) + node_bytes) return false;

  const Data results = reference::interpret(
      node, mapped(inputs, [](const Value& input) { return input ? Datum(*input.known()) : Datum(); }));
  op.set_outputs(mapped(results, [](const Datum& result) { return constant(result.tensor()); }));
  return true;
}

void copy_resolved(Lowering& op, Growth growth) {
  if (op.node().op == "Identity") return op.set_output(0, op.input(0));
  op.copy();
  for (int64_t k = 0; k < op.output_count(); ++k) {
    const Value output = op.translated(op.node().outputs[k]);
    if (!output || output.known() == nullptr || output.is_weight()) continue;
    if (growth == Growth::allowed || bytes_of({output}) <= node_bytes) op.set_output(k, constant(*output.known()));
  }
}

Graph with_constants_folded(const Graph& core) {
  return rewrite(core, [](Lowering& op) {
    if (!fold_weights(op, Growth::forbidden)) copy_resolved(op, Growth::forbidden);
  });
}

Graph specialize(const Graph& graph, const Data& inputs, Packing packing) {
  std::vector<Type> types;
  for (size_t k = 0; k < inputs.size(); ++k) {
    const Type& declared = graph.inputs[k].type();
    types.push_back(declared.is_tensor() ? type_of(inputs[k].tensor()) : declared.with_shape(std::nullopt));
  }
  const auto kept = packing == Packing::kept ? weight_widenings(graph) : HashSet<const Node*>();
  // A branch may be sound only for the shapes that take it, so a subgraph is not looked into until it runs.
  const auto rule = [&](Lowering& op) {
    if (kept.contains(&op.node())) return op.copy();
    const bool is_decided = op.node().op == "If" && op.input(0).known() != nullptr &&
                            op.node().captures == captures_of(op.node().subgraphs);
    if (!op.node().subgraphs.empty() && !is_decided)
      op.copy_unopened();
    else if (!fold_weights(op, Growth::allowed))
      copy_resolved(op, Growth::allowed);
  };
  Graph specialized = rewrite(graph, rule, types);
  move_widenings_to_readers(specialized);
  return specialized;
}

}  // namespace nncv
