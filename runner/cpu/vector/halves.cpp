#include "runner/cpu/vector/halves.h"

#include "runner/cpu/vector/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runner/cpu/vector/halves.cpp"
#include <hwy/foreach_target.h>

#include "runner/cpu/vector/simd.h"

HWY_BEFORE_NAMESPACE();
namespace nncv::cpu::vector::HWY_NAMESPACE {
namespace {

constexpr hn::Rebind<uint16_t, decltype(floats)> bits;
constexpr hn::Rebind<hwy::float16_t, decltype(floats)> halves;

void widen(const uint16_t* x, int64_t count, float* y) {
  for (int64_t k = 0; k < count; k += lanes) store(from_halves(hn::LoadN(bits, x + k, count - k)), y + k, count - k);
}

void narrow(const float* x, int64_t count, uint16_t* y) {
  for (int64_t k = 0; k < count; k += lanes)
    hn::StoreN(hn::BitCast(bits, hn::DemoteTo(halves, load(x + k, count - k))), bits, y + k, count - k);
}

}  // namespace
}  // namespace nncv::cpu::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nncv::cpu::vector {

HWY_EXPORT(widen);
HWY_EXPORT(narrow);

void widen(const uint16_t* x, int64_t count, float* y) { HWY_DYNAMIC_DISPATCH(widen)(x, count, y); }
void narrow(const float* x, int64_t count, uint16_t* y) { HWY_DYNAMIC_DISPATCH(narrow)(x, count, y); }

}  // namespace nncv::cpu::vector
#endif
