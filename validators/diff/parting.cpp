// Finds where two runs part by what their tensors hold, so that neither names nor structure need agree.
#include <cmath>
#include <ranges>

#include "graph/walk.h"
#include "validators/checks/foresight.h"
#include "validators/diff/aspects.h"

namespace nncv {
namespace {

/// The elements of a numeric tensor, and two figures that are near each other's wherever the elements are.
struct Sample {
  Tensor elements, outline;
  /// A tensor of whole or equal numbers can match another by chance.
  bool is_telling;
};

Sample sample_of(const Tensor& tensor) {
  double total = 0, largest = 0;
  const Reals values = tensor.reals();
  for (const double value : values) {
    total += std::isfinite(value) ? std::abs(value) : 0;
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  }
  const Reals figures = {total / static_cast<double>(std::max<size_t>(values.size(), 1)), largest};
  const bool varies =
      std::ranges::any_of(values, [](double value) { return value != std::round(value); }) && figures[0] < largest;
  return {tensor.reshaped({tensor.count()}), Tensor::of(DType::float32, {2}, figures), varies};
}

/// A run, with all that it computed from its inputs.
struct Side {
  Side(const Runnable& run, const Runner& runner) : graph(run.graph), results(all_results(graph, run.inputs, runner)) {
    const Foresight foresight(graph);
    for (const auto& [value, datum] : results)
      if (!foresight.ignores_data(value) && datum.is<Tensor>() && datum.tensor().dtype() != DType::string)
        samples.emplace(value, sample_of(datum.tensor()));
  }

  const Graph& graph;
  ValueMap<Datum> results;
  ValueMap<Sample> samples;
};

bool occurs_in(const Sample& sample, const Side& other, const Tolerance& tolerance) {
  return std::ranges::any_of(other.samples | std::views::values, [&](const Sample& candidate) {
    return candidate.elements.count() == sample.elements.count() &&
           !compare(candidate.outline, sample.outline, tolerance).difference &&
           !compare(candidate.elements, sample.elements, tolerance).difference;
  });
}

// A result that the other side lacks is no parting if the two agree again further on: one may just fuse more.
std::pair<const Node*, Value> first_unmatched(const Side& own, const Side& other, const Tolerance& tolerance) {
  std::pair<const Node*, Value> earliest;
  ValueSet vouched_for;
  for (const Node& node : own.graph.nodes | std::views::reverse) {
    bool leads_to_match = false;
    Value unmatched;
    for (const Value& output : node.outputs) {
      const auto sample = own.samples.find(output);
      if (vouched_for.contains(output))
        leads_to_match = true;
      else if (sample != own.samples.end() && occurs_in(sample->second, other, tolerance))
        leads_to_match |= sample->second.is_telling;
      else if (sample != own.samples.end() && !unmatched)
        unmatched = output;
    }
    if (leads_to_match) std::ranges::copy(node.reads(), std::inserter(vouched_for, vouched_for.end()));
    if (unmatched && !leads_to_match) earliest = {&node, unmatched};
  }
  return earliest;
}

}  // namespace

std::optional<Difference> first_parting(Runnable a, Runnable b, const ValuePairs& outputs, const Runner& runner,
                                        const Tolerance& tolerance) {
  a.graph.outputs = mapped(outputs, [](const auto& pair) { return pair.first; });
  b.graph.outputs = mapped(outputs, [](const auto& pair) { return pair.second; });
  prune(a.graph);
  prune(b.graph);
  const Side side_a(a, runner), side_b(b, runner);
  const auto [node_a, value_a] = first_unmatched(side_a, side_b, tolerance);
  const auto [node_b, value_b] = first_unmatched(side_b, side_a, tolerance);
  if (node_a == nullptr && node_b == nullptr) return std::nullopt;
  if (node_a == nullptr) return Difference{node_b->origin, "it is in B, and nothing in A gives its result"};
  if (node_b == nullptr) return Difference{node_a->origin, "it is in A, and nothing in B gives its result"};

  const std::string how =
      compare(side_b.results.at(value_b), side_a.results.at(value_a), tolerance, in_a_and_b).difference.value_or("");
  if (node_a->origin == node_b->origin) return Difference{node_a->origin, how};
  return Difference{node_a->origin, fmt::format("against {} \"{}\", {}", node_b->origin.op, node_b->origin.node, how)};
}

}  // namespace nncv
