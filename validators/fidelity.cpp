#include "validators/fidelity.h"

#include <cmath>

#include "graph/assumptions.h"
#include "graph/base/context.h"
#include "graph/ops/properties.h"
#include "graph/walk.h"
#include "runner/stepper.h"
#include "validators/closeness.h"
#include "validators/compare.h"

namespace nncv {
namespace {

bool is_float_tensor(const Value& value) { return value.type().is_tensor() && is_float(value.dtype()); }

bool weighs(const Node& node) {
  return has_trait(node, Trait::weighs) || std::ranges::any_of(node.subgraphs, [](const Subgraph& subgraph) {
           return std::ranges::any_of(subgraph.graph->nodes, weighs);
         });
}

/// What follows from a choice that the layers' results decide, such as a rank or a threshold.
ValueSet decided_by_layers(const Graph& graph) {
  ValueSet weighed, decided;
  for (const Node& node : graph.nodes) {
    const auto reads_from = [reads = node.reads()](const ValueSet& set) {
      return std::ranges::any_of(reads, [&](const Value& read) { return set.contains(read); });
    };
    const bool is_weighed = weighs(node) || (reads_from(weighed) && !has_trait(node, Trait::reads_shape_only));
    for (const Value& output : node.outputs) {
      if (!output) continue;
      if (is_weighed) weighed.insert(output);
      if (reads_from(decided) || (is_weighed && (!is_float_tensor(output) || !node.subgraphs.empty())))
        decided.insert(output);
    }
  }
  return decided;
}

Data with_same_draws(Session& session, const Data& inputs) {
  Context::current().draws.seed(0);  // NOLINT(bugprone-random-generator-seed): both sides must draw alike.
  return session.run(inputs);
}

bool are_finite_alike(const Tensor& one, const Tensor& other) {
  return std::ranges::equal(one.values<float>(), other.values<float>(), [](float a, float b) {
    return a == b || (std::isfinite(a) && std::isfinite(b)) || (std::isnan(a) && std::isnan(b));
  });
}

double work_on(const Graph& graph, const Data& inputs) {
  const Bindings sizes = bind_symbols(graph.inputs, {inputs.begin(), inputs.end()}).value_or(Bindings());
  double work = 0;
  for_each_node(graph, [&](const Node& node) { work += work_of(node, sizes); });
  return work;
}

}  // namespace

Values telling_tensors(const Graph& graph) {
  const Uses uses(graph);
  Values telling, pending = graph.outputs;
  const ValueSet decided = decided_by_layers(graph);
  ValueSet seen;
  for (size_t k = 0; k < pending.size(); ++k) {
    const Value value = pending[k];
    const Node* writer = uses.writer(value);
    if (!seen.insert(value).second || writer == nullptr || has_trait(*writer, Trait::reads_shape_only)) continue;
    const bool may_change_shape =
        decided.contains(value) && value.has_shape() && std::ranges::any_of(value.shape(), &Dim::depends_on_data);
    // Behind a branch or a loop, the layers in it would go unmeasured.
    if (is_float_tensor(value) && (!may_change_shape || (!writer->subgraphs.empty() && weighs(*writer))))
      telling.push_back(value);
    else
      std::ranges::copy(writer->reads(), std::back_inserter(pending));
  }
  return telling;
}

double least_snr(const std::vector<Fidelity>& figures) {
  return std::ranges::fold_left(mapped(figures, &Fidelity::snr), HUGE_VAL, std::ranges::min);
}

FidelityGauge::FidelityGauge(const Graph& source, const std::vector<Data>& samples) {
  const Uses uses(source);
  for (const Value& output : source.outputs)
    names_.push_back(output.name().empty() ? uses.writer(output)->origin.node : output.name());
  constexpr double quick_work = 1e8, full_work = 5e9;
  constexpr int64_t most_bytes = int64_t{1} << 30, least_count = 32;
  Session session(source, RunOptions());
  double work = 0;
  int64_t bytes = 0;
  for (const Data& sample : samples) {
    if ((work > full_work && sample_count() >= least_count) || bytes > most_bytes) break;
    if (work <= quick_work) ++quick_count_;
    work += work_on(source, samples_.emplace_back(sample));
    for (const Datum& output : expected_.emplace_back(with_same_draws(session, sample)))
      if (output.is<Tensor>()) bytes += output.tensor().byte_count();
  }
}

std::vector<Fidelity> FidelityGauge::measure(const Graph& copy, Effort effort) const {
  const bool is_quick = effort == Effort::quick;
  Session session(copy, {.tuning = is_quick ? Tuning::never : Tuning::at_second_run});
  std::vector<Closeness> closeness(names_.size());
  std::vector<bool> is_broken(names_.size());
  for (int64_t run = 0; run < (is_quick ? quick_count_ : sample_count()); ++run) {
    const Data outputs = with_same_draws(session, samples_[run]);
    for (size_t k = 0; k < outputs.size(); ++k) {
      const Datum &got = outputs[k], &expected = expected_[run][k];
      closeness[k].add(got, expected);
      if (!have_same_form(got, expected) || !are_finite_alike(got.tensor(), expected.tensor())) is_broken[k] = true;
    }
  }

  std::vector<Fidelity> figures;
  for (size_t k = 0; k < names_.size(); ++k)
    if (const auto snr = is_broken[k] ? -HUGE_VAL : closeness[k].snr_db())
      figures.emplace_back(names_[k], *snr, closeness[k].top1_agreement());
  return figures;
}

}  // namespace nncv
