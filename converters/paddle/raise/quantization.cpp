// Paddle's own quantizing ops keep the calibration for its int8 back ends. They know only signed bytes around 0.
#include "converters/paddle/raise/raiser.h"

namespace nncv::paddle::rules {
namespace {

// Paddle holds the levels as floats unless they are stored, and its scale is their range and not their step.
Value convert_linearly(Raiser& op) {
  const bool quantizes = op.node().op == "QuantizeLinear";
  const Value x = op.input(0), y = op.output(), step = op.input(1);
  const Value &levels = quantizes ? y : x, &numbers = quantizes ? x : y;
  op.require(levels.dtype() == DType::int8 && numbers.dtype() == DType::float32 && step.dtype() == DType::float32,
             "of these types");
  op.require(op.integer("block_size") == 0 && (!op.input(2) || all_equal(op.known(2).integers(), 0)),
             "with blocks or a zero point");
  const Value range = op.flattened(op.mul(step, double{INT8_MAX}));
  const Value result =
      op.write(quantizes ? "quantize_linear" : "dequantize_linear",
               {x.is_weight() ? x : op.cast(x, DType::float32), range, op.full(range.shape(), DType::float32, 0)},
               {{"quant_axis", range.dim(0) == 1 ? -1 : op.integer("axis")},
                {"bit_length", 8},
                {"qmin", INT8_MIN},
                {"qmax", INT8_MAX},
                {"round_type", 0},
                {"is_test", true},
                {"only_observer", false}},
               {DType::float32, y.type().shape});
  return op.cast(result, y.dtype());
}

}  // namespace

RaiserRules quantization() { return {{"DequantizeLinear", convert_linearly}, {"QuantizeLinear", convert_linearly}}; }

}  // namespace nncv::paddle::rules
