// Ops that work element by element.
#include "converters/caffe2/lower/families.h"
#include "formats/caffe2/caffe2.h"

namespace nncv::caffe2 {
namespace {

using Function = std::function<Value(Lowering&, const Value&)>;

Rule unary(Function function) {
  return result(1, [function = std::move(function)](Lowering& op) { return function(op, op.input(0)); });
}

/// A core op, with those of these arguments that are given. Their defaults are the same in core.
Rule core(std::string name, Texts arguments = {}) {
  return unary([name = std::move(name), arguments = std::move(arguments)](Lowering& op, const Value& x) {
    Attributes attributes;
    for (const std::string& argument : arguments)
      if (op.has(argument)) attributes.emplace_back(argument, op.real(argument));
    return op.emit(name, {x}, attributes);
  });
}

Value selu(Lowering& op, const Value& x) {
  return op.emit("Selu", {x}, {{"alpha", op.real("alpha", 1.67326324F)}, {"gamma", op.real("scale", 1.05070099F)}});
}

Value gelu(Lowering& op, const Value& x) {
  return op.emit("Gelu", {x}, {{"approximate", op.flag("fast_gelu", false) ? "tanh" : "none"}});
}

Value clip(Lowering& op, const Value& x) {
  return op.clip(x, op.real("min", lowest_of(x.dtype())), op.real("max", highest_of(x.dtype())));
}

Value logit(Lowering& op, const Value& x) {
  const double margin = op.real("eps", 1e-6F);
  const Value odds = op.clip(x, margin, 1 - margin);
  return op.emit("Log", {op.div(odds, op.sub(1.0, odds))});
}

Value cast(Lowering& op, const Value& x) {
  op.ignore({"from_type"});
  const bool is_named = std::holds_alternative<std::string>(op.at("to").content);
  const DType to = is_named ? element_type_named(op.text("to")) : element_type_numbered(op.integer("to"));
  if (to == DType::string) fail(code::unsupported, "a cast to strings is not supported");
  return op.cast(x, to);
}

// Test mode is not the default.
Value dropout(Lowering& op, const Value& x) {
  const double ratio = op.real("ratio", 0.5);
  if (op.flag("is_test", false)) return x;
  return op.emit("Dropout", {x, scalar(DType::float32, ratio), scalar(DType::boolean, 1)});
}

int64_t broadcast_axis(const Lowering& op) {
  if (!op.has("axis_str")) return op.integer("axis", -1);
  const std::string order = has_channels_last(op) ? "NHWC" : "NCHW";
  return static_cast<int64_t>(order.find(op.one_of("axis_str", {"N", "C", "H", "W"})));
}

// With `broadcast`, the second operand lines up with the first from an axis on, and only its outer 1s are spread.
Value second_operand(Lowering& op) {
  if (!op.flag("broadcast", false)) return op.input(1);
  const Value a = op.input(0);
  int64_t axis = broadcast_axis(op);
  const Value b = weight(op, 1, {a.dim(axis)});
  if (product(b.shape()) == 1) return op.reshape(b, {});
  if (axis == -1) axis = a.rank() - b.rank();

  Shape inner = b.shape();
  while (inner.back() == 1) inner.pop_back();
  const int64_t leading = std::ranges::find_if(inner, [](const Dim& size) { return size != 1; }) - inner.begin();
  inner = drop(inner, leading);
  const auto may_be_equal = [](const Dim& one, const Dim& other) { return equal(one, other) != Truth::no; };
  if (axis < 0 || !std::ranges::equal(inner, first(drop(a.shape(), axis + leading), std::ssize(inner)), may_be_equal))
    fail(code::shape_mismatch, "{} does not line up with {} from axis {}", b.shape(), a.shape(), axis);
  return op.reshape(b, concat(inner, Shape(a.rank() - axis - leading - std::ssize(inner), 1)));
}

Rule binary(std::string name) {
  return result(2, [name = std::move(name)](Lowering& op) { return op.emit(name, {op.input(0), second_operand(op)}); });
}

Value differs(Lowering& op) { return op.emit("Not", {op.emit("Equal", {op.input(0), second_operand(op)})}); }

Value power(Lowering& op) {
  if (op.optional_input(1)) return op.emit("Pow", {op.input(0), second_operand(op)});
  return op.binary("Pow", op.input(0), op.real("exponent"));
}

// Ops with any number of operands do not broadcast.
Value combined(Lowering& op, std::string_view name, const Values& operands) {
  const auto may_be_equal = [](const Dim& one, const Dim& other) { return equal(one, other) != Truth::no; };
  Value total = operands.empty() ? op.input(0) : operands[0];
  for (const Value& next : drop(operands, 1)) {
    if (!std::ranges::equal(total.shape(), next.shape(), may_be_equal))
      fail(code::shape_mismatch, "the inputs must have one shape, but have {} and {}", total.shape(), next.shape());
    total = op.emit(name, {total, next});
  }
  return total;
}

Rule of_all(std::string name) {
  return result(any_number, [name = std::move(name)](Lowering& op) { return combined(op, name, op.inputs()); });
}

Value mean(Lowering& op) { return op.div(combined(op, "Add", op.inputs()), 1.0 * op.node().inputs.size()); }

// Each tensor is followed by its weight.
Value weighted_sum(Lowering& op) {
  Values terms;
  for (int64_t k = 0; k < std::ssize(op.node().inputs); k += 2)
    terms.push_back(op.mul(op.input(k), op.reshape(op.input(k + 1), {})));
  return combined(op, "Add", terms);
}

Value choose(Lowering& op) {
  const Value condition = op.input(0), a = op.input(1);
  const bool picks_rows = op.flag("broadcast_on_rows", false);
  return op.where(picks_rows ? op.aligned(condition, 0, a.rank()) : condition, a, op.input(2));
}

}  // namespace

Rules arithmetic() {
  Rules rules = {
      {"Cast", unary(cast)},
      {"Clip", unary(clip)},
      {"Cube", unary([](Lowering& op, const Value& x) { return op.mul(op.mul(x, x), x); })},
      {"Dropout", unary(dropout)},
      {"Elu", core("Elu", {"alpha"})},
      {"EQ", binary("Equal")},
      {"GE", binary("GreaterOrEqual")},
      {"Gelu", unary(gelu)},
      {"GT", binary("Greater")},
      {"HardSigmoid", core("HardSigmoid", {"alpha", "beta"})},
      {"LE", binary("LessOrEqual")},
      {"LeakyRelu", core("LeakyRelu", {"alpha"})},
      {"Logit", unary(logit)},
      {"LT", binary("Less")},
      {"Max", of_all("Max")},
      {"Mean", result(any_number, mean)},
      {"Min", of_all("Min")},
      {"NE", result(2, differs)},
      {"Negative", core("Neg")},
      {"Pow", result(2, power)},
      {"ReluN", unary([](Lowering& op, const Value& x) { return op.clip(x, 0, op.real("n", 6)); })},
      {"Rsqrt", unary([](Lowering& op, const Value& x) { return op.div(1.0, op.emit("Sqrt", {x})); })},
      {"Scale", unary([](Lowering& op, const Value& x) { return op.mul(x, op.real("scale", 1)); })},
      {"Selu", unary(selu)},
      {"Sqr", unary([](Lowering& op, const Value& x) { return op.mul(x, x); })},
      {"Sum", of_all("Add")},
      {"ThresholdedRelu", core("ThresholdedRelu", {"alpha"})},
      {"WeightedSum", result(any_number, weighted_sum)},
      {"Where", result(3, choose)},
  };
  for (const auto* name : {"Abs",   "Acos",  "Asin",     "Atan",     "Ceil", "Cos",        "Cosh", "Erf",     "Exp",
                           "Floor", "IsNaN", "Log",      "Mish",     "Not",  "Reciprocal", "Relu", "Sigmoid", "Sign",
                           "Sin",   "Sinh",  "Softplus", "Softsign", "Sqrt", "Swish",      "Tan",  "Tanh"})
    rules.emplace_back(name, core(name));
  for (const auto* name : {"Add", "And", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Div", "Mul", "Or", "Sub", "Xor"})
    rules.emplace_back(name, binary(name));
  for (const auto* name :
       {"Alias", "Copy", "CopyCPUToGPU", "CopyFromCPUInput", "CopyGPUToCPU", "EnsureCPUOutput", "StopGradient"})
    rules.emplace_back(name, core("Identity"));
  return rules;
}

}  // namespace nncv::caffe2
