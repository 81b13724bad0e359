// Tests of whole tensors, and of closeness.
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

Value holds_everywhere(Emitter& op, const Value& truths) {
  return op.emit("Not", {is_any(op, op.emit("Not", {op.flattened(truths)}), {0})});
}

// Shapes that differ are no fault, so only as many elements are compared as both have.
Value equal_all(Lowering& op) {
  const Value x = op.input("X"), y = op.input("Y");
  if (x.rank() != y.rank()) return scalar(DType::boolean, 0);
  const Dim count = min(product(x.shape()), product(y.shape()));
  const auto start_of = [&](const Value& z) { return op.slice(op.flattened(z), 0, 0, count); };
  const Values truths = {op.binary("Equal", op.sizes(x.shape()), op.sizes(y.shape())),
                         op.binary("Equal", start_of(x), start_of(y))};
  return holds_everywhere(op, op.concat(truths, 0));
}

Value is_empty(Lowering& op) { return op.binary("Equal", op.emit("Size", {op.input("X")}), 0.0); }

// ProgramDesc holds a tolerance as a text.
Value tolerance(Lowering& op, const char* attribute, const char* slot, DType dtype, double absent) {
  if (op.has(attribute) && !op.optional_input(slot) && std::holds_alternative<std::string>(op.at(attribute).content))
    return scalar(dtype, std::strtod(op.text(attribute).c_str(), nullptr));
  return Argument{op, attribute, {slot}}.scalar(dtype, absent);
}

Value is_close(Lowering& op) {
  const DType dtype = op.input("Input").dtype() == DType::float32 ? DType::float32 : DType::float64;
  const Value x = op.cast(op.input("Input"), dtype), y = op.cast(op.input("Other"), dtype);
  const Value allowed = op.add(tolerance(op, "atol", "Atol", dtype, 1e-8),
                               op.mul(tolerance(op, "rtol", "Rtol", dtype, 1e-5), op.emit("Abs", {y})));
  const Value is_near =
      op.emit("Or", {op.binary("Equal", x, y), op.binary("LessOrEqual", op.emit("Abs", {op.sub(x, y)}), allowed)});
  const Value are_nan = op.emit("And", {op.emit("IsNaN", {x}), op.emit("IsNaN", {y})});
  return op.flag("equal_nan", false) ? op.emit("Or", {is_near, are_nan}) : is_near;
}

Value all_close(Lowering& op) { return holds_everywhere(op, is_close(op)); }

}  // namespace

Definitions comparisons() {
  return {
      {"allclose", "Input Other Rtol Atol", result<all_close>},
      {"equal_all", "X Y", result<equal_all>},
      {"is_empty", "X", result<is_empty>},
      {"isclose", "Input Other Rtol Atol", result<is_close>},
  };
}

}  // namespace nncv::paddle
