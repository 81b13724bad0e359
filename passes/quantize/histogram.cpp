#include "passes/quantize/histogram.h"

#include <bit>
#include <cmath>

namespace nncv::quantizing {
namespace {

// That leaves 16 bins to each power of two.
constexpr int dropped_bits = 19;

float middle_of_bin(uint32_t bin) { return std::bit_cast<float>((bin << dropped_bits) | (1U << (dropped_bits - 1))); }

}  // namespace

void Histogram::add(const Tensor& tensor) {
  counts_.resize(size_t{1} << (32 - dropped_bits));
  float least = least_, most = most_;
  for (const float element : tensor.values<float>()) {
    // A zero has a level of its own in every range.
    if (element == 0 || !std::isfinite(element)) continue;
    ++counts_[std::bit_cast<uint32_t>(element) >> dropped_bits];
    least = std::min(least, element);
    most = std::max(most, element);
  }
  std::tie(least_, most_) = std::pair(least, most);
}

double Histogram::squared_error(const Range& range) const {
  const double step = (range.high - range.low) / UINT8_MAX;
  double error = 0;
  for (uint32_t bin = 0; bin < counts_.size(); ++bin) {
    if (counts_[bin] == 0) continue;
    const double value = std::clamp(middle_of_bin(bin), least_, most_);
    const double clipped = value - std::clamp(value, range.low, range.high);
    error += static_cast<double>(counts_[bin]) * ((clipped * clipped) + (step * step / 12));
  }
  return error;
}

Histogram::Range Histogram::range_for_bytes() const {
  Range best{least_, most_};
  for (const auto end : {&Range::high, &Range::low}) {
    for (Range narrower = best; best.*end != 0; best = narrower) {
      narrower.*end *= 0.97;
      if (squared_error(narrower) >= squared_error(best)) break;
    }
  }
  return best;
}

}  // namespace nncv::quantizing
