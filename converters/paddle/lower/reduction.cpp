// Ops that combine or accumulate the elements along axes.
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

// No axes means all of them.
Value reduced(Lowering& op, std::string_view name, const Value& x, const Argument& listed, bool keeps_axes) {
  const Ints axes = listed.integers();
  const bool takes_all = op.flag("reduce_all", false) || axes.empty() || x.rank() == 0;
  return op.reduce(name, x, takes_all ? iota(0, x.rank()) : axes, keeps_axes);
}

// Sums of booleans and of int32 are int64 in newer files, which declare so.
DType sum_type(const Lowering& op, const Value& x) {
  const Values declared = op.declared("Out");
  const bool widens = x.dtype() == DType::boolean ||
                      (x.dtype() == DType::int32 && !declared.empty() && declared[0].dtype() == DType::int64);
  return widens ? DType::int64 : x.dtype();
}

DType working_type(const Lowering& op, const Value& x) {
  if (op.node().op == "reduce_all" || op.node().op == "reduce_any") return DType::boolean;
  return dtype_of(op, "out_dtype", op.node().op == "reduce_sum" ? sum_type(op, x) : x.dtype());
}

Definition reducing(std::string name, const char* core_name) {
  return {std::move(name), "X dim AxisTensor AxisTensorList", [core_name](Lowering& op) {
            op.ignore({"in_dtype", "out_dtype"});
            const Value x = op.cast(op.input("X"), working_type(op, op.input("X")));
            set_result(op, reduced(op, core_name, x, {op, "dim", {"AxisTensor", "AxisTensorList"}},
                                   op.flag("keep_dim", false)));
          }};
}

Value log_sum_exp(Lowering& op) {
  return reduced(op, "ReduceLogSumExp", op.input("X"), {op, "axis"}, op.flag("keepdim", false));
}

Value norm(Lowering& op, const Value& x, double order, const Ints& axes, bool keeps_axes) {
  const Value sizes = op.emit("Abs", {x});
  if (order == 1 || order == 2) return op.reduce(order == 1 ? "ReduceL1" : "ReduceL2", sizes, axes, keeps_axes);
  if (std::isinf(order)) return op.reduce(order > 0 ? "ReduceMax" : "ReduceMin", sizes, axes, keeps_axes);
  if (order == 0) return op.reduce("ReduceSum", op.emit("Sign", {sizes}), axes, keeps_axes);
  return op.binary("Pow", op.reduce("ReduceSum", op.binary("Pow", sizes, order), axes, keeps_axes), 1 / order);
}

Value p_norm(Lowering& op) {
  op.ignore({"epsilon", "axis"});
  const Value x = op.input("X");
  const Ints axes = op.flag("asvector", false) ? iota(0, x.rank()) : Ints{op.axis("axis", x, -1)};
  return norm(op, x, op.real("porder", 2), axes, op.flag("keepdim", false));
}

Value distance(Lowering& op) {
  const Value difference = op.sub(op.input("X"), op.input("Y"));
  return norm(op, difference, op.real("p", 2), iota(0, difference.rank()), false);
}

Rule accumulating(const char* core_name, const char* axis_name) {
  return [=](Lowering& op) {
    const Value x = op.flag("flatten", false) ? op.flattened(op.input("X")) : op.input("X");
    const Attributes attributes = {{"exclusive", op.flag("exclusive", false)}, {"reverse", op.flag("reverse", false)}};
    set_result(op, op.emit(core_name, {x, Argument{op, axis_name}.scalar(DType::int64, -1)}, attributes));
  };
}

}  // namespace

Definitions reduction() {
  return {
      reducing("frobenius_norm", "ReduceL2"),
      reducing("mean", "ReduceMean"),
      reducing("reduce_all", "ReduceMin"),
      reducing("reduce_amax", "ReduceMax"),
      reducing("reduce_amin", "ReduceMin"),
      reducing("reduce_any", "ReduceMax"),
      reducing("reduce_max", "ReduceMax"),
      reducing("reduce_mean", "ReduceMean"),
      reducing("reduce_min", "ReduceMin"),
      reducing("reduce_prod", "ReduceProd"),
      reducing("reduce_sum", "ReduceSum"),
      {"cumprod", "X", accumulating("CumProd", "dim")},
      {"cumsum", "X axis", accumulating("CumSum", "axis")},
      {"dist", "X Y", result<distance>},
      {"logsumexp", "X", result<log_sum_exp>},
      {"p_norm", "X", result<p_norm>},
  };
}

}  // namespace nncv::paddle
