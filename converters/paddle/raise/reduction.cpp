// Ops that combine, accumulate or order the elements along axes.
#include "converters/paddle/raise/spelling.h"

namespace nncv::paddle::spellers {
namespace {

Ints reduced_axes(const Spelling& op) {
  const int64_t rank = op.input(0).rank();
  const Ints listed = op.input(1) ? op.known(1, "axes").integers() : Ints{};
  return listed.empty() && !op.flag("noop_with_empty_axes") ? iota(0, rank) : normalize_axes(listed, rank);
}

// Without a type of its own, a sum of int32 would become int64.
Speller reducing(std::string core, const std::string& name) {
  return {std::move(core), [=](Spelling& op) {
            Value x = op.input(0);
            const Ints axes = reduced_axes(op);
            if (axes.empty()) return x;
            op.require(name != "reduce_mean" || is_float(x.dtype()), "of integers");
            Settings settings = {{"dim", axes}, {"keep_dim", op.flag("keepdims")}, {"reduce_all", false}};
            if (name == "reduce_sum") settings = concat(settings, {{"in_dtype", x.dtype()}, {"out_dtype", x.dtype()}});
            return op.write(name, {x}, settings);
          }};
}

Value sum_of(Spelling& op, const Value& terms) {
  return op.reduce("ReduceSum", terms, reduced_axes(op), op.flag("keepdims"));
}
Value sum_of_squares(Spelling& op) { return sum_of(op, op.mul(op.input(0), op.input(0))); }

// The greatest element is taken out first, unless it is infinite.
Value log_sum_exp(Spelling& op) {
  const Ints axes = reduced_axes(op);
  const Value greatest = op.reduce("ReduceMax", op.input(0), axes, true);
  const Value shift = op.where(op.emit("IsInf", {greatest}), 0.0, greatest);
  const Value rest = op.emit("Log", {sum_of(op, op.emit("Exp", {op.sub(op.input(0), shift)}))});
  return op.add(rest, op.flag("keepdims") ? shift : op.squeeze(shift, axes));
}

Value arg_extremum(Spelling& op) {
  op.require(!op.flag("select_last_index"), "that takes the last of equals");
  return op.write(op.node().op == "ArgMax" ? "arg_max" : "arg_min", {op.input(0)},
                  {wide({"axis", op.integer("axis")}),
                   {"keepdims", op.flag("keepdims")},
                   {"flatten", false},
                   {"dtype", DType::int64}});
}

Value hardmax(Spelling& op) {
  const Value x = op.input(0);
  const int64_t axis = op.integer("axis");
  const Value greatest = op.emit("ArgMax", {x}, {op.at("axis")});
  return op.cast(op.binary("Equal", greatest, op.along(op.counting(x.dim(axis)), axis, x.rank())), x.dtype());
}

Values top_k(Spelling& op) {
  const Value count = op.input(1);
  const bool is_known = count.known() != nullptr;
  Values found = {Value("", op.output().type()), Value("", {DType::int64, op.output().type().shape})};
  op.write(make_node("top_k_v2", {op.input(0), is_known ? Value() : op.cast(count, DType::int32)}, {found[0], found[1]},
                     {{"k", is_known ? count.known()->integer() : 1},
                      {"axis", op.integer("axis")},
                      {"largest", op.flag("largest")},
                      {"sorted", true}}));
  return found;
}

int64_t running_axis(const Spelling& op) { return normalize_axis(op.known(1, "axes").integer(), op.input(0).rank()); }

Value cumulative_sum(Spelling& op) {
  return op.write("cumsum", {op.input(0)},
                  {{"axis", running_axis(op)},
                   {"flatten", false},
                   {"exclusive", op.flag("exclusive")},
                   {"reverse", op.flag("reverse")}});
}

// Only Paddle 3 has these two flags.
Value cumulative_product(Spelling& op) {
  const int64_t axis = running_axis(op);
  const auto turned = [&](const Value& x) {
    return op.flag("reverse") ? op.write("flip", {x}, {{"axis", Ints{axis}}}) : x;
  };
  Value x = turned(op.input(0));
  if (op.flag("exclusive"))
    x = op.slice(op.concat({op.full(replaced(x.shape(), axis, 1), x.dtype(), 1), x}, axis), axis, 0, -1);
  return turned(op.write("cumprod", {x}, {{"dim", axis}, {"exclusive", false}, {"reverse", false}}));
}

Values unique(Spelling& op) {
  op.require(op.flag("sorted"), "in the order of appearance");
  Values found = {Value("", op.output().type())};
  for (int k = 0; k < 3; ++k) found.emplace_back("", Type{DType::int64, unknown_shape(1)});
  op.write(make_node("unique", {op.input(0)}, {found.begin(), found.end()},
                     {{"return_index", true},
                      {"return_inverse", true},
                      {"return_counts", true},
                      {"axis", op.integers("axis", {})},
                      {"dtype", DType::int64},
                      {"is_sorted", true}}));
  return found;
}

}  // namespace

Spellers reduction() {
  return {
      reducing("ReduceMax", "reduce_max"),
      reducing("ReduceMean", "reduce_mean"),
      reducing("ReduceMin", "reduce_min"),
      reducing("ReduceProd", "reduce_prod"),
      reducing("ReduceSum", "reduce_sum"),
      {"ArgMax", arg_extremum},
      {"ArgMin", arg_extremum},
      {"CumProd", cumulative_product},
      {"CumSum", cumulative_sum},
      {"Hardmax", hardmax},
      {"ReduceL1", [](Spelling& op) { return sum_of(op, op.emit("Abs", {op.input(0)})); }},
      {"ReduceL2", [](Spelling& op) { return op.emit("Sqrt", {sum_of_squares(op)}); }},
      {"ReduceLogSum", [](Spelling& op) { return op.emit("Log", {sum_of(op, op.input(0))}); }},
      {"ReduceLogSumExp", log_sum_exp},
      {"ReduceSumSquare", sum_of_squares},
      {"TopK", top_k},
      {"Unique", unique},
  };
}

}  // namespace nncv::paddle::spellers
