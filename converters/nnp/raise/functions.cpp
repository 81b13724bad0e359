#include "converters/nnp/raise/functions.h"

#include "converters/nnp/raise/raiser.h"
#include "formats/nnp/nnp.h"

namespace nncv::nnp {
namespace {

const RaiserRule* find_raiser_rule(std::string_view op) {
  static const RaiserRules all =
      std::ranges::fold_left(std::array{rules::elementwise(), rules::layers(), rules::layout(), rules::recurrent(),
                                        rules::reduction(), rules::resampling()},
                             RaiserRules{}, concat<RaiserRule>);
  const auto found = std::ranges::find(all, op, &RaiserRule::op);
  return found == all.end() ? nullptr : &*found;
}

void require_fitting_type(const Value& value) {
  const DType dtype = value.dtype();
  require(value.type().is_tensor() && (dtype == DType::float32 || dtype == DType::boolean || is_integer(dtype)),
          fmt::format("a value of type {}", value.type().dtype_text()));
  require(value.has_shape() && !product(value.shape()).depends_on_data(), "a shape that the data decides");
}

void raise_node(Draft& draft, const Node& core) {
  const RaiserRule* found = find_raiser_rule(core.op);
  require(found != nullptr, "the op " + core.op);
  for (const Value& value : concat(core.reads(), core.outputs)) require_fitting_type(value);
  for (const Value& value : core.op == "Concat" ? core.outputs : concat(core.reads(), core.outputs))
    require(product(value.shape()) != 0 || value.is_weight() || core.op == "ConstantOfShape", "an empty tensor");

  const bool negates = core.op == "Neg" || core.op == "Abs";
  require(!negates || !is_integer(core.outputs[0].dtype()) || bits_of(core.outputs[0].dtype()) >= 32,
          "integers that wrap around");

  Raiser raiser(draft, core);
  const Values results = found->apply(raiser);
  require(results.size() >= core.outputs.size(), fmt::format("{} with {} outputs", core.op, core.outputs.size()));
  for (size_t k = 0; k < core.outputs.size(); ++k) {
    const Value &result = results[k], &output = core.outputs[k];
    if (output.known() != nullptr) continue;
    if (!result.has_shape()) result.set_type({DType::float32, output.shape()});
    if (result.name().empty() && !result.is_weight()) result.set_name(output.name());
    draft.values[output] = result;
  }
}

}  // namespace

void try_raising(const Node& core, const std::optional<Dim>& batch) {
  Draft draft{batch};
  raise_node(draft, core);
}

Graph as_functions(const Graph& core, const std::optional<Dim>& batch) {
  Draft draft{batch};
  Graph graph{core.name};
  for (const Value& input : core.inputs) {
    require_fitting_type(input);
    graph.inputs.push_back(draft.twin(input));
  }
  for (const Node& node : core.nodes) raise_node(draft, node);

  // Each output is a variable of its own, which some function writes.
  for (const Value& output : core.outputs) {
    Value result = draft.twin(output);
    if (result.is_weight() || std::ranges::contains(concat(graph.inputs, graph.outputs), result)) {
      const Value source = std::exchange(result, Value("", {DType::float32, output.shape()}));
      draft.functions.push_back({std::string(dialect), "Identity", {source}, {result}});
    }
    result.set_name(output.name());
    graph.outputs.push_back(result);
  }
  graph.nodes = std::move(draft.functions);
  return graph;
}

}  // namespace nncv::nnp
