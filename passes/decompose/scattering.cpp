#include "passes/decompose/families.h"

namespace nncv::decompose {
namespace {

// Every index becomes a tuple with the other coordinates of its place.
bool scatter_by_tuples(Lowering& op) {
  if (!op.input(1).has_shape()) return false;
  Value indices = op.cast(op.input(1), DType::int64);
  const Values coordinates = mapped(iota(0, indices.rank()), [&](int64_t axis) {
    if (axis == op.integer("axis")) return indices;
    return op.expand(op.aligned(op.range(indices.dim(axis)), axis, indices.rank()), indices.shape());
  });
  op.set_output(
      0, op.emit("ScatterND", {op.input(0), op.stack(coordinates, indices.rank()), op.input(2)}, {op.at("reduction")}));
  return true;
}

// Each round applies one update to every row that has any left, so there are as many rounds as the busiest row needs.
bool reduce_in_rounds(Lowering& op) {
  static const std::map<std::string, std::string> combiners = {
      {"add", "Add"}, {"mul", "Mul"}, {"max", "Max"}, {"min", "Min"}};
  const Value x = op.input(0), tuples = op.input(1);
  if (op.text("reduction") == "none" || !x.has_shape() || !tuples.has_shape() || !tuples.dim(-1).is_constant())
    return false;
  const std::string& combiner = combiners.at(op.text("reduction"));
  const int64_t depth = tuples.dim(-1).value();
  const Shape indexed = first(x.shape(), depth);
  const Shape strides = mapped(iota(0, depth), [&](int64_t k) { return product(drop(indexed, k + 1)); });
  const Value counted =
      op.add(tuples, op.mul(op.cast(op.binary("Less", tuples, 0.0), DType::int64), op.sizes(indexed)));
  const Value all_rows = op.flattened(op.reduce("ReduceSum", op.mul(counted, op.sizes(strides)), {-1}, true));
  const Value no_owners = op.full({product(indexed)}, DType::int64, 0);

  const auto any_left = [](Emitter& at, const Value& rows) {
    return at.binary("Greater", at.emit("Size", {rows}), 0.0);
  };
  const auto round = [&](Emitter& at, const Values& state) {
    const Value &matrix = state[2], &rows = state[3], &updates = state[4];
    const Value order = at.range(scalar(DType::int64, 0), at.emit("Size", {rows}));
    const Value owners = at.emit("ScatterND", {no_owners, at.unsqueeze(rows, {1}), order});
    const Value is_due = at.binary("Equal", at.gather(owners, rows, 0), order), waits = at.emit("Not", {is_due});
    const auto those = [&](const Value& mask, const Value& list) {
      return at.emit("Compress", {list, mask}, {{"axis", 0}});
    };
    const Value due = those(is_due, rows), later = those(waits, rows);
    const Value combined = at.binary(combiner, at.gather(matrix, due, 0), those(is_due, updates));
    return Values{any_left(at, later), at.emit("ScatterND", {matrix, at.unsqueeze(due, {1}), combined}), later,
                  those(waits, updates)};
  };
  const Values start = {
      {}, any_left(op, all_rows), op.flatten(x, depth), all_rows, op.flatten(op.input(2), tuples.rank() - 1)};
  op.set_output(0, op.reshape(op.emit_many(3, "Loop", start, {}, {op.body("body", round)})[0], x.shape()));
  return true;
}

}  // namespace

Decompositions scattering() { return {{"ScatterElements", scatter_by_tuples}, {"ScatterND", reduce_in_rounds}}; }

}  // namespace nncv::decompose
