#pragma once

#include "graph/ops/window.h"
#include "runner/cpu/fusion/epilogue.h"

namespace nncv::cpu {

/// A Conv, or a ConvTranspose with no strides, which is a Conv with its kernel turned round.
struct Convolution {
  Value x, bias, y;
  /// As [group, kernel..., channel, filter], with the channels and filters of one group.
  View weight;
  ops::Window window;

  [[nodiscard]] int64_t groups() const { return weight.extents[0]; }
  [[nodiscard]] int64_t channels() const { return weight.extents[weight.rank() - 2]; }
  [[nodiscard]] int64_t filters() const { return weight.extents.back(); }

  /// With room for the result, channels last.
  [[nodiscard]] Epilogue epilogue(Compiler& compiler) const;
};

/// The first channel of an image that has its padding, as [sample, place..., tap...].
View windows_in(const View& padded, const ops::Window& window, const Ints& y_extents);

// Ways to convolve that are quicker than a plain product. Each declines where it is not.
bool add_depthwise(Compiler& compiler, const Convolution& convolution);
bool add_winograd(Compiler& compiler, const Convolution& convolution);

}  // namespace nncv::cpu
