#include "graph/ops/window.h"

namespace nncv::ops {
namespace {

void check_list(std::string_view name, const Ints& values, int64_t length, int64_t least) {
  if (std::ssize(values) != length || std::ranges::any_of(values, [&](int64_t value) { return value < least; }))
    fail(code::bad_attribute, "the attribute \"{}\" is {}, but must be {} numbers of at least {}", name, values, length,
         least);
}

// Rounding up adds a last window that overhangs the end, unless it would start beyond the input.
Dim count_rounding_up(const Dim& size, const Dim& room, const Window& window, int64_t axis) {
  Dim count = ceil_div(room, window.strides[axis]) + 1;
  if (window.pads_after()[axis] + window.strides[axis] <= window.span(axis)) return count;
  return min(count, ceil_div(size + window.pads[axis], window.strides[axis]));
}

}  // namespace

Window::Window(const AttributeReader& attributes, Ints kernel_shape)
    : kernel(std::move(kernel_shape)),
      strides(attributes.integers("strides", Ints(kernel.size(), 1))),
      dilations(attributes.integers("dilations", Ints(kernel.size(), 1))),
      pads(attributes.integers("pads", Ints(2 * kernel.size(), 0))) {}

void Window::check(int64_t axes) const {
  check_list("kernel_shape", kernel, axes, 1);
  check_list("strides", strides, axes, 1);
  check_list("dilations", dilations, axes, 1);
  check_list("pads", pads, 2 * axes, 0);
}

Attributes window_attributes(const Attributes& more) {
  return concat({{"auto_pad", "NOTSET"}, {"dilations"}, {"kernel_shape"}, {"pads"}, {"strides"}}, more);
}

Window checked_window(Inference& in) {
  const int64_t rank = in.rank(0) - 2;
  if (rank < 1)
    fail(code::shape_mismatch, "the input {} needs a batch, channels and at least one more axis", in.shape(0));
  if (!in.has("auto_pad")) in.set_attribute({"auto_pad", "NOTSET"});
  if (in.one_of("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}) == "VALID")
    split_pads(in, Shape(rank, 0), true);

  Window window(in);
  window.check(rank);
  in.set_attribute({"strides", window.strides});
  in.set_attribute({"dilations", window.dilations});
  if (in.text("auto_pad") == "NOTSET") in.set_attribute({"pads", window.pads});
  return window;
}

void split_pads(Inference& in, const Shape& totals, bool odd_unit_last) {
  if (!is_fixed(totals)) return;
  const Ints before =
      mapped(totals, [&](const Dim& total) { return floor_div(odd_unit_last ? total : total + 1, 2).value(); });
  const Ints after =
      mapped(iota(0, std::ssize(totals)), [&](int64_t axis) { return totals[axis].value() - before[axis]; });
  in.set_attribute({"pads", concat(before, after)});
  in.set_attribute({"auto_pad", "NOTSET"});
}

Shape slide_window(Inference& in) {
  const bool rounds_up = in.flag("ceil_mode", false) && in.text("auto_pad") == "NOTSET";
  const Window window = checked_window(in);
  const std::string auto_pad = in.text("auto_pad");
  Shape sizes, same_pads;
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    const Dim& size = in.shape(0)[axis + 2];
    const int64_t stride = window.strides[axis], span = window.span(axis);
    if (auto_pad != "NOTSET") {
      sizes.push_back(ceil_div(size, stride));
      same_pads.push_back(max(((sizes.back() - 1) * stride) + span - size, 0));
      continue;
    }
    const Dim padded = size + window.pads[axis] + window.pads_after()[axis];
    const std::string clash =
        fmt::format("a window of {} does not fit into the {{}} elements of axis {}, padding included", span, axis + 2);
    in.expect_at_least(padded, rounds_up ? span - stride + 1 : span, clash);
    sizes.push_back(rounds_up ? count_rounding_up(size, padded - span, window, axis)
                              : floor_div(padded - span, stride) + 1);
  }
  if (auto_pad != "NOTSET") split_pads(in, same_pads, auto_pad == "SAME_UPPER");
  if (in.has("ceil_mode")) in.set_attribute({"ceil_mode", rounds_up});
  return sizes;
}

Shape unpooled_shape(Shape pooled, const Window& window) {
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    Dim& size = pooled[axis + 2];
    size = ((size - 1) * window.strides[axis]) + window.span(axis) - window.pads[axis] - window.pads_after()[axis];
  }
  return pooled;
}

Shape convolution_shape(Inference& in, const Shape& weight) {
  const Shape& x = in.shape(0);
  if (weight.size() != x.size() || x.size() < 3)
    fail(code::shape_mismatch, "the input {} and the weight {} must have one rank, of at least 3", x, weight);
  const int64_t groups = in.integer("group");
  in.expect_at_least(groups, 1, "there are {} groups");
  in.expect_divisible(weight[0], groups, "{} output channels do not form {} groups");
  in.expect_equal(x[1], weight[1] * groups, "the input has {} channels, but the weight expects {}");

  if (!in.has("kernel_shape") && !is_fixed(drop(weight, 2)))
    return concat({x[0], weight[0]}, unknown_shape(in.rank(0) - 2));
  if (!in.has("kernel_shape")) in.set_attribute({"kernel_shape", to_extents(drop(weight, 2))});
  const Shape sizes = slide_window(in);
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    in.expect_equal(in.integers("kernel_shape")[axis], weight[axis + 2], "kernel_shape says {}, but the weight has {}");
  return concat({x[0], weight[0]}, sizes);
}

}  // namespace nncv::ops
