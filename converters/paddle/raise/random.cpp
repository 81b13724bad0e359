#include "converters/paddle/raise/raiser.h"

namespace nncv::paddle::rules {
namespace {

Value draw(Raiser& op) {
  const Value y = op.output();
  op.require(!op.has("seed") && bits_of(y.dtype()) >= 32, "with a seed, or of a narrow type");
  const bool is_fixed_size = y.type().is_fixed(), is_uniform = op.node().op.starts_with("RandomUniform");
  const Settings spread = is_uniform ? Settings{{"min", op.real("low")}, {"max", op.real("high")}}
                                     : Settings{{"mean", op.real("mean")}, {"std", op.real("scale")}};
  return op.write(
      is_uniform ? "uniform_random" : "gaussian_random", {is_fixed_size ? Value() : op.emit("Shape", {op.input(0)})},
      concat(spread, {wide({"shape", is_fixed_size ? y.extents() : Ints{}}), {"seed", 0}, {"dtype", y.dtype()}}));
}

}  // namespace

RaiserRules random_numbers() {
  return {{"RandomNormal", draw}, {"RandomNormalLike", draw}, {"RandomUniform", draw}, {"RandomUniformLike", draw}};
}

}  // namespace nncv::paddle::rules
