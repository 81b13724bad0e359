// What `convert --quantize` is asked for, and what it has to say.
#pragma once

#include <functional>
#include <optional>

#include "graph/base/diagnostic.h"
#include "passes/quantize/scheme.h"
#include "validators/fidelity.h"

namespace nncv {

struct QuantizeOptions {
  std::optional<quantizing::Kind> kind = {};
  /// In dB; by default that of the kind's scheme.
  std::optional<double> least_snr = {};
  /// Hears what is being counted, such as "samples calibrated", how many there are so far, and their share if known.
  std::function<void(std::string_view what, int64_t count, std::optional<double> share)> progress =
      [](std::string_view, int64_t, std::optional<double>) {};
};

struct QuantizeReport {
  std::vector<Fidelity> figures = {};
  /// How many samples the user gave, how many set the ranges, how many the figures rest on, and how many of those
  /// were kept out of calibration.
  int64_t given = 0, calibrated = 0, measured = 0, held_out = 0;

  int64_t layer_count = 0;
  struct FloatLayer {
    Origin origin;
    std::string reason;
  };
  std::vector<FloatLayer> left = {};

  int64_t source_bytes = 0, result_bytes = 0;
};

}  // namespace nncv
