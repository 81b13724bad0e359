// Element-wise ops on other types than float32, such as masks and indices.
#include "runner/cpu/compiler.h"
#include "runner/cpu/quantized.h"
#include "runner/cpu/runtime/blocks.h"
#include "runner/cpu/vector/halves.h"

namespace nncv::cpu {
namespace {

using Flag = uint8_t;

template <class Y, class A, class B>
void combine_block(const Blocks::Block& block, auto function) {
  for (int64_t row = 0, count = block.columns; row < block.rows; ++row) {
    Y* __restrict y = block.row<Y>(0, row);
    const A* a = block.row<A>(1, row);
    const B* b = block.row<B>(2, row);
    // The compiler vectorizes the loops whose steps it can see.
    const auto loop = [=](auto a_step, auto b_step) {
      for (int64_t k = 0; k < count; ++k) y[k] = static_cast<Y>(function(a[k * a_step], b[k * b_step]));
    };
    constexpr std::integral_constant<int64_t, 0> stays;
    constexpr std::integral_constant<int64_t, 1> moves;
    const int64_t a_step = block.step(1), b_step = block.step(2);
    if (a_step == 1 && b_step == 1)
      loop(moves, moves);
    else if (a_step == 1 && b_step == 0)
      loop(moves, stays);
    else if (a_step == 0 && b_step == 1)
      loop(stays, moves);
    else
      loop(a_step, b_step);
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
                  [](const Blocks::Block& block) { combine_block<Y, X, X>(block, function); });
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
constexpr auto whole = [](float x, float) { return static_cast<int32_t>(std::isnan(x) ? 0 : x); };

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
      {{int64, boolean}, combine<Flag, int64_t, is_set>},
      {{float16, float32}, cast_halves<uint16_t, float, vector::widen>},
      {{float32, float16}, cast_halves<float, uint16_t, vector::narrow>},
      {{float64, float32}, combine<float, double, itself>},
  };
  const Value &x = node.inputs[0], &y = node.outputs[0];
  if (x.dtype() == float32 && AttributeReader(node.attributes).has(holds_integers))
    return (y.dtype() == int32 ? combine<int32_t, float, whole> : combine<uint8_t, float, whole>)(compiler, node);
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
    T* y = block.row<T>(0, row);
    const Flag* condition = block.row<Flag>(1, row);
    const T *a = block.row<T>(2, row), *b = block.row<T>(3, row);
    for (int64_t k = 0; k < count; ++k)
      y[k] = *(condition[k * condition_step] != 0 ? a + (k * a_step) : b + (k * b_step));
  }
}

bool where(Compiler& compiler, const Node& node) {
  switch (node.outputs[0].dtype()) {
    case DType::float32: return add_loop(compiler, node, node.inputs, choose<float>);
    case DType::int64: return add_loop(compiler, node, node.inputs, choose<int64_t>);
    default: return false;
  }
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
