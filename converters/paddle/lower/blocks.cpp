#include "converters/paddle/lower/blocks.h"

#include "formats/paddle/paddle.h"
#include "graph/base/tables.h"

namespace nncv::paddle {
namespace {

using Nodes = std::vector<Node>;

Values input(const Node& node, std::string_view slot) { return in_slot(node.inputs, node.input_slots, slot); }

Subgraph giving(const Subgraph& block, const Values& more_outputs) {
  Graph graph = *block.graph;
  graph.outputs = concat(graph.outputs, more_outputs);
  return {block.name, std::make_shared<Graph>(std::move(graph))};
}

// The slots that list what a block reads and writes say nothing that the block does not.
Node as_branch(const Node& stored) {
  Node node{stored.dialect, "if", {}, {}, stored.attributes};
  node.origin = stored.origin;
  node.subgraphs = {stored.subgraphs[0], {"else", std::make_shared<Graph>()}};
  add_input(node, "Cond", input(stored, "Cond"));
  return node;
}

Node as_loop(const Node& stored) {
  Node node{stored.dialect, "while", {}, {}, stored.attributes};
  node.origin = stored.origin;
  node.subgraphs = {giving(stored.subgraphs[0], input(stored, "Condition"))};
  add_input(node, "Condition", input(stored, "Condition"));
  add_input(node, "X", {});
  return node;
}

// At inference these outputs only name the op's own weights again.
void drop_statistics(Node& node) {
  for (const auto* slot : {"MeanOut", "VarianceOut", "DropoutState"})
    for (const Value& value : in_slot(node.outputs, node.output_slots, slot))
      std::ranges::replace(node.outputs, value, Value());
}

bool computes(const Node& node, std::string_view op, const Values& from, const Values& to) {
  return node.op == op && node.inputs == from && node.outputs == to;
}

bool writes(const Subgraph& block, const Values& values) {
  return std::ranges::any_of(written_by(*block.graph),
                             [&](const Value& value) { return std::ranges::contains(values, value); });
}

// An if/else is stored as a block under a condition, its negation, and a block under that.
bool starts_if_else(const Nodes& nodes, size_t at) {
  const auto is_branch = [&](size_t k) {
    return k < nodes.size() && nodes[k].op == "if" && nodes[k].subgraphs.size() == 2;
  };
  return is_branch(at) && is_branch(at + 2) &&
         computes(nodes[at + 1], "logical_not", nodes[at].inputs, nodes[at + 2].inputs) &&
         !writes(nodes[at].subgraphs[0], nodes[at].inputs);
}

// The condition is then cast to a mask, and a select_input picks each result. Those become the branch's outputs.
void absorb_selections(Node& branch, Nodes& nodes, size_t at) {
  if (at >= nodes.size() || !computes(nodes[at], "cast", branch.inputs, nodes[at].outputs)) return;
  const Values mask = nodes[at].outputs;
  ValueSet stale;
  const auto is_stale = [&](const Value& value) { return stale.contains(value); };
  for (++at; at < nodes.size() && nodes[at].subgraphs.empty();) {
    const Node& node = nodes[at];
    const Values choices = input(node, "X");
    if (node.op != "select_input" || input(node, "Mask") != mask || choices.size() != 2 || node.outputs.size() != 1 ||
        std::ranges::any_of(node.inputs, is_stale)) {
      stale.insert(node.outputs.begin(), node.outputs.end());
      ++at;
      continue;
    }
    branch.subgraphs = {giving(branch.subgraphs[0], {choices[1]}), giving(branch.subgraphs[1], {choices[0]})};
    branch.outputs.push_back(node.outputs[0]);
    nodes[at++] = {};
  }
}

void join_branches(Nodes& nodes) {
  for (size_t at = 0; at < nodes.size(); ++at) {
    if (!starts_if_else(nodes, at)) continue;
    Node branch = nodes[at];
    branch.subgraphs[1] = nodes[at + 2].subgraphs[0];
    absorb_selections(branch, nodes, at + 3);
    nodes[at + 2] = std::move(branch);
    nodes[at] = {};
    at += 2;
  }
  std::erase_if(nodes, [](const Node& absorbed) { return absorbed.dialect.empty(); });
}

// An array starts empty. A tensor that only sub-blocks write needs some value for the paths that pass them by.
Nodes initializers(const Graph& block) {
  ValueSet written_inside;
  for (const Node& node : block.nodes)
    for (const Subgraph& subgraph : node.subgraphs)
      for (const Value& value : written_by(*subgraph.graph)) written_inside.insert(value);
  const std::set<std::string> declared = declared_in(block);
  Nodes nodes;
  for (const Value& value : needed_by(block)) {
    const bool is_array = value.type().container == Container::sequence;
    if (!declared.contains(value.name()) || value.is_weight() || !(is_array || written_inside.contains(value)))
      continue;
    Node& node = nodes.emplace_back(std::string(dialect), is_array ? "create_array" : "undefined");
    node.origin = {node.op, value.name()};
    add_output(node, "Out", {value});
  }
  return nodes;
}

}  // namespace

Graph restructure_blocks(const Graph& block) {
  Graph graph = block;
  for (Node& node : graph.nodes) {
    for (Subgraph& subgraph : node.subgraphs)
      subgraph.graph = std::make_shared<Graph>(restructure_blocks(*subgraph.graph));
    drop_statistics(node);
    if (node.op == "write_to_array") add_input(node, "Array", node.outputs);
    if (node.op == "conditional_block" && !node.subgraphs.empty()) node = as_branch(node);
    if (node.op == "while" && !node.subgraphs.empty()) node = as_loop(node);
  }
  join_branches(graph.nodes);
  graph.nodes = concat(initializers(graph), graph.nodes);
  return graph;
}

Values in_slot(const Values& values, const std::vector<Slot>& slots, std::string_view name) {
  const auto slot = std::ranges::find(slots, name, &Slot::name);
  if (slot == slots.end()) return {};
  const int64_t start = std::transform_reduce(slots.begin(), slot, int64_t{0}, std::plus{}, std::mem_fn(&Slot::count));
  return first(drop(values, start), slot->count);
}

void add_input(Node& node, std::string slot, const Values& values) {
  node.input_slots.emplace_back(std::move(slot), std::ssize(values));
  node.inputs = concat(node.inputs, values);
}

void add_output(Node& node, std::string slot, const Values& values) {
  node.output_slots.emplace_back(std::move(slot), std::ssize(values));
  node.outputs = concat(node.outputs, values);
}

Node assignment(const Value& from, const Value& to, const Origin& origin) {
  Node node{std::string(dialect), "assign"};
  node.origin = origin;
  add_input(node, "X", {from});
  add_output(node, "Out", {to});
  return node;
}

}  // namespace nncv::paddle
