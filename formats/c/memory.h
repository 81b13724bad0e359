#pragma once

#include "graph/base/tables.h"
#include "graph/model.h"

namespace nncv::c {

/// Where the values that calls compute lie. Two share memory only if one is dead before the other is written, or if a
/// call works in place. Each type has a pool of its own, because C lets no array be read as another type.
class Memory {
 public:
  explicit Memory(const Graph& calls);

  struct Pool {
    DType dtype;
    int64_t count;
  };
  /// The widest type first, so that no padding lies between them.
  [[nodiscard]] const std::vector<Pool>& pools() const { return pools_; }
  [[nodiscard]] int64_t byte_count() const;

  /// The graph's output whose memory a value uses, if any.
  [[nodiscard]] Value output_holding(const Value& value) const { return buffers_[indices_.at(value)].output; }
  /// Else its offset in its type's pool.
  [[nodiscard]] int64_t offset_of(const Value& value) const { return buffers_[indices_.at(value)].offset; }

 private:
  struct Buffer {
    DType dtype;
    int64_t count, first_call, last_call;
    Value output = {};
    int64_t offset = 0;
  };
  [[nodiscard]] std::optional<size_t> dying_buffer(const Node& call, int64_t index) const;
  void place(DType dtype);

  std::vector<Buffer> buffers_;
  ValueMap<size_t> indices_;
  std::vector<Pool> pools_;
};

}  // namespace nncv::c
