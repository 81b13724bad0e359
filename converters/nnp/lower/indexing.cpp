// Functions that read or write elements at positions which an input gives.
#include "converters/nnp/lower/families.h"

namespace nncv::nnp {
namespace {

Value gather(Call& op) {
  const Value x = op.input(0), indices = op.indices(1);
  const int64_t axis = op.axis("axis", x), batch_axes = op.integer("batch_dims");
  if (batch_axes == 0) return op.gather(x, indices, axis);
  if (batch_axes < 0 || batch_axes > std::min(axis, indices.rank()))
    fail(code::bad_attribute, "batch_dims is {}, but must lie before the axis and within the indices", batch_axes);

  const Shape before = first(x.shape(), axis), after = drop(x.shape(), axis + 1);
  const Shape picks = drop(indices.shape(), batch_axes), rows = concat(before, {product(picks), product(after)});
  Shape aligned = concat(first(indices.shape(), batch_axes), Shape(axis - batch_axes + 2, 1));
  aligned[axis] = product(picks);
  const Value taken =
      op.emit("GatherElements",
              {op.reshape(x, replaced(rows, axis, x.dim(axis))), op.expand(op.reshape(indices, aligned), rows)},
              {{"axis", axis}});
  return op.reshape(taken, concat(concat(before, picks), after));
}

// nnabla has the coordinates on the first axis.
Value coordinates(Call& op) { return op.move_axis(op.indices(1), 0, -1); }

Value scatter_nd(Call& op) {
  const Shape shape = op.shape("shape");
  const Value base = op.input_count() > 2 ? op.input(2) : op.full(shape, DType::float32, 0);
  return op.emit("ScatterND", {base, coordinates(op), op.input(0)}, {{"reduction", op.flag("add") ? "add" : "none"}});
}

// The updates may be larger than the indices.
Value scatter_add(Call& op) {
  const Value indices = op.indices(1);
  Value updates = op.input(2, indices.rank());
  for (int64_t axis = 0; axis < indices.rank(); ++axis)
    if (updates.dim(axis) != indices.dim(axis)) updates = op.slice(updates, axis, 0, indices.dim(axis));
  return op.emit("ScatterElements", {op.input(0), indices, updates},
                 {{"axis", op.integer("axis")}, {"reduction", "add"}});
}

// The last axis holds a coordinate for each axis of `shape`. One that is out of range gives zeros.
Value one_hot(Call& op) {
  const Value x = op.indices(0);
  const Ints sizes = op.integers("shape", x.dim(-1).value());
  if (sizes.empty()) fail(code::bad_attribute, "the argument \"shape\" is absent");
  const int64_t rank = std::ssize(sizes), leading = x.rank() - 1;
  Value hot;
  for (int64_t k = 0; k < rank; ++k) {
    const Value index = op.unsqueeze(op.pick(x, -1, k), iota(leading, leading + rank));
    const Value wrapped = op.where(op.binary("Less", index, 0.0), op.add(index, static_cast<double>(sizes[k])), index);
    const Value matches = op.binary("Equal", wrapped, op.unsqueeze(op.range(sizes[k]), iota(1, rank - k)));
    hot = hot ? op.binary("And", hot, matches) : matches;
  }
  return hot;
}

// The rows of `x` where a mask over its leading axes holds.
Value masked_rows(Call& op, const Value& x, const Value& mask) {
  const Dim count = product(mask.shape());
  return op.emit("Compress", {op.reshape(x, concat({count}, drop(x.shape(), mask.rank()))), op.reshape(mask, {count})},
                 {{"axis", 0}});
}

// The inverse: one row after another goes where the mask holds.
Value spread_rows(Call& op, const Value& rows, const Value& mask, const Operand& elsewhere) {
  const Value ones = op.cast(op.reshape(mask, {product(mask.shape())}), DType::int64);
  const Value ranks = op.emit("CumSum", {ones, scalar(DType::int64, 0)}, {{"exclusive", 1}});
  const Value spread = op.emit("Gather", {rows, op.reshape(op.mul(ranks, ones), mask.shape())});
  return op.where(op.unsqueeze(mask, iota(mask.rank(), spread.rank())), spread, elsewhere);
}

Value bool_scatter(Call& op) {
  return spread_rows(op, op.input(0), op.truth(1), op.input_count() > 2 ? Operand(op.input(2)) : Operand(0.0));
}

Value count_along(Call& op, const Value& mask, int64_t axis) {
  return op.reduce("ReduceSum", op.cast(mask, DType::float32), {axis}, false);
}

Values pack_padded_sequence(Call& op) {
  const Value x = op.flag("batch_first") ? op.move_axis(op.input(0), 1, 0) : op.input(0);
  const Value is_running = op.binary("Less", op.unsqueeze(op.range(x.dim(0)), {1}), op.indices(1));
  return {masked_rows(op, x, is_running), count_along(op, is_running, 1)};
}

Values pad_packed_sequence(Call& op) {
  op.ignore({"padding_value"});  // nnabla's kernel pads with zeros, whatever this says.
  const Value stored = op.cast(op.input(1, 1), DType::int64);
  const Dim extra = max(op.integer("total_length") - stored.dim(0), 0);
  const Value sizes = extra == 0 ? stored : op.concat({stored, op.full({extra}, DType::int64, 0)}, 0);
  const Value samples =
      op.emit("Range", {scalar(DType::int64, 0), op.reduce("ReduceMax", stored, {0}, false), scalar(DType::int64, 1)});
  const Value is_running = op.binary("Less", samples, op.unsqueeze(sizes, {1}));
  const Value padded = spread_rows(op, op.input(0), is_running, 0.0);
  return {op.flag("batch_first") ? op.move_axis(padded, 1, 0) : padded, count_along(op, is_running, 0)};
}

// Outputs that are not asked for leave no gap.
Values unique(Call& op) {
  Attributes attributes = {{"sorted", op.flag("sorted")}, {"axis", op.integer("axis")}};
  if (op.flag("flatten")) attributes.pop_back();
  const Values all = op.emit_many(4, "Unique", {op.input(0)}, attributes);
  Values results = {all[0]};
  if (op.flag("with_index")) results.push_back(all[1]);
  if (op.flag("with_inverse")) results.push_back(all[2]);
  if (op.flag("with_counts")) results.push_back(all[3]);
  return results;
}

}  // namespace

Rules indexing() {
  return {
      rule("BoolFill", [](Call& op) { return op.where(op.truth(1), op.real("value"), op.input(0)); }),
      rule("BoolGather", [](Call& op) { return masked_rows(op, op.input(0), op.truth(1)); }),
      rule("BoolScatter", bool_scatter),
      rule("Embed", [](Call& op) { return op.emit("Gather", {op.input(1), op.indices(0)}); }),
      rule("Gather", gather),
      rule("GatherNd", [](Call& op) { return op.emit("GatherND", {op.input(0), coordinates(op)}); }),
      rule("NonZero", [](Call& op) { return op.emit("NonZero", {op.input(0)}); }),
      rule("OneHot", one_hot),
      rule("PackPaddedSequence", pack_padded_sequence),
      rule("PadPackedSequence", pad_packed_sequence),
      rule("ScatterAdd", scatter_add),
      rule("ScatterNd", scatter_nd),
      rule("Unique", unique),
  };
}

}  // namespace nncv::nnp
