#pragma once

#include "graph/build/builder.h"

namespace nncv {

/// A value, or a number that takes the type of the other operand.
using Operand = std::variant<Value, double>;

Value constant(Tensor tensor);
/// An int64 list.
Value constant(const Ints& integers);
Value scalar(DType dtype, double value);

/// A Reshape's target that gives this shape at every size, by way of 0 and -1, if there is one.
std::optional<Ints> constant_target(const Value& x, const Shape& shape);

/// Shorthand for adding core nodes that all have one origin. A helper that would change nothing adds no node.
class Emitter {
 public:
  Emitter(Builder& builder, Origin origin) : builder_(builder), origin_(std::move(origin)) {}

  Value emit(std::string_view op, Values inputs, Attributes attributes = {});
  Values emit_many(int64_t output_count, std::string_view op, Values inputs, Attributes attributes = {},
                   const Bodies& bodies = {});
  /// A subgraph made by hand: `make` gets its inputs and returns its outputs.
  Body body(std::string name, std::function<Values(Emitter&, const Values&)> make);

  Value binary(std::string_view op, const Operand& a, const Operand& b);
  Value add(const Operand& a, const Operand& b) { return binary("Add", a, b); }
  Value sub(const Operand& a, const Operand& b) { return binary("Sub", a, b); }
  Value mul(const Operand& a, const Operand& b) { return binary("Mul", a, b); }
  Value div(const Operand& a, const Operand& b) { return binary("Div", a, b); }
  Value where(const Value& condition, const Operand& a, const Operand& b);
  Value clip(const Value& x, double low, double high);
  Value matmul(const Value& a, const Value& b) { return emit("MatMul", {a, b}); }
  /// One of the Reduce ops. No axes means no reduction.
  Value reduce(std::string_view op, const Value& x, const Ints& axes, bool keep_axes);
  Value cast(const Value& x, DType dtype);

  /// Free sizes stay free: they are inferred, copied, or computed when the model runs.
  Value reshape(const Value& x, const Shape& shape);
  /// A matrix whose rows run over the axes before `axis`.
  Value flatten(const Value& x, int64_t axis);
  Value squeeze(const Value& x, const Ints& axes);
  Value unsqueeze(const Value& x, const Ints& axes);
  Value transpose(const Value& x, const Ints& order);
  Value move_axis(const Value& x, int64_t from, int64_t to);
  Value expand(const Value& x, const Shape& shape);
  Value slice(const Value& x, int64_t axis, const Dim& start, const Dim& end, int64_t step = 1);
  Value concat(const Values& parts, int64_t axis);
  Values split(const Value& x, int64_t axis, const Shape& lengths);
  Value full(const Shape& shape, DType dtype, double value);
  Value stack(const Values& parts, int64_t axis);
  Value gather(const Value& x, const Value& indices, int64_t axis);
  Value gather_elements(const Value& x, const Value& indices, int64_t axis);
  /// One position along an axis, without that axis.
  Value pick(const Value& x, int64_t axis, int64_t index);
  /// All elements, as a list.
  Value flattened(const Value& x);
  /// `x` with 1s after its shape, so that its first axis meets `axis` of a tensor of this rank.
  Value aligned(const Value& x, int64_t axis, int64_t rank);
  /// From [batch, length, heads * size] to [batch, heads, length, size], and back.
  Value split_heads(const Value& x, const Dim& heads);
  Value join_heads(const Value& x);
  /// A list with a value for each channel of `images`, shaped to broadcast against them.
  Value per_channel(const Value& list, const Value& images) { return aligned(list, 1, images.rank()); }
  /// From a layout with the channels at some axis to core's, and back.
  Value to_channels_first(const Value& x, int64_t channel_axis) { return move_axis(x, channel_axis, 1); }
  Value from_channels_first(const Value& y, int64_t channel_axis) { return move_axis(y, 1, channel_axis); }

  Value round_toward_zero(const Value& x);
  /// Core's Round takes halves to the even neighbour instead.
  Value round_halves_away(const Value& x);

  /// These sizes as an int64 list.
  Value sizes(const Shape& shape);
  /// A size with no axes.
  Value number(const Dim& size, DType dtype = DType::int64) { return cast(reshape(sizes({size}), {}), dtype); }
  /// The int64s from `start` up to but without `end`.
  Value range(const Value& start, const Value& end) { return emit("Range", {start, end, scalar(DType::int64, 1)}); }
  /// 0, 1, 2 and so on, below `count`.
  Value range(const Dim& count);

 protected:
  [[nodiscard]] Builder& builder() const { return builder_; }

 private:
  Value size(const Dim& dim);
  Value size(const std::shared_ptr<const Atom>& atom);

  Builder& builder_;
  Origin origin_;
};

}  // namespace nncv
