// A net does not tell its inputs from its weights, nor give their types.
#include "formats/caffe2/inputs.h"

#include <nlohmann/json.hpp>

#include "formats/io/json_text.h"
#include "graph/names.h"
#include "graph/walk.h"

namespace nncv::caffe2 {
namespace {

enum class Role : char {
  data = 'x',
  weight = 'w',
  spread = 's',
  indices = 'i',
  lengths = 'n',
  pixels = 'p',
  condition = 'c'
};

// What each operand of an op usually is, as a letter of `Role`.
const std::map<std::string, std::string_view> operand_roles = {
    {"AffineChannel", "xww"},
    {"BatchGather", "xi"},
    {"BRGNCHWCToPackedInt8BGRAStylizerDeprocess", "xw"},
    {"Conv", "xww"},
    {"ConvTranspose", "xww"},
    {"ElementwiseLinear", "xww"},
    {"FC", "xww"},
    {"FCTransposed", "xww"},
    {"Gather", "xi"},
    {"GroupNorm", "xww"},
    {"If", "c"},
    {"InstanceNorm", "xww"},
    {"LayerNorm", "xww"},
    {"LengthsMean", "xn"},
    {"LengthsSum", "xn"},
    {"LengthsWeightedSum", "xxn"},
    {"PackedInt8BGRANHWCToNCHWCStylizerPreprocess", "pw"},
    {"PRelu", "xw"},
    {"Reshape", "xi"},
    {"SparseLengthsMean", "win"},
    {"SparseLengthsSum", "win"},
    {"SparseLengthsWeightedSum", "wxin"},
    {"SpatialBN", "xwwww"},
    {"Split", "xn"},
    {"Where", "c"},
};

ValueMap<Role> roles_in(const Graph& graph) {
  ValueMap<Role> roles;
  for_each_node(graph, [&](const Node& node) {
    std::string_view letters = operand_roles.contains(node.op) ? operand_roles.at(node.op) : "";
    if (letters.empty() && find_attribute(node.attributes, "broadcast") != nullptr) letters = "xs";
    for (size_t k = 0; k < std::min(letters.size(), node.inputs.size()); ++k)
      roles.emplace(node.inputs[k], Role{letters[k]});
  });
  return roles;
}

DType usual_dtype(Role role) {
  switch (role) {
    case Role::indices: return DType::int64;
    case Role::lengths: return DType::int32;
    case Role::pixels: return DType::uint8;
    case Role::condition: return DType::boolean;
    default: return DType::float32;
  }
}

// As in {"data": [1, [1, 3, 227, 227]]}: the element type's number, and the sizes.
std::vector<std::pair<std::string, Type>> read_value_info(const Path& path) try {
  std::vector<std::pair<std::string, Type>> inputs;
  SymbolNames symbols;
  const auto file = nlohmann::json::parse(map_file(path).view).get<std::map<std::string, std::pair<int64_t, Ints>>>();
  for (const auto& [name, entry] : file) {
    Shape shape = to_shape(entry.second);
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis)
      if (entry.second[axis] < 0) shape[axis] = symbols.unnamed(name, axis, axis == 0);
    inputs.emplace_back(name, Type{element_type_numbered(entry.first), shape});
  }
  return inputs;
} catch (const nlohmann::json::exception& error) {
  fail(code::syntax, R"({} must be like {{"data": [1, [1, 3, 224, 224]]}}: {})", path.filename().string(),
       json_fault(error));
}

// Exporters fill an input with a single zero, so that the net can be created before it is fed.
Texts placeholders_in(const Graph& graph) {
  ValueSet zeros;
  for (const Value& weight : graph.weights)
    if (const Tensor& tensor = *weight.known();
        tensor.count() == 1 && tensor.dtype() != DType::string && tensor.real() == 0)
      zeros.insert(weight);
  Texts names;
  for (const Node& node : graph.nodes) {
    const AttributeReader arguments(node.attributes);
    if (node.op == "ConstantFill" && node.inputs.empty() && product(arguments.integers("shape", {})) <= 1)
      zeros.insert(node.outputs.begin(), node.outputs.end());
    if (zeros.contains(node.input(0))) names.push_back(node.inputs[0].name());
  }
  return names;
}

void replace_reads(Graph& graph, const Value& old, const Value& value) {
  std::ranges::replace(graph.outputs, old, value);
  for (Node& node : graph.nodes) {
    std::ranges::replace(node.inputs, old, value);
    for (Subgraph& subgraph : node.subgraphs) {
      Graph changed = *subgraph.graph;
      replace_reads(changed, old, value);
      subgraph.graph = std::make_shared<Graph>(std::move(changed));
    }
    node.captures = captures_of(node.subgraphs);
  }
}

}  // namespace

Value expose_input(Model& model, const std::string& name) {
  Graph& graph = model.graph;
  Values candidates = concat(concat(graph.inputs, graph.weights), model.unfilled);
  for (const Node& node : graph.nodes)
    if (node.inputs.empty() && node.outputs.size() == 1) candidates.push_back(node.outputs[0]);
  const auto found = std::ranges::find(candidates, name, &Value::name);
  if (found == candidates.end()) return {};
  if (std::ranges::contains(graph.inputs, *found)) return *found;

  // A dummy is nearly always float32, whatever it stands for.
  const bool tells_dtype = found->is_weight() && found->dtype() != DType::float32;
  Value input(name, {tells_dtype ? found->dtype() : usual_dtype(roles_in(graph)[*found])});
  std::erase(graph.weights, *found);
  std::erase(model.unfilled, *found);
  std::erase_if(graph.nodes, [&](const Node& node) { return std::ranges::contains(node.outputs, *found); });
  replace_reads(graph, *found, input);
  graph.inputs.push_back(input);
  if (model.unfilled.empty())
    std::erase_if(model.diagnostics, [](const Diagnostic& fault) { return fault.code == code::missing_weights; });
  return input;
}

void find_inputs(Model& model, const Values& unwritten, const Path& value_info, bool has_init_net) {
  const bool is_described = std::filesystem::is_regular_file(value_info);
  ValueMap<Role> roles = roles_in(model.graph);
  const auto is_weight = [&](const Value& blob) { return roles[blob] == Role::weight; };
  const bool lacks_weights = !has_init_net && std::ranges::any_of(unwritten, is_weight);
  for (const Value& blob : unwritten) {
    blob.set_type({usual_dtype(roles[blob])});
    // What is spread over the channels is a weight in a net that has others.
    const bool is_missing = lacks_weights && (is_described || is_weight(blob) || roles[blob] == Role::spread);
    (is_missing ? model.unfilled : model.graph.inputs).push_back(blob);
  }
  if (is_described)
    for (const auto& [name, type] : read_value_info(value_info))
      if (const Value input = expose_input(model, name)) input.set_type(type);
  if (model.graph.inputs.empty())
    for (const std::string& name : placeholders_in(model.graph)) expose_input(model, name);
}

}  // namespace nncv::caffe2
