#include "passes/packed_weights.h"

#include "graph/ops/op.h"

namespace nncv {
namespace {

// The scales may be rearranged first, which folding will do.
bool widens_a_weight(const Node& node) {
  if (node.op != "DequantizeLinear" && node.op != "Cast") return false;
  const DType stored = node.inputs[0].dtype();
  if (!node.inputs[0].is_weight()) return false;
  return node.op == "Cast" ? is_float(stored) && bits_of(stored) == 16 && node.outputs[0].dtype() == DType::float32
                           : is_integer(stored) && bits_of(stored) <= 8;
}

void add_widenings(const Graph& graph, HashSet<const Node*>& found) {
  for (const Node& node : graph.nodes)
    for (const Subgraph& inner : node.subgraphs) add_widenings(*inner.graph, found);
  if (std::ranges::none_of(graph.nodes, widens_a_weight)) return;

  const Uses uses(graph);
  for (const Node& node : graph.nodes) {
    if (!widens_a_weight(node)) continue;
    const auto is_own = [](const Node* reader) { return reader != nullptr && reader->subgraphs.empty(); };
    const auto multiplies = [&](const Node* reader) {
      return reader->input(1) == node.outputs[0] &&
             (reader->op == "MatMul" || reader->op == "Gemm" || (reader->op == "Conv" && node.op != "Cast"));
    };
    const auto readers = uses.readers(node.outputs[0]);
    if (std::ranges::all_of(readers, is_own) && std::ranges::any_of(readers, multiplies)) found.insert(&node);
  }
}

}  // namespace

HashSet<const Node*> weight_widenings(const Graph& graph) {
  HashSet<const Node*> found;
  add_widenings(graph, found);
  return found;
}

void move_widenings_to_readers(Graph& graph) {
  const HashSet<const Node*> widenings = weight_widenings(graph);
  if (widenings.empty()) return;

  ValueMap<const Node*> writers;
  std::vector<Node> nodes;
  for (const Node& node : graph.nodes) {
    if (widenings.contains(&node)) {
      writers[node.outputs[0]] = &node;
      continue;
    }
    Node reader = node;
    for (Value& input : reader.inputs) {
      if (!writers.contains(input)) continue;
      Node& own = nodes.emplace_back(*writers.at(input));
      own.outputs[0] = input = Value(input.name(), input.type());
    }
    nodes.push_back(std::move(reader));
  }
  graph.nodes = std::move(nodes);
}

}  // namespace nncv
