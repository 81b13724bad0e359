#pragma once

#include <atomic>
#include <deque>

#include "graph/base/tables.h"
#include "runner/backend.h"
#include "runner/cpu/runtime/memory.h"
#include "runner/cpu/runtime/view.h"

namespace nncv::cpu {

/// A compiled segment: a flat list of steps, whose results all live in one arena at fixed addresses.
class Program {
 public:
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

  /// Constants that have been laid out anew, by their buffer and by a kernel's own description, for unrolled layers to
  /// share.
  std::map<std::pair<const Buffer*, Ints>, View> laid_out;

  /// `views` are all that the step reads or writes as whole elements.
  void add_step(const Origin& origin, std::string engine, const Views& views, std::function<void()> run);
  /// Lays out the arena. The views must be dense and row-major. With pools it takes more memory, but each thread
  /// writes where it wrote before, and so does not wait for another's cache.
  void finish(Views outputs, bool with_pools);

  Data run(const Data& inputs, Profile* profile) const;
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

  std::vector<Step> steps_;
  std::deque<Buffer> buffers_;
  HashMap<const Buffer*, Tensor> held_;
  Memory memory_;
  int64_t arena_bytes_ = 0;
  Views inputs_, outputs_;
};

}  // namespace nncv::cpu
