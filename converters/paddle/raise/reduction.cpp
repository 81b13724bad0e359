// Ops that combine, accumulate or order the elements along axes.
#include "converters/paddle/raise/raiser.h"

namespace nncv::paddle::rules {
namespace {

// Without a type of its own, a sum of int32 would become int64.
RaiserRule reducing(std::string core, const std::string& name) {
  return {std::move(core), [=](Raiser& op) {
            Value x = op.input(0);
            const Ints axes = op.reduced_axes();
            if (axes.empty()) return x;
            op.require(name != "reduce_mean" || is_float(x.dtype()), "of integers");
            Settings settings = {{"dim", axes}, {"keep_dim", op.flag("keepdims")}, {"reduce_all", false}};
            if (name == "reduce_sum") settings = concat(settings, {{"in_dtype", x.dtype()}, {"out_dtype", x.dtype()}});
            return op.write(name, {x}, settings);
          }};
}

Value arg_extremum(Raiser& op) {
  op.require(!op.flag("select_last_index"), "that takes the last of equals");
  return op.write(op.node().op == "ArgMax" ? "arg_max" : "arg_min", {op.input(0)},
                  {wide({"axis", op.integer("axis")}),
                   {"keepdims", op.flag("keepdims")},
                   {"flatten", false},
                   {"dtype", DType::int64}});
}

Values top_k(Raiser& op) {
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

// Paddle 2's cumprod lacks the flags, and Paddle 3's cumsum gets them wrong when it works in place.
Value accumulate(Raiser& op) {
  const bool adds = op.node().op == "CumSum";
  const int64_t axis = normalize_axis(op.known(1).integer(), op.input(0).rank());
  const auto turned = [&](const Value& x) {
    return op.flag("reverse") ? op.write("flip", {x}, {{"axis", Ints{axis}}}) : x;
  };
  Value x = turned(op.input(0));
  if (op.flag("exclusive"))
    x = op.slice(op.concat({op.full(replaced(x.shape(), axis, 1), x.dtype(), adds ? 0 : 1), x}, axis), axis, 0, -1);
  const Settings along = adds ? Settings{{"axis", axis}, {"flatten", false}} : Settings{{"dim", axis}};
  return turned(op.write(adds ? "cumsum" : "cumprod", {x}, concat(along, {{"exclusive", false}, {"reverse", false}})));
}

Values unique(Raiser& op) {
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

RaiserRules reduction() {
  return {
      reducing("ReduceMax", "reduce_max"),
      reducing("ReduceMean", "reduce_mean"),
      reducing("ReduceMin", "reduce_min"),
      reducing("ReduceProd", "reduce_prod"),
      reducing("ReduceSum", "reduce_sum"),
      {"ArgMax", arg_extremum},
      {"ArgMin", arg_extremum},
      {"CumProd", accumulate},
      {"CumSum", accumulate},
      {"TopK", top_k},
      {"Unique", unique},
  };
}

}  // namespace nncv::paddle::rules
