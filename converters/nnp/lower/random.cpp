// Functions that draw random numbers. The distribution is nnabla's, but the numbers for a seed are not.
#include "converters/nnp/lower/families.h"
#include "formats/nnp/nnp.h"

namespace nncv::nnp {
namespace {

Attributes seed_of(Call& op) { return op.integer("seed") < 0 ? Attributes{} : Attributes{{"seed", op.real("seed")}}; }

Value draw(Call& op, const char* core, const Shape& shape, const Attributes& attributes) {
  return op.emit(core, {op.full(shape, DType::float32, 0)}, attributes);
}

Value uniform(Call& op, const Shape& shape, double low, double high) {
  return draw(op, "RandomUniformLike", shape, concat(seed_of(op), {{"low", low}, {"high", high}}));
}

Value rand(Call& op) { return uniform(op, op.shape("shape"), op.real("low"), op.real("high")); }

// Rounding may reach the upper bound, which is not to be drawn.
Value randint(Call& op) { return op.binary("Min", op.emit("Floor", {rand(op)}), op.real("high") - 1); }

Value randn(Call& op) {
  return draw(op, "RandomNormalLike", op.shape("shape"),
              concat(seed_of(op), {{"mean", op.real("mu")}, {"scale", op.real("sigma")}}));
}

Value rand_binomial(Call& op) {
  const Value trials = uniform(op, concat(op.shape("shape"), {op.positive("n")}), 0, 1);
  return op.reduce("ReduceSum", op.cast(op.binary("Less", trials, op.real("p")), DType::float32), {-1}, false);
}

// It has no test mode, and always drops.
Value dropout(Call& op) {
  const Attributes seed = seed_of(op);
  const double share = op.real("p");
  if (std::isnan(share) || share < 0 || share >= 1)
    fail(code::bad_attribute, "p is {}, but must be at least 0 and below 1", share);
  if (share == 0) return op.emit("Identity", {op.input(0)});
  return op.emit("Dropout", {op.input(0), scalar(DType::float32, share), scalar(DType::boolean, 1)}, seed);
}

Value generator_variable(Call& op) {
  const std::string type = op.one_of("type", {"Constant", "Normal", "Range", "Uniform"});
  const Shape shape = op.shape("shape");
  const double scale = op.real("multiplier");
  if (type == "Constant") return op.full(shape, DType::float32, scale);
  if (type == "Normal") return draw(op, "RandomNormalLike", shape, {{"scale", scale}});
  if (type == "Uniform") return draw(op, "RandomUniformLike", shape, {{"low", -scale}, {"high", scale}});
  // A range runs along the last axis.
  const Value steps = op.cast(op.range(product(last(shape, 1))), DType::float32);
  return op.expand(op.reshape(op.mul(steps, scale), last(shape, 1)), shape);
}

}  // namespace

Rules random() {
  return {
      rule("Dropout", dropout), rule("Rand", rand),   rule("RandBinomial", rand_binomial),
      rule("Randint", randint), rule("Randn", randn), rule(std::string(generator_op), generator_variable),
  };
}

}  // namespace nncv::nnp
