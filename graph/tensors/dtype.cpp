#include "graph/tensors/dtype.h"

#include <array>
#include <cfloat>
#include <cmath>

#include "graph/tensors/minifloat.h"

namespace nncv {
namespace {

struct Row {
  std::string_view name;
  Kind kind;
  int bits;
};

constexpr auto rows = std::to_array<Row>({
    {"undefined", Kind::none, 8},
    {"float32", Kind::floating, 32},
    {"uint8", Kind::unsigned_integer, 8},
    {"int8", Kind::signed_integer, 8},
    {"uint16", Kind::unsigned_integer, 16},
    {"int16", Kind::signed_integer, 16},
    {"int32", Kind::signed_integer, 32},
    {"int64", Kind::signed_integer, 64},
    {"string", Kind::string, 8 * sizeof(std::string)},
    {"bool", Kind::boolean, 8},
    {"float16", Kind::floating, 16},
    {"float64", Kind::floating, 64},
    {"uint32", Kind::unsigned_integer, 32},
    {"uint64", Kind::unsigned_integer, 64},
    {"complex64", Kind::complex, 64},
    {"complex128", Kind::complex, 128},
    {"bfloat16", Kind::floating, 16},
    {"float8e4m3fn", Kind::floating, 8},
    {"float8e4m3fnuz", Kind::floating, 8},
    {"float8e5m2", Kind::floating, 8},
    {"float8e5m2fnuz", Kind::floating, 8},
    {"uint4", Kind::unsigned_integer, 4},
    {"int4", Kind::signed_integer, 4},
    {"float4e2m1", Kind::floating, 4},
    {"float8e8m0", Kind::floating, 8},
    {"uint2", Kind::unsigned_integer, 2},
    {"int2", Kind::signed_integer, 2},
});

const Row& row_of(DType dtype) { return rows[static_cast<size_t>(dtype)]; }

}  // namespace

std::string_view name_of(DType dtype) { return row_of(dtype).name; }
Kind kind_of(DType dtype) { return row_of(dtype).kind; }
int bits_of(DType dtype) { return row_of(dtype).bits; }
int64_t size_of(DType dtype) { return (bits_of(dtype) + 7) / 8; }

std::optional<DType> dtype_named(std::string_view name) {
  for (size_t number = 0; number < rows.size(); ++number)
    if (rows[number].name == name) return static_cast<DType>(number);
  return std::nullopt;
}

DType dtype_numbered(int64_t number) {
  if (number < 0 || number >= std::ssize(rows)) fail(code::unsupported, "element type number {} is unknown", number);
  return static_cast<DType>(number);
}

double highest_of(DType dtype) {
  if (dtype == DType::boolean) return 1;
  if (dtype == DType::float32) return FLT_MAX;
  if (dtype == DType::float64) return DBL_MAX;
  if (is_float(dtype)) return highest_minifloat(dtype);
  return std::ldexp(1.0, bits_of(dtype) - (kind_of(dtype) == Kind::signed_integer ? 1 : 0)) - 1;
}

double lowest_of(DType dtype) {
  if (kind_of(dtype) == Kind::signed_integer) return -std::ldexp(1.0, bits_of(dtype) - 1);
  return is_float(dtype) ? -highest_of(dtype) : 0;
}

}  // namespace nncv
