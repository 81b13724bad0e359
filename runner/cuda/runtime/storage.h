#pragma once

#include <unordered_map>

#include "graph/tensors/tensor.h"
#include "runner/cuda/device.h"

namespace nncv::cuda {

/// A weight, and how it is to lie on the device.
struct Weight {
  Tensor tensor;
  Ints order;
  DType dtype;
};

/// What one program keeps on the device between its runs. All of it can be made anew.
struct Belongings {
  /// Where the arena was when the stages were recorded. 0 until the program has moved in.
  Address arena = 0;
  std::vector<Memory> memory = {};
  std::map<const void*, std::function<void()>> recordings = {};
};

/// The device's memory, as the programs of a model share it. They run one after another.
class Storage {
 public:
  explicit Storage(Device& device) : device_(device) {}

  /// When memory is short, all programs but the one that last ran lose their belongings.
  Memory allocate(int64_t bytes, Lifetime lifetime = Lifetime::lasting);
  /// Plans for other shapes make their weights anew, so these are known by their contents, and go up only once.
  Memory hold(const Weight& weight);
  /// At least so many bytes, which hold nothing between two runs. They move when more are asked for.
  Address arena(int64_t bytes);
  /// For use between two runs. It is the arena, if that is large enough, and else takes its place for the time.
  Memory scratch(int64_t bytes);
  /// Says whose run begins.
  void serve(const std::shared_ptr<Belongings>& belongings);

 private:
  struct Held {
    Weight weight;
    Memory memory;
  };

  Memory sent_up(const Weight& weight);

  Device& device_;
  std::unordered_multimap<size_t, std::weak_ptr<Held>> weights_;
  Memory arena_;
  int64_t arena_bytes_ = 0;
  std::vector<std::weak_ptr<Belongings>> tenants_;
  const Belongings* served_ = nullptr;
};

}  // namespace nncv::cuda
