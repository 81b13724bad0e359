#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

// An absent scale or bias changes nothing.
Value parameter(Lowering& op, std::string_view slot, const Value& x, const Shape& shape) {
  const Value given = op.optional_input(slot);
  return given ? op.cast(op.reshape(given, shape), x.dtype()) : op.full(shape, x.dtype(), slot == "Scale" ? 1 : 0);
}

Values with_channel_parameters(Lowering& op, const Value& x) {
  return {x, parameter(op, "Scale", x, {x.dim(1)}), parameter(op, "Bias", x, {x.dim(1)})};
}

Attribute epsilon(const Lowering& op) { return {"epsilon", op.real("epsilon", 1e-5F)}; }

Value batch_norm(Lowering& op) {
  op.ignore({"momentum"});
  const bool is_test = op.flag("is_test", true), is_trainable = op.flag("trainable_statistics", false);
  const bool uses_batch = !op.flag("use_global_stats", false) && (!is_test || is_trainable);
  const Value x = to_channels_first(op, op.input("X"));
  const Values inputs = concat(with_channel_parameters(op, x), {op.input("Mean"), op.input("Variance")});
  return to_own_layout(op, op.emit("BatchNormalization", inputs, {epsilon(op), {"training_mode", uses_batch}}));
}

Value instance_norm(Lowering& op) {
  return op.emit("InstanceNormalization", with_channel_parameters(op, op.input("X")), {epsilon(op)});
}

Value group_norm(Lowering& op) {
  const Values inputs = with_channel_parameters(op, to_channels_first(op, op.input("X")));
  return to_own_layout(op, op.emit("GroupNormalization", inputs, {epsilon(op), {"num_groups", op.integer("groups")}}));
}

Value layer_norm(Lowering& op) {
  const Value x = op.input("X");
  const int64_t axis = op.axis("begin_norm_axis", x, 1);
  Shape shape = drop(x.shape(), axis);
  if (const Value scale = op.optional_input("Scale"); scale && shape.size() == 1) shape = {product(scale.shape())};
  return op.emit("LayerNormalization", {x, parameter(op, "Scale", x, shape), parameter(op, "Bias", x, shape)},
                 {epsilon(op), {"axis", axis}});
}

Value affine_channel(Lowering& op) {
  const Value x = op.input("X");
  const int64_t axis = has_channels_last(op) ? x.rank() - 1 : 1;
  return op.add(op.mul(x, op.aligned(op.input("Scale"), axis, x.rank())), op.aligned(op.input("Bias"), axis, x.rank()));
}

// Core divides alpha by the size, and Paddle does not.
Value local_response(Lowering& op) {
  const int64_t size = op.integer("n", 5);
  const Attributes attributes = {{"size", size},
                                 {"alpha", op.real("alpha", 1e-4F) * size},
                                 {"beta", op.real("beta", 0.75)},
                                 {"bias", op.real("k", 2)}};
  return to_own_layout(op, op.emit("LRN", {to_channels_first(op, op.input("X"))}, attributes));
}

Value unit_length(Lowering& op) {
  const Value x = op.input("X");
  const Value squares = op.reduce("ReduceSumSquare", x, {op.axis("axis", x)}, true);
  return op.div(x, op.emit("Sqrt", {op.add(squares, op.real("epsilon", 1e-10F))}));
}

Value softmax(Lowering& op) {
  op.ignore({"data_format"});
  return op.emit("Softmax", {op.input("X")}, {{"axis", op.integer("axis", -1)}});
}

// Paddle's kernels raise whatever lies more than 64 below the maximum.
Value floored_log_softmax(Emitter& op, const Value& x, int64_t axis) {
  return op.emit("LogSoftmax", {op.binary("Max", op.sub(x, op.reduce("ReduceMax", x, {axis}, true)), -64.0)},
                 {{"axis", axis}});
}

Value log_softmax(Lowering& op) {
  op.ignore({"data_format"});
  return floored_log_softmax(op, op.input("X"), op.integer("axis", -1));
}

// The greatest singular value is estimated by power iteration, from the stored vectors.
Value spectral_norm(Lowering& op) {
  const Value weights = op.input("Weight"), matrix = op.flatten(op.move_axis(weights, op.integer("dim", 0), 0), 1);
  const double margin = op.real("eps", 1e-12);
  const auto unit = [&](const Value& z) { return op.div(z, op.add(op.reduce("ReduceL2", z, {0}, true), margin)); };
  Value u = op.flattened(op.input("U")), v = op.flattened(op.input("V"));
  for (int64_t k = 0; k < op.integer("power_iters", 1); ++k) {
    v = unit(op.matmul(u, matrix));
    u = unit(op.matmul(matrix, v));
  }
  return op.div(weights, op.reduce("ReduceSum", op.mul(u, op.matmul(matrix, v)), {0}, false));
}

// Paddle gives a large loss in the place of an infinite one.
void cross_entropy(Lowering& op) {
  constexpr double lowest_logarithm = -1e20;
  op.ignore({"numeric_stable_mode", "ignore_index"});
  const Value x = op.input("Logits"), labels = op.input("Label");
  const int64_t axis = op.axis("axis", x, -1);
  const bool takes_logits = op.flag("use_softmax", true);
  const Value logarithms =
      takes_logits ? floored_log_softmax(op, x, axis) : op.binary("Max", op.emit("Log", {x}), lowest_logarithm);
  const Value losses = op.emit("Neg", {logarithms});
  op.set_output("Softmax", takes_logits ? op.emit("Exp", {logarithms}) : x);
  if (op.flag("soft_label", false))
    return op.set_output("Loss", op.reduce("ReduceSum", op.mul(labels, losses), {axis}, true));
  const Value classes = op.cast(labels.rank() < x.rank() ? op.unsqueeze(labels, {axis}) : labels, DType::int64);
  const Value is_ignored = op.binary("Equal", classes, op.real("ignore_index", -100));
  op.set_output("Loss",
                op.where(is_ignored, 0.0, op.gather_elements(losses, op.where(is_ignored, 0.0, classes), axis)));
}

}  // namespace

Definitions normalization() {
  return {
      {"affine_channel", "X Scale Bias", result<affine_channel>},
      {"batch_norm", "X Mean Variance Scale Bias MomentumTensor -> Y", result<batch_norm>},
      {"group_norm", "X Scale Bias -> Y", result<group_norm>},
      {"instance_norm", "X Scale Bias -> Y", result<instance_norm>},
      {"layer_norm", "X Scale Bias -> Y", result<layer_norm>},
      {"log_softmax", "X", result<log_softmax>},
      {"lrn", "X", result<local_response>},
      {"norm", "X", result<unit_length>},
      {"softmax", "X", result<softmax>},
      {"softmax_with_cross_entropy", "Logits Label -> Softmax Loss", cross_entropy},
      {"spectral_norm", "Weight U V", result<spectral_norm>},
      {"sync_batch_norm", "X Mean Variance Scale Bias -> Y", result<batch_norm>},
  };
}

}  // namespace nncv::paddle
