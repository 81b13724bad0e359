// A chain is a run of element-wise steps that ends a kernel, so that what lies between them never goes to memory. It is
// data, and not code: all threads take the same way through it, and one kernel serves every chain.
#pragma once

#include "runner/cuda/kernels/functions.h"

namespace nncv::cuda {

/// Where a step's second operand comes from.
enum class Source : uint8_t { constant, memory, saved };

/// Replaces the current value with a function of it and of a second operand. `select` puts the saved value in its
/// place wherever that operand is true.
struct Step {
  Function function = Function::take;
  Source source = Source::constant;
  /// Whether the current value is first saved, for a later step that needs it again.
  bool saves = false;
  /// Whether the current value is the function's second operand.
  bool is_swapped = false;
  float constant = 0, parameter = 0;
  Operand operand = {};
};

inline constexpr int most_steps = 12;

struct Chain {
  /// Its innermost axis counts packs, which cover `width` elements.
  Grid grid = {};
  int32_t width = 1;
  Operand result = {};
  int32_t length = 0;
  Step steps[most_steps] = {};
};

/// Where a thread's pack lies.
struct Spot {
  Axes place;
  Mask mask;
};

NNCV_INLINE Spot spot_of(const Chain& chain, uint32_t thread) {
  Axes place = chain.grid.place(thread);
  place.along[0] *= pack_size;
  return {place, first_items(chain.width - place.along[0])};
}

/// Takes a pack through the steps, and stores it.
template <class T>
NNCV_INLINE void finish(const Chain& chain, const Spot& spot, Pack<T> current) {
  Pack<T> saved = current;
  for (int k = 0; k < chain.length; ++k) {
    const Step& step = chain.steps[k];
    if (step.saves) saved = current;

    Pack<T> other = saved;
    if (step.source == Source::memory) other = load<T>(step.operand, spot.place, spot.mask);
    if (step.source == Source::constant) other = pack_of<T>([&](int) { return static_cast<T>(step.constant); });

    if (step.is_swapped) {
      const Pack<T> first = other;
      other = current;
      current = first;
    }
    if (step.function == Function::select)
      current = pack_of<T>([&](int item) { return other.items[item] != 0 ? saved.items[item] : current.items[item]; });
    else
      current = compute(step.function, current, other, step.parameter);
  }
  store(chain.result, spot.place, spot.mask, current);
}

/// A chain by itself. With no steps it copies, and so transposes, slices, broadcasts and casts.
template <class T>
struct Map {
  Chain chain;
  Operand x;

  NNCV_INLINE void run(uint32_t thread) const {
    const Spot spot = spot_of(chain, thread);
    finish(chain, spot, load<T>(x, spot.place, spot.mask));
  }
};

}  // namespace nncv::cuda
