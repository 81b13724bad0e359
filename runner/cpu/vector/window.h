// Windows that keep channels apart, over channels-last images: depthwise convolution and pooling.
#pragma once

#include <span>
#include <vector>

#include "runner/cpu/vector/sink.h"

namespace nncv::cpu::vector {

/// A position of the window: how far its pixel is from the window's first, and a weight for each channel.
struct Tap {
  int64_t offset;
  const float* weights;
};

/// Neighbouring output pixels for which the same taps lie inside the image.
struct Stretch {
  int64_t first, count;
  /// The taps come in groups of this many, of which each meets the pixel that the one before meets a step later.
  int64_t overlap = 1;
  std::vector<Tap> taps = {};
};

/// An output row. The window of its pixel p begins at x + p * step.
struct Slide {
  std::span<const Stretch> stretches;
  const float* x;
  int64_t step, channels;
};

void slide_weighted_sum(const Slide& slide, const Sink& sink);
/// Takes no weights and no bias.
void slide_maximum(const Slide& slide, const Sink& sink);

}  // namespace nncv::cpu::vector
