// Variables and tables are reached through handles, which nothing else in nncv knows.
#include "formats/tflite/stored.h"
#include "graph/walk.h"

namespace nncv::tflite {
namespace {

class Resources {
 public:
  explicit Resources(Model& model) : model_(model) {}

  /// Says whether the graph does nothing but store constants.
  bool fill(const Graph& setup) {
    return std::ranges::all_of(setup.nodes, [&](const Node& node) {
      if (names_a_resource(node)) return true;
      const Values contents = drop(node.inputs, 1);
      const bool is_constant = handles_.contains(node.input(0)) &&
                               std::ranges::all_of(contents, [](const Value& one) { return one && one.is_weight(); });
      if (!is_constant || contents.size() != (node.op == "ASSIGN_VARIABLE" ? 1 : 2)) return false;
      const std::string& name = handles_.at(node.inputs[0]);
      if (node.op == "HASHTABLE_IMPORT") contents_.try_emplace(name, contents);
      if (node.op == "ASSIGN_VARIABLE") contents_[name] = {starts_[name] = Value::weight(name, *contents[0].known())};
      return contents_.contains(name);
    });
  }

  /// An op whose handle cannot be followed stays, and so does the op that makes that handle, which has no rule.
  void resolve(Graph& graph) {
    for (Node& node : graph.nodes) {
      if (names_a_resource(node) || !handles_.contains(node.input(0))) continue;
      const std::string name = handles_.at(node.inputs[0]);
      if (node.op == "ASSIGN_VARIABLE" && node.inputs.size() == 2) {
        if (ends_.contains(name)) ends_.at(name).set_name("");
        node.inputs = {node.inputs[1]};
        node.attributes.clear();
        contents_[name] = node.outputs = {ends_[name] = Value(next_name(name), {})};
      } else if (contents_.contains(name) &&
                 (node.op == "READ_VARIABLE" || node.op == "HASHTABLE_FIND" || node.op == "HASHTABLE_SIZE")) {
        node.inputs = concat(contents_.at(name), drop(node.inputs, 1));
      }
    }
    const Uses uses(graph);
    for (const auto& [name, start] : starts_)
      if (ends_.contains(name) && uses.count(start) > 0) model_.optional_inputs.emplace_back(start, start.type());
    std::erase_if(graph.nodes, [&](const Node& node) {
      return node.op == "CALL_ONCE" ||
             (!node.outputs.empty() && handles_.contains(node.outputs[0]) && uses.count(node.outputs[0]) == 0);
    });
  }

 private:
  bool names_a_resource(const Node& node) {
    if ((node.op != "VAR_HANDLE" && node.op != "HASHTABLE") || node.outputs.size() != 1) return false;
    const AttributeReader attributes(node.attributes);
    const std::string container = attributes.text("container", ""), name = attributes.text("shared_name", "variable");
    handles_[node.outputs[0]] = node.op == "HASHTABLE"
                                    ? fmt::format("table {}", attributes.integer("table_id", 0))
                                    : fmt::format("state/{}{}{}", container, container.empty() ? "" : "/", name);
    return true;
  }

  Model& model_;
  ValueMap<std::string> handles_;
  /// A variable's value, or a table's keys and values.
  std::map<std::string, Values> contents_;
  std::map<std::string, Value> starts_, ends_;
};

}  // namespace

void resolve_resources(Model& model, const std::optional<Graph>& setup) {
  Resources resources(model);
  if (!setup || resources.fill(*setup)) resources.resolve(model.graph);
}

}  // namespace nncv::tflite
