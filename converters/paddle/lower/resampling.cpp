// Ops that read a tensor between its elements.
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

/// The sizes that an interpolation gives the axes after the channels.
struct Target {
  Value sizes;
  /// Present where the sizes follow from these.
  Value scales = {};
};

Target target_of(Lowering& op, const Value& x) {
  op.ignore({"out_d", "out_h", "out_w"});
  const int64_t rank = x.rank() - 2;
  const Value sizes = Argument{op, "SizeTensor", {"OutSize"}}.list();
  Value scales = Argument{op, "scale", {"Scale"}}.list(DType::float32);
  if (scales.known() != nullptr && (scales.known()->count() == 0 || scales.known()->reals()[0] <= 0)) scales = {};
  if (sizes) return {sizes, op.inputs("SizeTensor").empty() ? scales : Value()};
  if (!scales)
    return {constant(last(Ints{op.integer("out_d", -1), op.integer("out_h", -1), op.integer("out_w", -1)}, rank))};
  scales = op.expand(scales, {rank});
  const Value lengths = op.cast(op.sizes(drop(x.shape(), 2)), DType::float32);
  const Value scaled = op.cast(op.mul(lengths, scales), DType::int64);
  const auto is_slight = [](double scale) { return scale >= 1 && scale < 1.5; };
  if (scales.known() != nullptr && !std::ranges::all_of(scales.known()->reals(), is_slight)) return {scaled, scales};
  // Scales that are too slight to change any size are taken as 1.
  const Value is_same = op.reduce("ReduceMin", op.binary("Equal", scaled, op.sizes(drop(x.shape(), 2))), {0}, true);
  return {scaled, op.where(is_same, 1.0, scales)};
}

// The scales, if the sizes are small whole multiples of the input's. No rounding can then tell two formulas apart.
std::optional<Reals> whole_scales(const Value& x, const Target& target) {
  constexpr int64_t greatest = 32;
  const auto sizes = target.sizes.elements();
  if (!sizes || std::ssize(*sizes) != x.rank() - 2) return std::nullopt;
  Reals scales;
  for (int64_t k = 0; k < std::ssize(*sizes); ++k) {
    const auto scale = exact_div((*sizes)[k], x.dim(k + 2));
    if (!scale || !scale->is_constant() || scale->value() > greatest) return std::nullopt;
    scales.push_back(scale->value());
  }
  if (target.scales && (target.scales.known() == nullptr || target.scales.known()->reals() != scales))
    return std::nullopt;
  return scales;
}

Value resize(Lowering& op, const Value& x, const Target& target, const Attributes& attributes) {
  if (!target.scales)
    return op.emit("Resize", {x, {}, {}, op.concat({op.sizes(first(x.shape(), 2)), target.sizes}, 0)}, attributes);
  const Value all = op.concat({floats({2}, {1, 1}), target.scales}, 0);
  return op.emit("Resize", {x, {}, all.known() == nullptr ? all : constant(*all.known())}, attributes);
}

// Paddle multiplies by a rounded ratio where Resize divides by a rounded scale, and a neighbour hangs on the last bit.
Value nearest(Lowering& op, Value x, const Target& target, bool aligns_corners) {
  const double inset = aligns_corners ? 1 : 0;
  for (int64_t axis = 2; axis < x.rank(); ++axis) {
    const Value count = op.pick(target.sizes, 0, axis - 2);
    const Value from = op.cast(op.number(x.dim(axis)), DType::float32), to = op.cast(count, DType::float32);
    const Value ratio = target.scales ? op.div(1.0, op.pick(target.scales, 0, axis - 2))
                                      : op.div(op.sub(from, inset), op.binary("Max", op.sub(to, inset), 1.0));
    const Value steps = op.range(scalar(DType::int64, 0), count);
    x = op.gather(x, op.cast(op.add(op.mul(op.cast(steps, DType::float32), ratio), inset / 2), DType::int64), axis);
  }
  return x;
}

Value interpolated(Lowering& op, const Value& x) {
  const std::string method = op.one_of("interp_method", {"nearest", "linear", "bilinear", "trilinear", "bicubic"});
  const bool aligns_corners = op.flag("align_corners", true), is_centred = op.integer("align_mode", 1) == 0;
  Target target = target_of(op, x);
  if (aligns_corners || !op.node().op.ends_with("_v2")) target.scales = {};
  if (target.scales && op.optional_input("OutSize")) fail(code::unsupported, "a scale beside a size is not supported");
  const auto whole = aligns_corners ? std::nullopt : whole_scales(x, target);
  if (whole) target.scales = floats({std::ssize(*whole)}, *whole);

  const auto mapping = [](const char* name) { return Attribute("coordinate_transformation_mode", name); };
  if (method == "nearest" && whole) return resize(op, x, target, {mapping("asymmetric"), {"nearest_mode", "floor"}});
  if (method == "nearest") return nearest(op, x, target, aligns_corners);
  const Attribute mode{"mode", method == "bicubic" ? "cubic" : "linear"};
  if (aligns_corners) return resize(op, x, target, {mode, mapping("align_corners")});
  if (method == "bicubic" && std::ranges::contains(target.sizes.elements().value_or(Shape{}), 1))
    fail(code::unsupported, "bicubic interpolation to a size of 1 is not supported");
  return resize(op, x, target,
                {mode, mapping(is_centred || method == "bicubic" ? "pytorch_half_pixel" : "asymmetric")});
}

Value interpolate(Lowering& op) { return to_own_layout(op, interpolated(op, to_channels_first(op, op.input("X")))); }

// The filter widens as the image shrinks, and leaves out what lies beyond the edges.
Value interpolate_smoothly(Lowering& op) {
  op.ignore({"align_mode"});
  if (op.flag("align_corners", true)) fail(code::unsupported, "antialiasing with aligned corners is not supported");
  const Value x = to_channels_first(op, op.input("X"));
  const Target target = target_of(op, x);
  if (target.scales && op.optional_input("OutSize")) fail(code::unsupported, "a scale beside a size is not supported");
  const char* mode = op.one_of("interp_method", {"bilinear", "bicubic"}) == "bicubic" ? "cubic" : "linear";
  return to_own_layout(
      op, resize(op, x, target, {{"mode", mode}, {"antialias", 1}, {"exclude_outside", 1}, {"cubic_coeff_a", -0.5}}));
}

Value grid_sample(Lowering& op) {
  const std::string mode = op.text("mode", "bilinear");
  return op.emit("GridSample", {op.input("X"), op.input("Grid")},
                 {{"mode", mode == "bilinear" ? "linear" : mode},
                  {"padding_mode", op.text("padding_mode", "zeros")},
                  {"align_corners", op.flag("align_corners", true)}});
}

// The grid of (x, y, 1), or (x, y, z, 1), between -1 and 1 is multiplied by each sample's matrix.
Value affine_grid(Lowering& op) {
  const Value theta = input_of_rank(op, "Theta", 3);
  const Value ones =
      op.emit("ConstantOfShape", {op.slice(Argument{op, "output_shape", {"OutputShape"}}.list(), 0, 2, INT64_MAX)},
              {{"value", Tensor::scalar(theta.dtype(), 1)}});
  Values coordinates = {ones};
  for (int64_t axis = 0; axis < ones.rank(); ++axis) {
    const Value size = op.cast(op.number(ones.dim(axis)), theta.dtype());
    const Value offsets = op.sub(op.mul(op.cast(op.range(ones.dim(axis)), theta.dtype()), 2.0), op.sub(size, 1.0));
    const Value line = op.div(offsets, op.flag("align_corners", true) ? op.sub(size, 1.0) : size);
    coordinates = inserted(coordinates, 0, op.mul(ones, op.aligned(line, axis, ones.rank())));
  }
  const Value points = op.flatten(op.stack(coordinates, -1), ones.rank());
  return op.reshape(op.matmul(points, op.transpose(theta, {0, 2, 1})),
                    concat(concat({theta.dim(0)}, ones.shape()), {ones.rank()}));
}

}  // namespace

Definitions resampling() {
  Definitions table = {
      {"affine_grid", "Theta output_shape OutputShape -> Output", result<affine_grid>},
      {"grid_sampler", "X Grid -> Output", result<grid_sample>},
      {"interp_antialias", "X OutSize SizeTensor Scale", result<interpolate_smoothly>},
  };
  for (const std::string method : {"nearest", "linear", "bilinear", "trilinear", "bicubic"})
    for (const auto* suffix : {"_interp", "_interp_v2"})
      table.emplace_back(method + suffix, "X OutSize SizeTensor Scale", result<interpolate>);
  return table;
}

}  // namespace nncv::paddle
