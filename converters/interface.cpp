#include "converters/interface.h"

#include <ranges>

#include "converters/paddle/exchange.h"
#include "formats/caffe2/caffe2.h"
#include "formats/paddle/pir.h"
#include "graph/names.h"
#include "graph/numbers.h"
#include "graph/walk.h"

namespace nncv {
namespace {

bool is_identifier(std::string_view text) {
  return !text.empty() && std::isdigit(text[0]) == 0 &&
         std::ranges::all_of(text, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
}

// An axis that is free already keeps its symbol.
Dim free_axis(const Model& model, const Value& input, int64_t axis) {
  if (input.has_shape() && axis < input.rank() && input.dim(axis).is_symbol()) return input.dim(axis);
  return SymbolNames().unnamed(input.name(), axis, axis == 0 && input == model.graph.inputs[0]);
}

Shape parse_shape(const Model& model, const Value& input, std::string_view text) {
  Shape shape;
  const bool uses_x = !text.contains(',') && text.find_first_of("0123456789?") != std::string_view::npos;
  for (const auto part : std::views::split(text, uses_x ? 'x' : ',')) {
    std::string entry(std::string_view{part});
    std::erase(entry, ' ');
    const auto number = parse_number<int64_t>(entry);
    if (entry == "?" || number == -1)
      shape.push_back(free_axis(model, input, std::ssize(shape)));
    else if (number >= 0)
      shape.emplace_back(*number);
    else if (is_identifier(entry))
      shape.push_back(Dim::symbol(entry));
    else
      fail(code::usage, "\"{}\" in the shape {} is no size, symbol, -1 or ?", entry, text);
  }
  return shape;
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

void override_shape(Model& model, const std::string& setting) {
  const Values& inputs = model.graph.inputs;
  const size_t mark = setting.rfind('=');
  if (mark != std::string::npos && model.format == caffe2::dialect)
    caffe2::expose_input(model, setting.substr(0, mark));
  if (mark == std::string::npos && inputs.size() != 1)
    fail(code::usage, "the model has the inputs {}, so --shape needs a name, as in NAME={}",
         mapped(inputs, &Value::name), setting);
  const Value& input =
      inputs[mark == std::string::npos ? 0 : position_of(model, inputs, setting.substr(0, mark), "input")];
  input.set_type(input.type().with_shape(parse_shape(model, input, setting.substr(mark + 1))));
  model.is_reshaped = true;
}

void fix_symbol(Model& model, const std::string& setting) {
  const size_t mark = setting.rfind('=');
  const auto size = parse_number<int64_t>(setting.substr(mark + 1));
  if (mark == std::string::npos || !size || *size < 0)
    fail(code::usage, "--dim takes a symbol and a size, as in N=4, not \"{}\"", setting);
  std::string symbol = setting.substr(0, mark);
  for (const auto& [identifier, spelling] : model.symbol_spellings)
    if (spelling == symbol) symbol = identifier;

  std::set<std::string> symbols;
  for (const Value& input : model.graph.inputs) {
    if (!input.has_shape()) continue;
    for (const Dim& dim : input.shape()) symbols.merge(dim.symbols());
    input.set_type(input.type().with_shape(
        mapped(input.shape(), [&](const Dim& dim) { return dim.substitute({{symbol, *size}}); })));
  }
  if (!symbols.contains(symbol))
    fail(code::usage, "the inputs have no free axis \"{}\"; they have {}", symbol, symbols);
  model.is_reshaped = true;
}

void select_outputs(Model& model, const Texts& names) {
  Graph& graph = model.graph;
  Values values = all_values(graph);
  // A Caffe2 input that is written in place shares its name with its last write.
  if (model.format == caffe2::dialect) std::ranges::reverse(values);
  model.own_outputs = mapped(graph.outputs, &Value::name);
  graph.outputs =
      mapped(names, [&](const std::string& name) { return values[position_of(model, values, name, "tensor")]; });
  prune(graph, [](const Node& node) { return pir::works_in_place(node) || paddle::communicates(node); });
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
