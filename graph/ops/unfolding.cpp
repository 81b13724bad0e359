// Ops that put back into an image what windows took from it.
#include "graph/ops/families.h"
#include "graph/ops/window.h"

namespace nncv::ops {
namespace {

void columns_to_image(Inference& in) {
  const Shape image = in.sizes(in.elements(1)), block = in.sizes(in.elements(2)), &x = in.shape(0, 3);
  in.expect_shape(2, {std::ssize(image)}, "the block shape");
  const Window window(in, Ints(image.size(), 1));
  window.check(std::ssize(image));
  if (!is_fixed(block)) return in.set_shape(0, concat({x[0], Dim::unknown()}, image));

  Dim places = 1;
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    const Dim padded = image[axis] + window.pads[axis] + window.pads_after()[axis];
    const Dim span = ((block[axis] - 1) * window.dilations[axis]) + 1;
    in.expect_at_least(block[axis], 1, "a block has {} elements along an axis");
    in.expect_at_least(padded, span, "{} elements, padding included, cannot hold a block of {}");
    places = places * (floor_div(padded - span, window.strides[axis]) + 1);
  }
  in.expect_equal(x[2], places, "the input has {} blocks, but the image has places for {}");
  in.expect_divisible(x[1], product(block), "{} rows do not fill blocks of {}");
  in.set_shape(0, concat({x[0], floor_div(x[1], product(block))}, image));
}

// As ONNX's tests have it, the indices count within the smallest image, to which `output_shape` only adds a margin.
void max_unpool(Inference& in) {
  const Window window = checked_window(in);
  for (const auto* name : {"auto_pad", "dilations"}) in.erase_attribute(name);
  in.expect_shape(1, in.shape(0), "the list of indices");
  const Shape smallest = unpooled_shape(in.shape(0), window);
  in.set_shape(0, in.sizes(smallest));
  if (!in.input(2)) return;
  in.expect_shape(2, {in.rank(0)}, "the output shape");
  in.set_shape(0, unknown_shape(in.rank(0)));
  const Shape shape = in.sizes(in.elements(2));
  for (int64_t axis = 0; axis < in.rank(0); ++axis)
    in.expect_at_least(shape[axis], smallest[axis], "the output shape has {} where the windows cover {}");
  in.set_shape(0, shape);
}

}  // namespace

Ops unfolding() {
  Ops rows = {
      {"Col2Im", "number int64 int64 -> number", columns_to_image, {{"dilations"}, {"pads"}, {"strides"}}},
      {"MaxUnpool", "float int64 int64? -> float", max_unpool, {{"kernel_shape"}, {"pads"}, {"strides"}}},
  };
  return declaring(Trait::none, mixes::all_but_first, std::move(rows));
}

}  // namespace nncv::ops
