// A result keeps the layout of its largest operand.
#include "runner/cpu/elementwise.h"

#include "runner/cpu/onednn.h"

namespace nncv::cpu {
namespace {

template <auto function>
bool binary(Compiler& compiler, const Node& node) {
  if (node.inputs.size() != 2 || node.inputs[1].dtype() != DType::float32) return false;
  const View a = compiler.view(node.inputs[0]), b = compiler.view(node.inputs[1]);
  const Value& y = node.outputs[0];
  add_binary(compiler, compiler.output(y, (b.count() > a.count() ? b : a).broadcast(y.extents()).order()), a, b,
             function);
  return true;
}

template <float (*function)(float)>
bool unary(Compiler& compiler, const Node& node) {
  const View x = compiler.view(node.inputs[0]);
  add_binary(compiler, compiler.output(node.outputs[0], x.order()), x, x,
             [](float value, float) { return function(value); });
  return true;
}

bool power(Compiler& compiler, const Node& node) {
  const Tensor* exponent = node.inputs[1].known();
  if (exponent != nullptr && exponent->count() == 1 && exponent->real() == 2 &&
      node.inputs[0].type() == node.outputs[0].type())
    return unary<([](float x) { return x * x; })>(compiler, node);
  return binary<([](float x, float y) { return std::pow(x, y); })>(compiler, node);
}

bool activate(Compiler& compiler, const Node& node) {
  const auto activation = activation_of(compiler, node);
  if (!activation) return false;
  const Ints order = compiler.view(node.inputs[0]).order();
  const View x = compiler.dense(node.inputs[0], order), y = compiler.output(node.outputs[0], order);
  const Description flat = describe({x.count()}, {1});
  add_primitive(compiler,
                dnnl::eltwise_forward::primitive_desc(engine(), inference, activation->algorithm, flat, flat,
                                                      activation->alpha, activation->beta),
                {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
  compiler.program().may_lose_nan = true;
  return true;
}

}  // namespace

Kernels elementwise() {
  Kernels kernels = {
      {"Add", binary<std::plus{}>},
      {"Sub", binary<std::minus{}>},
      {"Mul", binary<std::multiplies{}>},
      {"Div", binary<std::divides{}>},
      {"Max", binary<larger>},
      {"Min", binary<smaller>},
      {"PRelu", binary<([](float x, float slope) { return x * (x < 0 ? slope : 1); })>},
      {"Pow", power},
      {"Abs", unary<std::abs>},
      {"Erf", unary<std::erf>},
      {"Exp", unary<std::exp>},
      {"Log", unary<std::log>},
      {"Sqrt", unary<std::sqrt>},
      {"Neg", unary<([](float x) { return -x; })>},
      {"Reciprocal", unary<([](float x) { return 1 / x; })>},
      {"Relu", unary<([](float x) { return x < 0 ? 0 : x; })>},
  };
  for (const auto* name : {"Clip", "Elu", "Gelu", "HardSigmoid", "HardSwish", "LeakyRelu", "Sigmoid", "Swish", "Tanh"})
    kernels.emplace_back(name, activate);
  return kernels;
}

}  // namespace nncv::cpu
