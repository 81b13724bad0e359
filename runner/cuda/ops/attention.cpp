// Attention on halves, in one launch of cuDNN's. spelling.cpp has spelled out every other.
#include "graph/ops/attention.h"

#include "runner/cuda/library.h"

namespace nncv::cuda {
namespace {

void attend(Compiler& compiler, const Node& node) {
  const Value mask = node.input(ops::mask);
  const Operation operation = attention_of(node, mask ? mask.extents() : Ints{});
  const auto heads = [&](int64_t k) { return compiler.packed(node.inputs[k], Attention::order(), operation.dtype); };
  const View y = compiler.program().allocate(operation.dtype, node.outputs[0].extents(), Attention::order());
  add_routine(compiler, operation, compiler.routine_among({{operation}}).routine,
              {heads(ops::queries), heads(ops::keys), y,
               mask ? compiler.packed(mask, row_major(4), DType::float32) : View(), heads(ops::values)});
  compiler.bind(node.outputs[0], y);
}

}  // namespace

Operation attention_of(const Node& node, const Ints& mask) {
  const Ints queries = node.inputs[ops::queries].extents();
  const auto scale = static_cast<float>(ops::score_scale(AttributeReader(node.attributes), queries[3]));
  return {Attention{queries, node.inputs[ops::keys].extents(), mask, scale}, DType::float16};
}

OpRules attention() { return {{"Attention", attend, gives_floats}}; }

}  // namespace nncv::cuda
