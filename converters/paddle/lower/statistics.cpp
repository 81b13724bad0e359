// Ops that count elements, or find the middle or the best so far.
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

Value is_missing(Emitter& op, const Value& x) {
  return is_float(x.dtype()) ? op.emit("IsNaN", {x}) : op.full(x.shape(), DType::boolean, 0);
}

// Weights of any type but float32 add up in float64.
Value bincount(Lowering& op) {
  const Value x = op.cast(input_of_rank(op, "X", 1), DType::int64), given = op.optional_input("Weights");
  const Value weights = given ? op.cast(given, given.dtype() == DType::float32 ? DType::float32 : DType::float64)
                              : op.full(x.shape(), DType::int64, 1);
  const Value least = op.flattened(Argument{op, "minlength"}.scalar(DType::int64, 0));
  const Value size = op.reduce("ReduceMax", op.concat({op.add(x, 1.0), least}, 0), {0}, true);
  const Value zeros = op.cast(op.emit("ConstantOfShape", {size}), weights.dtype());
  return op.emit("ScatterND", {zeros, op.unsqueeze(x, {1}), weights}, {{"reduction", "add"}});
}

void unique_consecutive(Lowering& op) {
  op.ignore({"return_counts", "return_inverse"});
  const bool is_flat = op.integers("axis", {}).empty();
  const Value x = is_flat ? op.flattened(op.input("X")) : op.input("X");
  const int64_t axis = is_flat ? 0 : op.axis("axis", x);
  const Value places = op.range(x.dim(axis)), before = op.gather(x, op.binary("Max", op.sub(places, 1.0), 0.0), axis);
  const Value differs = is_any(op, op.emit("Not", {op.binary("Equal", x, before)}), erased(iota(0, x.rank()), axis));
  const Value is_new = op.emit("Or", {differs, op.binary("Equal", places, 0.0)});
  const Value starts = op.emit("Compress", {places, is_new});
  const Value ends = op.slice(op.concat({starts, op.sizes({x.dim(axis)})}, 0), 0, 1, INT64_MAX);
  const Value runs = op.sub(op.emit("CumSum", {op.cast(is_new, DType::int64), scalar(DType::int64, 0)}), 1.0);
  const DType dtype = dtype_of(op, "dtype", DType::int64);
  op.set_output("Out", op.gather(x, starts, axis));
  op.set_output("Index", op.cast(runs, dtype));
  op.set_output("Counts", op.cast(op.sub(ends, starts), dtype));
}

// Of equal elements the later counts, and a NaN beats all.
Rule best_so_far(const char* comparison) {
  return [comparison](Lowering& op) {
    const int64_t axis = op.axis("axis", op.input("x"), -1);
    const Value x = op.move_axis(op.input("x"), axis, 0);
    const Body body = op.body("body", [&](Emitter& step, const Values& in) {
      const Value &best = in[0], &place = in[1], &item = in[2], &time = in[3];
      const Value wins = step.emit("Or", {step.binary(comparison, item, best), is_missing(step, item)});
      const Values state = {step.where(wins, item, best), step.where(wins, time, place)};
      return concat(state, state);
    });
    const Values inputs = {op.pick(x, 0, 0), op.full(drop(x.shape(), 1), DType::int64, 0), x, op.range(x.dim(0))};
    const Values found = op.emit_many(4, "Scan", inputs, {{"num_scan_inputs", 2}}, {body});
    op.set_output("out", op.move_axis(found[2], 0, axis));
    op.set_output("indices", op.cast(op.move_axis(found[3], 0, axis), dtype_of(op, "dtype", DType::int64)));
  };
}

// `median` gives NaN if any element is, and `nanmedian` only if all are.
Value median(Lowering& op) {
  const Value x = op.input("X");
  Ints axes = normalize_axes(op.integers("axis", {}), x.rank()), others = iota(0, x.rank());
  if (axes.empty()) axes = others;
  std::erase_if(others, [&](int64_t axis) { return std::ranges::contains(axes, axis); });
  const Value rows = op.flatten(op.transpose(x, concat(others, axes)), std::ssize(others));
  const Value is_nan = is_missing(op, rows);
  const Value ordered = sorted(op, is_float(x.dtype()) ? op.where(is_nan, HUGE_VAL, rows) : rows)[0];
  const Value count = op.unsqueeze(count_of(op, op.emit("Not", {is_nan}), {1}), {1});
  const auto halfway_to = [&](const Value& end) { return op.gather_elements(ordered, op.div(end, 2.0), 1); };
  Value y = halfway_to(op.sub(count, 1.0));
  if (op.text("mode", "avg") == "avg") y = op.div(op.add(y, halfway_to(count)), 2.0);
  const Dim needed = op.node().op == "median" ? rows.dim(1) : 1;
  if (is_float(x.dtype())) y = op.where(op.binary("Less", count, op.number(needed)), NAN, y);
  y = op.reshape(y, picked(x.shape(), others));
  return op.flag("keepdim", true) ? op.unsqueeze(y, axes) : y;
}

}  // namespace

Definitions statistics() {
  return {
      {"bincount", "X Weights minlength", result<bincount>},
      {"cummax", "x -> out indices", best_so_far("GreaterOrEqual")},
      {"cummin", "x -> out indices", best_so_far("LessOrEqual")},
      {"median", "X", result<median>},
      {"nanmedian", "X", result<median>},
      {"unique_consecutive", "X -> Out Index Counts", unique_consecutive},
  };
}

}  // namespace nncv::paddle
