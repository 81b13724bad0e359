#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "graph/base/diagnostic.h"

namespace nncv {

/// Element types, numbered as ONNX numbers them.
enum class DType {
  undefined,
  float32,
  uint8,
  int8,
  uint16,
  int16,
  int32,
  int64,
  string,
  boolean,
  float16,
  float64,
  uint32,
  uint64,
  complex64,
  complex128,
  bfloat16,
  float8e4m3fn,
  float8e4m3fnuz,
  float8e5m2,
  float8e5m2fnuz,
  uint4,
  int4,
  float4e2m1,
  float8e8m0,
  uint2,
  int2,
};

enum class Kind { none, boolean, signed_integer, unsigned_integer, floating, complex, string };

/// NumPy's spelling, or else ONNX's.
std::string_view name_of(DType dtype);
std::optional<DType> dtype_named(std::string_view name);
/// The type with ONNX's number; an unknown number is refused.
DType dtype_numbered(int64_t number);

Kind kind_of(DType dtype);
int bits_of(DType dtype);
/// The bytes that an element takes in memory, where types narrower than a byte are not packed.
int64_t size_of(DType dtype);

inline bool is_float(DType dtype) { return kind_of(dtype) == Kind::floating; }
inline bool is_integer(DType dtype) {
  return kind_of(dtype) == Kind::signed_integer || kind_of(dtype) == Kind::unsigned_integer;
}

/// The finite range of a real type.
double lowest_of(DType dtype);
double highest_of(DType dtype);

inline std::string_view format_as(DType dtype) { return name_of(dtype); }

}  // namespace nncv
