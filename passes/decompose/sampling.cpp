#include "passes/decompose/families.h"

namespace nncv::decompose {
namespace {

/// For every point of a grid, an element of the image that it reads, and that element's weight.
struct Tap {
  Value position, weight;
};

/// `along` holds the points' coordinates on one axis, from -1 to 1.
std::vector<Tap> taps_along(Lowering& op, const Value& along, const Value& size) {
  const Value length = op.cast(size, along.dtype()), last = op.sub(length, 1.0), shifted = op.add(along, 1.0);
  const Value x = op.div(op.flag("align_corners") ? op.mul(shifted, last) : op.sub(op.mul(shifted, length), 1.0), 2.0);
  const auto tap = [&](const Value& index, const Value& weight) {
    const Value inside = op.binary("Min", op.binary("Max", index, 0.0), last);
    const bool repeats_border = op.text("padding_mode") == "border";
    return Tap{op.cast(inside, DType::int64),
               repeats_border ? weight : op.mul(weight, op.cast(op.binary("Equal", inside, index), x.dtype()))};
  };
  if (op.text("mode") == "nearest") return {tap(op.emit("Round", {x}), scalar(x.dtype(), 1))};
  const Value below = op.emit("Floor", {x}), share = op.sub(x, below);
  return {tap(below, op.sub(1.0, share)), tap(op.add(below, 1.0), share)};
}

bool grid_sample(Lowering& op) {
  const Value x = op.input(0), grid = op.input(1);
  if (op.text("mode") == "cubic" || op.text("padding_mode") == "reflection" || !is_float(x.dtype())) return false;
  const int64_t rank = x.rank() - 2;
  const Shape places = drop(first(grid.shape(), rank + 1), 1), sampled = {x.dim(0), x.dim(1), product(places)};
  const Value points = op.reshape(grid, {x.dim(0), 1, product(places), rank});

  std::vector<Tap> corners = {{scalar(DType::int64, 0), scalar(grid.dtype(), 1)}};
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Value size = op.sizes({x.dim(axis + 2)});
    const Value along = op.pick(points, 3, rank - 1 - axis);
    const std::vector<Tap> taps = taps_along(op, along, size), outer = std::exchange(corners, {});
    for (const Tap& corner : outer)
      for (const Tap& tap : taps)
        corners.emplace_back(op.add(op.mul(corner.position, size), tap.position), op.mul(corner.weight, tap.weight));
  }

  const Value images = op.reshape(x, {x.dim(0), x.dim(1), product(drop(x.shape(), 2))});
  Value sum;
  for (const auto& [position, weight] : corners) {
    const Value read = op.emit("GatherElements", {images, op.expand(position, sampled)}, {{"axis", 2}});
    const Value term = op.mul(read, op.cast(weight, x.dtype()));
    sum = sum ? op.add(sum, term) : term;
  }
  op.set_output(0, op.reshape(sum, concat(first(x.shape(), 2), places)));
  return true;
}

}  // namespace

Decompositions sampling() { return {{"GridSample", grid_sample}}; }

}  // namespace nncv::decompose
