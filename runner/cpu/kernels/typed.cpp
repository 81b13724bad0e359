// Element-wise ops on other types than float32, such as masks and indices.
#include "runner/cpu/compiler.h"
#include "runner/cpu/runtime/blocks.h"
#include "runner/cpu/vector/halves.h"
#include "runner/cpu/vector/widest.h"

namespace nncv::cpu {
namespace {

using Flag = uint8_t;

// The compiler vectorizes the loops whose steps it can see.
void with_steps(int64_t a_step, int64_t b_step, const auto& loop) {
  constexpr std::integral_constant<int64_t, 0> stays;
  constexpr std::integral_constant<int64_t, 1> moves;
  if (a_step == 1 && b_step == 1) return loop(moves, moves);
  if (a_step == 1 && b_step == 0) return loop(moves, stays);
  if (a_step == 0 && b_step == 1) return loop(stays, moves);
  loop(a_step, b_step);
}

template <class Y, class X, auto function>
void combine_block(const Blocks::Block& block) {
  for (int64_t row = 0, count = block.columns; row < block.rows; ++row) {
    Y* __restrict y = block.row<Y>(0, row);
    const X *a = block.row<X>(1, row), *b = block.row<X>(2, row);
    with_steps(block.step(1), block.step(2), [=](auto a_step, auto b_step) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number.
      for (int64_t k = 0; k < count; ++k) y[k] = static_cast<Y>(function(a[k * a_step], b[k * b_step]));
    });
  }
}

/// The result has no gaps, so that its elements are neighbours within a block's rows.
bool add_loop(Compiler& compiler, const Node& node, const Values& inputs, void (*work)(const Blocks::Block&)) {
  const Ints extents = node.outputs[0].extents();
  const Views operands = mapped(inputs, [&](const Value& input) { return compiler.view(input).broadcast(extents); });
  const Views views = concat({compiler.output(node.outputs[0], prevailing_order(operands))}, operands);
  compiler.add_step("loop", views, [blocks = Blocks(views), work] { blocks.for_each(2, work); });
  return true;
}

/// An op with one input gets it twice.
template <class Y, class X, auto function>
bool combine(Compiler& compiler, const Node& node) {
  return add_loop(compiler, node, {node.inputs.front(), node.inputs.back()},
                  vector::widest<combine_block<Y, X, function>, Blocks::Block>());
}

template <auto function>
bool compare(Compiler& compiler, const Node& node) {
  switch (node.inputs[0].dtype()) {
    case DType::float32: return combine<Flag, float, function>(compiler, node);
    case DType::int32: return combine<Flag, int32_t, function>(compiler, node);
    case DType::int64: return combine<Flag, int64_t, function>(compiler, node);
    default: return false;
  }
}

template <auto function>
bool on_integers(Compiler& compiler, const Node& node) {
  switch (node.inputs[0].dtype()) {
    case DType::int32: return combine<int32_t, int32_t, function>(compiler, node);
    case DType::int64: return combine<int64_t, int64_t, function>(compiler, node);
    default: return false;
  }
}

constexpr auto itself = [](auto x, auto) { return x; };
constexpr auto is_set = [](auto x, auto) { return x != 0; };
// As the reference does it: beyond 63 bits it wraps, and beyond 64 it stops.
constexpr auto truncated = [](float x, float) {
  const float wrapped = x >= 0x1p63F ? x - 0x1p64F : std::max(x, -0x1p63F);
  return static_cast<int64_t>(x >= 0x1p64F ? -1 : (std::isnan(x) ? 0 : wrapped));
};
constexpr auto from_bfloat16 = [](uint16_t bits, uint16_t) { return std::bit_cast<float>(uint32_t{bits} << 16); };
constexpr auto to_bfloat16 = [](float x, float) {
  const auto bits = std::bit_cast<uint32_t>(x);
  return (std::isnan(x) ? bits | 0x400000 : bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
};

template <class X, class Y, void (*convert)(const X*, int64_t, Y*)>
bool cast_halves(Compiler& compiler, const Node& node) {
  const Ints order = compiler.view(node.inputs[0]).order();
  const View x = compiler.dense(node.inputs[0], order), y = compiler.output(node.outputs[0], order);
  compiler.add_step("loop", {x, y}, [x, y, count = x.count()] {
    parallel_for(count, 1,
                 [&](int64_t begin, int64_t end) { convert(x.data<X>() + begin, end - begin, y.data<Y>() + begin); });
  });
  return true;
}

// Only conversions in which C++ and the reference agree on every value.
bool cast(Compiler& compiler, const Node& node) {
  using enum DType;
  static const std::map<std::pair<DType, DType>, bool (*)(Compiler&, const Node&)> conversions = {
      {{boolean, float32}, combine<float, Flag, is_set>},
      {{boolean, int64}, combine<int64_t, Flag, is_set>},
      {{uint8, float32}, combine<float, uint8_t, itself>},
      {{int8, float32}, combine<float, int8_t, itself>},
      {{int32, float32}, combine<float, int32_t, itself>},
      {{int32, int64}, combine<int64_t, int32_t, itself>},
      {{int64, float32}, combine<float, int64_t, itself>},
      {{int64, int32}, combine<int32_t, int64_t, itself>},
      {{float32, int64}, combine<int64_t, float, truncated>},
      {{float32, int32}, combine<int32_t, float, truncated>},
      {{float32, int8}, combine<int8_t, float, truncated>},
      {{float32, uint8}, combine<uint8_t, float, truncated>},
      {{uint8, int32}, combine<int32_t, uint8_t, itself>},
      {{int8, int32}, combine<int32_t, int8_t, itself>},
      {{bfloat16, float32}, combine<float, uint16_t, from_bfloat16>},
      {{float32, bfloat16}, combine<uint16_t, float, to_bfloat16>},
      {{float32, boolean}, combine<Flag, float, is_set>},
      {{boolean, int32}, combine<int32_t, Flag, is_set>},
      {{int64, boolean}, combine<Flag, int64_t, is_set>},
      {{float16, float32}, cast_halves<uint16_t, float, vector::widen>},
      {{float32, float16}, cast_halves<float, uint16_t, vector::narrow>},
      {{float64, float32}, combine<float, double, itself>},
  };
  const Value &x = node.inputs[0], &y = node.outputs[0];
  if (x.dtype() == y.dtype()) {
    compiler.bind(y, compiler.view(x));
    return true;
  }
  const auto found = conversions.find({x.dtype(), y.dtype()});
  return found != conversions.end() && found->second(compiler, node);
}

template <class T>
void choose(const Blocks::Block& block) {
  const int64_t condition_step = block.step(1), a_step = block.step(2), b_step = block.step(3);
  for (int64_t row = 0, count = block.columns; row < block.rows; ++row) {
    T* __restrict y = block.row<T>(0, row);
    const Flag* condition = block.row<Flag>(1, row);
    const T *a = block.row<T>(2, row), *b = block.row<T>(3, row);
    with_steps(a_step, b_step, [=](auto a_moves, auto b_moves) {
      const auto pick = [=](Flag is_set, int64_t k) {
        const T yes = a[k * a_moves], no = b[k * b_moves];
        y[k] = is_set != 0 ? yes : no;
      };
      if (condition_step == 1)
        for (int64_t k = 0; k < count; ++k) pick(condition[k], k);
      else
        for (int64_t k = 0; k < count; ++k) pick(condition[k * condition_step], k);
    });
  }
}

bool where(Compiler& compiler, const Node& node) {
  switch (size_of(node.outputs[0].dtype())) {
    case 1: return add_loop(compiler, node, node.inputs, vector::widest<choose<uint8_t>, Blocks::Block>());
    case 2: return add_loop(compiler, node, node.inputs, vector::widest<choose<uint16_t>, Blocks::Block>());
    case 4: return add_loop(compiler, node, node.inputs, vector::widest<choose<uint32_t>, Blocks::Block>());
    case 8: return add_loop(compiler, node, node.inputs, vector::widest<choose<uint64_t>, Blocks::Block>());
    default: return false;
  }
}

// Vectors cannot divide integers, but doubles do it exactly for all but huge ones.
template <class T, bool gives_remainder>
void divide_block(const Blocks::Block& block) {
  static constexpr auto result = [](T x, T divisor, T quotient) -> T {
    const T rest = x - (quotient * divisor);
    return gives_remainder ? rest + (rest < 0 ? divisor : 0) : quotient;
  };
  int64_t bits = 0;
  for (int64_t row = 0; row < block.rows; ++row) {
    const T* x = block.row<T>(1, row);
    with_steps(block.step(1), 0, [&](auto step, auto) {
      for (int64_t k = 0; k < block.columns; ++k) bits |= x[k * step] < 0 ? ~x[k * step] : x[k * step];
    });
  }
  if (bits >> 52 != 0)
    return combine_block<T, T, [](T x, T divisor) { return result(x, divisor, x / divisor); }>(block);
  combine_block<T, T, [](T x, T divisor) {
    return result(x, divisor, static_cast<T>(static_cast<double>(x) / static_cast<double>(divisor)));
  }>(block);
}

/// Any other divisor could be one that fails.
template <bool gives_remainder>
bool by_positive_integer(Compiler& compiler, const Node& node) {
  const Tensor* divisor = node.inputs[1].known();
  const DType dtype = node.outputs[0].dtype();
  if (divisor == nullptr || (dtype != DType::int32 && dtype != DType::int64) ||
      std::ranges::min(divisor->integers()) <= 0)
    return false;
  if (AttributeReader(node.attributes).flag("fmod", false)) return false;
  return add_loop(compiler, node, node.inputs,
                  dtype == DType::int32 ? vector::widest<divide_block<int32_t, gives_remainder>, Blocks::Block>()
                                        : vector::widest<divide_block<int64_t, gives_remainder>, Blocks::Block>());
}

bool is_nan(Compiler& compiler, const Node& node) {
  return node.inputs[0].dtype() == DType::float32 && combine<Flag, float, std::not_equal_to{}>(compiler, node);
}

}  // namespace

Kernels typed() {
  return {
      {"Add", on_integers<std::plus{}>, true},
      {"Sub", on_integers<std::minus{}>, true},
      {"Mul", on_integers<std::multiplies{}>, true},
      {"Div", by_positive_integer<false>, true},
      {"Mod", by_positive_integer<true>, true},
      {"And", combine<Flag, Flag, std::logical_and{}>, true},
      {"Or", combine<Flag, Flag, std::logical_or{}>, true},
      {"Not", combine<Flag, Flag, [](Flag x, Flag) { return x == 0; }>, true},
      {"Equal", compare<std::equal_to{}>, true},
      {"Greater", compare<std::greater{}>, true},
      {"GreaterOrEqual", compare<std::greater_equal{}>, true},
      {"Less", compare<std::less{}>, true},
      {"LessOrEqual", compare<std::less_equal{}>, true},
      {"IsNaN", is_nan, true},
      {"Cast", cast, true},
      {"Where", where, true},
  };
}

}  // namespace nncv::cpu
