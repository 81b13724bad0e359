// Quantized ops must not differ from the reference by one step, at any vector width.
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
bool is_exact_and_fast(const Tensor& input, const std::function<Values(Emitter&, const Value&)>& build,
                       const std::string& engine = "") {
  Builder builder(reference::evaluate);
  Emitter op(builder, {});
  const Values outputs = build(op, builder.add_input("x", type_of(input)));
  const Graph graph = builder.finish(outputs);
  const Data expected = Session(graph, {.device = DeviceKind::reference}).run({input});
  const auto bits = [](const Datum& datum) { return datum.tensor().reals(); };
  bool is_so = true;
  on_every_vector_width([&] {
    // A first plan never calls on oneDNN.
    is_so =
        is_so && std::ranges::equal(Session(graph, {.tuning = Tuning::never}).run({input}), expected, {}, bits, bits);
    Profile profile;
    const Data got = Session(graph, {.tuning = Tuning::at_once}).run({input}, &profile);
    const auto ran = [&](const std::string& name) {
      return std::ranges::contains(profile.entries(), name, &Profile::Entry::engine);
    };
    is_so = is_so && std::ranges::equal(got, expected, {}, bits, bits) && !ran("reference") && !ran("product") &&
            !ran("sliding") && (engine.empty() || ran(engine));
  });
  return is_so;
}

/// Powers of two, with which floats compute as exactly as integers do.
Value even_scales(const Ints& extents, int64_t least = -1) {
  return constant(floats(
      extents, mapped(several(product(extents), least, least + 1), [](int64_t power) { return std::exp2(power); })));
}

/// Small enough for sums of floats to be exact.
Value dequantized_weight(Emitter& op, const Ints& extents, int64_t axis, int64_t block = 0) {
  const DType dtype = std::array{DType::int8, DType::uint8, DType::int4, DType::uint4}[between(0, 3)];
  const auto numbers = [&](const Ints& shape) {
    const double least = std::max(lowest_of(dtype), -20.0), most = std::min(highest_of(dtype), 20.0);
    return constant(Tensor::of(dtype, shape, mapped(noise(shape, 0).reals(), [&](double share) {
                                 return std::round(std::lerp(least, most, share));
                               })));
  };
  Ints table = between(0, 1) == 0 ? Ints{} : Ints{extents[axis]};
  if (block > 0) table = replaced(extents, axis, (extents[axis] + block - 1) / block);
  return op.emit("DequantizeLinear",
                 {numbers(extents), even_scales(table), between(0, 1) == 0 ? numbers(table) : Value()},
                 {{"axis", axis}, {"block_size", block}});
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

TEST(CpuQuantized, StaysInBytesFromLayerToLayer) {
  EXPECT_TRUE(holds_for_all(60, [] {
    const int64_t groups = between(0, 1) == 0 ? 1 : between(2, 37), each = groups > 3 ? 1 : between(1, 21),
                  channels = groups * each;
    RC_ASSERT(is_exact_and_fast(
        bytes(any_byte(), {between(1, 2), channels, 9, between(7, 22)}),
        [&](Emitter& op, const Value& x) -> Values {
          const auto coded = [&](const Value& floats, const Values& coding) {
            return op.emit("DequantizeLinear", concat({op.emit("QuantizeLinear", concat({floats}, coding))}, coding));
          };
          const auto any_coding = [] { return Values{even_scales({}, 4), constant(bytes(any_byte(), {}))}; };
          const Value start = op.emit("DequantizeLinear", {x, even_scales({}), constant(bytes(x.dtype(), {}))});
          const int64_t dilation = between(1, 2);
          Value y = op.emit("Conv", {start, dequantized_weight(op, {channels, each, 3, 3}, 0), even_scales({channels})},
                            {{"group", groups}, {"pads", Ints(4, dilation)}, {"dilations", Ints(2, dilation)}});
          y = coded(between(0, 1) == 0 ? y : op.clip(y, -99, 600), any_coding());

          const Values coding = any_coding();
          y = coded(op.emit("Relu", {op.add(y, start)}), coding);
          y = coded(op.emit("MaxPool", {y},
                            {{"kernel_shape", Ints{3, 2}},
                             {"strides", Ints{2, 2}},
                             {"pads", Ints{1, 0, 1, 1}},
                             {"ceil_mode", between(0, 1)}}),
                    coding);
          const Value rows = coded(op.reshape(y, {-1, y.dim(3)}), coding);
          const int64_t columns = between(1, 70);
          const Value last =
              op.emit("Gemm", {rows, dequantized_weight(op, {columns, y.dim(3).value()}, 0), even_scales({columns})},
                      {{"transB", 1}});
          return {between(0, 1) == 0 ? last : coded(last, any_coding())};
        },
        "integer product"));
  }));
}

TEST(CpuQuantized, ReadsWeightsAsTheyAreStored) {
  EXPECT_TRUE(holds_for_all(80, [] {
    const int64_t depth = 8 * between(1, 12), columns = between(1, 120);
    const Tensor input = bytes(DType::int8, {between(1, between(0, 1) == 0 ? 2 : 60), depth}).cast(DType::float32);
    RC_ASSERT(is_exact_and_fast(
        input,
        [&](Emitter& op, const Value& x) -> Values {
          const DType half = between(0, 1) == 0 ? DType::float16 : DType::bfloat16;
          switch (between(0, 3)) {
            case 0: return {op.matmul(x, dequantized_weight(op, {depth, columns}, 1))};
            case 1:
              return {op.emit("Relu", {op.matmul(x, dequantized_weight(op, {depth, columns}, 0, 8 * between(1, 4)))})};
            case 2:
              return {op.emit("Gemm", {x, dequantized_weight(op, {columns, depth}, 1, 16), even_scales({columns})},
                              {{"transB", 1}})};
            default: return {op.matmul(op.cast(x, half), constant(bytes(DType::int8, {depth, columns}).cast(half)))};
          }
        },
        "narrow product"));
  }));
}

// Large enough for oneDNN, on processors that have instructions for it.
TEST(CpuQuantized, MultipliesInBlocks) {
  EXPECT_TRUE(holds_for_all(4, [] {
    const int64_t channels = between(29, 40), filters = between(16, 20), depth = 2 * between(128, 140),
                  columns = between(250, 270);
    RC_ASSERT(is_exact_and_fast(bytes(any_byte(), {1, channels, 9, 8}), [&](Emitter& op, const Value& x) -> Values {
      const Value w = constant(bytes(DType::int8, {filters, channels, 3, 3})), zero = constant(bytes(x.dtype(), {}));
      return {op.emit("QLinearConv",
                      {x, scales({}), zero, w, scales({filters}), scalar(DType::int8, 0), scales({}, 1000), zero},
                      {{"pads", Ints(4, 1)}})};
    }));
    RC_ASSERT(
        is_exact_and_fast(bytes(any_byte(), {between(48, 70), depth}), [&](Emitter& op, const Value& x) -> Values {
          const Tensor w = bytes(DType::int8, {depth, columns});
          return {op.emit("MatMulInteger", {x, constant(w)}),
                  op.matmul(op.cast(op.cast(x, DType::float32), DType::bfloat16), constant(w.cast(DType::bfloat16)))};
        }));
  }));
}

TEST(CpuQuantized, SumsPairsThatWouldSaturate) {
  for (const auto& pair : {Ints{64, 64}, {64, 65}, {-64, -64}, {-64, -65}, {-128, -128}, {127, -128}}) {
    const Tensor w = integers({2, 1}, pair, DType::int8).broadcast({130, 2, 40}).reshaped({260, 40});
    EXPECT_TRUE(is_exact_and_fast(
        Tensor::scalar(DType::uint8, 255).broadcast({50, 260}),
        [&](Emitter& op, const Value& x) -> Values { return {op.emit("MatMulInteger", {x, constant(w)})}; }));
  }
}

TEST(CpuQuantized, SumsPastWhatAFloatHolds) {
  constexpr int64_t depth = 3001;
  const auto full = [](const Ints& extents) { return Tensor::scalar(DType::uint8, 255).broadcast(extents); };
  EXPECT_TRUE(is_exact_and_fast(full({2, depth}), [&](Emitter& op, const Value& x) -> Values {
    return {op.emit("MatMulInteger", {x, constant(full({depth, 3}))})};
  }));
  EXPECT_TRUE(is_exact_and_fast(full({48, depth}), [&](Emitter& op, const Value& x) -> Values {
    return {op.emit("MatMulInteger", {x, constant(Tensor::scalar(DType::int8, 127).broadcast({depth, 16}))})};
  }));
}

}  // namespace
}  // namespace nncv::test
