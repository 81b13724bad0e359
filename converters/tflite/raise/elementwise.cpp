#include <numbers>

#include "converters/tflite/raise/raiser.h"

namespace nncv::tflite::rules {
namespace {

using Single = std::function<Value(Raiser&)>;

/// The operands' shapes, with each run of axes as one along which they all broadcast alike.
std::vector<Shape> merged_shapes(const Values& operands, const Shape& result) {
  std::vector<Shape> merged(operands.size());
  std::vector<bool> last_spread;
  for (int64_t axis = -std::ssize(result); axis < 0; ++axis) {
    const Dim& size = result[result.size() + axis];
    const Shape sizes = mapped(operands, [&](const Value& x) { return -axis <= x.rank() ? x.dim(axis) : Dim(1); });
    if (size == 1) continue;
    const bool is_clear = std::ranges::all_of(sizes, [&](const Dim& own) { return own == 1 || own == size; });
    const std::vector<bool> spread =
        is_clear ? mapped(sizes, [](const Dim& own) { return own == 1; }) : std::vector<bool>();
    const bool joins = is_clear && spread == last_spread;
    last_spread = spread;
    for (size_t k = 0; k < sizes.size(); ++k) {
      if (joins)
        merged[k].back() = merged[k].back() * sizes[k];
      else
        merged[k].push_back(sizes[k]);
    }
  }
  return merged;
}

Value broadcasting(Raiser& op, const std::string& name, Values operands) {
  const Value y = op.output();
  if (!y.has_shape() || y.rank() <= usual_rank) return op.give(name, operands);
  std::vector<Shape> shapes = merged_shapes(operands, y.shape());
  const bool takes_more = name == "ADD" || name == "SUB" || name == "MUL" || name == "DIV";
  if (takes_more && y.rank() <= highest_rank && (!y.type().is_fixed() || std::ssize(shapes[0]) > usual_rank))
    return op.give(name, operands);
  if (std::ssize(shapes[0]) > usual_rank) {
    for (Value& x : operands) x = op.expand(x, y.shape());
    shapes.assign(operands.size(), {product(y.shape())});
  }
  Shape shape(shapes[0].size(), 1);
  for (const auto [x, own] : std::views::zip(operands, shapes)) {
    x = op.reshape(x, own);
    std::ranges::transform(shape, own, shape.begin(), [](const Dim& a, const Dim& b) { return a == 1 ? b : a; });
  }
  return op.reshape(op.write(name, operands, {}, {y.dtype(), shape}), y.shape());
}

Single combining(const std::string& name) {
  return [=](Raiser& op) { return broadcasting(op, name, op.node().inputs); };
}

Single mapping(const std::string& name) {
  return [=](Raiser& op) { return op.give(name, {op.input(0)}); };
}

Single extreme(const std::string& name) {
  return [=](Raiser& op) {
    const Values& inputs = op.node().inputs;
    if (inputs.size() == 2) return broadcasting(op, name, inputs);
    return std::ranges::fold_left(drop(inputs, 1), inputs[0],
                                  [&](const Value& a, const Value& b) { return op.binary(op.node().op, a, b); });
  };
}

Value power(Raiser& op) {
  const Value x = op.input(0), exponent = op.input(1);
  if (exponent.known() != nullptr && exponent.known()->count() == 1 && exponent.rank() <= x.rank() &&
      exponent.known()->real() == 2)
    return op.mul(x, x);
  op.require(x.dtype() == DType::float32 && exponent.dtype() == DType::float32, "of integers");
  return broadcasting(op, "POW", {x, exponent});
}

Value remainder(Raiser& op) {
  if (!op.flag("fmod")) return broadcasting(op, "FLOOR_MOD", op.node().inputs);
  const Value rest = op.binary("Mod", op.emit("Abs", {op.input(0)}), op.emit("Abs", {op.input(1)}));
  return op.mul(op.emit("Sign", {op.input(0)}), rest);
}

Value magnitude(Raiser& op) {
  const Value x = op.input(0);
  return is_float(x.dtype()) ? op.give("ABS", {x}) : op.binary("Max", x, op.emit("Neg", {x}));
}

Value sign(Raiser& op) {
  const Value x = op.input(0);
  return is_float(x.dtype()) ? op.give("SIGN", {x}) : op.clip(x, -1, 1);
}

Value rectified(Raiser& op) {
  return is_float(op.input(0).dtype()) ? op.give("RELU", {op.input(0)}) : op.binary("Max", op.input(0), 0.0);
}

Value clipped(Raiser& op) {
  static const std::map<std::pair<double, double>, std::string> whole = {
      {{0, HUGE_VAL}, "RELU"}, {{0, 6}, "RELU6"}, {{-1, 1}, "RELU_N1_TO_1"}};
  const auto bound = [&](int64_t k, double absent) {
    return op.input(k) ? op.input(k).known() != nullptr ? op.known(k).real() : -absent : absent;
  };
  Value x = op.input(0);
  if (const auto found = whole.find({bound(1, -HUGE_VAL), bound(2, HUGE_VAL)});
      found != whole.end() && is_float(x.dtype()))
    return op.give(found->second, {x});
  if (op.input(1)) x = op.binary("Max", x, op.reshape(op.input(1), {}));
  return op.input(2) ? op.binary("Min", x, op.reshape(op.input(2), {})) : x;
}

// By way of RELU6, which the sum before it absorbs.
Value ramp(Raiser& op) {
  const auto slope = static_cast<float>(6 * op.real("alpha"));
  return op.mul(op.clip(op.add(slope == 1 ? op.input(0) : op.mul(op.input(0), slope), 6 * op.real("beta")), 0, 6),
                1.0 / 6);
}

Value exponential_unit(Raiser& op) {
  op.require(op.real("alpha") == 1, "with an alpha");
  return op.give("ELU", {op.input(0)});
}

Value sloped(Raiser& op) {
  op.require(op.output().rank() <= usual_rank, "with so many axes");
  return op.give("PRELU", op.node().inputs);
}

// GELU(z) / z is the normal distribution's integral. Past 8 that is 0 or 1, and near 0 it is a line.
Value error_function(Raiser& op) {
  const Value x = op.input(0), z = op.clip(op.mul(x, std::numbers::sqrt2), -8, 8);
  const Value is_small = op.binary("Less", op.emit("Abs", {x}), 1e-3);
  const Value share = op.div(op.emit("Gelu", {z}), op.where(is_small, 1.0, z));
  return op.where(is_small, op.mul(x, 2 * std::numbers::inv_sqrtpi), op.sub(op.mul(share, 2.0), 1.0));
}

Value other_leg(Raiser& op) { return op.emit("Sqrt", {op.mul(op.sub(1.0, op.input(0)), op.add(1.0, op.input(0)))}); }

// ATAN2 does not broadcast.
Value arc_tangent(Raiser& op) {
  const Value x = op.input(0);
  return op.give("ATAN2", {x, op.emit("ConstantOfShape", {op.emit("Shape", {x})},
                                      {{"value", Tensor::scalar(x.dtype(), 1).reshaped({1})}})});
}

// Half of it is taken in the exponent, so that it overflows no earlier than the result.
Value half_exponential(Raiser& op, const Value& x) { return op.emit("Exp", {op.sub(x, std::numbers::ln2)}); }

Value hyperbolic_cosine(Raiser& op) {
  return op.add(half_exponential(op, op.input(0)), half_exponential(op, op.emit("Neg", {op.input(0)})));
}

Value area_sine(Raiser& op) {
  const Value x = op.input(0), size = op.emit("Abs", {x}), scale = op.binary("Max", size, 1.0);
  const Value a = op.div(size, scale), b = op.div(1.0, scale),
              sum = op.add(a, op.emit("Sqrt", {op.add(op.mul(a, a), op.mul(b, b))}));
  return op.mul(op.emit("Sign", {x}), op.add(op.emit("Log", {scale}), op.emit("Log", {sum})));
}

Value area_cosine(Raiser& op) {
  const auto root = [&](double shift) { return op.emit("Sqrt", {op.mul(op.add(op.input(0), shift), 0.5)}); };
  return op.mul(op.emit("Log", {op.add(root(1), root(-1))}), 2.0);
}

Value area_tangent(Raiser& op) {
  return op.mul(op.emit("Log", {op.div(op.add(1.0, op.input(0)), op.sub(1.0, op.input(0)))}), 0.5);
}

Value converted(Raiser& op) {
  const Value x = op.input(0);
  op.require(x.dtype() != DType::float64 || op.output().dtype() != DType::float16, "between these types");
  return x.dtype() == op.output().dtype() ? x : op.give("CAST", {x});
}

Value coded(Raiser& op) {
  const bool quantizes = op.node().op == "QuantizeLinear";
  const Value x = op.input(0), y = op.output(), levels = quantizes ? y : x;
  op.require((quantizes ? x : y).dtype() == DType::float32 && op.input(1).dtype() == DType::float32 &&
                 bits_of(levels.dtype()) == 8 && is_integer(levels.dtype()),
             "of these types");
  const Reals scales = op.known(1).reals();
  op.require(op.integer("block_size") == 0 && (scales.size() == 1 || x.is_weight()) && std::ranges::min(scales) > 0,
             "with these scales");
  const Quantization how{scales, op.input(2) ? op.known(2).integers() : Ints(scales.size(), 0),
                         scales.size() == 1 ? 0 : op.integer("axis")};
  return op.give(quantizes ? "QUANTIZE" : "DEQUANTIZE", {x},
                 how.as_attributes(quantizes ? Quantization::Side::output : Quantization::Side::input, 0));
}

}  // namespace

RaiserRules elementwise() {
  const RaiserRule::Types truths = {DType::boolean};
  return {
      {"Abs", numbers, magnitude},
      {"Acos", floats, [](Raiser& op) { return op.give("ATAN2", {other_leg(op), op.input(0)}); }},
      {"Acosh", floats, area_cosine},
      {"Add", numbers, combining("ADD")},
      {"And", truths, combining("LOGICAL_AND")},
      {"Asin", floats, [](Raiser& op) { return op.give("ATAN2", {op.input(0), other_leg(op)}); }},
      {"Asinh", floats, area_sine},
      {"Atan", floats, arc_tangent},
      {"Atanh", floats, area_tangent},
      {"BitwiseXor", {DType::int32}, combining("BITWISE_XOR")},
      {"Cast", any_type, converted},
      {"Ceil", floats, mapping("CEIL")},
      {"Clip", numbers, clipped},
      {"Cos", floats, mapping("COS")},
      {"Cosh", floats, hyperbolic_cosine},
      {"DequantizeLinear", any_type, coded},
      {"Div", numbers, combining("DIV")},
      {"Elu", floats, exponential_unit},
      {"Equal", plain_types, combining("EQUAL")},
      {"Erf", floats, error_function},
      {"Exp", floats, mapping("EXP")},
      {"Floor", floats, mapping("FLOOR")},
      {"Gelu", floats,
       [](Raiser& op) { return op.give("GELU", {op.input(0)}, {{"approximate", op.text("approximate") == "tanh"}}); }},
      {"Greater", numbers, combining("GREATER")},
      {"GreaterOrEqual", numbers, combining("GREATER_EQUAL")},
      {"HardSigmoid", floats, ramp},
      {"HardSwish", floats, mapping("HARD_SWISH")},
      {"IsNaN", floats, [](Raiser& op) { return broadcasting(op, "NOT_EQUAL", {op.input(0), op.input(0)}); }},
      {"LeakyRelu", floats, [](Raiser& op) { return op.give("LEAKY_RELU", {op.input(0)}, {op.at("alpha")}); }},
      {"Less", numbers, combining("LESS")},
      {"LessOrEqual", numbers, combining("LESS_EQUAL")},
      {"Log", floats, mapping("LOG")},
      {"Max", numbers, extreme("MAXIMUM")},
      {"Min", numbers, extreme("MINIMUM")},
      {"Mod", numbers, remainder},
      {"Mul", numbers, combining("MUL")},
      {"Neg", numbers, mapping("NEG")},
      {"Not", truths, mapping("LOGICAL_NOT")},
      {"Or", truths, combining("LOGICAL_OR")},
      {"PRelu", floats, sloped},
      {"Pow", numbers, power},
      {"QuantizeLinear", floats, coded},
      {"Reciprocal", floats, [](Raiser& op) { return op.div(1.0, op.input(0)); }},
      {"Relu", numbers, rectified},
      {"Round", floats, mapping("ROUND")},
      {"Sigmoid", floats, mapping("LOGISTIC")},
      {"Sign", numbers, sign},
      {"Sin", floats, mapping("SIN")},
      {"Sinh", floats, [](Raiser& op) { return op.mul(op.emit("Tanh", {op.input(0)}), hyperbolic_cosine(op)); }},
      {"Sqrt", floats, mapping("SQRT")},
      {"Sub", numbers, combining("SUB")},
      {"Tanh", floats, mapping("TANH")},
      {"Where", plain_types, combining("SELECT_V2")},
      {"Xor", truths, combining("NOT_EQUAL")},
  };
}

}  // namespace nncv::tflite::rules
