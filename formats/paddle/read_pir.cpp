#include <nlohmann/json.hpp>
#include <ranges>

#include "formats/io/json_text.h"
#include "formats/paddle/pir.h"
#include "formats/paddle/variables.h"
#include "graph/base/limits.h"
#include "graph/walk.h"

namespace nncv::pir {
namespace {

using Json = nlohmann::json;

constexpr int64_t newest_version = 4;

std::string tag_of(const Json& item) { return item.at("#"); }

Type type_of(const Json& stored) {
  const std::string tag = tag_of(stored);
  if (tag != "0.t_dtensor" && tag != "1.t_dense_tensor_array") return {};
  Type type;
  for (const paddle::ElementType& element : paddle::element_types())
    if (tag_of(stored.at("D").at(0)) == fmt::format("0.t_{}", element.pir_name)) type.dtype = element.dtype;
  if (tag != "0.t_dtensor") return {type.dtype, std::nullopt, Container::sequence};
  return type.with_shape(paddle::declared_shape(stored.at("D").at(1).get<Ints>()));
}

int64_t dtype_number(const std::string& name) {
  const auto found = std::ranges::find(paddle::element_types(), dtype_named(name), &paddle::ElementType::dtype);
  return found == paddle::element_types().end() ? -1 : found->number;
}

// An attribute's value without its tags. What is not finite is stored as a word.
Json untagged(const Json& stored) {
  if (stored.contains("VD")) return std::strtod(stored.at("VD").get<std::string>().c_str(), nullptr);
  const std::string tag = tag_of(stored);
  Json value = stored.value("D", Json());
  if (tag == "0.a_array") return mapped(value, untagged);
  if (tag == "1.a_dtype") return dtype_number(value);
  if (tag == "1.a_scalar") value = Json(value.at(1));
  if (tag == "0.a_f32") return value.get<float>();
  return value.is_boolean() ? Json(value.get<bool>() ? 1 : 0) : value;
}

Attribute read_attribute(const Json& stored) {
  const std::string name = stored.at("N");
  const Json value = untagged(stored.at("AT"));
  if (value.is_number_integer()) return {name, value.get<int64_t>()};
  if (value.is_number()) return {name, value.get<double>()};
  if (value.is_string()) return {name, value.get<std::string>()};
  const auto all_are = [&](auto is) {
    return value.is_array() && std::all_of(value.begin(), value.end(), std::mem_fn(is));
  };
  if (all_are(&Json::is_number_integer)) return {name, value.get<Ints>()};
  if (all_are(&Json::is_number)) return {name, value.get<Reals>()};
  if (all_are(&Json::is_string)) return {name, value.get<Texts>()};
  return {name, value.dump()};
}

std::string parameter_name(const Json& op) { return op.at("A").at(3); }

// A parameter's first flag says whether it is saved. An RNN's random state may not be.
bool is_saved(const Json& op) { return !op.contains("OA") || op.at("OA").at(0) != 0; }

Json& only_block(Json& region) {
  if (region.at("blocks").size() != 1) fail(code::unsupported, "a region with several blocks is not supported");
  return region.at("blocks").at(0);
}

std::map<std::string, Type> parameters_of(const Json& block) {
  std::map<std::string, Type> parameters;
  for (const Json& op : block.at("ops"))
    if (tag_of(op) == "p" && is_saved(op)) parameters[parameter_name(op)] = type_of(op.at("O").at("TT"));
  return parameters;
}

class BlockReader {
 public:
  explicit BlockReader(std::map<std::string, Value> weights) : weights_(std::move(weights)) {}

  // Takes the ops out of the block, so that the graph grows in the memory that they leave.
  Graph read(Json& block) {
    Graph graph{fmt::format("block{}", block_count_++)};
    for (const Json& argument : block.at("args")) graph.inputs.push_back(define(argument.at("#"), argument.at("TT")));
    graph.nodes.reserve(block.at("ops").size());
    Json others = Json::array();
    std::multimap<int64_t, Value> fetches;
    for (size_t position = 0; position < block.at("ops").size(); ++position) {
      Json op = std::move(block.at("ops").at(position));
      if (!read_op(op, graph, fetches)) others.emplace_back(op)["position"] = position;
    }
    std::ranges::copy(std::views::values(fetches), std::back_inserter(graph.outputs));
    Json remainder = without(block, "ops");
    remainder["ops"] = others;
    graph.remainder = remainder.dump();
    return graph;
  }

 private:
  // Says whether the op became a node.
  bool read_op(Json& op, Graph& graph, std::multimap<int64_t, Value>& fetches) {
    if (tag_of(op) == "p") {
      const std::string name = parameter_name(op);
      if (is_saved(op) && !weights_.contains(name))
        fail(code::unsupported, "a parameter inside a region is not supported");
      values_[op.at("O").at("%")] = is_saved(op) ? weights_.at(name) : Value(name, type_of(op.at("O").at("TT")));
      return false;
    }
    Node node = read_node(op, graph.name);
    const AttributeReader attributes(node.attributes);
    if (node.dialect == "cf" && node.op == "yield") {
      graph.outputs = node.inputs;
      return false;
    }
    if (node.dialect == "pd_op" && (node.op == "data" || node.op == "feed" || node.op == "fetch")) {
      if (node.outputs.size() != 1 || !node.outputs[0])
        fail(code::damaged_file, "a {} op must have one result", node.op);
      node.outputs[0].set_name(attributes.text("name"));
      if (node.op != "fetch") {
        graph.inputs.push_back(node.outputs[0]);
        return false;
      }
      fetches.emplace(attributes.integer("col"), node.outputs[0]);
    }
    graph.nodes.push_back(std::move(node));
    return true;
  }

  Node read_node(Json& op, const std::string& block) {
    static const std::map<std::string, std::string> dialects = {
        {"0", "builtin"}, {"1", "pd_op"}, {"2", "cf"}, {"3", "custom_op"}, {"4", "pd_dist"}};
    const std::string tag = tag_of(op), prefix = tag.substr(0, tag.find('.'));
    Node node{dialects.contains(prefix) ? dialects.at(prefix) : prefix, tag.substr(tag.find('.') + 1)};
    for (const Json& operand : op.at("I")) node.inputs.push_back(find(operand.at("%")));
    for (const Json& result : op.at("O")) node.outputs.push_back(define(result.at("%"), result.at("TT")));
    for (const Json& attribute : op.at("A")) node.attributes.push_back(read_attribute(attribute));
    node.origin = {node.op,
                   block + "/" + (node.outputs.empty() || !node.outputs[0] ? node.op : node.outputs[0].name())};
    if (op.contains("regions"))
      for (Json& region : op.at("regions"))
        node.subgraphs.emplace_back(fmt::format("region{}", node.subgraphs.size()),
                                    std::make_shared<Graph>(read(only_block(region))));
    node.captures = captures_of(node.subgraphs);
    node.remainder = without(op, "regions").dump();
    return node;
  }

  Value define(int64_t id, const Json& type) {
    if (id == 0) return {};
    const auto [entry, is_new] = values_.try_emplace(id, fmt::format("%{}", id), type_of(type));
    if (!is_new) fail(code::redefined_value, "\"%{}\" is defined twice", id);
    return entry->second;
  }

  // An id that nothing defines gets a value that nothing writes, and lowering reports it with the node that needs it.
  [[nodiscard]] Value find(int64_t id) const {
    if (id == 0) return {};
    return values_.contains(id) ? values_.at(id) : Value(fmt::format("%{}", id), {});
  }

  static Json without(const Json& object, std::string_view key) {
    Json rest = Json::object();
    for (const auto& item : object.items())
      if (item.key() != key) rest[item.key()] = item.value();
    return rest;
  }

  std::map<std::string, Value> weights_;
  HashMap<int64_t, Value> values_;
  int block_count_ = 0;
};

// Parsing needs no stack, but copying does. The parser's own callback takes quadratic time in a long list.
void expect_shallow(const Json& item, int depth = 0) {
  if (depth > limits::json_nesting) fail(code::too_large, "the JSON is nested more than {} deep", limits::json_nesting);
  if (item.is_structured())
    for (const Json& inner : item) expect_shallow(inner, depth + 1);
}

}  // namespace

// What batch_norm_ changes is its statistics, and only in training.
bool works_in_place(const Node& node) {
  const auto holds_one = [](const Subgraph& region) {
    return std::ranges::any_of(region.graph->nodes, works_in_place);
  };
  const bool changes_operand = (node.op.ends_with('_') && node.op != "batch_norm_") || node.op == "array_pop";
  return node.dialect == "pd_op" && (changes_operand || std::ranges::any_of(node.subgraphs, holds_one));
}

bool recognizes(std::string_view bytes) {
  const size_t start = bytes.find_first_not_of("\xef\xbb\xbf \t\r\n");
  return start != std::string_view::npos && bytes[start] == '{' && bytes.contains("\"base_code\"");
}

Model read(const Bytes& bytes, const Path& path, const ReadOptions& options) try {
  Json file = Json::parse(bytes.view);
  expect_shallow(file);
  const int64_t version = file.at("base_code").at("version");
  if (version > newest_version)
    fail(code::unsupported, "PIR version {} is newer than {}, the newest that is supported", version, newest_version);
  Json& block = only_block(file.at("program").at("regions").at(0));

  Model model{"pir"};
  Graph main = BlockReader(paddle::load_weights(model, parameters_of(block), path, options)).read(block);
  main.weights = std::move(model.graph.weights);
  model.graph = std::move(main);
  paddle::name_free_axes(model.graph.inputs);
  model.versions["pd_op"] = version;
  model.remainder = file.at("base_code").dump();
  return model;
} catch (const Json::exception& error) {
  fail(code::damaged_file, "the file begins like a PIR program, but is cut off or damaged: {}", json_fault(error));
}

}  // namespace nncv::pir
