// nnabla's scales and biases have the rank of the input, and the bias comes first.
#include "converters/nnp/lower/families.h"

namespace nncv::nnp {
namespace {

// Beta, gamma and what follows them, with absent values for those that the flags leave out.
Values operands_of(Call& op) {
  Values operands = drop(op.inputs(), 1);
  if (op.flag("no_bias")) operands = inserted(operands, 0, {});
  if (op.flag("no_scale") && !operands.empty()) operands = inserted(operands, 1, {});
  if (operands.size() < 2) fail(code::wrong_arity, "it lacks beta or gamma, but no_bias and no_scale do not say so");
  return operands;
}

Value divide_by_deviation(Call& op, const Value& centred, const Value& variance) {
  return op.div(centred, op.emit("Sqrt", {op.add(variance, op.real("eps"))}));
}

// The result, the mean and the variance.
Values standardize(Call& op, const Value& x, const Ints& kept_axes) {
  const Ints axes = other_axes(x, kept_axes);
  const Value mean = op.reduce("ReduceMean", x, axes, true), centred = op.sub(x, mean);
  const Value variance = op.reduce("ReduceMean", op.mul(centred, centred), axes, true);
  return {divide_by_deviation(op, centred, variance), mean, variance};
}

Values scale_and_shift(Call& op, Values results, const Values& operands) {
  if (operands[1]) results[0] = op.mul(results[0], operands[1]);
  if (operands[0]) results[0] = op.add(results[0], operands[0]);
  return results;
}

// The scale and the bias as core's coarse ops take them.
Values core_operands(Call& op, const Values& operands, const Shape& shape) {
  const auto shaped = [&](const Value& operand, double absent) {
    return operand ? op.reshape(operand, shape)
                   : constant(Tensor::scalar(DType::float32, absent).broadcast(to_extents(shape)));
  };
  return {shaped(operands[1], 1), shaped(operands[0], 0)};
}

bool is_per_channel(const Value& x, const Values& operands) {
  const auto fits = [&](const Value& operand) { return !operand || product(operand.shape()) == x.dim(1); };
  return x.rank() >= 2 && x.dim(1).is_constant() && std::ranges::all_of(operands, fits);
}

Values batch_normalization(Call& op) {
  op.ignore({"comm", "group"});  // SyncBatchNormalization's, which say nothing within one process.
  const Value x = op.input(0);
  return normalize_batch(op, x, operands_of(op), op.axes("axes", x));
}

Values fused_batch_normalization(Call& op) {
  std::ignore = op.one_of("nonlinearity", {"relu"});
  Values results = batch_normalization(op);
  const Value residual = op.optional_input(5);
  results[0] = op.emit("Relu", {residual ? op.add(results[0], residual) : results[0]});
  return results;
}

Values instance_normalization(Call& op) {
  const Value x = op.input(0);
  const Values operands = operands_of(op);
  const Ints kept = concat(op.axes("batch_axis", x), {op.axis("channel_axis", x)});
  if (kept != Ints{0, 1} || x.rank() < 3 || op.output_count() > 1 || !is_per_channel(x, operands))
    return scale_and_shift(op, standardize(op, x, kept), operands);
  return {op.emit("InstanceNormalization", concat({x}, core_operands(op, operands, {x.dim(1)})),
                  {{"epsilon", op.real("eps")}})};
}

Values group_normalization(Call& op) {
  const Value x = op.input(0);
  const Values operands = operands_of(op);
  const int64_t channel = op.axis("channel_axis", x), groups = op.positive("num_groups");
  const Ints kept = concat(op.axes("batch_axis", x), {channel});
  if (kept == Ints{0, 1} && op.output_count() == 1 && is_per_channel(x, operands))
    return {op.emit("GroupNormalization", concat({x}, core_operands(op, operands, {x.dim(1)})),
                    {{"epsilon", op.real("eps")}, {"num_groups", groups}})};

  const Shape grouped = inserted(replaced(x.shape(), channel, floor_div(x.dim(channel), groups)), channel, groups);
  Values results = standardize(op, op.reshape(x, grouped), kept);
  results[0] = op.reshape(results[0], x.shape());
  return scale_and_shift(op, results, operands);
}

Values layer_normalization(Call& op) {
  const Value x = op.input(0);
  const Values operands = operands_of(op);
  const Ints kept = op.axes("batch_axis", x);
  const Shape features = drop(x.shape(), std::ssize(kept));
  if (kept != iota(0, std::ssize(kept)) || features.empty() || !is_fixed(features) || op.output_count() > 1)
    return scale_and_shift(op, standardize(op, x, kept), operands);
  return {op.emit("LayerNormalization", concat({x}, core_operands(op, operands, features)),
                  {{"epsilon", op.real("eps")}, {"axis", kept.size()}})};
}

Values tensor_normalization(Call& op) {
  const Value x = op.input(0);
  return scale_and_shift(op, standardize(op, x, op.axes("axes", x)), operands_of(op));
}

Values weight_standardization(Call& op) {
  const Value weight = op.input(0);
  return standardize(op, weight, {op.axis("channel_axis", weight)});
}

Value divide_by_length(Call& op, const Value& x, const Ints& axes) {
  return divide_by_deviation(op, x, op.reduce("ReduceSum", op.mul(x, x), axes, true));
}

Value weight_normalization(Call& op) {
  const Value weight = op.input(0);
  const int64_t axis = op.axis("dim", weight);
  const Value gain = op.reshape(op.input(1), replaced(Shape(weight.rank(), 1), axis, weight.dim(axis)));
  return op.mul(divide_by_length(op, weight, other_axes(weight, {axis})), gain);
}

// Power iteration from the stored vector finds the largest singular value.
Values spectral_norm(Call& op) {
  op.ignore({"test", "output_u"});
  const Value weight = op.input(0), matrix = op.flatten(op.move_axis(weight, op.axis("dim", weight), 0), 1);
  constexpr int64_t most_rounds = 1000;
  if (op.positive("itr") > most_rounds) fail(code::too_large, "it has more than {} iterations", most_rounds);
  Value u = op.reshape(op.input(1), {1, matrix.dim(0)}), image;
  for (int64_t round = 0; round < op.integer("itr"); ++round) {
    const Value v = divide_by_length(op, op.matmul(u, matrix), {1});
    image = op.matmul(v, op.transpose(matrix, {1, 0}));
    u = divide_by_length(op, image, {1});
  }
  return {op.div(weight, op.reduce("ReduceSum", op.mul(u, image), {0, 1}, false)), op.input(1)};
}

Value mean_subtraction(Call& op) {
  const Value x = op.input(0), running = op.input(1);
  const int64_t base_axis = op.axis("base_axis", x);
  if (!op.flag("update_running_mean")) return op.sub(x, running);
  const Value mean = op.reduce("ReduceMean", x, iota(0, base_axis), false);
  const Value count = op.add(op.reshape(op.input(2), {}), 1.0);
  return op.sub(x, op.add(running, op.div(op.sub(mean, running), count)));
}

}  // namespace

Values normalize_batch(Call& op, const Value& x, const Values& operands, const Ints& kept_axes) {
  if (kept_axes.empty()) fail(code::bad_attribute, "the argument \"axes\" is absent, but must name the channel axis");
  if (op.flag("batch_stat")) return scale_and_shift(op, standardize(op, x, kept_axes), operands);
  if (operands.size() < 4) fail(code::wrong_arity, "it lacks the mean or the variance");
  const Value &mean = operands[2], &variance = operands[3];
  if (kept_axes != Ints{1} || !x.dim(1).is_constant())
    return scale_and_shift(op, {divide_by_deviation(op, op.sub(x, mean), variance)}, operands);
  const Shape channels = {x.dim(1)};
  const Values statistics = {op.reshape(mean, channels), op.reshape(variance, channels)};
  return {op.emit("BatchNormalization", concat(concat({x}, core_operands(op, operands, channels)), statistics),
                  {{"epsilon", op.real("eps")}})};
}

Rules normalization() {
  return {
      rule("BatchNormalization", batch_normalization),
      rule("FusedBatchNormalization", fused_batch_normalization),
      rule("GroupNormalization", group_normalization),
      rule("InstanceNormalization", instance_normalization),
      rule("LayerNormalization", layer_normalization),
      rule("MeanSubtraction", mean_subtraction),
      rule("SpectralNorm", spectral_norm),
      rule("SyncBatchNormalization", batch_normalization),
      rule("TensorNormalization", tensor_normalization),
      rule("WeightNormalization", weight_normalization),
      rule("WeightStandardization", weight_standardization),
  };
}

}  // namespace nncv::nnp
