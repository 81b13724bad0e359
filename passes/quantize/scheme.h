// The ways in which `convert --quantize` makes a model smaller.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

namespace nncv::quantizing {

enum class Kind : uint8_t { fp16, int8, int8_dynamic, int4 };

struct Scheme {
  std::string_view name;
  /// In dB, for each output.
  double usual_least_snr;
  /// The first of ONNX's that holds the result.
  int least_opset;
};

/// In the order of `Kind`.
inline constexpr std::array<Scheme, 4> schemes = {{
    {"fp16", 40, 7},
    {"int8", 15, 13},
    {"int8-dynamic", 15, 13},
    {"int4", 10, 21},
}};

constexpr const Scheme& scheme_of(Kind kind) { return schemes[std::to_underlying(kind)]; }

}  // namespace nncv::quantizing
