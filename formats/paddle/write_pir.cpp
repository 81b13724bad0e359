#include <nlohmann/json.hpp>

#include "formats/paddle/training.h"
#include "formats/paddle/write.h"
#include "graph/base/tables.h"

namespace nncv::pir {
namespace {

using Json = nlohmann::json;
using paddle::AttributeType;

// Every Paddle 3 reads the first version.
constexpr int written_version = 1;

Json tagged(const std::string& tag, const Json& data) { return {{"#", tag}, {"D", data}}; }
Json named(const std::string& name, const Json& value) { return {{"N", name}, {"AT", value}}; }

Json real(const std::string& tag, double value) {
  if (std::isfinite(value)) return tagged(tag, value);
  if (std::isnan(value)) return {{"#", tag}, {"VD", "NaN"}};
  return {{"#", tag}, {"VD", value > 0 ? "INF" : "-INF"}};
}

Json array(const std::string& tag, const auto& items) {
  return tagged("0.a_array", mapped(items, [&](const auto& item) { return tagged(tag, item); }));
}

Json flags(const std::string& name, const Ints& truths) {
  return named(name, tagged("0.a_array", mapped(truths, [](int64_t truth) { return tagged("0.a_bool", truth != 0); })));
}

Json stored_form(const Attribute& attribute) {
  if (attribute.name == "place") return tagged("1.a_place", Json::array({attribute.as<int64_t>(), 0, ""}));
  if (attribute.name == "shape") return tagged("1.a_intarray", attribute.as<Ints>());
  if (attribute.name == "dtype")
    return tagged("1.a_dtype", name_of(paddle::element_type_numbered(attribute.as<int64_t>())));
  switch (static_cast<AttributeType>(attribute.stored_type)) {
    case AttributeType::boolean: return tagged("0.a_bool", attribute.as<int64_t>() != 0);
    case AttributeType::int32: return tagged("0.a_i32", attribute.as<int64_t>());
    case AttributeType::int64: return tagged("0.a_i64", attribute.as<int64_t>());
    case AttributeType::float32: return real("0.a_f32", attribute.as<double>());
    case AttributeType::float64: return real("0.a_f64", attribute.as<double>());
    case AttributeType::int32s: return array("0.a_i32", attribute.as<Ints>());
    case AttributeType::int64s: return array("0.a_i64", attribute.as<Ints>());
    case AttributeType::float32s: return array("0.a_f32", attribute.as<Reals>());
    default: return tagged("0.a_str", attribute.as<std::string>());
  }
}

Json tensor_type(const Value& value) {
  const Json element = {{"#", fmt::format("0.t_{}", paddle::element_type_of(value.dtype()).pir_name)}};
  return tagged("0.t_dtensor", Json::array({element, paddle::declared_dims(value.type()), "NCHW", Json::array(), 0}));
}

Attribute text(const std::string& name, const std::string& content) {
  Attribute attribute(name, content);
  attribute.stored_type = std::to_underlying(AttributeType::text);
  return attribute;
}

Node data_op(const Value& input) {
  const Attributes attributes = {text("name", input.name()),
                                 {"shape", paddle::declared_dims(input.type())},
                                 {"dtype", paddle::element_type_of(input.dtype()).number},
                                 {"place", 0}};
  return {"pd_op", "data", {}, {input}, attributes};
}

// Gives the results of an op that was read the shapes that its values have now.
void redeclare(Json& op, const Values& results) {
  for (size_t k = 0; k < results.size(); ++k)
    if (results[k] && results[k].type().is_tensor() && results[k].has_shape())
      op["O"][k]["TT"] = tensor_type(results[k]);
}

void redeclare_input(Json& op, const Graph& graph) {
  for (const Value& input : graph.inputs) {
    if (op["#"] != "1.data" || !std::ranges::contains(op["A"], named("name", tagged("0.a_str", input.name()))))
      continue;
    redeclare(op, {input});
    for (Json& attribute : op["A"])
      if (attribute["N"] == "shape") attribute["AT"]["D"] = paddle::declared_dims(input.type());
  }
}

class RegionWriter {
 public:
  explicit RegionWriter(const Model& model) : model_(model) {}

  Json region(const Graph& graph) {
    const int number = region_count_++;
    const Json block = graph.remainder.empty() ? new_block(graph, number) : restored_block(graph);
    return {{"#", fmt::format("region_{}", number)}, {"blocks", Json::array({block})}};
  }

 private:
  Json with_regions(Json op, const Node& node) {
    for (const Subgraph& subgraph : node.subgraphs) op["regions"].push_back(region(*subgraph.graph));
    return op;
  }

  Json restored_block(const Graph& graph) {
    Json block = Json::parse(graph.remainder), ops = Json::array();
    auto node = graph.nodes.begin();
    const auto add_nodes_before = [&](size_t position) {
      for (; node != graph.nodes.end() && ops.size() < position; ++node) {
        ops.push_back(with_regions(Json::parse(node->remainder), *node));
        if (model_.is_reshaped) redeclare(ops.back(), node->outputs);
      }
    };
    for (Json& op : block["ops"]) {
      add_nodes_before(op["position"]);
      op.erase("position");
      if (model_.is_reshaped) redeclare_input(op, graph);
      ops.push_back(std::move(op));
    }
    add_nodes_before(SIZE_MAX);
    block["ops"] = std::move(ops);
    return block;
  }

  Json new_block(const Graph& graph, int number) {
    const bool is_main = number == 0;
    Json arguments = Json::array(), ops = Json::array();
    for (const Value& weight : graph.weights) ops.push_back(parameter(weight));
    for (const Value& input : graph.inputs) {
      if (is_main)
        ops.push_back(new_op(data_op(input)));
      else
        arguments.push_back({{"#", ids_[input] = --last_argument_}, {"TT", tensor_type(input)}});
    }
    for (const Node& node : graph.nodes) {
      if (node.dialect == "builtin" && node.op == "combine") lists_[node.outputs[0]] = node.inputs;
      if (node.dialect == "builtin" && node.op == "split") lists_[node.inputs[0]] = node.outputs;
    }
    for (const Node& node : graph.nodes) ops.push_back(with_regions(new_op(node), node));
    if (!is_main) ops.push_back(new_op({"cf", "yield", graph.outputs}));
    return {{"#", fmt::format("block_{}", number)}, {"args", arguments}, {"ops", ops}};
  }

  [[nodiscard]] int64_t stops_gradient(const Value& value) const { return trained_.contains(value) ? 0 : 1; }

  Json parameter(const Value& weight) {
    return {{"#", "p"},
            {"A", Json::array({0, 1, 1, weight.name()})},
            {"O", result(weight)},
            {"OA", Json::array({1, stops_gradient(weight), 1 - stops_gradient(weight)})},
            {"DA", Json::array()},
            {"QA", Json::array()}};
  }

  Json new_op(const Node& node) {
    static const std::map<std::string, std::string> prefixes = {{"builtin", "0."}, {"pd_op", "1."}, {"cf", "2."}};
    Json op = {{"#", prefixes.at(node.dialect) + node.op}, {"OA", Json::array()}};
    op["I"] = mapped(node.inputs, [&](const Value& input) { return Json{{"%", input ? ids_.at(input) : 0}}; });
    op["O"] = mapped(node.outputs, [&](const Value& output) { return result(output); });
    op["A"] = mapped(node.attributes, [](const Attribute& given) { return named(given.name, stored_form(given)); });
    if (node.op == "fetch") op["OA"].push_back(flags("persistable", {1}));
    if (!node.outputs.empty())
      op["OA"].push_back(
          flags("stop_gradient", mapped(node.outputs, [&](const Value& output) { return stops_gradient(output); })));
    return op;
  }

  Json result(const Value& value) {
    const bool is_list = lists_.contains(value);
    return {{"%", ids_[value] = ++last_result_},
            {"TT", is_list ? tagged("0.t_vec", mapped(lists_.at(value), tensor_type)) : tensor_type(value)}};
  }

  const Model& model_;
  ValueSet trained_ = model_.graph.remainder.empty() ? paddle::trained_values(model_.graph) : ValueSet();
  ValueMap<int64_t> ids_;
  /// The tensors that each list is combined from, or split into.
  ValueMap<Values> lists_;
  int64_t last_result_ = 0, last_argument_ = 0;
  int region_count_ = 0;
};

}  // namespace

void write(const Model& model, const Path& path) try {
  Json file;
  file["base_code"] = {{"magic", "pir"}, {"trainable", true}, {"version", written_version}};
  if (!model.remainder.empty()) file["base_code"] = Json::parse(model.remainder);
  file["program"]["regions"].push_back(RegionWriter(model).region(model.graph));
  write_file(path, {file.dump()});
  paddle::write_weights(model, path);
} catch (const Json::exception& error) {
  fail(code::unsupported, "JSON cannot hold the program: {}", error.what());
}

}  // namespace nncv::pir
