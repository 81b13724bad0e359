// Ops that rearrange a tensor, or tell its shape.
#include "converters/caffe2/lower/families.h"

namespace nncv::caffe2 {
namespace {

// The channels' axis by `order` is that of an image, whatever the rank.
int64_t joining_axis(const Lowering& op, int64_t rank) {
  if (op.has("axis") && op.has("order")) fail(code::bad_attribute, "only one of \"axis\" and \"order\" may be given");
  return normalize_axis(op.integer("axis", has_channels_last(op) ? 3 : 1), rank);
}

Value concatenate(Lowering& op) {
  const bool stacks = op.flag("add_axis", false) && op.has("axis");
  const int64_t axis = joining_axis(op, op.input(0).rank() + (stacks ? 1 : 0));
  const Values parts =
      mapped(op.inputs(), [&](const Value& part) { return stacks ? op.unsqueeze(part, {axis}) : part; });
  const Shape sizes = mapped(parts, [&](const Value& part) { return part.dim(axis); });
  if (op.output_count() > 1) op.set_output(1, op.cast(op.sizes(sizes), DType::int32));
  return op.concat(parts, axis);
}

Value split(Lowering& op) {
  const Value x = op.input(0);
  const int64_t axis = joining_axis(op, x.rank()), count = op.output_count();
  if (count == 0) fail(code::wrong_arity, "it has no outputs");
  const bool unstacks = op.flag("add_axis", false) && op.has("axis");
  const bool is_uneven = op.has("split") || op.optional_input(1);
  const Value sizes =
      is_uneven ? listed_operand(op, "split", 1) : op.sizes(Shape(count, floor_div(x.dim(axis), count)));
  const Values parts = mapped(op.emit_many(count, "Split", {x, sizes}, {{"axis", axis}}),
                              [&](const Value& part) { return unstacks ? op.squeeze(part, {axis}) : part; });
  for (int64_t k = 1; k < count; ++k) op.set_output(k, parts[k]);
  return parts[0];
}

Value reshape(Lowering& op) {
  const Value x = op.input(0), given = op.optional_input(1);
  // The old shape has the type of the new one.
  if (op.output_count() > 1) op.set_output(1, op.cast(op.emit("Shape", {x}), given ? given.dtype() : DType::int64));
  return op.emit("Reshape", {x, listed_operand(op, "shape", 1)});
}

Value flatten(Lowering& op) { return op.emit("Flatten", {op.input(0)}, {{"axis", op.integer("axis", 1)}}); }
Value flatten_wholly(Lowering& op) { return op.emit("Reshape", {op.input(0), constant(Ints{-1})}); }
Value reshape_like(Lowering& op) { return op.reshape(op.input(0), op.input(1).shape()); }

Ints dims_of(const Lowering& op) {
  const Ints dims = op.integers("dims");
  return listed<int64_t>(std::set(dims.begin(), dims.end()));
}

Value transpose(Lowering& op) {
  const Value x = op.input(0);
  const Ints order = op.integers("axes", {});
  return order.empty() ? op.emit("Transpose", {x}) : op.emit("Transpose", {x}, {{"perm", order}});
}

Value shuffle_channels(Lowering& op) {
  op.ignore({"kernel"});  // Early releases demand one.
  const Value x = op.input(0);
  const int64_t axis = channel_axis(op, x), groups = op.integer("group", 1);
  if (groups < 1) fail(code::bad_attribute, "there are {} groups", groups);
  const Shape grouped = inserted(replaced(x.shape(), axis, floor_div(x.dim(axis), groups)), axis, groups);
  return op.reshape(op.move_axis(op.reshape(x, grouped), axis, axis + 1), x.shape());
}

Ints known_list(Lowering& op, std::string_view argument, int64_t k) {
  const Value list = listed_operand(op, argument, k);
  if (list.known() == nullptr) fail(code::unsupported, "\"{}\" depends on the data, which is not supported", argument);
  return list.known()->integers();
}

// A negative bound counts from one past the end, so -1 is the end.
Value slice(Lowering& op) {
  Value x = op.input(0);
  const Ints starts = known_list(op, "starts", 1), ends = known_list(op, "ends", 2);
  if (starts.size() != ends.size() || std::ssize(starts) > x.rank())
    fail(code::shape_mismatch, "the starts {} and the ends {} do not fit {}", starts, ends, x.shape());
  const auto bound = [](int64_t given) {
    if (given == -1) return INT64_MAX;
    return given < 0 ? given + 1 : given;
  };
  for (int64_t axis = 0; axis < std::ssize(starts); ++axis)
    if (starts[axis] != 0 || ends[axis] != -1) x = op.slice(x, axis, bound(starts[axis]), bound(ends[axis]));
  return x;
}

Value tile(Lowering& op) {
  const Value x = op.input(0);
  const auto number = [&](std::string_view argument, int64_t k) {
    op.ignore({argument});
    return Tensor::list(known_list(op, argument, k)).integer();
  };
  const int64_t axis = normalize_axis(number("axis", 2), x.rank());
  return op.emit("Tile", {x, constant(replaced(Ints(x.rank(), 1), axis, number("tiles", 1)))});
}

// A size of -1 keeps the input's.
Value expand(Lowering& op) {
  return op.emit("Expand", {op.input(0), op.emit("Abs", {op.cast(op.input(1), DType::int64)})});
}

Value shape_of(Lowering& op) {
  const Value sizes = op.emit("Shape", {op.input(0)});
  const Ints axes = op.integers("axes", {});
  return axes.empty() ? sizes : op.emit("Gather", {sizes, constant(axes)});
}

Value is_empty(Lowering& op) { return op.binary("Equal", op.emit("Size", {op.input(0)}), 0.0); }

}  // namespace

Rules layout() {
  return {
      {"ChannelShuffle", result(1, shuffle_channels)},
      {"Concat", result(any_number, concatenate)},
      {"DepthConcat", result(any_number, concatenate)},
      {"DepthSplit", result(2, split)},
      {"Expand", result(2, expand)},
      {"ExpandDims", result(1, [](Lowering& op) { return op.unsqueeze(op.input(0), dims_of(op)); })},
      {"Flatten", result(1, flatten)},
      {"FlattenToVec", result(1, flatten_wholly)},
      {"IsEmpty", result(1, is_empty)},
      {"NCHW2NHWC", result(1, [](Lowering& op) { return op.move_axis(op.input(0), 1, -1); })},
      {"NHWC2NCHW", result(1, [](Lowering& op) { return op.move_axis(op.input(0), -1, 1); })},
      {"Reshape", result(2, reshape)},
      {"ResizeLike", result(2, reshape_like)},
      {"Shape", result(1, shape_of)},
      {"Size", result(1, [](Lowering& op) { return op.emit("Size", {op.input(0)}); })},
      {"Slice", result(3, slice)},
      {"Split", result(2, split)},
      {"Squeeze", result(1, [](Lowering& op) { return op.squeeze(op.input(0), dims_of(op)); })},
      {"Tile", result(3, tile)},
      {"Transpose", result(1, transpose)},
  };
}

}  // namespace nncv::caffe2
