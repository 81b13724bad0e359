#include "converters/speller.h"

#include <ranges>

#include "reference/reference.h"

namespace nncv {
namespace {

bool is_absent_or_known(const Value& value) { return !value || value.known() != nullptr; }

}  // namespace

// The builder learns where each size can be found from a node that gives the inputs.
Speller::Speller(Builder& builder, const Node& node) : Emitter(builder, node.origin), Raising(node) {
  builder.add_typed({.dialect = {}, .op = {}, .outputs = node.reads()});
}

bool Speller::has_more_outputs() const {
  return std::ranges::any_of(drop(node().outputs, 1), [](const Value& value) { return static_cast<bool>(value); });
}

Values Speller::results() const {
  return mapped(node().outputs, [](const Value& value) { return value ? Value("", value.type()) : Value(); });
}

Values Speller::widened_to(const Values& inputs) {
  Values outputs = emit_many(std::ssize(node().outputs), node().op, inputs, node().attributes);
  // The extreme of no elements is the end of the narrow type.
  if (const DType dtype = output().dtype(); (node().op == "ReduceMax" || node().op == "ReduceMin") &&
                                            is_integer(dtype) && product(input(0).shape()).may_be_zero())
    outputs[0] = clip(outputs[0], lowest_of(dtype), highest_of(dtype));
  for (const auto [result, own] : std::views::zip(outputs, node().outputs))
    if (own) result = cast(result, own.dtype());
  return outputs;
}

void Speller::write(Node node) { builder().add_typed(std::move(node)); }

void Speller::require(bool condition, std::string_view what) const {
  nncv::require(condition, fmt::format("there is no {} {}", node().op, what));
}

std::vector<Node> Speller::take_steps() { return drop(builder().finish({}).nodes, 1); }

void fold_step(const Node& node) {
  if (!node.subgraphs.empty() || !std::ranges::all_of(node.inputs, is_absent_or_known) || node.outputs.size() != 1)
    return;
  int64_t count = 0;
  for (const Value& input : node.reads()) count += input.known()->count();
  const Value& result = node.outputs[0];
  if (is_absent_or_known(result) || !result.type().is_fixed() || product(result.extents()) > count) return;
  const Data inputs = mapped(node.inputs, [](const Value& input) { return input ? Datum(*input.known()) : Datum(); });
  result.set_known(reference::interpret(node, inputs)[0].tensor());
}

bool is_settled(const Node& node) {
  return !node.outputs.empty() && std::ranges::all_of(node.outputs, is_absent_or_known);
}

}  // namespace nncv
