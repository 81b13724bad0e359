#include "passes/unroll.h"

#include "graph/ops/op.h"
#include "graph/walk.h"
#include "passes/fold_constants.h"

namespace nncv {
namespace {

/// Beyond this many nodes for one loop, planning would cost more than it saves.
constexpr int64_t most_nodes = 20'000;

bool repeats(const Node& node) { return node.op == "Loop" || node.op == "Scan"; }
bool is_fixed(const Value& value) { return !value || value.type().is_fixed(); }

/// The rounds of a body, written one after the other. Those that turn out to be in vain are dropped as unused.
class Rounds {
 public:
  explicit Rounds(Lowering& op) : op_(op), body_(op.node().subgraph("body")) {}

  [[nodiscard]] int64_t count() const { return std::ssize(results_); }
  [[nodiscard]] int64_t limit() const { return most_nodes / (std::ssize(body_.nodes) + 1); }

  /// The body's results, if they all have fixed shapes.
  std::optional<Values> add(const Values& inputs) {
    results_.push_back(op_.inline_graph(body_, inputs));
    return std::ranges::all_of(results_.back(), is_fixed) ? std::optional(results_.back()) : std::nullopt;
  }

  /// One of the body's results from all rounds.
  [[nodiscard]] Value stacked(int64_t k, int64_t axis, bool reversed) const {
    axis = normalize_axis(axis, results_[0][k].rank() + 1);
    Values items = mapped(results_, [&](const Values& results) { return op_.unsqueeze(results[k], {axis}); });
    if (reversed) std::ranges::reverse(items);
    return op_.concat(items, axis);
  }

 private:
  Lowering& op_;
  const Graph& body_;
  std::vector<Values> results_;
};

bool unroll_loop(Lowering& op) {
  const Value most = op.optional_input(0);
  if (most && most.known() == nullptr) return false;
  Value goes_on = op.optional_input(1) ? op.input(1) : scalar(DType::boolean, 1);
  Values carried = drop(op.inputs(), 2);
  const int64_t count = std::ssize(carried);
  Rounds rounds(op);
  while (!most || rounds.count() < most.known()->integer()) {
    if (goes_on.known() == nullptr || rounds.count() == rounds.limit()) return false;
    if (goes_on.known()->integer() == 0) break;
    const auto results =
        rounds.add(concat({scalar(DType::int64, static_cast<double>(rounds.count())), goes_on}, carried));
    if (!results) return false;
    goes_on = op.reshape(results->front(), goes_on.shape());
    carried = first(drop(*results, 1), count);
  }
  if (rounds.count() == 0) return false;
  op.set_outputs(carried);
  for (int64_t k = count; k < op.output_count(); ++k) op.set_output(k, rounds.stacked(k + 1, 0, false));
  return true;
}

bool unroll_scan(Lowering& op) {
  const AttributeReader attributes(op.node().attributes);
  const int64_t count = std::ssize(op.inputs()) - attributes.integer("num_scan_inputs");
  const Values scanned = drop(op.inputs(), count);
  const Ints axes = attributes.integers("scan_input_axes"), backwards = attributes.integers("scan_input_directions");
  const Ints lengths = mapped(iota(0, std::ssize(axes)), [&](int64_t k) { return scanned[k].dim(axes[k]).value(); });
  Rounds rounds(op);
  if (!all_equal(lengths, lengths[0]) || lengths[0] == 0 || lengths[0] > rounds.limit()) return false;

  Values states = first(op.inputs(), count);
  while (rounds.count() < lengths[0]) {
    for (size_t k = 0; k < axes.size(); ++k) {
      const auto index = static_cast<double>(backwards[k] != 0 ? lengths[0] - 1 - rounds.count() : rounds.count());
      states.push_back(op.pick(scanned[k], axes[k], index));
    }
    const auto results = rounds.add(states);
    if (!results) return false;
    states = first(*results, count);
  }
  op.set_outputs(states);
  for (int64_t k = 0; k < op.output_count() - count; ++k)
    op.set_output(count + k, rounds.stacked(count + k, attributes.integers("scan_output_axes")[k],
                                            attributes.integers("scan_output_directions")[k] != 0));
  return true;
}

// As in `specialize`, a branch is not looked into unless it is sure to run.
void unroll_node(Lowering& op) {
  const Node& node = op.node();
  if (node.subgraphs.empty()) return op.copy();
  if (node.captures != captures_of(node.subgraphs)) return op.copy_unopened();
  if (node.op == "If" && op.input(0).known() != nullptr) return op.copy();

  const bool may_unroll = repeats(node) && !has_effect(node) && std::ranges::all_of(op.inputs(), is_fixed);
  if (!may_unroll || !(node.op == "Loop" ? unroll_loop(op) : unroll_scan(op))) return op.copy_unopened();
  for (const Attribute& attribute : node.attributes) op.ignore({attribute.name});
}

}  // namespace

Graph unroll(const Graph& graph, const Data& inputs) {
  bool has_loops = false;
  for_each_node(graph, [&](const Node& node) { has_loops |= repeats(node); });
  if (!has_loops) return graph;
  return rewrite(graph, unroll_node, mapped(iota(0, std::ssize(inputs)), [&](int64_t k) {
                   const Type& declared = graph.inputs[k].type();
                   return declared.is_tensor() ? type_of(inputs[k].tensor()) : declared.with_shape(std::nullopt);
                 }));
}

}  // namespace nncv
