#include "validators/verify/layers.h"

#include <ranges>

#include "validators/checks/foresight.h"
#include "validators/noise.h"

namespace nncv {
namespace {

constexpr int64_t sketch_size = 256;

bool is_numeric(const Datum& datum) {
  if (!datum.is<Tensor>()) return false;
  return datum.tensor().dtype() != DType::string && kind_of(datum.tensor().dtype()) != Kind::complex;
}

Reals sketch_of(const Tensor& tensor) {
  Ints positions;
  for (int64_t k = 0; k < tensor.count(); k += (tensor.count() / sketch_size) | 1) positions.push_back(k);
  return tensor.take({std::ssize(positions)}, positions).reals();
}

// Each element counts by its own size, so that no huge one hides the rest.
double distance_between(const Reals& a, const Reals& b, double enough) {
  double sum = 0;
  for (size_t k = 0; k < a.size() && sum <= enough; ++k) {
    if (a[k] == b[k] || (std::isnan(a[k]) && std::isnan(b[k]))) continue;
    const double share = std::abs(a[k] - b[k]) / (std::abs(a[k]) + std::abs(b[k]));
    sum += std::isnan(share) ? 1 : share;
  }
  return sum;
}

ValueMap<Datum> results_of(Subject& subject, const Data& inputs, uint64_t round) {
  ValueMap<Datum> results;
  const Graph& graph = subject.graph_for(inputs);
  for (const auto& [input, datum] : std::views::zip(graph.inputs, inputs)) results[input] = datum;
  Noise noise(round, subject.device());
  const auto keep = [&](const Node& node, const Data& operands, const Stepper::Compute& compute) {
    Data made = round == 0 ? compute(operands) : noise(node, operands, compute);
    for (const auto& [output, datum] : std::views::zip(node.outputs, made)) results[output] = datum;
    return made;
  };
  subject.step_through(inputs, keep);
  return results;
}

}  // namespace

bool Recording::is_telling(int64_t layer) const {
  Reals values = sketch_of(tensors[layer].tensor());
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  return std::ranges::any_of(values, [](double value) { return value != std::round(value); }) &&
         (values.size() == 1 || std::ranges::min(values) < std::ranges::max(values));
}

std::vector<bool> Recording::leading_to(const Ints& ends) const {
  std::vector<bool> marked(layers.size());
  for (const int64_t end : ends) marked[end] = true;
  for (size_t k = layers.size(); k-- > 0;)
    for (const int64_t source : marked[k] ? layers[k].sources : Ints()) marked[source] = true;
  return marked;
}

Recording record(Subject& subject, const Data& inputs, bool whole) {
  const ValueMap<Datum> results = results_of(subject, inputs, 0);
  const Graph& graph = subject.graph_for(inputs);
  const Foresight foresight(graph);
  Recording recording;
  ValueMap<Ints> layers_in;
  const auto add = [&](const Value& value, const Origin& origin, const Ints& sources) {
    const auto found = results.find(value);
    const bool is_kept =
        found != results.end() && is_numeric(found->second) && (whole || !foresight.ignores_data(value));
    layers_in[value] = is_kept ? Ints{std::ssize(recording.layers)} : sources;
    if (!is_kept) return;
    recording.layers.emplace_back(value, origin, sources);
    recording.tensors.push_back(found->second);
  };
  for (const Value& input : graph.inputs) add(input, {"input", input.name()}, {});
  for (const Node& node : graph.nodes) {
    std::set<int64_t> sources;
    for (const Value& read : has_trait(node, Trait::reads_shape_only) ? Values() : node.reads())
      std::ranges::copy(layers_in[read], std::inserter(sources, sources.end()));
    for (const Value& output : node.outputs) add(output, node.origin, listed<int64_t>(sources));
  }
  recording.outputs = mapped(graph.outputs, [&](const Value& output) { return layers_in[output]; });
  recording.rerun = [&subject, inputs, layers = recording.layers, clean = recording.tensors](uint64_t round) {
    if (round == 0) return clean;
    ValueMap<Datum> noisy = results_of(subject, inputs, round);
    return mapped(layers, [&](const Recording::Layer& layer) { return noisy[layer.value]; });
  };
  return recording;
}

Partners nearest_layers(const Recording& own, const Recording& other, const std::vector<bool>& allowed) {
  std::map<int64_t, std::vector<std::pair<int64_t, Reals>>> by_count;
  for (int64_t k = 0; k < std::ssize(other.layers); ++k)
    if (const Tensor& tensor = other.tensors[k].tensor(); allowed.empty() || allowed[k])
      by_count[tensor.count()].emplace_back(k, sketch_of(tensor));

  return mapped(iota(0, std::ssize(own.layers)), [&](int64_t k) {
    const Tensor& tensor = own.tensors[k].tensor();
    const std::string& name = own.layers[k].value.name();
    const Reals sketch = sketch_of(tensor);
    std::optional<int64_t> partner;
    double least = HUGE_VAL;
    for (const auto& [candidate, others] : by_count[tensor.count()]) {
      const bool is_namesake = !name.empty() && other.layers[candidate].value.name() == name;
      const double distance = is_namesake ? (distance_between(sketch, others, HUGE_VAL) / 1.5) - 1e-9
                                          : distance_between(sketch, others, least);
      if (distance < least) std::tie(partner, least) = std::pair(candidate, distance);
    }
    return partner;
  });
}

std::vector<Comparison> compare_layers(const Recording& own, const Recording& other, const Partners& partners,
                                       const Tolerance& tolerance, Contrast contrast) {
  Ints paired, theirs;
  for (int64_t k = 0; k < std::ssize(partners); ++k) {
    if (!partners[k]) continue;
    paired.push_back(k);
    theirs.push_back(*partners[k]);
  }
  const auto in_own_shapes = [&](const Data& all) {
    Data tensors = picked(all, theirs);
    for (size_t k = 0; k < tensors.size(); ++k)
      if (const Tensor& like = own.tensors[paired[k]].tensor();
          tensors[k].is<Tensor>() && tensors[k].tensor().count() == like.count())
        tensors[k] = tensors[k].tensor().reshaped(like.extents());
    return tensors;
  };
  std::vector<Rerun> reruns;
  if (own.rerun) reruns.emplace_back([&](uint64_t round) { return picked(own.rerun(round), paired); });
  if (other.rerun) reruns.emplace_back([&](uint64_t round) { return in_own_shapes(other.rerun(round)); });

  std::vector<Comparison> results(partners.size(), {"nothing has its size"});
  auto found = compare_earned(in_own_shapes(other.tensors), picked(own.tensors, paired), tolerance, reruns, contrast);
  for (size_t k = 0; k < paired.size(); ++k) results[paired[k]] = std::move(found[k]);
  return results;
}

InnerAgreement::InnerAgreement(Subject& first, Subject& second, const Data& inputs, const Tolerance& tolerance)
    : recording_(record(first, inputs)) {
  const Recording other = record(second, inputs);
  comparisons_ = compare_layers(recording_, other, nearest_layers(recording_, other), tolerance);
}

bool InnerAgreement::holds_before(size_t output) const {
  std::vector<bool> is_open(recording_.layers.size());
  for (const int64_t layer : recording_.outputs[output]) is_open[layer] = true;
  bool has_match = false;
  for (int64_t k = std::ssize(is_open); k-- > 0;) {
    if (!is_open[k]) continue;
    const bool is_telling = recording_.is_telling(k);
    if (is_telling && comparisons_[k].difference) return false;
    has_match |= is_telling;
    for (const int64_t source : is_telling ? Ints() : recording_.layers[k].sources) is_open[source] = true;
  }
  return has_match;
}

}  // namespace nncv
