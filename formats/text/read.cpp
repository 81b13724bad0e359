#include "formats/text/constants.h"
#include "formats/text/text.h"
#include "formats/text/types.h"
#include "formats/text/weights.h"
#include "graph/base/limits.h"
#include "graph/base/numbers.h"
#include "graph/names.h"
#include "graph/walk.h"

namespace nncv::text {
namespace {

/// A value as its line introduces it, and where that is.
struct Declaration {
  Value value;
  Scanner place;
};

bool sees_attribute(Scanner in) {
  if (!in.sees_name()) return false;
  in.name();
  return in.sees("=");
}

/// Reads one graph, which sees the values that those around it have defined so far.
class GraphReader {
 public:
  GraphReader(Scanner& in, StoredWeights& stored, const GraphReader* outer)
      : in_(in), stored_(stored), outer_(outer), depth_(outer == nullptr ? 0 : outer->depth_ + 1) {
    if (depth_ > limits::nesting)
      in.fail_here(fmt::format("blocks are nested more than {} deep", limits::nesting), code::too_large);
  }

  Graph read() {
    graph_.name = in_.name();
    in_.expect("(");
    in_.list(")", [&] { graph_.inputs.push_back(define(declaration(outer_ == nullptr))); });
    in_.expect("{");
    while (!in_.accept("return")) {
      if (in_.accept("weight"))
        graph_.weights.push_back(weight());
      else if (in_.sees_name())
        graph_.nodes.push_back(node());
      else
        in_.fail_expecting(R"(an op, "weight" or "return")");
    }
    in_.list("}", [&] { graph_.outputs.push_back(operand()); });
    std::erase_if(graph_.weights, [](const Value& listed) { return !listed.is_weight(); });
    return std::move(graph_);
  }

 private:
  Declaration declaration(bool needs_type) {
    const Scanner place = in_;
    std::string name = in_.name();
    if (needs_type && !in_.sees(":")) in_.fail_expecting(R"(":" with a type)");
    return {{std::move(name), in_.accept(":") ? read_type(in_) : Type{}}, place};
  }

  Value weight() {
    const auto [declared, place] = declaration(true);
    if (in_.accept("=")) return define({Value::weight(declared.name(), read_elements(in_, declared.type())), place});
    if (!declared.type().is_fixed())
      place.fail_here(fmt::format("a weight is a tensor of a fixed shape, not {}", declared.type()));
    return define({stored_.fill(declared), place});
  }

  Node node() {
    Node node{std::string(core_dialect), ""};
    std::vector<Declaration> results;
    if (!sees_call(in_)) {
      do results.push_back(declaration(false));
      while (in_.accept(","));
      in_.expect("=");
    }
    node.op = in_.name();
    in_.expect("(");
    in_.list(")", [&] { argument(node); });
    while (in_.accept("block")) block(node);

    node.captures = captures_of(node.subgraphs);
    node.outputs = mapped(results, [&](const Declaration& result) { return define(result); });
    node.origin = {node.op, results.empty() ? "" : node.outputs[0].name()};
    return node;
  }

  static bool sees_call(Scanner in) {
    in.name();
    return in.sees("(");
  }

  void argument(Node& node) {
    if (!sees_attribute(in_)) return node.inputs.push_back(in_.accept("_") ? Value() : operand());
    const Scanner place = in_;
    std::string name = in_.name();
    if (find_attribute(node.attributes, name) != nullptr)
      place.fail_here(fmt::format("the attribute {} is given twice", quoted_text(name)));
    in_.expect("=");
    node.attributes.emplace_back(std::move(name), read_attribute(in_));
  }

  void block(Node& node) {
    const Scanner place = in_;
    const auto graph = std::make_shared<const Graph>(GraphReader(in_, stored_, this).read());
    if (std::ranges::contains(node.subgraphs, graph->name, &Subgraph::name))
      place.fail_here(fmt::format("the block {} is given twice", quoted_text(graph->name)));
    node.subgraphs.emplace_back(graph->name, graph);
  }

  Value operand() {
    if (auto constant = read_operand(in_)) return Value::weight("", *std::move(constant));
    const Scanner place = in_;
    const std::string name = in_.name();
    Value value = find(name);
    if (!value) place.fail_here(fmt::format("nothing above defines {}", quoted_text(name)), code::undefined_value);
    return value;
  }

  Value define(const Declaration& declared) {
    const std::string& name = declared.value.name();
    if (name.empty()) declared.place.fail_here("a value's name cannot be empty");
    if (find(name))
      declared.place.fail_here(fmt::format("{} is defined twice", quoted_text(name)), code::redefined_value);
    return values_[name] = declared.value;
  }

  [[nodiscard]] Value find(const std::string& name) const {
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
    return outer_ == nullptr ? Value() : outer_->find(name);
  }

  Scanner& in_;
  StoredWeights& stored_;
  const GraphReader* outer_;
  int depth_;
  Graph graph_;
  HashMap<std::string, Value> values_;
};

void read_version(Scanner& in) {
  in.expect("nncv");
  const Scanner place = in;
  const int64_t version = parse_number<int64_t>(in.number()).value_or(0);
  if (version < 1) place.fail_expecting("a version from 1");
  if (version > newest_version)
    fail(code::unsupported, "the file is of version {}, and this nncv reads up to {}; it needs a newer nncv", version,
         newest_version);
}

// The weight is only a name until the graph has been read.
OptionalInput read_optional_input(Scanner& in) {
  const Value named(in.name(), {});
  in.expect(":");
  return {named, read_type(in)};
}

void find_defaults(Model& model) {
  const Values weights = concat(model.graph.weights, model.unfilled);
  for (OptionalInput& input : model.optional_inputs) {
    const auto weight = std::ranges::find(weights, input.weight.name(), &Value::name);
    if (weight == weights.end())
      fail(code::undefined_value, "no weight gives the optional input {} its default",
           quoted_text(input.weight.name()));
    input.weight = *weight;
  }
  std::erase_if(model.optional_inputs, [](const OptionalInput& input) { return !input.weight.is_weight(); });
}

std::pair<std::string, std::string> read_pair(Scanner& in) {
  std::string key = in.name();
  in.expect("=");
  return {std::move(key), in.name()};
}

void read_facts(Scanner& in, Model& model) {
  while (!in.accept("graph")) {
    if (in.accept("ops"))
      fail(code::unsupported,
           "this listing has the ops of {}, and is only for reading; `nncv convert` writes a .nncv file", in.name());
    if (in.accept("about"))
      model.metadata.push_back(read_pair(in));
    else if (in.accept("alias"))
      model.aliases.insert(read_pair(in));
    else if (in.accept("symbol"))
      model.symbol_spellings.insert(read_pair(in));
    else if (in.accept("optional"))
      model.optional_inputs.push_back(read_optional_input(in));
    else
      in.fail_expecting("\"graph\"");
  }
}

void attach(const Metadata& notes, Origin& origin) {
  Metadata others;
  for (const auto& note : notes) {
    if (note.first == "name")
      origin = {origin.op, note.second, true};
    else
      others.push_back(note);
  }
  if (!others.empty()) origin.notes = std::make_shared<const Metadata>(std::move(others));
}

// A note on something that has been edited out is dropped with it.
void read_notes(Scanner& in, Model& model) {
  std::map<std::string, Metadata> on_nodes;
  const auto subject = [&]() -> Metadata& {
    if (in.accept("model")) return model.notes;
    if (in.accept("graph")) return model.graph.notes;
    if (in.accept("value")) return model.value_notes[in.name()];
    if (!in.accept("node")) in.fail_expecting(R"("model", "graph", "value" or "node")");
    return on_nodes[in.name()];
  };
  while (in.accept("note")) {
    Metadata& notes = subject();
    notes.push_back(read_pair(in));
  }

  model.has_external_data = std::erase(model.notes, Metadata::value_type(external_data_key, "yes")) > 0;
  if (on_nodes.empty()) return;
  change_each_graph(model.graph, [&](Graph& graph) {
    for (Node& node : graph.nodes)
      if (const auto found = on_nodes.find(node.origin.node); found != on_nodes.end())
        attach(found->second, node.origin);
  });
}

// An input's "?" is a free axis like any other, so it gets a symbol that no other axis has.
void name_free_axes(const Values& inputs) {
  SymbolNames symbols;
  Values tensors = inputs;
  std::erase_if(tensors, [](const Value& input) { return !input.type().is_tensor() || !input.has_shape(); });
  for (const Value& input : tensors)
    for (const Dim& size : input.shape())
      for (const std::string& symbol : size.symbols()) symbols.stored(symbol);
  for (const Value& input : tensors) {
    Shape shape = input.shape();
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis)
      if (shape[axis].depends_on_data())
        shape[axis] = symbols.unnamed(input.name(), axis, axis == 0 && input == inputs[0]);
    input.set_type(input.type().with_shape(shape));
  }
}

}  // namespace

bool recognizes(std::string_view bytes) { return Scanner(bytes).next_word() == "nncv"; }

Model read(const Bytes& bytes, const Path& path, const ReadOptions& options) {
  Scanner in(bytes.view);
  Model model{std::string(format)};
  StoredWeights stored(options.params.empty() ? weights_file(path) : options.params, model);
  read_version(in);
  read_facts(in, model);
  model.graph = GraphReader(in, stored, nullptr).read();
  read_notes(in, model);
  if (!in.at_end()) in.fail_expecting("the end of the file");
  name_free_axes(model.graph.inputs);
  find_defaults(model);
  if (!options.params.empty() && !stored.is_used())
    fail(code::wrong_weights, "the text holds all its weights, so {} would go unused", options.params.string());
  return model;
}

}  // namespace nncv::text
