#pragma once

#include "runner/cuda/device.h"
#include "runner/cuda/kernels/chain.h"

namespace nncv::cuda {

/// Device memory that a program uses. One in the arena gets its address only when the whole program is known.
struct Buffer {
  int64_t bytes = 0;
  Address address = 0;
  int64_t first_use = INT64_MAX, last_use = -1;
};

/// A tensor as it lies in a buffer. At half precision, its type may be narrower than its value's.
struct View : Layout {
  Buffer* buffer = nullptr;
  DType dtype = DType::undefined;

  [[nodiscard]] Address address() const { return buffer->address + (start * size_of(dtype)); }
  /// The same memory, laid out anew.
  [[nodiscard]] View with(Ints new_extents, Ints new_strides) const {
    return {{std::move(new_extents), std::move(new_strides), start}, buffer, dtype};
  }
};
using Views = std::vector<View>;

/// Nothing for a type that kernels do not take.
std::optional<Element> element_of(DType dtype);

/// Takes a kernel through layouts of the same extents, in the first one's order, and on as few axes as they allow.
class Sweep {
 public:
  explicit Sweep(const Views& views);

  /// For threads that each take this many neighbours.
  [[nodiscard]] Grid grid(int64_t neighbours = 1) const;
  /// The length of the innermost axis.
  [[nodiscard]] int64_t width() const { return runs_.empty() ? 1 : runs_[0].length; }

  [[nodiscard]] Axes strides(const Layout& layout) const;
  /// Only once the view's buffer has its address.
  [[nodiscard]] Operand operand(const View& view) const;
  /// With no steps yet.
  [[nodiscard]] Chain chain(const View& result) const;

 private:
  std::vector<Layout::Run> runs_;
};

}  // namespace nncv::cuda
