// Functions that rearrange, repeat or join elements.
#include "converters/nnp/lower/families.h"

namespace nncv::nnp {
namespace {

Value concatenate(Call& op) { return op.emit("Concat", op.inputs(), {{"axis", op.integer("axis")}}); }

Values split(Call& op) {
  const Value x = op.input(0);
  const int64_t axis = op.axis("axis", x), count = op.output_count();
  const Values parts = op.emit_many(count, "Split", {x, constant(Ints(count, 1))}, {{"axis", axis}});
  return mapped(parts, [&](const Value& part) { return op.squeeze(part, {axis}); });
}

Value transpose(Call& op) {
  const Value x = op.input(0);
  return op.transpose(x, normalize_axes(op.integers("axes", x.rank()), x.rank()));
}

// Along one axis, takes the element whose position a rule gives for each of the result's.
Value rearranged(Call& op, const Value& x, int64_t axis, const Dim& count, const std::function<Value(Value)>& source) {
  return op.gather(x, source(op.range(count)), axis);
}

// Folds positions back into an axis, as often as it takes. `mirror` less a position is its image beyond the end.
Value reflected(Call& op, const Value& positions, const Dim& period, const Dim& mirror) {
  const Value wrapped = op.binary("Mod", positions, op.number(period, DType::int64));
  return op.binary("Min", wrapped, op.sub(op.number(mirror, DType::int64), wrapped));
}

Value pad(Call& op) {
  const Ints widths = op.integers("pad_width");
  const std::string mode = op.one_of("mode", {"constant", "reflect", "repeat"});
  Value x = op.input(0);
  const int64_t count = std::ssize(widths) / 2;
  if (widths.size() % 2 != 0 || count > x.rank() ||
      std::ranges::any_of(widths, [](int64_t width) { return width < 0; }))
    fail(code::bad_attribute, "pad_width is {}, but must be pairs of widths for the last axes of {}", widths,
         x.shape());

  Ints before, after;
  for (int64_t k = 0; k < count; ++k) {
    const int64_t axis = x.rank() - count + k, low = widths[2 * k], high = widths[(2 * k) + 1];
    const Dim size = x.dim(axis), period = max((size - 1) * 2, 1);
    // Not every runtime reflects more than once.
    const bool is_wide = mode == "reflect" && at_most(size, std::max(low, high)) == Truth::yes;
    if (is_wide)
      x = rearranged(op, x, axis, size + low + high, [&](const Value& positions) {
        return reflected(op, op.sub(positions, static_cast<double>(low)), period, period);
      });
    before.push_back(is_wide ? 0 : low);
    after.push_back(is_wide ? 0 : high);
  }
  return op.pad(x, before, after, mode, op.real("constant_value"));
}

// Unlike Pad's, this reflection repeats the edge.
Value shift(Call& op) {
  const bool reflects = op.one_of("border_mode", {"nearest", "reflect"}) == "reflect";
  Value x = op.input(0);
  const Ints shifts = last(concat(Ints(x.rank(), 0), op.integers("shifts")), x.rank());
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (shifts[axis] == 0) continue;
    const Dim size = x.dim(axis);
    x = rearranged(op, x, axis, size, [&](const Value& positions) {
      const Value moved = op.sub(positions, static_cast<double>(shifts[axis]));
      if (reflects) return reflected(op, moved, size * 2, (size * 2) - 1);
      return op.binary("Min", op.binary("Max", moved, 0.0), op.number(size - 1, DType::int64));
    });
  }
  return x;
}

Value flip(Call& op) {
  Value x = op.input(0);
  for (const int64_t axis : op.axes("axes", x)) x = op.slice(x, axis, -1, -INT32_MAX, -1);
  return x;
}

Value tile(Call& op) {
  const Ints repeats = op.integers("reps");
  const Value x = op.unsqueeze(op.input(0), iota(0, std::ssize(repeats) - op.input(0).rank()));
  return op.emit("Tile", {x, constant(concat(Ints(x.rank() - repeats.size(), 1), repeats))});
}

// Without `ij_indexing` the first two axes change places.
Values meshgrid(Call& op) {
  const int64_t count = op.input_count();
  Ints axes = iota(0, count);
  if (!op.flag("ij_indexing") && count > 1) std::swap(axes[0], axes[1]);
  const Shape shape = mapped(axes, [&](int64_t k) { return op.input(k, 1).dim(0); });
  return mapped(iota(0, count), [&](int64_t k) {
    return op.expand(op.unsqueeze(op.input(k), erased(iota(0, count), axes[k])), shape);
  });
}

}  // namespace

Rules layout() {
  return {
      rule("Assign", [](Call& op) { return op.emit("Identity", {op.input(1)}); }),
      rule("Concatenate", concatenate),
      rule("Flip", flip),
      rule("Meshgrid", meshgrid),
      rule("Pad", pad),
      rule("Shift", shift),
      rule("Split", split),
      rule("Stack", [](Call& op) { return op.stack(op.inputs(), op.integer("axis")); }),
      rule("Tile", tile),
      rule("Transpose", transpose),
  };
}

}  // namespace nncv::nnp
