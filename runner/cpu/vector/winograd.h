// The transforms of Winograd's F(2, 3) and F(4, 3), which make a square of 2 or 4 outputs from one of 4 or 6 inputs.
#pragma once

#include "runner/cpu/vector/sink.h"

namespace nncv::cpu::vector {

/// The polynomials are evaluated at 0, at plus and minus each of these, and at infinity. F(2, 3) takes only the first.
/// They lose fewer digits than the customary 1 and 2.
inline constexpr float winograd_points[] = {0.625F, 1.5F};

struct WinogradTile {
  /// The side of the output square: 2 or 4.
  int64_t side;
  int64_t channels;
  /// The transformed tile: a whole number of vectors for each position, `stride` floats apart.
  float* positions;
  int64_t stride;
};

/// `pixels` has the channels of each of the input square's pixels, row by row.
void transform_input(const float* const* pixels, const WinogradTile& tile);

/// Writes the top left `height` by `width` outputs, whose rows are `row_pitch` of the sink's apart. Says whether all of
/// them were finite before the sink got them.
bool transform_output(const WinogradTile& tile, int64_t height, int64_t width, int64_t row_pitch, const Sink& sink);

}  // namespace nncv::cpu::vector
