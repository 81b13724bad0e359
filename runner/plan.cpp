#include "runner/plan.h"

#include <list>

#include "graph/base/blame.h"
#include "graph/ops/op.h"
#include "reference/reference.h"
#include "runner/session.h"

namespace nncv {
namespace {

/// Executables in order, which pass their results on through numbered slots.
class Plan {
 public:
  explicit Plan(const Graph& graph)
      : outputs_(slots(graph.outputs)), kept_(std::ssize(initial_)), inputs_(slots(graph.inputs)) {}

  void add(const Values& inputs, const Values& outputs, Executable executable) {
    steps_.emplace_back(slots(inputs), slots(outputs), std::move(executable));
    last_reader_.resize(initial_.size());
    for (const int64_t slot : steps_.back().inputs) last_reader_[slot] = &steps_.back();
  }

  Data operator()(const Data& inputs, Profile* profile) const {
    Data data = initial_;
    store(data, inputs_, inputs);
    for (const Step& step : steps_) {
      store(data, step.outputs, step.executable(picked(data, step.inputs), profile));
      for (const int64_t slot : step.inputs)
        if (last_reader_[slot] == &step && slot >= kept_) data[slot] = {};
    }
    return picked(data, outputs_);
  }

 private:
  struct Step {
    Ints inputs, outputs;
    Executable executable;
  };

  static void store(Data& data, const Ints& slots, const Data& results) {
    for (size_t k = 0; k < slots.size(); ++k) data[slots[k]] = results[k];
  }

  Ints slots(const Values& values) {
    return mapped(values, [&](const Value& value) {
      const auto [entry, is_new] = slot_of_.try_emplace(value, std::ssize(initial_));
      if (is_new) initial_.push_back(value && value.is_weight() ? Datum(*value.known()) : Datum());
      return entry->second;
    });
  }

  ValueMap<int64_t> slot_of_;
  Data initial_;
  Ints outputs_;
  /// The outputs have the first slots, which are never freed.
  int64_t kept_;
  Ints inputs_;
  std::list<Step> steps_;
  std::vector<const Step*> last_reader_;
};

Executable shared(const std::shared_ptr<Plan>& plan) {
  return [plan](const Data& inputs, Profile* profile) { return (*plan)(inputs, profile); };
}

/// Runs one node on the reference back end. Its subgraphs get sessions of their own, with the captures as more inputs.
class Interpreted {
 public:
  Interpreted(Node node, const std::optional<Backend>& backend) : node_(std::move(node)) {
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
    Data results;
    const auto work = [&] { results = reference::interpret(node_, first(data, count), run_subgraph); };
    const bool is_timed = profile != nullptr && node_.subgraphs.empty();
    on_behalf_of(node_.origin, [&] { is_timed ? profile->time(this, node_.origin, "reference", work) : work(); });
    return results;
  }

 private:
  Node node_;
  std::map<const Graph*, std::shared_ptr<Session>> sessions_;
};

void add_interpreted(Plan& plan, const Node& node, const std::optional<Backend>& backend) {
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

Executable plan_interpretation(const Graph& graph) {
  const auto plan = std::make_shared<Plan>(graph);
  for (const Node& node : graph.nodes) add_interpreted(*plan, node, std::nullopt);
  return shared(plan);
}

Executable plan_segments(const Graph& graph, const Backend& backend, int stage) {
  const auto plan = std::make_shared<Plan>(graph);
  const Uses uses(graph);
  std::vector<Node> segment, later;
  const auto end_segment = [&] {
    if (segment.empty()) return;
    const Graph part = cut_out(std::exchange(segment, {}), uses);
    plan->add(part.inputs, part.outputs, backend.compile(part));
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
      add_interpreted(*plan, node, backend);
    }
    for (const Value& output : node.outputs)
      if (waits || (output.type().is_tensor() && !output.type().is_fixed())) unsettled.insert(output);
  }
  end_segment();

  if (!later.empty()) {
    const Graph rest = cut_out(std::move(later), uses);
    const auto session = std::make_shared<Session>(rest, backend, stage + 1);
    plan->add(rest.inputs, rest.outputs,
              [session](const Data& inputs, Profile* profile) { return session->run(inputs, profile); });
  }
  return shared(plan);
}

}  // namespace nncv
