#include <cmath>
#include <ranges>

#include "converters/lower.h"
#include "reference/reference.h"
#include "runner/cpu/compiler.h"
#include "runner/cpu/runtime/pace.h"
#include "runner/session.h"
#include "tests/runner/cpu/random_cases.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

constexpr auto residual_block =
    R"((float[1,2,3,3] x) => (y) <float[2,2,1,1] u = {1, -2, 3, 4}, float[2,2,1,1] v = {2, 1, 0, -1},
    float[2,2,1,1] w = {1, 1, -1, 1}, float[2] g = {2, 3}> {
  a = Conv(x, u)
  b = BatchNormalization(a, g, g, g, g)
  c = Relu(b)
  d = Conv(c, v)
  e = Conv(d, w)
  f = Add(e, c)
  y = Relu(f)
})";

/// What runs each step of a tuned plan, on inputs of zeros.
std::string engines_of(const std::string& text) {
  const Graph graph = lower_whole(onnx_model(text));
  Profile profile;
  Session(graph, {.tuning = Tuning::at_once})
      .run(mapped(graph.inputs, [](const Value& input) -> Datum { return Tensor(input.dtype(), input.extents()); }),
           &profile);
  return fmt::format("{}", fmt::join(mapped(profile.entries(), &Profile::Entry::engine), ", "));
}

TEST(Cpu, FusesIntoConvolutionsAndKeepsTheirLayoutBetweenThem) {
  run(onnx_model(residual_block), {ramp({1, 2, 3, 3})});
  EXPECT_EQ(engines_of(residual_block), "product, product, product, copy");
}

TEST(Cpu, RunsCommonPatternsAsOneStepEach) {
  EXPECT_EQ(
      engines_of(
          R"((float[2,5,4] x) => (y) <float two = {2}, float small = {1e-5}, int64[1] last = {-1}, float[4] g = {1, 2, 3, 4}> {
    mean = ReduceMean(x, last)  d = Sub(x, mean)  square = Pow(d, two)  variance = ReduceMean(square, last)
    shifted = Add(variance, small)  root = Sqrt(shifted)  unit = Div(d, root)  y = Mul(unit, g)
  })"),
      "layer norm");
  EXPECT_EQ(
      engines_of(
          R"((float[5,2] x) => (y) <float[2,2] w = {1, 2, 3, 4}, float root = {1.4142}, float one = {1}, float half = {0.5}> {
    a = MatMul(x, w)  b = Div(a, root)  c = Erf(b)  d = Add(c, one)  e = Mul(a, d)  y = Mul(e, half)
  })"),
      "product");
  EXPECT_EQ(engines_of(R"((float[2,5,4] q, float[2,4,7] k, float[2,7,4] v, float[7] mask) => (y) <float two = {2}> {
    a = MatMul(q, k)  b = Div(a, two)  c = Add(b, mask)  d = Softmax(c)  y = MatMul(d, v)
  })"),
            "pack, pack, attention");
  EXPECT_EQ(engines_of("(float[3,4] x) => (y) { a = Neg(x) b = Abs(x) y = Concat<axis = 1>(a, b) }"),
            "formula, formula");
}

TEST(Cpu, LooksUpTheRowsThatAOneHotProductPicks) {
  const auto text = [](const std::string& last) {
    return "(int32[4,1] i) => (y) <int32[1,3] classes = {0, 1, 2}, float[3,2] table = {1, 2, 3, 4, 5, " + last + R"(}> {
      mask = Equal(i, classes)  rows = Cast<to = 1>(mask)  picked = MatMul(rows, table)  y = Neg(picked)
    })";
  };
  const Data indices = {integers({4, 1}, {2, 0, 3, -1}, DType::int32)};
  EXPECT_EQ(engines_of(text("6")), "look-up");
  EXPECT_EQ(run(onnx_model(text("6")), indices)[0].tensor().reals(), (Reals{-5, -6, -1, -2, 0, 0, 0, 0}));
  // Zero times infinity is NaN in every other row, which a look-up would miss.
  EXPECT_TRUE(std::isnan(run(onnx_model(text("inf")), indices)[0].tensor().reals()[3]));
}

TEST(Cpu, ReusesTheArena) {
  const Graph graph =
      lower_whole(onnx_model("(float[1024] x) => (y) { a = Softmax(x) b = Softmax(a) c = Softmax(b) y = Softmax(c) }"));
  EXPECT_EQ(cpu::Compiler::compile(graph, cpu::Use::once)->arena_bytes(), 2 * 4096);
}

TEST(Cpu, KeepsAHugeValueToTheWindowsThatMeetIt) {
  constexpr int64_t channels = 32, side = 16;
  Builder builder(reference::evaluate);
  const Value x = builder.add_input("x", {DType::float32, Shape{1, channels, side, side}});
  const Value ones = constant(floats({channels, channels, 3, 3}, Reals(channels * channels * 9, 1)));
  Session session(builder.finish({Emitter(builder, {}).emit("Conv", {x, ones})}), {.tuning = Tuning::at_once});

  const Reals image(channels * side * side, 1);
  Profile profile;
  EXPECT_TRUE(is_close(session.run({floats(x.extents(), image)}, &profile)[0],
                       Tensor::scalar(DType::float32, 9 * channels).broadcast({1, channels, side - 2, side - 2})));
  EXPECT_THAT(profile.entries()[1].engine, HasSubstr("winograd"));

  for (const double huge : {HUGE_VAL, 0x1p40}) {
    const Reals y = session.run({floats(x.extents(), replaced(image, (5 * side) + 5, huge))})[0].tensor().reals();
    EXPECT_EQ(std::ranges::count(y, huge), 9 * channels);
    EXPECT_EQ(std::ranges::count(y, 9 * channels), std::ssize(y) - (9 * channels));
  }
}

TEST(Cpu, HasFunctionsThatAreRightToAFewUnitsInTheLastPlace) {
  Reals points = {0, HUGE_VAL, -HUGE_VAL};
  for (int k = -900; k < 900; ++k)
    points = concat(points, {k / 7.0, k / 200.0, std::exp(k / 11.0), -std::exp(k / 11.0)});
  const Tensor x = floats({std::ssize(points)}, points);
  const std::map<std::string, double (*)(double)> functions = {
      {"Exp", std::exp},
      {"Erf", std::erf},
      {"Tanh", std::tanh},
      {"Sigmoid", [](double v) { return 1 / (1 + std::exp(-v)); }},
      {"Elu", [](double v) { return v > 0 ? v : std::expm1(v); }}};
  for (const auto& [op, function] : functions)
    on_every_vector_width([&] {
      const Graph graph = lower_whole(onnx_model("(float[N] x) => (y) { y = " + op + "(x) }"));
      const Reals got = Session(graph, RunOptions{}).run({x})[0].tensor().reals();
      for (const auto [point, value] : std::views::zip(x.reals(), got)) {
        const double exact = static_cast<float>(function(point));
        ASSERT_TRUE(value == exact || std::abs(value - exact) <= (5e-7 * std::abs(exact)) + 1e-38)
            << op << "(" << point << ") = " << value;
      }
    });
}

TEST(Cpu, ConvertsEveryFloat16BothWays) {
  Tensor halves(DType::float16, {1 << 16});
  std::iota(halves.mutable_data<uint16_t>(), halves.mutable_data<uint16_t>() + halves.count(), 0);
  // A little more than each, so that most must be rounded and the largest overflow.
  const Tensor between = floats(halves.extents(), mapped(halves.reals(), [](double x) { return x * 1.0005; }));
  const Graph graph =
      lower_whole(onnx_model("(float16[N] a, float[N] b) => (c, d) { c = Cast<to = 1>(a) d = Cast<to = 10>(b) }"));
  const auto is_same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  on_every_vector_width([&] {
    const Data got = Session(graph, RunOptions{}).run({halves, between});
    EXPECT_TRUE(std::ranges::equal(got[0].tensor().reals(), halves.reals(), is_same));
    EXPECT_TRUE(std::ranges::equal(got[1].tensor().reals(), between.cast(DType::float16).reals(), is_same));
  });
}

TEST(Cpu, RoundsAfterEachFloat16Op) {
  const std::string text = "(float16[2] x) => (y) { square = Mul(x, x) y = Div(square, x) }";
  EXPECT_THAT(engines_of(text), Not(HasSubstr("reference")));
  const Graph graph = lower_whole(onnx_model(text));
  const Data got = Session(graph, RunOptions{}).run({floats({2}, {3, 300}).cast(DType::float16)});
  EXPECT_EQ(got[0].tensor().reals(), (Reals{3, HUGE_VAL}));
}

TEST(Cpu, KeepsToOneThreadWhereThatIsQuicker) {
  const auto runs_alone = [](double together, double alone) {
    cpu::Pace pace;
    int count = 0;
    for (int run = 0; run < 200; ++run) {
      count += pace.goes_alone() ? 1 : 0;
      pace.record(pace.goes_alone() ? alone : together);
    }
    return count;
  };
  EXPECT_GT(runs_alone(2e-4, 1e-4), 90);
  EXPECT_LT(runs_alone(1e-4, 2e-4), 10);
  EXPECT_EQ(runs_alone(1, 2), 0);
}

TEST(Cpu, KeepsAnAddendThatIsStillInUse) {
  const Model model =
      onnx_model(R"((float[1,1,2] x) => (y, z) <float[1,1,1] u = {2}, float[1,1,1] v = {3}, int64[1] flat = {2}> {
    a = Conv(x, u)
    alias = Reshape(a, flat)
    b = Conv(x, v)
    y = Add(b, a)
    z = Neg(alias)
  })");
  const Data outputs = run(model, {floats({1, 1, 2}, {1, 2})});
  EXPECT_EQ(outputs[0].tensor(), floats({1, 1, 2}, {5, 10}));
  EXPECT_EQ(outputs[1].tensor(), floats({2}, {-2, -4}));
}

// The tensor is large enough for threads to share, so that a NaN in its second half is met by another thread.
TEST(Cpu, PropagatesNanWhereverItStands) {
  constexpr int64_t length = 40000;
  for (const std::string step :
       {"Relu(a)", "Clip(a, low, high)", "Sigmoid(a)", "Tanh(a)", "HardSigmoid(a)", "Elu(a)", "Softmax(a)",
        "Max(low, a)", "Min(a, high)", "MaxPool<kernel_shape = [2]>(a)", "GlobalMaxPool(a)", "ReduceMin(a)"}) {
    for (const std::string source : {"Conv(x, w)", "Neg(x)"}) {
      const Model model =
          onnx_model(fmt::format("(float[1,1,{}] x) => (y) <float[1,1,1] w = {{1}}, float low = {{0}}, float high = "
                                 "{{6}}> {{ a = {} y = {} }}",
                                 length, source, step));
      Session session(lower_whole(model), RunOptions{});
      const auto nan_count = [&](const Reals& x) {
        return std::ranges::count_if(session.run({floats({1, 1, length}, x)})[0].tensor().reals(),
                                     [](double y) { return std::isnan(y); });
      };
      for (const int64_t position : {int64_t{0}, length - 1})
        EXPECT_GT(nan_count(replaced(Reals(length, 1), position, NAN)), 0) << source << " " << step;
      EXPECT_EQ(nan_count(Reals(length, 1)), 0) << source << " " << step;
    }
  }
}

TEST(Cpu, KeepsInfinities) {
  for (const std::string step : {"Relu(x)", "Sigmoid(x)", "Tanh(x)", "LeakyRelu(x)", "Elu(x)",
                                 "MaxPool<kernel_shape = [1]>(x)", "Softmax(x)", "Exp(x)"})
    for (const double infinity : {HUGE_VAL, -HUGE_VAL})
      EXPECT_EQ(
          run(onnx_model("(float[1,1,2] x) => (y) { y = " + step + " }"), {floats({1, 1, 2}, {infinity, 1})}).size(), 1)
          << step;
}

TEST(Cpu, NamesTheNodeOfABadIndex) {
  Session session(lower_whole(onnx_model("(float[3] x, int64[2] i) => (y) { y = Gather(x, i) }")), RunOptions{});
  EXPECT_THAT(error_of([&] { session.run({ramp({3}), integers({2}, {0, 3})}); }),
              HasSubstr("Gather \"y\": the index 3 is outside an axis of 3"));
}

}  // namespace
}  // namespace nncv::test
