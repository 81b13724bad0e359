#pragma once

#include "graph/ops/window.h"
#include "runner/cpu/fusion/epilogue.h"
#include "runner/cpu/vector/window.h"

namespace nncv::cpu {

/// A window that slides over each channel of an image by itself, or over each small group of them, an output row at a
/// time.
class Sliding {
 public:
  /// The image's channels must be neighbours. With weights, which are [tap, pass, channels rounded up to whole
  /// vectors], it gives weighted sums, and else maxima.
  Sliding(const View& x, const Ints& y_extents, const ops::Window& window, const std::optional<View>& weights);

  void add_stage(Compiler& compiler, const Value& input, const Epilogue& epilogue) const;

 private:
  struct Row {
    int64_t offset;
    /// Most rows are alike, so they share these.
    size_t stretches;
  };

  void run_rows(const float* image, int64_t begin, int64_t end, const Target& target) const;
  void run_whole(const Epilogue& epilogue) const;

  View x_;
  ops::Window window_;
  std::optional<Layout> weights_;
  std::vector<std::vector<vector::Stretch>> stretches_;
  /// Of one image.
  std::vector<Row> rows_;
  int64_t width_, step_;
};

/// Zeros for `Sliding` to take as weights, to be filled in.
View reserve_sliding_weights(Compiler& compiler, const ops::Window& window, int64_t channels, int64_t group = 1);

/// For each place of a window along some of its axes, which of its taps on those meet the image, or padding too.
std::vector<Ints> taps_inside(ops::Window window, const Ints& axes, const Ints& x_extents, const Ints& y_extents,
                              bool with_padding = false);

}  // namespace nncv::cpu
