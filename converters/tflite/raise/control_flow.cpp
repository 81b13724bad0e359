#include "converters/tflite/raise/raiser.h"
#include "converters/while_loops.h"

namespace nncv::tflite::rules {
namespace {

Values branch(Raiser& op) {
  const Graph& taken = op.node().subgraph("then_branch");
  Values results = op.results();
  for (const auto [result, own] : std::views::zip(results, taken.outputs))
    if (!result) result = Value("", own.type());
  Node node = make_node("IF", {op.input(0)}, results);
  node.subgraphs = op.node().subgraphs;
  op.write(std::move(node));
  return results;
}

// The condition travels as the first part of the state.
Node while_node(const Value& starts, const Values& initial, const Values& results) {
  return make_node("WHILE", concat({starts}, initial), concat({Value("", starts.type())}, results));
}

}  // namespace

RaiserRules control_flow() {
  return {
      {"If", any_type, branch},
      {"Loop", any_type, [](Raiser& op) { return loop_as_while(op, while_node); }},
      {"Scan", any_type, [](Raiser& op) { return scan_as_while(op, while_node); }},
  };
}

}  // namespace nncv::tflite::rules
