// Ops that lay the same boxes around each cell of a feature map.
#include <ranges>

#include "converters/paddle/lower/boxes.h"
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

Value pairs_of(const Reals& numbers) { return floats({std::ssize(numbers) / 2, 2}, numbers); }

Reals aspect_ratios(const Lowering& op) {
  const bool flips = op.flag("flip", true);
  Reals ratios = {1};
  for (const double ratio : op.reals("aspect_ratios", {})) {
    if (std::ranges::any_of(ratios, [&](double known) { return std::abs(known - ratio) < 1e-6; })) continue;
    ratios.push_back(ratio);
    if (flips) ratios.push_back(1 / ratio);
  }
  return ratios;
}

// Each least size gives a box for every ratio, and a square between it and its greatest size.
Value prior_sizes(const Lowering& op) {
  const Reals least = op.reals("min_sizes"), greatest = op.reals("max_sizes", {}), ratios = aspect_ratios(op);
  if (!greatest.empty() && greatest.size() != least.size())
    fail(code::bad_attribute, "min_sizes and max_sizes differ in length");
  const bool square_is_second = op.flag("min_max_aspect_ratios_order", false);
  Reals sizes;
  for (size_t k = 0; k < least.size(); ++k) {
    const int64_t second = std::ssize(sizes) + 2;
    for (const double ratio : ratios) sizes = concat(sizes, {least[k] * std::sqrt(ratio), least[k] / std::sqrt(ratio)});
    if (!greatest.empty())
      sizes.insert(square_is_second ? sizes.begin() + second : sizes.end(), 2, std::sqrt(least[k] * greatest[k]));
  }
  return pairs_of(sizes);
}

// How far the cells lie apart in the image.
Value cell_steps(Lowering& op) {
  const Reals given = {op.real("step_w", 0), op.real("step_h", 0)};
  if (!std::ranges::contains(given, 0)) return floats({2}, given);
  return op.div(size_pair(op, op.input("Image")), size_pair(op, op.input("Input")));
}

Value cell_centres(Lowering& op) {
  return op.unsqueeze(op.mul(op.add(cells_of(op, op.input("Input")), op.real("offset", 0.5)), cell_steps(op)), {2});
}

Value as_shares_of_image(Lowering& op, const Value& boxes) {
  const Value size = size_pair(op, op.input("Image"));
  return op.div(boxes, op.concat({size, size}, 0));
}

void set_priors(Lowering& op, const Value& boxes) {
  set_result(op, boxes);
  op.set_output("Variances", op.expand(Argument{op, "variances"}.list(DType::float32), boxes.shape()));
}

void prior_box(Lowering& op) {
  const Value boxes = as_shares_of_image(op, corners(op, cell_centres(op), prior_sizes(op)));
  set_priors(op, op.flag("clip", true) ? op.clip(boxes, 0, 1) : boxes);
}

// A size of density n is repeated on an n by n grid over the cell, at whole pixels' distances.
void density_prior_box(Lowering& op) {
  constexpr int64_t densest = 64;
  const Reals sides = op.reals("fixed_sizes"), ratios = op.reals("fixed_ratios");
  const Ints densities = op.integers("densities");
  if (sides.size() != densities.size()) fail(code::bad_attribute, "fixed_sizes and densities differ in length");
  Reals sizes, places, divisors;
  for (const auto& [side, density] : std::views::zip(sides, densities)) {
    if (density < 1 || density > densest) fail(code::unsupported, "a density of {} is not supported", density);
    for (const double ratio : ratios)
      for (const int64_t k : iota(0, density * density)) {
        const auto [row, column] = std::div(k, density);
        sizes.insert(sizes.end(), {side * std::sqrt(ratio), side / std::sqrt(ratio)});
        places.insert(places.end(), {column + 0.5, row + 0.5});
        divisors.insert(divisors.end(), 2, density);
      }
  }
  const Value cell = op.emit("Floor", {op.reduce("ReduceMean", cell_steps(op), {0}, false)});
  const Value distances = op.emit("Floor", {op.div(cell, pairs_of(divisors))});
  const Value offsets = op.sub(op.mul(pairs_of(places), distances), op.mul(cell, 0.5));
  const Value loose = as_shares_of_image(op, corners(op, op.add(cell_centres(op), offsets), pairs_of(sizes)));
  Value boxes =
      op.concat({op.binary("Max", low_pair(op, loose), 0.0), op.binary("Min", high_pair(op, loose), 1.0)}, -1);
  if (op.flag("clip", true)) boxes = op.clip(boxes, 0, 1);
  set_priors(op, op.flag("flatten_to_2d", false) ? op.flatten(boxes, 3) : boxes);
}

// Each ratio gives a box of whole pixels with about the cell's area, and each size scales that.
void anchor_generator(Lowering& op) {
  const Reals stride = op.reals("stride", {16, 16});
  if (stride.size() != 2) fail(code::bad_attribute, "the stride is {}, but must be two numbers", stride);
  Reals sizes;
  for (const double ratio : op.reals("aspect_ratios")) {
    const float width = std::round(std::sqrt(static_cast<float>(stride[0] * stride[1] / ratio)));
    const float height = std::round(width * static_cast<float>(ratio));
    for (const double size : op.reals("anchor_sizes"))
      sizes.insert(sizes.end(), {(size / stride[0] * width) - 1, (size / stride[1] * height) - 1});
  }
  const Value steps = floats({2}, stride), offsets = op.mul(op.sub(steps, 1.0), op.real("offset", 0.5));
  const Value centres = op.add(op.mul(cells_of(op, op.input("Input")), steps), offsets);
  set_priors(op, corners(op, op.unsqueeze(centres, {2}), pairs_of(sizes)));
}

}  // namespace

Definitions priors() {
  return {
      {"anchor_generator", "Input -> Anchors Variances", anchor_generator},
      {"density_prior_box", "Input Image -> Boxes Variances", density_prior_box},
      {"prior_box", "Input Image -> Boxes Variances", prior_box},
  };
}

}  // namespace nncv::paddle
