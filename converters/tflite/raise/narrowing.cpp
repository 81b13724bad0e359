#include "converters/tflite/raise/stages.h"

namespace nncv::tflite {
namespace {

class Narrowing {
 public:
  explicit Narrowing(Graph& graph) : nodes_(graph.nodes) {
    for (Node& node : std::exchange(graph.nodes, {})) take(std::move(node));
  }

 private:
  static bool is_wide(const Value& value) { return value && value.dtype() == DType::int64; }

  static bool fits(const Value& weight) {
    return weight.is_weight() && std::ranges::all_of(weight.known()->integers(), [](int64_t number) { return std::in_range<int32_t>(number); });
  }

  Value narrowed(const Value& wide, const Origin& origin) {
    if (wide.is_weight()) return Value::weight(wide.name(), wide.known()->cast(DType::int32));
    return twins_.contains(wide) ? twins_.at(wide) : add_cast(wide, Value("", {DType::int32, wide.type().shape}), origin);
  }

  Value add_cast(const Value& from, const Value& to, const Origin& origin) {
    nodes_.push_back(make_node("CAST", {from}, {to}));
    nodes_.back().origin = origin;
    return to;
  }

  // Other arithmetic could overflow. But there is no other way to divide.
  [[nodiscard]] static bool stays_in_range(const Node& node) {
    return node.outputs[0].elements() || !is_among(node.op, {"ADD", "CUMSUM", "MEAN", "MUL", "NEG", "REDUCE_PROD", "SUB", "SUM"});
  }

  void take(Node node) {
    const Values data = node.inputs | std::views::filter(is_wide) | std::ranges::to<Values>();
    const auto has_twin = [&](const Value& value) { return twins_.contains(value) || fits(value); };
    const auto is_of_sizes = [&](const Value& value) { return has_twin(value) || of_sizes_.contains(value) || value.elements(); };
    const bool follows_from_sizes = node.subgraphs.empty() && !data.empty() && std::ranges::all_of(data, is_of_sizes);
    if (node.op == "WHERE" || follows_from_sizes) of_sizes_.insert(node.outputs.begin(), node.outputs.end());
    if (node.op == "CAST") return take_cast(std::move(node));
    if (node.op == "DIV" && !data.empty() && !follows_from_sizes)
      throw Error({{Severity::error, code::unsupported, "TFLite cannot hold it: there is no Div for int64, but for sizes and positions", node.origin}});
    if (!follows_from_sizes || (node.op != "DIV" && !(std::ranges::all_of(data, has_twin) && stays_in_range(node)))) return nodes_.push_back(std::move(node));

    const Values wide_outputs = node.outputs;
    for (Value& input : node.inputs)
      if (is_wide(input)) input = narrowed(input, node.origin);
    for (Value& output : node.outputs)
      if (is_wide(output)) output = twins_[output] = Value("", {DType::int32, output.type().shape});
    nodes_.push_back(node);
    for (const Value& output : wide_outputs)
      if (is_wide(output)) add_cast(twins_.at(output), output, node.origin);
  }

  void take_cast(Node cast) {
    Value& x = cast.inputs[0];
    if (twins_.contains(x)) x = twins_.at(x);
    if (x.dtype() == cast.outputs[0].dtype()) cast.op = alias;
    if (is_wide(cast.outputs[0]) && x.dtype() == DType::int32) twins_[cast.outputs[0]] = x;
    if (is_wide(cast.outputs[0]) && bits_of(x.dtype()) < 32 && !is_float(x.dtype())) of_sizes_.insert(cast.outputs[0]);
    nodes_.push_back(std::move(cast));
  }

  std::vector<Node>& nodes_;
  /// The same numbers in int32.
  ValueMap<Value> twins_;
  ValueSet of_sizes_;
};

}  // namespace

void narrow_indices(Graph& graph) {
  const Narrowing narrowing(graph);
  drop_aliases(graph);
}

}  // namespace nncv::tflite
