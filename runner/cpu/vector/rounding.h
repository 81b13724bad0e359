// Included once for each target.
#include <bit>

#include "runner/cpu/vector/bytes.h"
#include "runner/cpu/vector/math.h"

HWY_BEFORE_NAMESPACE();
namespace nncv::cpu::vector::HWY_NAMESPACE {

constexpr hn::Rebind<uint8_t, decltype(floats)> narrow_bytes;

HWY_INLINE Integers load_bytes(const uint8_t* from, int64_t count) {
  return hn::PromoteTo(
      integers, HWY_LIKELY(count >= lanes) ? hn::LoadU(narrow_bytes, from) : hn::LoadN(narrow_bytes, from, count));
}

/// Makes bytes of numbers that count in steps of a scale.
struct Rounding {
  /// A sum this large has no bits left for a fraction.
  static constexpr float shifter = 0x1.8p23F;

  HWY_INLINE explicit Rounding(const Coding& coding)
      : low(all(static_cast<float>(coding.least - coding.zero))),
        high(all(static_cast<float>(coding.most - coding.zero))),
        zero(hn::Set(integers, coding.zero - std::bit_cast<int32_t>(shifter))) {}

  [[nodiscard]] HWY_INLINE Integers operator()(Vector steps) const {
    return hn::BitCast(integers, hn::Min(hn::Max(steps, low), high) + all(shifter)) + zero;
  }

  Vector low, high;
  Integers zero;
};

HWY_INLINE void store_bytes(Integers values, uint8_t* to, int64_t count) {
  const auto bytes = hn::TruncateTo(narrow_bytes, hn::BitCast(hn::RebindToUnsigned<decltype(floats)>(), values));
  HWY_LIKELY(count >= lanes) ? hn::StoreU(bytes, narrow_bytes, to) : hn::StoreN(bytes, narrow_bytes, to, count);
}

}  // namespace nncv::cpu::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
