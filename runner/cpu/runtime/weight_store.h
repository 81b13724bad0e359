#pragma once

#include <mutex>

#include "graph/tensors/tensor.h"
#include "runner/cpu/runtime/memory.h"

namespace nncv::cpu {

/// Weights in the forms that kernels want. The plans for all shapes, and all threads, share each for as long as one of
/// them holds it.
class WeightStore {
 public:
  /// Says what is made of which weight.
  struct Order {
    Tensor source;
    /// All else that the result depends on.
    Ints recipe;
    DType dtype;
    Ints extents;
  };

  /// Calls `fill` on a tensor of zeros, unless that has been done.
  Tensor provide(const Order& order, const std::function<void(char* elements)>& fill);

 private:
  struct Entry {
    /// Keeps its address from being given to another.
    Tensor source;
    Block elements;
  };

  std::mutex mutex_;
  std::map<std::pair<const void*, Ints>, std::weak_ptr<const Entry>> entries_;
  size_t count_when_swept_ = 0;
  Memory memory_;
};

/// A first number for recipes, which keeps those of different kernels apart.
enum Recipe : int64_t { panels, winograd_panels, other_type, onednn_layout, words, column_sums, row_order };

}  // namespace nncv::cpu
