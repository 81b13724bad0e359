// RNN, GRU and LSTM: one product for the inputs of all steps, then a product and a kernel for each step. The state
// stays in float32 at every precision, as its errors add up.
#include "graph/ops/recurrent.h"

#include "runner/cuda/library.h"

namespace nncv::cuda {
namespace {

/// Each step is two or three launches, which are all planned ahead.
constexpr int64_t most_steps_in_time = 1 << 14;

const std::map<std::string, Function> activation_functions = {
    {"Elu", Function::elu},
    {"HardSigmoid", Function::hard_sigmoid},
    {"LeakyRelu", Function::leaky},
    {"Relu", Function::maximum},
    {"Sigmoid", Function::sigmoid},
    {"Softplus", Function::softplus},
    {"Softsign", Function::softsign},
    {"Tanh", Function::tanh},
    {"ThresholdedRelu", Function::threshold},
};

Cell::Mode mode_of(const Node& node) {
  const AttributeReader attributes(node.attributes);
  if (node.op == "RNN") return Cell::Mode::rnn;
  if (node.op == "LSTM") return attributes.flag("input_forget") ? Cell::Mode::coupled_lstm : Cell::Mode::lstm;
  return attributes.flag("linear_before_reset") ? Cell::Mode::gru : Cell::Mode::gru_after_reset;
}

class Layer {
 public:
  Layer(Compiler& compiler, const Node& node)
      : compiler_(compiler),
        node_(node),
        attributes_(node.attributes),
        time_first_(attributes_.flag("layout") ? Ints{1, 0, 2} : Ints{0, 1, 2}),
        x_(compiler.packed(node.inputs[0], time_first_, DType::float32).transposed(time_first_)),
        steps_(x_.extents[0]),
        batch_(x_.extents[1]),
        directions_(node.inputs[1].extents()[0]),
        width_(node.inputs[1].extents()[1]),
        units_(attributes_.integer("hidden_size")),
        y_(room({steps_, directions_, batch_, units_})),
        hidden_(state(5)),
        memory_(state(6)) {}

  void compile() {
    for (int64_t direction = 0; direction < directions_; ++direction) add_direction(direction);
    const Views outputs = {y_.transposed(attributes_.flag("layout") ? Ints{2, 0, 1, 3} : row_major(4)),
                           hidden_.transposed(time_first_), memory_.transposed(time_first_)};
    for (size_t k = 0; k < node_.outputs.size(); ++k) compiler_.bind(node_.outputs[k], outputs[k]);
  }

 private:
  [[nodiscard]] View room(const Ints& extents) const {
    return compiler_.program().allocate(DType::float32, extents, row_major(std::ssize(extents)));
  }

  /// An input in float32, or zeros of these extents.
  [[nodiscard]] View input(int64_t k, const Ints& extents = {}) const {
    if (const Value given = node_.input(k)) return compiler_.packed(given, row_major(given.rank()), DType::float32);
    return compiler_.program().hold(Tensor(DType::float32, extents));
  }

  /// Room for a state as [directions, batch, units], which starts as an input.
  [[nodiscard]] View state(int64_t k) const {
    View made = room({directions_, batch_, units_});
    launch_map(compiler_, node_.input(k) ? input(k).transposed(time_first_) : input(k), made);
    return made;
  }

  /// A direction's kernel, without its operands.
  [[nodiscard]] Cell describe(int64_t direction) const {
    Cell cell{};
    cell.units = units_;
    cell.steps = steps_;
    cell.clip = attributes_.real("clip", HUGE_VAL);
    std::ranges::transform(
        ops::activations_of(node_.op, attributes_)[direction], cell.activations, [](const auto& one) {
          return Activation(activation_functions.at(one.name), one.alpha.value_or(0), one.beta.value_or(0));
        });
    return cell;
  }

  /// The views are the kernel's operands in their order. Of each, the first gate's part is taken.
  void launch(Cell cell, Cell::Mode mode, int64_t time, const Views& operands, const View& fault) const {
    cell.mode = mode;
    cell.time = time;
    const Views views = mapped(operands, [&](const View& view) {
      return view.sliced(view.rank() - 1, 0, std::min(units_, view.extents.back())).broadcast({batch_, units_});
    });
    compiler_.launch("cell", views, [=, sweep = Sweep(views)] mutable {
      auto view = views.begin();
      for (Operand* operand : {&cell.fresh, &cell.kept, &cell.fresh_bias, &cell.kept_bias, &cell.peepholes,
                               &cell.hidden, &cell.memory, &cell.y, &cell.lengths})
        *operand = sweep.operand(*view++);
      cell.grid = sweep.grid();
      cell.fault = fault.address();
      return cell;
    });
  }

  void add_direction(int64_t direction) {
    const View fresh = room({steps_, batch_, width_}), kept = room({batch_, width_});
    multiply(compiler_, x_, input(1).at(0, direction).transposed({1, 0}), fresh);

    const View weight = input(2).at(0, direction).transposed({1, 0});
    const View biases = input(3, {directions_, 2 * width_}).at(0, direction);
    const View peepholes = input(7, {directions_, 3 * units_}).at(0, direction);
    const View hidden = hidden_.at(0, direction), memory = memory_.at(0, direction);
    const View lengths = node_.input(4) ? *compiler_.view(node_.inputs[4]).reshaped({batch_, 1})
                                        : compiler_.program().hold(Tensor::list({steps_}));
    const View fault = compiler_.watch([steps = steps_](int64_t length) {
      fail(code::bad_value, "a length is {}, but there are {} steps", length, steps);
    });
    const auto project = [&](const View& state, int64_t first_gate, int64_t gates) {
      const auto part = [&](const View& whole) { return whole.sliced(1, first_gate * units_, gates * units_); };
      multiply(compiler_, state, part(weight), part(kept));
    };

    const Cell cell = describe(direction);
    const Cell::Mode mode = mode_of(node_);
    const bool resets_first = mode == Cell::Mode::gru_after_reset;
    const bool backwards = direction == 1 || attributes_.text("direction") == "reverse";
    for (int64_t step = 0; step < steps_; ++step) {
      const int64_t time = backwards ? steps_ - 1 - step : step;
      const Views operands = {fresh.at(0, time),
                              kept,
                              biases,
                              biases.sliced(0, width_, width_),
                              peepholes,
                              hidden,
                              memory,
                              y_.at(0, time).at(0, direction),
                              lengths};
      project(hidden, 0, resets_first ? 2 : width_ / units_);
      if (resets_first) launch(cell, Cell::Mode::gru_reset, time, operands, fault);
      if (resets_first) project(memory, 2, 1);
      launch(cell, mode, time, operands, fault);
    }
  }

  Compiler& compiler_;
  const Node& node_;
  AttributeReader attributes_;
  Ints time_first_;
  View x_;
  int64_t steps_, batch_, directions_, width_, units_;
  View y_, hidden_, memory_;
};

bool is_usual_layer(const Node& node) {
  const AttributeReader attributes(node.attributes);
  for (const auto& direction : ops::activations_of(node.op, attributes))
    for (const ops::Activation& activation : direction)
      if (!activation_functions.contains(activation.name)) return false;
  return node.inputs[0].extents()[attributes.integer("layout") != 0 ? 1 : 0] <= most_steps_in_time;
}

void recur(Compiler& compiler, const Node& node) { Layer(compiler, node).compile(); }

}  // namespace

OpRules recurrent() {
  return {
      {"GRU", recur, is_usual_layer},
      {"LSTM", recur, is_usual_layer},
      {"RNN", recur, is_usual_layer},
  };
}

}  // namespace nncv::cuda
