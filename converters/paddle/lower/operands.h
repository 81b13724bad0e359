// What the rules share: reading operands that may be attributes or tensors, and a few small compositions.
#pragma once

#include <cmath>

#include "formats/io/words.h"
#include "graph/build/lowering.h"

namespace nncv::paddle {

/// An operand that is a list or one number. A tensor overrides the attribute, which is then a placeholder: first that
/// in the slot of the attribute's own name, then those in `slots`, in order. A slot may hold a tensor for each element.
struct Argument {
  Lowering& op;
  std::string attribute;
  Texts slots = {};

  /// As a tensor of one axis; absent if there is neither tensor nor attribute.
  [[nodiscard]] Value list(DType dtype = DType::int64) const;
  /// As a tensor of no axes.
  [[nodiscard]] Value scalar(DType dtype, double absent) const;
  /// As sizes, which may be free.
  [[nodiscard]] Shape shape() const;
  /// These refuse a tensor that is not constant.
  [[nodiscard]] Ints integers(const Ints& absent = {}) const;
  [[nodiscard]] int64_t integer(int64_t absent) const;
  [[nodiscard]] double real(double absent) const;
};

/// The element type that an attribute names.
DType dtype_of(const Lowering& op, std::string_view attribute, DType absent);

/// The tensor that an op holds in its attributes, of which there is one for each element type.
Value stored_values(Lowering& op, DType dtype);

/// Sets the first output of the op's definition. Paddle gives a list of one for a scalar unless it declares a scalar.
void set_result(Lowering& op, const Value& value);

/// The one element of a tensor, with no axes.
Value only_element(Emitter& op, const Value& x);
Value floats(const Ints& extents, const Reals& values);
/// The shape that these broadcast to.
Shape common_shape(Emitter& op, const Values& values);
/// An input that must have this rank.
Value input_of_rank(const Lowering& op, std::string_view slot, int64_t rank);

/// How many elements are true along these axes, and whether any is.
Value count_of(Emitter& op, const Value& truths, const Ints& axes, DType dtype = DType::int64);
Value is_any(Emitter& op, const Value& truths, const Ints& axes);
/// The last axis in rising order, and the places that its elements came from.
Values sorted(Emitter& op, const Value& x);
/// The angle of the point (x, y), between -pi and pi.
Value angle_of(Emitter& op, const Value& y, const Value& x);
/// The type of each part of a complex number.
inline DType part_type(DType complex) { return complex == DType::complex64 ? DType::float32 : DType::float64; }

/// Whether `data_format` or `data_layout` puts the channels last.
bool has_channels_last(const Lowering& op);
/// From the op's layout to core's, and back.
Value to_channels_first(Lowering& op, const Value& x);
Value to_own_layout(Lowering& op, const Value& y);

}  // namespace nncv::paddle
