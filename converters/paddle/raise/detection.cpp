#include "converters/paddle/raise/raiser.h"

namespace nncv::paddle::rules {
namespace {

// Paddle finds that this box overlaps nothing.
Value nowhere() { return constant(Tensor::of(DType::float32, {4}, Reals{1e30, 1e30, -1e30, -1e30})); }

// Core takes any two corners, and lets a box with no area suppress nothing. Paddle would divide 0 by 0 for it.
Value ordered_corners(Raiser& op) {
  const Value one = op.slice(op.input(0), 2, 0, 2), other = op.slice(op.input(0), 2, 2, 4);
  const bool is_centred = op.flag("center_point_box");
  const Value a = is_centred ? op.sub(one, op.div(other, 2.0)) : one,
              b = is_centred ? op.add(one, op.div(other, 2.0)) : other;
  const Value low = op.binary("Min", a, b), high = op.binary("Max", a, b);
  const Value has_area = op.binary("Greater", op.reduce("ReduceProd", op.sub(high, low), {2}, true), 0.0);
  return op.where(has_area, op.concat({low, high}, 2), nowhere());
}

// Each class gets one more box, which is always kept and comes first, so that nothing is empty until that is dropped.
Value suppress(Raiser& op) {
  const Value given = op.input(1);
  const Dim &images = given.dim(0), &classes = given.dim(1), &count = given.dim(2);
  const Value boxes = op.concat({ordered_corners(op), op.expand(nowhere(), {images, 1, 4})}, 1);
  const Value scores = op.concat({given, op.full({images, classes, 1}, DType::float32, HUGE_VAL)}, 2);
  const Dim kept = Dim::unknown();
  const Value rows("", {DType::float32, Shape{kept, 6}}), positions("", {DType::int32, Shape{kept, 1}});
  op.write(make_node("multiclass_nms3", {boxes, scores}, {rows, positions, Value("", {DType::int32, Shape{images}})},
                     {{"score_threshold", op.input(4) ? op.known(4).real() : -HUGE_VAL},
                      {"nms_top_k", -1},
                      {"keep_top_k", -1},
                      {"nms_threshold", op.input(3) ? op.known(3).real() : 0.0},
                      {"normalized", true},
                      {"nms_eta", 1.0},
                      {"background_label", -1}}));

  const Value position = op.flattened(op.cast(positions, DType::int64)), stride = op.number(count + 1);
  const Value image = op.div(position, stride), box = op.sub(position, op.mul(image, stride));
  const Value label = op.cast(op.pick(rows, 1, 0), DType::int64),
              group = op.add(op.mul(image, op.number(classes)), label);
  // A box is past the limit of its class if the row that many and one before it is of that class too.
  const Value limit = op.input(2)
                          ? op.binary("Min", op.binary("Max", op.reshape(op.input(2), {}), 0.0), double{INT32_MAX})
                          : op.number(0);
  const Value earlier = op.sub(op.sub(op.range(kept), limit), 1.0);
  const Value is_early = op.binary("Or", op.binary("Less", earlier, 0.0),
                                   op.binary("Less", op.gather(group, op.binary("Max", earlier, 0.0), 0), group));
  const Value stays = op.binary("And", is_early, op.binary("Less", box, op.number(count)));
  return op.emit("Compress", {op.stack({image, label, box}, 1), stays}, {{"axis", 0}});
}

}  // namespace

RaiserRules detection() { return {{"NonMaxSuppression", suppress}}; }

}  // namespace nncv::paddle::rules
