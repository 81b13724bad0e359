// Complex operands, in the form that rewrites.h gives them.
#pragma once

#include "converters/paddle/lower/operands.h"

namespace nncv::paddle {

struct Complex {
  Value real, imaginary;
};

/// A real input has an imaginary part of zeros.
Complex complex_input(Lowering& op, const std::string& slot);
void set_complex_result(Lowering& op, const Complex& z);

inline Complex conjugate(Emitter& op, const Complex& z) { return {z.real, op.emit("Neg", {z.imaginary})}; }
/// From a last axis of two parts, and back.
inline Complex from_pairs(Emitter& op, const Value& x) { return {op.pick(x, -1, 0), op.pick(x, -1, 1)}; }
inline Value to_pairs(Emitter& op, const Complex& z) { return op.stack({z.real, z.imaginary}, -1); }

/// The rule for an op whose output a function computes.
template <Complex (*compute)(Lowering&)>
void complex_result(Lowering& op) {
  set_complex_result(op, compute(op));
}

}  // namespace nncv::paddle
