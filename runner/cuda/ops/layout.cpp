// Ops that rearrange by strides. Most only make another view of their input, and launch nothing.
#include "graph/ops/op.h"
#include "graph/ops/slicing.h"
#include "runner/cuda/chains.h"

namespace nncv::cuda {
namespace {

template <View (*view_of)(Compiler&, const Node&, const View& x)>
void as_view(Compiler& compiler, const Node& node) {
  compiler.bind(node.outputs[0], view_of(compiler, node, compiler.view(node.inputs[0])));
}

View reshape(Compiler& compiler, const Node& node, const View& x) {
  return reshaped(compiler, x, node.outputs[0].extents());
}

View transpose(Compiler&, const Node& node, const View& x) {
  return x.transposed(AttributeReader(node.attributes).integers("perm"));
}

View expand(Compiler&, const Node& node, const View& x) { return x.broadcast(node.outputs[0].extents()); }

View slice(Compiler&, const Node& node, const View& x) {
  const ops::SliceView part = ops::slice_view(x.extents, x.strides, known_inputs(node));
  View y = x.with(node.outputs[0].extents(), part.strides);
  y.start += part.start;
  return y;
}

View depth_to_space(Compiler& compiler, const Node& node, const View& x) {
  const AttributeReader attributes(node.attributes);
  const int64_t block = attributes.integer("blocksize"), channels = node.outputs[0].extents()[1];
  const bool channels_first = attributes.text("mode") == "CRD";
  const Ints depth = channels_first ? Ints{channels, block, block} : Ints{block, block, channels};
  const View blocks = *x.reshaped(concat(concat(first(x.extents, 1), depth), drop(x.extents, 2)));
  return reshape(compiler, node, blocks.transposed(channels_first ? Ints{0, 1, 4, 2, 5, 3} : Ints{0, 3, 4, 1, 5, 2}));
}

View space_to_depth(Compiler& compiler, const Node& node, const View& x) {
  const int64_t block = AttributeReader(node.attributes).integer("blocksize");
  const Ints y = node.outputs[0].extents();
  return reshape(compiler, node,
                 x.reshaped({y[0], x.extents[1], y[2], block, y[3], block})->transposed({0, 3, 5, 1, 2, 4}));
}

/// The parts of a whole that lie one after another along a node's axis.
Views parts_of(const View& whole, const Node& node, const Values& parts) {
  const int64_t axis = AttributeReader(node.attributes).integer("axis");
  int64_t start = 0;
  return mapped(parts, [&](const Value& part) {
    const int64_t length = part.extents()[axis];
    return whole.sliced(axis, std::exchange(start, start + length), length);
  });
}

void split(Compiler& compiler, const Node& node) {
  const Views parts = parts_of(compiler.view(node.inputs[0]), node, node.outputs);
  for (size_t k = 0; k < parts.size(); ++k) compiler.bind(node.outputs[k], parts[k]);
}

void concatenate(Compiler& compiler, const Node& node) {
  Values filled = node.inputs;
  std::erase_if(filled, [](const Value& part) { return product(part.extents()) == 0; });
  const Views sources = mapped(filled, [&](const Value& part) { return compiler.view(part); });
  const View widest = std::ranges::max(sources, {}, [](const View& part) { return size_of(part.dtype); });
  const View y = compiler.allocate(node.outputs[0], std::ranges::max(sources, {}, &View::count).order(), widest);
  const Views targets = parts_of(y, node, filled);
  for (size_t k = 0; k < sources.size(); ++k) launch_map(compiler, sources[k], targets[k]);
  compiler.bind(node.outputs[0], y);
}

}  // namespace

OpRules layout() {
  OpRules rules = {
      {"Concat", concatenate, [](const Node&) { return true; }},
      {"DepthToSpace", as_view<depth_to_space>, has_constant_operands},
      {"Expand", as_view<expand>, has_constant_operands},
      {"Slice", as_view<slice>, has_constant_operands},
      {"SpaceToDepth", as_view<space_to_depth>, has_constant_operands},
      {"Split", split, has_constant_operands},
      {"Transpose", as_view<transpose>, has_constant_operands},
  };
  for (const std::string_view op : core_op_names(Trait::reshapes))
    rules.emplace_back(op, as_view<reshape>, has_constant_operands);
  return rules;
}

}  // namespace nncv::cuda
