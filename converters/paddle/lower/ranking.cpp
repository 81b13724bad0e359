// Ops that order elements.
#include <ranges>

#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

Value arg_extremum(Lowering& op) {
  const Value x = op.input("X");
  const bool is_flat = op.flag("flatten", false) || x.rank() == 0, keeps_axis = op.flag("keepdims", false);
  const int64_t axis = Argument{op, "axis"}.integer(0);
  Value index = op.emit(op.node().op == "arg_max" ? "ArgMax" : "ArgMin", {is_flat ? op.flattened(x) : x},
                        {{"axis", is_flat ? 0 : axis}, {"keepdims", keeps_axis}});
  if (is_flat && keeps_axis) index = op.reshape(index, Shape(x.rank(), 1));
  return op.cast(index, dtype_of(op, "dtype", DType::int64));
}

void top_k(Lowering& op) {
  op.ignore({"sorted"});
  const Values found = op.emit_many(2, "TopK", {op.input("X"), Argument{op, "k", {"K"}}.list()},
                                    {{"axis", op.integer("axis", -1)}, {"largest", op.flag("largest", true)}});
  op.set_output("Out", found[0]);
  op.set_output("Indices", found[1]);
}

void argsort(Lowering& op) {
  op.ignore({"stable"});
  const Value x = op.input("X");
  const int64_t axis = op.axis("axis", x, -1);
  const Values sorted = op.emit_many(2, "TopK", {x, op.sizes({x.dim(axis)})},
                                     {{"axis", axis}, {"largest", op.flag("descending", false)}});
  op.set_output("Out", sorted[0]);
  op.set_output("Indices", sorted[1]);
}

void kth_value(Lowering& op) {
  const Value x = op.input("X");
  const int64_t axis = op.axis("axis", x, -1);
  const Values least =
      op.emit_many(2, "TopK", {x, constant(Ints{op.integer("k", 1)})}, {{"axis", axis}, {"largest", false}});
  const Value last = op.flag("keepdim", false) ? constant(Ints{-1}) : scalar(DType::int64, -1);
  set_result(op, op.gather(least[0], last, axis));
  op.set_output("Indices", op.gather(least[1], last, axis));
}

// A value's place is the number of entries that come before it.
Value search_sorted(Lowering& op) {
  const Value entries = op.input("SortedSequence"), values = op.unsqueeze(op.input("Values"), {-1});
  const Value before = op.binary(op.flag("right", false) ? "LessOrEqual" : "Less",
                                 entries.rank() > 1 ? op.unsqueeze(entries, {-2}) : entries, values);
  return count_of(op, before, {-1}, op.flag("out_int32", false) ? DType::int32 : DType::int64);
}

// The first form of the op keeps the order of appearance.
void unique(Lowering& op) {
  op.ignore({"return_counts", "return_index", "return_inverse"});
  Attributes attributes = {{"sorted", op.flag("is_sorted", false)}};
  if (!op.integers("axis", {}).empty()) attributes.emplace_back("axis", op.integer("axis"));
  const Values found = op.emit_many(4, "Unique", {op.input("X")}, attributes);
  op.set_output("Out", found[0]);
  for (const auto& [slot, indices] : std::views::zip(std::array{"Indices", "Index", "Counts"}, drop(found, 1)))
    op.set_output(slot, op.cast(indices, dtype_of(op, "dtype", DType::int64)));
}

}  // namespace

Definitions ranking() {
  return {
      {"arg_max", "X axis", result<arg_extremum>},
      {"arg_min", "X axis", result<arg_extremum>},
      {"argsort", "X -> Out Indices", argsort},
      {"kthvalue", "X -> Out Indices", kth_value},
      {"searchsorted", "SortedSequence Values", result<search_sorted>},
      {"top_k", "X K -> Out Indices", top_k},
      {"top_k_v2", "X K -> Out Indices", top_k},
      {"unique", "X -> Out Indices Index Counts", unique},
  };
}

}  // namespace nncv::paddle
