#include "validators/diff/matching.h"

#include <ranges>

#include "formats/text/listing.h"
#include "graph/walk.h"

namespace nncv {
namespace {

using NodePairs = std::vector<std::pair<const Node*, const Node*>>;

/// Hashes of what speaks for two nodes being one.
struct Marks {
  size_t op, name, shapes, weights;
};

Marks marks_of(const Outline& outline, const Node& node) {
  std::string shapes, weights;
  for (const Value& output : node.outputs)
    for (const Dim& size : output ? output.type().shape.value_or(Shape{}) : Shape{})
      shapes += size.is_constant() ? size.text() + "," : "?,";
  for (const Value& operand : outline.operands(node))
    if (operand && operand.is_weight()) weights += preview(*operand.known(), 4);
  const std::hash<std::string> hash;
  return {hash(node.op), hash(node.origin.node), hash(shapes), weights.empty() ? 0 : hash(weights)};
}

// Exporters number their names, and one more node shifts them all, so a name says less than weights do.
int likeness(const Marks& a, const Marks& b) {
  const bool same_name = a.name == b.name, same_shapes = a.shapes == b.shapes;
  if (a.op != b.op) return same_name && same_shapes ? 1 : 0;
  return 3 + (same_name ? 1 : 0) + (same_shapes ? 2 : 0) + (a.weights == b.weights && a.weights != 0 ? 3 : 0);
}

enum class Step : uint8_t { both, only_a, only_b };

// The alignment with the most likeness, found as for two texts.
std::vector<Step> align(std::span<const Marks> a, std::span<const Marks> b) {
  constexpr size_t most_cells = 1 << 28;
  if (a.size() * b.size() > most_cells)
    return concat(align(a.first(a.size() / 2), b.first(b.size() / 2)),
                  align(a.subspan(a.size() / 2), b.subspan(b.size() / 2)));

  std::vector best(a.size() + 1, std::vector(b.size() + 1, Step::only_b));
  std::vector<int> below(b.size() + 1), row = below;
  for (size_t i = a.size(); i-- > 0; std::swap(row, below)) {
    best[i][b.size()] = Step::only_a;
    for (size_t j = b.size(); j-- > 0;) {
      const int gain = likeness(a[i], b[j]);
      row[j] = std::max({below[j + 1] + gain, below[j], row[j + 1]});
      if (gain > 0 && row[j] == below[j + 1] + gain)
        best[i][j] = Step::both;
      else if (row[j] == below[j])
        best[i][j] = Step::only_a;
    }
  }
  std::vector<Step> steps;
  for (size_t i = 0, j = 0; i < a.size() || j < b.size();) {
    steps.push_back(best[i][j]);
    i += steps.back() == Step::only_b ? 0 : 1;
    j += steps.back() == Step::only_a ? 0 : 1;
  }
  return steps;
}

NodePairs paired_nodes(const Outline& a, const Outline& b) {
  const auto marks = [](const Outline& outline) {
    return mapped(outline.nodes(), [&](const Node* node) { return marks_of(outline, *node); });
  };
  NodePairs pairs;
  auto next_a = a.nodes().begin(), next_b = b.nodes().begin();
  for (const Step step : align(marks(a), marks(b)))
    pairs.emplace_back(step == Step::only_b ? nullptr : *next_a++, step == Step::only_a ? nullptr : *next_b++);
  return pairs;
}

}  // namespace

Outline::Outline(const Graph& graph) {
  // In a file's own dialect a value may be written twice, so only the stored order is safe.
  const bool is_core = !graph.nodes.empty() && graph.nodes[0].dialect == core_dialect;
  if (is_core)
    add_from_outputs(graph);
  else
    for_each_node(graph, [&](const Node& node) { nodes_.push_back(&node); });
}

// Depth first, with each node after all that it reads.
void Outline::add_from_outputs(const Graph& graph) {
  const Uses uses(graph);
  HashSet<const Node*> opened;
  std::vector<std::pair<const Node*, bool>> stack;
  const auto push = [&](const Values& values) {
    for (const Value& value : values | std::views::reverse) stack.emplace_back(uses.writer(value), false);
  };
  for (push(graph.outputs); !stack.empty();) {
    const auto [node, is_ready] = stack.back();
    stack.pop_back();
    if (is_ready && node->op == "Identity") {
      copies_[node->outputs[0]] = source(node->inputs[0]);
    } else if (is_ready) {
      for (const Subgraph& subgraph : node->subgraphs) add_from_outputs(*subgraph.graph);
      nodes_.push_back(node);
    } else if (node != nullptr && opened.insert(node).second) {
      stack.emplace_back(node, true);
      push(node->reads());
    }
  }
}

Value Outline::source(Value value) const { return copies_.contains(value) ? copies_.at(value) : value; }

Values Outline::operands(const Node& node) const {
  Values values = node.inputs;
  for (const Subgraph& subgraph : node.subgraphs) values = concat(values, subgraph.graph->outputs);
  return mapped(values, [&](const Value& value) { return source(value); });
}

Values Outline::results(const Node& node) {
  Values values = node.outputs;
  for (const Subgraph& subgraph : node.subgraphs) values = concat(values, subgraph.graph->inputs);
  return values;
}

Matching::Matching(const Graph& graph_a, const Graph& graph_b, const ValuePairs& inputs)
    : a(graph_a), b(graph_b), nodes(paired_nodes(a, b)), values(inputs.begin(), inputs.end()) {
  for (const auto& [node_a, node_b] : nodes)
    if (node_a != nullptr && node_b != nullptr)
      for (const auto& [value_a, value_b] : std::views::zip(Outline::results(*node_a), Outline::results(*node_b)))
        if (value_a && value_b) values[value_a] = value_b;
}

ValuePairs Matching::operands(const Node& node_a, const Node& node_b) const {
  const Values of_a = a.operands(node_a), of_b = b.operands(node_b);
  ValuePairs pairs(std::max(of_a.size(), of_b.size()));
  for (size_t k = 0; k < of_a.size(); ++k) pairs[k].first = of_a[k];
  for (size_t k = 0; k < of_b.size(); ++k) pairs[k].second = of_b[k];
  return pairs;
}

}  // namespace nncv
