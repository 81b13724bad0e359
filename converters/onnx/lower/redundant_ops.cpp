#include "converters/onnx/lower/families.h"

namespace nncv::onnx {
namespace {

template <class T>
Tensor list_of(DType dtype, const std::vector<T>& values) {
  return Tensor::of(dtype, {std::ssize(values)}, values);
}

Tensor value_of(const Lowering& op) {
  if (op.has("value_int")) return Tensor::list({op.integer("value_int")}).reshaped({});
  if (op.has("value_ints")) return Tensor::list(op.integers("value_ints"));
  if (op.has("value_float")) return Tensor::scalar(DType::float32, op.real("value_float"));
  if (op.has("value_floats")) return list_of(DType::float32, op.reals("value_floats"));
  if (op.has("value_string")) return list_of(DType::string, op.texts("value_string")).reshaped({});
  if (op.has("value_strings")) return list_of(DType::string, op.texts("value_strings"));
  return op.tensor(op.has("sparse_value") ? "sparse_value" : "value");
}

Value sum_of_inputs(Lowering& op) {
  return std::ranges::fold_left(drop(op.inputs(), 1), op.input(0),
                                [&](const Value& sum, const Value& next) { return op.add(sum, next); });
}

void dropout(Lowering& op) {
  const Value x = op.input(0), training = op.optional_input(2);
  if (training && (training.known() == nullptr || training.known()->integer() != 0))
    return op.become("Dropout", op.inputs());
  op.ignore({"ratio", "is_test", "seed"});
  op.set_output(0, x);
  const Tensor kept = Tensor::scalar(op.version() < 10 ? x.dtype() : DType::boolean, 1).reshaped({1});
  if (op.output_count() > 1) op.set_output(1, op.emit("ConstantOfShape", {op.emit("Shape", {x})}, {{"value", kept}}));
}

}  // namespace

Rules redundant_ops() {
  return {
      {"CastLike", [](Lowering& op) { op.become("Cast", {op.input(0)}, {{"to", op.input(1).dtype()}}); }},
      {"Constant", [](Lowering& op) { op.set_output(0, constant(value_of(op))); }},
      {"Dropout", dropout},
      {"Mean",
       [](Lowering& op) { op.set_output(0, op.div(sum_of_inputs(op), static_cast<double>(op.inputs().size()))); }},
      {"Scatter", [](Lowering& op) { op.become("ScatterElements", op.inputs()); }},
      {"Sum", [](Lowering& op) { op.set_output(0, sum_of_inputs(op)); }},
  };
}

}  // namespace nncv::onnx
