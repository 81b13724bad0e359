// The ops that end a detector: of the boxes that overlap, they keep the best.
#include "converters/paddle/lower/boxes.h"
#include "converters/paddle/lower/families.h"
#include "converters/paddle/lower/rivals.h"
#include "converters/paddle/lower/runs.h"

namespace nncv::paddle {
namespace {

/// For each image and class, the boxes of the best scores in falling order.
struct Candidates {
  /// These are [images, classes, count]. A score that does not pass the threshold is `dropped`. The indices count
  /// through all the boxes of the input.
  Value scores, indices;
  /// [images, classes, count, coordinates].
  Value boxes;
};

enum class Listing { by_score, by_class_and_score, by_class_and_box };

// The second stage of an R-CNN has a box for each region and class, and lists the regions of all images together.
bool scores_regions(const Lowering& op) { return op.input("Scores").rank() == 2; }

// As [images, classes, boxes].
Value passing_scores(Lowering& op) {
  Value all = input_of_rank(op, "Scores", scores_regions(op) ? 2 : 3);
  if (scores_regions(op)) {
    const Value counts = op.optional_input("RoisNum"), is_own = memberships(op, images_of(op, all, counts), counts);
    all = op.where(op.unsqueeze(is_own, {1}), op.transpose(all, {1, 0}), dropped);
  }
  const Value counts_as_object =
      op.emit("Not", {op.binary("Equal", op.unsqueeze(op.range(all.dim(1)), {1}), op.real("background_label", 0))});
  return op.where(op.emit("And", {counts_as_object, op.binary("Greater", all, op.real("score_threshold"))}), all,
                  dropped);
}

Candidates candidates_of(Lowering& op) {
  const Value all = passing_scores(op), boxes = input_of_rank(op, "BBoxes", 3);
  const Dim width = boxes.dim(2).is_constant() ? boxes.dim(2) : 4;
  if (!std::ranges::contains(Shape{4, 8, 16, 24, 32}, width))
    fail(code::shape_mismatch, "a box has {} coordinates, but must have 4, 8, 16, 24 or 32", width);
  const Value most = op.sizes({at_most_top(all.dim(2), op.integer("nms_top_k"))});
  const Values best = op.emit_many(2, "TopK", {all, op.binary("Min", longest_list(op, all), most)});
  const Value indices =
      scores_regions(op) ? op.add(op.mul(best[1], op.number(all.dim(1))), op.unsqueeze(op.range(all.dim(1)), {1}))
                         : op.add(best[1], op.mul(op.unsqueeze(op.range(all.dim(0)), {1, 2}), op.number(all.dim(2))));
  return {best[0], indices, op.gather(op.reshape(boxes, {boxes.dim(0) * boxes.dim(1), width}), indices, 0)};
}

// Each image's best detections become rows of class, score and box.
void set_detections(Lowering& op, const Candidates& found, Listing listing, const char* count_slot) {
  const Value scores = op.flatten(found.scores, 1);
  const Value classes = op.expand(op.unsqueeze(op.range(found.scores.dim(1)), {1}), found.scores.shape());
  const Value count = op.sizes({at_most_top(scores.dim(1), op.integer("keep_top_k"))});
  Value chosen = op.emit_many(2, "TopK", {scores, count})[1];
  if (listing == Listing::by_class_and_score) chosen = sorted(op, chosen)[0];
  if (listing == Listing::by_class_and_box) {
    const Value keys = op.add(op.mul(classes, op.emit("Size", {op.input("Scores")})), found.indices);
    chosen = op.gather_elements(chosen, sorted(op, op.gather_elements(op.flatten(keys, 1), chosen, 1))[1], 1);
  }
  const Value is_real = is_kept(op, op.gather_elements(scores, chosen, 1));
  const Value starts = op.mul(op.unsqueeze(op.range(scores.dim(0)), {1}), op.number(scores.dim(1)));
  const Value positions = op.emit("Compress", {op.add(chosen, starts), op.flattened(is_real)});
  const auto column = [&](const Value& x) { return op.unsqueeze(op.gather(op.flattened(x), positions, 0), {1}); };

  const Value boxes = op.gather(op.flatten(found.boxes, 3), positions, 0);
  op.set_output("Out", op.concat({op.cast(column(classes), scores.dtype()), column(scores), boxes}, 1));
  op.set_output("Index", op.cast(column(found.indices), DType::int32));
  op.set_output(count_slot, count_of(op, is_real, {1}, DType::int32));
}

void multiclass_nms(Lowering& op) {
  Candidates found = candidates_of(op);
  found.scores = without_rivals(op, found.boxes, found.scores,
                                {.threshold = op.real("nms_threshold", 0.3F),
                                 .eta = op.real("nms_eta", 1),
                                 .is_in_pixels = !op.flag("normalized", true),
                                 .top = op.integer("keep_top_k")});
  set_detections(op, found, scores_regions(op) ? Listing::by_class_and_box : Listing::by_class_and_score, "NmsRoisNum");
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

void matrix_nms(Lowering& op) {
  Candidates found = candidates_of(op);
  if (scores_regions(op) || found.boxes.dim(3) != 4)
    fail(code::unsupported, "polygons and boxes for each class are not supported");
  const Value scores = decayed_scores(op, found.boxes, found.scores,
                                      {.is_gaussian = op.flag("use_gaussian", false),
                                       .sigma = op.real("gaussian_sigma", 2),
                                       .is_in_pixels = !op.flag("normalized", true),
                                       .top = op.integer("keep_top_k")});
  found.scores = op.where(op.binary("Greater", scores, op.real("post_threshold", 0)), scores, dropped);
  set_detections(op, found, Listing::by_score, "RoisNum");
}

// The boxes come sorted, best first.
Value plain_nms(Lowering& op) {
  const Value boxes = input_of_rank(op, "Boxes", 2);
  const Value scores = op.unsqueeze(op.emit("Neg", {op.range(boxes.dim(0))}), {0, 1});
  return op.pick(core_selection(op, op.unsqueeze(boxes, {0}), scores, op.real("iou_threshold", 1), -1), 1, 2);
}

}  // namespace

Definitions suppression() {
  return {
      {"matrix_nms", "BBoxes Scores -> Out Index RoisNum", matrix_nms},
      {"multiclass_nms", "BBoxes Scores", multiclass_nms_v1},
      {"multiclass_nms2", "BBoxes Scores -> Out Index", multiclass_nms},
      {"multiclass_nms3", "BBoxes Scores RoisNum -> Out Index NmsRoisNum", multiclass_nms},
      {"nms", "Boxes -> KeepBoxesIdxs", result<plain_nms>},
  };
}

}  // namespace nncv::paddle
