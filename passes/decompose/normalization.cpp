#include "passes/channels.h"
#include "passes/decompose/families.h"

namespace nncv::decompose {
namespace {

struct Standardized {
  Value y, mean, inverse_deviation;
};

Standardized standardize(Lowering& op, const Value& x, const Ints& axes, bool centres) {
  const Value wide = widened(op, x);
  const Value mean = centres ? op.reduce("ReduceMean", wide, axes, true) : Value();
  const Value centred = centres ? op.sub(wide, mean) : wide;
  const Value deviation =
      op.emit("Sqrt", {op.add(op.reduce("ReduceMean", op.mul(centred, centred), axes, true), op.real("epsilon"))});
  return {op.cast(op.div(centred, deviation), op.input(1).dtype()), mean, op.emit("Reciprocal", {deviation})};
}

bool layer_normalization(Lowering& op) {
  const Value x = op.input(0), bias = op.optional_input(2);
  const auto [y, mean, inverse_deviation] =
      standardize(op, x, iota(op.integer("axis"), x.rank()), op.node().op == "LayerNormalization");
  const Value scaled = op.mul(y, op.input(1));
  op.set_output(0, bias ? op.add(scaled, bias) : scaled);
  for (int64_t k = 1; k < op.output_count(); ++k)
    op.set_output(k, op.cast(k == 1 ? mean : inverse_deviation, op.node().outputs[k].dtype()));
  return true;
}

Value per_channel(Lowering& op, int64_t k) {
  const Value x = op.input(0);
  return op.cast(x.rank() < 2 ? op.input(k) : op.per_channel(op.input(k), x), x.dtype());
}

Value scaled_and_shifted(Lowering& op, const Value& y) {
  return op.add(op.mul(y, per_channel(op, 1)), per_channel(op, 2));
}

Value instance_normalization(Lowering& op) {
  const Value x = op.input(0);
  return scaled_and_shifted(op, standardize(op, x, iota(2, x.rank()), true).y);
}

Value group_normalization(Lowering& op) {
  const Value x = op.input(0);
  const Dim groups = op.integer("num_groups");
  const Value grouped = op.reshape(x, concat({x.dim(0), groups, floor_div(x.dim(1), groups)}, drop(x.shape(), 2)));
  return scaled_and_shifted(op, op.reshape(standardize(op, grouped, iota(2, grouped.rank()), true).y, x.shape()));
}

// The mean is taken off first, since it may be far larger than the deviation.
bool batch_normalization_by_constants(Lowering& op) {
  const Value x = op.input(0);
  if (op.flag("training_mode") || x.rank() < 2 || !std::ranges::all_of(drop(op.node().inputs, 1), &Value::is_weight))
    return false;
  const Value scales = constant(Tensor::of(x.dtype(), op.input(1).extents(), normalizing_scales(op.node())));
  op.set_output(0, op.add(op.mul(op.sub(x, per_channel(op, 3)), op.per_channel(scales, x)), per_channel(op, 2)));
  return true;
}

bool batch_normalization(Lowering& op) {
  if (op.output_count() > 1) return false;
  const Value x = op.input(0);
  const Value y =
      op.flag("training_mode")
          ? op.cast(standardize(op, x, erased(iota(0, x.rank()), 1), true).y, x.dtype())
          : op.div(op.sub(x, per_channel(op, 3)), op.emit("Sqrt", {op.add(per_channel(op, 4), op.real("epsilon"))}));
  op.set_output(0, scaled_and_shifted(op, y));
  return true;
}

bool along_last_axis(Lowering& op) {
  const Value x = op.input(0);
  const int64_t axis = op.integer("axis");
  if (!x.has_shape() || axis == x.rank() - 1) return false;
  op.set_output(0, op.move_axis(op.emit(op.node().op, {op.move_axis(x, axis, -1)}), -1, axis));
  return true;
}

Value log_softmax(Lowering& op) {
  const Value x = widened(op, op.input(0));
  const Ints axes = {op.integer("axis")};
  const Value shifted = op.sub(x, op.reduce("ReduceMax", x, axes, true));
  return op.cast(op.sub(shifted, op.emit("Log", {op.reduce("ReduceSum", op.emit("Exp", {shifted}), axes, true)})),
                 op.input(0).dtype());
}

Value hardmax(Lowering& op) {
  const Value x = op.input(0), greatest = op.emit("ArgMax", {x}, {op.at("axis")});
  const int64_t axis = op.integer("axis");
  return op.cast(op.binary("Equal", greatest, op.aligned(op.range(x.dim(axis)), axis, x.rank())), x.dtype());
}

Value local_response(Lowering& op) {
  const Value x = widened(op, op.input(0));
  const int64_t size = op.integer("size");
  Ints pads(2 * x.rank(), 0);
  pads[1] = (size - 1) / 2;
  pads[x.rank() + 1] = size / 2;
  const Value squares = op.emit("Pad", {op.mul(x, x), constant(pads)});
  Value sum = op.slice(squares, 1, 0, x.dim(1));
  for (int64_t k = 1; k < size; ++k) sum = op.add(sum, op.slice(squares, 1, k, x.dim(1) + k));
  const Value base = op.add(op.mul(sum, op.real("alpha") / op.real("size")), op.real("bias"));
  return op.cast(op.div(x, op.binary("Pow", base, op.real("beta"))), op.input(0).dtype());
}

Value unit_length(Lowering& op) {
  const Value x = widened(op, op.input(0));
  const Value length = op.reduce(op.integer("p") == 1 ? "ReduceL1" : "ReduceL2", x, {op.integer("axis")}, true);
  return op.cast(op.div(x, op.where(op.binary("Equal", length, 0.0), 1.0, length)), op.input(0).dtype());
}

}  // namespace

Decompositions normalization() {
  return {
      {"BatchNormalization", batch_normalization_by_constants},
      {"BatchNormalization", batch_normalization},
      {"GroupNormalization", always<group_normalization>},
      {"Hardmax", along_last_axis},
      {"Hardmax", always<hardmax>},
      {"InstanceNormalization", always<instance_normalization>},
      {"LRN", always<local_response>},
      {"LayerNormalization", layer_normalization},
      {"LogSoftmax", always<log_softmax>},
      {"LpNormalization", always<unit_length>},
      {"RMSNormalization", layer_normalization},
      {"Softmax", along_last_axis},
  };
}

}  // namespace nncv::decompose
