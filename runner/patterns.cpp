#include "runner/patterns.h"

#include <cmath>
#include <numbers>

namespace nncv {
namespace {

std::optional<double> number_in(const Value& value) {
  if (!value || !value.is_weight() || value.known()->count() != 1) return std::nullopt;
  return value.known()->real();
}

/// As near as float32 can say it.
bool is_near(double number, double wanted) { return std::abs(number - wanted) <= 0x1p-22 * wanted; }

struct Factors {
  double coefficient = 1;
  Values values = {};
};

/// Reads a graph's arithmetic backwards. Each question takes an absent value, and then has no answer.
class Arithmetic {
 public:
  explicit Arithmetic(const Uses& uses) : uses_(uses) {}

  /// The node that writes a value, if it has this op and the value so many uses.
  [[nodiscard]] const Node* source(const Value& value, std::string_view op, int64_t uses = 1) const {
    const Node* writer = value ? uses_.writer(value) : nullptr;
    return writer != nullptr && writer->op == op && uses_.count(value) == uses ? writer : nullptr;
  }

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
    const Node* writer = uses_.count(value) == 1 ? uses_.writer(value) : nullptr;
    return writer != nullptr && scales(*writer) ? writer : nullptr;
  }

 private:
  static bool scales(const Node& node) { return node.op == "Mul" || (node.op == "Div" && number_in(node.inputs[1])); }

  const Uses& uses_;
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

/// An op that is coefficient * x * gate(x).
struct Activation {
  std::string op;
  double coefficient;
  bool (*is_gate)(const Arithmetic&, const Value& gate, const Value& x);
  Attributes attributes = {};
};

void make_whole(Node& node, const Arithmetic& graph) {
  static const std::vector<Activation> activations = {
      {"HardSwish", 1.0 / 6, is_shifted_clip},
      {"HardSwish", 1, is_hard_sigmoid},
      {"Gelu", 0.5, is_shifted_erf, {{"approximate", "none"}}},
  };
  const Factors factors = graph.factors_of(node);
  if (factors.values.size() != 2) return;
  for (const Activation& activation : activations) {
    for (const size_t k : {0, 1}) {
      const Value &x = factors.values[k], &gate = factors.values[1 - k];
      if (x.dtype() != DType::float32 || x.type() != node.outputs[0].type()) continue;
      if (!is_near(factors.coefficient, activation.coefficient) || !activation.is_gate(graph, gate, x)) continue;
      node.op = activation.op;
      node.inputs = {x};
      node.attributes = activation.attributes;
    }
  }
}

bool keeps_axes(const Node* mean) { return mean != nullptr && AttributeReader(mean->attributes).flag("keepdims"); }

}  // namespace

std::optional<Ints> reduced_axes(const Node& node) {
  const int64_t rank = node.inputs[0].rank();
  if (node.op.starts_with("Global")) return iota(2, rank);
  if (node.input(1) && !node.inputs[1].is_weight()) return std::nullopt;
  const Ints axes = node.input(1) ? normalize_axes(node.inputs[1].known()->integers(), rank) : Ints{};
  return axes.empty() && !AttributeReader(node.attributes).flag("noop_with_empty_axes") ? iota(0, rank) : axes;
}

std::optional<Standardization> Standardization::ending_in(const Node& division, const Uses& uses) {
  const Arithmetic graph(uses);
  const auto source = [&](const Node* node, int64_t input, std::string_view op, int64_t count = 1) {
    return node != nullptr ? graph.source(node->inputs[input], op, count) : nullptr;
  };
  if (division.op != "Div") return std::nullopt;
  const Node *root = source(&division, 1, "Sqrt"), *shift = source(root, 0, "Add");
  const int64_t side = source(shift, 0, "ReduceMean") != nullptr ? 0 : 1;
  const Node* variance = source(shift, side, "ReduceMean");
  const Node *power = source(variance, 0, "Pow"), *square = power != nullptr ? power : source(variance, 0, "Mul");
  const Node *centring = source(&division, 0, "Sub", power != nullptr ? 2 : 3),
             *mean = source(centring, 1, "ReduceMean");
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

Graph with_whole_activations(Graph segment) {
  const Uses uses(segment);
  for (Node& node : segment.nodes)
    if (node.op == "Mul" || node.op == "Div") make_whole(node, Arithmetic(uses));
  prune(segment);
  return segment;
}

}  // namespace nncv
