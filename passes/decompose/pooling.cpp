#include "graph/ops/window.h"
#include "passes/decompose/families.h"

namespace nncv::decompose {
namespace {

// All beginnings, then all ends. They depend on free sizes where the padding is "same".
Shape margins_of(const Lowering& op) {
  const ops::Window window(op);
  if (!op.text("auto_pad").starts_with("SAME")) return to_shape(window.pads);
  Shape lesser, greater;
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    const Dim size = op.input(0).dim(axis + 2), stride = window.strides[axis];
    const Dim total = max(((ceil_div(size, stride) - 1) * stride) + window.span(axis) - size, 0);
    lesser.push_back(floor_div(total, 2));
    greater.push_back(total - lesser.back());
  }
  return op.text("auto_pad") == "SAME_UPPER" ? concat(lesser, greater) : concat(greater, lesser);
}

bool is_padded(const Lowering& op) {
  return op.text("auto_pad").starts_with("SAME") || !all_equal(ops::Window(op).pads, 0);
}

Value padded(Lowering& op, const Value& x, double value) {
  if (!is_padded(op)) return x;
  const Shape margins = margins_of(op);
  const int64_t rank = x.rank() - 2;
  const Shape pads = concat(concat({0, 0}, first(margins, rank)), concat({0, 0}, drop(margins, rank)));
  return op.emit("Pad", {x, op.sizes(pads), scalar(x.dtype(), value)});
}

Attributes unpadded(const Lowering& op) {
  return {{"auto_pad", "NOTSET"}, {"pads", Ints(2 * ops::Window(op).rank(), 0)}};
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
  if (counts_padding) x = padded(op, x, 0);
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
  const Value x = op.input(0);
  if (op.output_count() > 1 || (op.flag("ceil_mode") && op.has("pads")) || !is_padded(op) || !x.has_shape())
    return false;
  const Attributes plain = concat(unpadded(op), {{"ceil_mode", 0}});
  Value y = pooled(op, padded(op, x, op.node().op == "MaxPool" ? lowest_of(x.dtype()) : 0), plain);
  if (op.node().op == "AveragePool" && !op.flag("count_include_pad"))
    y = op.div(y, pooled(op, padded(op, op.full(concat({1, 1}, drop(x.shape(), 2)), x.dtype(), 1), 0), plain));
  op.set_output(0, y);
  return true;
}

bool pad_before_convolution(Lowering& op) {
  if (!op.text("auto_pad").starts_with("SAME") || !op.input(0).has_shape() || !op.has("kernel_shape")) return false;
  op.become("Conv", replaced(op.inputs(), 0, padded(op, op.input(0), 0)),
            concat(unpadded(op), {op.at("kernel_shape"), op.at("strides"), op.at("dilations")}));
  return true;
}

bool is_plain_pool(const Lowering& op) { return op.output_count() == 1 && !op.flag("ceil_mode") && !is_padded(op); }

bool norm_by_average(Lowering& op) {
  if (!is_plain_pool(op)) return false;
  const double power = op.real("p");
  const Value terms = op.binary("Pow", op.emit("Abs", {widened(op, op.input(0))}), power);
  const Value means = op.emit("AveragePool", {terms}, {op.at("kernel_shape"), op.at("strides"), op.at("dilations")});
  const Value sums = op.mul(means, static_cast<double>(product(op.integers("kernel_shape"))));
  op.set_output(0, op.cast(op.binary("Pow", sums, 1 / power), op.input(0).dtype()));
  return true;
}

// Along each axis in turn, a slice holds one element of every window.
bool pool_by_slices(Lowering& op) {
  constexpr int64_t widest = 64;
  const ops::Window window(op);
  if (!is_plain_pool(op) || std::ranges::max(window.kernel) > widest) return false;
  const bool takes_max = op.node().op == "MaxPool";
  Value y = op.input(0);
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    const Value whole = std::exchange(y, {});
    for (int64_t start = 0; start < window.span(axis); start += window.dilations[axis]) {
      const int64_t behind = window.span(axis) - 1 - start;
      const Value part = op.slice(whole, axis + 2, start, behind == 0 ? INT64_MAX : -behind, window.strides[axis]);
      y = y ? op.binary(takes_max ? "Max" : "Add", y, part) : part;
    }
  }
  op.set_output(0, takes_max ? y : op.div(y, static_cast<double>(product(window.kernel))));
  return true;
}

// A mean over dilated windows is a convolution of each channel with equal weights.
bool average_by_convolution(Lowering& op) {
  const ops::Window window(op);
  const Value x = op.input(0);
  if (all_equal(window.dilations, 1) || !is_plain_pool(op) || !x.dim(1).is_constant()) return false;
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
  return concat(rules, {{"AveragePool", average_by_convolution},
                        {"AveragePool", pool_by_slices},
                        {"Conv", pad_before_convolution},
                        {"LpPool", norm_by_average},
                        {"MaxPool", pool_by_slices},
                        {"MaxUnpool", unpool_then_pad}});
}

}  // namespace nncv::decompose
