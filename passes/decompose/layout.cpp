#include "passes/decompose/allowzero.h"
#include "passes/decompose/families.h"

namespace nncv::decompose {
namespace {

bool reshape_without_allowzero(Lowering& op) {
  const Value y = op.flag("allowzero") ? reshaped_without_allowzero(op, op.input(0), op.input(1)) : Value();
  if (y) op.set_output(0, y);
  return static_cast<bool>(y);
}

bool part_of_shape(Lowering& op) {
  if (op.integer("start") == 0 && !op.has("end")) return false;
  op.set_output(0, op.slice(op.emit("Shape", {op.input(0)}), 0, op.integer("start"), op.integer("end", INT64_MAX)));
  return true;
}

bool split_by_sizes(Lowering& op) {
  if (op.optional_input(1) || !op.input(0).has_shape()) return false;
  const int64_t axis = op.integer("axis");
  const Shape sizes = mapped(op.node().outputs, [&](const Value& part) { return part.dim(axis); });
  op.set_outputs(op.emit_many(op.output_count(), "Split", {op.input(0), op.sizes(sizes)}, {{"axis", axis}}));
  return true;
}

bool split_into_slices(Lowering& op) {
  if (!op.optional_input(1)) return false;
  const auto edge = [&](const Value& start, int64_t k) { return op.add(start, op.slice(op.input(1), 0, k, k + 1)); };
  Value start = constant(Ints{0});
  for (int64_t k = 0; k < op.output_count(); ++k) {
    const Value end = edge(start, k);
    op.set_output(k,
                  op.emit("Slice", {op.input(0), std::exchange(start, end), end, constant(Ints{op.integer("axis")})}));
  }
  return true;
}

bool slice_by_gathering(Lowering& op) {
  const Values bounds = drop(op.inputs(), 1);
  if (bounds.size() < 4 || !bounds[2] || !std::ranges::all_of(bounds, &Value::is_weight) || !op.input(0).has_shape())
    return false;
  const Ints axes = bounds[2].known()->integers(), steps = bounds[3].known()->integers();
  for (size_t k = 0; k < axes.size(); ++k)
    if (steps[k] != 1 && !op.input(0).dim(axes[k]).is_constant()) return false;

  Value y = op.input(0);
  for (size_t k = 0; k < axes.size(); ++k) {
    const int64_t start = bounds[0].known()->integers()[k], end = bounds[1].known()->integers()[k];
    if (steps[k] == 1)
      y = op.slice(y, axes[k], start, end);
    else
      y = op.gather(y, op.slice(constant(iota(0, y.dim(axes[k]).value())), 0, start, end, steps[k]), axes[k]);
  }
  op.set_output(0, y);
  return true;
}

bool gather_from_the_start(Lowering& op) {
  const Value x = op.input(0), indices = op.input(1);
  const int64_t axis = op.integer("axis");
  if (indices.known() == nullptr || !x.has_shape()) return false;
  const Tensor& known = *indices.known();
  const Ints is_negative = mapped(known.integers(), [](int64_t index) -> int64_t { return index < 0; });
  if (all_equal(is_negative, 0)) return false;
  const Value size = op.squeeze(op.sizes({x.dim(axis)}), {0});
  const Value shift = op.mul(constant(Tensor::of(DType::int64, known.extents(), is_negative)), size);
  op.set_output(0, op.gather(x, op.add(op.cast(indices, DType::int64), shift), axis));
  return true;
}

bool constant_by_tiling(Lowering& op) {
  const Value& y = op.node().outputs[0];
  if (!y.has_shape()) return false;
  op.set_output(0, op.emit("Tile", {constant(op.tensor("value").reshaped(Ints(y.rank(), 1))), op.input(0)}));
  return true;
}

bool expand_by_tiling(Lowering& op) {
  const Value& y = op.node().outputs[0];
  if (!y.has_shape()) return false;
  const Value x = op.unsqueeze(op.input(0), iota(0, y.rank() - op.input(0).rank()));
  const Shape repeats = mapped(iota(0, y.rank()), [&](int64_t axis) {
    return y.dim(axis) == x.dim(axis) ? 1 : floor_div(y.dim(axis), max(x.dim(axis), 1));
  });
  op.set_output(0, op.emit("Tile", {x, op.sizes(repeats)}));
  return true;
}

Value trilu(Lowering& op) {
  const Value x = op.input(0);
  const Value offsets = op.sub(op.range(x.dim(-1)), op.unsqueeze(op.range(x.dim(-2)), {1}));
  const Value diagonal = op.optional_input(1) ? op.reshape(op.input(1), {}) : scalar(DType::int64, 0);
  return op.where(op.binary(op.flag("upper") ? "Less" : "Greater", offsets, diagonal), constant(Tensor(x.dtype(), {})),
                  x);
}

Value depth_to_space(Lowering& op) {
  const Value x = op.input(0);
  const Dim block = op.integer("blocksize"), channels = floor_div(x.dim(1), block * block);
  const Value moved =
      op.text("mode") == "DCR"
          ? op.transpose(op.reshape(x, {x.dim(0), block, block, channels, x.dim(2), x.dim(3)}), {0, 3, 4, 1, 5, 2})
          : op.transpose(op.reshape(x, {x.dim(0), channels, block, block, x.dim(2), x.dim(3)}), {0, 1, 4, 2, 5, 3});
  return op.reshape(moved, {x.dim(0), channels, x.dim(2) * block, x.dim(3) * block});
}

Value space_to_depth(Lowering& op) {
  const Value x = op.input(0);
  const Dim block = op.integer("blocksize"), height = floor_div(x.dim(2), block), width = floor_div(x.dim(3), block);
  const Value blocks =
      op.transpose(op.reshape(x, {x.dim(0), x.dim(1), height, block, width, block}), {0, 3, 5, 1, 2, 4});
  return op.reshape(blocks, {x.dim(0), x.dim(1) * block * block, height, width});
}

}  // namespace

Decompositions layout() {
  return {
      {"ConstantOfShape", constant_by_tiling},
      {"DepthToSpace", always<depth_to_space>},
      {"Expand", expand_by_tiling},
      {"Gather", gather_from_the_start},
      {"Reshape", reshape_without_allowzero},
      {"Shape", part_of_shape},
      {"Slice", slice_by_gathering},
      {"SpaceToDepth", always<space_to_depth>},
      {"Split", split_by_sizes},
      {"Split", split_into_slices},
      {"Trilu", always<trilu>},
  };
}

}  // namespace nncv::decompose
