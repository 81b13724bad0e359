// The reader gives each of these ops a further output for each of its variables. An LSTM clips its cell state, which
// core's cannot, so the layers are spelled out in a Scan.
#include "converters/tflite/lower/families.h"

namespace nncv::tflite {
namespace {

/// Gives the next states, of which the first is the output, from the states and what the input adds.
using Step = std::function<Values(Emitter&, const Values& states, const Value& inflow)>;

/// x times the transposed weights at these inputs, side by side. A hybrid op first rounds x.
std::function<Value(Emitter&, const Value&)> product_with(Lowering& op, const Ints& weights) {
  const Value matrix = op.concat(mapped(weights, [&](int64_t k) { return real(op, k, {1, 0}); }), 1);
  const bool is_asymmetric = op.flag("asymmetric_quantize_inputs", false), rounds = is_hybrid(op, 0, weights[0]);
  return [=](Emitter& inner, const Value& x) {
    return inner.matmul(rounds ? rounded_to_bytes(inner, x, -1, is_asymmetric) : x, matrix);
  };
}

void give_at(Lowering& op, int64_t k, const Value& y) {
  if (k < op.output_count()) op.set_output(k, quantized(op, y, output_quantization(op, k), declared_dtype(op, k)));
}

/// Gives the output of all steps, and then the last states. An inflow with two axes is a single step.
Values run_steps(Lowering& op, const Value& inflow, const Values& states, const Step& step, bool is_backwards = false) {
  const int64_t time = op.flag("time_major", false) ? 0 : 1;
  if (inflow.rank() == 2 || inflow.dim(time) == 1) {
    const Values next = step(op, states, inflow.rank() == 2 ? inflow : op.squeeze(inflow, {time}));
    return concat({inflow.rank() == 2 ? next[0] : op.unsqueeze(next[0], {time})}, next);
  }
  const Body body = op.body("body", [&](Emitter& inner, const Values& in) {
    const Values next = step(inner, first(in, std::ssize(states)), in.back());
    return concat(next, {next[0]});
  });
  const Ints direction = {is_backwards ? 1 : 0};
  const Values results = op.emit_many(
      std::ssize(states) + 1, "Scan", concat(states, {op.move_axis(inflow, time, 0)}),
      {{"num_scan_inputs", 1}, {"scan_input_directions", direction}, {"scan_output_directions", direction}}, {body});
  return concat({op.move_axis(results.back(), 0, time)}, first(results, std::ssize(states)));
}

void give_all(Lowering& op, const Values& results) {
  for (int64_t k = 0; k < std::ssize(results); ++k) give_at(op, k, results[k]);
}

void simple_layer(Lowering& op) {
  const auto recurrence = product_with(op, {2});
  const std::string activation = op.text("activation", "NONE");
  const Step step = [&](Emitter& inner, const Values& states, const Value& inflow) -> Values {
    return {activated(inner, inner.add(inflow, recurrence(inner, states[0])), activation)};
  };
  give_all(op, run_steps(op, op.add(product_with(op, {1})(op, real(op, 0)), real(op, 3)), {real(op, 4)}, step));
}

/// One direction of an LSTM. Its gates are in the order input, forget, cell, output, and the first may be absent.
class LstmPass {
 public:
  /// Where its weights, its two states and its four normalizations begin among the inputs.
  LstmPass(Lowering& op, int64_t weights, int64_t states, std::optional<int64_t> norms)
      : op_(op),
        weights_(weights),
        states_(states),
        gates_(iota(op.optional_input(weights) ? 0 : 1, 4)),
        activation_(op.text("activation", "NONE")),
        cell_clip_(op.real("cell_clip", 0)),
        projection_clip_(op.real("proj_clip", 0)),
        recurrence_(product_with(op, shifted(4))),
        projection_bias_(optional_real(op, weights + 16)) {
    for (const int64_t gate : gates_) {
      peepholes_[gate] = gate == 2 ? Value() : optional_real(op, weights + 8 + std::min<int64_t>(gate, 2));
      biases_[gate] = real(op, weights + 11 + gate);
      norms_[gate] = norms ? optional_real(op, *norms + gate) : Value();
    }
    if (op.optional_input(weights + 15)) projection_ = product_with(op, {weights + 15});
  }

  Values run(bool is_backwards = false) {
    const Value inflow = product_with(op_, shifted(0))(op_, real(op_, 0));
    const Dim& batch = inflow.dim(inflow.rank() == 3 && op_.flag("time_major", false) ? 1 : 0);
    const Values stored = {real(op_, states_), real(op_, states_ + 1)};
    const Values states = mapped(stored, [&](const Value& state) {
      return state.rank() == 2 ? state : op_.emit("Reshape", {state, op_.sizes({batch, -1})});
    });
    Values results = run_steps(op_, inflow, states, std::bind_front(&LstmPass::step, this), is_backwards);
    for (const int64_t k : {0, 1}) results[k + 1] = op_.reshape(results[k + 1], stored[k].shape());
    return results;
  }

 private:
  [[nodiscard]] Ints shifted(int64_t offset) const {
    return mapped(gates_, [&](int64_t gate) { return weights_ + offset + gate; });
  }

  Value gate_sum(Emitter& op, int64_t gate, Value sum, const Value& cell) const {
    if (peepholes_[gate]) sum = op.add(sum, op.mul(peepholes_[gate], cell));
    if (norms_[gate]) sum = op.emit("LayerNormalization", {sum, norms_[gate]}, {{"epsilon", 1e-8}});
    return op.add(sum, biases_[gate]);
  }

  Values step(Emitter& op, const Values& states, const Value& inflow) const {
    const auto clipped = [&](const Value& x, double bound) { return bound > 0 ? op.clip(x, -bound, bound) : x; };
    Values sums = op.split(op.add(inflow, recurrence_(op, states[0])), 1, Shape(gates_.size(), states[1].dim(1)));
    if (gates_.size() == 3) sums = inserted(sums, 0, Value());
    const auto opening = [&](int64_t gate, const Value& cell) {
      return op.emit("Sigmoid", {gate_sum(op, gate, sums[gate], cell)});
    };
    const Value forget = opening(1, states[1]), input = sums[0] ? opening(0, states[1]) : op.sub(1.0, forget);
    const Value news = activated(op, gate_sum(op, 2, sums[2], {}), activation_);
    const Value cell = clipped(op.add(op.mul(forget, states[1]), op.mul(input, news)), cell_clip_);
    const Value output = op.mul(opening(3, cell), activated(op, cell, activation_));
    if (!projection_) return {output, cell};
    const Value projected = projection_(op, output);
    return {clipped(projection_bias_ ? op.add(projected, projection_bias_) : projected, projection_clip_), cell};
  }

  Lowering& op_;
  int64_t weights_, states_;
  Ints gates_;
  std::string activation_;
  double cell_clip_, projection_clip_;
  std::function<Value(Emitter&, const Value&)> recurrence_, projection_;
  Value projection_bias_;
  std::array<Value, 4> peepholes_, biases_, norms_;
};

void lstm(Lowering& op) { give_all(op, LstmPass(op, 1, 18, 20).run()); }

void bidirectional_lstm(Lowering& op) {
  if (op.optional_input(39)) fail(code::unsupported, "an auxiliary input is not supported");
  const Values ahead = LstmPass(op, 1, 35, {}).run(), back = LstmPass(op, 18, 37, {}).run(true);
  const Values outputs =
      op.flag("merge_outputs", false) ? Values{op.concat({ahead[0], back[0]}, 2)} : Values{ahead[0], back[0]};
  give_all(op, concat(outputs, concat(drop(ahead, 1), drop(back, 1))));
}

// Each filter weighs its last few features, and `rank` neighbouring filters make a unit.
void svdf(Lowering& op) {
  const Value features = product_with(op, {1})(op, real(op, 0)), weights = real(op, 2, {0, 1}), state = real(op, 4);
  const Dim& filters = weights.dim(0);
  const Dim batch = ranked(op, 0, 2).dim(0), rank = std::max<int64_t>(op.integer("rank", 0), 1);
  const Value past = op.slice(op.reshape(state, {batch, filters, weights.dim(1)}), 2, 1, weights.dim(1));
  const Value memory = op.concat({past, op.unsqueeze(features, {2})}, 2);
  Value y = op.reduce("ReduceSum",
                      op.reshape(op.mul(memory, weights), {batch, floor_div(filters, rank), rank * weights.dim(1)}),
                      {2}, false);
  if (op.optional_input(3)) y = op.add(y, real(op, 3));
  // Its integer kernel applies no activation.
  const std::string activation = op.text("activation", "NONE");
  give_all(op, {output_quantization(op) ? y : activated(op, y, activation), op.reshape(memory, state.shape())});
}

}  // namespace

Rules recurrent() {
  return {
      {"BIDIRECTIONAL_SEQUENCE_LSTM", bidirectional_lstm},
      {"LSTM", lstm},
      {"RNN", simple_layer},
      {"SVDF", svdf},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", lstm},
      {"UNIDIRECTIONAL_SEQUENCE_RNN", simple_layer},
  };
}

}  // namespace nncv::tflite
