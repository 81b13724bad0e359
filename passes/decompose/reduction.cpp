#include "passes/decompose/families.h"

namespace nncv::decompose {
namespace {

// Axes that are listed, or none at all, need no word on what an empty list means.
bool reduce_listed_axes(Lowering& op) {
  const Value axes = op.optional_input(1);
  if (!op.flag("noop_with_empty_axes") || (axes && !axes.type().is_fixed())) return false;
  if (axes && product(axes.extents()) > 0)
    op.become(op.node().op, op.inputs());
  else
    op.set_output(0, op.emit(op.node().op, {op.unsqueeze(op.input(0), {0}), constant(Ints{0})}, {{"keepdims", 0}}));
  return true;
}

bool reduce_booleans(Lowering& op) {
  if (op.input(0).dtype() != DType::boolean) return false;
  op.set_output(0, op.cast(op.emit(op.node().op, {op.cast(op.input(0), DType::int32), op.optional_input(1)},
                                   op.node().attributes),
                           DType::boolean));
  return true;
}

bool arg_extremum_of_reversed(Lowering& op) {
  if (!op.flag("select_last_index")) return false;
  const Value x = op.input(0);
  const int64_t axis = op.integer("axis");
  const Value from_end =
      op.emit(op.node().op, {op.slice(x, axis, -1, INT64_MIN, -1)}, {{"axis", axis}, op.at("keepdims")});
  op.set_output(0, op.sub(op.squeeze(op.sizes({x.dim(axis) - 1}), {0}), from_end));
  return true;
}

/// Another reduction, over the node's own axes.
Value reduced(Lowering& op, std::string_view name, const Value& x, bool keeps_axes) {
  return op.emit(name, {x, op.optional_input(1)}, {{"keepdims", keeps_axes}, op.at("noop_with_empty_axes")});
}

Value sum_of(Lowering& op, const Value& terms) { return reduced(op, "ReduceSum", terms, op.flag("keepdims")); }
Value sum_of_sizes(Lowering& op, const Value& x) { return sum_of(op, op.emit("Abs", {x})); }
Value sum_of_squares(Lowering& op, const Value& x) { return sum_of(op, op.mul(x, x)); }
Value length(Lowering& op, const Value& x) { return op.emit("Sqrt", {sum_of_squares(op, x)}); }
Value log_sum(Lowering& op, const Value& x) { return op.emit("Log", {sum_of(op, x)}); }

// The greatest element is taken out first, unless it is infinite.
Value log_sum_exp(Lowering& op, const Value& x) {
  const Value greatest = reduced(op, "ReduceMax", x, true),
              shift = op.where(op.emit("IsInf", {greatest}), 0.0, greatest);
  const Value rest = log_sum(op, op.emit("Exp", {op.sub(x, shift)}));
  return op.add(rest, op.flag("keepdims") ? shift : reduced(op, "ReduceMax", shift, false));
}

template <Value (*formula)(Lowering&, const Value&), bool takes_integers = false>
bool by_summing(Lowering& op) {
  const Value x = op.input(0);
  if (!takes_integers && !is_float(x.dtype())) return false;
  op.set_output(0, op.cast(formula(op, widened(op, x)), x.dtype()));
  return true;
}

}  // namespace

Decompositions reduction() {
  const Decompositions of_any =
      mapped(core_op_names(Trait::reduces), [](auto name) { return Decomposition{name, reduce_listed_axes}; });
  return concat(of_any, {
                            {"ArgMax", arg_extremum_of_reversed},
                            {"ArgMin", arg_extremum_of_reversed},
                            {"ReduceL1", by_summing<sum_of_sizes, true>},
                            {"ReduceL2", by_summing<length>},
                            {"ReduceLogSum", by_summing<log_sum>},
                            {"ReduceLogSumExp", by_summing<log_sum_exp>},
                            {"ReduceMax", reduce_booleans},
                            {"ReduceMin", reduce_booleans},
                            {"ReduceSumSquare", by_summing<sum_of_squares, true>},
                        });
}

}  // namespace nncv::decompose
