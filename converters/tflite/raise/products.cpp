#include "converters/tflite/raise/raiser.h"

namespace nncv::tflite::rules {
namespace {

/// The weight is [outputs, inputs]. Without a bias, the op would need a newer runtime.
Value dense_layer(Raiser& op, const Value& weight, const Value& bias) {
  const Value x = op.input(0), zeros = constant(Tensor(DType::float32, {weight.dim(0).value()}));
  op.require(weight.dim(1).value() > 0, "of an empty tensor");
  return op.give("FULLY_CONNECTED", {x, weight, bias ? bias : zeros}, {{"keep_num_dims", x.rank() > 2}});
}

Value general_product(Raiser& op) {
  const Value bias = op.input(2), weight = op.flag("transB") ? op.input(1) : rearranged(op, op.input(1), {1, 0});
  const bool is_plain = !op.flag("transA") && op.real("alpha") == 1;
  op.require(is_plain && (!bias || (op.real("beta") == 1 && bias.rank() > 0 && bias.dim(-1) == weight.dim(0) &&
                                    product(bias.shape()) == weight.dim(0))),
             "of this kind");
  return dense_layer(op, weight, bias ? op.flattened(bias) : bias);
}

Value matrix_product(Raiser& op) {
  const Value a = op.input(0), b = op.input(1), y = op.output();
  if (a.rank() == 1) return op.squeeze(op.matmul(op.unsqueeze(a, {0}), b), {b.rank() == 1 ? 0 : -2});
  if (b.rank() == 1) return op.squeeze(op.matmul(a, op.unsqueeze(b, {1})), {-1});
  if (b.rank() == 2 && b.type().is_fixed()) return dense_layer(op, rearranged(op, b, {1, 0}), {});
  if (y.rank() <= (y.type().is_fixed() ? usual_rank : highest_rank)) return op.give("BATCH_MATMUL", {a, b});
  const Shape batch = first(y.shape(), y.rank() - 2);
  const auto stacked = [&](const Value& x) {
    return op.reshape(op.expand(x, concat(batch, last(x.shape(), 2))), concat({product(batch)}, last(x.shape(), 2)));
  };
  return op.reshape(op.matmul(stacked(a), stacked(b)), y.shape());
}

}  // namespace

RaiserRules products() { return {{"Gemm", floats, general_product}, {"MatMul", floats, matrix_product}}; }

}  // namespace nncv::tflite::rules
