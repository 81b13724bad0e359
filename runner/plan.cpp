#include "runner/plan.h"

#include "graph/base/blame.h"
#include "graph/ops/op.h"
#include "passes/fold_constants.h"
#include "reference/reference.h"
#include "runner/sequence.h"
#include "runner/session.h"

namespace nncv {
namespace {

/// Runs one node on the reference back end. Its subgraphs get sessions of their own, with the captures as more inputs.
class Interpreted {
 public:
  Interpreted(Node node, const std::optional<Backend>& backend) : node_(std::move(node)) {
    if (backend && node_.subgraphs.empty()) tell_backend_ = backend->hear_of_interpreting;
    for (const Subgraph& subgraph : node_.subgraphs) {
      Graph closed = *subgraph.graph;
      closed.inputs = concat(closed.inputs, captures_of(node_.subgraphs));
      sessions_[subgraph.graph.get()] = std::make_shared<Session>(std::move(closed), backend);
    }
  }

  Data operator()(const Data& data, Profile* profile) const {
    const int64_t count = std::ssize(node_.inputs);
    const auto run_subgraph = [&](const Graph& subgraph, Data inputs) {
      return sessions_.at(&subgraph)->run(concat(std::move(inputs), drop(data, count)), profile);
    };
    if (tell_backend_) tell_backend_(node_);
    Data results;
    const auto work = [&] { results = reference::interpret(node_, first(data, count), run_subgraph); };
    const bool is_timed = profile != nullptr && node_.subgraphs.empty();
    on_behalf_of(node_.origin, [&] { is_timed ? profile->time(this, node_.origin, "reference", work) : work(); });
    return results;
  }

 private:
  Node node_;
  std::function<void(const Node&)> tell_backend_;
  std::map<const Graph*, std::shared_ptr<Session>> sessions_;
};

void add_interpreted(Sequence& plan, const Node& node, const std::optional<Backend>& backend) {
  plan.add(concat(node.inputs, node.captures), node.outputs, Interpreted(node, backend));
}

bool fits_segment(const Node& node) {
  const auto is_fixed = [](const Value& value) { return !value || value.type().is_fixed(); };
  return node.subgraphs.empty() && !has_effect(node) && std::ranges::all_of(node.inputs, is_fixed) &&
         std::ranges::all_of(node.outputs, is_fixed);
}

}  // namespace

Graph cut_out(std::vector<Node> nodes, const Uses& uses) {
  Graph part{.nodes = std::move(nodes)};
  part.inputs = free_values(part);
  const Uses inside(part);
  for (const Node& node : part.nodes)
    std::ranges::copy_if(node.outputs, std::back_inserter(part.outputs),
                         [&](const Value& value) { return uses.count(value) > inside.count(value); });
  return part;
}

Executable plan_interpretation(const Graph& graph, const std::optional<Backend>& backend) {
  Sequence plan(graph);
  for (const Node& node : graph.nodes) add_interpreted(plan, node, backend);
  return std::move(plan).finish();
}

Executable plan_for_shapes(const Graph& free, const Data& given, const Backend& backend, int stage) {
  const Graph graph = backend.prepare ? specialize(backend.prepare(free, given), given, backend.packing)
                                      : specialize(free, given, backend.packing);
  Sequence plan(graph);
  const Uses uses(graph);
  std::vector<Node> segment, later;
  const auto end_segment = [&] {
    if (segment.empty()) return;
    Graph part = cut_out(std::exchange(segment, {}), uses);
    const Values inputs = part.inputs, outputs = part.outputs;
    plan.add(inputs, outputs, backend.compile(std::move(part)));
  };

  ValueSet unsettled;
  bool effect_waits = false;
  for (const Node& node : graph.nodes) {
    const bool waits = (effect_waits && has_effect(node)) ||
                       std::ranges::any_of(node.reads(), [&](const Value& value) { return unsettled.contains(value); });
    if (waits) {
      later.push_back(node);
      effect_waits |= has_effect(node);
    } else if (fits_segment(node) && backend.supports(node)) {
      segment.push_back(node);
    } else {
      end_segment();
      add_interpreted(plan, node, backend);
    }
    for (const Value& output : node.outputs)
      if (waits || (output.type().is_tensor() && !output.type().is_fixed())) unsettled.insert(output);
  }
  end_segment();

  if (!later.empty()) {
    const Graph rest = cut_out(std::move(later), uses);
    const auto session = std::make_shared<Session>(rest, backend, stage + 1);
    plan.add(rest.inputs, rest.outputs,
             [session](const Data& inputs, Profile* profile) { return session->run(inputs, profile); });
  }
  return std::move(plan).finish();
}

}  // namespace nncv
