// The rnn op: layers of RNN, GRU or LSTM cells over a time-major batch.
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

struct Cell {
  const char* op;
  /// Where Paddle keeps each of core's gates.
  Ints gates;
  int64_t state_count;
};

Cell cell_of(const std::string& mode) {
  if (mode == "LSTM") return {"LSTM", {0, 3, 1, 2}, 2};
  return mode == "GRU" ? Cell{"GRU", {1, 0, 2}, 1} : Cell{"RNN", {0}, 1};
}

// The list holds a pair of weights for each layer and direction, and after all of those their pairs of biases.
Value stacked_gates(Lowering& op, const Cell& cell, const Values& list, int64_t start, int64_t directions) {
  const Dim size = op.integer("hidden_size");
  const Values matrices = mapped(iota(0, directions), [&](int64_t direction) {
    const Value& stored = list[start + (2 * direction)];
    const Value gates = op.reshape(stored, concat({std::ssize(cell.gates), size}, drop(stored.shape(), 1)));
    return op.reshape(op.gather(gates, constant(cell.gates), 0), concat({1}, stored.shape()));
  });
  return op.concat(matrices, 0);
}

void rnn(Lowering& op) {
  op.ignore({"dropout_prob", "input_size", "seed"});
  const std::string mode = op.one_of("mode", {"LSTM", "GRU", "RNN_TANH", "RNN_RELU"});
  const Cell cell = cell_of(mode);
  const int64_t layers = op.integer("num_layers", 1), directions = op.flag("is_bidirec", false) ? 2 : 1;
  const Values weights = op.inputs("WeightList"), initial = op.inputs("PreState");
  if (layers < 1 || weights.size() % 4 != 0 || Dim(layers) * directions != std::ssize(weights) / 4 ||
      std::ssize(initial) != cell.state_count)
    fail(code::wrong_arity, "{} weights and {} states do not make {} layers of {}", weights.size(), initial.size(),
         layers, mode);
  if (layers > 1 && op.real("dropout_prob", 0) != 0 && !op.flag("is_test", true))
    fail(code::unsupported, "training mode is not supported");

  Attributes attributes = {op.at("hidden_size"), {"direction", directions == 2 ? "bidirectional" : "forward"}};
  if (mode == "GRU") attributes.emplace_back("linear_before_reset", 1);
  if (mode == "RNN_RELU") attributes.emplace_back("activations", Texts(directions, "Relu"));
  const Value lengths = Argument{op, "SequenceLength"}.list(DType::int32);
  Value x = input_of_rank(op, "Input", 3);
  std::vector<Values> finals(cell.state_count);
  for (int64_t layer = 0; layer < layers; ++layer) {
    const int64_t start = layer * directions, biases = std::ssize(weights) / 2;
    const auto gates = [&](int64_t offset) {
      return stacked_gates(op, cell, weights, (2 * start) + offset, directions);
    };
    Values inputs = {x, gates(0), gates(1), op.concat({gates(biases), gates(biases + 1)}, 1), lengths};
    for (const Value& state : initial)
      inputs.push_back(layers == 1 ? state : op.slice(state, 0, start, start + directions));
    const Values outputs = op.emit_many(1 + cell.state_count, cell.op, inputs, attributes);
    x = op.emit("Reshape", {op.transpose(outputs[0], {0, 2, 1, 3}), op.sizes({0, 0, outputs[0].dim(3) * directions})});
    for (int64_t k = 0; k < cell.state_count; ++k) finals[k].push_back(outputs[k + 1]);
  }
  set_result(op, x);
  op.set_outputs("State", mapped(finals, [&](const Values& states) { return op.concat(states, 0); }));
}

}  // namespace

Definitions recurrent() {
  return {{"rnn", "Input PreState WeightList SequenceLength DropoutStateIn -> Out DropoutState State", rnn}};
}

}  // namespace nncv::paddle
