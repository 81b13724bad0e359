#include "passes/simplify.h"

#include "graph/walk.h"
#include "passes/fold_constants.h"
#include "passes/fuse/patterns.h"

namespace nncv {
namespace {

// Each of these changes nothing if it changes neither type nor shape.
bool changes_nothing(const Node& node) {
  const Value x = node.input(0);
  if (!x || !x.has_shape() || node.outputs.size() != 1 || x.type() != node.outputs[0].type()) return false;
  const auto is_all = [&](int64_t k, int64_t value) {
    return node.input(k).known() != nullptr && all_equal(node.input(k).known()->integers(), value);
  };
  if (node.op == "Transpose") return std::ranges::is_sorted(AttributeReader(node.attributes).integers("perm"));
  if (node.op == "Slice") return !node.input(4) || is_all(4, 1);
  if (node.op == "Pad") return is_all(1, 0);
  return has_trait(node, Trait::reshapes) || node.op == "Cast" || node.op == "Expand" || node.op == "Tile" ||
         (node.op == "Concat" && node.inputs.size() == 1);
}

// A target that is computed from shapes can often be a constant, with 0 for the axes it keeps and -1 for one more.
bool reshape_by_constant(Lowering& op) {
  const Node& node = op.node();
  if (node.op != "Reshape" || op.input(1).known() != nullptr || !op.input(0).has_shape() ||
      !node.outputs[0].has_shape())
    return false;
  const Shape to = node.outputs[0].shape();
  if (product(op.input(0).shape()) != product(to) || !constant_target(op.input(0), to)) return false;
  op.set_output(0, op.reshape(op.input(0), to));
  return true;
}

// A weight that others use too would stay in the file beside what is made of it.
bool frees_its_weights(const Node& node, const Uses& uses) {
  return std::ranges::all_of(node.inputs, [&](const Value& input) {
    return !input || !input.type().is_fixed() || product(input.extents()) <= 16 || uses.count(input) == 1;
  });
}

}  // namespace

Graph simplify(const Graph& graph) {
  const Uses uses(graph);
  return fold_into_convolutions(rewrite(graph, [&](Lowering& op) {
    const Node& node = op.node();
    if (changes_nothing(node)) return op.set_output(0, op.input(0));
    if (node.op == "QuantizeLinear" || node.op == "DequantizeLinear") return op.copy();
    if (reshape_by_constant(op) || (frees_its_weights(node, uses) && fold_weights(op, Growth::forbidden))) return;
    copy_resolved(op, Growth::forbidden);
  }));
}

}  // namespace nncv
