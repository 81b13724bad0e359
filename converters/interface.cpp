#include "converters/interface.h"

#include "converters/format.h"
#include "converters/lower.h"
#include "graph/names.h"
#include "graph/walk.h"

namespace nncv {
namespace {

// An axis that is free already keeps its symbol.
Dim free_axis(const Model& model, const Value& input, int64_t axis) {
  if (input.has_shape() && axis < input.rank() && input.dim(axis).is_symbol()) return input.dim(axis);
  return SymbolNames().unnamed(input.name(), axis, axis == 0 && input == model.graph.inputs[0]);
}

/// The tensor of a name, or else the results of the node of that name.
Values values_named(const Model& model, const std::string& name) {
  Values values = all_values(model.graph);
  if (format_named(model.format).dialect.overwrites_inputs) std::ranges::reverse(values);
  const auto node = std::ranges::find(model.graph.nodes, name, [](const Node& one) { return one.origin.node; });
  if (node == model.graph.nodes.end() || std::ranges::contains(values, name, &Value::name) ||
      model.aliases.contains(name))
    return {values[position_of(model, values, name, "tensor or node")]};
  Values results = node->outputs;
  std::erase(results, Value());
  return results;
}

void drop_unneeded(Model& model) {
  Graph& graph = model.graph;
  prune(graph, format_named(model.format).dialect.has_effect);
  const Values used = weights_of(graph);
  const ValueSet needed(used.begin(), used.end());
  std::erase_if(graph.weights, [&](const Value& weight) { return !needed.contains(weight); });
  std::erase_if(model.optional_inputs, [&](const OptionalInput& input) {
    return !needed.contains(input.weight) && !std::ranges::contains(graph.inputs, input.weight.name(), &Value::name);
  });
}

/// A size that followed from the old inputs becomes a symbol of its own.
Type as_input_type(const Value& value, const Type& type, std::map<std::string, Dim>& symbols) {
  if (type.dtype == DType::undefined) fail(code::unsupported, "the type of \"{}\" is not known", value.name());
  if (!type.shape) return type;
  Shape shape = *type.shape;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis)
    if (!shape[axis].is_constant() && !shape[axis].is_symbol())
      shape[axis] =
          symbols.try_emplace(shape[axis].key(), SymbolNames().unnamed(value.name(), axis, false)).first->second;
  return type.with_shape(shape);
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
  Values outputs;
  for (const std::string& name : names) outputs = concat(std::move(outputs), values_named(model, name));
  model.own_outputs = mapped(std::exchange(model.graph.outputs, outputs), &Value::name);
  drop_unneeded(model);
}

void start_at(Model& model, const Texts& names) {
  Graph& graph = model.graph;
  const Translation lowered = lower(model);
  Values starts;
  ValueMap<Value> inputs;
  std::map<std::string, Dim> symbols;
  for (const std::string& name : names) {
    const Value start = values_named(model, name).at(0);
    const auto writes_it = [&](const Node& node) { return std::ranges::contains(node.outputs, start); };
    if (std::ranges::count_if(graph.nodes, writes_it) > 1)
      fail(code::unsupported, "\"{}\" is written more than once, so the model cannot start there", name);
    if (inputs.contains(start)) continue;
    inputs[start] = starts.emplace_back(start.name(), as_input_type(start, inferred_type(lowered, start), symbols));
    // A node may have to stay for its other results.
    start.set_name(start.name() + "/unused");
  }
  substitute(graph, inputs);
  graph.inputs = concat(starts, graph.inputs);
  drop_unneeded(model);

  const Uses uses(graph);
  for (const Value& start : starts)
    if (uses.count(start) == 0)
      fail(code::usage, "no output depends on \"{}\", so the model cannot start there", start.name());
  std::erase_if(graph.inputs, [&](const Value& input) { return uses.count(input) == 0; });
  drop_unneeded(model);
  model.has_new_ports = model.is_reshaped = true;
}

void rename_values(Model& model, const std::vector<Renaming>& renamings) {
  if (renamings.empty()) return;
  Values values = concat(all_values(model.graph), model.graph.weights);
  std::map<std::string, std::string> names;
  for (const auto& [from, to] : renamings)
    if (!names.emplace(values[position_of(model, values, from, "tensor")].name(), to).second)
      fail(code::usage, "\"{}\" is renamed twice", from);

  std::set<std::string> taken;
  for (const Value& value : values)
    if (!names.contains(value.name())) taken.insert(value.name());
  for (const std::string& name : std::views::values(names))
    if (!taken.insert(name).second) fail(code::usage, "two tensors would be called \"{}\"", name);

  const auto renamed = [&](const std::string& name) { return names.contains(name) ? names.at(name) : name; };
  for (const Value& value : ValueSet(values.begin(), values.end())) value.set_name(renamed(value.name()));
  for (auto& [name, notes] : std::exchange(model.value_notes, {})) model.value_notes[renamed(name)] = std::move(notes);
  for (std::string& name : std::views::values(model.aliases)) name = renamed(name);
  model.has_new_ports = true;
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
