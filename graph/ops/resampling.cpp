// Ops that read a tensor between its elements.
#include <cmath>

#include "graph/ops/families.h"

namespace nncv::ops {
namespace {

// A float is a fraction over a power of two. Where that is a small one, the product is exact and stays symbolic.
Dim scaled(const Dim& size, double scale) {
  if (std::isnan(scale) || scale <= 0 || scale >= 0x1p31) fail(code::bad_value, "a scale is {}", scale);
  if (size.is_constant()) return std::lround(std::floor(static_cast<float>(size.value()) * static_cast<float>(scale)));
  constexpr int64_t denominator = 1024;
  const double numerator = scale * denominator;
  return numerator == std::floor(numerator) ? floor_div(size * std::lround(numerator), denominator) : Dim::unknown();
}

// One scale for all axes: the least or the greatest of those that the sizes ask for.
Shape keeping_aspect_ratio(const Shape& from, const Shape& sizes, bool not_larger) {
  if (!is_fixed(from) || !is_fixed(sizes) || product(from) == 0) return unknown_shape(std::ssize(from));
  const Reals scales =
      mapped(iota(0, std::ssize(from)), [&](int64_t k) { return 1.0 * sizes[k].value() / from[k].value(); });
  const double scale = not_larger ? std::ranges::min(scales) : std::ranges::max(scales);
  return mapped(from, [&](const Dim& size) { return Dim(std::lround(scale * size.value())); });
}

void resize(Inference& in) {
  in.one_of("mode", {"nearest", "linear", "cubic"});
  in.one_of("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  const std::string policy = in.one_of("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  const std::string mapping = in.one_of("coordinate_transformation_mode",
                                        {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                                         "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"});
  if (!in.input(2) == !in.input(3)) fail(code::wrong_arity, "needs either scales or sizes");

  const Ints axes = normalize_axes(in.integers("axes", iota(0, in.rank(0))), in.rank(0));
  if (in.has("axes")) in.set_attribute({"axes", axes});
  const int64_t count = std::ssize(axes);
  if (mapping == "tf_crop_and_resize") in.expect_shape(1, {2 * count}, "the region");
  in.expect_shape(2, {count}, "the list of scales");
  in.expect_shape(3, {count}, "the list of sizes");

  const Shape from = picked(in.shape(0), axes);
  Shape sizes = unknown_shape(count);
  if (in.input(3) && in.input(3).elements()) sizes = in.sizes(in.elements(3));
  if (in.input(3) && policy != "stretch") sizes = keeping_aspect_ratio(from, sizes, policy == "not_larger");
  if (const Tensor* scales = in.input(2).known())
    for (int64_t k = 0; k < count; ++k) sizes[k] = scaled(from[k], scales->reals()[k]);

  Shape shape = in.shape(0);
  for (int64_t k = 0; k < count; ++k) {
    if (from[k] == 0) in.expect_equal(sizes[k], 0, "an empty axis cannot be resized to {}");
    shape[axes[k]] = sizes[k];
  }
  in.set_shape(0, shape);
}

// An axis that keeps its size is copied, unless a region is cropped from it.
Ints resized_axes(const Node& node) {
  const Value &x = node.inputs[0], &y = node.outputs[0];
  const bool crops = AttributeReader(node.attributes).text("coordinate_transformation_mode") == "tf_crop_and_resize";
  Ints axes = crops ? mixes::all_but_first(node) : mixes::all_axes(node);
  if (!crops && y.has_shape())
    std::erase_if(axes, [&](int64_t axis) { return y.dim(axis) == x.dim(axis) || y.dim(axis).depends_on_data(); });
  return axes;
}

}  // namespace

Ops resampling() {
  return {
      {"Resize",
       "any float? float2? int64? -> any",
       resize,
       {{"antialias", 0},
        {"axes"},
        {"coordinate_transformation_mode", "half_pixel"},
        {"cubic_coeff_a", -0.75},
        {"exclude_outside", 0},
        {"extrapolation_value", 0.0},
        {"keep_aspect_ratio_policy", "stretch"},
        {"mode", "nearest"},
        {"nearest_mode", "round_prefer_floor"}},
       Trait::none,
       resized_axes},
  };
}

}  // namespace nncv::ops
