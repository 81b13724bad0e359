// Ops that combine, rank or accumulate the elements along axes.
#include "converters/nnp/raise/raiser.h"

namespace nncv::nnp::rules {
namespace {

Attributes over(const Ints& axes, bool keeps_axes) { return {{"axes", axes}, flag_argument("keep_dims", keeps_axes)}; }

Ints reduced_axes(Raiser& op) {
  Ints axes = op.reduced_axes();
  require(!axes.empty(), "a reduction over no axis");
  return axes;
}

Value reduce(Raiser& op, std::string_view function, const Value& x, const Attributes& more = {}) {
  require(!op.gives_integers() || (function != "Mean" && function != "Norm"), "a mean or a norm of integers");
  return op.call(function, {x}, concat(more, over(reduced_axes(op), op.flag("keepdims"))));
}

RaiserRule reducing(std::string_view op, std::string_view function, Attributes more = {}) {
  return {op, [function, more = std::move(more)](Raiser& op) { return reduce(op, function, op.operand(0), more); }};
}

// nnabla's Max starts from -1e8 and its Min from 1e8. Where nothing beats that, a copy that is scaled down is searched.
Value extreme(Raiser& op, std::string_view function, const Attributes& axes, bool gives_index) {
  constexpr double start = 1e8, shrinking = 0x1p-102;
  const auto search = [&](const Value& x, bool for_index) {
    return op.call(function, {x}, for_index ? concat(axes, {flag_argument("only_index", true)}) : axes);
  };
  const Value x = op.operand(0);
  if (!is_float(op.input(0).dtype())) return search(x, gives_index);
  const Value plain = search(x, false), far = search(op.with_number("MulScalar", x, shrinking), gives_index);
  const Value is_found =
      function == "Max" ? op.with_number("GreaterScalar", plain, -start) : op.with_number("LessScalar", plain, start);
  return op.call("Where", {is_found, gives_index ? search(x, true) : plain,
                           gives_index ? far : op.with_number("MulScalar", far, 1 / shrinking)});
}

RaiserRule bounding(std::string_view op, std::string_view function) {
  return {op, [=](Raiser& op) { return extreme(op, function, over(reduced_axes(op), op.flag("keepdims")), false); }};
}

RaiserRule searching(std::string_view op, std::string_view function) {
  return {op, [=](Raiser& op) {
            require(!op.flag("select_last_index"), "a search from the end");
            return extreme(op, function, over({op.integer("axis")}, op.flag("keepdims")), true);
          }};
}

Value global_pool(Raiser& op, std::string_view function) {
  Value x = op.operand(0);
  const Attributes axes = over(iota(2, x.rank()), true);
  if (x.rank() == 2) return x;
  if (function == "Max") return extreme(op, function, axes, false);
  return x.rank() == 4 ? op.call("GlobalAveragePooling", {x}) : op.call(function, {x}, axes);
}

Value accumulate(Raiser& op) {
  return op.call(op.node().op, {op.operand(0)},
                 {{"axis", normalize_axis(op.known(1).integer(), op.operand(0).rank())},
                  flag_argument("exclusive", op.flag("exclusive")),
                  flag_argument("reverse", op.flag("reverse"))});
}

Values top_k(Raiser& op) {
  const Value x = op.operand(0);
  const int64_t axis = op.integer("axis");
  const Values sorted =
      op.call_many(2, "Sort", {x},
                   {{"axis", axis}, flag_argument("reverse", op.flag("largest")), flag_argument("with_index", true)});
  return mapped(sorted, [&](const Value& all) { return op.slice(all, x.shape(), axis, 0, op.known(1).integer()); });
}

}  // namespace

RaiserRules reduction() {
  return {
      reducing("ReduceL1", "Norm", {{"p", 1.0}}),
      reducing("ReduceL2", "Norm", {{"p", 2.0}}),
      bounding("ReduceMax", "Max"),
      reducing("ReduceMean", "Mean"),
      bounding("ReduceMin", "Min"),
      reducing("ReduceProd", "Prod"),
      reducing("ReduceSum", "Sum"),
      searching("ArgMax", "Max"),
      searching("ArgMin", "Min"),
      {"CumProd", accumulate},
      {"CumSum", accumulate},
      {"GlobalAveragePool", [](Raiser& op) { return global_pool(op, "Mean"); }},
      {"GlobalMaxPool", [](Raiser& op) { return global_pool(op, "Max"); }},
      {"TopK", top_k},
  };
}

}  // namespace nncv::nnp::rules
