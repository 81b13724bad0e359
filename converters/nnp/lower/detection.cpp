// Functions of detectors and of optical flow.
#include "converters/nnp/lower/families.h"

namespace nncv::nnp {
namespace {

// A box is the number of its image, then x1, y1, x2 and y2.
Value roi_align(Call& op) {
  const bool channel_last = op.flag("channel_last");
  const Value images = op.move_axis(op.input(0, 4), channel_last ? 3 : 1, 1), boxes = op.input(1, 2);
  const Ints size = op.integers("output_size", 2);
  const Reals scale = op.reals("spatial_scale");
  if (scale.size() != 2) fail(code::bad_attribute, "spatial_scale is {}, but must be 2 numbers", scale);
  const Value corners =
      op.mul(op.slice(boxes, 1, 1, 5), constant(Tensor::of(DType::float32, {4}, picked(scale, {1, 0, 1, 0}))));
  const Value y = op.emit("RoiAlign", {images, corners, op.cast(op.pick(boxes, 1, 0), DType::int64)},
                          {{"output_height", size[0]},
                           {"output_width", size[1]},
                           {"sampling_ratio", std::max<int64_t>(op.integer("sampling_ratio"), 0)}});
  return op.move_axis(y, 1, channel_last ? 3 : 1);
}

// nnabla keeps a score that equals the threshold, and core does not.
Value onnx_non_max_suppression(Call& op) {
  const float below = std::nextafter(static_cast<float>(op.real("score_threshold")), -HUGE_VALF);
  return op.emit("NonMaxSuppression",
                 {op.input(0), op.input(1), constant(Ints{op.integer("max_output_boxes_per_class")}),
                  scalar(DType::float32, op.real("iou_threshold")), scalar(DType::float32, below)},
                 {{"center_point_box", op.integer("center_point_box")}});
}

// The intersection over union of each box with each other, for centres and sizes as [batch, boxes, 4].
Value overlaps(Call& op, const Value& boxes) {
  const Value centres = op.slice(boxes, 2, 0, 2), sizes = op.slice(boxes, 2, 2, 4), halves = op.div(sizes, 2.0);
  const auto pairwise = [&](const char* name, const Value& x) {
    return op.emit(name, {op.unsqueeze(x, {2}), op.unsqueeze(x, {1})});
  };
  const Value common = op.sub(pairwise("Min", op.add(centres, halves)), pairwise("Max", op.sub(centres, halves)));
  const Value intersection = op.reduce("ReduceProd", op.emit("Relu", {common}), {3}, false);
  return op.div(intersection, op.sub(pairwise("Add", op.reduce("ReduceProd", sizes, {2}, false)), intersection));
}

// Any better box suppresses, even one that is suppressed itself. Of two equal ones, the earlier is better.
Value is_suppressed(Call& op, const Value& boxes, const Value& objectness) {
  const Value rival = op.move_axis(objectness, 1, 2), numbers = op.range(boxes.dim(1));
  const Value wins_tie =
      op.binary("And", op.binary("Equal", rival, objectness), op.binary("Less", numbers, op.unsqueeze(numbers, {1})));
  const Value suppresses = op.binary("And", op.binary("Or", op.binary("Greater", rival, objectness), wins_tie),
                                     op.binary("Greater", overlaps(op, boxes), op.real("nms")));
  return op.cast(op.reduce("ReduceMax", op.cast(suppresses, DType::float32), {2}, true), DType::boolean);
}

Value suppress_per_class(Call& op, const Value& boxes, const Value& scores) {
  const Value by_class = op.move_axis(scores, 2, 1);
  const Value kept = op.emit(
      "NonMaxSuppression",
      {boxes, by_class, op.sizes({boxes.dim(1)}), scalar(DType::float32, op.real("nms")), scalar(DType::float32, 0)},
      {{"center_point_box", 1}});
  const Value zeros = op.full(by_class.shape(), DType::float32, 0);
  return op.move_axis(op.emit("ScatterND", {zeros, kept, op.emit("GatherND", {by_class, kept})}), 1, 2);
}

// A row is a box, its objectness, and a probability for each class. Scores that lose become zeros.
Value nms_detection2d(Call& op) {
  const Value x = op.input(0, 3), boxes = op.slice(x, 2, 0, 4);
  const auto unless_low = [&](const Value& v) { return op.where(op.binary("Less", v, op.real("thresh")), 0.0, v); };
  const Value objectness = unless_low(op.slice(x, 2, 4, 5));
  const Value scores = unless_low(op.mul(objectness, op.slice(x, 2, 5, x.dim(2))));
  if (op.flag("nms_per_class")) return op.concat({boxes, objectness, suppress_per_class(op, boxes, scores)}, 2);
  return op.concat({boxes, op.where(is_suppressed(op, boxes, objectness), 0.0, op.concat({objectness, scores}, 2))}, 2);
}

// For each shift of the second image, the products of the two are summed over channels and patches.
Value patch_correlation(Call& op) {
  const Value a = op.move_axis(op.input(0, 4), 3, 1), b = op.move_axis(op.input(1, 4), 3, 1);
  const Ints patch = op.integers("patch", 2), shift = op.integers("shift", 2), step = op.integers("shift_step", 2);
  const Ints padding = op.integers("padding", 4);
  constexpr int64_t widest = 256;
  if (std::ranges::min(step) < 1 || std::ranges::min(shift) < 0 || std::ranges::max(shift) > widest)
    fail(code::bad_attribute, "the shift {} must be from 0 to {}, and its step {} positive", shift, widest, step);

  const Shape shifts = {(2 * shift[0] / step[0]) + 1, (2 * shift[1] / step[1]) + 1};
  const Value margined = op.pad(b, shift, shift, "constant");
  const Values products = mapped(iota(0, product(shifts).value()), [&](int64_t k) {
    const int64_t top = k / shifts[1].value() * step[0], left = k % shifts[1].value() * step[1];
    const Value shifted = op.slice(op.slice(margined, 2, top, a.dim(2) + top), 3, left, a.dim(3) + left);
    return op.reduce("ReduceSum", op.mul(a, shifted), {1}, true);
  });
  const Value padded = op.pad(op.concat(products, 1), picked(padding, {0, 2}), picked(padding, {1, 3}), "constant");
  const Value means =
      op.emit("AveragePool", {padded}, {{"kernel_shape", patch}, {"strides", op.integers("patch_step", 2)}});
  const Value sums = op.move_axis(op.mul(means, static_cast<double>(product(patch))), 1, 3);
  return op.reshape(sums, concat(first(sums.shape(), 3), shifts));
}

}  // namespace

Rules detection() {
  return {
      rule("NmsDetection2d", nms_detection2d),
      rule("ONNXNonMaxSuppression", onnx_non_max_suppression),
      rule("PatchCorrelation", patch_correlation),
      rule("RoiAlign", roi_align),
  };
}

}  // namespace nncv::nnp
