// Arithmetic on shapes.
#include "graph/ops/properties.h"
#include "passes/fold_constants.h"
#include "passes/simplify/rules.h"

namespace nncv::simplifying {
namespace {

// A 0 copies an axis, and the source's own -1 fails no sooner than before.
std::optional<Ints> constant_reshape_target(const Lowering& op) {
  const Value x = op.input(0), y = op.node().outputs[0];
  if (y.has_shape() && product(x.shape()) == product(y.shape()))
    if (auto target = constant_target(x, y.shape())) return target;

  auto target = op.input(1).elements();
  if (!target || (op.flag("allowzero") && std::ranges::contains(*target, 0))) return std::nullopt;
  for (size_t axis = 0; axis < std::min(target->size(), x.shape().size()); ++axis)
    if (!(*target)[axis].is_constant() && (*target)[axis] == x.shape()[axis]) (*target)[axis] = 0;
  return is_fixed(*target) ? std::optional(to_extents(*target)) : std::nullopt;
}

// A 1 keeps an axis.
std::optional<Ints> constant_expansion(const Lowering& op) {
  auto target = op.input(1).elements();
  if (!target) return std::nullopt;
  for (const auto& [wanted, own] :
       std::views::zip(std::views::reverse(*target), std::views::reverse(op.node().inputs[0].shape())))
    if (wanted == own) wanted = 1;
  return is_fixed(*target) ? std::optional(to_extents(*target)) : std::nullopt;
}

/// Makes lists of sizes from the shapes of the tensors that a graph has so far, with few nodes.
class SizeBuilder {
 public:
  explicit SizeBuilder(bool slices_shapes) : slices_shapes_(slices_shapes) {}

  void offer(const Value& tensor) {
    if (!tensor || !tensor.type().is_tensor() || !tensor.has_shape()) return;
    for (int64_t axis = 0; axis < tensor.rank(); ++axis)
      if (!tensor.dim(axis).is_constant()) places_.try_emplace(tensor.dim(axis).key(), tensor, axis);
  }

  /// Absent if a size is no tensor's.
  Value list(Emitter& op, const Shape& sizes) const {
    Values parts;
    for (int64_t start = 0; start < std::ssize(sizes);) {
      const Shape rest = drop(sizes, start);
      const int64_t fixed = std::ranges::find_if_not(rest, &Dim::is_constant) - rest.begin();
      parts.push_back(fixed > 0 ? constant(to_extents(first(rest, fixed))) : run_of_axes(op, rest));
      if (!parts.back()) return {};
      start += parts.back().dim(0).value();
    }
    return op.concat(parts, 0);
  }

  Value number(Emitter& op, const Dim& size) const {
    const auto found = places_.find(size.key());
    return found == places_.end() ? Value() : op.pick(op.emit("Shape", {found->second.tensor}), 0, found->second.axis);
  }

 private:
  struct Place {
    Value tensor;
    int64_t axis;
  };

  /// The first of these sizes, and as many more free ones as one node can give.
  Value run_of_axes(Emitter& op, const Shape& sizes) const {
    const auto found = places_.find(sizes[0].key());
    if (found == places_.end()) return {};
    const auto& [tensor, start] = found->second;
    Ints axes;
    for (const Dim& size : sizes) {
      const int64_t axis = std::ranges::find(tensor.shape(), size) - tensor.shape().begin();
      if (axis == tensor.rank() || size.is_constant() || (slices_shapes_ && axis != start + std::ssize(axes))) break;
      axes.push_back(axis);
    }
    if (axes == iota(0, tensor.rank())) return op.emit("Shape", {tensor});
    if (slices_shapes_) return op.emit("Shape", {tensor}, {{"start", start}, {"end", axes.back() + 1}});
    return op.gather(op.emit("Shape", {tensor}), constant(axes), 0);
  }

  bool slices_shapes_;
  HashMap<std::string, Place> places_;
};

}  // namespace

bool settle_sizes(Lowering& op, const Matcher& /*graph*/) {
  const Node& node = op.node();
  const bool reshapes = node.op == "Reshape";
  if ((!reshapes && node.op != "Expand") || op.input(1).known() != nullptr || !op.input(0).has_shape() ||
      !node.inputs[0].has_shape())
    return false;
  const auto target = reshapes ? constant_reshape_target(op) : constant_expansion(op);
  if (target) op.set_output(0, op.emit(node.op, {op.input(0), constant(*target)}));
  return target.has_value();
}

Graph with_sizes_computed_anew(const Graph& graph, bool slices_shapes) {
  SizeBuilder builder(slices_shapes);
  return rewrite(graph, [&](Lowering& op) {
    const Node& node = op.node();
    if (&op.graph() != &graph) return op.copy();
    if (&node == graph.nodes.data())
      for (const Value& input : graph.inputs) builder.offer(op.translated(input));

    op.copy();
    const Value result = node.outputs.size() == 1 ? op.translated(node.outputs[0]) : Value();
    const auto sizes = result && result.dtype() == DType::int64 ? result.elements() : std::nullopt;
    if (sizes && !is_fixed(*sizes) && result.rank() <= 1)
      if (const Value anew = result.rank() == 0 ? builder.number(op, sizes->front()) : builder.list(op, *sizes))
        op.set_output(0, anew);
    for (const Value& output : node.outputs) builder.offer(op.translated(output));
  });
}

}  // namespace nncv::simplifying
