// Non-maximum suppression.
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

constexpr double dropped = -HUGE_VAL;

/// For each image and class, the boxes of the best scores in falling order.
struct Candidates {
  /// These are [images, classes, count]. A score that does not pass the threshold is `dropped`.
  Value scores, indices;
  /// [images, classes, count, 4].
  Value boxes;
};

Dim at_most_top(const Dim& count, int64_t top) { return top < 0 ? count : min(count, top); }
Value is_kept(Emitter& op, const Value& scores) { return op.binary("Greater", scores, dropped); }

Candidates candidates_of(Lowering& op) {
  const Value all = input_of_rank(op, "Scores", 3), boxes = input_of_rank(op, "BBoxes", 3);
  if (boxes.dim(2).is_constant() && boxes.dim(2) != 4) fail(code::unsupported, "polygons are not supported");
  const Values best = op.emit_many(2, "TopK", {all, op.sizes({at_most_top(all.dim(2), op.integer("nms_top_k"))})});
  const Value is_background =
      op.binary("Equal", op.unsqueeze(op.range(all.dim(1)), {1}), op.real("background_label", 0));
  const Value passed = op.where(op.binary("Greater", best[0], op.real("score_threshold")), best[0], dropped);
  const Value table = op.reshape(boxes, {all.dim(0), all.dim(2), 4});
  return {op.where(is_background, dropped, passed), best[1],
          op.emit("GatherND", {table, op.unsqueeze(best[1], {3})}, {{"batch_dims", 1}})};
}

// Intersection over union. Boxes in pixels include their last row and column, but only if they touch at all.
Value overlap(Emitter& op, const Value& a, const Value& b, double extra) {
  const auto low = [&](const Value& box) { return op.slice(box, -1, 0, 2); };
  const auto high = [&](const Value& box) { return op.slice(box, -1, 2, 4); };
  const auto area = [&](const Value& from, const Value& to) {
    const Value sides = op.where(op.binary("Less", to, from), 0.0, op.add(op.sub(to, from), extra));
    return op.mul(op.pick(sides, -1, 0), op.pick(sides, -1, 1));
  };
  const Value shared = area(op.binary("Max", low(a), low(b)), op.binary("Min", high(a), high(b)));
  const Value whole = op.sub(op.add(area(low(a), high(a)), area(low(b), high(b))), shared);
  return op.where(op.binary("Greater", shared, 0.0), op.div(shared, whole), 0.0);
}

// Core would turn an inverted box around, where Paddle takes it to be empty.
Value core_selection(Lowering& op, const Value& boxes, const Value& scores, double threshold) {
  const Value low = op.slice(boxes, 2, 0, 2),
              upright = op.concat({low, op.binary("Max", low, op.slice(boxes, 2, 2, 4))}, 2);
  return op.emit("NonMaxSuppression",
                 {op.cast(upright, DType::float32), op.cast(scores, DType::float32), op.sizes({boxes.dim(1)}),
                  floats({1}, {threshold}), floats({1}, {lowest_of(DType::float32)})});
}

Value suppress_in_core(Lowering& op, const Candidates& found, double threshold) {
  const Shape& shape = found.scores.shape();
  const Value scores = op.reshape(found.scores, {shape[0] * shape[1], 1, shape[2]});
  const Value selected =
      core_selection(op, op.reshape(found.boxes, {shape[0] * shape[1], shape[2], 4}), scores, threshold);
  const Value none = op.full(scores.shape(), scores.dtype(), dropped);
  return op.reshape(op.emit("ScatterND", {none, selected, op.emit("GatherND", {scores, selected})}), shape);
}

// Core's op cannot measure boxes in pixels. Each round keeps the best waiting box of every class, and drops its rivals.
Value suppress_in_rounds(Lowering& op, const Candidates& found, double threshold) {
  const Shape& shape = found.scores.shape();
  const Body round = op.body("body", [&](Emitter& step, const Values& in) {
    const Value &waiting = in[2], &kept = in[3];
    const Value best = step.emit("ArgMax", {waiting}, {{"axis", 2}}),
                is_best = step.binary("Equal", step.range(shape[2]), best);
    const Value box =
        step.gather_elements(found.boxes, step.expand(step.unsqueeze(best, {3}), {shape[0], shape[1], 1, 4}), 2);
    const Value leaves =
        step.emit("Or", {is_best, step.binary("Greater", overlap(step, found.boxes, box, 1), threshold)});
    const Value rest = step.where(leaves, dropped, waiting);
    return Values{is_kept(step, step.reduce("ReduceMax", rest, {0, 1, 2}, false)), rest,
                  step.where(is_best, step.binary("Max", waiting, kept), kept)};
  });
  const Values inputs = {op.number(at_most_top(shape[2], op.integer("keep_top_k"))), scalar(DType::boolean, 1),
                         found.scores, op.full(shape, found.scores.dtype(), dropped)};
  return op.reshape(op.emit_many(2, "Loop", inputs, {}, {round})[1], shape);
}

// Each image's best detections become rows of class, score and box, in the order of their scores or of their classes.
void set_detections(Lowering& op, const Candidates& found, bool by_class, const char* count_slot) {
  const Value scores = op.flatten(found.scores, 1);
  const Value count = op.sizes({at_most_top(scores.dim(1), op.integer("keep_top_k"))});
  Value chosen = op.emit_many(2, "TopK", {scores, count})[1];
  if (by_class) chosen = op.emit_many(2, "TopK", {chosen, count}, {{"largest", false}})[0];
  const Value is_real = is_kept(op, op.gather_elements(scores, chosen, 1));
  const Value images = op.unsqueeze(op.range(scores.dim(0)), {1});
  const Value positions =
      op.emit("Compress", {op.add(chosen, op.mul(images, op.number(scores.dim(1)))), op.flattened(is_real)});
  const auto column = [&](const Value& x) { return op.unsqueeze(op.gather(op.flattened(x), positions, 0), {1}); };

  const Value classes = op.expand(op.unsqueeze(op.range(found.scores.dim(1)), {1}), found.scores.shape());
  const Value boxes = op.gather(op.flatten(found.boxes, 3), positions, 0);
  op.set_output("Out", op.concat({op.cast(column(classes), scores.dtype()), column(scores), boxes}, 1));
  const Value indices = op.add(op.flatten(found.indices, 1), op.mul(images, op.number(op.input("Scores").dim(2))));
  op.set_output("Index", op.cast(column(indices), DType::int32));
  op.set_output(count_slot, op.reduce("ReduceSum", op.cast(is_real, DType::int32), {1}, false));
}

void multiclass_nms(Lowering& op) {
  if (op.real("nms_eta", 1) < 1) fail(code::unsupported, "a threshold that shrinks (nms_eta) is not supported");
  Candidates found = candidates_of(op);
  found.scores =
      (op.flag("normalized", true) ? suppress_in_core : suppress_in_rounds)(op, found, op.real("nms_threshold", 0.3F));
  set_detections(op, found, true, "NmsRoisNum");
}

// The first version gives [[-1]] where it finds nothing.
void multiclass_nms_v1(Lowering& op) {
  multiclass_nms(op);
  if (op.declared("Out").empty()) return;
  const Value rows = op.translated(op.declared("Out")[0]);
  const Body none = op.body(
      "then_branch", [&](Emitter& inner, const Values&) { return Values{inner.full({1, 1}, rows.dtype(), -1)}; });
  const Body some = op.body("else_branch", [&](Emitter&, const Values&) { return Values{rows}; });
  op.set_output("Out", op.emit_many(1, "If", {op.binary("Equal", op.emit("Size", {rows}), 0.0)}, {}, {none, some})[0]);
}

// A score decays by its overlap with each better box, less so where that box is itself overlapped.
void matrix_nms(Lowering& op) {
  Candidates found = candidates_of(op);
  const Value index = op.range(found.scores.dim(2)), is_better = op.binary("Less", index, op.unsqueeze(index, {1}));
  const Value all =
      overlap(op, op.unsqueeze(found.boxes, {3}), op.unsqueeze(found.boxes, {2}), op.flag("normalized", true) ? 0 : 1);
  const Value overlaps = op.where(is_better, all, 0.0),
              own = op.unsqueeze(op.reduce("ReduceMax", overlaps, {3}, false), {2});
  const double sigma = op.real("gaussian_sigma", 2);
  const Value decays = op.flag("use_gaussian", false)
                           ? op.emit("Exp", {op.mul(op.sub(op.mul(own, own), op.mul(overlaps, overlaps)), sigma)})
                           : op.div(op.sub(1.0, overlaps), op.sub(1.0, own));
  const Value scores =
      op.mul(found.scores, op.reduce("ReduceMin", op.where(op.binary("Less", decays, 1.0), decays, 1.0), {3}, false));
  found.scores = op.where(op.binary("Greater", scores, op.real("post_threshold", 0)), scores, dropped);
  set_detections(op, found, false, "RoisNum");
}

// The boxes come sorted, best first.
Value plain_nms(Lowering& op) {
  const Value boxes = input_of_rank(op, "Boxes", 2);
  const Value scores = op.unsqueeze(op.emit("Neg", {op.range(boxes.dim(0))}), {0, 1});
  return op.pick(core_selection(op, op.unsqueeze(boxes, {0}), scores, op.real("iou_threshold", 1)), 1, 2);
}

}  // namespace

Definitions suppression() {
  return {
      {"matrix_nms", "BBoxes Scores -> Out Index RoisNum", matrix_nms},
      {"multiclass_nms", "BBoxes Scores", multiclass_nms_v1},
      {"multiclass_nms2", "BBoxes Scores -> Out Index", multiclass_nms},
      {"multiclass_nms3", "BBoxes Scores -> Out Index NmsRoisNum", multiclass_nms},
      {"nms", "Boxes -> KeepBoxesIdxs", result<plain_nms>},
  };
}

}  // namespace nncv::paddle
