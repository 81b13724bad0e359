// The convolutions that oneDNN runs. Its activations can turn NaN into a number, so none is fused into them.
#include <oneapi/dnnl/dnnl.hpp>

#include "graph/ops/window.h"
#include "runner/cpu/compiler.h"

namespace nncv::cpu {
namespace {

using Description = dnnl::memory::desc;

const dnnl::engine& engine() {
  static const dnnl::engine instance(dnnl::engine::kind::cpu, 0);
  return instance;
}

dnnl::stream& stream() {
  thread_local dnnl::stream instance(engine());
  return instance;
}

Description describe(const Ints& extents, const Ints& strides) {
  return {extents, dnnl::memory::data_type::f32, strides};
}

// oneDNN sees every weight as [groups, out, in, kernel...], with no first axis for a single group.
Description describe_weight(const Ints& stored, int64_t groups, bool transposed) {
  const Ints grouped = concat({groups, stored[0] / groups}, drop(stored, 1));
  Ints axes = row_major(std::ssize(grouped));
  if (transposed) std::swap(axes[1], axes[2]);
  axes = drop(axes, groups == 1 ? 1 : 0);
  return describe(picked(grouped, axes), picked(strides_of(grouped), axes));
}

/// Copies a weight into the layout that a primitive chose, once.
View laid_out(Compiler& compiler, const Tensor& weight, const Description& from, const Description& to) {
  View view = compiler.program().reserve_floats({static_cast<int64_t>(to.get_size() / sizeof(float))});
  dnnl::memory source(from, engine(), const_cast<float*>(weight.data<float>())), target(to, engine(), view.data());
  dnnl::reorder(source, target).execute(stream(), source, target);
  return view;
}

/// The arguments go by oneDNN's numbers for them.
void add_primitive(Compiler& compiler, const dnnl::primitive_desc_base& primitive,
                   const std::map<int, View>& arguments) {
  std::unordered_map<int, dnnl::memory> memories;
  for (const auto& [number, view] : arguments)
    memories[number] = dnnl::memory(primitive.query_md(dnnl::query::exec_arg_md, number), engine(), DNNL_MEMORY_NONE);
  const Views views = mapped(arguments, [](const auto& argument) { return argument.second; });
  compiler.add_step(primitive.impl_info_str(), views, [work = dnnl::primitive(primitive.get()), memories, arguments] {
    for (const auto& [number, view] : arguments) memories.at(number).set_data_handle(view.data());
    work.execute(stream(), memories);
  });
}

template <class Primitive>
bool convolve(Compiler& compiler, const Node& node) {
  constexpr bool transposed = std::is_same_v<Primitive, dnnl::deconvolution_forward>, may_be_empty = true;
  const Value x = node.inputs[0], weight = node.inputs[1], bias = node.input(2), y = node.outputs[0];
  if (x.rank() > 5) return false;
  const AttributeReader attributes(node.attributes);
  const ops::Window window(attributes);
  Ints after = window.pads_after();
  if (transposed) std::ranges::transform(after, attributes.integers("output_padding"), after.begin(), std::minus{});

  const Ints order = channels_last(x.rank());
  const auto image = [&](const Value& value) {
    return describe(value.extents(), Layout::dense(value.extents(), order).strides);
  };
  const Description stored = describe_weight(weight.extents(), attributes.integer("group"), transposed);
  const Description any_layout(stored.get_dims(), dnnl::memory::data_type::f32, dnnl::memory::format_tag::any);
  const typename Primitive::primitive_desc primitive(
      engine(), dnnl::prop_kind::forward_inference,
      transposed ? dnnl::algorithm::deconvolution_direct : dnnl::algorithm::convolution_direct, image(x),
      weight.is_weight() ? any_layout : stored, bias ? describe(bias.extents(), {1}) : Description(), image(y),
      window.strides, mapped(window.dilations, [](int64_t dilation) { return dilation - 1; }), window.pads_before(),
      after, {}, may_be_empty);
  if (!primitive) return false;

  std::map<int, View> arguments = {{DNNL_ARG_SRC, compiler.dense(x, order)}, {DNNL_ARG_DST, compiler.output(y, order)}};
  arguments.emplace(DNNL_ARG_WEIGHTS, weight.is_weight()
                                          ? laid_out(compiler, *weight.known(), stored, primitive.weights_desc())
                                          : compiler.dense(weight));
  if (bias) arguments.emplace(DNNL_ARG_BIAS, compiler.dense(bias));
  add_primitive(compiler, primitive, arguments);
  return true;
}

}  // namespace

Kernels onednn() {
  return {
      {"Conv", convolve<dnnl::convolution_forward>},
      {"ConvTranspose", convolve<dnnl::deconvolution_forward>},
  };
}

}  // namespace nncv::cpu
