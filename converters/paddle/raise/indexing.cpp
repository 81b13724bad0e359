// Ops that read or write at given positions. Paddle takes none that count from the end.
#include "converters/paddle/raise/raiser.h"

namespace nncv::paddle::rules {
namespace {

Value from_the_start(Raiser& op, const Value& indices, const Shape& sizes) {
  const auto is_plain = [](int64_t index) { return index >= 0; };
  Value wide = op.cast(indices, DType::int64);
  if (indices.known() != nullptr && std::ranges::all_of(indices.known()->integers(), is_plain)) return wide;
  const Value size = sizes.size() == 1 ? op.number(sizes[0]) : op.sizes(sizes);
  const Value counted = op.add(wide, op.mul(op.cast(op.binary("Less", wide, 0.0), DType::int64), size));
  // Paddle 3 would wrap an index that is still negative, so it is sent past the end, where it is an error.
  return op.binary("Max", counted, op.mul(counted, op.emit("Neg", {size})));
}

// For an empty list, Paddle 3 empties the first axis, whichever is meant.
Value gather_listed(Raiser& op, const Value& x, const Value& list, int64_t axis) {
  if (axis != 0 && may_turn_out_empty(list))
    return op.move_axis(gather_listed(op, op.move_axis(x, axis, 0), list, 0), 0, axis);
  return op.write("gather", {x, list}, {{"axis", axis}}, {x.dtype(), replaced(x.shape(), axis, list.dim(0))});
}

Value gather(Raiser& op) {
  const Value x = op.input(0), given = op.input(1);
  const int64_t axis = op.integer("axis");
  const bool is_single = given.known() != nullptr && given.known()->count() == 1 && given.rank() <= 1 && x.rank() <= 6;
  const int64_t index = is_single ? given.known()->integer() : 0;
  // A slice would pass over an index that is out of range.
  if (is_single && at_most(index < 0 ? -index : index + 1, x.dim(axis)) == Truth::yes) {
    const Value part = op.slice(x, axis, index, index == -1 ? INT64_MAX : index + 1);
    return given.rank() == 0 ? op.squeeze(part, {axis}) : part;
  }
  const Value indices = from_the_start(op, given, {x.dim(axis)});
  if (axis == 0 && x.is_weight() && x.rank() == 2 && is_float(x.dtype()) && given.rank() > 0)
    return op.write("lookup_table_v2", {indices, x}, {wide({"padding_idx", -1}), {"is_sparse", false}});
  return op.reshape(gather_listed(op, x, op.flattened(indices), axis), op.output().shape());
}

Value index_tuples(Raiser& op) {
  return from_the_start(op, op.input(1), first(op.input(0).shape(), op.input(1).dim(-1).value()));
}

Value gather_nd(Raiser& op) {
  const int64_t batch_axes = op.integer("batch_dims");
  if (batch_axes == 0) return op.write("gather_nd", {op.input(0), index_tuples(op)});
  const Value indices = op.input(1);
  const Values positions = mapped(iota(0, batch_axes), [&](int64_t axis) {
    return op.expand(op.aligned(op.range(indices.dim(axis)), axis, indices.rank()),
                     replaced(indices.shape(), indices.rank() - 1, 1));
  });
  return op.emit("GatherND", {op.input(0), op.concat(concat(positions, {indices}), -1)});
}

// Where each element of the indices points in the flattened data.
Value flat_positions(Raiser& op, int64_t axis) {
  const Value x = op.input(0), indices = op.input(1);
  Value sum;
  for (int64_t k = 0; k < x.rank(); ++k) {
    const Value at =
        k == axis ? from_the_start(op, indices, {x.dim(k)}) : op.aligned(op.range(indices.dim(k)), k, x.rank());
    sum = sum ? op.add(op.mul(sum, op.number(x.dim(k))), at) : at;
  }
  return op.flattened(sum);
}

// Paddle Lite has no `take_along_axis`.
Value gather_elements(Raiser& op) {
  return op.reshape(op.gather(op.flattened(op.input(0)), flat_positions(op, op.integer("axis")), 0),
                    op.input(1).shape());
}

// Paddle Lite lacks `put_along_axis`, which also needs indices as large as the data on all other axes.
Value scatter_elements(Raiser& op) {
  const Value x = op.input(0);
  const int64_t axis = op.integer("axis");
  const std::string reduction = op.text("reduction");
  if (reduction == "none") {
    const Value written =
        op.emit("ScatterND", {op.flattened(x), op.unsqueeze(flat_positions(op, axis), {1}), op.flattened(op.input(2))});
    return op.reshape(written, x.shape());
  }
  if (erased(x.shape(), axis) != erased(op.input(1).shape(), axis)) {
    const Values flat = {op.flattened(x), flat_positions(op, axis), op.flattened(op.input(2))};
    return op.reshape(op.emit("ScatterElements", flat, {op.at("reduction")}), x.shape());
  }
  static const std::map<std::string, std::string> names = {
      {"add", "add"}, {"mul", "mul"}, {"max", "amax"}, {"min", "amin"}};
  return op.write("put_along_axis", {x, from_the_start(op, op.input(1), {x.dim(axis)}), op.input(2)},
                  {{"Axis", axis}, {"Reduce", names.at(reduction)}, {"Include_self", true}});
}

// All but adding is done on rows, into which the indexed axes are folded.
Value scatter_nd(Raiser& op) {
  const Value x = op.input(0), tuples = index_tuples(op);
  if (op.text("reduction") == "add") return op.write("scatter_nd_add", {x, tuples, op.input(2)});
  const int64_t depth = tuples.dim(-1).value();
  const Shape strides =
      mapped(iota(0, depth), [&](int64_t k) { return product(drop(first(x.shape(), depth), k + 1)); });
  const Value rows = op.flattened(op.reduce("ReduceSum", op.mul(tuples, op.sizes(strides)), {-1}, true));
  const Value matrix = op.flatten(x, depth), updates = op.flatten(op.input(2), tuples.rank() - 1);
  if (op.text("reduction") != "none") {
    const Value positions = op.expand(op.unsqueeze(rows, {1}), updates.shape());
    return op.reshape(op.emit("ScatterElements", {matrix, positions, updates}, {op.at("reduction")}), x.shape());
  }
  return op.reshape(op.write("scatter", {matrix, rows, updates}, {{"overwrite", true}}, matrix.type()), x.shape());
}

Value non_zero(Raiser& op) {
  const Value x = op.input(0);
  op.require(x.rank() > 0, "of a scalar");
  // Paddle 2 gives no memory to an empty result, which the next op trips over. So more is found, and then cut off.
  const Shape slab = replaced(x.shape(), 0, 1);
  const Value longer = op.concat({x, op.full(slab, x.dtype(), 1)}, 0);
  const Value rows =
      op.write("where_index", {longer}, {}, {DType::int64, Shape{op.output().dim(1) + product(slab), x.rank()}});
  return op.transpose(
      op.emit("Slice", {rows, constant(Ints{0}), op.sub(op.sizes({rows.dim(0)}), op.sizes({product(slab)}))}), {1, 0});
}

// One more element is kept and then cut off, since Paddle 2 cannot gather by an empty result of `where_index`.
Value compress(Raiser& op) {
  const int64_t axis = op.integer("axis", 0);
  const Value x = op.has("axis") ? op.input(0) : op.flattened(op.input(0));
  const Value mask = op.concat({op.input(1), op.full({1}, DType::boolean, 1)}, 0);
  const Value column = op.write("where_index", {mask}, {}, {DType::int64, Shape{op.output().dim(axis) + 1, 1}});
  const Value longer = op.concat({x, op.full(replaced(x.shape(), axis, 1), x.dtype(), 0)}, axis);
  return op.slice(gather_listed(op, longer, op.squeeze(column, {1}), axis), axis, 0, -1);
}

Value one_hot(Raiser& op) {
  const Value depth = op.reshape(op.cast(op.input(1), DType::int64), {}), given = op.cast(op.input(0), DType::int64);
  const int64_t rank = op.output().rank(), axis = normalize_axis(op.integer("axis"), rank);
  const Value indices = op.where(op.binary("Less", given, 0.0), op.add(given, depth), given);
  const Value is_on =
      op.binary("Equal", op.unsqueeze(indices, {axis}), op.aligned(op.range(op.number(0), depth), axis, rank));
  return op.where(is_on, op.slice(op.input(2), 0, 1, 2), op.slice(op.input(2), 0, 0, 1));
}

Value eye_like(Raiser& op) {
  const Value x = op.input(0);
  const Value offsets = op.sub(op.range(x.dim(1)), op.aligned(op.range(x.dim(0)), 0, 2));
  return op.cast(op.binary("Equal", offsets, op.real("k")), op.output().dtype());
}

Value filling(Raiser& op) { return op.input(2) ? op.reshape(op.input(2), {}) : scalar(op.input(0).dtype(), 0); }

Value pad_by_gathering(Raiser& op, const Value& x, int64_t axis, const Value& before, const Value& after) {
  const std::string mode = op.text("mode");
  const Value size = op.number(x.dim(axis)), last = op.sub(size, 1.0);
  const Value at = op.range(op.emit("Neg", {before}), op.add(size, after));
  if (mode == "wrap") return op.gather(x, op.emit("Mod", {at, size}), axis);
  if (mode == "reflect") {
    const Value phase = op.emit("Mod", {at, op.binary("Max", op.mul(last, 2.0), 1.0)});
    return op.gather(x, op.sub(last, op.emit("Abs", {op.sub(phase, last)})), axis);
  }
  const Value inside = op.emit("Clip", {at, op.number(0), last});
  Value edged = op.gather(x, inside, axis);
  if (mode == "edge") return edged;
  return op.where(op.aligned(op.binary("Equal", at, inside), axis, x.rank()), edged, filling(op));
}

Value pad(Raiser& op) {
  Value x = op.input(0);
  op.require(!op.input(3), "of listed axes");
  const int64_t rank = x.rank();
  const Value pads = op.input(1), value = filling(op);
  const Shape amounts = pads.elements().value_or(unknown_shape(2 * rank));
  op.require(!is_fixed(amounts) || std::ranges::all_of(amounts, [](const Dim& amount) { return amount.value() >= 0; }),
             "that crops");
  const bool is_float32 =
      value.known() != nullptr && value.known()->cast(DType::float32).cast(x.dtype()) == *value.known();
  if (op.text("mode") == "constant" && is_float32 && is_fixed(amounts) && rank > 0 && rank <= 6) {
    const Ints pairs = Tensor::list(to_extents(amounts)).reshaped({2, rank}).transposed({1, 0}).integers();
    return op.write("pad", {x}, {{"paddings", pairs}, {"pad_value", value.known()->real()}});
  }
  const auto amount = [&](int64_t k) {
    return amounts[k].is_constant() ? op.number(amounts[k]) : op.gather(pads, op.number(k), 0);
  };
  for (int64_t axis = 0; axis < rank; ++axis)
    if (amounts[axis] != 0 || amounts[rank + axis] != 0)
      x = pad_by_gathering(op, x, axis, amount(axis), amount(rank + axis));
  return x;
}

}  // namespace

RaiserRules indexing() {
  return {
      {"Compress", compress},
      {"EyeLike", eye_like},
      {"Gather", gather},
      {"GatherElements", gather_elements},
      {"GatherND", gather_nd},
      {"NonZero", non_zero},
      {"OneHot", one_hot},
      {"Pad", pad},
      {"ScatterElements", scatter_elements},
      {"ScatterND", scatter_nd},
  };
}

}  // namespace nncv::paddle::rules
