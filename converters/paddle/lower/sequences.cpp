// Fluid's ops on sequences with LoD offsets. The rows of an input are taken as one sequence.
#include "converters/paddle/lower/families.h"

namespace nncv::paddle {
namespace {

Value activated(Emitter& op, const std::string& name, const Value& x) {
  static const std::map<std::string, std::string> core_ops = {
      {"identity", "Identity"}, {"relu", "Relu"}, {"sigmoid", "Sigmoid"}, {"tanh", "Tanh"}};
  if (!core_ops.contains(name)) fail(code::unsupported, "the activation \"{}\" is not supported", name);
  return op.emit(core_ops.at(name), {x});
}

Value gate(Emitter& op, const Value& gates, int64_t k, const Dim& size) {
  return op.slice(gates, -1, k * size, (k + 1) * size);
}

Value initial_state(Lowering& op, std::string_view slot, const Dim& size) {
  const Value given = op.optional_input(slot);
  return given ? op.reshape(given, {size}) : op.full({size}, op.input("Input").dtype(), 0);
}

/// Every state after each row. `step` makes the next states from the states and, last, the row.
Values scanned(Lowering& op, const Values& initial, const Value& rows,
               const std::function<Values(Emitter&, const Values&)>& step) {
  const int64_t count = std::ssize(initial), direction = op.flag("is_reverse", false) ? 1 : 0;
  const Body body = op.body("body", [&](Emitter& inner, const Values& inputs) {
    const Values states = step(inner, inputs);
    return concat(states, states);
  });
  const Attributes attributes = {{"num_scan_inputs", 1},
                                 {"scan_input_directions", Ints{direction}},
                                 {"scan_output_directions", Ints(count, direction)}};
  return drop(op.emit_many(2 * count, "Scan", concat(initial, {rows}), attributes, {body}), count);
}

// The input is projected already. The weight's buffer holds a matrix for the two gates, then one for the candidate.
Value gru(Lowering& op) {
  const Value x = op.input("Input"), bias = op.optional_input("Bias"), buffer = op.flattened(op.input("Weight"));
  const Dim size = op.input("Weight").dim(0), border = 2 * size * size;
  const Value for_gates = op.reshape(op.slice(buffer, 0, 0, border), {size, 2 * size});
  const Value for_candidate = op.reshape(op.slice(buffer, 0, border, buffer.dim(0)), {size, size});
  const std::string gating = op.text("gate_activation", "sigmoid"), squashing = op.text("activation", "tanh");
  const bool update_keeps = op.flag("origin_mode", false);
  return scanned(op, {initial_state(op, "H0", size)}, bias ? op.add(x, bias) : x, [&](Emitter& step, const Values& in) {
    const Value &hidden = in[0], &row = in[1];
    const Value gates = activated(step, gating, step.add(gate(step, row, 0, 2 * size), step.matmul(hidden, for_gates)));
    const Value update = gate(step, gates, 0, size), reset = step.mul(gate(step, gates, 1, size), hidden);
    const Value candidate =
        activated(step, squashing, step.add(gate(step, row, 2, size), step.matmul(reset, for_candidate)));
    const auto [from, to] = update_keeps ? std::pair(candidate, hidden) : std::pair(hidden, candidate);
    return Values{step.add(from, step.mul(update, step.sub(to, from)))};
  })[0];
}

// The gates are candidate, input, forget, output. The peepholes of the last three follow the bias.
void lstm(Lowering& op) {
  const Value weight = op.input("Weight"), bias = op.flattened(op.input("Bias"));
  const Dim& size = weight.dim(0);
  const bool peeps = op.flag("use_peepholes", true);
  const std::string gating = op.text("gate_activation", "sigmoid"), for_cell = op.text("cell_activation", "tanh"),
                    for_candidate = op.text("candidate_activation", "tanh");
  const Value rows = op.add(op.input("Input"), gate(op, bias, 0, 4 * size));
  const Values initial = {initial_state(op, "H0", size), initial_state(op, "C0", size)};
  const Values states = scanned(op, initial, rows, [&](Emitter& step, const Values& in) {
    const Value sums = step.add(in[2], step.matmul(in[0], weight));
    const auto opened = [&](int64_t k, const Value& cell) {
      const Value sum = gate(step, sums, k, size);
      return activated(step, gating, peeps ? step.add(sum, step.mul(cell, gate(step, bias, k + 3, size))) : sum);
    };
    const Value candidate = activated(step, for_candidate, gate(step, sums, 0, size));
    const Value cell = step.add(step.mul(candidate, opened(1, in[1])), step.mul(in[1], opened(2, in[1])));
    return Values{step.mul(opened(3, cell), activated(step, for_cell, cell)), cell};
  });
  op.set_output("Hidden", states[0]);
  op.set_output("Cell", states[1]);
}

Value pool_sequences(Lowering& op) {
  op.ignore({"pad_value"});
  const Value x = op.input("X");
  const std::string kind = op.one_of("pooltype", {"SUM", "AVERAGE", "SQRT", "MAX", "FIRST", "LAST"});
  if (kind == "FIRST" || kind == "LAST") return op.gather(x, constant(Ints{kind == "FIRST" ? 0 : -1}), 0);
  if (kind == "MAX" || kind == "AVERAGE") return op.reduce(kind == "MAX" ? "ReduceMax" : "ReduceMean", x, {0}, true);
  const Value sum = op.reduce("ReduceSum", x, {0}, true);
  return kind == "SUM" ? sum : op.div(sum, op.emit("Sqrt", {op.cast(op.number(x.dim(0)), x.dtype())}));
}

// Each row is joined with its neighbours, which are zeros beyond the ends.
Value convolve_sequences(Lowering& op) {
  if (op.flag("paddingTrainable", false) || op.integer("contextStride", 1) != 1)
    fail(code::unsupported, "trained padding and strides are not supported");
  const Value x = input_of_rank(op, "X", 2);
  const Dim start = op.integer("contextStart", 0), length = op.integer("contextLength"), before = max(-start, 0);
  const Value padded = op.emit("Pad", {x, op.sizes({before, 0, max(start + length - 1, 0), 0})});
  const Value rows =
      op.add(op.unsqueeze(op.range(x.dim(0)), {1}), op.add(op.range(length), op.sizes({before + start})));
  return op.matmul(op.flatten(op.gather(padded, rows, 0), 1), op.input("Filter"));
}

Value softmax_by_sequence(Lowering& op) {
  op.ignore({"data_format"});
  return op.emit("Softmax", {op.input("X")}, {{"axis", 0}});
}

}  // namespace

Definitions sequences() {
  return {
      {"gru", "Input H0 Weight Bias -> BatchGate BatchResetHiddenPrev BatchHidden Hidden",
       [](Lowering& op) { op.set_output("Hidden", gru(op)); }},
      {"lstm", "Input H0 C0 Weight Bias -> Hidden Cell", lstm},
      {"sequence_conv", "X PaddingData Filter", result<convolve_sequences>},
      {"sequence_pool", "X", result<pool_sequences>},
      {"sequence_reverse", "X -> Y",
       [](Lowering& op) { set_result(op, op.slice(op.input("X"), 0, -1, INT64_MIN, -1)); }},
      {"sequence_softmax", "X", result<softmax_by_sequence>},
  };
}

}  // namespace nncv::paddle
