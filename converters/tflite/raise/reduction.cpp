#include "converters/tflite/raise/raiser.h"

namespace nncv::tflite::rules {
namespace {

std::function<Value(Raiser&)> reducing(const std::string& name) {
  return [=](Raiser& op) {
    const Ints axes = op.reduced_axes();
    return axes.empty() ? op.input(0)
                        : op.give(name, {op.input(0), int32_list(axes)}, {{"keep_dims", op.flag("keepdims")}});
  };
}

std::function<Value(Raiser&)> searching(const std::string& name, const std::string& extreme) {
  return [=](Raiser& op) {
    op.require(!op.flag("select_last_index"), "that takes the last of equals");
    const Value x = op.input(0);
    const int64_t axis = op.integer("axis");
    // Its kernel takes no int64.
    if (x.dtype() == DType::int64)
      return op.emit("ArgMax", {op.as_int32(op.binary("Equal", x, op.reduce(extreme, x, {axis}, true)))},
                     op.node().attributes);
    const Value places = op.write(name, {x, scalar(DType::int32, static_cast<double>(axis))}, {{"output_type", 2}},
                                  {DType::int32, erased(x.shape(), axis)});
    return op.cast(op.flag("keepdims") ? op.unsqueeze(places, {axis}) : places, DType::int64);
  };
}

Values ranked_first(Raiser& op) {
  const int64_t axis = op.integer("axis");
  // For integers, negating alone would overflow.
  const auto in_order = [&](const Value& x) {
    return op.flag("largest") ? x : (is_float(x.dtype()) ? op.emit("Neg", {x}) : op.sub(-1.0, x));
  };
  const Value x = in_order(op.move_axis(op.input(0), axis, -1));
  const Shape shape = replaced(x.shape(), x.rank() - 1, op.output().dim(axis));
  const Values found = {Value("", {x.dtype(), shape}), Value("", {DType::int32, shape})};
  op.write(make_node("TOPK_V2", {x, op.as_int32(op.reshape(op.input(1), {}))}, found));
  return {op.move_axis(in_order(found[0]), -1, axis), op.cast(op.move_axis(found[1], -1, axis), DType::int64)};
}

Value accumulated(Raiser& op) {
  const int64_t axis = normalize_axis(op.known(1).integer(), op.input(0).rank());
  return op.give("CUMSUM", {op.input(0), scalar(DType::int32, static_cast<double>(axis))},
                 {op.at("exclusive"), op.at("reverse")});
}

}  // namespace

RaiserRules reduction() {
  return {
      {"ArgMax", numbers, searching("ARG_MAX", "ReduceMax")},
      {"ArgMin", numbers, searching("ARG_MIN", "ReduceMin")},
      {"CumSum", numbers, accumulated},
      {"ReduceMax", numbers, reducing("REDUCE_MAX")},
      {"ReduceMean", numbers, reducing("MEAN")},
      {"ReduceMin", numbers, reducing("REDUCE_MIN")},
      {"ReduceProd", numbers, reducing("REDUCE_PROD")},
      {"ReduceSum", numbers, reducing("SUM")},
      {"TopK", numbers, ranked_first},
  };
}

}  // namespace nncv::tflite::rules
