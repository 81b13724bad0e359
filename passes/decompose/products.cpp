// Ops that are matrix products at heart.
#include "graph/ops/einsum.h"
#include "passes/decompose/families.h"

namespace nncv::decompose {
namespace {

/// A tensor with a label for each axis.
struct Labelled {
  Value value;
  Ints labels;

  [[nodiscard]] Ints axes_of(const Ints& wanted) const {
    return mapped(wanted, [&](int64_t label) { return std::ranges::find(labels, label) - labels.begin(); });
  }
  [[nodiscard]] Shape sizes_of(const Ints& wanted) const { return picked(value.shape(), axes_of(wanted)); }
};

Ints among(Ints labels, const Ints& others) {
  std::erase_if(labels, [&](int64_t label) { return !std::ranges::contains(others, label); });
  return labels;
}

Ints without(Ints labels, const Ints& others) {
  std::erase_if(labels, [&](int64_t label) { return std::ranges::contains(others, label); });
  return labels;
}

Labelled summed_to(Lowering& op, const Labelled& x, const Ints& kept) {
  return {op.reduce("ReduceSum", x.value, x.axes_of(without(x.labels, kept)), false), among(x.labels, kept)};
}

/// Multiplies two tensors, and sums over the labels that are not kept.
Labelled contracted(Lowering& op, Labelled a, Labelled b, const Ints& kept) {
  a = summed_to(op, a, concat(kept, b.labels));
  b = summed_to(op, b, concat(kept, a.labels));
  const Ints shared = among(a.labels, b.labels), batch = among(shared, kept), inner = without(shared, kept);
  const Ints rows = without(a.labels, shared), columns = without(b.labels, shared);
  const auto matrices = [&](const Labelled& x, const Ints& down, const Ints& across) {
    return op.reshape(op.transpose(x.value, x.axes_of(concat(concat(batch, down), across))),
                      concat(x.sizes_of(batch), {product(x.sizes_of(down)), product(x.sizes_of(across))}));
  };
  const Value left = matrices(a, rows, inner), y = op.matmul(left, matrices(b, inner, columns));
  const Shape shape = concat(concat(first(y.shape(), std::ssize(batch)), a.sizes_of(rows)), b.sizes_of(columns));
  return {op.reshape(y, shape), concat(concat(batch, rows), columns)};
}

// A product can neither take a diagonal nor broadcast an axis that it sums over.
bool fits_products(const std::vector<Labelled>& operands, const Ints& summed) {
  std::map<int64_t, bool> is_single;
  for (const Labelled& x : operands) {
    if (std::set(x.labels.begin(), x.labels.end()).size() != x.labels.size()) return false;
    for (const int64_t label : among(x.labels, summed)) {
      const bool single = x.sizes_of({label})[0] == 1;
      if (is_single.try_emplace(label, single).first->second != single) return false;
    }
  }
  return true;
}

bool einsum(Lowering& op) {
  const ops::Equation equation = ops::parse_equation(op.text("equation"), mapped(op.inputs(), &Value::rank));
  const std::vector<Labelled> operands = mapped(iota(0, std::ssize(equation.inputs)),
                                                [&](int64_t k) { return Labelled{op.input(k), equation.inputs[k]}; });
  if (!fits_products(operands, equation.summed)) return false;

  Labelled y = operands[0];
  for (int64_t k = 1; k < std::ssize(operands); ++k)
    y = contracted(op, y, operands[k],
                   std::ranges::fold_left(drop(equation.inputs, k + 1), equation.output, concat<int64_t>));
  y = summed_to(op, y, equation.output);
  op.set_output(0, op.transpose(y.value, y.axes_of(equation.output)));
  return true;
}

// For targets that would compute it in floats.
bool integer_product_by_summing(Lowering& op) {
  Value a = op.input(0), b = op.input(1);
  if (!is_integer(a.dtype()) || !a.has_shape() || !b.has_shape()) return false;
  const bool has_columns = b.rank() > 1;
  if (has_columns && a.rank() > 1) b = op.unsqueeze(b, {b.rank() - 2});
  if (has_columns) a = op.unsqueeze(a, {a.rank()});
  op.set_output(0, op.reduce("ReduceSum", op.mul(a, b), {has_columns ? -2 : -1}, false));
  return true;
}

// Beyond this, the matrix of a transform would outweigh most models.
constexpr int64_t longest_signal = 4096;

bool is_short(const Dim& length) { return length.is_constant() && length.value() <= longest_signal; }

/// Every signal of this length that is 0 but for a single 1. A linear op turns these into its own matrix.
Value impulses(const Value& like, const Dim& length) {
  const int64_t parts = like.shape().back().value(), count = length.value() * parts;
  Reals ones(count * count);
  for (int64_t k = 0; k < count; ++k) ones[k * (count + 1)] = 1;
  return constant(Tensor::of(like.dtype(), {count, length.value(), parts}, ones));
}

bool fourier(Lowering& op) {
  const Value x = op.input(0), length = op.optional_input(1), listed = op.optional_input(2);
  if (x.is_weight() || (length && !length.is_weight()) || (listed && !listed.is_weight())) return false;
  const int64_t axis = listed ? listed.known()->integer() : -2;
  if (!is_short(x.dim(axis)) || !x.dim(-1).is_constant()) return false;

  const Value responses = op.emit("DFT", {impulses(x, x.dim(axis)), length}, op.node().attributes);
  const Value moved = op.move_axis(x, axis, -2), rows = op.flatten(moved, x.rank() - 2);
  const Value y = op.matmul(rows, op.flatten(responses, 1));
  op.set_output(
      0, op.move_axis(op.reshape(y, concat(first(moved.shape(), x.rank() - 2), drop(responses.shape(), 1))), -2, axis));
  return true;
}

bool short_time_fourier(Lowering& op) {
  const Value x = op.input(0), step = op.input(1), window = op.optional_input(2), listed = op.optional_input(3);
  if (x.is_weight() || !step.is_weight() || (!window && listed && !listed.is_weight())) return false;
  Dim length = window ? window.dim(0) : x.dim(1);
  if (!window && listed) length = listed.known()->integer();
  if (!is_short(length) || !x.dim(2).is_constant()) return false;

  const Value responses = op.emit("DFT", {impulses(x, length)}, {op.at("onesided")});
  const Dim& bins = responses.dim(1);
  Value filters = op.transpose(op.reshape(responses, {length, x.dim(2), 2 * bins}), {2, 1, 0});
  if (window) filters = op.mul(filters, window);
  const Value y = op.emit("Conv", {op.transpose(x, {0, 2, 1}), filters}, {{"strides", Ints{step.known()->integer()}}});
  op.set_output(0, op.reshape(op.transpose(y, {0, 2, 1}), {x.dim(0), y.dim(2), bins, 2}));
  return true;
}

}  // namespace

Decompositions products() {
  return {
      {"DFT", fourier},
      {"Einsum", einsum},
      {"MatMul", integer_product_by_summing},
      {"STFT", short_time_fourier},
  };
}

}  // namespace nncv::decompose
