// Ops that pool regions of a feature map.
#include "converters/paddle/lower/families.h"
#include "converters/paddle/lower/runs.h"

namespace nncv::paddle {
namespace {

// Regions without counts are of one image. A larger batch must fail, since only its LoD would tell the images apart.
Value feature_map(Lowering& op) {
  const Value x = input_of_rank(op, "X", 4);
  return op.optional_input("RoisNum") || x.dim(0) == 1 ? x : op.unsqueeze(op.squeeze(x, {0}), {0});
}

Value images_of_regions(Lowering& op) { return images_of(op, op.input("ROIs"), op.optional_input("RoisNum")); }

Value roi_align(Lowering& op) {
  return op.emit("RoiAlign", {feature_map(op), op.input("ROIs"), images_of_regions(op)},
                 {{"output_height", op.integer("pooled_height", 1)},
                  {"output_width", op.integer("pooled_width", 1)},
                  {"sampling_ratio", std::max<int64_t>(op.integer("sampling_ratio", -1), 0)},
                  {"spatial_scale", op.real("spatial_scale", 1)},
                  {"coordinate_transformation_mode", op.flag("aligned", false) ? "half_pixel" : "output_half_pixel"}});
}

Value roi_pool(Lowering& op) {
  const Value regions = op.input("ROIs");
  const Value images = op.unsqueeze(op.cast(images_of_regions(op), regions.dtype()), {1});
  return op.emit("MaxRoiPool", {feature_map(op), op.concat({images, regions}, 1)},
                 {{"pooled_shape", Ints{op.integer("pooled_height", 1), op.integer("pooled_width", 1)}},
                  {"spatial_scale", op.real("spatial_scale", 1)}});
}

// The weight of each column (coordinate 0) or row (1) in the mean over each bin, as [regions, bins, size].
Value bin_weights(Lowering& op, int64_t coordinate, const Dim& bins, const Dim& size) {
  const Value regions = op.unsqueeze(op.round_halves_away(input_of_rank(op, "ROIs", 2)), {1, 2});
  const double scale = op.real("spatial_scale", 1);
  const Value start = op.mul(op.slice(regions, 3, coordinate, coordinate + 1), scale);
  const Value end = op.mul(op.add(op.slice(regions, 3, coordinate + 2, coordinate + 3), 1.0), scale);
  const Value bin = op.div(op.binary("Max", op.sub(end, start), 0.1), 1.0 * bins.value());
  const Value index = op.cast(op.unsqueeze(op.range(bins), {1}), regions.dtype());
  const Value places = op.cast(op.range(size), regions.dtype());
  const Value from = op.emit("Floor", {op.add(op.mul(index, bin), start)});
  const Value to = op.add(op.mul(op.add(index, 1.0), bin), start);
  const Value is_inside = op.emit("And", {op.binary("GreaterOrEqual", places, from), op.binary("Less", places, to)});
  const Value inside = op.cast(op.squeeze(is_inside, {1}), regions.dtype());
  return op.div(inside, op.binary("Max", op.reduce("ReduceSum", inside, {2}, true), 1.0));
}

// Each bin has channels of its own. The images lie one below the other, so that no region needs a copy of its image.
Value position_sensitive_pool(Lowering& op) {
  const Value x = feature_map(op), counts = op.optional_input("RoisNum");
  const Dim down = op.integer("pooled_height", 1), across = op.integer("pooled_width", 1);
  const Dim channels = op.integer("output_channels"), count = op.input("ROIs").dim(0);
  const Dim &images = x.dim(0), &height = x.dim(2), &width = x.dim(3);
  const Value is_own = op.unsqueeze(op.transpose(memberships(op, images_of_regions(op), counts), {1, 0}), {2});
  const Value rows = op.where(is_own, op.unsqueeze(op.move_axis(bin_weights(op, 1, down, height), 1, 0), {2}), 0.0);
  const Value planes = op.transpose(op.reshape(x, {images, channels, down, across, height, width}), {2, 0, 4, 1, 3, 5});
  const Value strips = op.matmul(op.reshape(rows, {down, count, images * height}),
                                 op.reshape(planes, {down, images * height, channels * across * width}));
  const Value weighted = op.mul(op.reshape(strips, {down, count, channels, across, width}),
                                op.unsqueeze(bin_weights(op, 0, across, width), {1}));
  return op.move_axis(op.reduce("ReduceSum", weighted, {4}, false), 0, 2);
}

}  // namespace

Definitions regions() {
  return {
      {"psroi_pool", "X ROIs RoisNum", result<position_sensitive_pool>},
      {"roi_align", "X ROIs RoisNum", result<roi_align>},
      {"roi_pool", "X ROIs RoisNum", result<roi_pool>},
  };
}

}  // namespace nncv::paddle
