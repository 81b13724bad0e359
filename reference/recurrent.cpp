#include "graph/ops/recurrent.h"

#include <cmath>

#include "reference/families.h"

namespace nncv::reference {
namespace {

using Function = std::function<double(double)>;

Function function_of(const ops::Activation& activation) {
  static const std::map<std::string, double (*)(double, double, double)> functions = {
      {"Affine", [](double x, double alpha, double beta) { return (alpha * x) + beta; }},
      {"Elu", [](double x, double alpha, double) { return x > 0 ? x : alpha * std::expm1(x); }},
      {"HardSigmoid", [](double x, double alpha, double beta) { return std::clamp((alpha * x) + beta, 0.0, 1.0); }},
      {"LeakyRelu", [](double x, double alpha, double) { return x < 0 ? alpha * x : x; }},
      {"Relu", [](double x, double, double) { return greater_of(x, 0.0); }},
      {"ScaledTanh", [](double x, double alpha, double beta) { return alpha * std::tanh(beta * x); }},
      {"Sigmoid", [](double x, double, double) { return 1 / (1 + std::exp(-x)); }},
      {"Softplus", [](double x, double, double) { return greater_of(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }},
      {"Softsign", [](double x, double, double) { return x / (1 + std::abs(x)); }},
      {"Tanh", [](double x, double, double) { return std::tanh(x); }},
      {"ThresholdedRelu", [](double x, double alpha, double) { return x > alpha ? x : 0; }},
  };
  return [function = functions.at(activation.name), alpha = activation.alpha.value_or(0),
          beta = activation.beta.value_or(0)](double x) { return function(x, alpha, beta); };
}

struct State {
  Reals hidden, cell;
};

/// One direction of a layer, which takes one sample one step further.
class Cell {
 public:
  Cell(const Call& call, int64_t direction)
      : size_(call.integer("hidden_size")),
        clip_(call.real("clip", HUGE_VAL)),
        couples_gates_(call.flag("input_forget", false)),
        resets_last_(call.flag("linear_before_reset", false)),
        activations_(mapped(ops::activations_of(call.node().op, call)[direction], function_of)) {
    const auto part = [&](int64_t k, int64_t count) {
      return call.has_input(k) ? sliced(call.input(k), 0, direction, 1).reals() : Reals(count);
    };
    const int64_t rows = call.input(1).extents()[1];
    input_ = {part(1, 0), first(part(3, 2 * rows), rows)};
    recurrent_ = {part(2, 0), drop(part(3, 2 * rows), rows)};
    peepholes_ = part(7, 3 * size_);
  }

  void step_rnn(const Reals& x, State& state) const {
    state.hidden = mapped(gate_input(0, x, state.hidden), [&](double sum) { return activate(0, sum); });
  }

  void step_gru(const Reals& x, State& state) const {
    const Reals update = gate_input(0, x, state.hidden), reset = gate_input(1, x, state.hidden);
    const auto gated = [&](Reals values) {
      for (int64_t k = 0; k < size_; ++k) values[k] *= activate(0, reset[k]);
      return values;
    };
    const Reals fresh = project(input_, 2, x);
    const Reals kept =
        resets_last_ ? gated(project(recurrent_, 2, state.hidden)) : project(recurrent_, 2, gated(state.hidden));
    for (int64_t k = 0; k < size_; ++k) {
      const double share = activate(0, update[k]);
      state.hidden[k] = ((1 - share) * activate(1, fresh[k] + kept[k])) + (share * state.hidden[k]);
    }
  }

  void step_lstm(const Reals& x, State& state) const {
    enum Gate { input, output, forget, candidate };
    const auto sums = mapped(iota(0, 4), [&](int64_t gate) { return gate_input(gate, x, state.hidden); });
    for (int64_t k = 0; k < size_; ++k) {
      double& cell = state.cell[k];
      const auto opening = [&](Gate gate) {
        return activate(0, sums[gate][k] + (peepholes_[(gate * size_) + k] * cell));
      };
      const double taken = opening(input), kept = couples_gates_ ? 1 - taken : opening(forget);
      cell = (kept * cell) + (taken * activate(1, sums[candidate][k]));
      state.hidden[k] = opening(output) * activations_[2](cell);
    }
  }

 private:
  struct Affine {
    Reals weight, bias;
  };

  [[nodiscard]] Reals project(const Affine& affine, int64_t gate, const Reals& x) const {
    return mapped(iota(gate * size_, (gate + 1) * size_), [&](int64_t row) {
      return std::inner_product(x.begin(), x.end(), affine.weight.begin() + (row * std::ssize(x)), affine.bias[row]);
    });
  }

  [[nodiscard]] Reals gate_input(int64_t gate, const Reals& x, const Reals& hidden) const {
    Reals sums = project(input_, gate, x);
    std::ranges::transform(sums, project(recurrent_, gate, hidden), sums.begin(), std::plus{});
    return sums;
  }

  [[nodiscard]] double activate(int64_t which, double x) const {
    return activations_[which](lesser_of(greater_of(x, -clip_), clip_));
  }

  int64_t size_;
  double clip_;
  bool couples_gates_, resets_last_;
  std::vector<Function> activations_;
  Affine input_, recurrent_;
  Reals peepholes_;
};

Ints lengths_of(const Call& call, int64_t batch, int64_t steps) {
  const Ints lengths = call.has_input(4) ? call.input(4).integers() : Ints(batch, steps);
  for (const int64_t length : lengths)
    if (length < 0 || length > steps) fail(code::bad_value, "a length is {}, but there are {} steps", length, steps);
  return lengths;
}

// Outputs past a sample's length are 0, and so are the last states of an empty sample.
template <void (Cell::*step)(const Reals&, State&) const>
void recur(Call& call) {
  const bool batch_first = call.flag("layout");
  const Ints swap = batch_first ? Ints{1, 0, 2} : Ints{0, 1, 2};
  const Tensor x = call.input(0).transposed(swap);
  const int64_t steps = x.extents()[0], batch = x.extents()[1], features = x.extents()[2];
  const int64_t directions = call.input(1).extents()[0], size = call.integer("hidden_size");
  const Ints lengths = lengths_of(call, batch, steps), states = {directions, batch, size};
  const auto initial = [&](int64_t k) {
    return call.has_input(k) ? call.input(k).transposed(swap).reals() : Reals(product(states));
  };
  const auto row = [](const Reals& table, int64_t index, int64_t width) {
    return Reals(table.begin() + (index * width), table.begin() + ((index + 1) * width));
  };

  const Reals inputs = x.reals(), first_hidden = initial(5), first_cell = initial(6);
  Reals y(steps * product(states)), last_hidden(product(states)), last_cell(product(states));
  for (int64_t direction = 0; direction < directions; ++direction) {
    const Cell cell(call, direction);
    const bool backwards = direction == 1 || call.text("direction") == "reverse";
    for (int64_t sample = 0; sample < batch; ++sample) {
      const int64_t slot = (direction * batch) + sample, length = lengths[sample];
      if (length == 0) continue;
      State state{row(first_hidden, slot, size), row(first_cell, slot, size)};
      for (int64_t k = 0; k < length; ++k) {
        const int64_t time = backwards ? length - 1 - k : k;
        (cell.*step)(row(inputs, (time * batch) + sample, features), state);
        std::ranges::copy(state.hidden, y.begin() + (((time * directions * batch) + slot) * size));
      }
      std::ranges::copy(state.hidden, last_hidden.begin() + (slot * size));
      std::ranges::copy(state.cell, last_cell.begin() + (slot * size));
    }
  }
  const Tensor all = Tensor::of(x.dtype(), concat({steps}, states), y);
  call.set_output(0, batch_first ? all.transposed({2, 0, 1, 3}) : all);
  call.set_output(1, Tensor::of(x.dtype(), states, last_hidden).transposed(swap));
  call.set_output(2, Tensor::of(x.dtype(), states, last_cell).transposed(swap));
}

}  // namespace

Kernels recurrent() {
  return {
      {"RNN", recur<&Cell::step_rnn>},
      {"GRU", recur<&Cell::step_gru>},
      {"LSTM", recur<&Cell::step_lstm>},
  };
}

}  // namespace nncv::reference
