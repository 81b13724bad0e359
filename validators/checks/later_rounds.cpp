// A body is inferred for what all rounds have in common. Here each round gets its own counter, shapes and constants.
#include "graph/walk.h"
#include "reference/reference.h"
#include "validators/checks/checks.h"

namespace nncv {
namespace {

constexpr int64_t most_rounds = 64, most_nodes = 20'000;

bool is_true(const Value& condition) { return condition.known() != nullptr && condition.known()->integer() != 0; }

Values unknown_like(const Values& values) {
  return mapped(values, [](const Value& value) { return Value("", value.type()); });
}

/// Spells out the rounds that are sure to run: the first ones, and the last.
class Unroller {
 public:
  void operator()(Lowering& op) {
    const Node& node = op.node();
    if (node.subgraphs.empty() || (node.op == "If" && op.input(0).known() != nullptr)) return op.copy();
    if (node.op == "Loop") unroll(op);
    op.set_outputs(unknown_like(node.outputs));
  }

 private:
  void unroll(Lowering& op) {
    const Graph& body = op.node().subgraph("body");
    const Value count = op.optional_input(0), yes = op.optional_input(1) ? op.input(1) : scalar(DType::boolean, 1);
    if (!is_true(yes) || (count && count.known() == nullptr)) return;
    const int64_t rounds = count ? count.known()->integer() : INT64_MAX;
    const auto run = [&](const Value& counter, const Values& state) {
      nodes_ += std::ssize(body.nodes) + 1;
      return first(op.inline_graph(body, concat({counter}, state)), std::ssize(state));
    };
    const auto numbered = [](int64_t round) { return constant(Tensor::list({round}).reshaped({})); };

    Values state = concat({yes}, drop(op.inputs(), 2));
    int64_t round = 0;
    for (; round < std::min(rounds, most_rounds) && is_true(state[0]) && nodes_ < most_nodes; ++round)
      state = run(numbered(round), state);
    if (!count || round >= rounds || !is_true(state[0])) return;

    const Values any = unknown_like(body.inputs), any_state = concat({yes}, drop(any, 2));
    if (nodes_ < 2 * most_nodes && is_true(run(any[0], any_state)[0])) run(numbered(rounds - 1), any_state);
  }

  int64_t nodes_ = 0;
};

}  // namespace

Diagnostics later_round_faults(const Graph& core) {
  bool loops = false;
  for_each_node(core, [&](const Node& node) { loops |= node.op == "Loop"; });
  if (!loops) return {};

  Translation unrolled = translate(core, {Unroller(), reference::evaluate});
  Diagnostics faults;
  for (Diagnostic& fault : concat(unrolled.diagnostics, operand_faults(unrolled.graph))) {
    if (fault.code.status != Status::invalid || std::ranges::contains(faults, fault.origin, &Diagnostic::origin))
      continue;
    fault.note = "found by following a loop round by round";
    faults.push_back(std::move(fault));
  }
  return faults;
}

}  // namespace nncv
