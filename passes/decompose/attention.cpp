#include "graph/ops/attention.h"

#include "passes/decompose/families.h"

namespace nncv::decompose {
namespace {

using ops::keys, ops::queries, ops::values;

Value in_heads(Lowering& op, int64_t k, std::string_view head_count) {
  return op.input(k).rank() == 4 ? op.input(k) : op.split_heads(op.input(k), op.integer(head_count));
}

Value in_own_rank(Lowering& op, const Value& y) { return op.input(0).rank() == 4 ? y : op.join_heads(y); }

struct Operands {
  /// With a head axis, and with the past before the keys and values.
  explicit Operands(Lowering& op) : q(in_heads(op, queries, "q_num_heads")) {
    const auto present = [&](int64_t own, int64_t past) {
      const Value x = in_heads(op, own, "kv_num_heads");
      const Value all = op.optional_input(past) ? op.concat({op.input(past), x}, 2) : x;
      op.set_output(own, all);
      return all;
    };
    k = present(keys, ops::past_keys);
    v = present(values, ops::past_values);
  }

  Value q, k, v;
};

/// The mask, causality and the key counts, as one term to add to the scores. Absent if there is none of them.
Value score_bias(Lowering& op, const Operands& in) {
  const DType dtype = in.q.dtype();
  const Value zero = scalar(dtype, 0), hidden = scalar(dtype, -HUGE_VAL);
  const Dim& length = in.k.dim(2);
  Value bias = op.optional_input(ops::mask);
  if (bias) bias = bias.dtype() == DType::boolean ? op.where(bias, zero, hidden) : op.cast(bias, dtype);
  if (bias && bias.dim(-1) != length)
    bias = op.emit("Pad", {bias, op.sizes(concat(Shape((2 * bias.rank()) - 1, 0), {length - bias.dim(-1)})), hidden});

  const auto keep_below = [&](const Value& ends) {
    bias = op.where(op.binary("Less", op.range(length), ends), bias ? bias : zero, hidden);
  };
  if (op.flag("is_causal")) {
    const Dim past = length - op.input(keys).dim(-2);
    keep_below(op.unsqueeze(op.add(op.range(in.q.dim(2)), op.number(past + 1)), {1}));
  }
  if (const Value counts = op.optional_input(ops::key_counts)) keep_below(op.aligned(counts, 0, 4));
  return bias;
}

/// Multiplies each head of `a` by the head of `b` that its group shares, which is not copied for that.
Value by_groups(Emitter& op, const Value& a, const Value& b) {
  if (a.dim(1) == b.dim(1)) return op.matmul(a, b);
  const Value grouped = op.reshape(a, {a.dim(0), b.dim(1), floor_div(a.dim(1), b.dim(1)) * a.dim(2), a.dim(3)});
  return op.reshape(op.matmul(grouped, b), replaced(a.shape(), 3, b.dim(3)));
}

bool as_plain_attention(Lowering& op) {
  if (ops::is_plain_attention(op.node()) || op.output_count() > 3) return false;
  const Operands in(op);
  Attributes attributes = {op.at("softcap")};
  if (op.has("scale")) attributes.push_back(op.at("scale"));
  op.set_output(0, in_own_rank(op, op.emit("Attention", {in.q, in.k, in.v, score_bias(op, in)}, attributes)));
  return true;
}

bool attend(Lowering& op) {
  const Operands in(op);
  const DType dtype = in.q.dtype();
  const Dim& size = in.q.dim(3);
  const Value scale = op.has("scale") || size.is_constant()
                          ? scalar(dtype, ops::score_scale(op, size.is_constant() ? size.value() : 1))
                          : op.cast(op.div(1.0, op.emit("Sqrt", {op.number(size, DType::float32)})), dtype);
  const Value scaled = by_groups(op, op.mul(in.q, scale), op.transpose(in.k, {0, 1, 3, 2}));
  const double cap = op.real("softcap");
  const Value capped = cap > 0 ? op.mul(op.emit("Tanh", {op.div(scaled, cap)}), cap) : scaled;
  const Value bias = score_bias(op, in), biased = bias ? op.add(capped, bias) : capped;
  Value weights = op.emit("Softmax", {biased});
  if (op.optional_input(ops::mask) || op.optional_input(ops::key_counts)) {
    const Value sees_a_key = op.binary("Greater", op.reduce("ReduceMax", bias, {-1}, true), -HUGE_VAL);
    weights = op.where(sees_a_key, weights, 0.0);
  }
  op.set_output(0, in_own_rank(op, op.cast(by_groups(op, op.cast(weights, in.v.dtype()), in.v), dtype)));
  op.set_output(3, Values{scaled, capped, biased, weights}[op.integer("qk_matmul_output_mode")]);
  return true;
}

Value rotate(Lowering& op) {
  const Value x = in_heads(op, 0, "num_heads"), positions = op.optional_input(3);
  const auto table = [&](int64_t k) {
    return op.unsqueeze(positions ? op.gather(op.input(k), positions, 0) : op.input(k), {1});
  };
  const Value cosines = table(1), sines = table(2);
  const Dim pairs = op.input(1).dim(-1), rotated = 2 * pairs;
  const bool is_interleaved = op.flag("interleaved");
  const Value real = is_interleaved ? op.slice(x, 3, 0, rotated, 2) : op.slice(x, 3, 0, pairs);
  const Value imaginary = is_interleaved ? op.slice(x, 3, 1, rotated, 2) : op.slice(x, 3, pairs, rotated);

  Values parts = {op.sub(op.mul(real, cosines), op.mul(imaginary, sines)),
                  op.add(op.mul(real, sines), op.mul(imaginary, cosines))};
  if (is_interleaved) parts = {op.reshape(op.stack(parts, 4), replaced(x.shape(), 3, rotated))};
  if (rotated != x.dim(3)) parts.push_back(op.slice(x, 3, rotated, x.dim(3)));
  return in_own_rank(op, op.concat(parts, 3));
}

}  // namespace

Decompositions attention() {
  return {{"Attention", as_plain_attention}, {"Attention", attend}, {"RotaryEmbedding", always<rotate>}};
}

}  // namespace nncv::decompose
