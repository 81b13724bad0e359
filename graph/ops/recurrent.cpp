// Layers that carry a state along a sequence.
#include "graph/ops/recurrent.h"

#include "graph/ops/families.h"

namespace nncv::ops {
namespace {

int64_t directions_of(const AttributeReader& attributes) {
  return attributes.one_of("direction", {"forward", "reverse", "bidirectional"}) == "bidirectional" ? 2 : 1;
}

Texts usual_activations(std::string_view op, int64_t directions) {
  Texts names = {"Tanh"};
  if (op == "GRU") names = {"Sigmoid", "Tanh"};
  if (op == "LSTM") names = {"Sigmoid", "Tanh", "Tanh"};
  return directions == 2 ? concat(names, names) : names;
}

// Exporters spell these in any case.
Activation activation_named(const std::string& name) {
  static const std::vector<Activation> known = {
      {"Relu"},
      {"Tanh"},
      {"Sigmoid"},
      {"Softsign"},
      {"Softplus"},
      {"Elu", 1},
      {"LeakyRelu", 0.01F},
      {"ThresholdedRelu", 1},
      {"Affine", 1, 0},
      {"ScaledTanh", 1, 1},
      {"HardSigmoid", 0.2F, 0.5},
  };
  const auto same_letter = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
  for (const Activation& activation : known)
    if (std::ranges::equal(activation.name, name, same_letter)) return activation;
  fail(code::bad_attribute, "the activation \"{}\" is unknown", name);
}

void normalize_activations(Inference& in) {
  Texts names;
  for (const auto& direction : activations_of(in.node().op, in))
    names = concat(names, mapped(direction, &Activation::name));
  in.set_attribute({"activations", names});
  if (names != usual_activations(in.node().op, directions_of(in))) return;
  for (const auto* name : {"activations", "activation_alpha", "activation_beta"}) in.erase_attribute(name);
}

template <int64_t gates>
void recur(Inference& in) {
  normalize_activations(in);
  const bool batch_first = in.flag("layout");
  const Dim directions = directions_of(in);
  const Dim hidden = in.has("hidden_size") ? in.integer("hidden_size") : in.shape(2, 3)[2];
  in.expect_at_least(hidden, 1, "the hidden size is {}");
  if (hidden.is_constant()) in.set_attribute({"hidden_size", hidden.value()});

  const Shape x = in.input(0).has_shape() ? in.shape(0, 3) : unknown_shape(3);
  const Dim &steps = x[batch_first ? 1 : 0], &batch = x[batch_first ? 0 : 1];
  const Shape state = batch_first ? Shape{batch, directions, hidden} : Shape{directions, batch, hidden};
  in.set_shape(0, inserted(state, batch_first ? 1 : 0, steps));
  for (const int64_t k : {1, 2}) in.set_shape(k, state);

  in.expect_shape(1, {directions, gates * hidden, x[2]}, "the input weight");
  in.expect_shape(2, {directions, gates * hidden, hidden}, "the recurrent weight");
  in.expect_shape(3, {directions, 2 * gates * hidden}, "the bias");
  in.expect_shape(4, {batch}, "the list of lengths");
  in.expect_shape(5, state, "the initial state");
  in.expect_shape(6, state, "the initial cell state");
  in.expect_shape(7, {directions, 3 * hidden}, "the peephole weight");
}

Ints time_and_features(const Node& node) { return {AttributeReader(node.attributes).flag("layout") ? 1 : 0, 2}; }

// Each step of each sample goes through both weights once.
Dim gate_multiply_adds(const Node& node) {
  return product(first(node.inputs[0].shape(), 2)) *
         (product(node.inputs[1].shape()) + product(node.inputs[2].shape()));
}

}  // namespace

std::vector<std::vector<Activation>> activations_of(std::string_view op, const AttributeReader& attributes) {
  const int64_t directions = directions_of(attributes), each = std::ssize(usual_activations(op, 1));
  const Texts names = attributes.texts("activations", usual_activations(op, directions));
  // ONNX's own default for an RNN has two, whatever the direction.
  if (std::ssize(names) != each * directions && (op != "RNN" || names.size() != 2))
    fail(code::bad_attribute, "has {} activations, but needs {}", names.size(), each * directions);

  // Each function that has a parameter takes the next one in the list.
  const auto take = [](Reals& list, std::optional<double>& parameter) {
    if (!parameter || list.empty()) return;
    parameter = list.front();
    list = drop(list, 1);
  };
  Reals alphas = attributes.reals("activation_alpha", {}), betas = attributes.reals("activation_beta", {});
  std::vector<std::vector<Activation>> all(directions);
  for (int64_t k = 0; k < each * directions; ++k) {
    Activation& activation = all[k / each].emplace_back(activation_named(names[k]));
    take(alphas, activation.alpha);
    take(betas, activation.beta);
  }
  return all;
}

Ops recurrent() {
  const Attributes common = {{"activation_alpha"},     {"activation_beta"}, {"activations"}, {"clip"},
                             {"direction", "forward"}, {"hidden_size"},     {"layout", 0}};
  const Signature one_state = "float float float float? int32? float? -> float float?";
  const Trait traits = Trait::weighs | Trait::recurs | Trait::approximates;
  return {
      {"RNN", one_state, recur<1>, common, traits, time_and_features, gate_multiply_adds},
      {"GRU", one_state, recur<3>, concat(common, {{"linear_before_reset", 0}}), traits, time_and_features,
       gate_multiply_adds},
      {"LSTM", "float float float float? int32? float? float? float? -> float float? float?", recur<4>,
       concat(common, {{"input_forget", 0}}), traits, time_and_features, gate_multiply_adds},
  };
}

}  // namespace nncv::ops
