#include "converters/paddle/lower/blocks.h"
#include "converters/paddle/lower/from_pir.h"
#include "converters/paddle/raise/layouts.h"
#include "converters/paddle/raise/raise.h"
#include "converters/paddle/raise/raiser.h"

namespace nncv::paddle {
namespace {

Setting on_the_cpu() { return {"place", 1}; }

void apply_change(const std::string& change, Attributes& attributes) {
  if (change == "+place") attributes.push_back(on_the_cpu());
  if (change.starts_with('-')) erase_attribute(attributes, change.substr(1));
  for (Attribute& attribute : attributes)
    if (change == "^" + attribute.name) widen(attribute);
}

class PirBuilder {
 public:
  Graph build(const Graph& raised) {
    for (const Node& node : raised.nodes) append(node);
    return {raised.name, raised.inputs, raised.outputs, std::move(nodes_)};
  }

 private:
  void append(const Node& raised) {
    Node node{"pd_op", raised.op, {}, {}, raised.attributes};
    node.origin = raised.origin;
    for (const Subgraph& region : raised.subgraphs)
      node.subgraphs.emplace_back(region.name, std::make_shared<Graph>(PirBuilder().build(*region.graph)));

    const Layout layout = layout_of(raised.op);
    for (const Place& place : layout.inputs) {
      node.inputs = concat(node.inputs, operands(raised, place));
      erase_attribute(node.attributes, place.other);
    }
    std::vector<Node> splits;
    for (const Place& place : layout.outputs) {
      Values results = in_slot(raised.outputs, raised.output_slots, place.slot);
      if (place.slot == "XShape" && !place.is_list) continue;
      if (!place.other.empty()) results = {Value("", results[0].type())};
      if (place.is_list) results = splits.emplace_back("builtin", "split", Values{Value("", {})}, results).inputs;
      node.outputs = concat(node.outputs, results);
    }
    for (const std::string& change : layout.changes) apply_change(change, node.attributes);
    rename_for_pir(node);
    nodes_.push_back(std::move(node));
    std::ranges::move(splits, std::back_inserter(nodes_));
  }

  Values operands(const Node& raised, const Place& place) {
    Values given = in_slot(raised.inputs, raised.input_slots, place.slot);
    if (place.is_list) return nodes_.emplace_back("builtin", "combine", given, Values{Value("", {})}).outputs;
    if (!given.empty() || !raised.subgraphs.empty()) return given;
    if (place.other.empty()) return {Value()};
    const Attribute* attribute = find_attribute(raised.attributes, place.other);
    return {tensor_of(attribute == nullptr ? Attribute(place.other, 0.0) : *attribute)};
  }

  Value tensor_of(const Attribute& attribute) {
    if (const Ints* list = std::get_if<Ints>(&attribute.content)) {
      Value result("", {DType::int64, Shape{std::ssize(*list)}});
      const Attributes attributes = {wide({"value", *list}), Setting("dtype", DType::int64), on_the_cpu()};
      nodes_.emplace_back("pd_op", "full_int_array", Values{}, Values{result}, attributes);
      return result;
    }
    Value result("", {std::holds_alternative<double>(attribute.content) ? DType::float32 : DType::int32, Shape{1}});
    append(filling_node(result, attribute.as<double>()));
    return result;
  }

  std::vector<Node> nodes_;
};

// The predictor merges ops that are alike, and two outputs that it has merged keep only one of their names. So each
// output that could equal an earlier one is taken whole by a slice with an end of its own.
Graph with_outputs_told_apart(Graph graph) {
  std::map<std::string, int64_t> counts;
  for (Value& output : graph.outputs) {
    const int64_t earlier = output.has_shape() && output.rank() > 0 ? counts[output.type().text()]++ : 0;
    if (earlier == 0) continue;
    const Value source = std::exchange(output, Value(output.name(), output.type()));
    graph.nodes.push_back(make_node("slice", {source}, {output},
                                    {{"axes", Ints{0}},
                                     {"starts", Ints{0}},
                                     {"ends", Ints{INT32_MAX - earlier}},
                                     {"infer_flags", Ints{1}},
                                     {"decrease_axis", Ints{}}}));
  }
  return graph;
}

}  // namespace

Graph as_pir(const Graph& raised) {
  Graph graph = PirBuilder().build(with_outputs_told_apart(raised));
  for (auto [column, output] : std::views::enumerate(graph.outputs)) {
    const Value source = std::exchange(output, Value(output.name(), output.type()));
    graph.nodes.emplace_back("pd_op", "fetch", Values{source}, Values{output}, Attributes{Setting("col", column)});
  }
  return graph;
}

}  // namespace nncv::paddle
