R"c(
static T nn_add_T(T a, T b) { return (T)((U)a + (U)b); }

static T nn_sub_T(T a, T b) { return (T)((U)a - (U)b); }

static T nn_mul_T(T a, T b) { return (T)((U)a * (U)b); }

static T nn_neg_T(T x) { return (T)(-(U)x); }

static T nn_square_T(T x) { return nn_mul_T(x, x); }

static T nn_div_T(T a, T b) { return a / b; }

/* Dividing the most negative integer by -1 traps, where it should wrap. */
static bool nn_is_minus_one_T(T x) { return x <= 0 && x == (T)-1; }

static T nn_integer_div_T(T a, T b) { return nn_is_minus_one_T(b) ? nn_neg_T(a) : (T)(a / b); }

static T nn_remainder_T(T a, T b) { return fmodf(a, b); }

static T nn_integer_remainder_T(T a, T b) { return nn_is_minus_one_T(b) ? 0 : (T)(a % b); }

static T nn_modulo_T(T a, T b) {
  const T rest = nn_remainder_T(a, b);
  return rest != 0 && (rest > 0) != (b > 0) ? nn_add_T(rest, b) : rest;
}

static T nn_pow_T(T a, T b) { return powf(a, b); }

static T nn_integer_pow_T_S(T a, S b) {
  const int64_t base = (int64_t)a, exponent = (int64_t)b;
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint64_t result = 1, square = (uint64_t)base;
  for (uint64_t bits = (uint64_t)exponent; bits != 0; bits /= 2, square *= square)
    if (bits % 2 != 0) result *= square;
  return (T)result;
}

/* Unlike fmax, this keeps a NaN. */
static T nn_max_T(T a, T b) { return isnan(a) || a > b ? a : b; }

static T nn_integer_max_T(T a, T b) { return a > b ? a : b; }

/* Unlike fmin, this keeps a NaN. */
static T nn_min_T(T a, T b) { return isnan(a) || a < b ? a : b; }

static T nn_integer_min_T(T a, T b) { return a < b ? a : b; }

static T nn_second_T(T a, T b) {
  (void)a;
  return b;
}

static T nn_abs_T(T x) { return fabsf(x); }

static T nn_integer_abs_T(T x) { return x > 0 ? x : nn_neg_T(x); }

static T nn_sign_T(T x) {
  if (x > 0) return 1;
  return x == 0 || nn_is_nan_T(x) ? x : (T)-1;
}

static T nn_reciprocal_T(T x) { return 1 / x; }

static T nn_ceil_T(T x) { return ceilf(x); }

static T nn_floor_T(T x) { return floorf(x); }

static T nn_round_T(T x) { return nearbyintf(x); }

static T nn_sqrt_T(T x) { return sqrtf(x); }

static T nn_exp_T(T x) { return expf(x); }

static T nn_log_T(T x) { return logf(x); }

static T nn_erf_T(T x) { return erff(x); }

static T nn_sin_T(T x) { return sinf(x); }

static T nn_cos_T(T x) { return cosf(x); }

static T nn_tan_T(T x) { return tanf(x); }

static T nn_asin_T(T x) { return asinf(x); }

static T nn_acos_T(T x) { return acosf(x); }

static T nn_atan_T(T x) { return atanf(x); }

static T nn_sinh_T(T x) { return sinhf(x); }

static T nn_cosh_T(T x) { return coshf(x); }

static T nn_tanh_T(T x) { return tanhf(x); }

static T nn_asinh_T(T x) { return asinhf(x); }

static T nn_acosh_T(T x) { return acoshf(x); }

static T nn_atanh_T(T x) { return atanhf(x); }

static T nn_relu_T(T x) { return x <= 0 ? 0 : x; }

static T nn_leaky_relu_T(T x, T slope) { return x > 0 || x == 0 ? x : nn_mul_T(slope, x); }

static T nn_elu_T(T x, T alpha) { return x > 0 ? x : alpha * expm1f(x); }

static T nn_celu_T(T x, T alpha) { return x > 0 ? x : alpha * expm1f(x / alpha); }

static T nn_selu_T(T x, T alpha, T gamma) { return gamma * nn_elu_T(x, alpha); }

static T nn_sigmoid_T(T x) { return 1 / (1 + expf(-x)); }

static T nn_swish_T(T x, T alpha) { return x * nn_sigmoid_T(alpha * x); }

static T nn_softplus_T(T x) { return nn_relu_T(x) + log1pf(expf(-fabsf(x))); }

static T nn_softsign_T(T x) { return x / (1 + fabsf(x)); }

static T nn_mish_T(T x) { return x * tanhf(nn_softplus_T(x)); }

static T nn_gelu_T(T x) { return x * erfcf(-x * (T)0.70710678118654752) / 2; }

static T nn_tanh_gelu_T(T x) { return x * (1 + tanhf((T)0.79788456080286536 * (x + (T)0.044715 * x * x * x))) / 2; }

static T nn_clip_T(T x, T low, T high) { return nn_min_T(nn_max_T(x, low), high); }

static T nn_scale_shift_T(T x, T scale, T shift) { return x * scale + shift; }

static T nn_hard_sigmoid_T(T x, T alpha, T beta) { return nn_clip_T(alpha * x + beta, 0, 1); }

static T nn_hard_swish_T(T x) { return x * nn_clip_T(x / 6 + 0.5f, 0, 1); }

static bool nn_is_nan_T(T x) { return isnan(x); }

static bool nn_integer_is_nan_T(T x) {
  (void)x;
  return false;
}

static bool nn_is_zero_T(T x) { return x == 0; }

static bool nn_is_not_zero_T(T x) { return x != 0; }

static bool nn_equal_T(T a, T b) { return a == b; }

static bool nn_greater_T(T a, T b) { return a > b; }

static bool nn_less_T(T a, T b) { return a < b; }

static bool nn_at_least_T(T a, T b) { return a >= b; }

static bool nn_at_most_T(T a, T b) { return a <= b; }

static T nn_not_T(T x) { return (T)~x; }

static T nn_and_T(T a, T b) { return a & b; }

static T nn_or_T(T a, T b) { return a | b; }

static T nn_xor_T(T a, T b) { return a ^ b; }

static T nn_shift_left_T(T bits, T by) {
  const uint64_t places = (uint64_t)by;
  return (T)(places >= 64 ? 0 : (uint64_t)bits << places);
}

static T nn_shift_right_T(T bits, T by) {
  const uint64_t places = (uint64_t)by;
  return (T)(places >= 64 ? 0 : (uint64_t)bits >> places);
}

static R nn_cast_T_R(T x) { return (R)x; }

/* C leaves a float outside the integer's range undefined. Here it wraps as far as 64 bits reach, and NaN is 0. */
static R nn_truncate_T_R(T x) {
  if (isnan(x)) return 0;
  if (x >= 0x1p64f) return (R)UINT64_MAX;
  if (x >= 0x1p63f) return (R)(uint64_t)x;
  return (R)(int64_t)(x < -0x1p63f ? -0x1p63f : x);
}
)c"
