// The rules for TFLite's ops, and how they get at their operands. An op that computes on quantized tensors becomes a
// float op between a DequantizeLinear and a QuantizeLinear.
#pragma once

#include "converters/dialect.h"
#include "converters/tflite/axes.h"
#include "formats/tflite/tflite.h"

namespace nncv::tflite {

Rules control_flow();
Rules detection();
Rules elementwise();
Rules indexing();
Rules layers();
Rules layout();
Rules recurrent();
Rules reduction();
Rules resampling();
Rules signal();

using Maker = std::function<Value(Lowering&)>;

/// For an op whose one result is computed from `real` operands.
Rule computing(Maker make);
/// For one that takes integers as they are, whatever they stand for.
Rule moving(Maker make);
void ignore_quantization(const Lowering& op);

std::optional<Quantization> input_quantization(const Lowering& op, int64_t k);
std::optional<Quantization> output_quantization(const Lowering& op, int64_t k = 0);
/// Both leave a value alone that has no quantization.
Value dequantized(Emitter& op, const Value& x, const std::optional<Quantization>& how);
Value quantized(Emitter& op, const Value& x, const std::optional<Quantization>& how, DType dtype);

/// What an input stands for, with its axes in an order if one is given.
Value real(Lowering& op, int64_t k, const Ints& order = {});
/// Absent if the input is.
inline Value optional_real(Lowering& op, int64_t k) { return op.optional_input(k) ? real(op, k) : Value(); }
/// Applies the fused activation, quantizes, and puts the axes in an order if one is given.
void give(Lowering& op, const Value& y, const Ints& order = {});
/// By its name in the options.
Value activated(Emitter& op, const Value& x, const std::string& activation);

/// What a hybrid kernel makes of its float input: bytes, with a scale for each index before `axis`.
Value rounded_to_bytes(Emitter& op, const Value& x, int64_t axis, bool is_asymmetric);
/// Whether an op has floats as one input and integers as its weight.
bool is_hybrid(const Lowering& op, int64_t input, int64_t weight);

/// An input that must have this rank.
Value ranked(const Lowering& op, int64_t k, int64_t rank);
/// An input that must not depend on the model's inputs, and that has so many elements if a count is given.
const Tensor& known(const Lowering& op, int64_t k, std::optional<int64_t> count = {});
/// An input as a list of int64.
Value index_list(Lowering& op, int64_t k);
/// Each element of such a list, as a list of one.
Values entries_of(Emitter& op, const Value& list);
/// The reverse.
Value list_of(Emitter& op, const Values& entries);
DType declared_dtype(const Lowering& op, int64_t k = 0);

}  // namespace nncv::tflite
