// Ops that sum up axes, or search them.
#include "converters/caffe2/lower/families.h"

namespace nncv::caffe2 {
namespace {

// No axes means all of them.
Rule over_axes(const std::string& name) {
  return result(1, [name](Lowering& op) {
    const Value x = op.input(0);
    const Ints axes = op.integers("axes", {});
    return op.reduce(name, x, axes.empty() ? iota(0, x.rank()) : normalize_axes(axes, x.rank()),
                     op.flag("keepdims", true));
  });
}

Rule over_outer_axes(const std::string& name, bool in_front) {
  return result(1, [name, in_front](Lowering& op) {
    const Value x = op.input(0);
    const int64_t count = op.integer("num_reduce_dim", 1);
    if (count < 0 || count > x.rank()) fail(code::shape_mismatch, "{} axes of {} cannot be reduced", count, x.shape());
    const Ints axes = iota(0, x.rank());
    return op.reduce(name, x, in_front ? first(axes, count) : last(axes, count), false);
  });
}

Value total(Lowering& op, const Value& x) {
  return op.reduce(op.flag("average", false) ? "ReduceMean" : "ReduceSum", x, iota(0, x.rank()), false);
}

Rule position_of_extremum(const std::string& name) {
  return result(1, [name](Lowering& op) {
    return op.emit(name, {op.input(0)}, {{"axis", op.integer("axis", -1)}, {"keepdims", op.flag("keepdims", true)}});
  });
}

Value top_k(Lowering& op) {
  const Value count = op.reshape(listed_operand(op, "k", 1), {1});
  const Value x = op.input(0);
  const int64_t axis = op.axis("axis", x, -1);
  if (count.known() != nullptr && at_most(count.known()->integer(), x.dim(axis)) == Truth::no)
    fail(code::unsupported, "padding the result, where k is more than the {} elements, is not supported", x.dim(axis));
  const Values found = op.emit_many(2, "TopK", {x, count}, {{"axis", axis}});
  op.set_output(1, found[1]);
  return found[0];
}

}  // namespace

Rules reduction() {
  Rules rules = {
      {"ArgMax", position_of_extremum("ArgMax")},
      {"ArgMin", position_of_extremum("ArgMin")},
      {"SumElements", result(1, [](Lowering& op) { return total(op, op.input(0)); })},
      {"SumSqrElements", result(1, [](Lowering& op) { return total(op, op.mul(op.input(0), op.input(0))); })},
      {"TopK", result(2, top_k)},
  };
  for (const std::string kind : {"L1", "L2", "Max", "Mean", "Min", "Sum"})
    rules.emplace_back("Reduce" + kind, over_axes("Reduce" + kind));
  for (const std::string kind : {"Max", "Mean", "Sum"}) {
    rules.emplace_back("ReduceFront" + kind, over_outer_axes("Reduce" + kind, true));
    rules.emplace_back("ReduceBack" + kind, over_outer_axes("Reduce" + kind, false));
  }
  return rules;
}

}  // namespace nncv::caffe2
