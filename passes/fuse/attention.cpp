// Finds softmax(scale * queries * keys^T + mask) * values, with the scale at any of its factors.
#include "graph/ops/attention.h"

#include <cmath>

#include "graph/ops/properties.h"
#include "passes/fuse/patterns.h"

namespace nncv {
namespace {

bool may_hold_infinity(const Value& mask, const Matcher& graph) {
  ValueSet seen;
  for (Values open = {mask}; !open.empty();) {
    const Value value = open.back();
    open.pop_back();
    if (!is_float(value.dtype()) || !seen.insert(value).second) continue;
    const Node* node = graph.writer(value);
    const Attribute* filler =
        node != nullptr && node->op == "ConstantOfShape" ? find_attribute(node->attributes, "value") : nullptr;
    if (filler != nullptr && std::isinf(filler->as<Tensor>().real())) return true;
    if (value.known() != nullptr && std::ranges::contains(value.known()->reals(), -HUGE_VAL)) return true;
    if (node != nullptr && node->op == "Log") return true;
    if (node != nullptr) open = concat(std::move(open), node->reads());
  }
  return false;
}

/// Looks through the Unsqueeze, Expand and Reshape by which a group of heads shares one.
Value before_repeating_heads(const Value& x, const Matcher& graph) {
  const Node *joining = graph.writer(x, "Reshape"), *repeating = graph.source(joining, 0, "Expand"),
             *parting = graph.source(repeating, 0, "Unsqueeze");
  if (parting == nullptr || !parting->inputs[0].has_shape() || parting->inputs[0].rank() != 4) return x;
  const Shape& shared = parting->inputs[0].shape();
  const bool repeats = parting->outputs[0].type().shape == inserted(shared, 2, 1) &&
                       erased(shared, 1) == erased(x.shape(), 1) &&
                       repeating->outputs[0].type().shape == inserted(shared, 2, floor_div(x.dim(1), shared[1]));
  return repeats ? parting->inputs[0] : x;
}

/// Keys and values with each head once, if both repeat theirs alike.
Values with_shared_heads(const Values& pair, const Matcher& graph) {
  const Value k = before_repeating_heads(pair[0], graph), v = before_repeating_heads(pair[1], graph);
  return k.dim(1) == v.dim(1) ? Values{k, v} : pair;
}

/// The tensor whose last two of four axes were swapped to give this. PyTorch joins the first two while it does that.
Value before_transposing(const Value& x, const Matcher& graph) {
  const auto swaps = [](const Node* node, const Ints& order) {
    return node != nullptr && AttributeReader(node->attributes).integers("perm") == order;
  };
  if (const Node* plain = graph.writer(x, "Transpose"); swaps(plain, {0, 1, 3, 2})) return plain->inputs[0];

  const Node *turning = graph.source(graph.writer(x, "Reshape"), 0, "Transpose"),
             *joining = graph.source(turning, 0, "Reshape");
  if (joining == nullptr || !swaps(turning, {0, 2, 1})) return {};
  const Shape shape = picked(x.shape(), {0, 1, 3, 2});
  return joining->inputs[0].type().shape == shape && last(joining->outputs[0].shape(), 2) == last(shape, 2)
             ? joining->inputs[0]
             : Value();
}

bool share_repeated_heads(Lowering& op, const Matcher& graph) {
  const Node& node = op.node();
  if (!ops::is_plain_attention(node)) return false;
  const Values given = {node.inputs[ops::keys], node.inputs[ops::values]}, pair = with_shared_heads(given, graph);
  if (pair == given) return false;
  const Values inputs =
      replaced(replaced(op.inputs(), ops::keys, op.translated(pair[0])), ops::values, op.translated(pair[1]));
  op.set_output(0, op.emit("Attention", inputs, node.attributes));
  return true;
}

class SpelledAttention {
 public:
  SpelledAttention(const Node& last, const Matcher& graph) : graph_(graph) {
    const Node* softmax = graph.source(&last, 0, "Softmax");
    // PyTorch gives zeros for a query that may see no key, as the core op does.
    if (const Node* guard = graph.source(&last, 0, "Where")) {
      const Node* test = graph.source(guard, 0, "IsNaN");
      is_guarded_ = test != nullptr && test->inputs[0] == guard->inputs[2] && number_in(guard->inputs[1]) == 0;
      if (is_guarded_) softmax = graph.source(guard, 2, "Softmax", 2);
    }
    if (softmax == nullptr || !softmax->inputs[0].has_shape()) return;
    scores_ = softmax->inputs[0];
    if (AttributeReader(softmax->attributes).integer("axis") != 3 || scores_.rank() != 4) return;

    const Node* product = graph.source(without_scales(without_mask(scores_)), "MatMul");
    if (product == nullptr) return;
    queries_ = without_scales(product->inputs[0]);
    transposed_keys_ = without_scales(product->inputs[1]);
    values_ = last.inputs[1];
  }

  [[nodiscard]] bool is_whole() const {
    const auto has_heads = [&](const Value& x) {
      return x && x.has_shape() && x.rank() == 4 && first(x.shape(), 2) == first(queries_.shape(), 2);
    };
    if (!has_heads(queries_) || !has_heads(transposed_keys_) || !has_heads(values_)) return false;
    if (!(scale_ > 0) || bits_of(scores_.dtype()) > 32 || scores_.dim(1) != queries_.dim(1)) return false;
    return !mask_ || (mask_.has_shape() && (is_guarded_ || leaves_each_query_a_key()));
  }

  Value emit(Lowering& op) const {
    const Value q = op.translated(queries_);
    const Value stored = before_transposing(transposed_keys_, graph_);
    const auto translated = [&](const Value& x) { return op.translated(x); };
    const Values pair = stored ? mapped(with_shared_heads({stored, values_}, graph_), translated)
                               : Values{keys(op), translated(values_)};
    return op.emit("Attention", {q, pair[0], pair[1], mask(op, q.dim(2), pair[0].dim(2))}, {{"scale", scale_}});
  }

 private:
  Value without_scales(Value x) {
    for (const Node* node = graph_.writer(x); node != nullptr && (node->op == "Mul" || node->op == "Div");
         node = graph_.writer(x)) {
      const int64_t side = node->op == "Mul" && number_in(node->inputs[0]) ? 0 : 1;
      const auto factor = number_in(node->inputs[side]);
      if (!factor) break;
      scale_ *= node->op == "Mul" ? *factor : 1 / *factor;
      x = node->inputs[1 - side];
    }
    return x;
  }

  Value without_mask(const Value& scores) {
    const Node* sum = graph_.source(scores, "Add");
    if (sum == nullptr) return scores;
    const bool leads = graph_.source(SpelledAttention(*this).without_scales(sum->inputs[0]), "MatMul") != nullptr;
    mask_ = sum->inputs[leads ? 1 : 0];
    return sum->inputs[leads ? 0 : 1];
  }

  [[nodiscard]] bool leaves_each_query_a_key() const {
    if (!mask_.is_weight() || mask_.rank() == 0) return !may_hold_infinity(mask_, graph_);
    const Reals terms = mask_.known()->reals();
    return std::ranges::all_of(terms | std::views::chunk(std::max<int64_t>(mask_.dim(-1).value(), 1)),
                               [](const auto& row) { return std::ranges::max(row) > -HUGE_VAL; });
  }

  Value keys(Lowering& op) const { return op.transpose(op.translated(transposed_keys_), {0, 1, 3, 2}); }

  Value mask(Lowering& op, const Dim& rows, const Dim& columns) const {
    if (!mask_) return {};
    Value terms = op.translated(mask_);
    // ONNX Runtime takes the lowest float for minus infinity, which a sum does not. Its neighbour swallows a score as
    // well.
    const double lowest = lowest_of(terms.dtype());
    if (!terms.is_weight() || std::ranges::contains(terms.known()->reals(), lowest)) {
      const double neighbour = lowest * (1 - std::ldexp(1, terms.dtype() == DType::float32   ? -24
                                                           : terms.dtype() == DType::float16 ? -11
                                                                                             : -8));
      terms = op.where(op.binary("Equal", terms, lowest), neighbour, terms);
    }
    const Shape shape = concat(first(terms.shape(), terms.rank() - 2), {rows, columns});
    return op.expand(terms, shape);
  }

  const Matcher& graph_;
  Value scores_, queries_, transposed_keys_, values_, mask_;
  double scale_ = 1;
  bool is_guarded_ = false;
};

}  // namespace

bool fuse_attention(Lowering& op, const Matcher& graph) {
  if (op.node().op == "Attention") return share_repeated_heads(op, graph);
  if (op.node().op != "MatMul") return false;
  const SpelledAttention found(op.node(), graph);
  if (!found.is_whole()) return false;
  op.set_output(0, found.emit(op));
  return true;
}

}  // namespace nncv
