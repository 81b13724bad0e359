// Ops that read an image at places which a tensor gives.
#include "graph/ops/families.h"
#include "graph/ops/window.h"

namespace nncv::ops {
namespace {

void grid_sample(Inference& in) {
  in.one_of("mode", {"nearest", "linear", "cubic"});
  in.one_of("padding_mode", {"zeros", "border", "reflection"});
  const int64_t rank = in.rank(0);
  in.expect_at_least(rank, 3, "the input has rank {}, but needs at least {}");
  const Shape &x = in.shape(0), &grid = in.shape(1, rank);
  const Dim batch = in.expect_equal(x[0], grid[0], "the input has a batch of {}, but the grid one of {}");
  in.expect_equal(grid.back(), rank - 2, "the grid has {} coordinates for {} axes");
  in.expect_at_least(product(drop(x, 2)), 1, "an image of {} elements cannot be sampled");
  in.set_shape(0, concat({batch, x[1]}, drop(first(grid, rank - 1), 1)));
}

void pool_regions(Inference& in, const Ints& bins, int64_t columns) {
  if (bins.size() != 2 || std::ranges::min(bins) < 1)
    fail(code::bad_attribute, "a region cannot be pooled to the shape {}", bins);
  const Shape &x = in.shape(0, 4), &regions = in.shape(1, 2);
  in.expect_at_least(x[2] * x[3], 1, "an image of {} elements cannot be sampled");
  in.expect_equal(regions[1], columns, "a region has {} numbers, but needs {}");
  in.expect_shape(2, {regions[0]}, "the list of batch indices");
  in.set_shape(0, Shape{regions[0], x[1], bins[0], bins[1]});
}

void roi_align(Inference& in) {
  in.one_of("mode", {"avg", "max"});
  in.one_of("coordinate_transformation_mode", {"half_pixel", "output_half_pixel"});
  pool_regions(in, {in.integer("output_height"), in.integer("output_width")}, 4);
}

void deform_convolve(Inference& in) {
  const Shape shape = convolution_shape(in, in.shape(1));
  in.erase_attribute("auto_pad");
  in.set_shape(0, shape);
  const int64_t groups = in.integer("offset_group");
  in.expect_at_least(groups, 1, "there are {} offset groups");
  in.expect_divisible(in.shape(0)[1], groups, "{} channels do not form {} offset groups");
  const Dim taps = product(drop(in.shape(1), 2)) * groups;
  in.expect_shape(2, replaced(shape, 1, taps * (in.rank(0) - 2)), "the offset");
  in.expect_shape(3, {shape[1]}, "the bias");
  in.expect_shape(4, replaced(shape, 1, taps), "the mask");
}

}  // namespace

Ops sampling() {
  return {
      {"GridSample",
       "any float -> any",
       grid_sample,
       {{"align_corners", 0}, {"mode", "linear"}, {"padding_mode", "zeros"}},
       Trait::none,
       mixes::spatial_axes},
      {"RoiAlign",
       "float float int64 -> float",
       roi_align,
       {{"coordinate_transformation_mode", "half_pixel"},
        {"mode", "avg"},
        {"output_height", 1},
        {"output_width", 1},
        {"sampling_ratio", 0},
        {"spatial_scale", 1.0}}},
      {"MaxRoiPool",
       "float float -> float",
       [](Inference& in) { pool_regions(in, in.integers("pooled_shape"), 5); },
       {{"pooled_shape"}, {"spatial_scale", 1.0}}},
      {"DeformConv",
       "float float float float? float? -> float",
       deform_convolve,
       {{"dilations"}, {"group", 1}, {"kernel_shape"}, {"offset_group", 1}, {"pads"}, {"strides"}},
       Trait::weighs,
       mixes::all_but_first,
       convolution_multiply_adds<1>},
  };
}

}  // namespace nncv::ops
