// Measures how much a lossy copy of a graph has lost.
#pragma once

#include "runner/session.h"

namespace nncv {

/// The tensors by which a graph's loss is told: its float outputs, and for each other one the scores that decide it.
/// Classes, and boxes that have passed a threshold, jump at the least error.
Values telling_tensors(const Graph& graph);

struct Fidelity {
  std::string tensor;
  /// In dB. It is minus infinity if a shape differs, or an element is finite on one side only.
  double snr;
  std::optional<double> top1_agreement;
};

/// That of the worst tensor.
double least_snr(const std::vector<Fidelity>& figures);

class FidelityGauge {
 public:
  /// Runs the source on as many of the samples, in order, as take a few seconds and moderate memory.
  FidelityGauge(const Graph& source, const std::vector<Data>& samples);

  [[nodiscard]] int64_t sample_count() const { return std::ssize(samples_); }

  enum class Effort : uint8_t { quick, full };
  /// For each output that is not all zeros in the source. A quick measurement takes only the first few samples.
  [[nodiscard]] std::vector<Fidelity> measure(const Graph& copy, Effort effort) const;

 private:
  Texts names_;
  std::vector<Data> samples_, expected_;
  int64_t quick_count_ = 0;
};

}  // namespace nncv
