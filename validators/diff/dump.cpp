// Compares a model with the tensors that another framework has saved of a run.
#include "converters/lower.h"
#include "graph/base/context.h"
#include "runner/layout.h"
#include "validators/diff/aspects.h"

namespace nncv {
namespace {

constexpr Contrast in_model_and_dump = "{} in the model and {} in the dump";

Data inputs_for_dump(const Model& model, const std::vector<NamedDatum>& dump, const InputOptions& options) {
  const GivenInputs given = read_inputs(model, options);
  return mapped(iota(0, std::ssize(given)), [&](int64_t k) {
    const std::string& name = model.graph.inputs[k].name();
    const auto saved = std::ranges::find(dump, name, &NamedDatum::name);
    if (!given[k] && saved == dump.end())
      fail(code::usage, "the dump does not hold the input \"{}\"; give the one that it was made with by -i", name);
    return given[k] ? *given[k] : saved->datum;
  });
}

Recording recording_of(const std::vector<NamedDatum>& dump) {
  Recording recording;
  for (const auto& [name, datum] : dump) {
    const Kind kind = kind_of(datum.tensor().dtype());
    if (kind == Kind::string || kind == Kind::complex)
      fail(code::unsupported, "the array \"{}\" is {}, and only real numbers are compared", name,
           datum.tensor().dtype());
    recording.layers.emplace_back(Value(name, {}), Origin{"array", name});
    recording.tensors.push_back(datum);
  }
  return recording;
}

// Other frameworks keep the channels last.
Tensor in_layout_of(const Tensor& own, const Tensor& saved) {
  const int64_t rank = own.rank();
  if (rank < 3 || saved.extents() == own.extents() || saved.extents() != picked(own.extents(), channels_last(rank)))
    return saved;
  return saved.transposed(inserted(iota(0, rank - 1), 1, rank - 1));
}

class DumpComparer {
 public:
  DumpComparer(Recording model, Recording dump, const Tolerance& tolerance)
      : model_(std::move(model)), dump_(std::move(dump)), tolerance_(tolerance), layer_of_(dump_.layers.size()) {
    pair_by_name();
    pair_by_content();
  }

  Diff result(const Values& outputs, bool with_layers) {
    Diff diff;
    diff.interface.skipped = diff.structure.skipped = diff.weights.skipped = "B is a dump of tensors";
    std::multimap<int64_t, Difference> in_order;
    Partners array_of(model_.layers.size());
    for (int64_t k = 0; k < std::ssize(layer_of_); ++k) {
      const std::string& name = dump_.layers[k].value.name();
      if (!layer_of_[k]) {
        diff.gaps.emplace_back(dump_.layers[k].origin, "no tensor of the model is like it");
        continue;
      }
      const Recording::Layer& layer = model_.layers[*layer_of_[k]];
      array_of[*layer_of_[k]] = k;
      if (const auto& how = results_[k].difference)
        in_order.emplace(*layer_of_[k],
                         Difference{layer.origin, fmt::format("against the array \"{}\", {}", name, *how)});
    }
    diff.values.differences = mapped(in_order, [](const auto& entry) { return entry.second; });
    if (!in_order.empty()) diff.first_node = diff.values.differences[0];
    add_layers(model_, dump_, array_of, diff.layers);
    std::erase_if(diff.layers, [](const TensorReport& row) { return !row.partner; });
    diff.basis = fmt::format("on {} of the dump's {} arrays", layer_of_.size() - diff.gaps.size(), layer_of_.size());
    for (const TensorReport& row : diff.layers)
      if (std::ranges::contains(outputs, row.name, &Value::name)) diff.outputs.push_back({row.name, row.closeness});
    if (diff.layers.empty() && in_order.empty())
      diff.values.skipped = "no array is like a tensor that the model computes";
    diff.is_decided = !diff.values.skipped;
    if (!with_layers) diff.layers.clear();
    return diff;
  }

 private:
  void pair_by_name() {
    HashMap<std::string, int64_t> by_name;
    for (int64_t k = 0; k < std::ssize(model_.layers); ++k) by_name[model_.layers[k].value.name()] = k;
    for (size_t k = 0; k < layer_of_.size(); ++k) {
      const auto found = by_name.find(dump_.layers[k].value.name());
      if (found == by_name.end()) continue;
      layer_of_[k] = found->second;
      dump_.tensors[k] = in_layout_of(model_.tensors[found->second].tensor(), dump_.tensors[k].tensor());
    }
  }

  // An array that matches nothing is held against the tensors after the last that do match.
  void pair_by_content() {
    const Partners named = layer_of_, nearest = nearest_layers(dump_, model_);
    for (size_t k = 0; k < named.size(); ++k) layer_of_[k] = named[k] ? named[k] : nearest[k];
    judge();
    Ints matches;
    for (size_t k = 0; k < named.size(); ++k)
      if (!results_[k].difference && model_.is_telling(*layer_of_[k])) matches.push_back(*layer_of_[k]);
    std::vector<bool> is_open = model_.leading_to(matches);
    for (size_t k = 0; k < is_open.size(); ++k) is_open[k] = !is_open[k] && model_.layers[k].origin.op != "input";
    const Partners suspects = nearest_layers(dump_, model_, is_open);
    const Partners before = layer_of_;
    for (size_t k = 0; k < named.size(); ++k)
      if (!named[k] && results_[k].difference) layer_of_[k] = suspects[k];
    if (layer_of_ != before) judge();
  }

  void judge() { results_ = compare_layers(dump_, model_, layer_of_, tolerance_, in_model_and_dump); }

  Recording model_, dump_;
  const Tolerance& tolerance_;
  /// For each array of the dump.
  Partners layer_of_;
  std::vector<Comparison> results_;
};

}  // namespace

Diff diff_with_dump(const Model& a, const std::vector<NamedDatum>& dump, const DiffOptions& options) {
  if (std::ranges::contains(options.ignored, "values")) fail(code::usage, "a dump has nothing to compare but values");
  Context::current().draws.seed(options.inputs.seed);
  Subject subject(a, lower(a), options.device);
  const Data inputs = inputs_for_dump(a, dump, options.inputs);
  Diff diff = DumpComparer(record(subject, inputs, true), recording_of(dump), options.tolerance)
                  .result(a.graph.outputs, options.with_layers);
  if (diff.differs()) diff.witness = inputs;
  return diff;
}

}  // namespace nncv
