// Functions that read images between their pixels.
#include "converters/nnp/lower/families.h"
#include "reference/resize.h"

namespace nncv::nnp {
namespace {

// nnabla truncates a product of floats, which near a whole number is not what exact arithmetic gives.
Ints nearest_sources(Call& op, int64_t from, int64_t to) {
  const bool for_nn = op.flag("half_pixel_for_nn"), half_pixel = op.flag("half_pixel");
  const int64_t corners = op.flag("align_corners") && !for_nn ? 1 : 0;
  const float scale = to == 1 && !for_nn ? 0 : static_cast<float>(from - corners) / static_cast<float>(to - corners);
  return mapped(iota(0, to), [&](int64_t position) {
    float source = scale * (static_cast<float>(position) + (for_nn || half_pixel ? 0.5F : 0));
    if (half_pixel && !for_nn) source -= 0.5F;
    return std::clamp<int64_t>(static_cast<int64_t>(source), 0, from - 1);
  });
}

Value resize(Call& op, const Value& images, const Ints& sizes, const Attributes& attributes) {
  return op.emit("Resize", {images, {}, {}, op.sizes(concat(first(images.shape(), 2), to_shape(sizes)))}, attributes);
}

Value nearest(Call& op, Value images, const Ints& sizes) {
  std::vector<Ints> sources;
  bool only_repeats = true;
  for (int64_t k = 0; k < std::ssize(sizes); ++k) {
    const int64_t from = std::max<int64_t>(images.dim(k + 2).value(), 1), factor = sizes[k] / from;
    sources.push_back(nearest_sources(op, from, sizes[k]));
    only_repeats &=
        sizes[k] % from == 0 && sources[k] == mapped(iota(0, sizes[k]), [&](int64_t at) { return at / factor; });
  }
  if (only_repeats)
    return resize(op, images, sizes, {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}});
  for (int64_t k = 0; k < std::ssize(sizes); ++k) images = op.gather(images, constant(sources[k]), k + 2);
  return images;
}

Value interpolate(Call& op) {
  const Ints sizes = op.integers("output_size");
  constexpr int64_t largest = 1 << 24;
  if (sizes.empty() || std::ranges::min(sizes) < 1 || std::ranges::max(sizes) > largest)
    fail(code::bad_attribute, "output_size is {}, but must be sizes from 1 to {}", sizes, largest);
  const bool corners = op.flag("align_corners"), half_pixel = op.flag("half_pixel");
  if (corners && half_pixel) fail(code::bad_attribute, "align_corners and half_pixel exclude each other");
  const std::string mode = op.one_of("mode", {"nearest", "linear"});
  const bool is_centred = op.flag("half_pixel_for_nn") && mode == "nearest";

  std::string mapping = corners ? "align_corners" : "asymmetric";
  if (half_pixel) mapping = "pytorch_half_pixel";
  if (is_centred) mapping = "half_pixel";
  return op.as_images(op.input(0), std::ssize(sizes), op.flag("channel_last"), [&](const Value& images) {
    if (mode == "nearest" && is_fixed(drop(images.shape(), 2))) return nearest(op, images, sizes);
    return resize(op, images, sizes,
                  {{"mode", mode},
                   {"coordinate_transformation_mode", mapping},
                   {"nearest_mode", is_centred ? "round_prefer_ceil" : "floor"}});
  });
}

Value onnx_resize(Call& op) {
  const auto list = [&](std::string_view name, DType dtype) {
    const Reals values = op.reals(name);
    return values.empty() ? Value() : constant(Tensor::of(dtype, {std::ssize(values)}, values));
  };
  const Values inputs = {op.input(0), list("roi", DType::float32), list("scales", DType::float32),
                         list("sizes", DType::int64)};
  const Attributes attributes = {
      {"mode", op.text("mode")},
      {"coordinate_transformation_mode", op.text("coordinate_transformation_mode")},
      {"cubic_coeff_a", op.real("cubic_coeff_a")},
      {"exclude_outside", op.integer("exclude_outside")},
      {"extrapolation_value", op.real("extrapolation_value")},
      {"keep_aspect_ratio_policy", "stretch"},
      {"nearest_mode", op.text("nearest_mode").empty() ? "round_prefer_floor" : op.text("nearest_mode")}};
  const Value resized = op.emit("Resize", inputs, attributes);
  // To nnabla, only an exact half is a tie.
  const auto indices = reference::indices_at_ties({"", "Resize", inputs, {resized}, attributes}, 0);
  Value y = indices.empty() ? resized : inputs[0];
  for (const auto& [axis, taken] : indices) y = op.gather(y, constant(taken), axis);
  return y;
}

// The coordinates of every pixel, the last axis's first, as [sizes..., rank].
Value pixel_positions(Call& op, const Shape& sizes) {
  const int64_t rank = std::ssize(sizes);
  const Values coordinates = mapped(iota(0, rank), [&](int64_t k) {
    return op.expand(op.unsqueeze(op.range(sizes[rank - 1 - k]), iota(1, k + 1)), sizes);
  });
  return op.cast(op.stack(coordinates, rank), DType::float32);
}

Value sizes_from_last(Call& op, Shape sizes) {
  std::ranges::reverse(sizes);
  return op.cast(op.sizes(sizes), DType::float32);
}

// From pixels to a grid's -1 to 1.
Value normalized(Call& op, const Value& positions, const Shape& sizes, bool aligns_corners) {
  const Value extents = sizes_from_last(op, sizes), doubled = op.mul(positions, 2.0);
  return op.sub(aligns_corners ? op.div(doubled, op.sub(extents, 1.0)) : op.div(op.add(doubled, 1.0), extents), 1.0);
}

Value affine_grid(Call& op) {
  const Value theta = op.input(0, 3);
  const int64_t rank = theta.dim(1).value();
  if (rank != 2 && rank != 3) fail(code::shape_mismatch, "theta is {}, but must be for 2 or 3 axes", theta.shape());
  const Shape sizes = to_shape(op.integers("size", rank));
  const Value points = op.flatten(normalized(op, pixel_positions(op, sizes), sizes, op.flag("align_corners")), rank);
  const Value moved = op.matmul(op.pad(points, {0}, {1}, "constant", 1), op.move_axis(theta, 1, 2));
  return op.reshape(moved, concat(concat({theta.dim(0)}, sizes), {rank}));
}

// The pixels that are nearest to a grid's points. Core would take halves to the even one.
Value nearest_pixels(Call& op, const Value& grid, const Shape& sizes, bool reflects) {
  const bool corners = op.flag("align_corners");
  const Value extents = sizes_from_last(op, sizes), span = corners ? op.sub(extents, 1.0) : extents;
  Value from_edge = op.div(op.mul(op.add(grid, 1.0), span), 2.0);
  if (reflects) {
    const Value period = op.binary("Max", op.mul(span, 2.0), 1.0);
    const Value wrapped = op.emit("Mod", {op.emit("Abs", {from_edge}), period}, {{"fmod", 1}});
    from_edge = op.binary("Min", wrapped, op.sub(period, wrapped));
  }
  return op.round_halves_away(corners ? from_edge : op.sub(from_edge, 0.5));
}

Value warp_by_grid(Call& op) {
  const Value grid = op.input(1);
  const std::string padding = op.one_of("padding_mode", {"zero", "repeat", "reflect"});
  const char* outside = padding == "zero" ? "zeros" : "border";
  return op.as_images(op.input(0), grid.rank() - 2, op.flag("channel_last"), [&](const Value& images) {
    if (op.one_of("mode", {"linear", "nearest"}) == "linear")
      return op.emit("GridSample", {images, grid},
                     {{"align_corners", op.flag("align_corners")},
                      {"padding_mode", padding == "reflect" ? "reflection" : outside}});
    const Shape sizes = drop(images.shape(), 2);
    const Value centres = normalized(op, nearest_pixels(op, grid, sizes, padding == "reflect"), sizes, false);
    return op.emit("GridSample", {images, centres}, {{"mode", "nearest"}, {"padding_mode", outside}});
  });
}

Value warp_by_flow(Call& op) {
  const Value images = op.input(0, 4);
  const Shape sizes = drop(images.shape(), 2);
  const Value positions = op.add(op.move_axis(op.input(1, 4), 1, -1), pixel_positions(op, sizes));
  return op.emit("GridSample", {images, normalized(op, positions, sizes, false)}, {{"padding_mode", "border"}});
}

}  // namespace

Rules resampling() {
  return {
      rule("AffineGrid", affine_grid),  rule("Interpolate", interpolate), rule("ONNXResize", onnx_resize),
      rule("WarpByFlow", warp_by_flow), rule("WarpByGrid", warp_by_grid),
  };
}

}  // namespace nncv::nnp
