#include "runner/cpu/vector/bytes.h"

#include "runner/cpu/vector/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runner/cpu/vector/bytes.cpp"
#include <hwy/foreach_target.h>

#include "runner/cpu/vector/rounding.h"

HWY_BEFORE_NAMESPACE();
namespace nncv::cpu::vector::HWY_NAMESPACE {
namespace {

/// Gives bytes less their zero, as floats.
struct Centring {
  HWY_INLINE explicit Centring(const Coding& coding)
      : flip(hn::Set(integers, coding.is_signed ? 0x80 : 0)),
        zero(hn::Set(integers, coding.zero + (coding.is_signed ? 0x80 : 0))) {}

  [[nodiscard]] HWY_INLINE Vector operator()(const uint8_t* from, int64_t count) const {
    return hn::ConvertTo(floats, hn::Xor(load_bytes(from, count), flip) - zero);
  }

  Integers flip, zero;
};

void quantize(const float* x, int64_t count, const Coding& coding, uint8_t* y) {
  const Rounding rounded(coding);
  const Vector scale = all(coding.scale);
  for (int64_t k = 0; k < count; k += lanes) {
    const Vector steps = load(x + k, count - k) / scale;
    store_bytes(hn::IfThenZeroElse(hn::RebindMask(integers, hn::IsNaN(steps)), rounded(steps)), y + k, count - k);
  }
}

void dequantize(const Coded& x, int64_t count, float* y) {
  const Centring centred(x.coding);
  const Vector scale = all(x.coding.scale);
  const uint8_t* from = x.bytes;
  for (int64_t k = 0; k < count; k += lanes) store(centred(from + k, count - k) * scale, y + k, count - k);
}

void add_coded(const Coded& a, const Coded& b, int64_t count, const Coding& coding, uint8_t* y) {
  const Centring first(a.coding), second(b.coding);
  const Rounding rounded(coding);
  const Vector first_share = all(a.coding.scale / coding.scale), second_share = all(b.coding.scale / coding.scale);
  const uint8_t *left = a.bytes, *right = b.bytes;
  for (int64_t k = 0; k < count; k += lanes)
    store_bytes(
        rounded(hn::MulAdd(first(left + k, count - k), first_share, second(right + k, count - k) * second_share)),
        y + k, count - k);
}

void largest_bytes(Rows<uint8_t> rows, Offsets offsets, int64_t count, bool is_signed, uint8_t* y, int64_t stride) {
  const hn::ScalableTag<uint8_t> bytes;
  const auto flip = hn::Set(bytes, is_signed ? 0x80 : 0);
  for (int64_t row = 0; row < rows.size(); ++row) {
    for (int64_t k = 0; k < count; k += 4 * lanes) {
      auto largest = hn::Zero(bytes);
      for (const int64_t offset : offsets)
        largest = hn::Max(largest, hn::Xor(hn::LoadN(bytes, rows[row] + offset + k, count - k), flip));
      hn::StoreN(hn::Xor(largest, flip), bytes, y + (row * stride) + k, count - k);
    }
  }
}

}  // namespace
}  // namespace nncv::cpu::vector::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nncv::cpu::vector {

HWY_EXPORT(quantize);
HWY_EXPORT(dequantize);
HWY_EXPORT(add_coded);
HWY_EXPORT(largest_bytes);

void quantize(const float* x, int64_t count, const Coding& coding, uint8_t* y) {
  HWY_DYNAMIC_DISPATCH(quantize)(x, count, coding, y);
}

void dequantize(const Coded& x, int64_t count, float* y) { HWY_DYNAMIC_DISPATCH(dequantize)(x, count, y); }

void add_coded(const Coded& a, const Coded& b, int64_t count, const Coding& coding, uint8_t* y) {
  HWY_DYNAMIC_DISPATCH(add_coded)(a, b, count, coding, y);
}

void largest_bytes(Rows<uint8_t> rows, Offsets offsets, int64_t count, bool is_signed, uint8_t* y, int64_t stride) {
  HWY_DYNAMIC_DISPATCH(largest_bytes)(rows, offsets, count, is_signed, y, stride);
}

}  // namespace nncv::cpu::vector
#endif
