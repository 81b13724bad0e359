#pragma once

#include <deque>

#include "runner/backend.h"
#include "runner/cpu/memory.h"
#include "runner/cpu/view.h"

namespace nncv::cpu {

/// A compiled segment: a flat list of steps, whose results all live in one arena at fixed addresses.
class Program {
 public:
  /// Room in the arena, from the first step that names it to the last.
  View allocate(DType dtype, const Ints& extents, const Ints& order);
  /// A view of a tensor, which the program keeps alive.
  View hold(Tensor tensor);
  /// Room outside the arena, for what is worked out once.
  View reserve(int64_t bytes);

  /// `views` are all that the step reads or writes.
  void add_step(const Origin& origin, std::string engine, const std::vector<View>& views, std::function<void()> run);
  /// Lays out the arena. The views must be dense and row-major.
  void finish(std::vector<View> inputs, std::vector<View> outputs);

  Data run(const Data& inputs, Profile* profile) const;
  [[nodiscard]] int64_t arena_bytes() const { return arena_bytes_; }

  /// Whether some step can turn NaN into a number.
  bool may_lose_nan = false;

 private:
  struct Step {
    Origin origin;
    std::string engine;
    std::function<void()> run;
  };

  std::vector<Step> steps_;
  std::deque<Buffer> buffers_;
  std::vector<Tensor> held_;
  Memory memory_;
  int64_t arena_bytes_ = 0;
  std::vector<View> inputs_, outputs_;
};

}  // namespace nncv::cpu
