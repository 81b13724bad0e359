// The rules for Caffe2's ops, and what they share.
#pragma once

#include "converters/dialect.h"

namespace nncv::caffe2 {

Rules arithmetic();
Rules indexing();
Rules layers();
Rules layout();
Rules reduction();
Rules windows();
Rules workspace();

inline constexpr int64_t any_number = INT64_MAX;

/// The rule of an op that takes at most this many inputs, and whose first output `make` returns.
Rule result(int64_t most_inputs, std::function<Value(Lowering&)> make);

/// An input that is a weight. If its values and so its shape are missing, it gets the shape that its use implies.
Value weight(const Lowering& op, int64_t k, const Shape& implied);
/// A list of integers that is given as an argument, or else as an input.
Value listed_operand(Lowering& op, std::string_view argument, int64_t k);

bool has_channels_last(const Lowering& op);
int64_t channel_axis(const Lowering& op, const Value& x);
/// These go from the op's `order` to core's, and back.
Value to_channels_first(Lowering& op, const Value& x);
Value to_own_order(Lowering& op, const Value& y);

/// A matrix whose rows run over the axes before this one. Unlike `Emitter::flatten`, it needs to know no size.
Value as_matrix(Lowering& op, const Value& x, int64_t axis);

}  // namespace nncv::caffe2
