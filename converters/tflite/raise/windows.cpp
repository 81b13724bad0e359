// Layers that want the channels last. Each is written between two transposes, and one over a single axis as an image
// of one row.
#include "converters/tflite/raise/raiser.h"
#include "graph/ops/window.h"

namespace nncv::tflite::rules {
namespace {

/// Adds the axis of rows to a list for a single axis.
Ints for_an_image(const Ints& list, int64_t usual = 1) { return list.size() == 1 ? Ints{usual, list[0]} : list; }

Value as_image(Raiser& op, const Value& planes) {
  const Value turned = op.transpose(planes, from_planes(planes.rank()));
  return turned.rank() == 3 ? op.unsqueeze(turned, {1}) : turned;
}

Value image_layer(Raiser& op, const std::string& name, const Values& inputs, const Attributes& options,
                  const Shape& planes) {
  const int64_t rank = std::ssize(planes);
  const Shape shape = picked(planes, from_planes(rank));
  const Value y = op.write(name, inputs, options, {op.output().dtype(), rank == 3 ? inserted(shape, 1, 1) : shape});
  return op.transpose(rank == 3 ? op.squeeze(y, {1}) : y, to_planes(rank));
}

/// As in stride_h and stride_w.
Attributes per_axis(std::string_view name, const Ints& list) {
  const Ints numbers = for_an_image(list);
  return mapped(iota(0, std::ssize(numbers)), [&](int64_t k) {
    return Attribute(fmt::format("{}_{}", name, "dhw"[3 - numbers.size() + k]), numbers[k]);
  });
}

/// The one that takes these sizes to those, with windows that begin where the node's do.
std::optional<std::string> padding_for(const ops::Window& window, const Shape& from, const Shape& to) {
  bool is_valid = true, is_same = true;
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    const Dim &size = from[axis + 2], &count = to[axis + 2];
    const int64_t stride = window.strides[axis], span = window.span(axis);
    is_valid &= window.pads[axis] == 0 && count == floor_div(size - span, stride) + 1;
    is_same &= count == ceil_div(size, stride) &&
               floor_div(max(((count - 1) * stride) + span - size, 0), 2) == window.pads[axis];
  }
  return is_valid ? "VALID" : (is_same ? std::optional<std::string>("SAME") : std::nullopt);
}

std::optional<std::string> own_padding(const Raiser& op, const ops::Window& window) {
  op.require(op.text("auto_pad") != "SAME_LOWER", "that pads more at the start");
  return op.text("auto_pad") == "SAME_UPPER" ? "SAME" : padding_for(window, op.input(0).shape(), op.output().shape());
}

Value filter_of(Raiser& op, const Ints& order) {
  const Value weight = op.input(1);
  return rearranged(op, weight.rank() == 3 ? op.reshape(weight, inserted(weight.shape(), 2, 1)) : weight, order);
}

Value bias_of(const Raiser& op) {
  return op.input(2) ? op.input(2) : constant(Tensor(DType::float32, {op.output().dim(1).value()}));
}

Value convolved_by_groups(Raiser& op, int64_t groups) {
  Attributes single = op.node().attributes;
  set_attribute(single, {"group", 1});
  Values results;
  for (int64_t k = 0; k < groups; ++k) {
    const auto part = [&](const Value& x, int64_t axis) {
      const Dim size = floor_div(x.dim(axis), groups);
      return op.slice(x, axis, k * size, (k + 1) * size);
    };
    results.push_back(op.emit("Conv", {part(op.input(0), 1), part(op.input(1), 0), part(bias_of(op), 0)}, single));
  }
  return op.concat(results, 1);
}

Value convolved(Raiser& op) {
  const ops::Window window(op);
  const int64_t groups = op.integer("group");
  op.require(window.rank() <= 3, "over so many axes");
  if (window.rank() == 3 && groups > 1) return convolved_by_groups(op, groups);
  const auto padding = own_padding(op, window);
  const auto margins = [](const Ints& pads) { return concat(concat({0}, for_an_image(pads, 0)), {0}); };
  Value x = as_image(op, op.input(0));
  if (!padding) x = op.emit("Pad", {x, constant(concat(margins(window.pads_before()), margins(window.pads_after())))});
  Attributes options = concat(per_axis("stride", window.strides), per_axis("dilation", window.dilations));
  options.emplace_back("padding", padding.value_or("VALID"));
  std::pair<std::string, Ints> kind = {"CONV_2D", {0, 2, 3, 1}};
  if (window.rank() == 3) kind = {"CONV_3D", {2, 3, 4, 1, 0}};
  if (groups > 1 && op.input(1).dim(1) == 1) {
    kind = {"DEPTHWISE_CONV_2D", {1, 2, 3, 0}};
    options.emplace_back("depth_multiplier", op.input(1).dim(0).value() / groups);
  }
  return image_layer(op, kind.first, {x, filter_of(op, kind.second), bias_of(op)}, options, op.output().shape());
}

// Its pads are those of the convolution that would go from the result to the input. Others are cut off afterwards.
Value convolved_back(Raiser& op) {
  const ops::Window window(op);
  const Value x = op.input(0), y = op.output();
  const Ints extra = op.integers("output_padding");
  op.require(window.rank() < 3 && op.integer("group") == 1 && all_equal(window.dilations, 1) &&
                 op.text("auto_pad") == "NOTSET" && !op.has("output_shape") &&
                 std::ranges::equal(extra, window.strides, std::less()) && std::ranges::min(window.pads) >= 0,
             "of this kind");
  const auto padding = padding_for(window, y.shape(), x.shape());
  Shape whole = y.shape();
  for (int64_t axis = 0; axis < window.rank() && !padding; ++axis)
    whole[axis + 2] = whole[axis + 2] + window.pads[axis] + window.pads_after()[axis];
  const Value image = as_image(op, x), factors = constant(concat(concat({1}, for_an_image(window.strides)), {0}));
  const Ints rests = mapped(iota(0, window.rank()), [&](int64_t axis) {
    return (whole[axis + 2] - (x.dim(axis + 2) * window.strides[axis])).value();
  });
  const Value sizes = op.add(op.mul(op.sizes(image.shape()), factors),
                             constant(concat(concat({0}, for_an_image(rests, 0)), {y.dim(1).value()})));
  const Values inputs = {op.as_int32(sizes), filter_of(op, {1, 2, 3, 0}), image, bias_of(op)};
  Value result =
      image_layer(op, "TRANSPOSE_CONV", inputs,
                  concat(per_axis("stride", window.strides), {{"padding", padding.value_or("VALID")}}), whole);
  if (padding) return result;
  const Ints ends = mapped(window.pads_after(), [](int64_t cut) -> int64_t { return cut > 0 ? -cut : INT32_MAX; });
  return op.emit("Slice", {result, constant(window.pads_before()), constant(ends), constant(iota(2, y.rank()))});
}

std::function<Value(Raiser&)> pooling(const std::string& name) {
  return [=](Raiser& op) {
    const ops::Window window(op);
    op.require(window.rank() < 3 && all_equal(window.dilations, 1), "with dilations, or over so many axes");
    const auto padding = own_padding(op, window);
    op.require(padding && (padding == "VALID" || !op.flag("count_include_pad", false)), "with these pads");
    const Attributes options =
        concat(concat(per_axis("stride", window.strides), per_axis("filter", window.kernel)), {{"padding", *padding}});
    return image_layer(op, name, {as_image(op, op.input(0))}, options, op.output().shape());
  };
}

// Only whole factors leave no tie to the rounding of a scale, and only powers of two without half pixels.
Attributes nearest_options(const Raiser& op) {
  const std::string mapping = op.text("coordinate_transformation_mode"), rounding = op.text("nearest_mode");
  op.require(mapping == "asymmetric"
                 ? rounding == "floor"
                 : mapping.contains("half_pixel") && mapping != "tf_half_pixel_for_nn" && rounding.starts_with("round"),
             "with this rounding");
  bool is_exact = true;
  for (int64_t axis = 2; axis < op.output().rank(); ++axis) {
    const auto factor = exact_div(op.output().dim(axis), op.input(0).dim(axis));
    op.require(factor && factor->is_constant(), "to the nearest element by a fraction");
    is_exact &= std::has_single_bit(static_cast<uint64_t>(factor->value()));
  }
  return {{"half_pixel_centers", !is_exact}};
}

Attributes linear_options(const Raiser& op) {
  const std::string mapping = op.text("coordinate_transformation_mode");
  const bool has_no_single =
      std::ranges::all_of(drop(op.output().shape(), 2), [](const Dim& size) { return size.bounds().low > 1; });
  const bool at_middles = mapping == "half_pixel" || (mapping == "pytorch_half_pixel" && has_no_single);
  op.require(op.text("mode") == "linear" && (at_middles || mapping == "asymmetric" || mapping == "align_corners"),
             "of this kind");
  return {{"align_corners", mapping == "align_corners"}, {"half_pixel_centers", at_middles}};
}

// A whole multiple is worked out from the input's size, which is at hand.
Value new_side(Raiser& op, int64_t axis) {
  const auto factor = exact_div(op.output().dim(axis), op.input(0).dim(axis));
  if (!factor || !factor->is_constant()) return op.sizes({op.output().dim(axis)});
  return op.mul(op.sizes({op.input(0).dim(axis)}), static_cast<double>(factor->value()));
}

Value resized(Raiser& op) {
  const Value x = op.input(0), y = op.output();
  op.require((x.rank() == 3 || x.rank() == 4) && first(x.shape(), 2) == first(y.shape(), 2) && !op.has("axes") &&
                 !op.flag("antialias") && op.text("keep_aspect_ratio_policy") == "stretch",
             "of other than an image's sides");
  // Its kernels take the ratio of the sizes for the scale.
  for (int64_t axis = 0; axis < x.rank() && op.input(2); ++axis) {
    constexpr int64_t parts = 1024;
    const double scale = op.known(2).reals()[axis] * parts;
    op.require(scale == std::floor(scale) && y.dim(axis) * parts == x.dim(axis) * std::lround(scale),
               "whose scale is not the ratio of its sizes");
  }
  const bool is_nearest = op.text("mode") == "nearest";
  const Attributes options = is_nearest ? nearest_options(op) : linear_options(op);
  Value sides = op.input(3) ? op.slice(op.input(3), 0, 2, x.rank())
                            : op.concat(mapped(iota(2, x.rank()), [&](int64_t axis) { return new_side(op, axis); }), 0);
  if (x.rank() == 3) sides = op.concat({constant(Ints{1}), sides}, 0);
  return image_layer(op, is_nearest ? "RESIZE_NEAREST_NEIGHBOR" : "RESIZE_BILINEAR",
                     {as_image(op, x), op.as_int32(sides)}, options, y.shape());
}

std::function<Value(Raiser&)> in_blocks(const std::string& name) {
  return [=](Raiser& op) {
    Value x = as_image(op, op.input(0));
    const int64_t side = op.integer("blocksize");
    if (op.text("mode", "DCR") != "DCR")
      x = op.gather(x, constant(strided_positions({side * side, op.output().dim(1).value()}, {1, side * side})), 3);
    return image_layer(op, name, {x}, {{"block_size", side}}, op.output().shape());
  };
}

std::function<Value(Raiser&)> along_last_axis(const std::string& name, const Attributes& options) {
  return [=](Raiser& op) {
    const Value x = op.move_axis(op.input(0), op.integer("axis"), -1);
    return op.move_axis(op.write(name, {x}, options, x.type()), -1, op.integer("axis"));
  };
}

}  // namespace

RaiserRules windows() {
  return {
      {"AveragePool", floats, pooling("AVERAGE_POOL_2D")},
      {"Conv", floats, convolved},
      {"ConvTranspose", floats, convolved_back},
      {"DepthToSpace", numbers, in_blocks("DEPTH_TO_SPACE")},
      {"LogSoftmax", floats, along_last_axis("LOG_SOFTMAX", {})},
      {"MaxPool", floats, pooling("MAX_POOL_2D")},
      {"Resize", floats, resized},
      {"Softmax", floats, along_last_axis("SOFTMAX", {{"beta", 1.0}})},
      {"SpaceToDepth", numbers, in_blocks("SPACE_TO_DEPTH")},
  };
}

}  // namespace nncv::tflite::rules
