#include "passes/empty_tensors.h"

#include "graph/ops/inference.h"
#include "graph/walk.h"
#include "passes/fold_constants.h"
#include "reference/reference.h"

namespace nncv {
namespace {

// It is 0 just where the value is empty.
Dim vanishing_part(const Value& value) {
  Shape sizes = value.shape();
  std::erase_if(sizes, [](const Dim& size) { return !size.may_be_zero(); });
  return product(sizes);
}

/// A node with the new graph's inputs, and the shapes that follow from them.
class EmptyCase {
 public:
  explicit EmptyCase(Lowering& op) : node_(op.node()) {
    node_.inputs = op.inputs();
    Inference::run(node_);
  }

  static bool applies_to(const Node& node) {
    const auto is_plain = [](const Value& value) {
      return !value || (value.type().is_tensor() && value.has_shape() && value.dtype() != DType::string);
    };
    return node.subgraphs.empty() && !has_effect(node) &&
           std::ranges::all_of(concat(node.inputs, node.outputs), is_plain) &&
           std::ranges::all_of(node.outputs, [](const Value& output) { return static_cast<bool>(output); });
  }

  /// It is 0 where `results` are right.
  [[nodiscard]] Dim work() const {
    Dim total = 0;
    for (const Value& output : node_.outputs) total = total + vanishing_part(output);
    if (scatters()) return vanishing_part(node_.inputs[2]);
    if (!neutral()) return total;
    return has_trait(node_, Trait::reduces) ? vanishing_part(node_.inputs[0]) : total * vanishing_part(node_.inputs[0]);
  }

  Values results(Emitter& op) const {
    if (scatters()) return {node_.inputs[0]};
    return mapped(node_.outputs, [&](const Value& output) {
      const Tensor element = neutral().value_or(Tensor(output.dtype(), {}));
      return op.emit("ConstantOfShape", {op.sizes(output.shape())}, {{"value", element.reshaped({1})}});
    });
  }

 private:
  [[nodiscard]] bool scatters() const { return node_.op == "ScatterND" || node_.op == "ScatterElements"; }

  // What the result is full of if the first input is empty.
  [[nodiscard]] std::optional<Tensor> neutral() const {
    Tensor zero(node_.outputs[0].dtype(), {});
    if (node_.op == "MatMul" || node_.op == "Einsum" || (node_.op == "Gemm" && !node_.input(2))) return zero;
    if (node_.op == "Pad" && !node_.input(2)) return zero;
    if (node_.op == "Pad" && node_.input(2).known() != nullptr) return *node_.input(2).known();
    if (!has_trait(node_, Trait::reduces)) return std::nullopt;
    const Tensor none(zero.dtype(), {0});
    Node of_none{node_.dialect, node_.op, {constant(none)}, {Value()}};
    Inference::run(of_none);
    return reference::interpret(of_none, {none})[0].tensor();
  }

  Node node_;
};

// Each symbol, counted from the least size that the constraints on it alone allow.
Bindings from_least_sizes(const Graph& graph) {
  constexpr int64_t largest_tried = 4096;
  std::map<std::string, int64_t> least;
  for (const Constraint& constraint : graph.constraints) {
    const std::set<std::string> symbols = constraint.symbols();
    if (symbols.size() != 1 || constraint.relation != Constraint::Relation::at_least) continue;
    int64_t& size = least.try_emplace(*symbols.begin(), 1).first->second;
    while (size < largest_tried && constraint.holds({{*symbols.begin(), size}}) == Truth::no) ++size;
  }
  // It is as usual for a detector's second stage to be given no regions as for its first to find none.
  for_each_node(graph, [&](const Node& node) {
    if (node.op == "RoiAlign" && node.inputs[1].has_shape() && node.inputs[1].dim(0).is_symbol())
      least.emplace(node.inputs[1].dim(0).text(), 0);
  });
  Bindings shifted;
  for (const auto& [symbol, size] : least) shifted[symbol] = Dim::symbol(symbol) + size - 1;
  return shifted;
}

// Says whether the sizes could be computed without the node itself.
bool if_sizes_allow(const std::function<void()>& emit) try {
  emit();
  return true;
} catch (const Error& error) {
  if (error.diagnostics.front().code != code::needs_shape) throw;
  return false;
}

bool touches(const Node& node, const std::function<bool(const Dim&)>& is_such) {
  return EmptyCase::applies_to(node) &&
         std::ranges::any_of(concat(node.reads(), node.outputs),
                             [&](const Value& value) { return std::ranges::any_of(value.shape(), is_such); });
}

void branch_around(Lowering& op, const EmptyCase& empty) {
  const Value is_idle = op.binary("Equal", op.sizes({empty.work()}), 0.0);
  const auto idle = [&](Emitter& inner, const Values&) { return empty.results(inner); };
  const auto busy = [&](Emitter& inner, const Values&) {
    return inner.emit_many(op.output_count(), op.node().op, op.inputs(), op.node().attributes);
  };
  op.set_outputs(op.emit_many(op.output_count(), "If", {is_idle}, {},
                              {op.body("then_branch", idle), op.body("else_branch", busy)}));
}

}  // namespace

bool skip_empty_work(Lowering& op) {
  if (op.node().op == "ConstantOfShape" || !touches(op.node(), [](const Dim& size) { return size == 0; })) return false;
  const EmptyCase empty(op);
  return empty.work() == 0 && if_sizes_allow([&] { op.set_outputs(empty.results(op)); });
}

Graph with_empty_outputs_computed(Graph graph) {
  ValueSet empties;
  for (Value& output : graph.outputs) {
    if (graph.inputs.empty() || !output.type().is_tensor() || !output.has_shape() ||
        !std::ranges::contains(output.shape(), 0) || std::ranges::any_of(output.shape(), &Dim::depends_on_data))
      continue;
    output = Value(output.name(), output.type());
    graph.nodes.push_back({std::string(core_dialect), "Identity", {graph.inputs[0]}, {output}});
    empties.insert(output);
  }
  if (empties.empty()) return graph;
  prune(graph, has_effect);
  return rewrite(graph, [&](Lowering& op) {
    const Value y = op.node().outputs.empty() ? Value() : op.node().outputs[0];
    if (!empties.contains(y)) return op.copy();
    const Value any = op.emit("ReduceSum", {op.cast(op.input(0), DType::float32)}, {{"keepdims", 0}});
    const Value filled =
        op.expand(op.cast(any, y.dtype()), mapped(y.shape(), [](const Dim& size) { return max(size, 1); }));
    op.set_output(0, op.emit("Slice", {filled, constant(Ints(y.rank(), 0)), op.sizes(y.shape())}));
  });
}

Graph with_empty_work_skipped(const Graph& graph, const std::function<bool(const Node&)>& is_fragile) {
  const Bindings shifted = from_least_sizes(graph);
  const auto may_vanish = [&](const Dim& size) { return size.substitute(shifted).bounds(1).low < 1; };
  const auto is_at_risk = [&](const Node& node) { return is_fragile(node) && touches(node, may_vanish); };
  bool has_any = false;
  for_each_node(graph, [&](const Node& node) { has_any |= is_at_risk(node); });
  if (!has_any) return graph;
  return rewrite(graph, [&](Lowering& op) {
    if (!is_at_risk(op.node())) return op.copy();
    if (skip_empty_work(op)) return;
    const EmptyCase empty(op);
    if (!may_vanish(empty.work()) || !if_sizes_allow([&] { branch_around(op, empty); })) op.copy();
  });
}

}  // namespace nncv
