#include "formats/text/listing.h"

#include "formats/text/constants.h"
#include "formats/text/text.h"
#include "formats/text/types.h"
#include "formats/text/weights.h"
#include "graph/names.h"
#include "graph/ops/op.h"
#include "graph/walk.h"

namespace nncv {
namespace text {
namespace {

std::string with_commas(const Texts& texts) { return fmt::format("{}", fmt::join(texts, ", ")); }

// A small weight with no name stands where it is used.
bool is_literal(const Value& value) { return value.is_weight() && value.name().empty() && fits_a_line(*value.known()); }

// A core node has all its attributes, and the defaults among them say nothing.
bool is_default(const Node& node, const Attribute& attribute) {
  const Op* op = node.dialect == core_dialect ? find_op(node.op) : nullptr;
  return op != nullptr && std::ranges::contains(op->attributes, attribute);
}

// Paddle notes in each op where in the exporter's Python it was made, which takes pages.
bool is_call_stack(const Attribute& attribute) {
  return attribute.name == "op_callstack" || attribute.name == "op_namescope";
}

std::string content_text(const Node& node, const Attribute& attribute) {
  static const Texts element_types = {"dtype", "output_datatype", "output_dtype", "to"};
  const bool is_core = node.dialect == core_dialect;
  const auto* number = std::get_if<int64_t>(&attribute.content);
  if (is_core && number != nullptr && std::ranges::contains(element_types, attribute.name) && *number > 0 &&
      *number <= static_cast<int64_t>(DType::int2))
    return std::string(name_of(dtype_numbered(*number)));
  // Other dialects keep whole weights in attributes.
  const auto* tensor = std::get_if<Tensor>(&attribute.content);
  if (!is_core && tensor != nullptr && !fits_a_line(*tensor)) return type_of(*tensor).text() + "{...}";
  return attribute_text(attribute.content);
}

class Listing {
 public:
  Listing(const Model& model, const TypeOf& type_of) : model_(model), names_(model.graph), type_of_(type_of) {}

  std::string write() {
    const std::string notes = model_.format == format ? all_notes() : "";
    line(0, fmt::format("nncv {}", model_.optional_inputs.empty() && notes.empty() ? 1 : 2));
    if (model_.format != format) line(0, "ops " + spelled(model_.format));
    facts("about", model_.metadata);
    facts("alias", model_.aliases);
    facts("symbol", model_.symbol_spellings);
    for (const auto& [weight, type] : model_.optional_inputs)
      line(0, fmt::format("optional {}: {}", use(weight), type_text(type)));
    line(0, "");
    graph(model_.graph, "graph " + spelled(model_.graph.name.empty() ? "main" : model_.graph.name), 0);
    return notes.empty() ? std::move(text_) : text_ + "\n" + notes;
  }

  [[nodiscard]] std::vector<NamedDatum> stored_weights() const {
    std::vector<NamedDatum> stored;
    for (const Value& weight : all_weights())
      if (is_stored(weight)) stored.emplace_back(names_(weight), *weight.known());
    return stored;
  }

 private:
  void line(int depth, const std::string& content) { text_ += std::string(2L * depth, ' ') + content + "\n"; }

  void facts(std::string_view keyword, const auto& pairs) {
    for (const auto& [key, value] : pairs)
      line(0, fmt::format("{} {} = {}", keyword, spelled(key), quoted_text(value)));
  }

  // They stand after the graph, out of the way of whoever reads it.
  [[nodiscard]] std::string all_notes() const {
    std::string text;
    const auto add = [&](const std::string& subject, const Metadata& notes) {
      for (const auto& [key, note] : notes)
        text += fmt::format("note {} {} = {}\n", subject, spelled(key), quoted_text(note));
    };
    add("model", model_.notes);
    if (model_.has_external_data) add("model", {{external_data_key, "yes"}});
    add("graph", model_.graph.notes);
    for (const auto& [name, notes] : model_.value_notes) add("value " + spelled(name), notes);
    for_each_node(model_.graph, [&](const Node& node) {
      if (node.outputs.empty()) return;
      const std::string subject = "node " + use(node.outputs[0]);
      if (node.origin.is_named) add(subject, {{"name", node.origin.node}});
      if (node.origin.notes) add(subject, *node.origin.notes);
    });
    return text;
  }

  // An optional input may be given even if nothing reads it.
  [[nodiscard]] Values all_weights() const {
    Values weights = weights_of(model_.graph);
    for (const OptionalInput& input : model_.optional_inputs)
      if (!std::ranges::contains(weights, input.weight)) weights.push_back(input.weight);
    return weights;
  }

  [[nodiscard]] bool is_stored(const Value& weight) const {
    return !fits_a_line(*weight.known()) && can_store(names_(weight), weight.dtype());
  }

  [[nodiscard]] std::string use(const Value& value) const {
    if (!value) return "_";
    return is_literal(value) ? operand_text(*value.known()) : spelled(names_(value));
  }

  [[nodiscard]] std::string declaration(const Value& value) const {
    if (!value || type_of_(value).dtype == DType::undefined) return use(value);
    return fmt::format("{}: {}", use(value), type_text(type_of_(value)));
  }

  [[nodiscard]] Texts uses(const Values& values) const {
    return mapped(values, [&](const Value& value) { return use(value); });
  }

  [[nodiscard]] std::string declarations(const Values& values) const {
    return with_commas(mapped(values, [&](const Value& value) { return declaration(value); }));
  }

  [[nodiscard]] Texts operands(const Node& node) const {
    Texts texts = uses(node.inputs);
    if (node.input_slots.empty()) return texts;
    Texts slots;
    for (const Slot& slot : node.input_slots) {
      const std::string held = with_commas(first(texts, slot.count));
      if (slot.count > 0) slots.push_back(spelled(slot.name) + ": " + (slot.count == 1 ? held : "[" + held + "]"));
      texts = drop(texts, slot.count);
    }
    return slots;
  }

  void weights() {
    ValueSet used(model_.graph.outputs.begin(), model_.graph.outputs.end());
    for_each_node(model_.graph, [&](const Node& node) { used.insert(node.inputs.begin(), node.inputs.end()); });
    for (const Value& weight : model_.unfilled)
      if (used.contains(weight)) line(1, "weight " + declaration(weight));
    for (const Value& weight : all_weights()) {
      if (is_literal(weight)) continue;
      line(1, "weight " + declaration(weight) + (is_stored(weight) ? "" : " = " + elements_text(*weight.known())));
    }
  }

  void node(const Node& node, int depth) {
    Texts arguments = operands(node);
    for (const Attribute& attribute : node.attributes)
      if (!is_default(node, attribute) && !is_call_stack(attribute))
        arguments.push_back(spelled(attribute.name) + "=" + content_text(node, attribute));
    line(depth, fmt::format("{}{}{}({})", declarations(node.outputs), node.outputs.empty() ? "" : " = ",
                            spelled(node.op), with_commas(arguments)));
    for (const Subgraph& subgraph : node.subgraphs)
      graph(*subgraph.graph, "block " + spelled(subgraph.name), depth + 1);
  }

  void graph(const Graph& graph, const std::string& title, int depth) {
    line(depth, fmt::format("{}({}) {{", title, declarations(graph.inputs)));
    for (const Constraint& constraint : graph.constraints) line(depth + 1, "# needs " + constraint.text());
    if (depth == 0) weights();
    for (const Node& each : graph.nodes) node(each, depth + 1);
    line(depth + 1, graph.outputs.empty() ? "return" : "return " + with_commas(uses(graph.outputs)));
    line(depth, "}");
  }

  const Model& model_;
  ValueNames names_;
  const TypeOf& type_of_;
  std::string text_;
};

}  // namespace

void write(const Model& model, const Path& path) {
  const TypeOf own_type = &Value::type;
  Listing listing(model, own_type);
  write_file(path, {listing.write()});
  write_weights(path, listing.stored_weights());
}

}  // namespace text

std::string listing(const Model& model, const TypeOf& type_of) { return text::Listing(model, type_of).write(); }

std::string listing(const Graph& graph, const TypeOf& type_of) {
  return listing(Model{std::string(text::format), graph}, type_of);
}

}  // namespace nncv
