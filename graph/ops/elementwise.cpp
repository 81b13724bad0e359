// Ops that work on each element by itself. Those that shape arithmetic uses also follow symbolic elements.
#include <cmath>

#include "graph/ops/families.h"

namespace nncv::ops {
namespace {

using Followed = std::optional<Dim>;

// Narrower types could wrap or round a size.
bool holds_sizes(DType dtype) {
  return dtype == DType::boolean || (bits_of(dtype) >= 32 && (is_integer(dtype) || is_float(dtype)));
}

/// Broadcasts, and combines the inputs' elements from left to right. A lone input is combined with 0.
template <Followed (*combine)(const Dim&, const Dim&, DType)>
void following(Inference& in) {
  broadcast_shapes(in);
  const Value& output = in.node().outputs[0];
  const auto is_symbolic = [](const Value& input) { return input.known() == nullptr && input.elements(); };
  if (!std::ranges::any_of(in.node().inputs, is_symbolic) || !holds_sizes(in.input(0).dtype())) return;
  if (!output.type().is_fixed() || product(output.extents()) > Value::small) return;

  std::vector<std::vector<Dim>> operands;
  for (const Value& input : in.node().inputs) {
    const auto elements = input.elements();
    if (!elements) return;
    operands.push_back(
        picked(*elements, strided_positions(output.extents(), broadcast_strides(input.extents(), output.rank()))));
  }
  std::vector<Dim> results = operands[0];
  if (operands.size() == 1) operands.emplace_back(results.size(), 0);
  for (const std::vector<Dim>& operand : drop(operands, 1)) {
    for (size_t k = 0; k < results.size(); ++k) {
      const Followed result = combine(results[k], operand[k], in.input(0).dtype());
      if (!result && !is_integer(output.dtype())) return;
      results[k] = result ? *result : Dim::unknown_integer();
    }
  }
  in.set_elements(0, results);
}

template <Followed (*combine)(const Dim&, const Dim&, DType)>
void following_many(Inference& in) {
  in.input_count() == 1 ? same_shape(in) : following<combine>(in);
}

Followed sum(const Dim& a, const Dim& b, DType) { return a + b; }
Followed difference(const Dim& a, const Dim& b, DType) { return a - b; }
Followed times(const Dim& a, const Dim& b, DType) { return a * b; }
Followed negated(const Dim& a, const Dim&, DType) { return -a; }
Followed unchanged(const Dim& a, const Dim&, DType) { return a; }
Followed magnitude(const Dim& a, const Dim&, DType) { return max(a, -a); }
Followed least(const Dim& a, const Dim& b, DType) { return min(a, b); }
Followed greatest(const Dim& a, const Dim& b, DType) { return max(a, b); }

bool floors_as_it_truncates(const Dim& a, const Dim& b) { return a.bounds().low >= 0 && b.bounds().low >= 0 && b != 0; }

Followed quotient(const Dim& a, const Dim& b, DType dtype) {
  return is_integer(dtype) && floors_as_it_truncates(a, b) ? floor_div(a, b) : exact_div(a, b);
}

Followed remainder(const Dim& a, const Dim& b, DType) {
  return floors_as_it_truncates(a, b) ? Followed(a - (floor_div(a, b) * b)) : std::nullopt;
}

// Comparisons pick branches, so unlike sizes they must come out right for an empty input too.
Followed is_less(const Dim& a, const Dim& b, DType) {
  if (a.is_constant() && b.is_constant()) return a.value() < b.value();
  const Interval gap = (b - a).bounds(0);
  if (gap.low > 0) return 1;
  return gap.high <= 0 ? Followed(0) : std::nullopt;
}

Followed is_greater(const Dim& a, const Dim& b, DType dtype) { return is_less(b, a, dtype); }
Followed is_at_most(const Dim& a, const Dim& b, DType dtype) { return is_less(a, b + 1, dtype); }
Followed is_at_least(const Dim& a, const Dim& b, DType dtype) { return is_at_most(b, a, dtype); }

Followed is_equal(const Dim& a, const Dim& b, DType dtype) {
  if (a == b) return 1;
  return is_less(a, b, dtype) == 1 || is_less(b, a, dtype) == 1 ? Followed(0) : std::nullopt;
}

void cast(Inference& in) {
  const DType to = dtype_numbered(in.integer("to"));
  if (to == DType::undefined) fail(code::bad_attribute, "the type to cast to is undefined");
  in.one_of("round_mode", {"up", "down", "nearest"});
  in.set_dtype(0, to);
  const bool keeps_sizes = to != DType::boolean && holds_sizes(to);
  keeps_sizes ? following<unchanged>(in) : same_shape(in);
}

void bit_cast(Inference& in) {
  const DType from = in.input(0).dtype(), to = dtype_numbered(in.integer("to"));
  if (bits_of(from) != bits_of(to) || from == DType::string || to == DType::undefined)
    fail(code::type_mismatch, "the bits of {} cannot be read as {}", from, to);
  in.set_dtype(0, to);
  same_shape(in);
}

void clip(Inference& in) {
  same_shape(in);
  for (const int64_t k : {1, 2})
    if (in.input(k)) std::ignore = in.element(k);
}

void prelu(Inference& in) {
  same_shape(in);
  in.expect_broadcasts_to(1, in.shape(0), "the slope");
}

void gelu(Inference& in) {
  in.one_of("approximate", {"none", "tanh"});
  same_shape(in);
}

void bit_shift(Inference& in) {
  in.one_of("direction", {"LEFT", "RIGHT"});
  broadcast_shapes(in);
}

double setting(const Node& node, std::string_view name) { return AttributeReader(node.attributes).real(name); }

Kinks as_kind(Kink::Kind kind, Kinks found) {
  for (Kink& kink : found) kink.kind = kind;
  return found;
}
Kinks as_points(Kinks found) { return as_kind(Kink::Kind::point, std::move(found)); }
Kinks from_zero(const Node& node) { return as_kind(Kink::Kind::edge, kinks::at_zero(node)); }

Kinks at_alpha(const Node& node) { return kinks::at(node, {setting(node, "alpha")}); }
Kinks at_lambda(const Node& node) { return kinks::at(node, {-setting(node, "lambd"), setting(node, "lambd")}); }
Kinks at_three(const Node& node) { return kinks::at(node, {-3, 3}); }
Kinks at_ends_of_ramp(const Node& node) {
  const double slope = setting(node, "alpha"), offset = setting(node, "beta");
  return kinks::at(node, {-offset / slope, (1 - offset) / slope});
}
Kinks at_nan(const Node& node) { return as_points(kinks::at(node, {NAN})); }
Kinks at_infinity(const Node& node) { return as_points(kinks::at(node, {-HUGE_VAL, HUGE_VAL})); }
// Only NaN differs from itself.
Kinks where_equal(const Node& node) {
  return node.inputs[0] == node.inputs[1] ? at_nan(node) : as_points(kinks::at_operands(node));
}

}  // namespace

Ops elementwise() {
  using enum Trait;
  using kinks::at_operands, kinks::at_zero;
  Ops ops = {
      Op{"Abs", "number -> number", following<magnitude>, {}, exact}.bending(at_zero),
      {"Neg", "number -> number", following<negated>, {}, exact},
      Op{"Sign", "number -> number", same_shape, {}, exact}.bending(at_zero),
      {"Ceil", "float -> float", following<unchanged>, {}, exact},
      {"Floor", "float -> float", following<unchanged>, {}, exact},
      {"Round", "float -> float", following<unchanged>, {}, exact},
      {"Erf", "number -> number", same_shape, {}, approximates},
      Op{"Log", "float -> float", same_shape, {}, approximates}.bending(from_zero),
      Op{"Sqrt", "float -> float", same_shape}.bending(from_zero),
      Op{"IsInf", "float -> bool", same_shape, {{"detect_negative", 1}, {"detect_positive", 1}}}.bending(at_infinity),
      Op{"IsNaN", "float -> bool", same_shape}.bending(at_nan),
      {"Cast", "any -> _", cast, {{"to"}, {"saturate", 1}, {"round_mode", "up"}}},
      {"BitCast", "any -> _", bit_cast, {{"to"}}, exact},

      Op{"Celu", "float -> float", same_shape, {{"alpha", 1.0}}, approximates}.bending(at_zero),
      Op{"Clip", "number number? number? -> number", clip, {}, exact}.bending(at_operands),
      Op{"Elu", "float -> float", same_shape, {{"alpha", 1.0}}, approximates}.bending(at_zero),
      {"Gelu", "float -> float", gelu, {{"approximate", "none"}}, approximates},
      Op{"HardSigmoid", "float -> float", same_shape, {{"alpha", 0.2F}, {"beta", 0.5}}, approximates}.bending(
          at_ends_of_ramp),
      Op{"HardSwish", "float -> float", same_shape, {}, approximates}.bending(at_three),
      Op{"LeakyRelu", "float -> float", same_shape, {{"alpha", 0.01F}}}.bending(at_zero),
      Op{"PRelu", "number number -> number", prelu}.bending(at_zero),
      Op{"Relu", "number -> number", same_shape, {}, exact}.bending(at_zero),
      Op{"Selu", "float -> float", same_shape, {{"alpha", 1.67326324F}, {"gamma", 1.05070099F}}, approximates}.bending(
          at_zero),
      Op{"Shrink", "number -> number", same_shape, {{"bias", 0.0}, {"lambd", 0.5}}}.bending(at_lambda),
      {"Swish", "float -> float", same_shape, {{"alpha", 1.0}}, approximates},
      Op{"ThresholdedRelu", "float -> float", same_shape, {{"alpha", 1.0}}, exact}.bending(at_alpha),

      {"Add", "number number -> number", following<sum>},
      {"Sub", "number number -> number", following<difference>},
      {"Mul", "number number -> number", following<times>},
      {"Div", "number number -> number", following<quotient>},
      {"Mod", "number number -> number", following<remainder>, {{"fmod", 0}}},
      {"Pow", "number number2 -> number", broadcast_shapes},
      Op{"Max", "number+ -> number", following_many<greatest>, {}, exact}.bending(at_operands),
      Op{"Min", "number+ -> number", following_many<least>, {}, exact}.bending(at_operands),

      Op{"Equal", "any any -> bool", following<is_equal>}.bending(where_equal),
      Op{"Greater", "number number -> bool", following<is_greater>}.bending(at_operands),
      Op{"GreaterOrEqual", "number number -> bool", following<is_at_least>}.bending(at_operands),
      Op{"Less", "number number -> bool", following<is_less>}.bending(at_operands),
      Op{"LessOrEqual", "number number -> bool", following<is_at_most>}.bending(at_operands),
      {"Where", "bool any any -> any", broadcast_shapes, {}, moves_data},

      {"Not", "bool -> bool", same_shape},
      {"BitwiseNot", "integer -> integer", same_shape},
      {"BitShift", "integer integer -> integer", bit_shift, {{"direction"}}},
  };
  for (const auto* name : {"Cosh", "Exp", "Reciprocal", "Softsign"})
    ops.push_back({name, "float -> float", same_shape});
  for (const auto* name : {"Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Cos", "Mish", "Sigmoid", "Sin", "Sinh",
                           "Softplus", "Tan", "Tanh"})
    ops.push_back({name, "float -> float", same_shape, {}, approximates});
  for (const auto* name : {"And", "Or", "Xor"}) ops.push_back({name, "bool bool -> bool", broadcast_shapes});
  for (const auto* name : {"BitwiseAnd", "BitwiseOr", "BitwiseXor"})
    ops.push_back({name, "integer integer -> integer", broadcast_shapes});
  return declaring(Trait::elementwise, mixes::nothing, std::move(ops));
}

}  // namespace nncv::ops
