#include <cfloat>

#include "converters/tflite/raise/raiser.h"

namespace nncv::tflite::rules {
namespace {

Value as_corners(Raiser& op, const Value& boxes) {
  if (!op.flag("center_point_box")) return boxes;
  const Values parts = op.split(boxes, 1, {2, 2});
  // A box with a negative side overlaps nothing, but corners may come in any order.
  const Value half = op.div(op.emit("Relu", {parts[1]}), 2.0);
  return op.concat({op.sub(parts[0], half), op.add(parts[0], half)}, 1);
}

// Its op takes one list of scores, fills its result up to the most, and drops a box at the threshold already.
Value suppressed(Raiser& op) {
  constexpr int64_t most_lists = 1000, most_boxes = 1'000'000;
  const Value scores = op.input(1);
  const int64_t samples = scores.dim(0).value(), classes = scores.dim(1).value();
  const double wanted = op.input(2) ? op.known(2).real() : 0, most = std::min(wanted, scores.dim(2).bounds().high);
  const auto overlap = static_cast<float>(op.input(3) ? op.known(3).real() : 0);
  op.require(samples * classes <= most_lists && most > 0 && most <= most_boxes && overlap >= 0 && overlap < 1,
             "of this size, or with this threshold");
  const Values settings = {scalar(DType::int32, most),
                           scalar(DType::float32, std::max(std::nextafter(overlap, 1.0F), FLT_MIN)),
                           op.input(4) ? op.reshape(op.input(4), {}) : scalar(DType::float32, -HUGE_VAL)};
  Values rows;
  for (int64_t sample = 0; sample < samples; ++sample) {
    const Value boxes = as_corners(op, op.pick(op.input(0), 0, sample)), own_scores = op.pick(scores, 0, sample);
    for (int64_t kind = 0; kind < classes; ++kind) {
      const Value places("", {DType::int32, Shape{std::lround(most)}}), count("", {DType::int32, Shape{}});
      op.write(make_node("NON_MAX_SUPPRESSION_V4", concat({boxes, op.pick(own_scores, 0, kind)}, settings),
                         {places, count}));
      const Value triples =
          op.add(op.mul(op.unsqueeze(places, {1}), int32_list({0, 0, 1})), int32_list({sample, kind, 0}));
      rows.push_back(op.emit("Slice", {triples, int32_list({0}), op.reshape(count, {1})}));
    }
  }
  return op.cast(op.concat(rows, 0), DType::int64);
}

}  // namespace

RaiserRules detection() { return {{"NonMaxSuppression", floats, suppressed}}; }

}  // namespace nncv::tflite::rules
