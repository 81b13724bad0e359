#include "jobs/quantize/quantize.h"

#include <random>
#include <ranges>

#include "graph/ops/properties.h"
#include "graph/walk.h"
#include "jobs/quantize/search.h"
#include "runner/stepper.h"

namespace nncv {
namespace {

using namespace quantizing;

/// Ranges flatter the samples that they come from, so some are kept for measuring alone.
struct Split {
  Split(const std::vector<Data>& runs, quantizing::Kind kind) {
    constexpr size_t least_count = 8, one_in = 4;
    const bool holds_out = kind == quantizing::Kind::int8 && runs.size() >= least_count;
    for (size_t k = 0; k < runs.size(); ++k)
      (holds_out && k % one_in == one_in - 1 ? held_out : calibration).push_back(runs[k]);
  }

  /// Data is often sorted by class, and only the first of these may be run.
  [[nodiscard]] std::vector<Data> for_measuring() const {
    constexpr size_t enough = 16;
    std::vector<Data> all = held_out.size() >= enough ? held_out : concat(held_out, calibration);
    std::mt19937_64 engine;  // NOLINT(bugprone-random-generator-seed): the result is meant to repeat.
    std::shuffle(all.begin(), all.begin() + std::ssize(held_out), engine);
    std::shuffle(all.begin() + std::ssize(held_out), all.end(), engine);
    return all;
  }

  std::vector<Data> calibration, held_out;
};

Histograms histograms_of(const Graph& graph, const std::vector<Data>& runs, const QuantizeOptions& options) {
  Histograms histograms;
  const auto add = [&](const Values& values, const Data& data) {
    for (const auto& [value, datum] : std::views::zip(values, data))
      if (value && datum.is<Tensor>() && datum.tensor().dtype() == DType::float32)
        histograms[value].add(datum.tensor());
  };
  Stepper stepper(graph, Stepper::Kernels::fast);
  for (int64_t count = 0; const Data& inputs : runs) {
    add(graph.inputs, inputs);
    stepper.run(inputs, [&](const Node& node, const Data& operands, const Stepper::Compute& compute) {
      Data results = compute(operands);
      add(node.outputs, results);
      return results;
    });
    ++count;
    options.progress("samples calibrated", count, static_cast<double>(count) / static_cast<double>(runs.size()));
  }
  return histograms;
}

Graph with_outputs(Graph graph, Values outputs) {
  graph.outputs = std::move(outputs);
  prune(graph, has_effect);
  return graph;
}

/// Leaves layers in float, from the costliest on, until the SNR holds.
class Search {
 public:
  /// The quantizer's graphs have the gauge's outputs at these positions.
  Search(const Quantizer& quantizer, const FidelityGauge& gauge, Ints measured, const QuantizeOptions& options)
      : quantizer_(quantizer), gauge_(gauge), measured_(std::move(measured)), options_(options) {}

  Layers run(QuantizeReport& report) {
    const double wanted = options_.least_snr.value_or(scheme_of(*options_.kind).usual_least_snr);
    Layers chosen = quantizer_.layers;
    report.figures = measure(chosen, FidelityGauge::Effort::full);
    if (report.figures.empty())
      fail(code::not_verified, "the loss cannot be measured, because the model gives no floats but zeros");
    if (least_snr(report.figures) >= wanted) return chosen;

    const auto quickly = [&](const Layers& layers) { return least_snr(measure(layers, FidelityGauge::Effort::quick)); };
    CostliestFirst culprits(chosen, quickly);
    // Quick trials say when a full one is worth it, going by how far they were off at the last.
    for (double quick = quickly(chosen); least_snr(report.figures) < wanted;) {
      const double error = quick - least_snr(report.figures), promising = wanted + (std::isfinite(error) ? error : 0);
      do {
        if (chosen.size() == 1)
          fail(code::values_differ,
               "no layer can be {} at an SNR of {} dB: the least costly one gives {:.1f} dB; --min-snr asks for less",
               scheme_of(*options_.kind).name, wanted, least_snr(measure(chosen, FidelityGauge::Effort::full)));
        const auto [layer, alone] = culprits.next();
        std::erase(chosen, layer);
        report.left.emplace_back(layer->origin, std::isinf(alone) && alone < 0
                                                    ? "alone it gives infinities, NaNs or other shapes"
                                                    : fmt::format("alone it brings the SNR down to {:.1f} dB", alone));
        quick = quickly(chosen);
      } while (quick < promising && chosen.size() > 1);
      report.figures = measure(chosen, FidelityGauge::Effort::full);
    }
    return chosen;
  }

 private:
  std::vector<Fidelity> measure(const Layers& layers, FidelityGauge::Effort effort) {
    options_.progress("choices of layers tried", ++trials_, std::nullopt);
    const Graph graph = quantizer_.apply({layers.begin(), layers.end()});
    return gauge_.measure(with_outputs(graph, picked(graph.outputs, measured_)), effort);
  }

  const Quantizer& quantizer_;
  const FidelityGauge& gauge_;
  Ints measured_;
  const QuantizeOptions& options_;
  int64_t trials_ = 0;
};

}  // namespace

void expect_target_to_hold(const QuantizeOptions& options, const Format& format, int opset) {
  if (!options.kind) {
    if (options.least_snr) fail(code::usage, "--min-snr needs --quantize");
    return;
  }
  const Scheme& scheme = scheme_of(*options.kind);
  if (options.least_snr && !std::isfinite(*options.least_snr)) fail(code::usage, "--min-snr takes a finite number");
  if (opset != 0 && opset < scheme.least_opset)
    fail(code::usage, "{} needs opset {} or later", scheme.name, scheme.least_opset);

  Texts holders;
  for (const Format& other : all_formats())
    if (std::ranges::contains(other.writing.quantizations, *options.kind))
      holders = concat(holders, other.writing.extensions);
  if (!std::ranges::contains(format.writing.quantizations, *options.kind))
    fail(code::unsupported, "{} cannot hold a model in {}, but {} can", format.writing.extensions[0], scheme.name,
         fmt::join(holders, ", "));
}

Quantized quantize(const Graph& core, const SampleSet& samples, const QuantizeOptions& options, const HasOp& has_op,
                   Activations activations) {
  const quantizing::Kind kind = options.kind.value();
  const Values telling = telling_tensors(core);
  Values outputs = core.outputs;
  const Ints measured = mapped(telling, [&](const Value& value) -> int64_t {
    if (!std::ranges::contains(outputs, value)) outputs.push_back(value);
    return std::ranges::find(outputs, value) - outputs.begin();
  });
  const Graph simple = simplify(with_outputs(core, outputs), has_op);

  const Split split(samples.runs, kind);
  Histograms histograms = needs_histograms(kind) ? histograms_of(simple, split.calibration, options) : Histograms();
  const Quantizer quantizer = kind == quantizing::Kind::fp16
                                  ? to_float16(simple, histograms)
                                  : to_integers(simple, kind, std::move(histograms), activations);
  if (quantizer.layers.empty())
    fail(code::unsupported, "the model has no float32 layer that can be {}{}", scheme_of(kind).name,
         quantizer.barred.empty() ? "" : ": " + quantizer.barred[0].second);

  const FidelityGauge gauge(with_outputs(core, telling), split.for_measuring());
  QuantizeReport report{.given = samples.given_count,
                        .calibrated = kind == quantizing::Kind::int8 ? std::ssize(split.calibration) : 0,
                        .measured = gauge.sample_count(),
                        .held_out = std::min(gauge.sample_count(), std::ssize(split.held_out)),
                        .layer_count = std::ssize(quantizer.layers) + std::ssize(quantizer.barred)};
  for (const auto& [layer, reason] : quantizer.barred) report.left.emplace_back(layer->origin, reason);
  const Layers chosen = Search(quantizer, gauge, measured, options).run(report);

  const Graph result = quantizer.apply({chosen.begin(), chosen.end()});
  return {with_outputs(result, first(result.outputs, std::ssize(core.outputs))), report};
}

}  // namespace nncv
