// Which integer a number rounds to hangs on its last bit, so each step is taken in the precision that ONNX gives it.
#include <cmath>

#include "reference/families.h"
#include "reference/indexing.h"
#include "reference/matrix.h"
#include "reference/window.h"

namespace nncv::reference {
namespace {

/// A scale or zero point for every element of a tensor of these extents. A list runs along `axis`.
Reals spread(const Call& call, int64_t k, const Ints& extents, int64_t axis) {
  if (!call.has_input(k)) return Reals(product(extents));
  const Tensor& parameter = call.input(k);
  if (parameter.count() == 1) return Reals(product(extents), parameter.real());
  if (const int64_t block = call.integer("block_size", 0); block > 0)
    return gathered(parameter, axis, mapped(iota(0, extents[axis]), [&](int64_t at) { return at / block; })).reals();
  if (parameter.rank() > 1) return parameter.broadcast(extents).reals();
  return parameter.reshaped(replaced(Ints(extents.size(), 1), axis, parameter.count())).broadcast(extents).reals();
}

Reals rounded_to(DType dtype, const Reals& values) { return Tensor::of(dtype, {std::ssize(values)}, values).reals(); }

Reals combined(Reals a, const Reals& b, auto function) {
  std::ranges::transform(a, b, a.begin(), function);
  return a;
}

/// An input less its zero point.
Tensor centred(const Call& call, int64_t k, int64_t zero_point, int64_t axis) {
  const Tensor& x = call.input(k);
  return Tensor::of(DType::float64, x.extents(),
                    combined(x.reals(), spread(call, zero_point, x.extents(), axis), std::minus{}));
}

void set_quantized(Call& call, const Reals& scaled, const Reals& zero_points) {
  const DType dtype = call.dtype();
  const bool rounds = is_integer(dtype), saturates = rounds || call.flag("saturate", true);
  const double lowest = lowest_of(dtype), highest = highest_of(dtype);
  call.set_values(0, combined(scaled, zero_points, [&](double value, double zero_point) {
                    if (rounds) value = std::nearbyint(value);
                    if (zero_point != 0) value += zero_point;  // A negative zero stays one.
                    return saturates ? std::clamp(value, lowest, highest) : value;
                  }));
}

void quantize(Call& call) {
  DType precision = dtype_numbered(call.integer("precision"));
  if (precision == DType::undefined) precision = call.input(1).dtype();
  if (!is_float(precision) || bits_of(precision) < 16) precision = DType::float32;
  const int64_t axis = call.integer("axis");
  const Reals x = rounded_to(precision, call.input(0).reals());
  const Reals scales = rounded_to(precision, spread(call, 1, call.extents(), axis));
  set_quantized(call, rounded_to(precision, combined(x, scales, std::divides{})),
                spread(call, 2, call.extents(), axis));
}

void dequantize(Call& call) {
  const int64_t axis = call.integer("axis");
  call.set_values(
      0, combined(centred(call, 0, 2, axis).reals(), spread(call, 1, call.extents(), axis), std::multiplies{}));
}

void quantize_dynamically(Call& call) {
  const std::vector<float> x = call.input(0).values<float>();
  const float low = std::ranges::fold_left(x, 0.0F, lesser_of), high = std::ranges::fold_left(x, 0.0F, greater_of);
  const float scale = high == low ? 1 : (high - low) / 255;
  const double zero_point = std::nearbyint(std::clamp(-low / scale, 0.0F, 255.0F));
  set_quantized(call, mapped(x, [&](float value) -> double { return value / scale; }), Reals(x.size(), zero_point));
  call.set_values(1, Reals{scale});
  call.set_values(2, Reals{zero_point});
}

/// Where the inputs of a product are: the first operand's zero point, the second operand, and its zero point.
struct Positions {
  int64_t first_zero, second, second_zero;
};
constexpr Positions without_scales{2, 1, 3}, with_scales{2, 3, 5};

Reals multiply(const Call& call, Positions at) {
  return matrix_product<double>(centred(call, 0, at.first_zero, call.input(0).rank() - 2),
                                centred(call, at.second, at.second_zero, call.input(at.second).rank() - 1),
                                call.extents());
}

Reals convolve_integers(const Call& call, Positions at) {
  return convolved(centred(call, 0, at.first_zero, 0), centred(call, at.second, at.second_zero, 0),
                   call.reals_or(8, call.extents()[1], 0), ops::Window(call), call.integer("group"), call.extents());
}

void requantize(Call& call, Reals sums, const Reals& first_scales, const Reals& second_scales) {
  const float output_scale = call.input(6).real();
  for (size_t k = 0; k < sums.size(); ++k)
    sums[k] = static_cast<float>(sums[k]) * (static_cast<float>(first_scales[k] * second_scales[k]) / output_scale);
  set_quantized(call, sums, Reals(sums.size(), call.input(7).real()));
}

void multiply_quantized(Call& call) {
  // An operand that is a list leaves no axis in the product, and needs one here.
  Ints extents = call.extents();
  if (call.input(3).rank() == 1) extents.push_back(1);
  if (call.input(0).rank() == 1) extents = inserted(extents, std::ssize(extents) - 1, 1);
  const int64_t columns = std::ssize(extents) - 1;
  requantize(call, multiply(call, with_scales), spread(call, 1, extents, columns - 1),
             spread(call, 4, extents, columns));
}

void convolve_quantized(Call& call) {
  requantize(call, convolve_integers(call, with_scales), spread(call, 1, call.extents(), 0),
             spread(call, 4, call.extents(), 1));
}

}  // namespace

Kernels quantization() {
  return {
      {"QuantizeLinear", quantize},
      {"DequantizeLinear", dequantize},
      {"DynamicQuantizeLinear", quantize_dynamically},
      {"MatMulInteger", [](Call& call) { call.set_values(0, multiply(call, without_scales)); }},
      {"ConvInteger", [](Call& call) { call.set_values(0, convolve_integers(call, without_scales)); }},
      {"QLinearMatMul", multiply_quantized},
      {"QLinearConv", convolve_quantized},
  };
}

}  // namespace nncv::reference
