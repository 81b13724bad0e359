#include "runner/cpu/vector/search.h"

#include <algorithm>

#include "runner/cpu/vector/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runner/cpu/vector/search.cpp"
#include <hwy/foreach_target.h>

#include "runner/cpu/vector/math.h"

HWY_BEFORE_NAMESPACE();
namespace nncv::cpu::vector::HWY_NAMESPACE {
namespace {

int64_t next_beyond(const float* x, int64_t start, int64_t length, float bound, bool seeks_largest) {
  const Vector sign = all(seeks_largest ? 1 : -1), limit = all(bound) * sign;
  for (; start < length; start += lanes) {
    const auto beaten = load(x + start, length - start) * sign <= limit;
    if (!hn::AllTrue(floats, beaten))
      return std::min<int64_t>(start + hn::FindKnownFirstTrue(floats, hn::Not(beaten)), length);
  }
  return length;
}

void best_of_columns(const float* x, int64_t length, int64_t stride, int64_t count, bool seeks_largest, int64_t* y) {
  const Vector sign = all(seeks_largest ? 1 : -1);
  for (int64_t column = 0; column < count; column += lanes) {
    Vector best = load(x + column, count - column) * sign;
    Integers places = hn::Zero(integers);
    for (int32_t k = 1; k < length; ++k) {
      const Vector next = load(x + (k * stride) + column, count - column) * sign;
      const auto stays = hn::Or(next <= best, hn::IsNaN(best));
      best = hn::IfThenElse(stays, best, next);
      places = hn::IfThenElse(hn::RebindMask(integers, stays), places, hn::Set(integers, k));
    }
    int32_t found[lanes];
    hn::StoreU(places, integers, found);
    std::copy_n(found, std::min(lanes, count - column), y + column);
  }
}

}  // namespace
}  // namespace nncv::cpu::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nncv::cpu::vector {

HWY_EXPORT(next_beyond);
HWY_EXPORT(best_of_columns);

int64_t next_beyond(const float* x, int64_t start, int64_t length, float bound, bool seeks_largest) {
  return HWY_DYNAMIC_DISPATCH(next_beyond)(x, start, length, bound, seeks_largest);
}

void best_of_columns(const float* x, int64_t length, int64_t stride, int64_t count, bool seeks_largest, int64_t* y) {
  HWY_DYNAMIC_DISPATCH(best_of_columns)(x, length, stride, count, seeks_largest, y);
}

}  // namespace nncv::cpu::vector
#endif
