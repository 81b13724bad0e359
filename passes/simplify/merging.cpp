// Pairs of nodes that one can stand for.
#include "graph/ops/properties.h"
#include "passes/simplify/rules.h"

namespace nncv::simplifying {
namespace {

Ints order_of(const Node& transposition) { return AttributeReader(transposition.attributes).integers("perm"); }

bool transpositions(Lowering& op, const Node& source) {
  op.set_output(0, op.transpose(op.translated(source.inputs[0]), picked(order_of(source), order_of(op.node()))));
  return true;
}

bool holds_every_value_of(DType wide, DType own) {
  if (own == DType::boolean) return is_integer(wide) || (is_float(wide) && bits_of(wide) >= 16);
  if (is_float(own)) return bits_of(own) >= 16 && is_float(wide) && bits_of(wide) > bits_of(own);
  return is_integer(own) && is_integer(wide) && lowest_of(wide) <= lowest_of(own) &&
         highest_of(wide) >= highest_of(own);
}

bool casts(Lowering& op, const Node& source) {
  if (!holds_every_value_of(source.outputs[0].dtype(), source.inputs[0].dtype()) ||
      op.node().outputs[0].dtype() == DType::string)
    return false;
  op.become("Cast", {op.translated(source.inputs[0])});
  return true;
}

bool slices(Lowering& op, const Node& source) {
  const auto lists_of = [](const Node& node) -> std::optional<std::vector<Ints>> {
    if (!std::ranges::all_of(drop(node.reads(), 1), &Value::is_weight)) return std::nullopt;
    const Ints starts = node.inputs[1].known()->integers();
    const Ints axes = node.input(3) ? node.inputs[3].known()->integers() : iota(0, std::ssize(starts));
    return std::vector{starts, node.inputs[2].known()->integers(), normalize_axes(axes, node.inputs[0].rank()),
                       node.input(4) ? node.inputs[4].known()->integers() : Ints(starts.size(), 1)};
  };
  const auto earlier = lists_of(source), later = lists_of(op.node());
  if (!earlier || !later || std::ranges::find_first_of((*earlier)[2], (*later)[2]) != (*earlier)[2].end()) return false;
  Values inputs = {op.translated(source.inputs[0])};
  for (size_t k = 0; k < earlier->size(); ++k) inputs.push_back(constant(concat((*earlier)[k], (*later)[k])));
  op.become("Slice", inputs);
  return true;
}

bool concatenations(Lowering& op, const Node& source) {
  if (source.attributes != op.node().attributes) return false;
  op.become("Concat", concat(mapped(source.inputs, std::bind_front(&Lowering::translated, &op)), drop(op.inputs(), 1)));
  return true;
}

bool product_and_bias(Lowering& op, const Node& source) {
  const Value &a = source.inputs[0], &b = source.inputs[1], bias = other_operand(op.node(), source.outputs[0]);
  const bool are_matrices = a.rank() == 2 && b.has_shape() && b.rank() == 2 && a.dtype() == DType::float32;
  if (!are_matrices || !bias.is_weight() || op.node().outputs[0].type() != source.outputs[0].type()) return false;
  op.set_output(0, op.emit("Gemm", {op.translated(a), op.translated(b), bias}));
  return true;
}

bool zeros_and_convolution(Lowering& op, const Node& source) {
  const Tensor* listed = source.inputs[1].known();
  if (listed == nullptr || source.input(3) || (source.input(2) && number_in(source.inputs[2]) != 0) ||
      AttributeReader(source.attributes).text("mode") != "constant" || !op.has("pads"))
    return false;
  const Ints all = listed->integers(), before = first(all, std::ssize(all) / 2), after = drop(all, std::ssize(before));
  if (std::ranges::min(all) < 0 || !all_equal(concat(first(before, 2), first(after, 2)), 0)) return false;
  Ints pads = op.integers("pads");
  std::ranges::transform(pads, concat(drop(before, 2), drop(after, 2)), pads.begin(), std::plus{});
  op.become("Conv", replaced(op.inputs(), 0, op.translated(source.inputs[0])), {{"pads", pads}});
  return true;
}

struct Merger {
  std::string_view earlier, later;
  bool (*apply)(Lowering&, const Node& source);
  /// Whether it pays even if the earlier node has to stay for others.
  bool shares = false;
};

constexpr auto mergers = std::to_array<Merger>({
    {"Cast", "Cast", casts, true},
    {"Concat", "Concat", concatenations},
    {"MatMul", "Add", product_and_bias},
    {"Pad", "Conv", zeros_and_convolution},
    {"Slice", "Slice", slices},
    {"Transpose", "Transpose", transpositions, true},
});

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// Whether a node leaves the elements in their order, as a Transpose does that moves only axes of one element.
bool only_reshapes(const Node& node) {
  if (!node.input(0) || !node.inputs[0].has_shape() || !node.inputs[0].type().is_tensor()) return false;
  if (node.op != "Transpose") return has_trait(node, Trait::reshapes);
  Ints order = order_of(node);
  std::erase_if(order, [&](int64_t axis) { return node.inputs[0].dim(axis) == 1; });
  return std::ranges::is_sorted(order);
}

/// The axes that a shape has beyond another, if all of them have one element.
std::optional<Ints> added_ones(const Shape& shorter, const Shape& longer) {
  if (without_ones(shorter) != without_ones(longer)) return std::nullopt;
  Ints axes;
  for (size_t axis = 0; axis < longer.size(); ++axis) {
    const size_t matched = axis - axes.size();
    if (matched < shorter.size() && shorter[matched] == longer[axis]) continue;
    if (longer[axis] != 1) return std::nullopt;
    axes.push_back(static_cast<int64_t>(axis));
  }
  return axes.size() + shorter.size() == longer.size() ? std::optional(axes) : std::nullopt;
}

/// `own` is x in the old graph, where the sizes that depend on data are those of `shape`.
Value reshaped_by_constant(Emitter& op, const Value& x, const Value& own, const Shape& shape) {
  if (const auto axes = added_ones(own.shape(), shape)) return op.unsqueeze(x, *axes);
  if (const auto axes = added_ones(shape, own.shape())) return op.squeeze(x, *axes);
  const auto target = product(own.shape()) == product(shape) ? constant_target(own, shape) : std::nullopt;
  return target ? op.emit("Reshape", {x, constant(*target)}) : Value();
}

bool reshapings(Lowering& op, const Node& source) {
  const Node& node = op.node();
  const Value x = op.translated(source.inputs[0]);
  const Shape& shape = node.outputs[0].shape();
  if (!x.has_shape()) return false;
  if (const Value direct = reshaped_by_constant(op, x, source.inputs[0], shape)) {
    op.set_output(0, direct);
    return true;
  }

  // A 0 copies an axis of the input, which must then be the same in both.
  const auto target = node.op == "Reshape" ? node.inputs[1].elements() : std::nullopt;
  if (!target) return false;
  for (int64_t axis = 0; axis < std::ssize(*target) && !op.flag("allowzero"); ++axis)
    if ((*target)[axis].may_be_zero() &&
        (axis >= std::min(x.rank(), node.inputs[0].rank()) || x.dim(axis) != node.inputs[0].dim(axis)))
      return false;
  op.become("Reshape", {x, op.input(1)}, node.attributes);
  return true;
}

}  // namespace

bool merge_with_source(Lowering& op, const Matcher& graph) {
  const Node& node = op.node();
  for (int64_t k = 0; k < (node.op == "Add" ? 2 : 1); ++k) {
    const Node* source = graph.writer(node.input(k));
    if (source == nullptr || !source->input(0) || !source->inputs[0].has_shape() || is_carried(node) ||
        !node.outputs[0].has_shape())
      continue;
    const bool is_alone = graph.follower(node.inputs[k]) != nullptr;
    for (const Merger& merger : mergers)
      if (merger.earlier == source->op && merger.later == node.op && (is_alone || merger.shares) &&
          merger.apply(op, *source))
        return true;
    if (only_reshapes(node) && only_reshapes(*source) && reshapings(op, *source)) return true;
  }
  return false;
}

bool as_gemm_between_reshapes(Lowering& op, const Matcher& graph) {
  const Node& sum = op.node();
  const Node* source =
      sum.op == "Add" ? graph.source(sum.inputs[sum.inputs[0].is_weight() ? 1 : 0], "MatMul") : nullptr;
  if (source == nullptr) return false;
  const Value &x = source->inputs[0], &weight = source->inputs[1], bias = other_operand(sum, source->outputs[0]);
  const bool is_layer = weight.is_weight() && weight.rank() == 2 && bias.is_weight() && bias.rank() == 1;
  if (!is_layer || !x.type().is_fixed() || x.rank() < 3 || x.dtype() != DType::float32) return false;
  const Node* next = graph.follower(sum.outputs[0]);
  if (next == nullptr || !only_reshapes(*next) || sum.outputs[0].type() != source->outputs[0].type()) return false;
  const Value rows = op.reshape(op.translated(x), {product(first(x.shape(), x.rank() - 1)), x.dim(-1)});
  op.set_output(0, op.reshape(op.emit("Gemm", {rows, weight, bias}), sum.outputs[0].shape()));
  return true;
}

}  // namespace nncv::simplifying
