#include "graph/ops/families.h"
#include "graph/ops/window.h"

namespace nncv::ops {
namespace {

void pool(Inference& in) {
  const Shape shape = concat(first(in.shape(0), 2), slide_window(in));
  for (const int64_t k : {0, 1}) in.set_shape(k, shape);
}

void global_pool(Inference& in) {
  in.expect_at_least(in.rank(0), 2, "the input has rank {}, but needs at least {}");
  in.set_shape(0, concat(first(in.shape(0), 2), Shape(in.rank(0) - 2, 1)));
}

}  // namespace

Ops pooling() {
  Ops rows = {
      {"MaxPool", "number -> number int64?", pool, window_attributes({{"ceil_mode", 0}, {"storage_order", 0}}),
       Trait::exact},
      {"AveragePool", "float -> float", pool, window_attributes({{"ceil_mode", 0}, {"count_include_pad", 0}})},
      {"LpPool", "float -> float", pool, window_attributes({{"ceil_mode", 0}, {"p", 2}})},
      {"GlobalMaxPool", "float -> float", global_pool, {}, Trait::exact},
      {"GlobalAveragePool", "float -> float", global_pool},
      {"GlobalLpPool", "float -> float", global_pool, {{"p", 2}}},
  };
  return declaring(Trait::none, mixes::spatial_axes, std::move(rows));
}

}  // namespace nncv::ops
