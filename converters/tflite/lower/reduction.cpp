#include <set>

#include "converters/tflite/lower/families.h"

namespace nncv::tflite {
namespace {

// An axis may be listed twice.
Value reduced(Lowering& op, std::string_view core_op, const Value& x) {
  std::set<int64_t> axes;
  for (const int64_t axis : x.rank() > 0 ? known(op, 1).integers() : Ints())
    axes.insert(normalize_axis(axis, x.rank()));
  return op.reduce(core_op, x, listed<int64_t>(axes), op.flag("keep_dims", false));
}

Rule combining(std::string_view core_op) {
  return computing([=](Lowering& op) { return reduced(op, core_op, real(op, 0)); });
}

Rule choosing(std::string_view core_op) {
  return moving([=](Lowering& op) { return reduced(op, core_op, op.input(0)); });
}

Rule searching(std::string_view core_op) {
  return moving([=](Lowering& op) {
    op.ignore({"output_type"});
    return op.cast(op.emit(core_op, {op.input(0)}, {{"axis", known(op, 1, 1).integer()}, {"keepdims", false}}),
                   declared_dtype(op));
  });
}

Value accumulated(Lowering& op) {
  return op.emit("CumSum", {real(op, 0), op.reshape(op.input(1), {})},
                 {{"exclusive", op.flag("exclusive", false)}, {"reverse", op.flag("reverse", false)}});
}

void largest(Lowering& op) {
  ignore_quantization(op);
  const Values found = op.emit_many(2, "TopK", {op.input(0), index_list(op, 1)});
  op.set_outputs({found[0], op.cast(found[1], declared_dtype(op, 1))});
}

}  // namespace

Rules reduction() {
  return {
      {"ARG_MAX", searching("ArgMax")},
      {"ARG_MIN", searching("ArgMin")},
      {"CUMSUM", computing(accumulated)},
      {"MEAN", combining("ReduceMean")},
      {"REDUCE_ALL", choosing("ReduceMin")},
      {"REDUCE_ANY", choosing("ReduceMax")},
      {"REDUCE_MAX", choosing("ReduceMax")},
      {"REDUCE_MIN", choosing("ReduceMin")},
      {"REDUCE_PROD", combining("ReduceProd")},
      {"SUM", combining("ReduceSum")},
      {"TOPK_V2", largest},
  };
}

}  // namespace nncv::tflite
