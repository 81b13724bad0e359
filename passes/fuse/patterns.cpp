#include "passes/fuse/patterns.h"

#include <cmath>
#include <numbers>

#include "graph/ops/properties.h"

namespace nncv {
namespace {

/// As near as float32 can say it.
bool is_near(double number, double wanted) { return std::abs(number - wanted) <= 0x1p-22 * wanted; }

struct Factors {
  double coefficient = 1;
  Values values = {};
};

/// Reads sums and products backwards.
class Arithmetic : public Matcher {
 public:
  explicit Arithmetic(const Matcher& graph) : Matcher(graph) {}

  /// What this number was added to.
  [[nodiscard]] Value without(double addend, const Value& sum) const {
    const Node* node = source(sum, "Add");
    if (node == nullptr) return {};
    if (number_in(node->inputs[0]) == addend) return node->inputs[1];
    return number_in(node->inputs[1]) == addend ? node->inputs[0] : Value();
  }

  /// Follows a few products, and divisions by a number, that nothing else reads.
  [[nodiscard]] Factors factors_of(const Node& last_node) const {
    constexpr int most_nodes = 3;
    Factors factors{.values = last_node.outputs};
    const Node* node = &last_node;
    for (int count = 0; count < most_nodes && node != nullptr && scales(*node); ++count) {
      std::erase(factors.values, node->outputs[0]);
      for (size_t k = 0; k < 2; ++k) {
        const std::optional<double> number = number_in(node->inputs[k]);
        if (number) factors.coefficient *= node->op == "Div" && k == 1 ? 1 / *number : *number;
        if (!number) factors.values.push_back(node->inputs[k]);
      }
      const auto next = std::ranges::find_if(factors.values, [&](const Value& value) { return product(value); });
      node = next != factors.values.end() ? product(*next) : nullptr;
    }
    return factors;
  }

  [[nodiscard]] const Node* product(const Value& value) const {
    const Node* writer = source(value, "Mul") != nullptr ? source(value, "Mul") : source(value, "Div");
    return writer != nullptr && scales(*writer) ? writer : nullptr;
  }

 private:
  static bool scales(const Node& node) { return node.op == "Mul" || (node.op == "Div" && number_in(node.inputs[1])); }
};

bool is_shifted_clip(const Arithmetic& graph, const Value& gate, const Value& x) {
  const Node* clip = graph.source(gate, "Clip");
  return clip != nullptr && number_in(clip->input(1)) == 0 && number_in(clip->input(2)) == 6 &&
         graph.without(3, clip->inputs[0]) == x;
}

bool is_hard_sigmoid(const Arithmetic& graph, const Value& gate, const Value& x) {
  const Node* node = graph.source(gate, "HardSigmoid");
  if (node == nullptr || node->inputs[0] != x) return false;
  const AttributeReader attributes(node->attributes);
  return is_near(attributes.real("alpha"), 1.0 / 6) && attributes.real("beta") == 0.5;
}

bool is_shifted_erf(const Arithmetic& graph, const Value& gate, const Value& x) {
  const Node* erf = graph.source(graph.without(1, gate), "Erf");
  const Node* scaling = erf != nullptr ? graph.product(erf->inputs[0]) : nullptr;
  if (scaling == nullptr) return false;
  const Factors factors = graph.factors_of(*scaling);
  return factors.values == Values{x} && is_near(factors.coefficient, 1 / std::numbers::sqrt2);
}

/// The operand of a sum that is not `x`.
Value added_to(const Arithmetic& graph, const Value& sum, const Value& x) {
  const Node* node = graph.source(sum, "Add");
  return node != nullptr && std::ranges::contains(node->inputs, x) ? other_operand(*node, x) : Value();
}

/// Whether a value is `coefficient` times a power of `x`.
bool is_monomial(const Arithmetic& graph, const Value& value, double coefficient, const Value& x, int64_t degree) {
  const Node* product = graph.product(value);
  if (product == nullptr) return false;
  const Factors factors = graph.factors_of(*product);
  const Node* power = factors.values.size() == 1 ? graph.source(factors.values[0], "Pow") : nullptr;
  const bool is_power = power != nullptr && power->inputs[0] == x && number_in(power->inputs[1]) == degree;
  return (is_power || factors.values == Values(degree, x)) && is_near(factors.coefficient, coefficient);
}

// 1 + tanh(a * (x + b * x^3)), or the same with x taken out of the brackets.
bool is_shifted_tanh(const Arithmetic& graph, const Value& gate, const Value& x) {
  constexpr double cubic = 0.044715, linear = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const Node* tanh = graph.source(graph.without(1, gate), "Tanh");
  const Node* scaling = tanh != nullptr ? graph.product(tanh->inputs[0]) : nullptr;
  if (scaling == nullptr) return false;
  Factors factors = graph.factors_of(*scaling);
  const size_t taken_out = std::erase(factors.values, x);
  if (factors.values.size() != 1 || !is_near(factors.coefficient, linear)) return false;
  if (taken_out == 0) return is_monomial(graph, added_to(graph, factors.values[0], x), cubic, x, 3);
  return taken_out == 1 && is_monomial(graph, graph.without(1, factors.values[0]), cubic, x, 2);
}

/// An op that is coefficient * x * gate(x).
struct Activation {
  std::string op;
  double coefficient;
  bool (*is_gate)(const Arithmetic&, const Value& gate, const Value& x);
  Attributes attributes = {};
};

}  // namespace

std::optional<Node> whole_activation(const Node& node, const Matcher& matcher) {
  static const std::vector<Activation> activations = {
      {"HardSwish", 1.0 / 6, is_shifted_clip},
      {"HardSwish", 1, is_hard_sigmoid},
      {"Gelu", 0.5, is_shifted_erf, {{"approximate", "none"}}},
      {"Gelu", 0.5, is_shifted_tanh, {{"approximate", "tanh"}}},
  };
  if (node.op != "Mul" && node.op != "Div") return std::nullopt;
  const Arithmetic graph(matcher);
  const Factors factors = graph.factors_of(node);
  if (factors.values.size() != 2) return std::nullopt;
  for (const Activation& activation : activations) {
    for (const size_t k : {0, 1}) {
      const Value &x = factors.values[k], &gate = factors.values[1 - k];
      if (!is_float(x.dtype()) || x.type() != node.outputs[0].type()) continue;
      if (!is_near(factors.coefficient, activation.coefficient) || !activation.is_gate(graph, gate, x)) continue;
      return Node{.dialect = node.dialect,
                  .op = activation.op,
                  .inputs = {x},
                  .outputs = node.outputs,
                  .attributes = activation.attributes,
                  .origin = node.origin};
    }
  }
  return std::nullopt;
}

bool keeps_axes(const Node* mean) { return mean != nullptr && AttributeReader(mean->attributes).flag("keepdims"); }

std::optional<Standardization> Standardization::ending_in(const Node& division, const Matcher& graph) {
  if (division.op != "Div" || !division.outputs[0].has_shape()) return std::nullopt;
  const Node *root = graph.source(&division, 1, "Sqrt"), *shift = graph.source(root, 0, "Add");
  const int64_t side = graph.source(shift, 0, "ReduceMean") != nullptr ? 0 : 1;
  const Node* variance = graph.source(shift, side, "ReduceMean");
  const Node *power = graph.source(variance, 0, "Pow"),
             *square = power != nullptr ? power : graph.source(variance, 0, "Mul");
  const Node *centring = graph.source(&division, 0, "Sub", power != nullptr ? 2 : 3),
             *mean = graph.source(centring, 1, "ReduceMean");
  if (square == nullptr || !keeps_axes(mean) || !keeps_axes(variance)) return std::nullopt;

  const Value &x = centring->inputs[0], &centred = centring->outputs[0];
  const bool squares = power != nullptr ? number_in(power->inputs[1]) == 2 : square->inputs[1] == centred;
  if (!squares || square->inputs[0] != centred || mean->inputs[0] != x) return std::nullopt;
  const std::optional<double> epsilon = number_in(shift->inputs[1 - side]);
  const std::optional<Ints> axes = reduced_axes(*mean);
  if (!epsilon || !axes || axes->empty() || reduced_axes(*variance) != axes) return std::nullopt;
  if (square->outputs[0].type() != x.type() || division.outputs[0].type() != x.type()) return std::nullopt;
  return Standardization{x, *axes, *epsilon, {mean, centring, square, variance, shift, root, &division}};
}

Graph with_whole_activations(Graph segment) { return fused(std::move(segment), whole_activation); }

}  // namespace nncv
