#include "passes/images.h"

#include "graph/ops/properties.h"
#include "graph/walk.h"
#include "passes/fold_constants.h"

namespace nncv {
namespace {

bool has_four_axes(const Value& value) { return value && value.has_shape() && value.rank() == 4 && !value.is_weight(); }

bool works_on_planes(const Node& node) { return node.op.contains("Conv") || node.op.ends_with("Pool"); }

bool keeps_order_of_axes(const Node& node) {
  return node.op != "Transpose" && node.op != "Reshape" && !has_trait(node, Trait::reads_shape_only);
}

/// The tensors with their channels at axis 1: those of layers, and those that are tied to them axis by axis.
ValueSet planar_images(const Graph& graph) {
  ValueSet images;
  const auto spread = [&](const Node& node) {
    const Values around = concat(works_on_planes(node) ? first(node.inputs, 1) : node.inputs, node.outputs);
    const auto is_image = [&](const Value& value) { return images.contains(value); };
    if (works_on_planes(node) || (keeps_order_of_axes(node) && std::ranges::any_of(around, is_image)))
      std::ranges::copy_if(around, std::inserter(images, images.end()), has_four_axes);
  };
  std::ranges::for_each(graph.nodes, spread);
  std::ranges::for_each(graph.nodes | std::views::reverse, spread);
  return images;
}

Node transposition(const Value& from, const Value& to, const Ints& order) {
  return {std::string(core_dialect), "Transpose", {from}, {to}, {{"perm", order}}};
}

}  // namespace

TurnedImages with_channels_last(Graph core, const Texts& kept) {
  // The names move to the new ends, so the values must be this graph's own.
  core = rewrite(core, &Lowering::copy);
  const ValueSet images = planar_images(core);
  const Ints order = {0, 2, 3, 1};
  const auto turned = [&](const Value& image) {
    return Value(image.name(), image.type().with_shape(picked(image.shape(), order)));
  };
  const size_t node_count = core.nodes.size();
  Ints positions;
  Values inner;
  for (auto [k, input] : std::views::enumerate(core.inputs)) {
    if (!images.contains(input) || std::ranges::contains(kept, input.name())) continue;
    positions.push_back(k);
    inner.push_back(std::exchange(input, turned(input)));
    core.nodes.insert(core.nodes.begin(), transposition(input, inner.back(), {0, 3, 1, 2}));
  }
  for (Value& output : core.outputs) {
    const auto is_its_next = [&](const std::string& name) { return output.name().starts_with(name + "/"); };
    if (!images.contains(output) || std::ranges::any_of(kept, is_its_next)) continue;
    inner.push_back(std::exchange(output, turned(output)));
    core.nodes.push_back(transposition(inner.back(), output, order));
  }
  if (core.nodes.size() == node_count)
    fail(code::usage, "--layout has nothing to turn: no input or output is an image of [N, C, H, W]");
  for (const Value& image : inner) image.set_name("");
  return {rewrite(core, &Lowering::copy), positions};
}

}  // namespace nncv
