// Ops that make a tensor from a description of it.
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

Value filled(Lowering& op, const Value& sizes, const Value& element) {
  if (element.known() == nullptr) return op.emit("Expand", {element, sizes});
  const Value y = op.emit("ConstantOfShape", {sizes}, {{"value", *element.known()}});
  return y.known() == nullptr ? y : constant(*y.known());
}

// The text is exact where the float is not.
Value fill_value(Lowering& op, DType dtype) {
  const std::string text = op.text("str_value", "");
  Value number = Argument{op, "value", {"ValueTensor"}}.scalar(dtype, 0);
  if (text.empty() || op.optional_input("ValueTensor")) return number;
  char* end = nullptr;
  const int64_t whole = std::strtoll(text.c_str(), &end, 10);
  if (*end == '\0' && is_integer(dtype)) return constant(Tensor::list({whole}).reshaped({}).cast(dtype));
  const double real = std::strtod(text.c_str(), &end);
  return *end == '\0' ? scalar(dtype, real) : number;
}

Value fill(Lowering& op) {
  const Value sizes = Argument{op, "shape", {"ShapeTensor", "ShapeTensorList"}}.list();
  return filled(op, sizes, fill_value(op, dtype_of(op, "dtype", DType::float32)));
}

Value fill_like(Lowering& op) {
  const Value x = op.input("X");
  return filled(op, op.emit("Shape", {x}), fill_value(op, dtype_of(op, "dtype", x.dtype())));
}

Value fill_with_batch(Lowering& op) {
  Shape shape = to_shape(op.integers("shape"));
  shape[normalize_axis(op.integer("output_dim_idx", 0), std::ssize(shape))] =
      op.input("Input").dim(op.integer("input_dim_idx", 0));
  return filled(op, op.sizes(shape), fill_value(op, dtype_of(op, "dtype", DType::float32)));
}

Value assign_value(Lowering& op) { return stored_values(op, dtype_of(op, "dtype", DType::float32)); }
Value integer_list(Lowering& op) { return Argument{op, "value"}.list(dtype_of(op, "dtype", DType::int64)); }

Value range(Lowering& op) {
  const DType dtype = dtype_of(op, "dtype", op.input("Start").dtype());
  const auto operand = [&](const char* slot) { return Argument{op, slot}.scalar(dtype, 0); };
  return op.emit("Range", {operand("Start"), operand("End"), operand("Step")});
}

// Each half is counted from its own end, so that both ends are exact.
Value linspace(Lowering& op) {
  const DType dtype = dtype_of(op, "dtype", DType::float32);
  const auto bound = [&](const char* slot) { return op.cast(Argument{op, slot}.scalar(dtype, 0), DType::float64); };
  const Value start = bound("Start"), stop = bound("Stop"), count = Argument{op, "Num"}.scalar(DType::int64, 0);
  const Value index = op.range(scalar(DType::int64, 0), count);
  const Value gaps = op.cast(op.binary("Max", op.sub(count, 1.0), 1.0), DType::float64),
              steps = op.cast(index, DType::float64);
  const Value step = op.div(op.sub(stop, start), gaps);
  const Value is_early = op.binary("Less", index, op.binary("Max", op.div(count, 2.0), 1.0));
  return op.cast(
      op.where(is_early, op.add(start, op.mul(step, steps)), op.sub(stop, op.mul(step, op.sub(gaps, steps)))), dtype);
}

Value eye(Lowering& op) {
  const Value rows = Argument{op, "num_rows"}.list(), columns = Argument{op, "num_columns"}.list();
  const bool is_square = !columns || columns.elements() == Shape{-1};
  const Value zeros = op.emit("ConstantOfShape", {op.concat({rows, is_square ? rows : columns}, 0)});
  return op.cast(op.emit("EyeLike", {zeros}), dtype_of(op, "dtype", DType::float32));
}

// The first version's indices end in an axis of 1.
Value one_hot(Lowering& op) {
  op.ignore({"allow_out_of_range"});
  const Value x = op.cast(op.input("X"), DType::int64),
              depth = Argument{op, "depth", {"depth_tensor"}}.scalar(DType::int64, -1);
  const Value matches = op.binary("Equal", op.node().op == "one_hot" ? x : op.unsqueeze(x, {-1}),
                                  op.range(scalar(DType::int64, 0), depth));
  return op.cast(matches, dtype_of(op, "dtype", DType::float32));
}

Value sequence_mask(Lowering& op) {
  const Value lengths = op.cast(op.input("X"), DType::int64);
  Value longest = Argument{op, "maxlen", {"MaxLenTensor"}}.scalar(DType::int64, -1);
  if (longest.known() != nullptr && longest.known()->integer() < 0)
    longest = op.emit("ReduceMax", {lengths}, {{"keepdims", 0}});
  return op.cast(op.binary("Less", op.range(scalar(DType::int64, 0), longest), op.unsqueeze(lengths, {-1})),
                 dtype_of(op, "out_dtype", DType::int64));
}

// The rows and the columns of a triangle's elements. ProgramDesc's two ops name their sizes differently.
Value triangle_indices(Lowering& op) {
  const Shape shape = {op.integer("rows", op.integer("row", 0)), op.integer("cols", op.integer("col", 0))};
  const Value mask = op.emit("Trilu", {op.full(shape, DType::float32, 1), scalar(DType::int64, op.real("offset", 0))},
                             {{"upper", op.node().op == "triu_indices"}});
  return op.cast(op.emit("NonZero", {mask}), dtype_of(op, "dtype", DType::int64));
}

}  // namespace

Definitions creation() {
  return {
      {"assign_value", "Out", result<assign_value>},
      {"eye", "num_rows num_columns", result<eye>},
      {"fill_any_like", "X value", result<fill_like>},
      {"fill_constant", "ValueTensor ShapeTensor ShapeTensorList", result<fill>},
      {"fill_constant_batch_size_like", "Input", result<fill_with_batch>},
      {"fill_zeros_like", "X", result<fill_like>},
      {"full_int_array", "", result<integer_list>},
      {"linspace", "Start Stop Num", result<linspace>},
      {"one_hot", "X depth_tensor", result<one_hot>},
      {"one_hot_v2", "X depth_tensor", result<one_hot>},
      {"range", "Start End Step", result<range>},
      {"sequence_mask", "X MaxLenTensor -> Y", result<sequence_mask>},
      {"tril_indices", "-> out", result<triangle_indices>},
      {"triu_indices", "-> out", result<triangle_indices>},
  };
}

}  // namespace nncv::paddle
