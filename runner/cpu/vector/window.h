// Windows that keep channels apart, or in small groups, over channels-last images: convolution and pooling.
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
  /// How many neighbouring channels mix, which must divide a vector's lanes. There is a pass over the taps for each,
  /// and before each the sums move down a lane within their group. A pass's weights lie `pass_stride` after the last's.
  int64_t group = 1, pass_stride = 0;
};

void slide_weighted_sum(const Slide& slide, const Sink& sink);
/// Takes no weights and no bias.
void slide_maximum(const Slide& slide, const Sink& sink);

}  // namespace nncv::cpu::vector
