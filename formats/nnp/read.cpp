#include "formats/images/pixel_convention.h"
#include "formats/nnp/executors.h"
#include "formats/nnp/nnp.h"
#include "formats/nnp/remainder.h"
#include "graph/walk.h"

namespace nncv::nnp {
namespace {

Dim batch_symbol() { return Dim::symbol("N"); }

Shape with_batch(const Ints& extents) {
  return mapped(extents, [](int64_t extent) { return extent < 0 ? batch_symbol() : Dim(extent); });
}

// Published files leave out the shapes of results, and nnabla declares a 0 where it does not know one.
Type declared_type(const Variable& variable) {
  const bool says_nothing = !variable.shape || variable.shape->empty() || std::ranges::contains(*variable.shape, 0);
  return {DType::float32, says_nothing ? std::nullopt : std::optional(with_batch(*variable.shape))};
}

class GraphReader {
 public:
  GraphReader(Model& model, const Network& network, bool initializes)
      : model_(model), graph_(model.graph), network_(network), initializes_(initializes) {
    for (const Value& weight : graph_.weights) stored_.emplace(weight.name(), weight);
    for (const Variable& variable : network.variables) variables_[variable.name] = &variable;
  }

  void read(const Message& executor) {
    graph_.name = network_.name;
    for (const Message& port : executor.messages("data_variable")) add_input(name_of(port));
    for (const Message& generator : executor.messages("generator_variable")) add_generators(generator);
    for (const NetworkFunction& function : network_.functions) add_function(function);
    for (const Message& port : executor.messages("output_variable")) graph_.outputs.push_back(value(name_of(port)));
    if (graph_.outputs.empty()) fail(code::undefined_value, "the executor \"{}\" has no output", executor.text("name"));

    sort_nodes(graph_);
    prune(graph_);
    report_parameters();
    keep(graph_, batch_);
  }

 private:
  std::string name_of(const Message& port) {
    std::string name = port.text("variable_name");
    if (!variables_.contains(name))
      fail(code::undefined_value, "the executor names the variable \"{}\", which the network \"{}\" lacks", name,
           network_.name);
    if (port.has("data_name")) model_.aliases.try_emplace(port.text("data_name"), name);
    return name;
  }

  void add_input(const std::string& name) {
    if (values_.contains(name)) return;
    const Ints extents = variables_.at(name)->shape.value_or(Ints{});
    const Value input(name, {DType::float32, with_batch(extents)});
    values_[name] = input;
    graph_.inputs.push_back(input);
    const auto free = std::ranges::find(input.shape(), batch_symbol());
    if (!batch_.input && free != input.shape().end()) batch_ = {input, free - input.shape().begin(), batch_.size};
  }

  void add_generators(const Message& generator) {
    for (const Variable& variable : network_.variables) {
      const std::string name = generator.text("variable_name");
      if (variable.rolled_name != name && variable.name != name) continue;
      const Attributes attributes = {{"type", generator.text("type")},
                                     {"multiplier", generator.real("multiplier")},
                                     {"shape", variable.shape.value_or(Ints{})}};
      add_function({variable.name, std::string(generator_op), {}, {variable.name}, attributes});
    }
  }

  void add_function(const NetworkFunction& function) {
    const auto by_name = [&](const std::string& name) { return value(name); };
    Node node{std::string(dialect), function.type, mapped(function.inputs, by_name), mapped(function.outputs, by_name),
              function.arguments};
    node.name = function.name;
    node.origin = {function.type, function.name};
    for (const Value& output : node.outputs)
      if (!written_.insert(output).second || output.is_weight())
        report(code::redefined_value, fmt::format("\"{}\" has a value already", output.name()), node.origin);
    graph_.nodes.push_back(std::move(node));
  }

  Value value(const std::string& name) {
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
    if (!variables_.contains(name)) return values_[name] = Value(name, {DType::float32});
    const Variable& variable = *variables_.at(name);
    return values_[name] = variable.is_parameter ? parameter(variable) : Value(name, declared_type(variable));
  }

  Value parameter(const Variable& variable) {
    const Ints declared = variable.shape.value_or(Ints{});
    if (std::ranges::any_of(declared, [](int64_t extent) { return extent < 0; }))
      fail(code::bad_value, "the parameter \"{}\" is declared with the shape {}", variable.name, declared);
    const auto found = stored_.find(stored_.contains(variable.name) ? variable.name : variable.converted_name);
    if (found != stored_.end() && (!variable.shape || found->second.extents() == declared)) return found->second;
    if (found == stored_.end() && initializes_)
      return graph_.weights.emplace_back(Value::weight(variable.name, initial_values(variable)));
    return model_.unfilled.emplace_back(variable.name, Type{DType::float32, to_shape(declared)});
  }

  // Only those count that the outputs need.
  void report_parameters() {
    const Values needed = free_values(graph_);
    const ValueSet is_needed(needed.begin(), needed.end());
    std::erase_if(model_.unfilled, [&](const Value& value) { return !is_needed.contains(value); });
    Texts missing;
    for (const Value& value : model_.unfilled) {
      if (!stored_.contains(value.name()))
        missing.push_back(value.name());
      else
        report(code::wrong_weights, fmt::format("the parameter \"{}\" is stored with the shape {}, but declared as {}",
                                                value.name(), stored_.at(value.name()).shape(), value.shape()));
    }
    if (missing.empty()) return;
    const std::string more = missing.size() > 1 ? fmt::format(" and {} more", missing.size() - 1) : "";
    report(code::missing_weights,
           fmt::format("no value is stored for the parameter \"{}\"{}; give the values with --params, or ask for "
                       "the initializers' with --init-missing",
                       missing[0], more));
  }

  void report(Code kind, std::string message, Origin origin = {}) {
    model_.diagnostics.emplace_back(Severity::error, kind, std::move(message), std::move(origin));
  }

  Model& model_;
  Graph& graph_;
  const Network& network_;
  bool initializes_;
  Batch batch_{.size = network_.batch_size};
  HashMap<std::string, const Variable*> variables_;
  HashMap<std::string, Value> stored_, values_;
  ValueSet written_;
};

Values weights_from(const Parameters& parameters) {
  Values weights;
  HashMap<std::string, size_t> positions;
  for (const Parameter& parameter : parameters) {
    const auto [entry, is_new] = positions.try_emplace(parameter.name, weights.size());
    if (is_new) weights.emplace_back();
    weights[entry->second] = Value::weight(parameter.name, parameter.tensor);
  }
  return weights;
}

void list_contents(Model& model, const Container& container) {
  for (const Message& network : container.document.messages("network"))
    model.metadata.emplace_back("network",
                                fmt::format("{} ({} functions, batch size {})", network.text("name"),
                                            network.messages("function").size(), network.integer("batch_size")));
  for (const char* kind : {"executor", "optimizer", "monitor"})
    for (const Message& user : container.document.messages(kind))
      model.metadata.emplace_back(kind, fmt::format("{} (network {})", user.text("name"), user.text("network_name")));
  for (const ZipMember& member : container.other_members) model.metadata.emplace_back("member", member.name);
}

void read_settings(Model& model, const Message& executor) {
  if (executor.integer(no_image_normalization) != 0) model.metadata.emplace_back(no_image_normalization, "true");
  const int64_t count = std::max<int64_t>(executor.integer("num_evaluations"), 1);
  const std::string summary = executor.text("repeat_evaluation_type");
  if (count == 1 && summary != "std") return;
  model.metadata.emplace_back("num_evaluations", fmt::format("{} ({})", count, summary.empty() ? "mean" : summary));
  // The last of several is like any one.
  if (summary != "last")
    model.evaluations = {count, summary == "std" ? Evaluations::Summary::deviation : Evaluations::Summary::mean};
}

// A file may hold more than the network needs, or replace only some values. Both at once means that names differ.
void expect_given_to_match(const Container& container, const Graph& graph, const Path& file) {
  const auto is_given = [&](const Value& weight) { return container.given.contains(weight.name()); };
  const Values used = weights_of(graph);
  std::set<std::string> strays = container.given;
  for (const Value& weight : used) strays.erase(weight.name());
  const bool matches_nothing = strays.size() == container.given.size();
  for (const Message& network : container.document.messages("network"))
    for (const Message& variable : network.messages("variable")) strays.erase(variable.text("name"));

  const auto kept = std::ranges::find_if_not(used, is_given);
  if (!matches_nothing && (strays.empty() || kept == used.end())) return;
  const std::string unknown =
      strays.empty() ? "" : fmt::format("; it has \"{}\", which the model lacks", *strays.begin());
  fail(code::wrong_weights, "{} holds {}{}", file.string(),
       matches_nothing ? "no parameter that the network uses" : fmt::format("no \"{}\"", kept->name()), unknown);
}

}  // namespace

Model read(const Bytes& bytes, const Path& path, const ReadOptions& options) {
  Container container = read_container(bytes, path, options.params);
  Message& document = container.document;
  Model model{"nnp"};
  model.diagnostics = container.warnings;
  model.graph.weights = weights_from(container.parameters);
  if (document.has("network")) {
    choose_executor(document, options, model.diagnostics);
    const Message& executor = first_executor(document);
    const Network network = unrolled(read_network(network_of(document, executor)));
    GraphReader(model, network, options.init_missing).read(executor);
    if (!options.params.empty() && model.unfilled.empty())
      expect_given_to_match(container, model.graph, options.params);
    read_settings(model, executor);
  } else if (document.has("executor") || container.parameters.empty()) {
    fail(code::damaged_file, "the file holds no network");
  } else {
    model.graph.outputs = model.graph.weights;
    model.metadata.emplace_back("contents", "parameters without a network");
  }
  list_contents(model, container);
  keep(model, container);
  return model;
}

}  // namespace nncv::nnp
