#include "formats/caffe2/inputs.h"
#include "formats/caffe2/net.h"
#include "graph/walk.h"

namespace nncv::caffe2 {
namespace {

// In an init net, these stand for weights that training has yet to make.
const std::set<std::string> random_fills = {"GaussianFill", "MSRAFill", "UniformFill", "XavierFill"};
// These ops' further outputs serve their gradients, and are no results.
const std::set<std::string> ops_with_by_products = {"Concat",    "DepthConcat", "Dropout", "GroupNorm", "InstanceNorm",
                                                    "LayerNorm", "LRN",         "Reshape", "SpatialBN"};

/// Follows what each blob holds while nets run, one after another.
class Workspace {
 public:
  explicit Workspace(Texts external_inputs) : external_inputs_(std::move(external_inputs)) {}

  std::vector<Node> run(const Net& net, bool is_init_net) {
    std::vector<Node> nodes = nodes_of(net, is_init_net);
    for (const auto& [name, values] : std::exchange(writes_, {}))
      for (size_t k = 1; k < values.size(); ++k) values[k - 1].set_name(fmt::format("{}@{}", name, k));
    return nodes;
  }

  /// A value that nothing defines, if there is no such blob.
  Value result(const std::string& name) { return exists(name) ? read(name) : Value(name, {}); }

  /// The blobs that were read before any op wrote them, and those that were filled at random.
  Values unwritten, untrained;

 private:
  using Blobs = std::map<std::string, Value>;

  [[nodiscard]] bool exists(const std::string& name) const {
    return blobs_.contains(name) || given_.contains(name) || std::ranges::contains(external_inputs_, name);
  }

  Value read(const std::string& name) {
    if (blobs_.contains(name)) return blobs_.at(name);
    if (!given_.contains(name)) given_[name] = unwritten.emplace_back(name, Type{});
    return given_.at(name);
  }

  Value write(const std::string& name) { return store(Value(name, {})); }

  Value store(const Value& value) {
    writes_[value.name()].push_back(value);
    return blobs_[value.name()] = value;
  }

  std::vector<Node> nodes_of(const Net& net, bool is_init_net) {
    std::vector<Node> nodes;
    for (const Op& op : net.ops) {
      if (op.given)
        store(Value::weight(op.outputs[0], *op.given));
      else if (is_init_net && random_fills.contains(op.type) && op.outputs.size() == 1)
        untrained.push_back(store(Value(op.outputs[0], type_of_fill(op))));
      else
        nodes.push_back(node_of(op));
    }
    return nodes;
  }

  static Type type_of_fill(const Op& op) {
    if (!op.inputs.empty()) return {DType::float32};
    return type_of(Tensor::deferred(DType::float32, AttributeReader(op.arguments).integers("shape", {}), {}));
  }

  Node node_of(const Op& op) {
    Node node{.dialect = std::string(dialect), .op = op.type, .attributes = op.arguments, .name = op.name};
    node.origin = {op.type, op.name.empty() && !op.outputs.empty() ? op.outputs[0] : op.name};
    for (const std::string& name : op.inputs) node.inputs.push_back(read(name));
    const Texts outputs = op.nets.empty() ? op.outputs : add_subgraphs(op, node);
    for (const std::string& name : outputs) node.outputs.push_back(write(name));
    return node;
  }

  // An inner net writes to the same blobs as the outer one, whichever its op lists. Returns those that the op gives:
  // all that hold a value whichever net runs. An If with no else_net may run none.
  Texts add_subgraphs(const Op& op, Node& node) {
    auto nets = op.nets;
    if (op.type == "If" && nets.size() == 1) nets.emplace_back("else_net", Net{});
    const Blobs before = blobs_;
    std::vector<Graph> graphs;
    std::vector<Blobs> afterwards;
    std::map<std::string, size_t> writers;
    for (const auto& [name, net] : nets) {
      graphs.push_back({.name = name, .nodes = nodes_of(net, false)});
      afterwards.push_back(std::exchange(blobs_, before));
      for (const auto& [blob, value] : afterwards.back())
        if (!before.contains(blob) || before.at(blob) != value) ++writers[blob];
    }
    Texts outputs;
    for (const auto& [blob, count] : writers) {
      if (count == nets.size() || exists(blob))
        outputs.push_back(blob);
      else
        blobs_[blob] = Value(blob, {});
    }
    for (size_t k = 0; k < nets.size(); ++k) {
      for (const std::string& blob : outputs)
        graphs[k].outputs.push_back(afterwards[k].contains(blob) ? afterwards[k].at(blob) : read(blob));
      node.subgraphs.emplace_back(nets[k].name, std::make_shared<Graph>(std::move(graphs[k])));
    }
    node.captures = captures_of(node.subgraphs);
    return outputs;
  }

  Texts external_inputs_;
  Blobs blobs_, given_;
  std::map<std::string, Values> writes_;
};

// For a net that names no outputs: the last writes that no op reads.
Values unread_results(const std::vector<Node>& nodes, Workspace& workspace) {
  Values results;
  for (const Node& node : nodes) {
    for (const Value& value : node.reads()) std::erase(results, value);
    results = concat(results, ops_with_by_products.contains(node.op) ? first(node.outputs, 1) : node.outputs);
  }
  std::erase_if(results, [&](const Value& value) { return workspace.result(value.name()) != value; });
  return results;
}

// An init net often makes more than the predict net needs, such as queues and a solver's state.
std::vector<Node> needed_nodes(std::vector<Node> init_nodes, const Graph& predict) {
  Graph init{.outputs = free_values(predict), .nodes = std::move(init_nodes)};
  prune(init);
  return concat(init.nodes, predict.nodes);
}

Net read_init_net(const std::optional<Path>& path) {
  const bool is_empty = !path || (std::filesystem::is_regular_file(*path) && std::filesystem::is_empty(*path));
  return is_empty ? Net{} : parse_net(map_file(*path), path->filename());
}

Diagnostic missing_weights(const Model& model, const std::optional<Path>& init_net) {
  const std::string message =
      init_net ? fmt::format("the net is untrained: {} fills {} weights at random, such as \"{}\"",
                             init_net->filename().string(), model.unfilled.size(), model.unfilled[0].name())
               : "the weights are missing: no init net lies beside the predict net; name it with --params";
  return {Severity::error, code::missing_weights, message};
}

}  // namespace

Model read(const Bytes& bytes, const Path& path, const ReadOptions& options) {
  const Net net = parse_net(bytes, path.filename());
  const std::optional<Path> init_net = options.params.empty() ? find_init_net(path) : options.params;
  Workspace workspace(net.external_inputs);
  const Net init = read_init_net(init_net);
  std::vector<Node> init_nodes = workspace.run(init, true);

  Model model{"caffe2", {.name = net.name, .nodes = workspace.run(net, false)}};
  Graph& graph = model.graph;
  for (const std::string& name : net.external_outputs) graph.outputs.push_back(workspace.result(name));
  if (graph.outputs.empty()) graph.outputs = unread_results(graph.nodes, workspace);
  if (graph.outputs.empty())
    fail(code::unknown_format, "the net computes nothing; if it is an init net, give its predict net");
  const size_t own_nodes = graph.nodes.size();
  graph.nodes = needed_nodes(std::move(init_nodes), graph);
  graph.weights = weights_of(graph);

  const Values needed = free_values(graph);
  const ValueSet is_needed(needed.begin(), needed.end());
  const auto is_unused = [&](const Value& blob) { return !is_needed.contains(blob); };
  std::erase_if(workspace.unwritten, is_unused);
  std::erase_if(workspace.untrained, is_unused);
  model.unfilled = workspace.untrained;
  const bool uses_init_net = !graph.weights.empty() || !model.unfilled.empty() || graph.nodes.size() > own_nodes;
  if (!options.params.empty() && !init.ops.empty() && !uses_init_net)
    fail(code::wrong_weights, "{} fills no blob that the net reads", options.params.string());
  find_inputs(model, workspace.unwritten, path.parent_path() / "value_info.json", init_net.has_value());
  std::ranges::stable_sort(graph.inputs, {}, [&](const Value& input) {
    return std::ranges::find(net.external_inputs, input.name()) - net.external_inputs.begin();
  });
  if (!model.unfilled.empty()) model.diagnostics.push_back(missing_weights(model, init_net));
  return model;
}

}  // namespace nncv::caffe2
