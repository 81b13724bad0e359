#include "converters/paddle/raise/raiser.h"
#include "converters/while_loops.h"

namespace nncv::paddle::rules {
namespace {

// Paddle wants a variable even for a result that nothing reads.
Values branch(Raiser& op) {
  const Graph& taken = op.node().subgraph("then_branch");
  Values results = op.results();
  for (size_t k = 0; k < results.size(); ++k)
    if (!results[k]) results[k] = Value("", taken.outputs[k].type());
  Node node = make_node("if", {op.input(0)}, {results});
  node.subgraphs = {{"then", std::make_shared<Graph>(taken)},
                    {"else", std::make_shared<Graph>(op.node().subgraph("else_branch"))}};
  op.write(std::move(node));
  return results;
}

Node while_node(const Value& starts, const Values& initial, const Values& results) {
  return make_node("while", {starts, initial}, {results});
}

Values loop(Raiser& op) { return loop_as_while(op, while_node); }
Values scan(Raiser& op) { return scan_as_while(op, while_node); }

}  // namespace

RaiserRules control_flow() { return {{"If", branch}, {"Loop", loop}, {"Scan", scan}}; }

}  // namespace nncv::paddle::rules
