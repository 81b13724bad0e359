// Between floats and the bytes that stand for them.
#pragma once

#include <cstdint>

#include "runner/cpu/vector/product.h"

namespace nncv::cpu::vector {

/// A byte stands for (byte - zero) * scale.
struct Coding {
  float scale;
  int32_t zero;
  bool is_signed;
  /// The bytes that a result is kept between.
  int32_t least = is_signed ? INT8_MIN : 0, most = is_signed ? INT8_MAX : UINT8_MAX;
};

struct Coded {
  const uint8_t* bytes;
  Coding coding;
};

/// Ties go to even, and NaN to the byte 0.
void quantize(const float* x, int64_t count, const Coding& coding, uint8_t* y);
void dequantize(const Coded& x, int64_t count, float* y);
void add_coded(const Coded& a, const Coded& b, int64_t count, const Coding& coding, uint8_t* y);

/// y[row][k] is the largest of rows[row][offset + k] over the offsets.
void largest_bytes(Rows<uint8_t> rows, Offsets offsets, int64_t count, bool is_signed, uint8_t* y, int64_t stride);

}  // namespace nncv::cpu::vector
