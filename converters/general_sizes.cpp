#include "converters/general_sizes.h"

#include <ranges>

#include "converters/lower.h"
#include "graph/ops/properties.h"
#include "graph/walk.h"

namespace nncv {
namespace {

/// An axis of an input. Axes that must have one size point to the first of them, whose `name` and `least` count.
struct FreeAxis {
  int64_t input, index;
  std::string declared, name;
  size_t leader;
  int64_t least = 0;
};

bool rules_out_zero(const Constraint& constraint, const std::string& symbol) try {
  return constraint.holds({{symbol, 0}}) == Truth::no;
} catch (const Error&) {
  return true;  // It divides by that size.
}

class Generalizer {
 public:
  explicit Generalizer(const Model& model) : model_(model) {
    // A size that is declared as an expression ties its symbols down.
    std::set<std::string> settled;
    const Values& inputs = model.graph.inputs;
    for (const Value& input : inputs)
      for (const Dim& size : input.type().shape.value_or(Shape()))
        if (!size.is_symbol()) settled.merge(size.symbols());
    std::map<std::string, int64_t> uses;
    for (int64_t k = 0; k < std::ssize(inputs); ++k)
      for (const auto [index, size] : std::views::enumerate(inputs[k].type().shape.value_or(Shape()))) {
        if (!size.is_symbol() || settled.contains(size.text())) continue;
        const int64_t earlier = uses[size.text()]++;
        const std::string name = earlier == 0 ? size.text() : fmt::format("{}#{}", size, earlier);
        positions_[name] = axes_.size();
        axes_.emplace_back(k, index, size.text(), name, axes_.size());
      }
  }

  std::optional<GeneralGraph> result(Lower lowering) {
    const auto is_as_declared = [&](FreeAxis& axis) {
      const FreeAxis& leader = leader_of(axis);
      return leader.least == 1 && leader.name == axis.declared;
    };
    while (!std::ranges::all_of(axes_, is_as_declared)) {
      Translation lowered = lowering(model_, input_types());
      if (status_of(lowered.diagnostics) != Status::fine) break;
      prune(lowered.graph, has_effect);
      if (std::ranges::count_if(lowered.graph.constraints, std::bind_front(&Generalizer::learn_from, this)) > 0)
        continue;
      GeneralGraph general{std::move(lowered.graph), {}};
      for (const FreeAxis& axis : axes_) general.declared[axis.name] = Dim::symbol(axis.declared);
      return general;
    }
    return std::nullopt;
  }

 private:
  FreeAxis& leader_of(FreeAxis& axis) {
    while (axes_[axis.leader].leader != axis.leader) axis.leader = axes_[axis.leader].leader;
    return axes_[axis.leader];
  }

  std::vector<Type> input_types() {
    std::vector<Type> types = mapped(model_.graph.inputs, &Value::type);
    for (FreeAxis& axis : axes_)
      (*types[axis.input].shape)[axis.index] = Dim::symbol(leader_of(axis).name, leader_of(axis).least);
    return types;
  }

  // Says whether a constraint has newly tied two axes together, or ruled out that one is empty.
  bool learn_from(const Constraint& constraint) {
    bool has_learnt = false;
    std::map<std::string, std::set<size_t>> groups;
    for (const std::string& symbol : constraint.symbols()) {
      if (!positions_.contains(symbol)) continue;
      FreeAxis& axis = leader_of(axes_[positions_.at(symbol)]);
      if (rules_out_zero(constraint, symbol)) has_learnt |= std::exchange(axis.least, 1) == 0;
      groups[axis.declared].insert(axis.leader);
    }
    for (const std::set<size_t>& group : groups | std::views::values)
      for (const size_t other : group | std::views::drop(1)) {
        FreeAxis& leader = axes_[*group.begin()];
        leader.least = std::max(leader.least, axes_[other].least);
        axes_[other].leader = leader.leader;
        has_learnt = true;
      }
    return has_learnt;
  }

  const Model& model_;
  std::vector<FreeAxis> axes_;
  std::map<std::string, size_t> positions_;
};

}  // namespace

void GeneralGraph::restore_symbols(const Graph& made) const {
  const auto restore = [&](const Values& values) {
    for (const Value& value : values)
      if (value && value.has_shape() && !is_fixed(value.shape()))
        value.set_type(
            value.type().with_shape(mapped(value.shape(), [&](const Dim& size) { return size.substitute(declared); })));
  };
  restore(concat(made.inputs, made.outputs));
  for_each_node(made, [&](const Node& node) {
    restore(node.outputs);
    for (const Subgraph& subgraph : node.subgraphs) restore(concat(subgraph.graph->inputs, subgraph.graph->outputs));
  });
}

std::optional<GeneralGraph> lower_for_all_sizes(const Model& model, Lower lowering) {
  return Generalizer(model).result(lowering);
}

}  // namespace nncv
