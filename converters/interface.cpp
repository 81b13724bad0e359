#include "converters/interface.h"

#include "converters/format.h"
#include "graph/names.h"
#include "graph/walk.h"

namespace nncv {
namespace {

// An axis that is free already keeps its symbol.
Dim free_axis(const Model& model, const Value& input, int64_t axis) {
  if (input.has_shape() && axis < input.rank() && input.dim(axis).is_symbol()) return input.dim(axis);
  return SymbolNames().unnamed(input.name(), axis, axis == 0 && input == model.graph.inputs[0]);
}

}  // namespace

int64_t position_of(const Model& model, const Values& values, const std::string& name, std::string_view what) {
  auto found = std::ranges::find(values, name, &Value::name);
  if (found == values.end() && model.aliases.contains(name))
    found = std::ranges::find(values, model.aliases.at(name), &Value::name);
  if (found != values.end()) return found - values.begin();
  constexpr size_t most_listed = 12;
  if (values.size() > most_listed)
    fail(code::usage, "the model has no {} \"{}\"; `nncv info --values` lists them", what, name);
  fail(code::usage, "the model has no {} \"{}\"; it has {}", what, name, mapped(values, &Value::name));
}

void override_shape(Model& model, const ShapeSetting& setting) {
  const Values& inputs = model.graph.inputs;
  if (const auto expose = format_named(model.format).dialect.expose_input; expose != nullptr && setting.input)
    expose(model, *setting.input);
  if (!setting.input && inputs.size() != 1)
    fail(code::usage, "the model has the inputs {}, so --shape needs a name, as in NAME={}",
         mapped(inputs, &Value::name),
         fmt::join(mapped(setting.sizes, [](const auto& size) { return size.value_or(-1); }), ","));
  const Value& input = inputs[setting.input ? position_of(model, inputs, *setting.input, "input") : 0];
  Shape shape;
  for (const std::optional<Dim>& size : setting.sizes)
    shape.push_back(size ? *size : free_axis(model, input, std::ssize(shape)));
  input.set_type(input.type().with_shape(shape));
  model.is_reshaped = true;
}

void fix_symbol(Model& model, const SymbolSetting& setting) {
  std::string symbol = setting.symbol;
  for (const auto& [identifier, spelling] : model.symbol_spellings)
    if (spelling == symbol) symbol = identifier;

  std::set<std::string> symbols;
  for (const Value& input : model.graph.inputs) {
    if (!input.has_shape()) continue;
    for (const Dim& dim : input.shape()) symbols.merge(dim.symbols());
    input.set_type(input.type().with_shape(
        mapped(input.shape(), [&](const Dim& dim) { return dim.substitute({{symbol, setting.size}}); })));
  }
  if (!symbols.contains(symbol))
    fail(code::usage, "the inputs have no free axis \"{}\"; they have {}", symbol, symbols);
  model.is_reshaped = true;
}

void select_outputs(Model& model, const Texts& names) {
  Graph& graph = model.graph;
  Values values = all_values(graph);
  const Dialect& dialect = format_named(model.format).dialect;
  if (dialect.overwrites_inputs) std::ranges::reverse(values);
  model.own_outputs = mapped(graph.outputs, &Value::name);
  graph.outputs =
      mapped(names, [&](const std::string& name) { return values[position_of(model, values, name, "tensor")]; });
  prune(graph, dialect.has_effect);
  const Values used = weights_of(graph);
  const ValueSet needed(used.begin(), used.end());
  std::erase_if(graph.weights, [&](const Value& weight) { return !needed.contains(weight); });
  std::erase_if(model.optional_inputs, [&](const OptionalInput& input) {
    return !needed.contains(input.weight) && !std::ranges::contains(graph.inputs, input.weight.name(), &Value::name);
  });
}

Values all_values(const Graph& graph) {
  Values values;
  ValueSet seen;
  const auto add = [&](const Values& more) {
    std::ranges::copy_if(more, std::back_inserter(values),
                         [&](const Value& value) { return value && seen.insert(value).second; });
  };
  add(graph.inputs);
  for (const Node& node : graph.nodes) {
    add(node.inputs);
    add(node.outputs);
  }
  add(graph.outputs);
  return values;
}

}  // namespace nncv
