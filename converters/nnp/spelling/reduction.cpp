// Ops that combine, rank or accumulate the elements along axes.
#include "converters/nnp/spelling/speller.h"

namespace nncv::nnp::spellings {
namespace {

Attributes over(const Ints& axes, bool keeps_axes) { return {{"axes", axes}, flag_argument("keep_dims", keeps_axes)}; }

Ints reduced_axes(Speller& s) {
  const int64_t rank = s.input(0).rank();
  Ints axes = normalize_axes(s.has_input(1) ? s.known(1).integers() : Ints{}, rank);
  require(!axes.empty() || (rank > 0 && !s.flag("noop_with_empty_axes")), "a reduction over no axis");
  std::ranges::sort(axes);
  return axes.empty() ? iota(0, rank) : axes;
}

Value reduce(Speller& s, std::string_view function, const Value& x, const Attributes& more = {}) {
  require(!s.gives_integers() || (function != "Mean" && function != "Norm"), "a mean or a norm of integers");
  return s.call(function, {x}, concat(more, over(reduced_axes(s), s.flag("keepdims"))));
}

Spelling reducing(std::string_view op, std::string_view function, Attributes more = {}) {
  return {op, [function, more = std::move(more)](Speller& s) { return reduce(s, function, s.input(0), more); }};
}

Spelling searching(std::string_view op, std::string_view function) {
  return {op, [=](Speller& s) {
            require(!s.flag("select_last_index"), "a search from the end");
            return s.call(function, {s.input(0)},
                          concat(over({s.integer("axis")}, s.flag("keepdims")), {flag_argument("only_index", true)}));
          }};
}

Value global_pool(Speller& s, std::string_view function) {
  const Value x = s.input(0);
  if (function == "Mean" && x.rank() == 4) return s.call("GlobalAveragePooling", {x});
  return x.rank() == 2 ? x : s.call(function, {x}, over(iota(2, x.rank()), true));
}

Value accumulate(Speller& s) {
  return s.call(s.core().op, {s.input(0)},
                {{"axis", normalize_axis(s.known(1).integer(), s.input(0).rank())},
                 flag_argument("exclusive", s.flag("exclusive")),
                 flag_argument("reverse", s.flag("reverse"))});
}

Values top_k(Speller& s) {
  const Value x = s.input(0);
  const int64_t axis = s.integer("axis");
  const Values sorted = s.call_many(
      2, "Sort", {x}, {{"axis", axis}, flag_argument("reverse", s.flag("largest")), flag_argument("with_index", true)});
  return mapped(sorted, [&](const Value& all) { return s.slice(all, x.shape(), axis, 0, s.known(1).integer()); });
}

}  // namespace

Spellings reduction() {
  return {
      reducing("ReduceL1", "Norm", {{"p", 1.0}}),
      reducing("ReduceL2", "Norm", {{"p", 2.0}}),
      reducing("ReduceMax", "Max"),
      reducing("ReduceMean", "Mean"),
      reducing("ReduceMin", "Min"),
      reducing("ReduceProd", "Prod"),
      reducing("ReduceSum", "Sum"),
      searching("ArgMax", "Max"),
      searching("ArgMin", "Min"),
      {"CumProd", accumulate},
      {"CumSum", accumulate},
      {"GlobalAveragePool", [](Speller& s) { return global_pool(s, "Mean"); }},
      {"GlobalMaxPool", [](Speller& s) { return global_pool(s, "Max"); }},
      {"ReduceLogSum", [](Speller& s) { return s.call("Log", {reduce(s, "Sum", s.input(0))}); }},
      {"ReduceSumSquare", [](Speller& s) { return reduce(s, "Sum", s.with_number("PowScalar", s.input(0), 2)); }},
      {"TopK", top_k},
  };
}

}  // namespace nncv::nnp::spellings
