#pragma once

#include "converters/nnp/lower/call.h"

namespace nncv::nnp {

Rules activations();
Rules arithmetic();
Rules augmentation();
Rules detection();
Rules indexing();
Rules layers();
Rules layout();
Rules linear_quantization();
Rules losses();
Rules matrices();
Rules normalization();
Rules pooling();
Rules quantization();
Rules random();
Rules recurrent();
Rules reduction();
Rules resampling();
Rules shapes();
Rules signal();

// The parts of functions that others are made of. A bias may be absent.
Value affine(Call& op, const Value& x, const Value& weight, const Value& bias);
Value convolve(Call& op, const Value& x, const Value& weight, const Value& bias, bool pads = true);
/// The operands are beta, gamma, the mean and the variance. Gives the result, and the statistics if it takes them.
Values normalize_batch(Call& op, const Value& x, const Values& operands, const Ints& kept_axes);

}  // namespace nncv::nnp
