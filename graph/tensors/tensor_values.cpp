// Converts a tensor's elements from and to the few wide types that code computes in.
#include <cmath>
#include <complex>

#include "graph/tensors/minifloat.h"
#include "graph/tensors/tensor.h"

namespace nncv {
namespace {

using Complex = std::complex<double>;

template <class T>
constexpr bool is_complex = requires(T value) { value.imag(); };

// C++ leaves a float outside the integer's range undefined. Here it wraps as far as 64 bits reach, and NaN is 0.
uint64_t truncated(double value) {
  if (std::isnan(value)) return 0;
  if (value >= 0x1p64) return UINT64_MAX;
  if (value >= 0x1p63) return static_cast<uint64_t>(value);
  return static_cast<int64_t>(std::max(value, -0x1p63));
}

template <class To, class From>
To converted(From value) {
  if constexpr (is_complex<From> && !is_complex<To>)
    return converted<To>(value.real());
  else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>)
    return static_cast<To>(truncated(value));
  else
    return static_cast<To>(value);
}

template <class T>
constexpr T* tag = nullptr;

// Calls `function` with the tag of the C++ type that holds an element: its bits, in a minifloat's case.
void with_stored_type(DType dtype, auto function) {
  const bool is_signed = kind_of(dtype) == Kind::signed_integer;
  switch (dtype) {
    case DType::float32: return function(tag<float>);
    case DType::float64: return function(tag<double>);
    case DType::complex64: return function(tag<std::complex<float>>);
    case DType::complex128: return function(tag<Complex>);
    case DType::string: fail(code::type_mismatch, "strings stand where numbers are needed");
    default: break;
  }
  switch (size_of(dtype)) {
    case 1: return is_signed ? function(tag<int8_t>) : function(tag<uint8_t>);
    case 2: return is_signed ? function(tag<int16_t>) : function(tag<uint16_t>);
    case 4: return is_signed ? function(tag<int32_t>) : function(tag<uint32_t>);
    default: return is_signed ? function(tag<int64_t>) : function(tag<uint64_t>);
  }
}

bool is_minifloat(DType dtype) { return is_float(dtype) && bits_of(dtype) <= 16; }

void wrap_to_width(Tensor& tensor) {
  const int spare = 8 - bits_of(tensor.dtype());
  const bool is_signed = kind_of(tensor.dtype()) == Kind::signed_integer;
  for (uint8_t& byte : std::span(tensor.mutable_data<uint8_t>(), tensor.count())) {
    byte <<= spare;
    byte = is_signed ? static_cast<int8_t>(byte) >> spare : byte >> spare;
  }
}

void expect_count(const Tensor& tensor, size_t count) {
  if (std::cmp_not_equal(tensor.count(), count))
    fail(code::shape_mismatch, "the shape {} takes {} values, not {}", tensor.extents(), tensor.count(), count);
}

}  // namespace

template <>
Tensor Tensor::of(DType dtype, Ints extents, const std::vector<std::string>& values) {
  if (dtype != DType::string) fail(code::type_mismatch, "strings stand where {} is needed", dtype);
  Tensor tensor(dtype, std::move(extents));
  expect_count(tensor, values.size());
  std::ranges::copy(values, tensor.mutable_data<std::string>());
  return tensor;
}

template <>
std::vector<std::string> Tensor::values() const {
  if (dtype_ != DType::string) fail(code::type_mismatch, "{} stands where strings are needed", dtype_);
  return {data<std::string>(), data<std::string>() + count_};
}

template <class T>
Tensor Tensor::of(DType dtype, Ints extents, const std::vector<T>& values) {
  Tensor tensor(dtype, std::move(extents));
  expect_count(tensor, values.size());
  with_stored_type(dtype, [&]<class Stored>(Stored*) {
    auto* to = tensor.mutable_data<Stored>();
    if constexpr (std::is_unsigned_v<Stored> && sizeof(Stored) <= 2) {
      if (dtype == DType::boolean) {
        for (const T& value : values) *to++ = value != T{};
        return;
      }
      if (is_minifloat(dtype)) {
        for (const T& value : values) *to++ = encode_minifloat(dtype, converted<double>(value));
        return;
      }
    }
    for (const T& value : values) *to++ = converted<Stored>(value);
  });
  if (is_integer(dtype) && bits_of(dtype) < 8) wrap_to_width(tensor);
  return tensor;
}

template <class T>
std::vector<T> Tensor::values() const {
  std::vector<T> values(count_);
  with_stored_type(dtype_, [&]<class Stored>(Stored*) {
    const auto* from = data<Stored>();
    if constexpr (std::is_unsigned_v<Stored> && sizeof(Stored) <= 2) {
      if (is_minifloat(dtype_)) {
        for (T& value : values) value = converted<T>(decode_minifloat(dtype_, *from++));
        return;
      }
    }
    for (T& value : values) value = converted<T>(*from++);
  });
  return values;
}

template Tensor Tensor::of(DType, Ints, const std::vector<float>&);
template Tensor Tensor::of(DType, Ints, const std::vector<double>&);
template Tensor Tensor::of(DType, Ints, const std::vector<int64_t>&);
template Tensor Tensor::of(DType, Ints, const std::vector<uint64_t>&);
template Tensor Tensor::of(DType, Ints, const std::vector<Complex>&);
template std::vector<float> Tensor::values() const;
template std::vector<double> Tensor::values() const;
template std::vector<int64_t> Tensor::values() const;
template std::vector<uint64_t> Tensor::values() const;
template std::vector<Complex> Tensor::values() const;

Tensor Tensor::cast(DType dtype) const {
  if (dtype == dtype_) return *this;
  switch (kind_of(dtype_)) {
    case Kind::signed_integer: return of(dtype, extents_, values<int64_t>());
    case Kind::unsigned_integer: return of(dtype, extents_, values<uint64_t>());
    case Kind::complex: return of(dtype, extents_, values<Complex>());
    default: return of(dtype, extents_, values<double>());
  }
}

}  // namespace nncv
