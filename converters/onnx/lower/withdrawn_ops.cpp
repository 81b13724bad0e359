#include "converters/onnx/lower/families.h"

namespace nncv::onnx {
namespace {

void affine(Lowering& op) { op.set_output(0, op.add(op.mul(op.input(0), op.real("alpha", 1)), op.real("beta", 0))); }

/// alpha * f(beta * x)
Rule scaled(const char* function) {
  return [=](Lowering& op) {
    op.set_output(0, op.mul(op.emit(function, {op.mul(op.input(0), op.real("beta"))}), op.real("alpha")));
  };
}

void image_scaler(Lowering& op) {
  const Value x = op.input(0);
  const Reals bias = op.reals("bias", {0});
  op.set_output(
      0, op.add(op.mul(x, op.real("scale", 1)), constant(Tensor::of(x.dtype(), {std::ssize(bias), 1, 1}, bias))));
}

// The border is left, top, right, bottom. The scale, if there is one, is the height and the width to keep.
void crop(Lowering& op) {
  const Ints border = op.integers("border"), size = op.integers("scale", {});
  if (border.size() != 4 || (!size.empty() && size.size() != 2))
    fail(code::bad_attribute, "needs a border of 4 numbers, and a scale of 2");
  const auto end = [&](int64_t axis, int64_t start, int64_t margin) {
    if (!size.empty()) return start + size[axis];
    return margin == 0 ? INT64_MAX : -margin;
  };
  const Ints ends = {end(0, border[1], border[3]), end(1, border[0], border[2])};
  op.set_output(
      0, op.emit("Slice", {op.input(0), constant(Ints{border[1], border[0]}), constant(ends), constant(Ints{2, 3})}));
}

Value shape_to_fill(Lowering& op) {
  const Value x = op.optional_input(0), extra = constant(op.integers("extra_shape", {}));
  const bool is_shape = op.flag("input_as_shape", false);
  if (!x) return constant(op.integers("shape"));
  return op.concat({is_shape ? op.cast(x, DType::int64) : op.emit("Shape", {x}), extra}, 0);
}

void constant_fill(Lowering& op) {
  const Tensor value = Tensor::scalar(dtype_numbered(op.integer("dtype", 1)), op.real("value", 0));
  op.set_output(0, op.emit("ConstantOfShape", {shape_to_fill(op)}, {{"value", value}}));
}

void given_tensor_fill(Lowering& op) {
  const Reals values = op.reals("values");
  op.set_output(
      0, op.emit("Reshape", {constant(Tensor::of(DType::float32, {std::ssize(values)}, values)), shape_to_fill(op)}));
}

// The op was withdrawn with other attributes than it came back with at opset 9.
void mean_variance_normalization(Lowering& op) {
  const Value x = op.input(0);
  const Ints old_axes = op.flag("across_channels", false) ? Ints{0, 1, 2, 3} : Ints{0, 2, 3};
  const Ints axes = op.integers("axes", old_axes);
  const Value centred = op.sub(x, op.reduce("ReduceMean", x, axes, true));
  const Value deviation = op.emit("Sqrt", {op.reduce("ReduceMean", op.mul(centred, centred), axes, true)});
  op.set_output(0, op.flag("normalize_variance", true) ? op.div(centred, op.add(deviation, 1e-9)) : centred);
}

}  // namespace

Rules withdrawn_ops() {
  return {
      {"Affine", affine},
      {"ConstantFill", constant_fill},
      {"Crop", crop},
      {"DynamicSlice", [](Lowering& op) { op.become("Slice", op.inputs()); }},
      {"GivenTensorFill", given_tensor_fill},
      {"ImageScaler", image_scaler},
      {"MeanVarianceNormalization", mean_variance_normalization},
      {"ParametricSoftplus", scaled("Softplus")},
      {"Scale", [](Lowering& op) { op.set_output(0, op.mul(op.input(0), op.real("scale", 1))); }},
      {"ScaledTanh", scaled("Tanh")},
  };
}

}  // namespace nncv::onnx
