#include "validators/trace.h"

#include "graph/base/blame.h"
#include "graph/base/limits.h"
#include "graph/ops/op.h"
#include "graph/walk.h"
#include "reference/reference.h"

namespace nncv {
namespace {

class Tracer {
 public:
  explicit Tracer(const Visit& visit) : visit_(visit) {}

  Data run(const Graph& graph, const Data& inputs) {
    store(graph.inputs, inputs);
    const Uses uses(graph);
    ValueMap<int64_t> reads;
    for (const Node& node : graph.nodes) {
      on_behalf_of(node.origin, [&] { run_node(node); });
      for (const Value& value : node.reads())
        if (uses.writer(value) != nullptr && ++reads[value] == uses.count(value)) results_.erase(value);
    }
    return fetch(graph.outputs);
  }

 private:
  void run_node(const Node& node) {
    const Data inputs = fetch(node.inputs);
    const Data results = reference::interpret(node, inputs, std::bind_front(&Tracer::run, this));
    visit_(node, inputs, results);
    store(node.outputs, results);
  }

  void store(const Values& values, const Data& data) {
    for (size_t k = 0; k < values.size(); ++k) results_[values[k]] = data[k];
  }
  [[nodiscard]] Data fetch(const Values& values) const {
    return mapped(values, [&](const Value& value) { return datum_of(value, results_); });
  }

  const Visit& visit_;
  ValueMap<Datum> results_;
};

}  // namespace

Data trace(const Graph& graph, const Data& inputs, const Visit& visit) {
  const auto bound = limits::bound_loops();
  return Tracer(visit).run(graph, inputs);
}

ValueMap<Datum> all_results(Graph graph, const Data& inputs, const Runner& runner) {
  graph.outputs.clear();
  for (const Node& node : graph.nodes) std::ranges::copy(node.outputs, std::back_inserter(graph.outputs));
  const Values values = concat(graph.inputs, graph.outputs);
  const Data data = concat(inputs, runner(graph, inputs));
  ValueMap<Datum> results;
  for (size_t k = 0; k < values.size(); ++k) results[values[k]] = data[k];
  return results;
}

Datum datum_of(const Value& value, const ValueMap<Datum>& results) {
  if (!value) return {};
  return value.is_weight() ? Datum(*value.known()) : results.at(value);
}

}  // namespace nncv
