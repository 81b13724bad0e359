#pragma once

#include <optional>

#include "graph/sizes/shape.h"

namespace nncv {

/// An order lists a tensor's axes from the outermost in memory to the innermost.
inline Ints row_major(int64_t rank) { return iota(0, rank); }
inline Ints channels_last(int64_t rank) { return concat(erased(iota(0, rank), 1), {1}); }

/// Where a tensor's elements lie in memory. Transposing, slicing and broadcasting change only this. The functions that
/// do so keep whatever a derived class adds.
struct Layout {
  Ints extents, strides;
  int64_t start = 0;

  /// With no gaps, and the axes in this order.
  static Layout dense(const Ints& extents, const Ints& order);

  [[nodiscard]] int64_t rank() const { return std::ssize(extents); }
  [[nodiscard]] int64_t count() const { return product(extents); }
  [[nodiscard]] Ints order() const;
  [[nodiscard]] bool is_dense(const Ints& order) const;

  template <class Self>
  [[nodiscard]] Self transposed(this Self self, const Ints& axes) {
    self.extents = picked(self.extents, axes);
    self.strides = picked(self.strides, axes);
    return self;
  }

  template <class Self>
  [[nodiscard]] Self sliced(this Self self, int64_t axis, int64_t from, int64_t length) {
    self.extents[axis] = length;
    self.start += from * self.strides[axis];
    return self;
  }

  /// The elements with one index along an axis, without that axis.
  template <class Self>
  [[nodiscard]] Self at(this const Self& self, int64_t axis, int64_t index) {
    return self.sliced(axis, index, 1).transposed(erased(row_major(self.rank()), axis));
  }

  template <class Self>
  [[nodiscard]] Self broadcast(this Self self, const Ints& to) {
    self.strides = self.strides_when_broadcast(to);
    self.extents = to;
    return self;
  }

  /// Nothing where strides cannot say it.
  template <class Self>
  [[nodiscard]] std::optional<Self> reshaped(this Self self, const Ints& to) {
    const auto found = self.strides_when_reshaped(to);
    if (!found) return std::nullopt;
    self.strides = *found;
    self.extents = to;
    return self;
  }

  /// The axes that have more than one element, from the innermost in `order` outwards, joined into runs that all of
  /// these layouts step through evenly. They have the same extents.
  struct Run {
    int64_t innermost_axis, length;
  };
  static std::vector<Run> runs(const std::vector<Layout>& layouts, const Ints& order);

  [[nodiscard]] Ints strides_when_broadcast(const Ints& to) const;
  [[nodiscard]] std::optional<Ints> strides_when_reshaped(const Ints& to) const;
};

}  // namespace nncv
