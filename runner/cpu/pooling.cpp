// Our own loops, on channels-last tensors: oneDNN's maximum loses both NaN and negative infinity.
#include "runner/cpu/compiler.h"
#include "runner/cpu/loops.h"
#include "runner/reference/window.h"

namespace nncv::cpu {
namespace {

using reference::Taps;

/// Pools all channels of one window.
template <bool takes_maximum>
void pool_window(const Taps& taps, int64_t place, const float* image, float* y, int64_t channels, bool counts_padding) {
  std::fill_n(y, channels, takes_maximum ? -HUGE_VALF : 0);
  int64_t inside = 0, padding = 0;
  for (int64_t tap = 0; tap < taps.tap_count; ++tap) {
    const int64_t position = taps.at(tap, place);
    padding += position == Taps::padding ? 1 : 0;
    if (position < 0) continue;
    ++inside;
    const float* x = image + (position * channels);
    for (int64_t c = 0; c < channels; ++c) y[c] = takes_maximum ? larger(x[c], y[c]) : y[c] + x[c];
  }
  if (takes_maximum && inside == 0) std::fill_n(y, channels, std::numeric_limits<float>::lowest());
  const auto count = static_cast<float>(counts_padding ? inside + padding : inside);
  for (int64_t c = 0; !takes_maximum && c < channels; ++c) y[c] /= count;
}

template <bool takes_maximum>
bool pool(Compiler& compiler, const Node& node) {
  if (node.outputs.size() > 1) return false;
  const AttributeReader attributes(node.attributes);
  const Ints order = channels_last(node.inputs[0].rank());
  const View x = compiler.dense(node.inputs[0], order), y = compiler.output(node.outputs[0], order);
  const int64_t channels = x.extents[1];
  const bool counts_padding = attributes.flag("count_include_pad", false);
  compiler.add_step("loop", {x, y}, [=, taps = Taps(ops::Window(attributes), drop(x.extents, 2), drop(y.extents, 2))] {
    parallel_for(y.extents[0] * taps.place_count, channels * taps.tap_count, [&](int64_t begin, int64_t end) {
      const float* images = x.data();
      float* results = y.data();
      for (int64_t k = begin; k < end; ++k)
        pool_window<takes_maximum>(taps, k % taps.place_count, images + (k / taps.place_count * x.strides[0]),
                                   results + (k * channels), channels, counts_padding);
    });
  });
  return true;
}

}  // namespace

Kernels pooling() {
  return {
      {"AveragePool", pool<false>},
      {"MaxPool", pool<true>},
  };
}

}  // namespace nncv::cpu
