#include "passes/batch/batch_trace.h"

#include "graph/ops/properties.h"
#include "graph/sizes/size_set.h"
#include "graph/walk.h"

namespace nncv {
namespace {

bool is_traceable(const Value& value) {
  return value.type().is_tensor() && value.has_shape() && !std::ranges::any_of(value.shape(), &Dim::depends_on_data);
}

}  // namespace

Ints BatchTrace::batch_axes(const Value& value) const {
  if (!value || !value.type().is_tensor() || !value.has_shape()) return {};
  Ints axes = iota(0, value.rank());
  std::erase_if(axes, [&](int64_t axis) { return !value.dim(axis).symbols().contains(batch_.text()); });
  return axes;
}

std::optional<BatchPlace> BatchTrace::place_of(const Value& value) const {
  if (const auto found = places_.find(value); found != places_.end()) return found->second;
  const Ints axes = batch_axes(value);
  if (axes.size() != 1) return std::nullopt;
  return exact_div(value.dim(axes[0]), batch_).transform([&](const Dim& run) { return BatchPlace{axes[0], run}; });
}

std::vector<BatchPlace> BatchTrace::places_after_reshape(const Value& value, const Shape& shape,
                                                         const Dim& batch) const {
  const BatchPlace from = place_of(value).value();
  const Dim sample = from.run * product(drop(value.shape(), from.axis + 1));
  std::vector<BatchPlace> places;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    const auto run = exact_div(sample, product(drop(shape, axis + 1)));
    if (run && exact_div(shape[axis], *run * batch)) places.emplace_back(axis, *run);
  }
  // A batch of 1 fits at the end of one axis as well as at the start of the next. An axis of its own, near the old one,
  // is likeliest, and the last axis, which holds features, is least likely.
  std::ranges::stable_sort(places, {}, [&](const BatchPlace& place) {
    return std::tuple(shape[place.axis] != batch, place.axis + 1 == std::ssize(shape),
                      shape[place.axis] != place.run * batch, std::abs(place.axis - from.axis));
  });
  return places;
}

std::optional<std::string> BatchTrace::place_output(const Node& node, const Value& source, const Value& output) {
  const Ints axes = batch_axes(output);
  const auto mixing = [&] { return fmt::format("the samples of {} are mixed in {}", source.shape(), output.shape()); };
  if (has_trait(node, Trait::reshapes) && source.shape() != output.shape()) {
    const std::vector<BatchPlace> places = places_after_reshape(source, output.shape(), batch_);
    // A batch that ends up among the features of a single row is no longer a batch to whatever comes next.
    const bool joins_features =
        !places.empty() && places[0].axis + 1 == output.rank() && places[0].run != 1 && output.rank() > 1;
    if (places.empty() || joins_features) return mixing();
    places_.insert_or_assign(output, places[0]);
    return std::nullopt;
  }
  const BatchPlace from = place_of(source).value();
  if (axes.size() != 1 || !exact_div(output.dim(axes[0]), from.run * batch_)) return mixing();
  places_.insert_or_assign(output, BatchPlace{axes[0], from.run});
  return std::nullopt;
}

// Indices that have the batch too may well keep to their own sample.
bool BatchTrace::indexes_per_sample(const Node& node) const {
  return has_trait(node, Trait::takes_indices) && !has_trait(node, Trait::aligns_operands) && place_of(node.input(0)) &&
         place_of(node.input(1));
}

std::optional<std::string> BatchTrace::works_along_batch(const Node& node) const {
  const auto place = place_of(node.input(0));
  if (!place || indexes_per_sample(node) || !std::ranges::contains(mixed_axes(node), place->axis)) return std::nullopt;
  return fmt::format("it works along axis {} of {}, which is the batch", place->axis, node.inputs[0].shape());
}

std::optional<std::string> BatchTrace::follow(const Node& node) {
  if (is_carried(node)) {
    for (const auto& [output, meaning] : std::views::zip(node.outputs, node.captures))
      if (const auto place = place_of(meaning)) places_.insert_or_assign(output, *place);
    return std::nullopt;
  }
  Values sources = node.reads();
  std::erase_if(sources, [&](const Value& value) { return !place_of(value); });
  if (sources.empty() || has_trait(node, Trait::reads_shape_only)) return std::nullopt;
  if (auto mixing = works_along_batch(node)) return mixing;

  const Value& source = has_trait(node, Trait::looks_up) && indexes_per_sample(node) ? sources[1] : sources[0];
  for (const Value& output : node.outputs)
    if (auto mixing = is_traceable(output) ? place_output(node, source, output) : std::nullopt) return mixing;
  return std::nullopt;
}

bool has_axes(const Value& value) { return value.type().is_tensor() && value.has_shape() && value.rank() > 0; }

Value leading_input(const Graph& graph) {
  const auto input = std::ranges::find_if(graph.inputs, has_axes);
  return input == graph.inputs.end() ? Value() : *input;
}

std::optional<Dim> batch_symbol(const Graph& graph) {
  const Value input = leading_input(graph);
  return input && input.dim(0).is_symbol() ? std::optional(input.dim(0)) : std::nullopt;
}

Diagnostics batch_faults(const Graph& graph) {
  const auto batch = batch_symbol(graph);
  if (!batch) return {{Severity::error, code::pinned_batch, "the first axis of the first input is not free"}};

  Diagnostics faults;
  for (const Constraint& constraint : graph.constraints) {
    const auto fails_at = [&](int64_t size) { return constraint.holds({{batch->text(), size}}) == Truth::no; };
    if (std::ranges::any_of(Ints{1, 2, 3, 1 << 20}, fails_at))
      faults.emplace_back(Severity::error, code::pinned_batch,
                          fmt::format("it pins the batch: {}", sentence_for(constraint)), constraint.origin);
  }
  BatchTrace trace(*batch);
  for (auto node = graph.nodes.begin(); node != graph.nodes.end() && faults.empty(); ++node)
    if (const auto mixing = trace.follow(*node))
      faults.emplace_back(Severity::error, code::mixed_samples, *mixing, node->origin);
  return faults;
}

}  // namespace nncv
