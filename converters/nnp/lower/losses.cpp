// Losses and measures of error that are more than arithmetic on two elements.
#include <cfloat>

#include "converters/nnp/lower/families.h"

namespace nncv::nnp {
namespace {

// What nnabla adds where a zero would do harm.
constexpr double tiny = 1e-8;

Value safe_log(Call& op, const Value& x) { return op.emit("Log", {op.binary("Max", x, FLT_MIN)}); }

// The labels have one element on the axis of the classes.
Value at_label(Call& op, const Value& scores) {
  return op.emit("GatherElements", {scores, op.binary("Max", op.indices(1), 0.0)}, {{"axis", op.integer("axis")}});
}

// A negative label counts for nothing.
Value negated_unless_ignored(Call& op, const Value& log_probability) {
  return op.where(op.binary("Less", op.indices(1), 0.0), 0.0, op.emit("Neg", {log_probability}));
}

Value softmax_cross_entropy(Call& op) {
  return negated_unless_ignored(op, at_label(op, op.emit("LogSoftmax", {op.input(0)}, {{"axis", op.integer("axis")}})));
}

Value categorical_cross_entropy(Call& op) {
  return negated_unless_ignored(op, safe_log(op, at_label(op, op.input(0))));
}

Value binary_cross_entropy(Call& op) {
  const Value p = op.input(0), target = op.input(1);
  return op.sub(op.mul(op.sub(target, 1.0), safe_log(op, op.sub(1.0, p))), op.mul(target, safe_log(op, p)));
}

// nnabla reads the target as an integer.
Value sigmoid_cross_entropy(Call& op) {
  const Value x = op.input(0), target = op.cast(op.indices(1), DType::float32);
  const Value excess = op.emit("Softplus", {op.emit("Neg", {op.emit("Abs", {x})})});
  return op.add(op.sub(op.emit("Relu", {x}), op.mul(x, target)), excess);
}

Value kl_multinomial(Call& op) {
  const Value p = op.input(0), q = op.input(1);
  const int64_t base_axis = op.axis("base_axis", p);
  const Value terms = op.mul(p, op.sub(op.emit("Log", {op.add(p, tiny)}), op.emit("Log", {op.add(q, tiny)})));
  return op.unsqueeze(op.reduce("ReduceSum", terms, iota(base_axis, p.rank()), false), {-1});
}

Value vat_noise(Call& op) {
  const Value x = op.input(0);
  const Value squares = op.reduce("ReduceSum", op.mul(x, x), iota(op.axis("base_axis", x), x.rank()), true);
  return op.mul(x, op.div(op.real("eps"), op.emit("Sqrt", {op.add(squares, tiny)})));
}

Value top_n_error(Call& op) {
  const Value scores = op.input(0);
  const Value is_rival = op.cast(op.binary("GreaterOrEqual", scores, at_label(op, scores)), DType::float32);
  return op.binary("Greater", op.reduce("ReduceSum", is_rival, {op.axis("axis", scores)}, true), op.real("n"));
}

Value binary_error(Call& op) {
  return op.binary("Xor", op.binary("GreaterOrEqual", op.input(0), 0.5), op.binary("GreaterOrEqual", op.input(1), 0.5));
}

// Rows are labels, and columns predictions.
Value confusion_matrix(Call& op) {
  const Value scores = op.input(0);
  const int64_t axis = op.axis("axis", scores);
  const auto one_hot = [&](const Value& classes) {
    const Value column = op.reshape(classes, {product(classes.shape()), 1});
    return op.cast(op.binary("Equal", column, op.range(scores.dim(axis))), DType::float32);
  };
  return op.emit("Gemm", {one_hot(op.indices(1)), one_hot(op.emit("ArgMax", {scores}, {{"axis", axis}}))},
                 {{"transA", 1}});
}

// It ties losses together for training, and its output means nothing.
Value sink(Call& op) {
  op.ignore({"one_input_grad"});
  return op.full({1}, DType::float32, 0);
}

}  // namespace

Rules losses() {
  return {
      rule("BinaryCrossEntropy", binary_cross_entropy),
      rule("BinaryError", binary_error),
      rule("CategoricalCrossEntropy", categorical_cross_entropy),
      rule("ConfusionMatrix", confusion_matrix),
      rule("KLMultinomial", kl_multinomial),
      rule("SigmoidCrossEntropy", sigmoid_cross_entropy),
      rule("Sink", sink),
      rule("SoftmaxCrossEntropy", softmax_cross_entropy),
      rule("TopNError", top_n_error),
      rule("VATNoise", vat_noise),
  };
}

}  // namespace nncv::nnp
