#include "graph/ops/window.h"
#include "passes/decompose/on_request.h"

namespace nncv::decompose {
namespace {

Value spread_along(Emitter& op, const Value& x, int64_t axis, int64_t stride) {
  if (stride == 1) return x;
  const Value rows = op.reshape(x, {product(first(x.shape(), axis + 1)), 1, product(drop(x.shape(), axis + 1))});
  return op.reshape(op.emit("Pad", {rows, constant(Ints{0, 0, 0, 0, stride - 1, 0})}),
                    replaced(x.shape(), axis, x.dim(axis) * stride));
}

}  // namespace

bool global_pool(Lowering& op) {
  const std::string& name = op.node().op;
  if ((name != "GlobalAveragePool" && name != "GlobalMaxPool") || !op.input(0).has_shape()) return false;
  const Value x = op.input(0);
  const bool takes_max = name == "GlobalMaxPool";
  Value y = op.reduce(takes_max ? "ReduceMax" : "ReduceMean", x, iota(2, x.rank()), true);
  // A pool of nothing gives the lowest number, and not minus infinity.
  if (takes_max && product(drop(x.shape(), 2)).may_be_zero()) y = op.binary("Max", y, lowest_of(x.dtype()));
  op.set_output(0, y);
  return true;
}

bool transposed_convolution(Lowering& op) {
  if (op.node().op != "ConvTranspose" || !op.input(1).type().is_fixed() || !op.input(0).has_shape()) return false;
  const AttributeReader attributes(op.node().attributes);
  if (attributes.text("auto_pad") != "NOTSET" || attributes.has("output_shape")) return false;
  op.ignore({"auto_pad"});
  const ops::Window window(op);
  const int64_t groups = op.integer("group");
  const Ints extents = op.input(1).extents(), extra = op.integers("output_padding");
  Value x = op.input(0),
        weight = op.reshape(op.input(1), to_shape(concat({groups, extents[0] / groups}, drop(extents, 1))));
  weight = op.reshape(op.move_axis(weight, 2, 1),
                      to_shape(concat({groups * extents[1], extents[0] / groups}, window.kernel)));
  Ints before = {0, 0}, after = {0, 0};
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    x = spread_along(op, x, axis + 2, window.strides[axis]);
    weight = op.slice(weight, axis + 2, -1, INT32_MIN, -1);
    before.push_back(window.span(axis) - 1 - window.pads[axis]);
    after.push_back(window.span(axis) - window.strides[axis] - window.pads_after()[axis] + extra[axis]);
  }
  const Value padded = op.emit("Pad", {x, constant(concat(before, after))});
  op.set_output(
      0, op.emit("Conv", {padded, weight, op.optional_input(2)}, {{"dilations", window.dilations}, {"group", groups}}));
  return true;
}

}  // namespace nncv::decompose
