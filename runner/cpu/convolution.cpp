// Convolutions take and give channels-last tensors, so a chain of them needs no copy.
#include "graph/ops/window.h"
#include "runner/cpu/onednn.h"

namespace nncv::cpu {
namespace {

// oneDNN sees every weight as [groups, out, in, kernel...], with no first axis for a single group.
Description describe_weight(const Ints& stored, int64_t groups, bool transposed) {
  const Ints grouped = concat({groups, stored[0] / groups}, drop(stored, 1));
  Ints axes = row_major(std::ssize(grouped));
  if (transposed) std::swap(axes[1], axes[2]);
  axes = drop(axes, groups == 1 ? 1 : 0);
  return describe(picked(grouped, axes), picked(strides_of(grouped), axes));
}

template <class Primitive>
bool convolve(Compiler& compiler, const Node& node) {
  constexpr bool transposed = std::is_same_v<Primitive, dnnl::deconvolution_forward>;
  const Value x = node.inputs[0], weight = node.inputs[1], bias = node.input(2), y = node.outputs[0];
  if (x.rank() > 5) return false;
  const AttributeReader attributes(node.attributes);
  const ops::Window window(attributes);
  Ints after = window.pads_after();
  if (transposed) std::ranges::transform(after, attributes.integers("output_padding"), after.begin(), std::minus{});

  const Ints order = channels_last(x.rank());
  const auto image = [&](const Value& value) { return describe(value.extents(), strides_in(order, value.extents())); };
  const Description stored = describe_weight(weight.extents(), attributes.integer("group"), transposed);
  const PostOps post_ops(compiler, y, order, y.extents());
  const typename Primitive::primitive_desc primitive(
      engine(), inference, transposed ? dnnl::algorithm::deconvolution_direct : dnnl::algorithm::convolution_direct,
      image(x), weight.is_weight() ? any_layout(stored.get_dims()) : stored,
      bias ? describe(bias.extents(), {1}) : Description(), image(y), window.strides,
      mapped(window.dilations, [](int64_t dilation) { return dilation - 1; }), window.pads_before(), after,
      post_ops.attributes(), may_be_empty);
  if (!primitive) return false;

  Arguments arguments = {{DNNL_ARG_SRC, compiler.dense(x, order)}};
  arguments.emplace(DNNL_ARG_WEIGHTS, weight.is_weight()
                                          ? laid_out(compiler, *weight.known(), stored, primitive.weights_desc())
                                          : compiler.dense(weight));
  if (bias) arguments.emplace(DNNL_ARG_BIAS, compiler.dense(bias));
  post_ops.add(compiler, primitive, arguments);
  return true;
}

}  // namespace

Kernels convolution() {
  return {
      {"Conv", convolve<dnnl::convolution_forward>},
      {"ConvTranspose", convolve<dnnl::deconvolution_forward>},
  };
}

}  // namespace nncv::cpu
