#include "graph/ops/window.h"
#include "passes/decompose/families.h"

namespace nncv::decompose {
namespace {

Value padded(Lowering& op, const Value& x, const ops::Window& window, double value) {
  if (all_equal(window.pads, 0)) return x;
  const Ints pads = concat(concat({0, 0}, window.pads_before()), concat({0, 0}, window.pads_after()));
  return op.emit("Pad", {x, constant(pads), scalar(x.dtype(), value)});
}

Value pooled(Lowering& op, const Value& x, const Attributes& changes) {
  Attributes attributes = op.node().attributes;
  for (const Attribute& change : changes) set_attribute(attributes, change);
  return op.emit(op.node().op, {x}, attributes);
}

// Rounding up is rounding down with more padding at the end, short of a whole window's.
bool round_down(Lowering& op) {
  if (!op.flag("ceil_mode") || !op.has("pads")) return false;
  ops::Window window(op);
  Value x = op.input(0);
  const bool counts_padding = op.flag("count_include_pad", false);
  if (counts_padding) x = padded(op, x, window, 0);
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    int64_t& after = window.pads[window.rank() + axis];
    after = std::min(after + window.strides[axis], window.span(axis)) - 1 - (counts_padding ? after : 0);
    if (after < 0) return false;
    if (counts_padding) window.pads[axis] = 0;
  }
  Attributes attributes = op.node().attributes;
  set_attribute(attributes, {"pads", window.pads});
  for (const auto* name : {"ceil_mode", "count_include_pad"}) erase_attribute(attributes, name);
  op.set_outputs(op.emit_many(op.output_count(), op.node().op, {x}, attributes));
  return true;
}

bool pad_first(Lowering& op) {
  const ops::Window window(op);
  if (op.output_count() > 1 || op.flag("ceil_mode") || all_equal(window.pads, 0)) return false;
  const Value x = op.input(0);
  const Attributes unpadded = {{"pads", Ints(window.pads.size(), 0)}};
  const double lowest = is_float(x.dtype()) ? -HUGE_VAL : lowest_of(x.dtype());
  Value y = pooled(op, padded(op, x, window, op.node().op == "MaxPool" ? lowest : 0), unpadded);
  if (op.node().op == "AveragePool" && !op.flag("count_include_pad"))
    y = op.div(y,
               pooled(op, padded(op, op.full(concat({1, 1}, drop(x.shape(), 2)), x.dtype(), 1), window, 0), unpadded));
  op.set_output(0, y);
  return true;
}

// A mean over dilated windows is a convolution of each channel with equal weights.
bool average_by_convolution(Lowering& op) {
  const ops::Window window(op);
  const Value x = op.input(0);
  if (all_equal(window.dilations, 1) || !all_equal(window.pads, 0) || op.flag("ceil_mode") || !op.has("pads") ||
      !x.dim(1).is_constant())
    return false;
  const Tensor weight = Tensor::scalar(x.dtype(), 1.0 / static_cast<double>(product(window.kernel)));
  op.set_output(0, op.emit("Conv", {x, constant(weight.broadcast(concat({x.dim(1).value(), 1}, window.kernel)))},
                           {op.at("strides"), op.at("dilations"), {"group", x.dim(1).value()}}));
  return true;
}

bool max_pool_as_floats(Lowering& op) {
  const Value x = op.input(0);
  if (!is_integer(x.dtype()) || bits_of(x.dtype()) > 16 || op.output_count() > 1) return false;
  op.set_output(0, op.cast(pooled(op, op.cast(x, DType::float32), {}), x.dtype()));
  return true;
}

bool unpool_then_pad(Lowering& op) {
  if (!op.optional_input(2)) return false;
  const Value y = op.emit("MaxUnpool", {op.input(0), op.input(1)}, op.node().attributes);
  const Value margins = op.sub(op.input(2), op.sizes(y.shape()));
  op.set_output(0, op.emit("Pad", {y, op.concat({constant(Ints(y.rank(), 0)), margins}, 0)}));
  return true;
}

}  // namespace

Decompositions pooling() {
  Decompositions rules = {{"MaxPool", max_pool_as_floats}};
  for (const auto* name : {"MaxPool", "AveragePool", "LpPool"})
    rules.insert(rules.end(), {{name, round_down}, {name, pad_first}});
  rules.emplace_back("AveragePool", average_by_convolution);
  rules.emplace_back("MaxUnpool", unpool_then_pad);
  return rules;
}

}  // namespace nncv::decompose
