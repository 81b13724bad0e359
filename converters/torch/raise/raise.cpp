#include "converters/torch/raise/raise.h"

#include "converters/torch/code/identifiers.h"
#include "converters/torch/code/source.h"
#include "converters/torch/raise/scribe.h"
#include "formats/torch/torch.h"
#include "graph/names.h"
#include "graph/ops/properties.h"
#include "passes/decompose/decompose.h"
#include "passes/decompose/on_request.h"
#include "passes/fold_constants.h"
#include "passes/simplify/simplify.h"

namespace nncv::torch {
namespace {

constexpr std::string_view target = "PyTorch code";

// Quantized and narrow weights become floats first, so that they can be trained.
bool own_spelling(Lowering& op) {
  using namespace decompose;
  return fold_weights(op, Growth::allowed) || scaled_integer_layer(op) || integer_layer(op) || global_pool(op) ||
         transposed_convolution(op) || recurrent_layer(op) || forest(op);
}

bool writes_whole(std::string_view op) { return op == sliced_shape || call_rules().contains(op); }

/// A layer wants its weights whole, as an LSTM whose gates were put in order. Those that are tied stay so.
bool fold_untied_weights(Lowering& op, const Matcher& graph) {
  const bool is_tied = op.node().op == "Transpose" && graph.uses().count(op.node().inputs[0]) > 1;
  return !is_tied && fold_weights(op, Growth::forbidden);
}

Graph in_written_ops(const Graph& core) {
  const auto try_writing = [](const Node& node) { Scribe(true).write(node); };
  Graph graph = decompose_for(simplify(rewrite_matching(core, fold_untied_weights), writes_whole, Statistics::kept),
                              try_writing, target, own_spelling);
  prune(graph, has_effect);
  return graph;
}

/// A line that nothing reads would not pass a linter.
void drop_unread(Script& script) {
  HashSet<int64_t> read(script.outputs.begin(), script.outputs.end());
  for (Statement& statement : script.statements | std::views::reverse) {
    std::vector<Line>& lines = statement.lines;
    // In a loop, a line may be read by one above it. A body keeps its last line.
    HashSet<int64_t> read_within;
    for (const Line& line : lines)
      std::ranges::copy(marks_in(line.code, Mark::variable), std::inserter(read_within, read_within.end()));
    const auto is_read = [&](int64_t variable) { return read.contains(variable) || read_within.contains(variable); };
    for (int64_t at = std::ssize(lines) - 1; at >= 0; --at) {
      const bool ends_body =
          lines[at].depth > 0 && (at + 1 == std::ssize(lines) || lines[at + 1].depth < lines[at].depth);
      if (!lines[at].is_loop && !ends_body && !lines[at].targets.empty() &&
          std::ranges::none_of(lines[at].targets, is_read))
        lines.erase(lines.begin() + at);
    }
    for (const Line& line : statement.lines)
      for (const int64_t variable : marks_in(line.code, Mark::variable)) read.insert(variable);
  }
  std::erase_if(script.statements, [](const Statement& statement) { return statement.lines.empty(); });
}

/// The code holds for empty axes, and for those that only share a symbol, as "N" and "N#1". Comments speak of the
/// usual.
Type as_declared(const Type& type, const Values& inputs) {
  if (!type.shape || is_fixed(*type.shape)) return type;
  Bindings declared;
  for (const Value& input : inputs)
    for (const Dim& size : input.type().shape.value_or(Shape()))
      if (size.is_symbol()) declared[size.text()] = Dim::symbol(size.text().substr(0, size.text().find('#')));
  return type.with_shape(mapped(*type.shape, [&](const Dim& size) { return size.substitute(declared); }));
}

std::string description_of(const Type& port, const std::string& name) {
  std::string type = port.text();
  std::erase_if(type, [](char letter) { return letter < ' ' || letter > '~' || letter == '"' || letter == '\\'; });
  return fmt::format("    {}: {:.100}", name, type);
}

}  // namespace

Model raise(const Graph& core, const Model&, const RaiseOptions&) {
  const Graph graph = in_written_ops(core);
  for (const Value& port : concat(graph.inputs, graph.outputs))
    if (!has_torch_type(port.dtype()) || port.type().container == Container::map)
      fail(code::unsupported, "{} cannot hold \"{}\": values of type {}", target, port.name(),
           port.type().dtype_text());

  Scribe scribe;
  UniqueNames unique;
  Texts description = {"Inputs:"};
  const auto name_of = [&](const Value& port, const std::string& plain) {
    const std::string own = identifier({port.name()}), name = unique.claim(own.empty() ? plain : own);
    description.push_back(description_of(as_declared(port.type(), graph.inputs), name));
    return name;
  };
  for (const Value& input : graph.inputs) scribe.script.inputs.push_back(scribe.declare(input, name_of(input, "x")));
  scribe.write(graph);

  description.emplace_back("Outputs:");
  for (const Value& output : graph.outputs) {
    const std::string name = name_of(output, "y");
    const Code code = scribe.tensor_of(output);
    const Ints marks = marks_in(code, Mark::variable);
    if (marks.size() != 1 || code != mark(Mark::variable, marks[0])) scribe.add_line({scribe.declare(output)}, code);
    if (graph.outputs.size() > 1) scribe.give_role(output, name);
    scribe.script.outputs.push_back(marks_in(scribe.tensor_of(output), Mark::variable)[0]);
  }
  drop_unread(scribe.script);
  for (Variable& variable : scribe.script.variables) variable.type = as_declared(variable.type, graph.inputs);

  Source source = source_of(std::move(scribe.script), description);
  Model model{std::string(format), {.inputs = graph.inputs, .outputs = graph.outputs}};
  model.graph.weights =
      mapped(source.state, [](const Stored& entry) { return Value::weight(entry.key, entry.tensor); });
  model.remainder = std::move(source.text);
  return model;
}

Texts written_ops() {
  return mapped(call_rules(), [](const auto& rule) { return std::string(rule.first); });
}

}  // namespace nncv::torch
