// Ops that compare their items with each other to decide which to keep.
#include "graph/ops/families.h"

namespace nncv::ops {
namespace {

void non_max_suppression(Inference& in) {
  in.set_shape(0, Shape{Dim::unknown(), 3});
  for (const int64_t k : {2, 3, 4})
    if (in.input(k)) std::ignore = in.element(k);
  const Shape& scores = in.shape(1, 3);
  in.expect_shape(0, {scores[0], scores[2], 4}, "the list of boxes");
}

Kinks at_least_score(const Node& node) { return node.input(4) ? Kinks{{node.inputs[1], node.inputs[4]}} : Kinks(); }

void unique(Inference& in) {
  const Dim kept = Dim::unknown();
  for (const int64_t k : {1, 3}) in.set_shape(k, Shape{kept});
  in.set_shape(2, unknown_shape(1));
  if (!in.has("axis")) in.set_shape(0, Shape{kept});
  const Shape shape = in.has("axis") ? in.shape(0) : Shape{product(in.shape(0))};
  const int64_t axis = in.has("axis") ? in.axis("axis", in.rank(0)) : 0;
  in.set_shape(0, replaced(shape, axis, kept));
  in.set_shape(2, Shape{shape[axis]});
}

}  // namespace

Ops selection() {
  return {
      Op{"NonMaxSuppression",
         "float float int64? float? float? -> int64",
         non_max_suppression,
         {{"center_point_box", 0}},
         Trait::none,
         mixes::all_but_first}
          .bending(at_least_score),
      {"Unique", "any -> any int64? int64? int64?", unique, {{"axis"}, {"sorted", 1}}, Trait::exact},
  };
}

}  // namespace nncv::ops
