// Ops that read a tensor between its elements.
#include "converters/paddle/raise/raiser.h"

namespace nncv::paddle::rules {
namespace {

std::string mapping_of(const Raiser& op) { return op.text("coordinate_transformation_mode"); }

bool has_computed_scales(const Raiser& op) { return op.input(2) && op.input(2).known() == nullptr; }

// Empty unless the node has scales.
Reals scales_of(const Raiser& op) { return op.input(2) ? op.known(2).reals() : Reals{}; }

bool is_resized(const Raiser& op, int64_t axis) {
  if (has_computed_scales(op)) return true;
  return op.input(2) ? scales_of(op)[axis] != 1 : op.input(0).dim(axis) != op.output().dim(axis);
}

// Small whole factors leave no room for two formulas to round apart.
bool has_whole_factors(const Raiser& op) {
  return std::ranges::all_of(iota(2, 4), [&](int64_t axis) {
    const auto factor = exact_div(op.output().dim(axis), op.input(0).dim(axis));
    return factor && factor->is_constant() && factor->value() <= 32 &&
           (!op.input(2) || scales_of(op)[axis] == factor->value());
  });
}

// Paddle reads the first element where a side of the result is 1, as only pytorch_half_pixel does.
bool is_like_paddle(const Raiser& op) {
  if (op.input(0).rank() != 4 || is_resized(op, 0) || is_resized(op, 1)) return false;
  const std::string mode = op.text("mode"), mapping = mapping_of(op), rounding = op.text("nearest_mode");
  const bool is_whole = has_whole_factors(op);
  if (mode == "nearest")
    return is_whole && (mapping == "asymmetric" ? rounding == "floor"
                                                : mapping.ends_with("half_pixel") && rounding.starts_with("round"));
  if (mode == "cubic" && (op.real("cubic_coeff_a") != -0.75 || op.flag("exclude_outside") || mapping == "asymmetric"))
    return false;
  const auto is_long = [&](int64_t axis) { return equal(op.output().dim(axis), 1) == Truth::no; };
  if (mapping == "half_pixel") return is_whole || (is_long(2) && is_long(3));
  return mapping == "align_corners" || mapping == "pytorch_half_pixel" || mapping == "asymmetric";
}

Value interpolate(Raiser& op) {
  const std::string method = op.text("mode") == "nearest" ? "nearest" : "bi" + op.text("mode");
  const Shape sides = drop(op.output().shape(), 2);
  const bool is_fixed_size = !op.input(2) && is_fixed(sides);
  const Value sizes = op.input(2) || is_fixed_size ? Value() : op.cast(op.slice(op.input(3), 0, 2, 4), DType::int32);
  return op.write(method + "_interp_v2", {op.input(0), sizes},
                  {{"data_layout", "NCHW"},
                   {"out_d", -1},
                   {"out_h", is_fixed_size ? sides[0].value() : -1},
                   {"out_w", is_fixed_size ? sides[1].value() : -1},
                   {"scale", drop(scales_of(op), 2)},
                   {"interp_method", method},
                   {"align_corners", mapping_of(op) == "align_corners"},
                   {"align_mode", mapping_of(op) == "asymmetric" ? 1 : 0}});
}

Value resize(Raiser& op) {
  op.require(!op.has("axes") && op.text("keep_aspect_ratio_policy") == "stretch", "of listed axes or a kept ratio");
  op.require(!op.flag("antialias") && is_float(op.output().dtype()) && is_like_paddle(op), "that samples in this way");
  return interpolate(op);
}

Value grid_sample(Raiser& op) {
  const std::string mode = op.text("mode");
  op.require(mode != "cubic" && op.input(0).rank() >= 4 && op.input(0).rank() <= 5, "of this mode and rank");
  return op.write("grid_sampler", {op.input(0), op.input(1)},
                  {{"mode", mode == "linear" ? "bilinear" : mode},
                   {"padding_mode", op.text("padding_mode")},
                   {"align_corners", op.flag("align_corners")}});
}

// Paddle takes the regions in the order of their images, with a count for each image.
Value roi_align(Raiser& op) {
  op.require(op.text("mode") == "avg", "that takes maxima");
  const Value x = op.input(0), images = op.input(2);
  const Value belongs = op.binary("Equal", op.aligned(op.range(x.dim(0)), 0, 2), images);
  const Value counts = op.reduce("ReduceSum", op.cast(belongs, DType::int32), {1}, false);
  const Value order = op.gather(op.emit("NonZero", {belongs}), op.number(1), 0);
  const Value pooled =
      op.write("roi_align", {x, op.gather(op.input(1), order, 0), counts},
               {{"pooled_height", op.integer("output_height")},
                {"pooled_width", op.integer("output_width")},
                {"spatial_scale", op.real("spatial_scale")},
                {"sampling_ratio", op.integer("sampling_ratio") > 0 ? op.integer("sampling_ratio") : -1},
                {"aligned", mapping_of(op) == "half_pixel"}});
  return op.gather(pooled, op.emit("ScatterElements", {order, order, op.range(order.dim(0))}), 0);
}

}  // namespace

RaiserRules resampling() { return {{"GridSample", grid_sample}, {"Resize", resize}, {"RoiAlign", roi_align}}; }

}  // namespace nncv::paddle::rules
