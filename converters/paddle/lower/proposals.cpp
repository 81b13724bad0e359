// The first stage of an R-CNN proposes regions. Those of all images lie in one list, with a count for each image.
#include "converters/paddle/lower/boxes.h"
#include "converters/paddle/lower/families.h"
#include "converters/paddle/lower/rivals.h"
#include "converters/paddle/lower/runs.h"

namespace nncv::paddle {
namespace {

int64_t limit_of(const Lowering& op, const char* attribute) {
  return op.integer(attribute) > 0 ? op.integer(attribute) : -1;
}

// The anchors that `chosen` names, moved by their deltas. No side grows by more than 1000 over 16.
Value moved_anchors(Lowering& op, const Value& chosen, const Dim& count, double extra) {
  const auto of_anchors = [&](const char* slot) {
    return op.gather(op.reshape(op.input(slot), {count, 4}), chosen, 0);
  };
  const Value all = op.reshape(op.move_axis(input_of_rank(op, "BboxDeltas", 4), 1, 3), {chosen.dim(0), count, 4});
  const Value deltas = op.emit("GatherND", {all, op.unsqueeze(chosen, {2})}, {{"batch_dims", 1}});
  const Value codes = op.mul(of_anchors("Variances"), deltas);
  const Value growth = op.binary("Min", high_pair(op, codes), std::log(1000.0 / 16));
  return decoded_boxes(op, of_anchors("Anchors"), op.concat({low_pair(op, codes), growth}, -1), extra);
}

// The first version measures a box in the image as it was before scaling.
Value is_large_enough(Lowering& op, const Value& boxes, double extra) {
  Value sides = sides_of(op, boxes, 0);
  if (const Value info = op.optional_input("ImInfo")) sides = op.div(sides, op.unsqueeze(op.slice(info, 1, 2, 3), {1}));
  return op.binary("GreaterOrEqual", op.reduce("ReduceMin", op.add(sides, extra), {2}, false),
                   std::max(op.real("min_size"), 1.0));
}

// An image without proposals gets one of zeros.
void set_proposals(Lowering& op, const Value& boxes, const Value& scores) {
  const Value is_found = is_kept(op, scores), is_barren = op.emit("Not", {is_any(op, is_found, {1})});
  const Value is_listed = op.concat({is_found, op.unsqueeze(is_barren, {1})}, 1);
  const auto listed_rows = [&](const Value& x) {
    const Value rows = op.flatten(op.emit("Pad", {x, constant(Ints{0, 0, 0, 0, 1, 0})}), 2);
    return op.emit("Compress", {rows, op.flattened(is_listed)}, {{"axis", 0}});
  };
  op.set_output("RpnRois", listed_rows(boxes));
  op.set_output("RpnRoiProbs", listed_rows(op.unsqueeze(scores, {2})));
  op.set_output("RpnRoisNum", count_of(op, is_listed, {1}, DType::int32));
}

void generate_proposals(Lowering& op) {
  const Rivalry rivalry{.threshold = op.real("nms_thresh"),
                        .eta = op.real("eta", 1),
                        .is_in_pixels = op.flag("pixel_offset", true),
                        .top = limit_of(op, "post_nms_topN"),
                        .has_areas = true};
  if (rivalry.threshold <= 0) fail(code::unsupported, "without suppression, Paddle leaves the proposals' order open");
  const double extra = rivalry.is_in_pixels ? 1 : 0;
  const Value all = op.flatten(op.move_axis(input_of_rank(op, "Scores", 4), 1, 3), 1);
  const Values best = op.emit_many(2, "TopK", {all, op.sizes({at_most_top(all.dim(1), limit_of(op, "pre_nms_topN"))})});

  const Value image = input_of_rank(op, op.node().op == "generate_proposals" ? "ImInfo" : "ImShape", 2);
  const Value ends = op.sub(op.unsqueeze(op.gather(image, constant(Ints{1, 0, 1, 0}), 1), {1}), extra);
  const Value boxes = op.binary("Max", op.binary("Min", moved_anchors(op, best[1], all.dim(1), extra), ends), 0.0);
  const Value scores = op.where(is_large_enough(op, boxes, extra), best[0], dropped);
  const Value kept = without_rivals(op, op.unsqueeze(boxes, {1}), op.unsqueeze(scores, {1}), rivalry);
  set_proposals(op, boxes, op.squeeze(kept, {1}));
}

// A region twice as wide goes one level up. Comparing with powers of 2 spares a logarithm's rounding.
Value levels_above_lowest(Lowering& op, const Value& regions, int64_t count) {
  const Value size = op.emit("Sqrt", {box_area(op, regions, op.flag("pixel_offset", true) ? 1 : 0)});
  const Value ratio = op.add(op.div(size, op.real("refer_scale")), 1e-6);
  const double lowest = op.real("min_level") - op.real("refer_level");
  const Reals starts = mapped(iota(1, count), [&](int64_t level) { return std::exp2(lowest + level); });
  const Value bounds = constant(Tensor::of(regions.dtype(), {count - 1}, starts));
  return count_of(op, op.binary("GreaterOrEqual", op.unsqueeze(ratio, {1}), bounds), {1});
}

void distribute_proposals(Lowering& op) {
  const Value regions = input_of_rank(op, "FpnRois", 2), counts = op.optional_input("RoisNum");
  const int64_t level_count = std::ssize(op.declared("MultiFpnRois"));
  if (level_count < 1 || op.real("max_level") - op.real("min_level") + 1 != level_count)
    fail(code::wrong_arity, "the op must have an output for each level");
  const Value levels = levels_above_lowest(op, regions, level_count), places = op.range(regions.dim(0));
  const Value is_own = memberships(op, images_of(op, regions, counts), counts);
  Values parts, part_counts;
  for (int64_t level = 0; level < level_count; ++level) {
    const Value is_here = op.binary("Equal", levels, 1.0 * level);
    parts.push_back(op.emit("Compress", {regions, is_here}, {{"axis", 0}}));
    part_counts.push_back(count_of(op, op.emit("And", {is_own, is_here}), {1}, DType::int32));
  }
  op.set_outputs("MultiFpnRois", parts);
  op.set_outputs("MultiLevelRoIsNum", part_counts);
  const Value order = sorted(op, op.add(op.mul(levels, op.number(regions.dim(0))), places))[1];
  op.set_output("RestoreIndex", op.unsqueeze(op.cast(sorted(op, order)[1], DType::int32), {1}));
}

// The best regions of all levels, image by image. Of equal scores, Paddle puts the later first.
void collect_proposals(Lowering& op) {
  const Values levels = op.inputs("MultiLevelRois");
  Values counts = op.inputs("MultiLevelRoIsNum");
  if (counts.empty()) counts.resize(levels.size());
  if (levels.empty() || counts.size() != levels.size())
    fail(code::wrong_arity, "the op must have counts for each level");
  const auto backward = [&](const Values& parts) { return op.slice(op.concat(parts, 0), 0, -1, INT64_MIN, -1); };
  const Value images =
      backward(mapped(iota(0, std::ssize(levels)), [&](int64_t k) { return images_of(op, levels[k], counts[k]); }));
  const Value scores = op.flattened(backward(op.inputs("MultiLevelScores")));
  const Value best =
      op.emit_many(2, "TopK", {scores, op.sizes({at_most_top(scores.dim(0), op.integer("post_nms_topN"))})})[1];
  const Value owners = op.gather(images, best, 0);
  const Value order = sorted(op, op.add(op.mul(owners, op.number(best.dim(0))), op.range(best.dim(0))))[1];
  op.set_output("FpnRois", op.gather(backward(levels), op.gather(best, order, 0), 0));
  op.set_output("RoisNum", count_of(op, memberships(op, owners, counts[0]), {1}, DType::int32));
}

}  // namespace

Definitions proposals() {
  const std::string rest = " Anchors Variances -> RpnRois RpnRoiProbs RpnRoisNum";
  return {
      {"collect_fpn_proposals", "MultiLevelRois MultiLevelScores MultiLevelRoIsNum -> FpnRois RoisNum",
       collect_proposals},
      {"distribute_fpn_proposals", "FpnRois RoisNum -> MultiFpnRois MultiLevelRoIsNum RestoreIndex",
       distribute_proposals},
      {"generate_proposals", "Scores BboxDeltas ImInfo" + rest, generate_proposals},
      {"generate_proposals_v2", "Scores BboxDeltas ImShape" + rest, generate_proposals},
  };
}

}  // namespace nncv::paddle
