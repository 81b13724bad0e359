// RNN, GRU and LSTM with their usual activations. One product covers the inputs of all steps, and each step is then a
// product with the state and a formula or two.
#include "runner/cpu/kernels/product.h"

namespace nncv::cpu {
namespace {

/// The operands of a cell's formulas, of which each is [batch, hidden size].
struct State {
  /// What the input and the hidden state give to each gate.
  vector::Matrix input, recurrence;
  vector::Matrix hidden, cell;
  int64_t batch, size;
};

/// A formula of some gates' two parts and of one state.
class Gates {
 public:
  struct Parts {
    Term input, recurrence;
    [[nodiscard]] Term sum() const { return input + recurrence; }
  };
  using Rule = Term (*)(const std::vector<Parts>& gates, const Term& state);

  Gates(Ints gates, Rule rule) : gates_(std::move(gates)) {
    Formula formula;
    rule(mapped(iota(0, std::ssize(gates_)),
                [&](int64_t k) {
                  return Parts{formula.operand(static_cast<int>(2 * k) + 1),
                               formula.operand(static_cast<int>(2 * k) + 2)};
                }),
         formula.operand(0));
    instructions_ = formula.instructions();
  }

  void operator()(const State& state, const vector::Matrix& operand, const vector::Matrix& result) const {
    std::array<vector::Matrix, Formula::most_operands> operands{operand};
    size_t count = 1;
    for (const int64_t gate : gates_) {
      operands[count++] = state.input.at(0, gate * state.size);
      operands[count++] = state.recurrence.at(0, gate * state.size);
    }
    vector::execute(instructions_, std::span(operands).first(count), result, state.batch, state.size);
  }

 private:
  Ints gates_;
  Instructions instructions_;
};

using GateParts = const std::vector<Gates::Parts>&;

Term blended(const Term& update, const Term& fresh, const Term& hidden) {
  return fresh + (sigmoid(update) * (hidden - fresh));
}

// ONNX's gates are update, reset and candidate in a GRU, and input, output, forget and candidate in an LSTM.
struct Cells {
  Gates plain{{0}, [](GateParts g, const Term&) { return tanh(g[0].sum()); }};
  Gates gru{{0, 1, 2}, [](GateParts g, const Term& hidden) {
              return blended(g[0].sum(), tanh(g[2].input + (sigmoid(g[1].sum()) * g[2].recurrence)), hidden);
            }};
  Gates gru_reset{{1}, [](GateParts g, const Term& hidden) { return sigmoid(g[0].sum()) * hidden; }};
  Gates gru_after_reset{{0, 2},
                        [](GateParts g, const Term& hidden) { return blended(g[0].sum(), tanh(g[1].sum()), hidden); }};
  Gates lstm_cell{{0, 2, 3}, [](GateParts g, const Term& cell) {
                    return (sigmoid(g[1].sum()) * cell) + (sigmoid(g[0].sum()) * tanh(g[2].sum()));
                  }};
  Gates lstm_output{{1}, [](GateParts g, const Term& cell) { return sigmoid(g[0].sum()) * tanh(cell); }};
};

/// Some gates' share of a weight of [direction, gates * size, features], with its bias.
class Projection {
 public:
  Projection(Compiler& compiler, const View& rows, const View& weight, std::optional<View> bias)
      : product_(rows, rows.rank() - 1, weight.extents[1]),
        weights_(pack(compiler, weight.transposed({0, 2, 1}), 1)),
        bias_(std::move(bias)) {}

  void operator()(int64_t direction, const float* x, const vector::Matrix& y) const {
    const float* bias = bias_ ? bias_->data() + (direction * bias_->strides[0]) : nullptr;
    product_.run(x, weights_[direction], {{y.data, y.row_stride, bias}});
  }
  [[nodiscard]] Views views() const { return bias_ ? Views{weights_.view, *bias_} : Views{weights_.view}; }

 private:
  Product product_;
  Packed weights_;
  std::optional<View> bias_;
};

/// Every tensor is seen with the steps or the directions first, whatever the node's layout.
class Layer {
 public:
  Layer(Compiler& compiler, const Node& node) : op_(node.op) {
    const AttributeReader attributes(node.attributes);
    Program& program = compiler.program();
    const Ints order = attributes.flag("layout") ? Ints{1, 0, 2} : Ints{0, 1, 2};
    x_ = compiler.in_rows(node.inputs[0], order).transposed(order);
    const View weight = compiler.view(node.inputs[1]), recurrent_weight = compiler.view(node.inputs[2]);
    const int64_t directions = weight.extents[0], width = weight.extents[1], size = recurrent_weight.extents[2],
                  batch = x_.extents[1];
    const Ints states = {directions, batch, size};
    is_reversed_ = attributes.text("direction") == "reverse";
    y_ = program.allocate_floats(concat({x_.extents[0]}, states));
    inputs_ = program.allocate_floats({directions, x_.extents[0], batch, width});
    recurrence_ = program.allocate_floats({directions, batch, width});
    last_ = program.allocate_floats(states);
    cell_ = program.allocate_floats(states);
    const auto initial = [&](int64_t k) {
      return node.input(k) ? compiler.dense(node.inputs[k], order).transposed(order) : program.reserve_floats(states);
    };
    first_ = initial(5);
    if (op_ == "LSTM") compiler.add_copy(initial(6), cell_);

    const auto project = [&](const View& rows, const View& matrix, int64_t bias_start, int64_t from, int64_t count) {
      const auto bias = node.input(3)
                            ? std::optional(compiler.dense(node.inputs[3]).sliced(1, bias_start + from, count))
                            : std::nullopt;
      projections_.emplace_back(compiler, rows, matrix.sliced(1, from, count), bias);
    };
    const bool resets_first = op_ == "GRU" && !attributes.flag("linear_before_reset");
    project(x_, weight, 0, 0, width);
    project(last_.transposed({1, 2}), recurrent_weight, width, 0, resets_first ? 2 * size : width);
    if (resets_first) project(last_.transposed({1, 2}), recurrent_weight, width, 2 * size, size);

    const Views results = {attributes.flag("layout") ? y_.transposed({2, 0, 1, 3}) : y_, last_.transposed(order),
                           cell_.transposed(order)};
    for (size_t k = 0; k < node.outputs.size(); ++k) compiler.bind(node.outputs[k], results[k]);
  }

  [[nodiscard]] Views views() const {
    Views views = {x_, y_, inputs_, recurrence_, first_, last_, cell_};
    for (const Projection& projection : projections_) views = concat(views, projection.views());
    return views;
  }

  // A step is too short to share among threads, but each direction can have its own.
  void operator()() const {
    const int64_t directions = y_.extents[1], cost = inputs_.count() / directions * y_.extents[3];
    for (int64_t direction = 0; direction < directions; ++direction)
      projections_[0](direction, x_.data(), {inputs_.data() + (direction * inputs_.strides[0]), inputs_.extents[3]});
    parallel_for(directions, cost, [&](int64_t begin, int64_t end) {
      for (int64_t direction = begin; direction < end; ++direction) walk(direction);
    });
  }

 private:
  void walk(int64_t direction) const {
    const int64_t steps = y_.extents[0], batch = y_.extents[2], size = y_.extents[3], width = inputs_.extents[3];
    const int64_t slot = direction * batch * size;
    State state{{},
                {recurrence_.data() + (direction * batch * width), width},
                {first_.data() + slot, size},
                {cell_.data() + slot, size},
                batch,
                size};
    for (int64_t k = 0; k < steps; ++k) {
      const int64_t time = direction == 1 || is_reversed_ ? steps - 1 - k : k;
      const vector::Matrix next{y_.data() + (time * y_.strides[0]) + slot, size};
      state.input = {inputs_.data() + (((direction * steps) + time) * batch * width), width};
      step(direction, state, next);
      state.hidden = next;
    }
    std::copy_n(state.hidden.data, batch * size, last_.data() + slot);
  }

  void step(int64_t direction, const State& state, const vector::Matrix& next) const {
    static const Cells cells;
    projections_[1](direction, state.hidden.data, state.recurrence);
    if (projections_.size() > 2) {
      cells.gru_reset(state, state.hidden, next);
      projections_[2](direction, next.data, state.recurrence.at(0, 2 * state.size));
      cells.gru_after_reset(state, state.hidden, next);
    } else if (op_ == "LSTM") {
      cells.lstm_cell(state, state.cell, state.cell);
      cells.lstm_output(state, state.cell, next);
    } else {
      (op_ == "GRU" ? cells.gru : cells.plain)(state, state.hidden, next);
    }
  }

  std::string op_;
  bool is_reversed_;
  View x_, y_, inputs_, recurrence_, first_, last_, cell_;
  /// Of the input, of the state, and in a GRU that resets first, of the reset state.
  std::vector<Projection> projections_;
};

bool recur(Compiler& compiler, const Node& node) {
  const AttributeReader attributes(node.attributes);
  const int64_t steps = node.inputs[0].extents()[attributes.flag("layout") ? 1 : 0];
  const Value lengths = node.input(4), peepholes = node.input(7);
  if (attributes.has("activations") || attributes.has("clip") || attributes.flag("input_forget", false) || peepholes)
    return false;
  if (lengths && (lengths.known() == nullptr || !all_equal(lengths.known()->integers(), steps))) return false;
  const Layer layer(compiler, node);
  compiler.add_step("recurrent", layer.views(), layer);
  return true;
}

}  // namespace

Kernels recurrent() {
  return {
      {"GRU", recur},
      {"LSTM", recur},
      {"RNN", recur},
  };
}

}  // namespace nncv::cpu
