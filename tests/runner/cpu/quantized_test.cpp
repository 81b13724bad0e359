// Quantized ops run on the float kernels, and must not differ from the reference by one step.
#include "reference/reference.h"
#include "runner/session.h"
#include "tests/runner/cpu/random_cases.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

DType any_byte() { return between(0, 1) == 0 ? DType::uint8 : DType::int8; }

Tensor bytes(DType dtype, const Ints& extents) {
  const Reals values =
      mapped(noise(extents, 0).reals(), [&](double share) { return lowest_of(dtype) + (256 * share); });
  return Tensor::of(dtype, extents, values);
}

Value scales(const Ints& extents, double factor = 1) {
  return constant(floats(extents, mapped(noise(extents, 0.1).reals(), [=](double scale) { return scale * factor; })));
}

/// Whether a tuned plan gives the reference's very outputs, without calling on it.
bool is_exact_and_fast(const Tensor& input, const std::function<Values(Emitter&, const Value&)>& build) {
  Builder builder(reference::evaluate);
  Emitter op(builder, {});
  const Values outputs = build(op, builder.add_input("x", type_of(input)));
  const Graph graph = builder.finish(outputs);
  Profile profile;
  const Data got = Session(graph, {.tuning = Tuning::at_once}).run({input}, &profile);
  const Data expected = Session(graph, {.device = DeviceKind::reference}).run({input});
  const auto bits = [](const Datum& datum) { return datum.tensor().bytes(); };
  return std::ranges::equal(got, expected, {}, bits, bits) &&
         !std::ranges::contains(profile.entries(), "reference", &Profile::Entry::engine);
}

TEST(CpuQuantized, QuantizesAndBack) {
  EXPECT_TRUE(holds_for_all(60, [] {
    const Ints extents = several(between(1, 4), 2, 9);
    const int64_t axis = between(0, std::ssize(extents) - 1);
    const Ints each = between(0, 1) == 0 ? Ints{} : Ints{extents[axis]};
    RC_ASSERT(is_exact_and_fast(noise(extents, -static_cast<double>(between(0, 1))), [&](Emitter& op, const Value& x) {
      const Value scale = scales(each, 0.01), zero_point = constant(bytes(any_byte(), each));
      const Value y = op.emit("QuantizeLinear", {x, scale, zero_point}, {{"axis", axis}});
      return concat({y, op.emit("DequantizeLinear", {y, scale, zero_point}, {{"axis", axis}})},
                    op.emit_many(3, "DynamicQuantizeLinear", {x}));
    }));
  }));
}

TEST(CpuQuantized, RoundsTiesToEvenAndSaturates) {
  const Tensor x = floats({9}, {0.5, 1.5, 2.5, -0.5, -1.5, 1e30, -HUGE_VAL, NAN, 0});
  EXPECT_TRUE(is_exact_and_fast(x, [](Emitter& op, const Value& given) -> Values {
    return {op.emit("QuantizeLinear", {given, scalar(DType::float32, 1), scalar(DType::int8, 3)})};
  }));
  EXPECT_TRUE(is_exact_and_fast(floats({2}, {0, 0}), [](Emitter& op, const Value& zeros) {
    return op.emit_many(3, "DynamicQuantizeLinear", {zeros});
  }));
}

TEST(CpuQuantized, MultipliesAndConvolves) {
  EXPECT_TRUE(holds_for_all(40, [] {
    const bool convolves = between(0, 1) == 0;
    const int64_t channels = between(1, 40), filters = between(1, 40);
    const Tensor input = bytes(any_byte(), convolves ? Ints{1, channels, 12, 11} : Ints{2, 3, channels});
    RC_ASSERT(is_exact_and_fast(input, [&](Emitter& op, const Value& x) -> Values {
      const Ints each = between(0, 1) == 0 ? Ints{} : Ints{filters};
      const Value w = constant(bytes(any_byte(), convolves ? Ints{filters, channels, 3, 3} : Ints{channels, filters}));
      const Value x_zero = constant(bytes(x.dtype(), {})), w_zero = constant(bytes(w.dtype(), each));
      const Values scaled = {
          x, scales({}), x_zero, w, scales(each), w_zero, scales({}, 1000), constant(bytes(any_byte(), {}))};
      if (!convolves) return {op.emit("MatMulInteger", {x, w, x_zero, w_zero}), op.emit("QLinearMatMul", scaled)};
      const Attributes padded = {{"pads", several(4, 0, 1)}};
      const Value bias = constant(bytes(DType::int8, {filters}).cast(DType::int32));
      return {op.emit("ConvInteger", {x, w, x_zero, w_zero}, padded),
              op.emit("QLinearConv", concat(scaled, {bias}), padded)};
    }));
  }));
}

TEST(CpuQuantized, SumsPastWhatAFloatHolds) {
  constexpr int64_t depth = 3001;
  const auto full = [](const Ints& extents) { return Tensor::scalar(DType::uint8, 255).broadcast(extents); };
  EXPECT_TRUE(is_exact_and_fast(full({2, depth}), [&](Emitter& op, const Value& x) -> Values {
    return {op.emit("MatMulInteger", {x, constant(full({depth, 3}))})};
  }));
}

}  // namespace
}  // namespace nncv::test
