#include "converters/caffe2/lower/families.h"

namespace nncv::caffe2 {

Rule result(int64_t most_inputs, std::function<Value(Lowering&)> make) {
  return [most_inputs, make = std::move(make)](Lowering& op) {
    if (const int64_t count = std::ssize(op.node().inputs); count > most_inputs)
      fail(code::unsupported, "it has {} inputs, but only {} are supported", count, most_inputs);
    op.set_output(0, make(op));
  };
}

Value weight(const Lowering& op, int64_t k, const Shape& implied) {
  Value value = op.input(k);
  if (!value.has_shape()) value.set_type(value.type().with_shape(implied));
  return value;
}

Value listed_operand(Lowering& op, std::string_view argument, int64_t k) {
  return op.optional_input(k) ? op.cast(op.input(k), DType::int64) : constant(op.integers(argument));
}

bool has_channels_last(const Lowering& op) {
  return op.has("order") && op.one_of("order", {"NCHW", "nchw", "NHWC", "nhwc"}).find_first_of("Cc") == 3;
}

int64_t channel_axis(const Lowering& op, const Value& x) {
  return normalize_axis(has_channels_last(op) ? -1 : 1, x.rank());
}

Value to_channels_first(Lowering& op, const Value& x) { return op.to_channels_first(x, channel_axis(op, x)); }
Value to_own_order(Lowering& op, const Value& y) { return op.from_channels_first(y, channel_axis(op, y)); }

Value as_matrix(Lowering& op, const Value& x, int64_t axis) {
  if (x.rank() == 2 && axis == 1) return x;
  return x.is_weight() ? op.flatten(x, axis) : op.emit("Flatten", {x}, {{"axis", axis}});
}

}  // namespace nncv::caffe2
