// Ops that make boxes for detection. A box is its two corners, each as (x, y).
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

Value pair_at(Lowering& op, const Value& x, int64_t start) { return op.slice(x, -1, start, start + 2); }
Value size_pair(Lowering& op, const Value& image) {
  return op.cast(op.sizes({image.dim(-1), image.dim(-2)}), DType::float32);
}

Value corners(Lowering& op, const Value& centres, const Value& sizes) {
  const Value half = op.mul(sizes, 0.5);
  return op.concat({op.sub(centres, half), op.add(centres, half)}, -1);
}

// The column and row of each cell of a feature map, as [height, width, 2].
Value cells_of(Lowering& op, const Value& map) {
  const Shape shape = last(map.shape(), 2);
  const Value columns = op.expand(op.range(shape[1]), shape),
              rows = op.expand(op.unsqueeze(op.range(shape[0]), {1}), shape);
  return op.cast(op.stack({columns, rows}, 2), DType::float32);
}

Reals aspect_ratios(const Lowering& op) {
  const bool flips = op.flag("flip", true);
  Reals ratios = {1};
  for (const double ratio : op.reals("aspect_ratios", {})) {
    if (std::ranges::any_of(ratios, [&](double known) { return std::abs(known - ratio) < 1e-6; })) continue;
    ratios.push_back(ratio);
    if (flips) ratios.push_back(1 / ratio);
  }
  return ratios;
}

// Each least size gives a box for every ratio, and a square between it and its greatest size.
Value prior_sizes(const Lowering& op) {
  const Reals least = op.reals("min_sizes"), greatest = op.reals("max_sizes", {}), ratios = aspect_ratios(op);
  if (!greatest.empty() && greatest.size() != least.size())
    fail(code::bad_attribute, "min_sizes and max_sizes differ in length");
  const bool square_is_second = op.flag("min_max_aspect_ratios_order", false);
  Reals sizes;
  for (size_t k = 0; k < least.size(); ++k) {
    const int64_t second = std::ssize(sizes) + 2;
    for (const double ratio : ratios) sizes = concat(sizes, {least[k] * std::sqrt(ratio), least[k] / std::sqrt(ratio)});
    if (!greatest.empty())
      sizes.insert(square_is_second ? sizes.begin() + second : sizes.end(), 2, std::sqrt(least[k] * greatest[k]));
  }
  return floats({std::ssize(sizes) / 2, 2}, sizes);
}

void prior_box(Lowering& op) {
  const Value map = op.input("Input"), image_size = size_pair(op, op.input("Image"));
  const Reals given = {op.real("step_w", 0), op.real("step_h", 0)};
  const Value steps = std::ranges::contains(given, 0) ? op.div(image_size, size_pair(op, map)) : floats({2}, given);
  const Value centres = op.unsqueeze(op.mul(op.add(cells_of(op, map), op.real("offset", 0.5)), steps), {2});
  const Value boxes = op.div(corners(op, centres, prior_sizes(op)), op.concat({image_size, image_size}, 0));
  op.set_output("Boxes", op.flag("clip", true) ? op.clip(boxes, 0, 1) : boxes);
  op.set_output("Variances", op.expand(Argument{op, "variances"}.list(DType::float32), boxes.shape()));
}

// Boxes in pixels include their last row and column.
Value box_coder(Lowering& op) {
  const bool encodes = op.one_of("code_type", {"encode_center_size", "decode_center_size"}) == "encode_center_size";
  const bool priors_are_rows = op.integer("axis", 0) == 1 && !encodes;
  const double extra = op.flag("box_normalized", true) ? 0 : 1;
  const auto lined_up = [&](const Value& x) { return priors_are_rows ? op.unsqueeze(x, {1}) : x; };
  const auto sizes_of = [&](const Value& boxes) {
    return op.add(op.sub(pair_at(op, boxes, 2), pair_at(op, boxes, 0)), extra);
  };
  const Value priors = lined_up(op.input("PriorBox")), sizes = sizes_of(priors);
  const Value centres = op.add(pair_at(op, priors, 0), op.mul(sizes, 0.5));
  Value variances = Argument{op, "variance"}.list(priors.dtype());
  if (!variances || variances.dim(0) == 0) variances = scalar(priors.dtype(), 1);
  if (const Value each = op.optional_input("PriorBoxVar")) variances = lined_up(each);

  if (encodes) {
    const Value targets = op.unsqueeze(op.input("TargetBox"), {1});
    const Value shifts = op.sub(op.mul(op.add(pair_at(op, targets, 0), pair_at(op, targets, 2)), 0.5), centres);
    const Value growth = op.emit("Log", {op.emit("Abs", {op.div(sizes_of(targets), sizes)})});
    return op.div(op.concat({op.div(shifts, sizes), growth}, -1), variances);
  }
  const Value codes = op.mul(op.input("TargetBox"), variances);
  const Value boxes = corners(op, op.add(op.mul(pair_at(op, codes, 0), sizes), centres),
                              op.mul(op.emit("Exp", {pair_at(op, codes, 2)}), sizes));
  return op.sub(boxes, op.cast(floats({4}, {0, 0, extra, extra}), boxes.dtype()));
}

// `cells` is [batch, anchors, height, width, 5 + classes].
Value yolo_corners(Lowering& op, const Value& cells, const Value& anchors) {
  const Value map = op.input("X"), grid = size_pair(op, map);
  const Value image = op.cast(op.gather(op.input("ImgSize"), constant(Ints{1, 0}), 1), DType::float32);
  const Value extent = op.unsqueeze(image, {1, 2, 3});
  const double stretch = op.real("scale_x_y", 1);
  const Value offsets = op.add(op.mul(op.emit("Sigmoid", {pair_at(op, cells, 0)}), stretch), (1 - stretch) / 2);
  const Value centres = op.div(op.mul(op.add(cells_of(op, map), offsets), extent), grid);
  const Value sizes = op.mul(op.mul(op.emit("Exp", {pair_at(op, cells, 2)}), anchors), extent);
  Value boxes = corners(op, centres, op.div(sizes, op.mul(grid, op.real("downsample_ratio", 32))));
  if (!op.flag("clip_bbox", true)) return boxes;
  return op.concat(
      {op.emit("Relu", {pair_at(op, boxes, 0)}), op.binary("Min", pair_at(op, boxes, 2), op.sub(extent, 1.0))}, -1);
}

// Cells of too little confidence give zeros. With `iou_aware`, a channel for each anchor comes first.
void yolo_box(Lowering& op) {
  const Value x = input_of_rank(op, "X", 4);
  const Reals anchors = op.reals("anchors");
  const int64_t count = std::ssize(anchors) / 2;
  const Dim classes = op.integer("class_num");
  const bool knows_overlap = op.flag("iou_aware", false);
  const double share = op.real("iou_aware_factor", 0.5);
  const Value channels = knows_overlap ? op.slice(x, 1, count, x.dim(1)) : x;
  const Value cells = op.move_axis(op.reshape(channels, {x.dim(0), count, classes + 5, x.dim(2), x.dim(3)}), 2, 4);

  Value confidence = op.emit("Sigmoid", {op.slice(cells, 4, 4, 5)});
  if (knows_overlap) {
    const Value overlap = op.emit("Sigmoid", {op.unsqueeze(op.slice(x, 1, 0, count), {4})});
    confidence = op.mul(op.binary("Pow", confidence, 1 - share), op.binary("Pow", overlap, share));
  }
  const Value is_weak = op.binary("Less", confidence, op.real("conf_thresh", 0.01F));
  const auto listed = [&](const Value& y, const Dim& width) {
    return op.reshape(op.where(is_weak, 0.0, y), {x.dim(0), count * x.dim(2) * x.dim(3), width});
  };
  op.set_output("Boxes", listed(yolo_corners(op, cells, floats({count, 1, 1, 2}, first(anchors, 2 * count))), 4));
  op.set_output("Scores",
                listed(op.mul(confidence, op.emit("Sigmoid", {op.slice(cells, 4, 5, classes + 5)})), classes));
}

}  // namespace

Definitions boxes() {
  return {
      {"box_coder", "PriorBox PriorBoxVar TargetBox -> OutputBox", result<box_coder>},
      {"prior_box", "Input Image -> Boxes Variances", prior_box},
      {"yolo_box", "X ImgSize -> Boxes Scores", yolo_box},
  };
}

}  // namespace nncv::paddle
