#include <cmath>
#include <numbers>

#include "reference/families.h"

namespace nncv::reference {
namespace {

void map_reals(Call& call, const std::function<double(double)>& function) {
  call.set_values(0, mapped(call.input(0).reals(), std::cref(function)));
}

template <double (*function)(double)>
void real_function(Call& call) {
  map_reals(call, function);
}

template <class T>
std::vector<T> broadcast_input(const Call& call, int64_t k) {
  return call.input(k).broadcast(call.extents()).template values<T>();
}

template <class T>
void combine_inputs(Call& call, auto function) {
  std::vector<T> results = broadcast_input<T>(call, 0);
  for (int64_t k = 1; k < call.input_count(); ++k)
    std::ranges::transform(results, broadcast_input<T>(call, k), results.begin(),
                           [&](T a, T b) { return static_cast<T>(function(a, b)); });
  call.set_values(0, results);
}

template <auto function>
void on_numbers(Call& call) {
  with_number_type(call.input(0).dtype(), [&]<class T>(T) { combine_inputs<T>(call, function); });
}

template <auto function>
void on_reals(Call& call) {
  with_real_type(call.input(0).dtype(), [&]<class T>(T) { combine_inputs<T>(call, function); });
}

template <auto function>
void on_bits(Call& call) {
  combine_inputs<uint64_t>(call, function);
}

template <auto function>
void on_each_real(Call& call) {
  with_real_type(call.dtype(), [&]<class T>(T) {
    call.set_values(0, mapped(call.input(0).values<T>(), [](T x) -> T { return function(x); }));
  });
}

// Dividing the most negative integer by -1 traps, where it should wrap.
template <class T>
bool is_minus_one(T divisor) {
  if (divisor == 0) fail(code::bad_value, "an integer is divided by 0");
  return std::is_signed_v<T> && divisor == static_cast<T>(-1);
}

constexpr auto quotient = []<class T>(T a, T b) {
  if constexpr (std::is_integral_v<T>)
    if (is_minus_one(b)) return -a;
  return a / b;
};

constexpr auto truncated_remainder = []<class T>(T a, T b) -> T {
  if constexpr (std::is_integral_v<T>)
    return is_minus_one(b) ? 0 : a % b;
  else
    return std::fmod(a, b);
};

constexpr auto floored_remainder = []<class T>(T a, T b) {
  const T remainder = truncated_remainder(a, b);
  return remainder != 0 && (remainder > 0) != (b > 0) ? remainder + b : remainder;
};

void modulo(Call& call) { call.flag("fmod") ? on_reals<truncated_remainder>(call) : on_reals<floored_remainder>(call); }

int64_t whole_power(int64_t base, int64_t exponent) {
  if (exponent < 0 && std::abs(base) != 1) return 0;
  int64_t result = 1;
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits /= 2, base *= base)
    if (bits % 2 != 0) result *= base;
  return result;
}

void power(Call& call) {
  if (kind_of(call.dtype()) == Kind::complex)
    return combine_inputs<Complex>(call, [](Complex a, Complex b) { return std::pow(a, b); });
  if (is_integer(call.dtype()) && is_integer(call.input(1).dtype())) return combine_inputs<int64_t>(call, whole_power);
  combine_inputs<double>(call, [](double a, double b) { return std::pow(a, b); });
}

void equal(Call& call) {
  if (call.input(0).dtype() != DType::string) return on_numbers<std::equal_to{}>(call);
  Ints same(product(call.extents()));
  std::ranges::transform(broadcast_input<std::string>(call, 0), broadcast_input<std::string>(call, 1), same.begin(),
                         std::equal_to{});
  call.set_values(0, same);
}

void negate(Call& call) {
  with_number_type(call.dtype(),
                   [&]<class T>(T) { call.set_values(0, mapped(call.input(0).values<T>(), std::negate{})); });
}

void bit_shift(Call& call) {
  const bool left = call.text("direction") == "LEFT";
  combine_inputs<uint64_t>(call, [&](uint64_t bits, uint64_t by) -> uint64_t {
    if (by >= 64) return 0;
    return left ? bits << by : bits >> by;
  });
}

void clip(Call& call) {
  with_real_type(call.dtype(), [&]<class T>(T) {
    std::vector<T> values = call.input(0).values<T>();
    const auto limit = [&](int64_t k, auto pick) {
      if (!call.has_input(k)) return;
      const T bound = call.input(k).values<T>()[0];
      for (T& value : values) value = pick(value, bound);
    };
    limit(1, greater_of);
    limit(2, lesser_of);
    call.set_values(0, values);
  });
}

void where(Call& call) {
  const Ints extents = call.extents();
  Ints positions = broadcast_input<int64_t>(call, 0);
  for (int64_t k = 0; k < std::ssize(positions); ++k) positions[k] = positions[k] != 0 ? k : k + std::ssize(positions);
  call.set_output(
      0, Tensor::joined({call.input(1).broadcast(extents), call.input(2).broadcast(extents)}).take(extents, positions));
}

void is_infinite(Call& call) {
  map_reals(call, [positive = call.flag("detect_positive"), negative = call.flag("detect_negative")](double x) {
    return std::isinf(x) && (x > 0 ? positive : negative);
  });
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return greater_of(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double unit_clip(double x) { return lesser_of(greater_of(x, 0.0), 1.0); }
double exact_gelu(double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }
double tanh_gelu(double x) {
  return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + (0.044715 * x * x * x)))) / 2;
}

/// An activation of an element and the attribute alpha.
template <auto function>
void with_alpha(Call& call) {
  map_reals(call, [alpha = call.real("alpha")](double x) { return function(x, alpha); });
}

void hard_sigmoid(Call& call) {
  map_reals(call,
            [alpha = call.real("alpha"), beta = call.real("beta")](double x) { return unit_clip((alpha * x) + beta); });
}

void selu(Call& call) {
  map_reals(call, [alpha = call.real("alpha"), gamma = call.real("gamma")](double x) {
    return gamma * (x > 0 ? x : alpha * std::expm1(x));
  });
}

void shrink(Call& call) {
  map_reals(call, [bias = call.real("bias"), limit = call.real("lambd")](double x) {
    if (x < -limit) return x + bias;
    return x > limit ? x - bias : 0;
  });
}

}  // namespace

Kernels elementwise() {
  return {
      {"Abs", on_each_real<([](auto x) { return x > 0 ? x : 0 - x; })>},
      {"Neg", negate},
      {"Sign", on_each_real<([]<class T>(T x) { return x != x || x == 0 ? x : static_cast<T>(x > 0 ? 1 : -1); })>},
      {"Ceil", real_function<std::ceil>},
      {"Floor", real_function<std::floor>},
      {"Round", real_function<std::nearbyint>},
      {"Reciprocal", real_function<[](double x) { return 1 / x; }>},
      {"Sqrt", real_function<std::sqrt>},
      {"Exp", real_function<std::exp>},
      {"Log", real_function<std::log>},
      {"Erf", real_function<std::erf>},
      {"Sin", real_function<std::sin>},
      {"Cos", real_function<std::cos>},
      {"Tan", real_function<std::tan>},
      {"Asin", real_function<std::asin>},
      {"Acos", real_function<std::acos>},
      {"Atan", real_function<std::atan>},
      {"Sinh", real_function<std::sinh>},
      {"Cosh", real_function<std::cosh>},
      {"Tanh", real_function<std::tanh>},
      {"Asinh", real_function<std::asinh>},
      {"Acosh", real_function<std::acosh>},
      {"Atanh", real_function<std::atanh>},
      {"IsInf", is_infinite},
      {"IsNaN", real_function<[](double x) -> double { return std::isnan(x); }>},

      {"Celu", with_alpha<([](double x, double alpha) { return x > 0 ? x : alpha * std::expm1(x / alpha); })>},
      {"Clip", clip},
      {"Elu", with_alpha<([](double x, double alpha) { return x > 0 ? x : alpha * std::expm1(x); })>},
      {"Gelu", [](Call& call) { map_reals(call, call.text("approximate") == "tanh" ? tanh_gelu : exact_gelu); }},
      {"HardSigmoid", hard_sigmoid},
      {"HardSwish", real_function<[](double x) { return x * unit_clip((x / 6) + 0.5); }>},
      {"LeakyRelu", with_alpha<([](double x, double alpha) { return x < 0 ? alpha * x : x; })>},
      {"Mish", real_function<[](double x) { return x * std::tanh(softplus(x)); }>},
      {"PRelu", on_reals<([]<class T>(T x, T slope) { return x < T{} ? slope * x : x; })>},
      {"Relu", on_each_real<([]<class T>(T x) { return greater_of(x, T{}); })>},
      {"Selu", selu},
      {"Shrink", shrink},
      {"Sigmoid", real_function<sigmoid>},
      {"Softplus", real_function<softplus>},
      {"Softsign", real_function<[](double x) { return x / (1 + std::abs(x)); }>},
      {"Swish", with_alpha<([](double x, double alpha) { return x * sigmoid(alpha * x); })>},
      {"ThresholdedRelu", with_alpha<([](double x, double alpha) { return x > alpha ? x : 0; })>},

      {"Add", on_numbers<std::plus{}>},
      {"Sub", on_numbers<std::minus{}>},
      {"Mul", on_numbers<std::multiplies{}>},
      {"Div", on_numbers<quotient>},
      {"Mod", modulo},
      {"Pow", power},
      {"Max", on_reals<greater_of>},
      {"Min", on_reals<lesser_of>},

      {"Equal", equal},
      {"Greater", on_reals<std::greater{}>},
      {"GreaterOrEqual", on_reals<std::greater_equal{}>},
      {"Less", on_reals<std::less{}>},
      {"LessOrEqual", on_reals<std::less_equal{}>},
      {"Where", where},

      {"Not", real_function<[](double x) { return 1 - x; }>},
      {"And", on_bits<std::logical_and{}>},
      {"Or", on_bits<std::logical_or{}>},
      {"Xor", on_bits<std::not_equal_to{}>},
      {"BitwiseNot", [](Call& call) { call.set_values(0, mapped(call.input(0).integers(), std::bit_not{})); }},
      {"BitwiseAnd", on_bits<std::bit_and{}>},
      {"BitwiseOr", on_bits<std::bit_or{}>},
      {"BitwiseXor", on_bits<std::bit_xor{}>},
      {"BitShift", bit_shift},
  };
}

}  // namespace nncv::reference
