// Paddle keeps quantized numbers as floats, and a scale is their range and not their step.
#include "converters/paddle/lower/blocks.h"
#include "converters/paddle/lower/families.h"
#include "converters/paddle/lower/from_pir.h"

namespace nncv::paddle {
namespace {

double greatest_level(const Lowering& op) { return op.real("qmax", std::exp2(op.real("bit_length", 8) - 1) - 1); }

Value quantized(Lowering& op, const Value& x, const Value& range, int64_t usual_rounding) {
  const double top = greatest_level(op), bottom = op.real("qmin", -top - 1);
  const Value inverse = op.div(1.0, op.where(op.binary("LessOrEqual", range, 1e-30), op.add(range, 1e-6), range));
  const Value levels = op.mul(op.mul(inverse, top), x);
  if (op.integer("round_type", usual_rounding) == 0) return op.clip(op.emit("Round", {levels}), bottom, top);
  return op.round_halves_away(op.clip(levels, -top, top));
}

Value restored(Lowering& op, const Value& levels, const Value& range) {
  return op.div(op.mul(op.cast(levels, range.dtype()), range), greatest_level(op));
}

void expect_inference(const Lowering& op) {
  op.ignore({"moving_rate", "window_size"});
  if (!op.flag("is_test", true)) fail(code::unsupported, "training mode is not supported");
}

// Paddle 3's predictor drops a quantize_linear together with the dequantize_linear that undoes it.
Value before_quantizing(const Lowering& op) {
  if (op.version() < paddle_3 || op.node().op != "dequantize_linear") return {};
  const Values levels = in_slot(op.node().inputs, op.node().input_slots, "X");
  for (const Node& node : op.graph().nodes)
    if (node.op == "quantize_linear" && in_slot(node.outputs, node.output_slots, "Y") == levels)
      for (const Value& original : in_slot(node.inputs, node.input_slots, "X")) return op.translated(original);
  return {};
}

// Paddle's kernels do not read the zero point.
Value convert_linearly(Lowering& op) {
  expect_inference(op);
  op.ignore({"qmax", "qmin", "round_type"});
  Value x = op.input("X");
  const Value scales = op.flattened(op.input("Scale"));
  const int64_t axis = op.integer("quant_axis", 0);
  if (op.flag("only_observer", false)) return x;
  if (Value original = before_quantizing(op)) return original;
  const Value range = axis < 0 ? only_element(op, scales) : op.aligned(scales, axis, x.rank());
  return op.node().op == "quantize_linear" ? quantized(op, x, range, 0) : restored(op, x, range);
}

// The range is stored, or is the greatest magnitude of the tensor or of each channel.
void fake_quantize(Lowering& op) {
  const std::string& name = op.node().op;
  const Value x = op.input("X");
  Value range = op.optional_input("InScale");
  if (range) {
    expect_inference(op);
  } else {
    const Ints all = iota(0, x.rank());
    range = op.reduce("ReduceMax", op.emit("Abs", {x}),
                      name.contains("channel") ? erased(all, op.axis("quant_axis", x, 0)) : all, true);
  }
  const Value levels = quantized(op, x, range, 1);
  set_result(op, name.contains("dequantize") ? restored(op, levels, range) : levels);
  op.set_output("OutScale", op.flattened(range));
}

Value dequantize_by_range(Lowering& op) {
  return op.div(op.mul(op.input("X"), op.input("Scale")), op.real("max_range"));
}

}  // namespace

Definitions quantization() {
  Definitions table = {
      {"dequantize_linear", "X Scale ZeroPoint InAccum InState -> Y", result<convert_linearly>},
      {"fake_dequantize_max_abs", "X Scale", result<dequantize_by_range>},
      {"quantize_linear", "X Scale ZeroPoint InAccum InState -> Y", result<convert_linearly>},
  };
  for (const std::string kind : {"quantize", "quantize_dequantize"}) {
    table.emplace_back("fake_" + kind + "_abs_max", "X -> Out OutScale", fake_quantize);
    table.emplace_back("fake_channel_wise_" + kind + "_abs_max", "X -> Out OutScale", fake_quantize);
    table.emplace_back("fake_" + kind + "_moving_average_abs_max", "X InScale InAccum InState -> Out OutScale",
                       fake_quantize);
  }
  return table;
}

}  // namespace nncv::paddle
