#include "graph/build/builder.h"

#include "graph/base/limits.h"
#include "graph/ops/effort.h"

namespace nncv {
namespace {

bool is_small(const Value& value) {
  return !value || (value.type().is_fixed() && product(value.extents()) <= Value::small);
}

Datum contents(const Value& value) { return value ? Datum(*value.known()) : Datum(); }

}  // namespace

Builder Builder::nested() const {
  Builder inner(evaluate_);
  inner.outer_ = this;
  return inner;
}

Value Builder::add_input(std::string name, Type type) {
  remember_axes(graph_.inputs.emplace_back(std::move(name), std::move(type)));
  return graph_.inputs.back();
}

Values Builder::add(Node node, const Bodies& bodies) {
  if (!limits::Allowance::spend(limits::Work::emitting, 1))
    fail(code::too_large, "it would become more than {} nodes", limits::nodes_of_one_op);
  node.dialect = core_dialect;
  for (Constraint& constraint : Inference::run(node, bodies)) {
    constraint.origin = node.origin;
    if (constraint_texts_.insert(constraint.text()).second) graph_.constraints.push_back(std::move(constraint));
  }

  const Op& op = *find_op(node.op);
  const bool follows = !op.has_effect() && node.subgraphs.empty() && std::ranges::all_of(node.inputs, is_small) &&
                       std::ranges::all_of(node.outputs, is_small) && is_quick(node);
  if (follows && std::ranges::all_of(node.inputs, [](const Value& input) { return !input || input.known(); }))
    fold(node);
  else if (follows && op.has(Trait::moves_data))
    move_elements(node, op.signature);

  add_typed(std::move(node));
  return graph_.nodes.back().outputs;
}

void Builder::add_typed(Node node) {
  for (const Value& output : node.outputs) remember_axes(output);
  graph_.nodes.push_back(std::move(node));
}

void Builder::fold(const Node& node) const {
  const Data results = evaluate_(node, mapped(node.inputs, contents));
  for (size_t k = 0; k < results.size(); ++k) node.outputs[k].set_known(results[k].tensor());
}

// Running the op on the elements' positions shows where each goes.
void Builder::move_elements(const Node& node, const Signature& signature) const {
  std::vector<Dim> pool;
  bool knows_any = false;
  Data inputs;
  for (int64_t k = 0; k < std::ssize(node.inputs); ++k) {
    const Value& input = node.inputs[k];
    if (!input || !signature.shares_output_type(k)) {
      if (input && input.known() == nullptr) return;
      inputs.push_back(contents(input));
      continue;
    }
    const auto elements = input.elements();
    if (!elements && !is_integer(input.dtype())) return;
    knows_any |= elements.has_value();
    const int64_t start = std::ssize(pool), count = product(input.extents());
    inputs.emplace_back(Tensor::of(DType::int64, input.extents(), iota(start, start + count)));
    for (int64_t at = 0; at < count; ++at) pool.push_back(elements ? (*elements)[at] : Dim::unknown_integer());
  }
  if (!knows_any) return;
  const Data positions = evaluate_(node, inputs);
  for (size_t k = 0; k < positions.size(); ++k)
    node.outputs[k].set_elements(picked(pool, positions[k].tensor().integers()));
}

Graph Builder::finish(Values outputs) {
  graph_.outputs = std::move(outputs);
  return std::move(graph_);
}

void Builder::remember_axes(const Value& value) {
  if (!value || !value.type().is_tensor() || !value.has_shape()) return;
  for (int64_t axis = 0; axis < value.rank(); ++axis)
    if (!value.dim(axis).is_constant()) axes_.try_emplace(value.dim(axis).key(), value, axis);
}

std::optional<Builder::Axis> Builder::find_axis(const Dim& size) const {
  const auto found = axes_.find(size.key());
  if (found != axes_.end()) return found->second;
  return outer_ == nullptr ? std::nullopt : outer_->find_axis(size);
}

}  // namespace nncv
