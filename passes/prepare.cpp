#include "passes/prepare.h"

#include "graph/ops/attention.h"
#include "graph/walk.h"
#include "passes/decompose/decompose.h"
#include "passes/fold_constants.h"
#include "passes/fuse/patterns.h"
#include "passes/packed_weights.h"
#include "passes/simplify/rules.h"

namespace nncv {
namespace {

Graph with_weights_folded(const Graph& graph, Packing packing) {
  const auto kept = packing == Packing::kept ? weight_widenings(graph) : HashSet<const Node*>();
  return simplifying::without_repetitions(rewrite_matching(graph, [&](Lowering& op, const Matcher& matcher) {
    const Node& node = op.node();
    if (kept.contains(&node)) return false;
    const bool has_past = node.op == "Attention" && node.input(ops::past_keys) && node.outputs.size() <= 3;
    const bool is_done = simplifying::skip_idle_node(op, matcher) || fold_weights(op, Growth::allowed) ||
                         (has_past && apply_decomposition(op));
    if (!is_done) copy_resolved(op, Growth::allowed);
    return true;
  }));
}

bool extends_a_cache(const Node* node, const Graph& whole) {
  return node != nullptr && node->op == "Concat" && node->inputs.size() == 2 &&
         std::ranges::contains(whole.inputs, node->inputs[0]) && node->outputs[0].has_shape() &&
         node->outputs[0].rank() == 4 && AttributeReader(node->attributes).integer("axis") == 2;
}

bool has_cache(const Graph& graph) {
  bool found = false;
  for_each_node(graph, [&](const Node& node) { found |= extends_a_cache(&node, graph); });
  return found;
}

// A run knows its outputs by their places, and an Identity would copy a cache.
void drop_identities(Graph& graph) {
  ValueMap<Value> sources;
  for (const Node& node : graph.nodes)
    if (node.op == "Identity") sources[node.outputs[0]] = node.inputs[0];
  substitute(graph, sources);
  prune(graph, has_effect);
}

void move_caches_into_attention(Graph& graph, const Graph& whole) {
  const Uses uses(graph);
  HashSet<const Node*> absorbed;
  for (Node& node : graph.nodes) {
    if (node.op != "Attention" || !ops::is_plain_attention(node) || AttributeReader(node.attributes).flag("is_causal"))
      continue;
    const auto is_own_cache = [&](const Value& all) {
      const auto is_other = [&](const Node* reader) { return reader != nullptr && reader != &node; };
      return extends_a_cache(uses.writer(all), whole) && std::ranges::none_of(uses.readers(all), is_other);
    };
    const Values present = {node.inputs[ops::keys], node.inputs[ops::values]};
    if (present[0] == present[1] || !std::ranges::all_of(present, is_own_cache)) continue;

    const Node *keys = uses.writer(present[0]), *values = uses.writer(present[1]);
    node.inputs = {node.inputs[0],        keys->inputs[1], values->inputs[1],
                   node.input(ops::mask), keys->inputs[0], values->inputs[0]};
    node.outputs = concat(node.outputs, present);
    absorbed.insert({keys, values});
  }
  std::vector<Node> kept;
  for (const Node& node : graph.nodes)
    if (!absorbed.contains(&node)) kept.push_back(node);
  graph.nodes = std::move(kept);
}

}  // namespace

bool is_switch(const Node& node, const Graph& graph) {
  return node.op == "If" && std::ranges::contains(graph.inputs, node.inputs[0]);
}

PreparedGraph::PreparedGraph(const Graph& core, Packing packing)
    : assumptions_{.inputs = core.inputs, .constraints = core.constraints}, graph_(with_weights_folded(core, packing)) {
  for (const Value& input : core.inputs)
    for (const Dim& size : input.type().is_tensor() && input.has_shape() ? input.shape() : Shape())
      if (size.is_symbol()) symbols_.insert(size.text());

  if (has_cache(graph_)) graph_ = simplifying::without_repetitions(rewrite_matching(graph_, fuse_attention));
  take_sizes_out(graph_);
  graph_.inputs = concat(graph_.inputs, sizes_);
}

void PreparedGraph::take_sizes_out(Graph& graph) {
  const auto follows_from_symbols = [&](const Dim& size) {
    return !size.depends_on_data() && std::ranges::includes(symbols_, size.symbols());
  };
  const auto gives_sizes = [&](const Node& node) {
    const auto elements = node.outputs.size() == 1 && !has_effect(node) ? node.outputs[0].elements() : std::nullopt;
    return elements && std::ranges::all_of(*elements, follows_from_symbols);
  };
  Values found;
  for (Node& node : graph.nodes) {
    if (gives_sizes(node)) found.push_back(node.outputs[0]);
    if (!is_switch(node, graph_)) continue;
    for (Subgraph& branch : node.subgraphs) {
      Graph changed = *branch.graph;
      take_sizes_out(changed);
      branch.graph = std::make_shared<const Graph>(std::move(changed));
    }
    node.captures = captures_of(node.subgraphs);
  }
  std::erase_if(graph.nodes, gives_sizes);
  drop_identities(graph);
  move_widenings_to_readers(graph);
  move_caches_into_attention(graph, graph_);

  const Uses uses(graph);
  std::erase_if(found, [&](const Value& value) { return uses.count(value) == 0; });
  is_size_.insert(found.begin(), found.end());
  sizes_ = concat(std::move(sizes_), found);
}

std::optional<Data> PreparedGraph::sizes_for(const Data& inputs) const {
  const auto bindings = assumed_sizes(assumptions_, inputs);
  if (!bindings) return std::nullopt;
  return mapped(sizes_, [&](const Value& value) -> Datum {
    const Ints numbers = mapped(*value.elements(), [&](const Dim& size) { return size.substitute(*bindings).value(); });
    return Tensor::of(value.dtype(), value.extents(), numbers);
  });
}

}  // namespace nncv
