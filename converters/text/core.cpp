#include "converters/text/core.h"

#include "formats/text/text.h"

namespace nncv::text {

Rule find_rule(const Model&, const Node& node) { return find_op(node.op) == nullptr ? Rule() : &Lowering::copy; }

Texts lowered_ops() {
  return mapped(core_op_names(), [](std::string_view name) { return std::string(name); });
}

Model raise(const Graph& core, const Model& source, const RaiseOptions&) {
  Model model{std::string(format), core};
  model.metadata = source.metadata;
  model.notes = source.notes;
  model.value_notes = source.value_notes;
  model.has_external_data = source.has_external_data;
  model.aliases = source.aliases;
  model.symbol_spellings = source.symbol_spellings;
  const int64_t input_count = std::ssize(core.inputs) - std::ssize(source.unfilled);
  model.graph.inputs = first(core.inputs, input_count);
  model.unfilled = drop(core.inputs, input_count);
  return model;
}

}  // namespace nncv::text
