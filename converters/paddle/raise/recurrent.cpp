// RNN, GRU and LSTM, as one layer of Paddle's `rnn`.
#include "converters/paddle/raise/raiser.h"

namespace nncv::paddle::rules {
namespace {

struct Cell {
  std::string mode;
  /// Where core keeps each of Paddle's gates.
  Ints gates;
  Texts activations;
};

Cell cell_of(const Raiser& op) {
  if (op.node().op == "LSTM") return {"LSTM", {0, 2, 3, 1}, {"Sigmoid", "Tanh", "Tanh"}};
  if (op.node().op == "GRU") return {"GRU", {1, 0, 2}, {"Sigmoid", "Tanh"}};
  const bool rectifies = std::ranges::contains(op.texts("activations", {}), "Relu");
  return rectifies ? Cell{"RNN_RELU", {0}, {"Relu"}} : Cell{"RNN_TANH", {0}, {"Tanh"}};
}

void require_plain_cell(const Raiser& op, const Cell& cell, int64_t directions) {
  const Texts usual = directions == 2 ? concat(cell.activations, cell.activations) : cell.activations;
  op.require(op.texts("activations", usual) == usual && !op.has("clip"), "with other activations or clipping");
  op.require(!op.input(7) && !op.flag("input_forget", false), "with peepholes or coupled gates");
  op.require(op.flag("linear_before_reset", true), "that resets before its product");
  op.require(op.integer("layout") == 0, "with the batch first");
  op.require(op.text("direction") != "reverse" || !op.input(4), "that runs backward over given lengths");
}

// A pair of weights for each direction, and after those their pairs of biases.
Values weight_list(Raiser& op, const Cell& cell, int64_t directions) {
  const int64_t size = op.integer("hidden_size"), rows = std::ssize(cell.gates) * size;
  Ints order;
  for (const int64_t gate : cell.gates) order = concat(order, iota(gate * size, (gate + 1) * size));
  const Value biases = op.input(3) ? op.input(3) : constant(Tensor(op.input(1).dtype(), {directions, 2 * rows}));
  const auto part = [&](const Value& all, int64_t direction) {
    return op.gather(op.gather(all, op.number(direction), 0), constant(order), 0);
  };
  Values weights, shifts;
  for (int64_t direction = 0; direction < directions; ++direction) {
    for (const int64_t k : {0, 1}) {
      weights.push_back(part(op.input(1 + k), direction));
      shifts.push_back(part(op.slice(biases, 1, k * rows, (k + 1) * rows), direction));
    }
  }
  return concat(weights, shifts);
}

Values recur(Raiser& op) {
  const Cell cell = cell_of(op);
  const int64_t directions = op.text("direction") == "bidirectional" ? 2 : 1, size = op.integer("hidden_size");
  require_plain_cell(op, cell, directions);
  const auto in_order = [&](const Value& steps) {
    return op.text("direction") == "reverse" ? op.write("flip", {steps}, {{"axis", Ints{0}}}, steps.type()) : steps;
  };
  const Value x = in_order(op.input(0)), y("", {x.dtype(), replaced(x.shape(), 2, directions * size)});
  const Shape state_shape = {directions, x.dim(1), size};
  Values initial, last;
  for (int64_t k = 5; k < (cell.mode == "LSTM" ? 7 : 6); ++k) {
    initial.push_back(op.input(k) ? op.input(k) : op.full(state_shape, x.dtype(), 0));
    last.emplace_back("", Type{x.dtype(), state_shape});
  }
  op.write(make_node("rnn", {x, initial, weight_list(op, cell, directions), op.input(4)}, {y, {}, last},
                     {{"mode", cell.mode},
                      {"input_size", op.input(1).dim(2).value()},
                      {"hidden_size", size},
                      {"num_layers", 1},
                      {"is_bidirec", directions == 2},
                      {"dropout_prob", 0.0},
                      {"seed", 0},
                      {"is_test", true}}));
  return concat({op.transpose(op.reshape(in_order(y), {x.dim(0), x.dim(1), directions, size}), {0, 2, 1, 3})}, last);
}

}  // namespace

RaiserRules recurrent() { return {{"GRU", recur}, {"LSTM", recur}, {"RNN", recur}}; }

}  // namespace nncv::paddle::rules
