// Normalizations, reductions and products.
#include "converters/decompose/families.h"

namespace nncv::decompose {
namespace {

struct Standardized {
  Value y, mean, inverse_deviation;
};

// Statistics are taken in float32 at least, as the coarse ops take them.
Standardized standardize(Lowering& op, const Value& x, const Ints& axes, bool centres) {
  const Value wide = bits_of(x.dtype()) < 32 ? op.cast(x, DType::float32) : x;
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
  return op.cast(op.reshape(op.input(k), concat(op.input(k).shape(), Shape(op.input(0).rank() - 2, 1))),
                 op.input(0).dtype());
}

Value group_normalization(Lowering& op) {
  const Value x = op.input(0);
  const Dim groups = op.has("num_groups") ? op.integer("num_groups") : x.dim(1);
  const Value grouped = op.reshape(x, {x.dim(0), groups, floor_div(product(drop(x.shape(), 1)), groups)});
  return op.add(op.mul(op.reshape(standardize(op, grouped, {2}, true).y, x.shape()), per_channel(op, 1)),
                per_channel(op, 2));
}

bool batch_normalization(Lowering& op) {
  if (op.output_count() > 1) return false;
  const Value x = op.input(0);
  const Value y =
      op.flag("training_mode")
          ? op.cast(standardize(op, x, erased(iota(0, x.rank()), 1), true).y, x.dtype())
          : op.div(op.sub(x, per_channel(op, 3)), op.emit("Sqrt", {op.add(per_channel(op, 4), op.real("epsilon"))}));
  op.set_output(0, op.add(op.mul(y, per_channel(op, 1)), per_channel(op, 2)));
  return true;
}

bool along_last_axis(Lowering& op) {
  const Value x = op.input(0);
  const int64_t axis = op.integer("axis");
  if (!x.has_shape() || axis == x.rank() - 1) return false;
  op.set_output(0, op.move_axis(op.emit(op.node().op, {op.move_axis(x, axis, -1)}), -1, axis));
  return true;
}

Value gemm(Lowering& op) {
  const auto operand = [&](int64_t k, std::string_view transposed) {
    return op.flag(transposed) ? op.transpose(op.input(k), {1, 0}) : op.input(k);
  };
  const auto scaled = [&](const Value& x, double factor) { return factor == 1 ? x : op.mul(x, factor); };
  const Value y = scaled(op.matmul(operand(0, "transA"), operand(1, "transB")), op.real("alpha"));
  return op.optional_input(2) && op.real("beta") != 0 ? op.add(y, scaled(op.input(2), op.real("beta"))) : y;
}

// Axes that are listed, or none at all, need no word on what an empty list means.
bool reduce_listed_axes(Lowering& op) {
  const Value axes = op.optional_input(1);
  if (!op.flag("noop_with_empty_axes") || (axes && !axes.type().is_fixed())) return false;
  if (axes && product(axes.extents()) > 0)
    op.become(op.node().op, op.inputs());
  else
    op.set_output(0, op.emit(op.node().op, {op.unsqueeze(op.input(0), {0}), constant(Ints{0})}, {{"keepdims", 0}}));
  return true;
}

bool reduce_booleans(Lowering& op) {
  if (op.input(0).dtype() != DType::boolean) return false;
  op.set_output(0, op.cast(op.emit(op.node().op, {op.cast(op.input(0), DType::int32), op.optional_input(1)},
                                   op.node().attributes),
                           DType::boolean));
  return true;
}

bool arg_extremum_of_reversed(Lowering& op) {
  if (!op.flag("select_last_index")) return false;
  const Value x = op.input(0);
  const int64_t axis = op.integer("axis");
  const Value from_end =
      op.emit(op.node().op, {op.slice(x, axis, -1, INT64_MIN, -1)}, {{"axis", axis}, op.at("keepdims")});
  op.set_output(0, op.sub(op.squeeze(op.sizes({x.dim(axis) - 1}), {0}), from_end));
  return true;
}

bool time_first(Lowering& op) {
  if (!op.flag("layout")) return false;
  Values inputs = op.inputs();
  for (const int64_t k : {0, 5, 6})
    if (op.optional_input(k)) inputs[k] = op.transpose(inputs[k], {1, 0, 2});
  const Values outputs = op.emit_many(op.output_count(), op.node().op, inputs, op.unread());
  for (int64_t k = 0; k < op.output_count(); ++k)
    op.set_output(k, op.transpose(outputs[k], k == 0 ? Ints{2, 0, 1, 3} : Ints{1, 0, 2}));
  return true;
}

// Core lets a node leave out outputs that ONNX insists on.
template <int64_t count>
bool with_all_outputs(Lowering& op) {
  if (op.output_count() == count) return false;
  op.set_outputs(op.emit_many(count, op.node().op, op.inputs(), op.node().attributes));
  return true;
}

}  // namespace

Decompositions layers() {
  Decompositions rules = {
      {"ArgMax", arg_extremum_of_reversed},
      {"ArgMin", arg_extremum_of_reversed},
      {"BatchNormalization", batch_normalization},
      {"Gemm", always<gemm>},
      {"GroupNormalization", always<group_normalization>},
      {"InstanceNormalization", always<group_normalization>},
      {"LayerNormalization", layer_normalization},
      {"RMSNormalization", layer_normalization},
      {"ReduceMax", reduce_booleans},
      {"ReduceMin", reduce_booleans},
      {"StringSplit", with_all_outputs<2>},
      {"TopK", with_all_outputs<2>},
  };
  for (const auto* name : {"RNN", "GRU", "LSTM"}) rules.emplace_back(name, time_first);
  for (const auto* name : {"Softmax", "LogSoftmax", "Hardmax"}) rules.emplace_back(name, along_last_axis);
  for (const std::string_view name : core_op_names())
    if (name.starts_with("Reduce")) rules.emplace_back(name, reduce_listed_axes);
  return rules;
}

}  // namespace nncv::decompose
