// RNN, GRU and LSTM. nnabla stacks layers in one function, and joins input and recurrent weights on their last axis.
#include "converters/nnp/lower/families.h"

namespace nncv::nnp {
namespace {

struct Cell {
  const char* op;
  int64_t state_count;
  /// nnabla's gate for each of ONNX's.
  Ints gates;
};

// Turns [directions, gates, hidden, ...] into core's [directions, gates * hidden, ...]. An RNN has no axis for gates.
Value in_core_order(Call& op, const Cell& cell, const Value& x) {
  if (cell.gates.size() == 1) return x;
  const Value ordered = op.gather(x, constant(cell.gates), 1);
  return op.reshape(ordered, concat({ordered.dim(0), ordered.dim(1) * ordered.dim(2)}, drop(ordered.shape(), 3)));
}

// Core has a bias for the recurrent product too. Only a GRU's last gate has one here, as a fourth row.
Value core_bias(Call& op, const Cell& cell, const Value& bias) {
  const Value input_bias = in_core_order(op, cell, bias);
  const Dim& length = input_bias.dim(1);
  const Values own = cell.gates.size() == 3 ? Values{op.pick(bias, 1, 3)} : Values{};
  const Value zeros = op.full({bias.dim(0), own.empty() ? length : length - bias.dim(2)}, DType::float32, 0);
  return op.concat(concat({input_bias, zeros}, own), 1);
}

Attributes attributes_of(Call& op, const Cell& cell) {
  const bool is_bidirectional = op.flag("bidirectional");
  Attributes attributes = {{"direction", is_bidirectional ? "bidirectional" : "forward"}};
  if (cell.gates.size() == 3) attributes.emplace_back("linear_before_reset", 1);
  if (cell.gates.size() == 1 && op.one_of("nonlinearity", {"tanh", "relu"}) == "relu")
    attributes.emplace_back("activations", Texts(is_bidirectional ? 2 : 1, "Relu"));
  return attributes;
}

// The inputs are x, the states, the first layer's weight, the other layers' if there are any, and the bias.
Values stacked_layers(Call& op, const Cell& cell) {
  const int64_t layers = op.positive("num_layers"), first_weight = 1 + cell.state_count;
  op.ignore({"dropout", "training"});
  if (layers > 1 && op.flag("training") && op.real("dropout") > 0)
    fail(code::unsupported, "dropout between layers in training is not supported");
  const Value biases = op.optional_input(first_weight + (layers > 1 ? 2 : 1));

  Value x = op.input(0, 3);
  std::vector<Values> final_states(cell.state_count);
  for (int64_t layer = 0; layer < layers; ++layer) {
    const Value stored = layer == 0 ? op.input(first_weight) : op.pick(op.input(first_weight + 1), 0, layer - 1);
    const Value weight = in_core_order(op, cell, stored);
    Values inputs = {x, op.slice(weight, 2, 0, x.dim(2)), op.slice(weight, 2, x.dim(2), weight.dim(2)),
                     biases ? core_bias(op, cell, op.pick(biases, 0, layer)) : Value(), Value()};
    for (int64_t k = 0; k < cell.state_count; ++k) inputs.push_back(op.pick(op.input(1 + k, 4), 0, layer));

    const Values outputs = op.emit_many(1 + cell.state_count, cell.op, inputs, attributes_of(op, cell));
    const Value y = op.transpose(outputs[0], {0, 2, 1, 3});
    x = op.reshape(y, {y.dim(0), y.dim(1), y.dim(2) * y.dim(3)});
    for (int64_t k = 0; k < cell.state_count; ++k) final_states[k].push_back(outputs[1 + k]);
  }
  return concat({x}, mapped(final_states, [&](const Values& states) { return op.stack(states, 0); }));
}

}  // namespace

Rules recurrent() {
  const std::vector<Cell> cells = {{"RNN", 1, {0}}, {"GRU", 1, {1, 0, 2}}, {"LSTM", 2, {0, 3, 1, 2}}};
  return mapped(cells,
                [](const Cell& cell) { return rule(cell.op, [=](Call& op) { return stacked_layers(op, cell); }); });
}

}  // namespace nncv::nnp
