#include "formats/images/pixel_convention.h"
#include "formats/nnp/executors.h"
#include "formats/nnp/nnp.h"
#include "formats/nnp/remainder.h"
#include "graph/names.h"
#include "graph/walk.h"

namespace nncv::nnp {
namespace {

// A weight in use keeps its name, even if it is a copy of a stored one.
Graph without_stored_weights(Graph graph) {
  graph.weights.clear();
  return graph;
}

/// Describes a graph as a network and an executor, and adds its weights to the stored ones.
class GraphWriter {
 public:
  GraphWriter(const Graph& graph, Kept& kept)
      : graph_(graph), names_(without_stored_weights(graph)), stored_(kept.container.parameters) {
    for (const Parameter& parameter : stored_) positions_.emplace(parameter.name, positions_.size());
    for (const Value& weight : weights_of(graph_)) store(weight, !kept.untrained_parameters.contains(names_(weight)));
  }

  Network network(const std::string& name) {
    Network result{name, batch_size()};
    for (const Value& value : concat(graph_.inputs, weights_of(graph_))) result.variables.push_back(variable(value));
    UniqueNames function_names;
    for (const Node& node : graph_.nodes) {
      for (const Value& output : node.outputs) result.variables.push_back(variable(output));
      if (node.op == generator_op) continue;
      result.functions.emplace_back(function_names.claim(node.name.empty() ? node.op : node.name), node.op,
                                    names_of(node.inputs), names_of(node.outputs), node.attributes);
    }
    return result;
  }

  /// Whatever else an earlier executor says stays, and so do its data names.
  [[nodiscard]] Message executor(const std::string& network_name, const Message& earlier) const {
    Message result = earlier;
    for (const char* name :
         {"network_name", "data_variable", "generator_variable", "output_variable", "parameter_variable"})
      result.erase(name);
    std::vector<Field>& fields = result.fields;
    if (!result.has("name")) fields.push_back(string_field("name", {"runtime"}));
    fields.push_back(string_field("network_name", {network_name}));
    const auto add_ports = [&](const std::string& list, const Values& values) {
      for (const std::string& name : names_of(values))
        fields.push_back(port_field(list, name, data_name(earlier, list, name)));
    };
    add_ports("data_variable", graph_.inputs);
    for (const Node& node : graph_.nodes)
      if (node.op == generator_op) fields.push_back(generator(node));
    add_ports("output_variable", graph_.outputs);
    for (const std::string& name : names_of(weights_of(graph_)))
      fields.push_back(message_field("parameter_variable", {{string_field("variable_name", {name})}}));
    return result;
  }

 private:
  // What a -1 becomes unless a reader is told otherwise.
  [[nodiscard]] int64_t batch_size() const {
    const Batch batch = batch_of(graph_);
    const bool is_fixed = batch.input && batch.input.dim(batch.axis).is_constant();
    return is_fixed ? batch.input.dim(batch.axis).value() : std::max<int64_t>(batch.size, 1);
  }

  // All networks share one set of names, so a weight that has changed needs a new one.
  void store(const Value& weight, bool is_trained) {
    std::string name = names_(weight);
    while (positions_.contains(name) && stored_[positions_.at(name)].tensor != *weight.known()) name += "_new";
    if (positions_.emplace(name, stored_.size()).second) stored_.emplace_back(name, *weight.known(), is_trained);
    weight_names_[weight] = name;
  }

  [[nodiscard]] Texts names_of(const Values& values) const {
    return mapped(values,
                  [&](const Value& value) { return value.is_weight() ? weight_names_.at(value) : names_(value); });
  }

  [[nodiscard]] Variable variable(const Value& value) const {
    Variable result{names_of({value})[0], value.is_weight()};
    if (value.has_shape())
      result.shape = mapped(value.shape(), [](const Dim& size) { return size.is_constant() ? size.value() : -1; });
    return result;
  }

  [[nodiscard]] Field generator(const Node& node) const {
    const AttributeReader attributes(node.attributes);
    return message_field("generator_variable", {{string_field("variable_name", names_of(node.outputs)),
                                                 string_field("type", {attributes.text("type")}),
                                                 number_field("multiplier", attributes.reals("multiplier"))}});
  }

  static std::string data_name(const Message& executor, const std::string& list, const std::string& name) {
    for (const Message& port : executor.messages(list))
      if (port.text("variable_name") == name && port.has("data_name")) return port.text("data_name");
    return name;
  }

  const Graph& graph_;
  ValueNames names_;
  Parameters& stored_;
  HashMap<std::string, size_t> positions_;
  ValueMap<std::string> weight_names_;
};

bool is_as_read(const Model& model, const Kept& kept) {
  const Message& document = kept.container.document;
  const Texts outputs = mapped(first_executor(document).messages("output_variable"),
                               [](const Message& port) { return port.text("variable_name"); });
  const bool has_no_network = !document.has("network") && model.graph.outputs == model.graph.weights;
  return kept.describes_graph && !model.is_reshaped &&
         (has_no_network || outputs == mapped(model.graph.outputs, &Value::name));
}

// Every reader takes a -1 for the one batch size.
void require_one_free_axis(const Graph& graph) {
  std::set<std::string> symbols;
  for (const Value& input : graph.inputs)
    for (const Dim& size : input.shape()) symbols.merge(size.symbols());
  if (symbols.size() > 1)
    fail(code::needs_shape, "NNP has no free axis but the batch, and the inputs have {}; fix the others with --shape",
         fmt::join(symbols, ", "));
}

// The graph takes the place of the first executor's network, unless something else needs that as it was.
void replace_running_network(Kept& kept, const Model& model) {
  Container& container = kept.container;
  require_one_free_axis(model.graph);
  std::vector<Field>& fields = container.document.fields;
  const Message earlier = first_executor(container.document);
  if (!earlier.fields.empty()) fields.erase(std::ranges::find(fields, "executor", &Field::name));
  const std::string old_name = earlier.text("network_name");
  if (std::ranges::none_of(fields, [&](const Field& user) { return user.message.text("network_name") == old_name; }))
    std::erase_if(
        fields, [&](const Field& field) { return field.name == "network" && field.message.text("name") == old_name; });
  if (!container.document.has("network")) container.parameters.clear();

  UniqueNames network_names;
  for (const Message& network : container.document.messages("network")) network_names.claim(network.text("name"));
  const std::string name = network_names.claim(model.graph.name.empty() ? "network" : model.graph.name);
  GraphWriter writer(model.graph, kept);
  fields.push_back(message_field("network", write_network(writer.network(name))));
  Message executor = writer.executor(name, earlier);
  if (stored_pixels(model.metadata).range == byte_range && !executor.has(no_image_normalization))
    executor.fields.push_back(number_field(no_image_normalization, std::vector{true}));
  add_first_executor(container.document, std::move(executor));
}

}  // namespace

void write(const Model& model, const Path& path, const WriteOptions& options) {
  Kept kept = kept_in(model);
  if (!is_as_read(model, kept)) replace_running_network(kept, model);
  if (options.extension == ".nntxt")
    write_loose_files(kept.container, path, options.params_format);
  else
    write_archive(kept.container, path, options.params_format);
}

}  // namespace nncv::nnp
