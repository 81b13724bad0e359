#include "converters/tflite/raise/raiser.h"

namespace nncv::tflite::rules {
namespace {

/// As int32, and counted from the start, since the kernels take no others. `sizes` broadcasts against them.
Value from_the_start(Raiser& op, const Value& indices, const Shape& sizes) {
  const auto is_positive = [](const Dim& index) { return index.bounds().low >= 0; };
  const auto elements =
      indices.known() != nullptr ? std::optional(to_shape(indices.known()->integers())) : indices.elements();
  Value narrow = op.as_int32(indices);
  if (elements && std::ranges::all_of(*elements, is_positive)) return narrow;
  const Value ends = op.as_int32(sizes.size() == 1 ? op.number(sizes[0]) : op.sizes(sizes));
  return op.where(op.binary("Less", narrow, 0.0), op.add(narrow, ends), narrow);
}

/// Counts through the positions along the leading axes, in a shape of this rank.
Value leading_positions(Raiser& op, const Shape& leading, int64_t rank) {
  return op.aligned(op.reshape(op.as_int32(op.range(product(leading))), leading), 0, rank);
}

/// Each tuple as a row of x, once the axes that tuples index are one.
Value rows_for(Raiser& op, const Value& x, const Value& tuples, int64_t batch) {
  const Shape indexed = first(drop(x.shape(), batch), tuples.dim(-1).value());
  const Shape strides = mapped(iota(0, std::ssize(indexed)), [&](int64_t k) { return product(drop(indexed, k + 1)); });
  const Value rows =
      op.reduce("ReduceSum", op.mul(from_the_start(op, tuples, indexed), op.as_int32(op.sizes(strides))), {-1}, false);
  return batch == 0 ? rows
                    : op.add(rows, op.mul(leading_positions(op, first(x.shape(), batch), rows.rank()),
                                          op.number(product(indexed), DType::int32)));
}

Value gathered(Raiser& op) {
  const Value x = op.input(0);
  return op.give("GATHER", {x, from_the_start(op, op.input(1), {x.dim(op.integer("axis"))})}, {op.at("axis")});
}

Value gathered_by_tuples(Raiser& op) {
  const Value x = op.input(0), tuples = op.input(1);
  const int64_t batch = op.integer("batch_dims"), depth = batch + tuples.dim(-1).value();
  if (batch == 0) return op.give("GATHER_ND", {x, from_the_start(op, tuples, first(x.shape(), depth))});
  return op.give("GATHER", {op.reshape(x, concat({product(first(x.shape(), depth))}, drop(x.shape(), depth))),
                            rows_for(op, x, tuples, batch)});
}

Value gathered_elements(Raiser& op) {
  Value x = op.input(0);
  const Value indices = op.input(1);
  const int64_t axis = op.integer("axis");
  for (int64_t other = 0; other < x.rank(); ++other)
    if (other != axis && x.dim(other) != indices.dim(other)) x = op.slice(x, other, 0, indices.dim(other));
  const Value places = op.move_axis(from_the_start(op, indices, {x.dim(axis)}), axis, -1);
  return op.move_axis(op.write("GATHER", {op.move_axis(x, axis, -1), places},
                               {{"axis", x.rank() - 1}, {"batch_dims", x.rank() - 1}}, {x.dtype(), places.shape()}),
                      -1, axis);
}

// SCATTER_ND can only add to zeros. So the old rows and the new ones are listed together, each with the row that it is
// for. Without a reduction, a row becomes the last that is listed for it.
Value scattered(Raiser& op) {
  static const std::map<std::string, std::string> by_segments = {
      {"add", "SUM"}, {"max", "MAX"}, {"min", "MIN"}, {"mul", "PROD"}, {"none", "MAX"}};
  const Value x = op.input(0), tuples = op.input(1), old_rows = op.flatten(x, tuples.dim(-1).value());
  const Value all = op.concat({old_rows, op.flatten(op.input(2), tuples.rank() - 1)}, 0);
  const Value places = op.concat({op.as_int32(op.range(old_rows.dim(0))), op.flattened(rows_for(op, x, tuples, 0))}, 0);
  const auto combined = [&](const Value& items) {
    return op.write("UNSORTED_SEGMENT_" + by_segments.at(op.text("reduction")),
                    {items, places, op.number(old_rows.dim(0), DType::int32)}, {},
                    {items.dtype(), replaced(items.shape(), 0, old_rows.dim(0))});
  };
  op.require(op.text("reduction") == "none" || std::ranges::contains(narrow_numbers, x.dtype()),
             fmt::format("that reduces {}", x.dtype()));
  const Value rows = op.text("reduction") == "none"
                         ? op.write("GATHER", {all, combined(op.as_int32(op.range(all.dim(0))))}, {}, old_rows.type())
                         : combined(all);
  return op.reshape(rows, x.shape());
}

Value nonzero_places(Raiser& op) {
  const Value x = op.input(0);
  op.require(x.rank() > 0, "of a scalar");
  return op.transpose(
      op.write("WHERE", {op.cast(x, DType::boolean)}, {}, {DType::int64, picked(op.output().shape(), {1, 0})}), {1, 0});
}

Value compressed(Raiser& op) {
  return op.gather(op.has("axis") ? op.input(0) : op.flattened(op.input(0)),
                   op.flattened(op.emit("NonZero", {op.input(1)})), op.integer("axis", 0));
}

Value one_hot(Raiser& op) {
  const Value indices = op.cast(op.input(0), DType::int64), depth = op.reshape(op.cast(op.input(1), DType::int64), {});
  const int64_t rank = indices.rank() + 1, axis = normalize_axis(op.integer("axis"), rank);
  const Value counted = op.where(op.binary("Less", indices, 0.0), op.add(indices, depth), indices);
  const Value is_hot = op.binary("Equal", op.unsqueeze(counted, {axis}),
                                 op.aligned(op.range(scalar(DType::int64, 0), depth), axis, rank));
  return op.where(is_hot, op.pick(op.input(2), 0, 1), op.pick(op.input(2), 0, 0));
}

Value sequences_reversed(Raiser& op) {
  return op.give("REVERSE_SEQUENCE", {op.input(0), op.as_int32(op.input(1))},
                 {{"seq_dim", op.integer("time_axis")}, {"batch_dim", op.integer("batch_axis")}});
}

}  // namespace

RaiserRules indexing() {
  return {
      {"Compress", plain_types, compressed},
      {"Gather", plain_types, gathered},
      {"GatherElements", plain_types, gathered_elements},
      {"GatherND", plain_types, gathered_by_tuples},
      {"NonZero", any_type, nonzero_places},
      {"OneHot", numbers, one_hot},
      {"ReverseSequence", numbers, sequences_reversed},
      {"ScatterND", plain_types, scattered},
  };
}

}  // namespace nncv::tflite::rules
