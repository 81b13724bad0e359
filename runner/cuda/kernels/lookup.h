// Kernels that find their elements along one axis through a table. The strides of `x` leave that axis out.
#pragma once

#include "runner/cuda/kernels/chain.h"

namespace nncv::cuda {

template <class T>
struct Gather {
  Chain chain;
  Operand x, indices;
  /// Of the axis.
  int32_t size, stride;
  /// Where an index that is out of range is reported.
  Address fault;

  NNCV_INLINE void run(uint32_t thread) const {
    const Spot spot = spot_of(chain, thread);
    const Pack<int64_t> wanted = load<int64_t>(indices, spot.place, spot.mask);
    const int32_t start = dot(spot.place, x.strides);
    const auto fetch = [&](int item) -> T {
      const int64_t index = wanted.items[item] + (wanted.items[item] < 0 ? size : 0);
      if (!has(spot.mask, item)) return 0;
      if (index >= 0 && index < size)
        return read<T>(x, start + (item * x.strides.along[0]) + (static_cast<int32_t>(index) * stride));
      at<int64_t>(fault) = wanted.items[item];
      return 0;
    };
    finish(chain, spot, pack_of<T>(fetch));
  }
};

/// An element that a blend takes in. A list of them ends at the first negative index.
struct alignas(8) Tap {
  int32_t index;
  float weight;
};

/// Resizes one axis.
struct Blend {
  Chain chain;
  Operand x;
  /// A list of `most_taps` for each index of the result's axis.
  Operand taps;
  int32_t most_taps, stride;
  /// The result where a list is empty.
  float outside;

  NNCV_INLINE void run(uint32_t thread) const {
    const Spot spot = spot_of(chain, thread);
    const int32_t start = dot(spot.place, x.strides), list = dot(spot.place, taps.strides);
    const auto mix = [&](int item) {
      float sum = 0;
      for (int32_t k = 0; has(spot.mask, item) && k < most_taps; ++k) {
        const Tap tap = taps.item<Tap>(list + (item * taps.strides.along[0]) + k);
        if (tap.index < 0) return k == 0 ? outside : sum;
        sum += tap.weight * read_float(x, start + (item * x.strides.along[0]) + (tap.index * stride));
      }
      return sum;
    };
    finish(chain, spot, pack_of<float>(mix));
  }
};

}  // namespace nncv::cuda
