// Ops that turn a network's numbers into boxes.
#include "converters/paddle/lower/boxes.h"

#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

Value box_coder(Lowering& op) {
  const bool encodes = op.one_of("code_type", {"encode_center_size", "decode_center_size"}) == "encode_center_size";
  const bool priors_are_rows = op.integer("axis", 0) == 1 && !encodes;
  const double extra = op.flag("box_normalized", true) ? 0 : 1;
  const auto lined_up = [&](const Value& x) { return priors_are_rows ? op.unsqueeze(x, {1}) : x; };
  const Value priors = lined_up(op.input("PriorBox"));
  Value variances = Argument{op, "variance"}.list(priors.dtype());
  if (!variances || variances.dim(0) == 0) variances = scalar(priors.dtype(), 1);
  if (const Value each = op.optional_input("PriorBoxVar")) variances = lined_up(each);

  if (!encodes) return decoded_boxes(op, priors, op.mul(op.input("TargetBox"), variances), extra);
  const Value targets = op.unsqueeze(op.input("TargetBox"), {1}), sizes = sides_of(op, priors, extra);
  const Value centres = op.add(low_pair(op, priors), op.mul(sizes, 0.5));
  const Value moves = op.sub(op.mul(op.add(low_pair(op, targets), high_pair(op, targets)), 0.5), centres);
  const Value growth = op.emit("Log", {op.emit("Abs", {op.div(sides_of(op, targets, extra), sizes)})});
  return op.div(op.concat({op.div(moves, sizes), growth}, -1), variances);
}

// `cells` is [batch, anchors, height, width, 5 + classes].
Value yolo_corners(Lowering& op, const Value& cells, const Value& anchors) {
  const Value map = op.input("X"), grid = size_pair(op, map);
  const Value image = op.cast(op.gather(op.input("ImgSize"), constant(Ints{1, 0}), 1), DType::float32);
  const Value extent = op.unsqueeze(image, {1, 2, 3});
  const double stretch = op.real("scale_x_y", 1);
  const Value offsets = op.add(op.mul(op.emit("Sigmoid", {low_pair(op, cells)}), stretch), (1 - stretch) / 2);
  const Value centres = op.div(op.mul(op.add(cells_of(op, map), offsets), extent), grid);
  const Value sizes = op.mul(op.mul(op.emit("Exp", {high_pair(op, cells)}), anchors), extent);
  Value boxes = corners(op, centres, op.div(sizes, op.mul(grid, op.real("downsample_ratio", 32))));
  if (!op.flag("clip_bbox", true)) return boxes;
  return op.concat(
      {op.emit("Relu", {low_pair(op, boxes)}), op.binary("Min", high_pair(op, boxes), op.sub(extent, 1.0))}, -1);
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

Value size_pair(Emitter& op, const Value& image) {
  return op.cast(op.sizes({image.dim(-1), image.dim(-2)}), DType::float32);
}

Value corners(Emitter& op, const Value& centres, const Value& sizes) {
  const Value half = op.mul(sizes, 0.5);
  return op.concat({op.sub(centres, half), op.add(centres, half)}, -1);
}

Value cells_of(Emitter& op, const Value& map) {
  const Shape shape = last(map.shape(), 2);
  const Value columns = op.expand(op.range(shape[1]), shape),
              rows = op.expand(op.unsqueeze(op.range(shape[0]), {1}), shape);
  return op.cast(op.stack({columns, rows}, 2), DType::float32);
}

Value decoded_boxes(Emitter& op, const Value& priors, const Value& codes, double extra) {
  const Value sizes = sides_of(op, priors, extra), centres = op.add(low_pair(op, priors), op.mul(sizes, 0.5));
  const Value boxes = corners(op, op.add(op.mul(low_pair(op, codes), sizes), centres),
                              op.mul(op.emit("Exp", {high_pair(op, codes)}), sizes));
  return op.sub(boxes, op.cast(floats({4}, {0, 0, extra, extra}), boxes.dtype()));
}

Definitions boxes() {
  return {
      {"box_coder", "PriorBox PriorBoxVar TargetBox -> OutputBox", result<box_coder>},
      {"yolo_box", "X ImgSize -> Boxes Scores", yolo_box},
  };
}

}  // namespace nncv::paddle
