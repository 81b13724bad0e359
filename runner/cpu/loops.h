#pragma once

#include <array>
#include <cmath>

#include "runner/cpu/view.h"

namespace nncv::cpu {

/// Calls `work(begin, end)` on parts of a range, in parallel if the whole, at about `cost` operations an item, is worth
/// waking the threads for. `work` must not throw.
void parallel_for(int64_t count, int64_t cost, const std::function<void(int64_t begin, int64_t end)>& work);

/// NaN if either operand is. Both tests are always made, which lets the compiler vectorize them.
inline constexpr auto larger = [](auto a, auto b) { return std::isnan(a) | (a > b) ? a : b; };
inline constexpr auto smaller = [](auto a, auto b) { return std::isnan(a) | (a < b) ? a : b; };

/// Walks views of the same extents together, in the first one's memory order and in runs that are as long as can be.
template <size_t operand_count>
class Runs {
 public:
  using Offsets = std::array<int64_t, operand_count>;

  explicit Runs(const std::array<View, operand_count>& views) {
    for (const int64_t axis : views[0].order()) {
      Axis next{views[0].extents[axis], {}};
      for (size_t k = 0; k < operand_count; ++k) next.strides[k] = views[k].strides[axis];
      if (next.extent == 1) continue;
      const auto continues = [&](int64_t outer, int64_t inner) { return outer == inner * next.extent; };
      if (std::ranges::equal(inner_.strides, next.strides, continues))
        next.extent *= inner_.extent;
      else if (inner_.extent > 1)
        outer_.insert(outer_.begin(), inner_);
      inner_ = next;
    }
    // Starting a run costs more than a few elements do, so with three channels last it is better to jump through
    // memory.
    constexpr int64_t short_run = 8;
    if (inner_.extent < short_run && !outer_.empty() && outer_[0].extent > inner_.extent) std::swap(inner_, outer_[0]);
    count_ = views[0].count();
  }

  /// How far apart each view's elements lie within a run.
  [[nodiscard]] const Offsets& steps() const { return inner_.strides; }

  /// Calls `visit(offsets, length)` for each run, or for pieces of it where threads share it.
  void for_each(int64_t cost, auto visit) const {
    parallel_for(count_, cost, [&](int64_t begin, int64_t end) {
      for (int64_t length = 0; begin < end; begin += length) {
        length = std::min(inner_.extent - (begin % inner_.extent), end - begin);
        visit(offsets_at(begin), length);
      }
    });
  }

 private:
  struct Axis {
    int64_t extent = 1;
    Offsets strides = {};
  };

  [[nodiscard]] Offsets offsets_at(int64_t position) const {
    Offsets offsets{};
    const auto advance = [&](const Axis& axis) {
      for (size_t k = 0; k < operand_count; ++k) offsets[k] += position % axis.extent * axis.strides[k];
      position /= axis.extent;
    };
    advance(inner_);
    std::ranges::for_each(outer_, advance);
    return offsets;
  }

  Axis inner_;
  /// From the inside out.
  std::vector<Axis> outer_;
  int64_t count_;
};

/// A step that copies between views of the same extents and type.
std::function<void()> copying(const View& from, const View& to);

}  // namespace nncv::cpu
