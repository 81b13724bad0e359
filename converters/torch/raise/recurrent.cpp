// RNN, GRU and LSTM as PyTorch's layers. Any other form is spelled out as a loop.
#include "graph/ops/recurrent.h"

#include "converters/torch/raise/scribe.h"

namespace nncv::torch {
namespace {

enum Input : int64_t { weights = 1, recurrences, biases, lengths, first_hidden, first_cell, peepholes };

/// Where each of PyTorch's gates stands among ours.
Ints gate_order(const std::string& op) {
  if (op == "LSTM") return {0, 2, 3, 1};
  return op == "GRU" ? Ints{1, 0, 2} : Ints{0};
}

/// The gates of one direction, which begin at a row of a tensor, in PyTorch's order.
Tensor gates_of(const Tensor& all, int64_t first_row, const Ints& order, int64_t units, int64_t columns) {
  Ints positions;
  for (const int64_t gate : order) {
    const int64_t start = (first_row + (gate * units)) * columns;
    positions = concat(std::move(positions), iota(start, start + (units * columns)));
  }
  return all.take(all.rank() == 2 ? Ints{std::ssize(order) * units} : Ints{std::ssize(order) * units, columns},
                  positions);
}

Member layer_of(const Call& op, int64_t directions) {
  const std::string& name = op.node().op;
  const Ints order = gate_order(name);
  const int64_t units = op.integer("hidden_size"), width = op.input(weights).extents()[2],
                rows = std::ssize(order) * units;
  const auto activations = ops::activations_of(name, op);
  const bool is_relu =
      name == "RNN" && std::ranges::all_of(activations, [](const auto& own) { return own[0].name == "Relu"; });
  require(is_relu || !op.has("activations"), name + " with activations of its own");

  Member member{"nn." + name,
                name == "LSTM" ? "lstm" : (name == "GRU" ? "gru" : "rnn"),
                {{"input_size", fmt::to_string(width)},
                 {"hidden_size", fmt::to_string(units)},
                 {"nonlinearity", is_relu ? R"("relu")" : "None", "None"},
                 {"bias", truth(bool(op.input(biases))), "True"},
                 {"bidirectional", truth(directions == 2), "False"}}};
  for (int64_t direction = 0; direction < directions && !op.scribe.is_trial(); ++direction) {
    const auto add = [&](std::string_view key, Input from, int64_t first_row, int64_t columns) {
      member.state.emplace_back(fmt::format("{}_l0{}", key, direction == 1 ? "_reverse" : ""),
                                gates_of(op.known(from), first_row, order, units, columns));
    };
    add("weight_ih", weights, direction * rows, width);
    add("weight_hh", recurrences, direction * rows, units);
    if (op.input(biases)) add("bias_ih", biases, 2 * direction * rows, 1);
    if (op.input(biases)) add("bias_hh", biases, ((2 * direction) + 1) * rows, 1);
  }
  return member;
}

void recur(const Call& op) {
  const std::string& name = op.node().op;
  require(op.has_weights({weights, recurrences, biases}) && !op.input(lengths) && !op.input(peepholes) &&
              !op.has("clip") && !op.flag("input_forget", false) && op.flag("linear_before_reset", true) &&
              !op.flag("layout"),
          name + " in a form that PyTorch lacks");
  const int64_t directions = op.input(weights).extents()[0];
  const auto in_order = [&](const Code& x) { return op.text("direction") == "reverse" ? method(x, "flip", {"0"}) : x; };
  const auto state = [&](int64_t k, int64_t other) {
    return op.input(k) ? op.x(k) : call("torch.zeros_like", {op.x(other)});
  };
  Code start = op.input(first_hidden) ? op.x(first_hidden) : "";
  if (name == "LSTM" && (op.input(first_hidden) || op.input(first_cell)))
    start = tuple({state(first_hidden, first_cell), state(first_cell, first_hidden)});

  const Code layer = op.layer(layer_of(op, directions),
                              {{"", op.input(weights)}, {"", op.input(recurrences)}, {"", op.input(biases)}});
  const int64_t steps = op.scribe.declare({op.input(0).dtype()}), ends = op.scribe.declare(Type(), "state");
  op.scribe.add_line({steps, ends}, call(layer, {in_order(op.x()), start}));
  op.give(fill(directions == 1 ? "{}.unsqueeze(1)" : "{}.unflatten(2, (2, -1)).transpose(1, 2)",
               {in_order(mark(Mark::variable, steps))}));
  op.give(mark(Mark::variable, ends) + (name == "LSTM" ? "[0]" : ""), op.output(1));
  op.give(mark(Mark::variable, ends) + "[1]", op.output(2));
}

}  // namespace

CallRules recurrent() { return {{"GRU", recur}, {"LSTM", recur}, {"RNN", recur}}; }

}  // namespace nncv::torch
