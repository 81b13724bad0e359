// ONNX ops that are not simply the core op of their name, a file for each reason why.
#pragma once

#include "converters/dialect.h"

namespace nncv::onnx {

/// Ops whose meaning or operands changed from one opset to another.
Rules changed_ops();
/// Ops that core does without, because others say the same.
Rules redundant_ops();
/// Ops that ONNX withdrew, but that published models still hold.
Rules withdrawn_ops();
/// Ops that read a sequence, which need none where its items are known.
Rules listed_sequences();
/// The ops of `ai.onnx.ml`, most of which ordinary ops can say.
Rules ml_features();
Rules ml_estimators();

/// A node's inputs, with those added that its opset still has as attributes.
Values modern_inputs(Lowering& op);

/// Lowers a call of a function by its body.
void inline_function(Lowering& op, const Function& function);

}  // namespace nncv::onnx
