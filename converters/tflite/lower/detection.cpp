// Suppression of boxes. Its results have fixed sizes, and are filled up with zeros.
#include <cmath>

#include "converters/tflite/lower/families.h"

namespace nncv::tflite {
namespace {

/// Makes core's "more than" mean "at least".
Value just_below(double bound) { return scalar(DType::float32, std::nextafter(static_cast<float>(bound), -HUGE_VALF)); }

Value filled_up(Emitter& op, const Value& rows, int64_t count) {
  const Shape shape = replaced(rows.shape(), 0, count);
  return op.reshape(op.slice(op.concat({rows, op.full(shape, rows.dtype(), 0)}, 0), 0, 0, count), shape);
}

/// The overlap of each box with one of them, as a share of their union.
Value overlaps_with(Emitter& op, const Value& boxes, const Value& index) {
  const Values corners = op.split(boxes, 1, {2, 2});
  const Value low = op.binary("Min", corners[0], corners[1]), high = op.binary("Max", corners[0], corners[1]);
  const auto area = [&](const Value& sides) { return op.reduce("ReduceProd", op.emit("Relu", {sides}), {1}, false); };
  const auto its = [&](const Value& all) { return op.gather(all, index, 0); };
  const Value areas = area(op.sub(high, low)),
              shared = area(op.sub(op.binary("Min", high, its(high)), op.binary("Max", low, its(low))));
  return op.where(op.binary("Greater", shared, 0.0), op.div(shared, op.sub(op.add(areas, its(areas)), shared)), 0.0);
}

// Each round takes the best box, and lowers the scores of those that overlap it.
Values softly_suppressed(Lowering& op, int64_t most, double overlap, double sigma) {
  const Value boxes = op.input(0), least = op.reshape(op.input(4), {});
  const Body round = op.body("body", [&](Emitter& inner, const Values& in) -> Values {
    const Value best = inner.emit("ArgMax", {in[2]}, {{"keepdims", false}}), score = inner.gather(in[2], best, 0);
    const Value shares = overlaps_with(inner, boxes, best), is_taken = inner.binary("Greater", score, least);
    const Value lowered = inner.mul(in[2], inner.emit("Exp", {inner.mul(inner.mul(shares, shares), -0.5 / sigma)}));
    const Value is_out = inner.binary("Or", inner.binary("GreaterOrEqual", shares, overlap),
                                      inner.binary("Equal", inner.range(boxes.dim(0)), best));
    return {in[1],
            inner.where(inner.binary("Or", is_out, inner.binary("LessOrEqual", in[2], least)), -HUGE_VAL, lowered),
            inner.where(is_taken, best, 0.0), inner.where(is_taken, score, 0.0), inner.cast(is_taken, DType::int32)};
  });
  const Values rounds =
      op.emit_many(4, "Loop", {scalar(DType::int64, static_cast<double>(most)), scalar(DType::boolean, 1), op.input(1)},
                   {}, {round});
  return {op.cast(rounds[1], DType::int32), rounds[2], op.reduce("ReduceSum", rounds[3], {0}, false)};
}

void suppress(Lowering& op) {
  const Value boxes = ranked(op, 0, 2), scores = ranked(op, 1, 1);
  const int64_t most = known(op, 2, 1).integer();
  const double overlap = known(op, 3, 1).real(), sigma = op.optional_input(5) ? known(op, 5, 1).real() : 0;
  if (!(overlap > 0)) fail(code::unsupported, "an iou_threshold of {} is not supported", overlap);
  if (sigma > 0) return op.set_outputs(softly_suppressed(op, most, overlap, sigma));
  const Values inputs = {op.unsqueeze(boxes, {0}), op.unsqueeze(scores, {0, 1}), constant(Ints{most}),
                         just_below(overlap), op.input(4)};
  const Value kept = op.pick(op.emit("NonMaxSuppression", inputs), 1, 2);
  const Values results = {filled_up(op, op.cast(kept, DType::int32), most),
                          filled_up(op, op.gather(scores, kept, 0), most), op.number(kept.dim(0), DType::int32)};
  op.set_outputs(op.optional_input(5) ? results : erased(results, 1));
}

/// As [boxes, 4], with corners. Codes and anchors are y, x, height and width.
Value decoded_boxes(Lowering& op) {
  ranked(op, 2, 2);
  const Value codes = op.squeeze(real(op, 0, {0, 1, 2}), {0});
  const Values anchors = op.split(real(op, 2), 1, {2, 2});
  const auto part = [&](int64_t start, const char* one, const char* other) {
    return op.div(op.slice(codes, 1, start, start + 2),
                  constant(Tensor::of(DType::float32, {2}, Reals{op.real(one), op.real(other)})));
  };
  const Value middle = op.add(op.mul(part(0, "y_scale", "x_scale"), anchors[1]), anchors[0]);
  const Value half = op.mul(op.mul(op.emit("Exp", {part(2, "h_scale", "w_scale")}), 0.5), anchors[1]);
  return op.concat({op.sub(middle, half), op.add(middle, half)}, 1);
}

// The fast form takes each box's best class, and suppresses across classes.
void detect(Lowering& op) {
  const int64_t most = op.integer("max_detections"), per_class = op.integer("detections_per_class", 100);
  const bool is_regular = op.flag("use_regular_nms", false);
  op.ignore({"_output_quantized", "_support_output_type_float_in_quantized_op"});
  if (op.integer("max_classes_per_detection") != 1)
    fail(code::unsupported, "several classes for each detection are not supported");
  const Value boxes = decoded_boxes(op), all_scores = op.squeeze(real(op, 1, {0, 1, 2}), {0});
  const Value scores = op.slice(all_scores, 1, all_scores.dim(1) - op.integer("num_classes"), all_scores.dim(1));
  const Value rivals = op.transpose(is_regular ? scores : op.reduce("ReduceMax", scores, {1}, true), {1, 0});
  const Value kept =
      op.emit("NonMaxSuppression",
              {op.unsqueeze(boxes, {0}), op.unsqueeze(rivals, {0}), constant(Ints{is_regular ? per_class : most}),
               scalar(DType::float32, op.real("nms_iou_threshold")), just_below(op.real("nms_score_threshold"))});
  const Value places = op.pick(kept, 1, 2), kept_scores = op.emit("GatherND", {rivals, op.slice(kept, 1, 1, 3)});
  const Value classes = is_regular
                            ? op.pick(kept, 1, 1)
                            : op.gather(op.emit("ArgMax", {scores}, {{"axis", 1}, {"keepdims", false}}), places, 0);

  const auto lengthened = [&](const Value& rows, double filler) {
    return op.concat({rows, op.full(replaced(rows.shape(), 0, most), rows.dtype(), filler)}, 0);
  };
  const Value order = op.emit_many(2, "TopK", {lengthened(kept_scores, -HUGE_VAL), constant(Ints{most})})[1];
  const auto best_of = [&](const Value& rows) { return op.unsqueeze(op.gather(lengthened(rows, 0), order, 0), {0}); };
  const Value count = op.binary("Min", op.cast(op.emit("Shape", {places}), DType::float32), static_cast<double>(most));
  ignore_quantization(op);
  op.set_outputs(
      {best_of(op.gather(boxes, places, 0)), best_of(op.cast(classes, DType::float32)), best_of(kept_scores), count});
}

}  // namespace

Rules detection() {
  return {{"NON_MAX_SUPPRESSION_V4", suppress},
          {"NON_MAX_SUPPRESSION_V5", suppress},
          {"TFLite_Detection_PostProcess", detect}};
}

}  // namespace nncv::tflite
