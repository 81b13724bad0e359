#include "converters/tflite/raise/stages.h"
#include "graph/base/tables.h"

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
    return weight.is_weight() && std::ranges::all_of(weight.known()->integers(),
                                                     [](int64_t number) { return std::in_range<int32_t>(number); });
  }

  Value narrowed(const Value& wide, const Origin& origin) {
    if (wide.is_weight()) return Value::weight(wide.name(), wide.known()->cast(DType::int32));
    return twins_.contains(wide) ? twins_.at(wide)
                                 : add_cast(wide, Value("", {DType::int32, wide.type().shape}), origin);
  }

  Value add_cast(const Value& from, const Value& to, const Origin& origin) {
    nodes_.push_back(make_node("CAST", {from}, {to}));
    nodes_.back().origin = origin;
    return to;
  }

  static bool has_known_sizes(const Value& value) {
    const auto elements = value.elements();
    return elements && std::ranges::none_of(*elements, &Dim::depends_on_data);
  }

  [[nodiscard]] bool is_positional(const Value& value) const {
    if (!value || value.is_weight()) return !is_wide(value) || fits(value);
    return positional_.contains(value) || has_known_sizes(value) ||
           (!is_float(value.dtype()) && bits_of(value.dtype()) < 32);
  }

  // Other arithmetic could overflow.
  static bool stays_in_range(const Node& node) {
    return has_known_sizes(node.outputs[0]) ||
           !is_among(node.op, {"ADD", "CUMSUM", "MEAN", "MUL", "NEG", "REDUCE_PROD", "SUB", "SUM"});
  }

  void take(Node node) {
    const bool takes_positions =
        node.subgraphs.empty() && std::ranges::all_of(node.inputs, std::bind_front(&Narrowing::is_positional, this));
    if (takes_positions || is_among(node.op, {"ARG_MAX", "ARG_MIN", "NON_MAX_SUPPRESSION_V4", "SHAPE", "WHERE"}))
      positional_.insert(node.outputs.begin(), node.outputs.end());
    if (node.op == "TOPK_V2") positional_.insert(node.outputs[1]);
    if (node.op == "CAST") return take_cast(std::move(node));

    const Values data = node.inputs | std::views::filter(is_wide) | std::ranges::to<Values>();
    const auto has_twin = [&](const Value& value) { return twins_.contains(value) || fits(value); };
    const bool is_exact = node.subgraphs.empty() && std::ranges::all_of(data, has_twin) && stays_in_range(node);
    if (data.empty() || (!is_exact && node.op != "DIV")) return nodes_.push_back(std::move(node));
    if (!is_exact && !takes_positions)
      throw Error({{Severity::error, code::unsupported,
                    "TFLite cannot hold it: there is no Div for int64, but for sizes and positions", node.origin}});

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
    nodes_.push_back(std::move(cast));
  }

  std::vector<Node>& nodes_;
  /// The same numbers in int32.
  ValueMap<Value> twins_;
  /// What follows from sizes, positions and small numbers alone.
  ValueSet positional_;
};

}  // namespace

void narrow_indices(Graph& graph) {
  const Narrowing narrowing(graph);
  drop_aliases(graph);
}

}  // namespace nncv::tflite
