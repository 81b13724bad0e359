#include "converters/paddle/lower/window.h"

namespace nncv::paddle {
namespace {

void check_list(std::string_view name, const Ints& values, int64_t length, int64_t least) {
  const auto is_usable = [&](int64_t value) { return value >= least && value <= INT32_MAX; };
  if (std::ssize(values) != length || !std::ranges::all_of(values, is_usable))
    fail(code::bad_attribute, "the {} are {}, but must be {} numbers of at least {}", name, values, length, least);
}

}  // namespace

Window::Window(const Lowering& op, const Value& x, Ints kernel_sizes)
    : kernel(std::move(kernel_sizes)),
      strides(op.integers("strides", Ints(kernel.size(), 1))),
      dilations(op.integers("dilations", Ints(kernel.size(), 1))) {
  check_list("kernel sizes", kernel, x.rank() - 2, 1);
  check_list("strides", strides, rank(), 1);
  check_list("dilations", dilations, rank(), 1);
  const std::string algorithm =
      op.has("padding_algorithm") ? op.one_of("padding_algorithm", {"EXPLICIT", "SAME", "VALID"}) : "EXPLICIT";
  Ints pads = op.integers("paddings", Ints(rank(), 0));
  if (algorithm != "EXPLICIT") pads = Ints(rank(), 0);
  const bool in_pairs = std::ssize(pads) == 2 * rank();
  check_list("paddings", pads, in_pairs ? 2 * rank() : rank(), 0);

  for (int64_t axis = 0; axis < rank(); ++axis) {
    before.emplace_back(pads[in_pairs ? 2 * axis : axis]);
    after.emplace_back(pads[in_pairs ? (2 * axis) + 1 : axis]);
    if (algorithm != "SAME") continue;
    const Dim& size = x.dim(axis + 2);
    const Dim total = max(((ceil_div(size, strides[axis]) - 1) * strides[axis]) + kernel[axis] - size, 0);
    before[axis] = floor_div(total, 2);
    after[axis] = total - before[axis];
    dilations[axis] = 1;
  }
}

Attributes Window::attributes() const {
  const Shape pads = concat(before, after);
  Attributes all = {{"kernel_shape", kernel}, {"strides", strides}};
  if (!all_equal(dilations, 1)) all.emplace_back("dilations", dilations);
  return concat(all, {is_fixed(pads) ? Attribute("pads", to_extents(pads)) : Attribute("auto_pad", "SAME_UPPER")});
}

}  // namespace nncv::paddle
