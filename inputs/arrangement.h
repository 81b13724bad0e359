// Gives values that come with no shape, or with only a part of one, the shape of the input that they are for.
#pragma once

#include "graph/value.h"

namespace nncv {

/// The extents that values of the `given` extents have in a tensor of this shape. Axes of size 1 may be left out, and
/// a flat list fills any shape that has one free size, or a batch of 1 and one other. Nothing if they do not fit.
std::optional<Ints> arranged(const Shape& shape, const Ints& given);

/// Whether an input's shape allows these extents.
bool has_room_for(const Value& input, const Ints& extents);

/// The axis along which one of a model's inputs holds the samples of a batch.
std::optional<int64_t> batch_axis(const Values& inputs, const Value& input);

/// An input's shape with a batch of 1.
Shape sample_shape(const Values& inputs, const Value& input);

}  // namespace nncv
