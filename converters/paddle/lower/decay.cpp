// Matrix NMS. It compares all pairs of boxes, so the lists take turns, each with a block of its passing boxes at a
// time.
#include "converters/paddle/lower/boxes.h"
#include "converters/paddle/lower/operands.h"
#include "converters/paddle/lower/rivals.h"

namespace nncv::paddle {
namespace {

constexpr double block_length = 32;
/// The boxes that a block is compared with grow by stages, so that few rounds have new shapes to plan for.
constexpr double stage_length = 64 * block_length;

/// What is known of each box of a list so far.
struct Progress {
  /// The greatest overlap with a better box.
  Value overlaps;
  Value scores;
};

Progress after_block(Emitter& op, const Value& boxes, const Value& scores, const Progress& before, const Value& block,
                     const Value& seen, const Decay& decay) {
  const Value rows = op.unsqueeze(block, {1}), is_better = op.binary("Less", seen, rows);
  // A NaN passes no comparison, and so does not count.
  const auto of_better = [&](const char* extreme, const char* comparison, const Value& x, double start) {
    const Value counts = op.emit("And", {is_better, op.binary(comparison, x, start)});
    return op.reduce(extreme, op.where(counts, x, start), {1}, false);
  };
  const Value pairs = box_overlap(op, op.gather(boxes, rows, 0), op.gather(boxes, seen, 0), decay.is_in_pixels ? 1 : 0);
  const Value overlaps = op.emit("ScatterND", {before.overlaps, rows, of_better("ReduceMax", "Greater", pairs, 0)});
  const Value own = op.gather(overlaps, seen, 0);
  const Value decays = decay.is_gaussian
                           ? op.emit("Exp", {op.mul(op.sub(op.mul(own, own), op.mul(pairs, pairs)), decay.sigma)})
                           : op.div(op.sub(1.0, pairs), op.sub(1.0, own));
  const Value decayed = op.mul(op.gather(scores, block, 0), of_better("ReduceMin", "Less", decays, 1));
  return {overlaps, op.emit("ScatterND", {before.scores, rows, decayed})};
}

// No score grows. So once enough have stayed above a box's, neither it nor any later box matters.
Value decayed_list(Emitter& op, const Value& boxes, const Value& scores, const Decay& decay) {
  const Value length = only_element(op, longest_list(op, scores));
  const Body body = op.body("body", [&](Emitter& step, const Values& in) {
    const Value start = step.mul(in[0], block_length), end = step.binary("Min", step.add(start, block_length), length);
    const Value reach = step.mul(step.add(step.div(start, stage_length), 1.0), stage_length);
    const Progress after = after_block(step, boxes, scores, {in[2], in[3]}, step.range(start, end),
                                       step.range(scalar(DType::int64, 0), step.binary("Min", reach, length)), decay);
    const Value better =
        count_of(step, step.binary("Greater", after.scores, step.gather(scores, step.sub(end, 1.0), 0)), {0});
    const Value needs_more = step.binary("Less", better, decay.top < 0 ? length : scalar(DType::int64, decay.top));
    return Values{step.emit("And", {step.binary("Less", end, length), needs_more}), after.overlaps, after.scores};
  });
  const Values inputs = {length, scalar(DType::boolean, 1), op.full(scores.shape(), scores.dtype(), 0),
                         op.full(scores.shape(), scores.dtype(), dropped)};
  return op.emit_many(2, "Loop", inputs, {}, {body})[1];
}

}  // namespace

Value decayed_scores(Emitter& op, const Value& boxes, const Value& scores, const Decay& decay) {
  const Value lists = op.flatten(scores, 2);
  const Body body =
      op.body("body", [&](Emitter& step, const Values& in) { return Values{decayed_list(step, in[0], in[1], decay)}; });
  const Values inputs = {op.reshape(boxes, concat(lists.shape(), {4})), lists};
  return op.reshape(op.emit_many(1, "Scan", inputs, {{"num_scan_inputs", 2}}, {body})[0], scores.shape());
}

}  // namespace nncv::paddle
