#include "reference/casting.h"

#include <cmath>

#include "graph/base/numbers.h"
#include "reference/families.h"

namespace nncv::reference {
namespace {

template <class T>
std::optional<T> parsed(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  return parse_number<T>(text);
}

Tensor from_strings(const Tensor& texts, DType dtype) {
  Tensor result;
  with_real_type(dtype == DType::boolean ? DType::float64 : dtype, [&]<class T>(T) {
    result = Tensor::of(dtype, texts.extents(), mapped(texts.values<std::string>(), [](const std::string& text) {
                          if (const auto number = parsed<T>(text)) return *number;
                          if (const auto real = parsed<double>(text))
                            return Tensor::scalar(DType::float64, *real).values<T>()[0];
                          fail(code::bad_value, "\"{}\" is not a number", text);
                        }));
  });
  return result;
}

Tensor to_strings(const Tensor& numbers) {
  Texts texts;
  with_real_type(numbers.dtype(), [&]<class T>(T) {
    texts = mapped(numbers.values<T>(), [&](T number) -> std::string {
      if constexpr (std::is_floating_point_v<T>) {
        if (std::isnan(number)) return "NaN";
        if (std::isinf(number)) return number > 0 ? "INF" : "-INF";
        return fmt::format("{:.8g}", number);  // As ONNX Runtime writes it; the specification leaves the digits open.
      } else {
        return fmt::to_string(number);
      }
    });
  });
  return Tensor::of(DType::string, numbers.extents(), texts);
}

double to_power_of_two(double value, const std::string& round_mode) {
  const double magnitude = std::abs(value);
  if (round_mode == "nearest") return magnitude;
  return std::exp2(round_mode == "up" ? std::ceil(std::log2(magnitude)) : std::floor(std::log2(magnitude)));
}

Tensor to_float8(const Call& call) {
  const DType dtype = call.dtype();
  Reals values = converted(call.input(0), DType::float64).reals();
  if (dtype == DType::float8e8m0)
    for (double& value : values) value = to_power_of_two(value, call.text("round_mode"));
  if (call.flag("saturate"))
    for (double& value : values) value = std::clamp(value, lowest_of(dtype), highest_of(dtype));
  return Tensor::of(dtype, call.extents(), values);
}

void cast(Call& call) {
  const DType dtype = call.dtype();
  const bool rounds_by_rules = is_float(dtype) && bits_of(dtype) == 8 && call.input(0).dtype() != dtype;
  call.set_output(0, rounds_by_rules ? to_float8(call) : converted(call.input(0), dtype));
}

// Narrow signed integers are stored with their sign extended, and a bool as 0 or 1, so a byte needs more than a copy.
Tensor reinterpreted(const Tensor& x, DType dtype) {
  const bool by_value = bits_of(dtype) <= 8 && !is_float(dtype);
  Tensor y(by_value ? DType::uint8 : dtype, x.extents());
  const int mask = (1 << std::min(bits_of(dtype), 8)) - 1;
  std::ranges::transform(x.bytes(), y.mutable_data<char>(), [&](char byte) { return byte & mask; });
  return y.cast(dtype);
}

}  // namespace

Tensor converted(const Tensor& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (x.dtype() == DType::string) return from_strings(x, dtype);
  return dtype == DType::string ? to_strings(x) : x.cast(dtype);
}

Kernels casting() {
  return {
      {"Cast", cast},
      {"BitCast", [](Call& call) { call.set_output(0, reinterpreted(call.input(0), call.dtype())); }},
  };
}

}  // namespace nncv::reference
