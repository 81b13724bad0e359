#include "converters/nnp/raise/raiser.h"

namespace nncv::nnp::rules {
namespace {

/// A core RNN, GRU or LSTM's weights, in nnabla's layout.
class Weights {
 public:
  /// `gates` has ONNX's gate for each of nnabla's.
  Weights(Raiser& op, Ints gates)
      : s_(op), gates_(std::move(gates)), directions_(op.known(2).extents()[0]), hidden_(op.known(2).extents()[2]) {}

  // Each row holds the input's weights, then the state's.
  [[nodiscard]] Value joined() const {
    const Tensor &input = s_.known(1), &state = s_.known(2);
    const int64_t features = input.extents()[2];
    Ints positions;
    for (int64_t direction = 0; direction < directions_; ++direction) {
      for (const int64_t gate : gates_) {
        for (int64_t unit = 0; unit < hidden_; ++unit) {
          const int64_t row = (((direction * std::ssize(gates_)) + gate) * hidden_) + unit;
          std::ranges::copy(iota(row * features, (row + 1) * features), std::back_inserter(positions));
          std::ranges::copy(iota(input.count() + (row * hidden_), input.count() + ((row + 1) * hidden_)),
                            std::back_inserter(positions));
        }
      }
    }
    const Ints extents = concat(rows(std::ssize(gates_)), {features + hidden_});
    return Value::weight(s_.node().input(1).name(), Tensor::joined({input, state}).take(extents, positions));
  }

  // The input's and the state's biases are added up, but for a GRU's last gate, where they act apart.
  [[nodiscard]] Value bias() const {
    if (!s_.has_input(3)) return {};
    const Reals stored = s_.known(3).reals();
    const int64_t count = std::ssize(gates_), half = count * hidden_;
    const bool is_gru = count == 3;
    Reals values;
    for (int64_t direction = 0; direction < directions_; ++direction) {
      const Reals both = first(drop(stored, direction * 2 * half), 2 * half);
      for (const int64_t gate : gates_)
        for (const int64_t at : iota(gate * hidden_, (gate + 1) * hidden_))
          values.push_back(both[at] + (is_gru && gate == 2 ? 0 : both[half + at]));
      if (is_gru) values = concat(values, last(both, hidden_));
    }
    return Value::weight(s_.node().input(3).name(),
                         Tensor::of(DType::float32, concat({1}, rows(is_gru ? 4 : count)), values));
  }

 private:
  // An RNN has no axis for its one gate.
  [[nodiscard]] Ints rows(int64_t count) const {
    return count == 1 ? Ints{directions_, hidden_} : Ints{directions_, count, hidden_};
  }

  Raiser& s_;
  Ints gates_;
  int64_t directions_, hidden_;
};

Attributes arguments_of(Raiser& op) {
  const std::string& name = op.node().op;
  require(!op.has("clip") && !op.has_input(7) && !op.flag("input_forget", false), name + " with clipping or peepholes");
  require(op.flag("linear_before_reset", true), "a GRU that resets before its product");
  const Dim steps = op.operand(0).dim(0);
  require(!op.has_input(4) || all_equal(op.known(4).integers(), steps.value()), "sequences of different lengths");

  const Texts activations = op.texts("activations", {});
  const bool is_relu = name == "RNN" && !activations.empty() && activations == Texts(activations.size(), "Relu");
  require(activations.empty() || is_relu, name + " with these activations");
  Attributes arguments = {{"num_layers", 1},
                          flag_argument("bidirectional", op.text("direction") == "bidirectional"),
                          flag_argument("training", false)};
  if (name == "RNN") arguments.emplace_back("nonlinearity", is_relu ? "relu" : "tanh");
  return arguments;
}

Values recur(Raiser& op, const Ints& gates, int64_t state_count) {
  require(!op.flag("layout"), "a recurrent layer with the batch first");
  const Attributes arguments = arguments_of(op);
  const auto in_order = [&](const Value& x) {
    return op.text("direction") == "reverse" ? op.call("Flip", {x}, {{"axes", Ints{0}}}) : x;
  };
  // The result is [steps, directions, batch, hidden], and nnabla's states are [layers, directions, batch, hidden].
  const Shape& shape = op.result_shape();
  const Shape state = replaced(shape, 0, 1);

  Values inputs = {in_order(op.operand(0))};
  for (const int64_t k : iota(5, 5 + state_count))
    inputs.push_back(op.has_input(k) ? op.reshape(op.operand(k), state) : op.full(state, 0));
  const Weights weights(op, gates);
  Values results =
      op.call_many(1 + state_count, op.node().op, concat(inputs, {weights.joined(), weights.bias()}), arguments);

  results[0] = op.transpose(op.reshape(in_order(results[0]), picked(shape, {0, 2, 1, 3})), {0, 2, 1, 3});
  for (int64_t k = 1; k <= state_count; ++k) results[k] = op.reshape(results[k], drop(state, 1));
  return results;
}

}  // namespace

RaiserRules recurrent() {
  return {
      {"GRU", [](Raiser& op) { return recur(op, {1, 0, 2}, 1); }},
      {"LSTM", [](Raiser& op) { return recur(op, {0, 2, 3, 1}, 2); }},
      {"RNN", [](Raiser& op) { return recur(op, {0}, 1); }},
  };
}

}  // namespace nncv::nnp::rules
