// Looking rows up, and adding them up in bags.
#include "converters/caffe2/lower/families.h"

namespace nncv::caffe2 {
namespace {

Value gather(Lowering& op, int64_t usual_axis) {
  op.ignore({"dense_gradient", "wrap_indices"});
  const Value table = op.input(0);
  return op.gather(table, op.input(1), op.axis("axis", table, usual_axis));
}

// Each bag takes as many of the next rows as its length says. A row's bag is the number of bags that end before it.
Value sum_bags(Lowering& op, const Value& rows, const Value& lengths) {
  if (lengths.rank() != 1) fail(code::shape_mismatch, "the lengths {} must be a list", lengths.shape());
  const auto running_sum = [&](const Value& x) { return op.emit("CumSum", {x, scalar(DType::int64, 0)}); };
  const auto added_up = [&](const Shape& shape, const Value& positions, const Value& terms) {
    return op.emit("ScatterND", {op.full(shape, terms.dtype(), 0), op.unsqueeze(positions, {1}), terms},
                   {{"reduction", "add"}});
  };
  const Dim& count = rows.dim(0);
  const Value ends = running_sum(op.cast(lengths, DType::int64));
  const Value endings = added_up({count + 1}, ends, op.full(lengths.shape(), DType::int64, 1));
  return added_up(replaced(rows.shape(), 0, lengths.dim(0)), op.slice(running_sum(endings), 0, 0, count), rows);
}

// The inputs are the rows or a table, their weights if any, the indices into the table if any, and the lengths.
Rule bags(bool looks_up, const std::string& kind) {
  const bool is_weighted = kind == "WeightedSum";
  const int64_t count = 2 + (looks_up ? 1 : 0) + (is_weighted ? 1 : 0);
  return result(count, [=](Lowering& op) {
    const Value lengths = op.input(count - 1);
    Value rows = looks_up ? op.emit("Gather", {weight(op, 0, unknown_shape(2)), op.input(count - 2)}) : op.input(0);
    if (is_weighted) rows = op.mul(rows, op.aligned(op.input(1), 0, rows.rank()));
    Value sums = sum_bags(op, rows, lengths);
    if (kind != "Mean") return sums;
    return op.div(sums, op.aligned(op.binary("Max", op.cast(lengths, sums.dtype()), 1.0), 0, sums.rank()));
  });
}

}  // namespace

Rules indexing() {
  Rules rules = {
      {"BatchGather", result(2, [](Lowering& op) { return gather(op, 1); })},
      {"Gather", result(2, [](Lowering& op) { return gather(op, 0); })},
  };
  for (const std::string kind : {"Mean", "Sum", "WeightedSum"}) {
    rules.emplace_back("Lengths" + kind, bags(false, kind));
    rules.emplace_back("SparseLengths" + kind, bags(true, kind));
  }
  return rules;
}

}  // namespace nncv::caffe2
