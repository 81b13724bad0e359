// Dense and recurrent layers, and ops that lack outputs.
#include "passes/decompose/families.h"

namespace nncv::decompose {
namespace {

// The product keeps its transposes, which a target may have flags for.
bool gemm_as_bare_product(Lowering& op) {
  const bool adds = op.optional_input(2) && op.real("beta") != 0;
  if (!op.optional_input(2) && op.real("alpha") == 1) return false;
  const auto scaled = [&](const Value& x, double factor) { return factor == 1 ? x : op.mul(x, factor); };
  const Value y = scaled(op.emit("Gemm", first(op.inputs(), 2), {op.at("transA"), op.at("transB")}), op.real("alpha"));
  op.set_output(0, adds ? op.add(y, scaled(op.input(2), op.real("beta"))) : y);
  return true;
}

Value bare_gemm(Lowering& op) {
  const auto operand = [&](int64_t k, std::string_view transposed) {
    return op.flag(transposed) ? op.transpose(op.input(k), {1, 0}) : op.input(k);
  };
  return op.matmul(operand(0, "transA"), operand(1, "transB"));
}

bool time_first(Lowering& op) {
  if (!op.flag("layout")) return false;
  Values inputs = op.inputs();
  for (const int64_t k : {0, 5, 6})
    if (op.optional_input(k)) inputs[k] = op.transpose(inputs[k], {1, 0, 2});
  const Values outputs = op.emit_many(op.output_count(), op.node().op, inputs, op.unread());
  for (int64_t k = 0; k < op.output_count(); ++k)
    op.set_output(k, op.transpose(outputs[k], k == 0 ? Ints{2, 0, 1, 3} : Ints{1, 0, 2}));
  return true;
}

// Core lets a node leave out outputs that ONNX insists on.
template <int64_t count>
bool with_all_outputs(Lowering& op) {
  if (op.output_count() == count) return false;
  op.set_outputs(op.emit_many(count, op.node().op, op.inputs(), op.node().attributes));
  return true;
}

}  // namespace

Decompositions layers() {
  Decompositions rules = {{"Gemm", gemm_as_bare_product},
                          {"Gemm", always<bare_gemm>},
                          {"StringSplit", with_all_outputs<2>},
                          {"TopK", with_all_outputs<2>}};
  for (const std::string_view name : core_op_names(Trait::recurs)) rules.emplace_back(name, time_first);
  return rules;
}

}  // namespace nncv::decompose
