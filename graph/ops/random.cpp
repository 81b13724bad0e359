// Ops that draw random numbers.
#include "graph/ops/families.h"

namespace nncv::ops {
namespace {

void set_drawn_type(Inference& in) {
  if (in.has("dtype")) in.set_dtype(0, dtype_numbered(in.integer("dtype")));
}

void draw(Inference& in) {
  set_drawn_type(in);
  in.set_shape(0, in.sizes(to_shape(in.integers("shape"))));
}

void draw_like(Inference& in) {
  set_drawn_type(in);
  same_shape(in);
}

void multinomial(Inference& in) {
  set_drawn_type(in);
  in.set_shape(0, in.sizes({in.shape(0, 2)[0], in.integer("sample_size")}));
  in.expect_at_least(in.shape(0)[1], 1, "there are {} classes to draw from");
}

void dropout(Inference& in) {
  for (const int64_t k : {0, 1}) in.set_shape(k, in.input(0).type().shape);
  for (const int64_t k : {1, 2})
    if (in.input(k)) std::ignore = in.element(k);
}

}  // namespace

Ops random() {
  const Attributes normal = {{"mean", 0.0}, {"scale", 1.0}}, uniform = {{"high", 1.0}, {"low", 0.0}};
  const Attributes shaped = {{"dtype", 1}, {"seed"}, {"shape"}}, like = {{"dtype"}, {"seed"}};
  return {
      {"RandomNormal", "-> _", draw, concat(normal, shaped), Trait::draws},
      {"RandomUniform", "-> _", draw, concat(uniform, shaped), Trait::draws},
      {"RandomNormalLike", "any -> any", draw_like, concat(normal, like), Trait::draws, mixes::nothing},
      {"RandomUniformLike", "any -> any", draw_like, concat(uniform, like), Trait::draws, mixes::nothing},
      {"Bernoulli", "float -> float", draw_like, like, Trait::draws, mixes::nothing},
      {"Multinomial",
       "float -> _",
       multinomial,
       {{"dtype", 6}, {"sample_size", 1}, {"seed"}},
       Trait::draws,
       mixes::last_axis},
      {"Dropout", "float float2? bool? -> float bool?", dropout, {{"seed"}}, Trait::draws, mixes::nothing},
  };
}

}  // namespace nncv::ops
