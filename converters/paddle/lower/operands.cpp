#include <numbers>
#include <ranges>

#include "converters/paddle/lower/families.h"
#include "formats/paddle/paddle.h"

namespace nncv::paddle {
namespace {

Value as_list(Emitter& op, const Value& x, DType dtype) {
  const Value list = op.flattened(x);
  return list.known() == nullptr ? op.cast(list, dtype) : constant(list.known()->cast(dtype));
}

const Tensor& constant_contents(const Value& value, const std::string& attribute) {
  if (value.known() != nullptr) return *value.known();
  fail(value.elements() ? code::needs_shape : code::unsupported, "\"{}\" must be constant, but is computed", attribute);
}

}  // namespace

Value Argument::list(DType dtype) const {
  op.ignore({attribute});
  for (const std::string& slot : concat({attribute}, slots)) {
    const Values parts = mapped(op.inputs(slot), [&](const Value& part) { return as_list(op, part, dtype); });
    if (!parts.empty()) return as_list(op, op.concat(parts, 0), dtype);
  }
  if (!op.has(attribute)) return {};
  const Attribute::Content& content = op.at(attribute).content;
  if (std::holds_alternative<int64_t>(content) || std::holds_alternative<Ints>(content))
    return constant(Tensor::list(op.integers(attribute)).cast(dtype));
  const Reals reals = op.reals(attribute);
  return constant(Tensor::of(dtype, {std::ssize(reals)}, reals));
}

Value Argument::scalar(DType dtype, double absent) const {
  const Value given = list(dtype);
  return given ? only_element(op, given) : nncv::scalar(dtype, absent);
}

// Sizes that are computed become those of a tensor, which is where a later rule can find them.
Shape Argument::shape() const {
  const Value given = list();
  if (!given) return {};
  return given.known() != nullptr ? to_shape(given.known()->integers()) : op.emit("ConstantOfShape", {given}).shape();
}

Ints Argument::integers(const Ints& absent) const {
  const Value given = list();
  return given ? constant_contents(given, attribute).integers() : absent;
}

int64_t Argument::integer(int64_t absent) const {
  return constant_contents(scalar(DType::int64, absent), attribute).integer();
}
double Argument::real(double absent) const {
  return constant_contents(scalar(DType::float64, absent), attribute).real();
}

DType dtype_of(const Lowering& op, std::string_view attribute, DType absent) {
  const int64_t number = op.integer(attribute, -1);
  if (number == -1) return absent;
  const DType dtype = element_type_numbered(number);
  if (dtype == DType::undefined)
    fail(code::bad_attribute, "the attribute \"{}\" is {}, which is no element type", attribute, number);
  return dtype;
}

void set_result(Lowering& op, const Value& value) {
  const std::string slot = find_definition(op.node().op)->output_slots().front();
  const Values declared = op.declared(slot);
  const bool is_listed = value.type().shape == Shape{} && !declared.empty() && declared[0].type().shape == Shape{1};
  op.set_output(slot, is_listed ? op.reshape(value, {1}) : value);
}

Value stored_values(Lowering& op, DType dtype) {
  Value values = constant(Tensor(dtype));
  for (const auto* name :
       {"values", "bool_values", "fp16_values", "fp32_values", "fp64_values", "int32_values", "int64_values"})
    if (const Value list = Argument{op, name}.list(dtype); list && list.dim(0) != 0) values = list;
  return constant(values.known()->reshaped(op.integers("shape")));
}

Value only_element(Emitter& op, const Value& x) { return op.reshape(x, {}); }

Value floats(const Ints& extents, const Reals& values) { return constant(Tensor::of(DType::float32, extents, values)); }

// The nodes are added only for their shape rule's answer, and are pruned.
Shape common_shape(Emitter& op, const Values& values) {
  return op.emit("Max", mapped(values, [&](const Value& value) { return op.cast(value, DType::int64); })).shape();
}

Value input_of_rank(const Lowering& op, std::string_view slot, int64_t rank) {
  Value x = op.input(slot);
  if (x.rank() != rank) fail(code::shape_mismatch, "the input {} is {}, but must have rank {}", slot, x.shape(), rank);
  return x;
}

Value count_of(Emitter& op, const Value& truths, const Ints& axes, DType dtype) {
  return op.reduce("ReduceSum", op.cast(truths, dtype), axes, false);
}

Value is_any(Emitter& op, const Value& truths, const Ints& axes) {
  return op.binary("Greater", count_of(op, truths, axes), 0.0);
}

Values sorted(Emitter& op, const Value& x) {
  return op.emit_many(2, "TopK", {x, op.sizes({x.dim(-1)})}, {{"largest", false}});
}

// A reciprocal shows the sign of a zero too.
Value angle_of(Emitter& op, const Value& y, const Value& x) {
  const auto is_negative = [&](const Value& z) { return op.binary("Less", op.add(z, op.div(1.0, z)), 0.0); };
  const Value is_origin = op.emit("And", {op.binary("Equal", x, 0.0), op.binary("Equal", y, 0.0)});
  const Value angle = op.emit("Atan", {op.where(is_origin, y, op.div(y, x))});
  const Value turn = op.where(is_negative(y), scalar(x.dtype(), -std::numbers::pi), std::numbers::pi);
  return op.where(is_negative(x), op.add(angle, turn), angle);
}

bool has_channels_last(const Lowering& op) { return op.text("data_format", op.text("data_layout", "")).ends_with('C'); }
Value to_channels_first(Lowering& op, const Value& x) {
  return has_channels_last(op) ? op.to_channels_first(x, -1) : x;
}
Value to_own_layout(Lowering& op, const Value& y) { return has_channels_last(op) ? op.from_channels_first(y, -1) : y; }

}  // namespace nncv::paddle
