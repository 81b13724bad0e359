#include "graph/ops/families.h"
#include "graph/ops/window.h"

namespace nncv::ops {
namespace {

void convolve(Inference& in) {
  const Shape shape = convolution_shape(in, in.shape(1));
  in.expect_shape(2, {shape[1]}, "the bias");
  in.set_shape(0, shape);
}

// Pads crop the output here. Where an output size is asked for, they follow from it; one that needs more than the
// windows reach gets it as padding at the end.
Shape spread_window(Inference& in) {
  const bool is_sized = in.has("output_shape") || in.text("auto_pad").starts_with("SAME");
  const bool odd_unit_last = in.text("auto_pad") == "SAME_UPPER";
  const Ints given_pads = in.integers("pads", {});
  in.set_attribute({"pads", Ints(2 * (in.rank(0) - 2), 0)});
  Window window = checked_window(in);
  if (!is_sized && !given_pads.empty()) window.pads = given_pads;
  Ints extra = in.integers("output_padding", Ints(window.rank(), 0));
  const Ints wanted = last(in.integers("output_shape", extra), window.rank());
  if (std::ssize(extra) != window.rank() || wanted.size() != extra.size() || window.pads.size() != 2 * extra.size())
    fail(code::bad_attribute, "output_padding, output_shape and pads must each cover {} axes", window.rank());
  in.set_attribute({"output_padding", extra});
  in.set_attribute({"pads", window.pads});

  Shape sizes, crops;
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    const Dim& size = in.shape(0)[axis + 2];
    const Dim whole = ((size - 1) * window.strides[axis]) + window.span(axis) + extra[axis];
    if (is_sized)
      sizes.push_back(in.has("output_shape") ? wanted[axis] : min(size * window.strides[axis], whole));
    else
      sizes.push_back(whole - window.pads[axis] - window.pads_after()[axis]);
    in.expect_at_least(sizes.back(), 1, "the output would have {} elements along an axis");
    crops.push_back(whole - sizes.back());
  }
  if (is_sized && is_fixed(crops)) {
    for (int64_t axis = 0; axis < window.rank(); ++axis) extra[axis] -= std::min<int64_t>(crops[axis].value(), 0);
    in.set_attribute({"output_padding", extra});
    split_pads(in, mapped(crops, [](const Dim& crop) { return max(crop, 0); }), odd_unit_last);
    in.erase_attribute("output_shape");
  }
  return sizes;
}

void convolve_transposed(Inference& in) {
  const Shape &x = in.shape(0), &weight = in.shape(1, in.rank(0));
  in.expect_at_least(in.rank(0), 3, "the input has rank {}, but needs at least {}");
  const int64_t groups = in.integer("group");
  in.expect_at_least(groups, 1, "there are {} groups");
  in.expect_equal(x[1], weight[0], "the input has {} channels, but the weight expects {}");
  in.expect_divisible(weight[0], groups, "{} input channels do not form {} groups");
  const Shape leading = {x[0], weight[1] * groups};
  in.expect_shape(2, {leading[1]}, "the bias");

  if (!is_fixed(drop(weight, 2))) return in.set_shape(0, concat(leading, unknown_shape(in.rank(0) - 2)));
  const Ints kernel = to_extents(drop(weight, 2));
  if (in.integers("kernel_shape", kernel) != kernel)
    fail(code::shape_mismatch, "kernel_shape says {}, but the weight has {}", in.integers("kernel_shape"), kernel);
  in.set_attribute({"kernel_shape", kernel});
  in.set_shape(0, concat(leading, spread_window(in)));
}

Dim transposed_multiply_adds(const Node& node) {
  return product(node.inputs[0].shape()) * product(drop(node.inputs[1].shape(), 1));
}

}  // namespace

Ops convolution() {
  return {
      {"Conv", "float float float? -> float", convolve, window_attributes({{"group", 1}}), Trait::weighs,
       mixes::all_but_first, convolution_multiply_adds<1>},
      {"ConvTranspose", "float float float? -> float", convolve_transposed,
       window_attributes({{"group", 1}, {"output_padding"}, {"output_shape"}}), Trait::weighs, mixes::all_but_first,
       transposed_multiply_adds},
  };
}

}  // namespace nncv::ops
