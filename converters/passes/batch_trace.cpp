#include "converters/passes/batch_trace.h"

#include "graph/size_set.h"
#include "graph/walk.h"

namespace nncv {
namespace {

bool only_reshapes(const Node& node) {
  return node.op == "Reshape" || node.op == "Flatten" || node.op == "Squeeze" || node.op == "Unsqueeze";
}

// The axes along which an op combines or reorders the elements of its first input. Most ops that do also change the
// axis's size, which shows in the output's shape; these may not.
Ints axes_worked_along(const Node& node) {
  static const std::set<std::string_view> along_axis = {"Softmax", "LogSoftmax", "Hardmax",        "LpNormalization",
                                                        "TopK",    "Gather",     "GatherElements", "ScatterElements"};
  static const std::set<std::string_view> per_image = {
      "Conv", "ConvTranspose", "MaxPool", "AveragePool", "LpPool", "InstanceNormalization", "GroupNormalization",
      "LRN"};
  const AttributeReader attributes(node.attributes);
  const int64_t rank = node.inputs[0].rank();
  const auto listed = [&](int64_t k) {
    return node.input(k).known() != nullptr ? normalize_axes(node.input(k).known()->integers(), rank) : iota(0, rank);
  };

  if (along_axis.contains(node.op)) return {attributes.integer("axis")};
  if (per_image.contains(node.op)) return iota(1, rank);
  if (node.op == "LayerNormalization" || node.op == "RMSNormalization") return iota(attributes.integer("axis"), rank);
  if (node.op == "CumSum" || node.op == "CumProd") return listed(1);
  if (node.op == "BatchNormalization" && attributes.flag("training_mode")) return iota(0, rank);
  if (node.op == "Trilu") return {rank - 2, rank - 1};
  if (node.op == "RNN" || node.op == "GRU" || node.op == "LSTM") return {attributes.flag("layout", false) ? 1 : 0};
  if (node.op == "Slice" && node.input(4).known() != nullptr && !all_equal(node.input(4).known()->integers(), 1))
    return listed(3);
  return {};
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
  if (only_reshapes(node)) {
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

std::optional<std::string> BatchTrace::follow(const Node& node) {
  Values sources = node.reads();
  std::erase_if(sources, [&](const Value& value) { return !place_of(value); });
  if (sources.empty() || node.op == "Shape" || node.op == "Size") return std::nullopt;

  const Value& source = sources[0];
  const BatchPlace place = place_of(source).value();
  // Indices that have the batch too may well keep to their own sample.
  const bool indexes_per_sample = node.op.contains("Gather") && sources.size() > 1;
  if (source == node.input(0) && !indexes_per_sample && std::ranges::contains(axes_worked_along(node), place.axis))
    return fmt::format("it works along axis {} of {}, which is the batch", place.axis, source.shape());

  for (const Value& output : node.outputs) {
    const bool is_traceable =
        output.type().is_tensor() && output.has_shape() && !std::ranges::any_of(output.shape(), &Dim::depends_on_data);
    if (!is_traceable) continue;
    if (auto mixing = place_output(node, indexes_per_sample ? sources[1] : source, output)) return mixing;
  }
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
