#pragma once

#include <atomic>
#include <deque>

#include "graph/base/tables.h"
#include "runner/backend.h"
#include "runner/cpu/runtime/memory.h"
#include "runner/cpu/runtime/view.h"
#include "runner/cpu/runtime/weight_store.h"

namespace nncv::cpu {

/// What outlives a program.
struct Resources {
  std::shared_ptr<WeightStore> weights = std::make_shared<WeightStore>();
  std::shared_ptr<Workspace> arena = std::make_shared<Workspace>();
};

/// A compiled segment: a flat list of steps, whose results lie at fixed offsets in the caller's arena.
class Program {
 public:
  explicit Program(Resources resources) : resources_(std::move(resources)) {}

  /// The next input, which is read where the caller has it.
  View add_input(DType dtype, const Ints& extents);
  /// Room in the arena, from the first step that names it to the last.
  View allocate(DType dtype, const Ints& extents, const Ints& order);
  View allocate_floats(const Ints& extents) {
    return allocate(DType::float32, extents, row_major(std::ssize(extents)));
  }
  /// Room in the arena for each part of a step's work.
  Views allocate_scratch(int64_t parts, const Ints& extents);
  /// A view of a tensor, which the program keeps alive.
  View hold(Tensor tensor);
  /// Zeros outside the arena, for what is worked out once.
  View reserve_floats(const Ints& extents);

  /// A constant laid out anew by `fill`, or as another plan has done that. The view's layout is part of the recipe.
  View laid_out(const View& constant, const Ints& recipe, DType dtype, const Ints& extents,
                const std::function<void(char* elements)>& fill);

  [[nodiscard]] WeightStore& weights() const { return *resources_.weights; }

  /// `views` are all that the step reads or writes as whole elements.
  void add_step(const Origin& origin, std::string engine, const Views& views, std::function<void()> run);
  /// Lays out the arena. The views must be dense and row-major. With pools it takes more memory, but each thread
  /// writes where it wrote before, and so does not wait for another's cache.
  void finish(Views outputs, bool with_pools);

  Data run(const Data& inputs, Profile* profile);
  [[nodiscard]] int64_t arena_bytes() const { return arena_bytes_; }

  /// Set by a step whose shortcut holds only for finite numbers of like size, when it meets others.
  std::atomic<bool> is_spoiled = false;

 private:
  struct Step {
    Origin origin;
    std::string engine;
    std::function<void()> run;
  };

  View add_buffer(Buffer buffer, DType dtype, const Ints& extents);

  Resources resources_;
  std::vector<Step> steps_;
  std::deque<Buffer> buffers_;
  HashMap<const Buffer*, Tensor> held_;
  Memory memory_;
  std::vector<Block> blocks_;
  std::vector<std::pair<Buffer*, int64_t>> offsets_;
  int64_t arena_bytes_ = 0;
  /// Where the arena lay in the last run.
  char* base_ = nullptr;
  Views inputs_, outputs_;
  /// The buffers that are a whole output. Each run makes them anew, and so need not copy them.
  std::vector<Buffer*> results_;
};

}  // namespace nncv::cpu
