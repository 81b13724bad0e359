// Finds the bytes behind floats, and after them, so that a kernel can go from bytes to bytes.
#pragma once

#include "runner/cpu/compiler.h"
#include "runner/cpu/vector/bytes.h"

namespace nncv::cpu {

inline bool is_byte(DType dtype) { return dtype == DType::uint8 || dtype == DType::int8; }

/// Whether an operand is absent, or has one element.
inline bool is_single(const Value& value) { return !value || product(value.extents()) == 1; }

struct CodedValue {
  Value bytes;
  vector::Coding coding;
};

/// The bytes that a value is dequantized from, by one constant scale.
std::optional<CodedValue> bytes_behind(const Compiler& compiler, const Value& floats);

/// The way from floats to bytes with one constant scale. A Relu or a Clip on it only narrows their range.
struct Quantizing : CodedValue {
  /// Nothing unless the floats go nowhere else.
  static std::optional<Quantizing> of(const Compiler& compiler, const Value& floats);

  void absorb(Compiler& compiler) const;

  std::vector<const Node*> nodes;
};

/// A byte that may be known only when the program runs.
inline int32_t byte_in(const View& view) {
  return view.dtype == DType::int8 ? int32_t{*view.data<int8_t>()} : *view.data<uint8_t>();
}

/// A zero point as a scalar, which is 0 if it is absent.
View zero_point(Compiler& compiler, const Value& given, DType dtype);

}  // namespace nncv::cpu
