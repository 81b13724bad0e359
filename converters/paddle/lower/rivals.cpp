#include "converters/paddle/lower/rivals.h"

#include "converters/paddle/lower/boxes.h"
#include "converters/paddle/lower/operands.h"

namespace nncv::paddle {
namespace {

Value suppress_in_core(Emitter& op, const Value& boxes, const Value& scores, const Rivalry& rivalry) {
  const Shape& shape = scores.shape();
  const Value lists = op.reshape(scores, {shape[0] * shape[1], 1, shape[2]});
  const Value selected =
      core_selection(op, op.reshape(boxes, {lists.dim(0), shape[2], 4}), lists, rivalry.threshold, rivalry.top);
  const Value none = op.full(lists.shape(), lists.dtype(), dropped);
  return op.reshape(op.emit("ScatterND", {none, selected, op.emit("GatherND", {lists, selected})}), shape);
}

// An overlap of NaN is within no threshold.
Value rivalry_with(Emitter& op, const Value& boxes, const Value& box, bool is_in_pixels) {
  if (boxes.dim(3) != 4) return polygon_overlap(op, boxes, box);
  const Value overlap = box_overlap(op, boxes, box, is_in_pixels ? 1 : 0);
  return op.where(op.emit("IsNaN", {overlap}), HUGE_VAL, overlap);
}

// Each round keeps the best waiting box of every list. A box waits on while its greatest overlap with those is slight.
Value suppress_in_rounds(Emitter& op, const Value& boxes, const Value& scores, const Rivalry& rivalry) {
  const Shape& shape = scores.shape();
  const Body round = op.body("body", [&](Emitter& step, const Values& in) {
    const Value &waiting = in[2], &kept = in[3], &overlaps = in[4];
    Value threshold = in[5];
    if (rivalry.eta < 1)
      threshold = step.where(step.binary("Greater", threshold, 0.5), step.mul(threshold, rivalry.eta), threshold);
    const Value best = step.emit("ArgMax", {waiting}, {{"axis", 2}});
    const Value is_best = step.binary("Equal", step.range(shape[2]), best);
    const Value box =
        step.gather_elements(boxes, step.expand(step.unsqueeze(best, {3}), replaced(boxes.shape(), 2, 1)), 2);
    const Value greatest = step.binary("Max", overlaps, rivalry_with(step, boxes, box, rivalry.is_in_pixels));
    const Value rest =
        step.where(step.emit("Or", {is_best, step.binary("Greater", greatest, threshold)}), dropped, waiting);
    return Values{is_kept(step, step.reduce("ReduceMax", rest, {0, 1, 2}, false)), rest,
                  step.where(is_best, step.binary("Max", waiting, kept), kept), greatest, threshold};
  });
  const Value none = op.full(shape, scores.dtype(), dropped), rounds = op.number(at_most_top(shape[2], rivalry.top));
  const Values inputs = {
      rounds, scalar(DType::boolean, 1), scores, none, none, scalar(scores.dtype(), rivalry.threshold)};
  return op.reshape(op.emit_many(4, "Loop", inputs, {}, {round})[1], shape);
}

Value has_flat_boxes(Emitter& op, const Value& boxes, const Value& scores) {
  const Value is_flat = op.emit("Not", {op.binary("Greater", box_area(op, boxes, 0), 0.0)});
  return is_any(op, op.emit("And", {is_flat, is_kept(op, scores)}), {0, 1, 2});
}

}  // namespace

Value longest_list(Emitter& op, const Value& scores) {
  const Value lengths = op.flattened(count_of(op, is_kept(op, scores), {-1}));
  return op.reduce("ReduceMax", op.concat({lengths, constant(Ints{1})}, 0), {0}, true);
}

// Core would turn an inverted box around, where Paddle takes it to be empty.
Value core_selection(Emitter& op, const Value& boxes, const Value& scores, double threshold, int64_t top) {
  const Value low = low_pair(op, boxes), upright = op.concat({low, op.binary("Max", low, high_pair(op, boxes))}, 2);
  return op.emit("NonMaxSuppression", {op.cast(upright, DType::float32), op.cast(scores, DType::float32),
                                       op.sizes({top < 0 ? boxes.dim(1) : top}), floats({1}, {threshold}),
                                       floats({1}, {lowest_of(DType::float32)})});
}

// Core's op is the faster. It knows no pixels, polygons or shrinking thresholds, and a box of no area is no rival to
// it.
Value without_rivals(Emitter& op, const Value& boxes, const Value& scores, const Rivalry& rivalry) {
  const bool is_steady =
      (rivalry.eta >= 1 || rivalry.threshold <= 0.5) && rivalry.threshold >= 0 && rivalry.threshold <= 1;
  if (rivalry.is_in_pixels || boxes.dim(3) != 4 || !is_steady) return suppress_in_rounds(op, boxes, scores, rivalry);
  if (rivalry.has_areas) return suppress_in_core(op, boxes, scores, rivalry);
  const auto branch = [&](const char* name, auto* suppress) {
    return op.body(
        name, [&, suppress](Emitter& inner, const Values&) { return Values{suppress(inner, boxes, scores, rivalry)}; });
  };
  const Bodies branches = {branch("then_branch", suppress_in_rounds), branch("else_branch", suppress_in_core)};
  return op.emit_many(1, "If", {has_flat_boxes(op, boxes, scores)}, {}, branches)[0];
}

}  // namespace nncv::paddle
