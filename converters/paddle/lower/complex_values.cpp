#include "converters/paddle/lower/families.h"
#include "converters/paddle/lower/rewrites.h"
#include "graph/base/tables.h"

namespace nncv::paddle {
namespace {

bool is_complex_value(const Value& value) { return value && kind_of(value.type().dtype) == Kind::complex; }

bool only_moves_elements(const Node& node) {
  static const Texts ops = words_of(
      "assign concat expand_v2 flatten_contiguous_range flip frame gather index_select overlap_add reshape2 roll slice "
      "split split_with_num squeeze2 stack strided_slice tile transpose2 unsqueeze2");
  return std::ranges::contains(ops, node.op) && std::ranges::any_of(node.outputs, is_complex_value);
}

bool makes_complex_values(const Node& node) {
  const Definition* definition = find_complex_definition(node.op);
  return definition != nullptr && std::ranges::any_of(node.outputs, is_complex_value) &&
         std::ranges::none_of(node.inputs, is_complex_value);
}

class Splitter {
 public:
  Graph split(const Graph& whole) {
    Graph graph = whole;
    graph.nodes.clear();
    for (const Node& node : whole.nodes) append(node, graph.nodes);
    // An output cannot be split. A fetch of its parts is refused, and says so.
    for (const Value& output : whole.outputs) {
      if (!is_split(output)) continue;
      Node fetch = assignment(output, output, {"fetch", output.name()});
      fetch.op = "fetch";
      name_imaginary_parts(fetch.inputs, fetch.input_slots);
      graph.nodes.push_back(std::move(fetch));
    }
    return graph;
  }

 private:
  void append(Node node, std::vector<Node>& nodes) {
    for (Subgraph& subgraph : node.subgraphs) subgraph.graph = std::make_shared<Graph>(split(*subgraph.graph));
    const bool reads_parts = std::ranges::any_of(node.inputs, [&](const Value& value) { return is_split(value); });
    if (reads_parts || makes_complex_values(node))
      for (const Value& output : node.outputs)
        if (is_complex_value(output) && !is_split(output))
          parts_[output] = {part_of(output, "real"), part_of(output, "imag")};

    if (reads_parts && (node.op == "shape" || node.op == "shape64")) {
      nodes.push_back(on_part(node, 0));
    } else if (reads_parts && only_moves_elements(node)) {
      nodes.push_back(on_part(node, 0));
      nodes.push_back(on_part(node, 1));
    } else {
      name_imaginary_parts(node.inputs, node.input_slots);
      name_imaginary_parts(node.outputs, node.output_slots);
      nodes.push_back(std::move(node));
    }
  }

  static Value part_of(const Value& whole, std::string_view name) {
    return {fmt::format("{}.{}", whole.name(), name), Type{part_type(whole.dtype()), whole.type().shape}};
  }

  [[nodiscard]] bool is_split(const Value& value) const { return value && parts_.contains(value); }

  [[nodiscard]] Node on_part(Node node, size_t part) const {
    for (Values* values : {&node.inputs, &node.outputs})
      for (Value& value : *values)
        if (is_split(value)) value = parts_.at(value)[part];
    return node;
  }

  void name_imaginary_parts(Values& values, std::vector<Slot>& slots) const {
    size_t at = 0;
    for (const Slot& slot : std::vector(slots))
      for (int64_t k = 0; k < slot.count; ++k, ++at) {
        if (!is_split(values[at])) continue;
        const auto& [real, imaginary] = parts_.at(values[at]);
        values[at] = real;
        values.push_back(imaginary);
        slots.emplace_back(slot.name + ".imag", 1);
      }
  }

  ValueMap<std::array<Value, 2>> parts_;
};

}  // namespace

Graph with_complex_values_split(const Graph& graph) { return Splitter().split(graph); }

}  // namespace nncv::paddle
