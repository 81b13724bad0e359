// Ops that find the best path through a sequence.
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

struct Chain {
  /// Scores of moving from a row's tag to a column's, and of starting and ending with each tag.
  Value transitions, starts, ends;
};

struct Decoded {
  Value scores, paths;
};

/// `emissions` is [batch, time, tags] and `lengths` is [batch, 1]. A path holds 0 beyond its length.
Decoded decode(Lowering& op, const Value& emissions, const Value& lengths, const Chain& chain) {
  const Shape state_shape = {emissions.dim(0), emissions.dim(2)};
  const Value times = op.range(emissions.dim(1)), tags = op.range(emissions.dim(2));
  // Beyond its length a sample keeps its scores, and each tag comes from itself.
  const Body forward = op.body("body", [&](Emitter& step, const Values& in) {
    const Value &scores = in[0], &emission = in[1], &time = in[2];
    const Value moves = step.add(step.unsqueeze(scores, {2}), chain.transitions),
                goes_on = step.binary("Less", time, lengths);
    const Value best = step.where(step.binary("Equal", time, 0.0), scores, step.reduce("ReduceMax", moves, {1}, false));
    const Value sources = step.emit("ArgMax", {moves}, {{"axis", 1}, {"keepdims", 0}});
    return Values{step.where(goes_on, step.add(best, emission), scores), step.where(goes_on, sources, tags)};
  });
  const Values inputs = {op.expand(chain.starts, state_shape), op.move_axis(emissions, 1, 0), times};
  const Values reached = op.emit_many(2, "Scan", inputs, {{"num_scan_inputs", 2}}, {forward});

  const Body backward = op.body(
      "body", [&](Emitter& step, const Values& in) { return Values{step.gather_elements(in[1], in[0], 1), in[0]}; });
  const Value totals = op.add(reached[0], chain.ends);
  const Attributes reversed = {
      {"num_scan_inputs", 1}, {"scan_input_directions", Ints{1}}, {"scan_output_directions", Ints{1}}};
  const Value paths =
      op.emit_many(2, "Scan", {op.emit("ArgMax", {totals}, {{"axis", 1}}), reached[1]}, reversed, {backward})[1];
  return {op.reduce("ReduceMax", totals, {1}, false),
          op.where(op.binary("Less", times, lengths), op.transpose(op.squeeze(paths, {2}), {1, 0}), 0.0)};
}

Value lengths_of(Lowering& op, const Value& emissions) {
  return op.reshape(Argument{op, "Length"}.list(), {emissions.dim(0), 1});
}

// The last row of the transitions holds the start scores, and the one before it the end scores.
void viterbi_decode(Lowering& op) {
  const Value emissions = input_of_rank(op, "Input", 3), transitions = op.input("Transition"),
              zero = scalar(emissions.dtype(), 0);
  if (!op.optional_input("Length")) fail(code::wrong_arity, "the input Length is absent, but is not optional");
  const Value lengths = lengths_of(op, emissions);
  const Chain chain = op.flag("include_bos_eos_tag", true)
                          ? Chain{transitions, op.pick(transitions, 0, -1), op.pick(transitions, 0, -2)}
                          : Chain{transitions, zero, zero};
  const auto [scores, paths] = decode(op, emissions, lengths, chain);
  op.set_output("Scores", scores);
  op.set_output("Path", op.emit("Slice", {paths, constant(Ints{0}), op.reduce("ReduceMax", lengths, {0}, false),
                                          constant(Ints{1})}));
}

// The first two rows of the transitions hold the start and end scores. Without lengths, the rows are one sequence.
Value crf_decoding(Lowering& op) {
  if (op.optional_input("Label")) fail(code::unsupported, "comparing with labels is not supported");
  const Value table = op.input("Transition");
  const Chain chain{op.slice(table, 0, 2, INT64_MAX), op.pick(table, 0, 0), op.pick(table, 0, 1)};
  const bool is_padded = static_cast<bool>(op.optional_input("Length"));
  const Value emissions = input_of_rank(op, "Emission", is_padded ? 3 : 2);
  if (is_padded) return decode(op, emissions, lengths_of(op, emissions), chain).paths;
  return op.transpose(
      decode(op, op.unsqueeze(emissions, {0}), op.unsqueeze(op.sizes({emissions.dim(0)}), {0}), chain).paths, {1, 0});
}

// Each beam is followed back from the last step, by way of its parents.
Value gather_tree(Lowering& op) {
  const Value ids = input_of_rank(op, "Ids", 3), parents = op.cast(op.input("Parents"), DType::int64);
  const Body backward = op.body("body", [&](Emitter& step, const Values& in) {
    return Values{step.gather_elements(in[2], in[0], 1), step.gather_elements(in[1], in[0], 1)};
  });
  const Attributes reversed = {
      {"num_scan_inputs", 2}, {"scan_input_directions", Ints{1, 1}}, {"scan_output_directions", Ints{1}}};
  const Value beams = op.expand(op.range(ids.dim(2)), drop(ids.shape(), 1));
  return op.emit_many(2, "Scan", {beams, ids, parents}, reversed, {backward})[1];
}

}  // namespace

Definitions decoding() {
  return {
      {"crf_decoding", "Emission Transition Label Length -> ViterbiPath", result<crf_decoding>},
      {"gather_tree", "Ids Parents", result<gather_tree>},
      {"viterbi_decode", "Input Transition Length -> Scores Path", viterbi_decode},
  };
}

}  // namespace nncv::paddle
