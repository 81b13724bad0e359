#include "runner/cpu/elementwise.h"
#include "runner/cpu/onednn.h"

namespace nncv::cpu {
namespace {

bool softmax(Compiler& compiler, const Node& node) {
  if (compiler.is_careful()) return false;
  const int64_t axis = AttributeReader(node.attributes).integer("axis");
  Ints order = compiler.view(node.inputs[0]).order();
  std::ranges::stable_partition(order, [&](int64_t other) { return other != axis; });
  const View x = compiler.dense(node.inputs[0], order), y = compiler.output(node.outputs[0], order);
  const Description rows = describe({x.count() / x.extents[axis], x.extents[axis]}, {x.extents[axis], 1});
  const auto algorithm = node.op == "Softmax" ? dnnl::algorithm::softmax_accurate : dnnl::algorithm::softmax_log;
  add_primitive(compiler, dnnl::softmax_forward::primitive_desc(engine(), inference, algorithm, rows, rows, 1),
                {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, y}});
  compiler.program().may_lose_nan = true;
  return true;
}

bool layer_normalization(Compiler& compiler, const Node& node) {
  const AttributeReader attributes(node.attributes);
  const Ints lane = drop(node.inputs[0].extents(), attributes.integer("axis"));
  const auto fits_lane = [&](const Value& operand) { return operand.extents() == lane; };
  if (node.outputs.size() > 1 || !std::ranges::all_of(drop(node.inputs, 1), fits_lane)) return false;

  const View x = compiler.dense(node.inputs[0]);
  const Description rows = describe({x.count() / product(lane), product(lane)}, {product(lane), 1});
  Arguments arguments = {{DNNL_ARG_SRC, x},
                         {DNNL_ARG_SCALE, compiler.dense(node.inputs[1])},
                         {DNNL_ARG_DST, compiler.output(node.outputs[0])}};
  if (node.input(2)) arguments.emplace(DNNL_ARG_SHIFT, compiler.dense(node.inputs[2]));
  using enum dnnl::normalization_flags;
  add_primitive(compiler,
                dnnl::layer_normalization_forward::primitive_desc(engine(), inference, rows, rows,
                                                                  static_cast<float>(attributes.real("epsilon")),
                                                                  node.input(2) ? use_scale | use_shift : use_scale),
                arguments);
  return true;
}

// One that follows no convolution. The mean is taken off first, since it may be far larger than the deviation.
bool batch_normalization(Compiler& compiler, const Node& node) {
  const AttributeReader attributes(node.attributes);
  if (attributes.flag("training_mode") || !std::ranges::all_of(drop(node.inputs, 1), &Value::is_weight)) return false;
  const auto stored = [&](int64_t k) { return node.inputs[k].known()->reals(); };
  Reals scales = stored(1);
  std::ranges::transform(scales, stored(4), scales.begin(),
                         [epsilon = attributes.real("epsilon")](double scale, double variance) {
                           return scale / std::sqrt(variance + epsilon);
                         });

  const View x = compiler.view(node.inputs[0]), y = compiler.output(node.outputs[0], x.order());
  const auto per_channel = [&](const Reals& values) {
    return compiler.program().hold(Tensor::of(DType::float32, concat({x.extents[1]}, Ints(x.rank() - 2, 1)), values));
  };
  add_binary(compiler, y, x, per_channel(stored(3)), std::minus{});
  add_binary(compiler, y, y, per_channel(scales), std::multiplies{});
  add_binary(compiler, y, y, per_channel(stored(2)), std::plus{});
  return true;
}

}  // namespace

Kernels normalization() {
  return {
      {"BatchNormalization", batch_normalization},
      {"LayerNormalization", layer_normalization},
      {"LogSoftmax", softmax},
      {"Softmax", softmax},
  };
}

}  // namespace nncv::cpu
