#include "converters/paddle/lower/blocks.h"
#include "converters/paddle/raise/raise.h"
#include "converters/paddle/raise/raiser.h"
#include "formats/paddle/paddle.h"
#include "graph/walk.h"

namespace nncv::paddle {
namespace {

using Nodes = std::vector<Node>;

Value like(const Value& value) { return {"", value.type()}; }

void assign(const Values& from, const Values& to, Nodes& nodes) {
  for (const auto& [source, target] : std::views::zip(from, to))
    nodes.push_back(make_node("assign", {source}, {target}));
}

// The block ends by writing what the subgraph gives into these variables of the block around it.
Node block_op(const std::string& op, const Graph& subgraph, const Values& results, const Setting& setting) {
  Graph block = with_blocks(subgraph);
  assign(std::exchange(block.outputs, {}), results, block.nodes);
  block.inputs.clear();
  Node node{std::string(dialect), op, {}, {}, {setting}};
  add_input(node, op == "while" ? "X" : "Input", needed_by(block));
  add_output(node, "Out", results);
  add_output(node, op == "while" ? "StepScopes" : "Scope", {Value("", {})});
  node.subgraphs.emplace_back("sub_block", std::make_shared<Graph>(std::move(block)));
  return node;
}

Values append_branch(const Graph& branch, const Value& condition, Nodes& nodes) {
  Values results = mapped(branch.outputs, like);
  nodes.push_back(block_op("conditional_block", branch, results, {"is_scalar_condition", true}));
  add_input(nodes.back(), "Cond", {condition});
  return results;
}

void append_if(const Node& node, Nodes& nodes) {
  const Value condition = node.inputs[0], negation = like(condition), mask("", {DType::int32, condition.type().shape});
  const Values taken = append_branch(*node.subgraphs[0].graph, condition, nodes);
  nodes.push_back(make_node("logical_not", {condition}, {negation}));
  const Values other = append_branch(*node.subgraphs[1].graph, negation, nodes);
  nodes.push_back(make_node("cast", {condition}, {mask}, {{"in_dtype", DType::boolean}, {"out_dtype", DType::int32}}));
  for (size_t k = 0; k < node.outputs.size(); ++k)
    nodes.push_back(make_node("select_input", {mask, Values{other[k], taken[k]}}, {node.outputs[k]}));
}

// The body's inputs become the variables that it reads and overwrites.
void append_while(const Node& node, Nodes& nodes) {
  const Graph& body = *node.subgraphs[0].graph;
  const Values variables = concat({like(node.inputs[0])}, body.inputs);
  assign(node.inputs, variables, nodes);
  nodes.push_back(block_op("while", body, variables, {"is_test", true}));
  add_input(nodes.back(), "Condition", {variables[0]});
  assign(body.inputs, node.outputs, nodes);
}

}  // namespace

Graph with_blocks(const Graph& raised) {
  Graph graph{raised.name, raised.inputs, raised.outputs};
  for (const Node& node : raised.nodes) {
    if (node.op == "if")
      append_if(node, graph.nodes);
    else if (node.op == "while")
      append_while(node, graph.nodes);
    else
      graph.nodes.push_back(in_usual_form(node));
  }
  return graph;
}

}  // namespace nncv::paddle
