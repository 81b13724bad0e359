#include "graph/ops/recurrent.h"

#include "graph/ops/properties.h"
#include "passes/decompose/on_request.h"

namespace nncv::decompose {
namespace {

/// One direction of an RNN, a GRU or an LSTM whose time comes first.
class Direction {
 public:
  Direction(Lowering& op, int64_t index)
      : op_(op),
        index_(index),
        kind_(op.node().op),
        activations_(ops::activations_of(kind_, op)[index]),
        hidden_(op.input(2).dim(2)),
        recurrence_(op.transpose(own(2), {1, 0})) {
    if (op.optional_input(3)) biases_ = op.split(own(3), 0, Shape(2, recurrence_.dim(1)));
    if (op.optional_input(7)) peepholes_ = op.split(own(7), 0, Shape(3, hidden_));
  }

  /// The output of all steps, and then the last states.
  Values run(bool is_backwards) {
    const Value x = op_.input(0);
    Values states, scanned = {biased(op_, op_.matmul(x, op_.transpose(own(1), {1, 0})), 0)};
    for (const int64_t k : iota(5, kind_ == "LSTM" ? 7 : 6))
      states.push_back(op_.optional_input(k) ? own(k) : op_.full({x.dim(1), hidden_}, x.dtype(), 0));
    if (op_.optional_input(4))
      scanned.push_back(op_.unsqueeze(
          op_.binary("Less", op_.unsqueeze(op_.range(x.dim(0)), {1}), op_.cast(op_.input(4), DType::int64)), {2}));
    if (x.dim(0) == 1) {
      const Values results =
          step(op_, concat(states, mapped(scanned, [&](const Value& all) { return op_.squeeze(all, {0}); })));
      return concat({op_.unsqueeze(results.back(), {0})}, last_states(results));
    }
    const Attributes attributes = {{"num_scan_inputs", scanned.size()},
                                   {"scan_input_directions", Ints(scanned.size(), is_backwards ? 1 : 0)},
                                   {"scan_output_directions", Ints{is_backwards ? 1 : 0}}};
    const Values results = op_.emit_many(std::ssize(states) + 1, "Scan", concat(states, scanned), attributes,
                                         {op_.body("body", std::bind_front(&Direction::step, this))});
    return concat({results.back()}, last_states(results));
  }

 private:
  Value own(int64_t k) { return op_.pick(op_.input(k), 0, index_); }

  // Those of a sample with no steps are zeros.
  Values last_states(Values results) {
    results.pop_back();
    const Dim steps = op_.input(0).dim(0);
    if (!op_.optional_input(4) && !steps.may_be_zero()) return results;
    const Value lengths = op_.optional_input(4) ? op_.unsqueeze(op_.input(4), {1}) : op_.number(steps);
    return mapped(results,
                  [&](const Value& state) { return op_.where(op_.binary("Greater", lengths, 0.0), state, 0.0); });
  }

  Value biased(Emitter& op, const Value& sum, int64_t half) const {
    return biases_.empty() ? sum : op.add(sum, biases_[half]);
  }

  Value activated(Emitter& op, int64_t k, Value x, bool is_clipped = true) const {
    const auto& [name, alpha, beta] = activations_[k];
    if (is_clipped && op_.has("clip")) x = op.clip(x, -op_.real("clip"), op_.real("clip"));
    if (name == "Affine") return op.add(op.mul(x, alpha.value_or(1)), beta.value_or(0));
    if (name == "ScaledTanh") return op.mul(op.emit("Tanh", {op.mul(x, beta.value_or(1))}), alpha.value_or(1));
    Attributes parameters;
    if (alpha) parameters.emplace_back("alpha", *alpha);
    if (beta) parameters.emplace_back("beta", *beta);
    return op.emit(name, {x}, parameters);
  }

  Value echo_of(Emitter& op, const Value& state) const { return biased(op, op.matmul(state, recurrence_), 1); }

  Values gated_step(Emitter& op, const Value& state, const Value& inflow) const {
    const Values news = op.split(inflow, 1, {2 * hidden_, hidden_}),
                 echoes = op.split(echo_of(op, state), 1, {2 * hidden_, hidden_});
    const Values gates = op.split(activated(op, 0, op.add(news[0], echoes[0])), 1, Shape(2, hidden_));
    const Value past = op_.flag("linear_before_reset")
                           ? op.mul(gates[1], echoes[1])
                           : op.slice(echo_of(op, op.mul(gates[1], state)), 1, 2 * hidden_, 3 * hidden_);
    return {op.add(op.mul(op.sub(1.0, gates[0]), activated(op, 1, op.add(news[1], past))), op.mul(gates[0], state))};
  }

  // The gates are in the order input, output, forget, cell.
  Values memory_step(Emitter& op, const Value& state, const Value& cell, const Value& inflow) const {
    const Values sums = op.split(op.add(inflow, echo_of(op, state)), 1, Shape(4, hidden_));
    const auto gate = [&](int64_t k, const Value& seen) {
      return activated(op, 0, peepholes_.empty() ? sums[k] : op.add(sums[k], op.mul(peepholes_[k], seen)));
    };
    const Value input = gate(0, cell), forget = op_.flag("input_forget") ? op.sub(1.0, input) : gate(2, cell);
    const Value next = op.add(op.mul(forget, cell), op.mul(input, activated(op, 1, sums[3])));
    return {op.mul(gate(1, next), activated(op, 2, next, false)), next};
  }

  /// From the states, the inflow and which samples have this step, to the next states and the output.
  Values step(Emitter& op, const Values& in) const {
    Values next;
    if (kind_ == "RNN") next = {activated(op, 0, op.add(in[1], echo_of(op, in[0])))};
    if (kind_ == "GRU") next = gated_step(op, in[0], in[1]);
    if (kind_ == "LSTM") next = memory_step(op, in[0], in[1], in[2]);
    if (in.size() == next.size() + 1) return concat(next, {next[0]});
    const Value output = op.where(in.back(), next[0], 0.0);
    for (const auto [state, before] : std::views::zip(next, in)) state = op.where(in.back(), state, before);
    return concat(next, {output});
  }

  Lowering& op_;
  int64_t index_;
  std::string kind_;
  std::vector<ops::Activation> activations_;
  Dim hidden_;
  Value recurrence_;
  Values biases_, peepholes_;
};

}  // namespace

bool recurrent_layer(Lowering& op) {
  if (!has_trait(op.node(), Trait::recurs) || AttributeReader(op.node().attributes).flag("layout") ||
      !op.input(0).has_shape())
    return false;
  op.ignore({"hidden_size", "layout"});
  const std::string direction = op.text("direction");
  std::vector<Values> passes = {Direction(op, 0).run(direction == "reverse")};
  if (direction == "bidirectional") passes.push_back(Direction(op, 1).run(true));
  for (int64_t k = 0; k < op.output_count(); ++k)
    op.set_output(k, op.stack(mapped(passes, [&](const Values& pass) { return pass[k]; }), k == 0 ? 1 : 0));
  return true;
}

}  // namespace nncv::decompose
