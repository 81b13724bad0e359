// Ops that make a tensor from a description of it.
#include <cmath>

#include "graph/ops/families.h"

namespace nncv::ops {
namespace {

void constant_of_shape(Inference& in) {
  const Tensor value = in.has("value") ? in.tensor("value") : Tensor(DType::float32, {1});
  in.set_attribute({"value", value.reshaped({1})});
  in.set_dtype(0, value.dtype());
  in.set_shape(0, in.sizes(in.elements(0)));
}

void range(Inference& in) {
  const Dim start = in.element(0), limit = in.element(1), step = in.element(2);
  if (step == 0) fail(code::bad_value, "the step is 0");
  Dim count = Dim::unknown();
  if (is_float(in.input(0).dtype()) && std::ranges::all_of(in.node().inputs, &Value::known)) {
    const auto real = [&](int64_t k) { return in.input(k).known()->real(); };
    const double steps = std::ceil((real(1) - real(0)) / real(2));
    if (!(std::abs(steps) < 0x1p62)) fail(code::bad_value, "the range from {} to {} has no end", real(0), real(1));
    count = std::max<int64_t>(std::lround(steps), 0);
  } else if (step.is_constant() && (!(limit - start).depends_on_data() || (limit - start).bounds().low >= 0)) {
    count = max(ceil_div(limit - start, step), 0);
  }
  in.set_shape(0, Shape{count});
}

void eye_like(Inference& in) {
  if (in.has("dtype")) in.set_dtype(0, dtype_numbered(in.integer("dtype")));
  in.set_shape(0, in.shape(0, 2));
}

}  // namespace

Ops creation() {
  return {
      {"ConstantOfShape", "int64 -> _", constant_of_shape, {{"value"}}},
      {"Range", "number number number -> number", range, {{"stash_type", 1}}},
      {"EyeLike", "any -> any", eye_like, {{"dtype"}, {"k", 0}}},
  };
}

}  // namespace nncv::ops
