#include "jobs/records/record_runner.h"

#include <bit>

#include "graph/ops/op.h"
#include "inputs/arrangement.h"
#include "inputs/inputs.h"
#include "inputs/runnable.h"
#include "passes/batch/batch_trace.h"
#include "passes/batch/rebatch.h"
#include "validators/compare.h"

namespace nncv {
namespace {

// No tensor of a batch should be much larger than the processor's cache.
constexpr int64_t most_elements = int64_t{1} << 19;
constexpr size_t most_special_graphs = 16;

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

bool are_single_rows(const Samples& samples) {
  return std::ranges::all_of(samples.inputs,
                             [](const Tensor& input) { return input.rank() > 1 && input.extents()[1] == 1; });
}

std::vector<Tensor> batch_of(const Samples& samples, int64_t from, int64_t count) {
  return mapped(samples.inputs, [&](const Tensor& input) {
    const Tensor rows = rows_of(input, from, count);
    return rows.reshaped(erased(rows.extents(), 1));
  });
}

}  // namespace

RecordRunner::RecordRunner(const Model& model, std::optional<Graph> graph, std::vector<std::optional<Datum>> given,
                           RunOptions device)
    : model_(model), given_(std::move(given)), fed_(open_inputs(given_)), device_(std::move(device)) {
  device_.repeats = true;
  pinned_size_ = least_batch(graph ? *graph : model.graph);
  if (!graph) return;
  if (auto freed = with_free_batch(*graph, fed_)) batched_.emplace(std::move(*freed), device_);
  general_.emplace(std::move(*graph), device_);
}

Data RecordRunner::with_given(const std::vector<Tensor>& fed) const {
  auto next = fed.begin();
  return mapped(given_, [&](const std::optional<Datum>& given) { return given ? *given : Datum(*next++); });
}

int64_t RecordRunner::batch_size(const Samples& samples) const {
  if (!batched_ || samples.count() == 1 || !are_single_rows(samples)) return 1;
  const Data one = with_given(batch_of(samples, 0, 1));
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
  const Data inputs = with_given(batch_of(samples, from, count));
  if (!meets_assumptions(batched_->graph, inputs)) return std::nullopt;
  auto fields = fields_of_batch(batched_->graph.outputs, batched_->session.run(inputs), count);
  if (is_batch_confirmed_) return fields;

  const auto agrees = [&](int64_t row) { return agrees_with_single_run(*fields, row, samples, from + row); };
  is_batch_confirmed_ = fields && std::ranges::all_of(std::set{int64_t{0}, count / 2, count - 1}, agrees);
  if (is_batch_confirmed_) return fields;
  batched_.reset();
  return std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

bool RecordRunner::agrees_with_single_run(const ResultFields& together, int64_t row, const Samples& samples,
                                          int64_t index) {
  return std::ranges::equal(together, run_alone(samples, index),
                            [&](const ResultField& batch, const ResultField& alone) {
                              return !compare(rows_of(batch.values, row, 1), alone.values, {}).difference;
                            });
}

ResultFields RecordRunner::run_alone(const Samples& samples, int64_t index) {
  const Values& declared = model_.graph.inputs;
  int64_t copies = 0;
  const std::vector<Tensor> fed = mapped(iota(0, std::ssize(fed_)), [&](int64_t k) {
    Tensor input = rows_of(samples.inputs[k], index, 1).reshaped(drop(samples.inputs[k].extents(), 1));
    const auto axis = declared[fed_[k]].has_shape() ? batch_axis(declared, declared[fed_[k]]) : 0;
    if (!axis || input.extents()[*axis] != 1) return input;
    // A pinned batch is filled with the record itself, so that no other can have a part in its result.
    copies = pinned_size_;
    return input.broadcast(replaced(input.extents(), *axis, copies));
  });
  const Data inputs = with_given(fed);
  Prepared& prepared = prepared_for(inputs);
  return fields_of_record(prepared.graph.outputs, prepared.session.run(inputs), copies);
}

RecordRunner::Prepared& RecordRunner::prepared_for(const Data& inputs) {
  if (general_ && meets_assumptions(general_->graph, inputs)) return *general_;
  const auto shapes = mapped(fed_, [&](int64_t k) { return inputs[k].tensor().extents(); });
  if (const auto found = special_.find(shapes); found != special_.end()) return found->second;
  if (special_.size() == most_special_graphs) special_.clear();
  return special_.try_emplace(shapes, lower_for(model_, inputs), device_).first->second;
}

}  // namespace nncv
