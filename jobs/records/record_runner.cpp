#include "jobs/records/record_runner.h"

#include <bit>

#include "graph/assumptions.h"
#include "graph/ops/op.h"
#include "jobs/records/batches.h"
#include "passes/batch/batch_trace.h"
#include "passes/batch/rebatch.h"
#include "validators/noise.h"

namespace nncv {
namespace {

// No tensor of a batch should be much larger than the processor's cache.
constexpr int64_t most_elements = int64_t{1} << 19;

int64_t least_batch(const Graph& graph) {
  const Value lead = leading_input(graph);
  if (lead && lead.dim(0).is_constant()) return std::max<int64_t>(lead.dim(0).value(), 1);
  constexpr int64_t largest_tried = 4096;
  for (int64_t size = 1; size <= largest_tried && lead && lead.dim(0).is_symbol(); ++size)
    if (takes_batch(graph, size)) return size;
  return 1;
}

// Samples cannot be followed through a branch, a loop, or a shape that the data decides.
bool is_traceable(const Node& node) {
  const auto has_known_shape = [](const Value& value) {
    if (!value || value.type().container == Container::sequence_of_maps) return true;
    return value.type().is_tensor() && value.has_shape() && !std::ranges::any_of(value.shape(), &Dim::depends_on_data);
  };
  return node.subgraphs.empty() && !has_effect(node) && std::ranges::all_of(node.outputs, has_known_shape);
}

// A graph in which the records are the rows of the fed inputs, and of no others.
std::optional<Graph> with_free_batch(const Graph& graph, const Ints& fed) try {
  if (!std::ranges::all_of(graph.nodes, is_traceable)) return std::nullopt;
  Graph freed = free_batch(graph).graph;
  const Dim batch = batch_symbol(freed).value();
  for (int64_t k = 0; k < std::ssize(freed.inputs); ++k) {
    const Value& input = freed.inputs[k];
    const bool has_rows = has_axes(input) && input.dim(0) == batch;
    if (has_rows != std::ranges::contains(fed, k)) return std::nullopt;
  }
  const auto has_rows = [&](const Value& output) {
    return !output.type().is_tensor() || (has_axes(output) && output.dim(0) == batch);
  };
  return std::ranges::all_of(freed.outputs, has_rows) ? std::optional(std::move(freed)) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

Data values_of(const ResultFields& fields) {
  return mapped(fields, [](const ResultField& field) { return Datum(field.values); });
}

}  // namespace

RecordRunner::RecordRunner(const Model& model, const std::optional<Graph>& graph, GivenInputs given,
                           const CarriedState& state, const RunOptions& device)
    : model_(model),
      given_(std::move(given)),
      fed_(open_inputs(given_)),
      state_(state),
      runner_(model, graph, device),
      pinned_size_(least_batch(graph ? *graph : model.graph)) {
  if (!graph || !state.is_empty()) return;
  if (auto freed = with_free_batch(*graph, fed_)) batched_.emplace(std::move(*freed), runner_.device());
}

std::optional<RecordRunner> RecordRunner::for_another_thread() {
  auto runner = state_.is_empty() ? runner_.for_another_thread() : std::nullopt;
  return runner ? std::optional(RecordRunner(*this, std::move(*runner))) : std::nullopt;
}

int64_t RecordRunner::batch_size(const Samples& samples) const {
  if (!batched_ || samples.count() == 1 || !are_single_rows(samples)) return 1;
  const Data one = completed(given_, batch_of(samples, 0, 1));
  const Bindings sizes = bind_symbols(batched_->graph.inputs, {one.begin(), one.end()}).value_or(Bindings{});
  const Dim batch = batch_symbol(batched_->graph).value();
  int64_t largest = 1;
  for (const Node& node : batched_->graph.nodes) {
    for (const Value& value : concat(node.outputs, node.inputs)) {
      if (!value || !has_axes(value) || !product(value.shape()).symbols().contains(batch.text())) continue;
      if (const Dim count = product(value.shape()).substitute(sizes); count.is_constant())
        largest = std::max(largest, count.value());
    }
  }
  return std::bit_floor<uint64_t>(std::max<int64_t>(most_elements / largest, 1));
}

std::optional<ResultFields> RecordRunner::run_together(const Samples& samples, int64_t from, int64_t count) try {
  if (!batched_ || count == 1 || !are_single_rows(samples)) return std::nullopt;
  const Data inputs = completed(given_, batch_of(samples, from, count));
  if (!meets_assumptions(batched_->graph, inputs)) return std::nullopt;
  const Graph& graph = batched_->graph;
  const Rerun rerun = reruns_of(graph, inputs, runner_.device());
  auto fields = fields_of_batch(graph.outputs, batched_->session.run(inputs), count);
  latest_ = [&graph, rerun, count](uint64_t round) {
    return values_of(fields_of_batch(graph.outputs, rerun(round), count).value_or(ResultFields()));
  };
  if (is_batch_confirmed_) return fields;

  const Rerun together = latest_;
  const auto agrees = [&](int64_t row) { return agrees_with_single_run(*fields, row, samples, from + row); };
  is_batch_confirmed_ = fields && std::ranges::all_of(std::set{int64_t{0}, count / 2, count - 1}, agrees);
  latest_ = together;
  if (is_batch_confirmed_) return fields;
  batched_.reset();
  return std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

bool RecordRunner::agrees_with_single_run(const ResultFields& together, int64_t row, const Samples& samples,
                                          int64_t index) {
  const Data alone = values_of(run_alone(samples, index));
  const Data own_row = mapped(together, [&](const ResultField& field) { return Datum(rows_of(field.values, row, 1)); });
  return std::ranges::none_of(compare_earned(own_row, alone, {}, {latest_}),
                              [](const Comparison& result) { return result.difference.has_value(); });
}

ResultFields RecordRunner::run_alone(const Samples& samples, int64_t index) {
  const LoneRecord record(model_.graph.inputs, fed_, samples, index, pinned_size_);
  const Data inputs = completed(given_, record.tensors);
  auto& [graph, session] = runner_.lowered_for(inputs);
  const auto fields_of = [&graph, &shown = state_.shown(), copies = record.copies](const Data& outputs) {
    return fields_of_record(picked(graph.outputs, shown), picked(outputs, shown), copies);
  };
  latest_ = [fields_of, rerun = reruns_of(graph, inputs, runner_.device())](uint64_t round) {
    return values_of(fields_of(rerun(round)));
  };

  const Data outputs = session.run(inputs);
  state_.advance(given_, outputs);
  return fields_of(outputs);
}

}  // namespace nncv
