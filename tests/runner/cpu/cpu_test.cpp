#include "converters/lower.h"
#include "runner/cpu/compiler.h"
#include "runner/session.h"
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

TEST(Cpu, FusesIntoConvolutionsAndKeepsTheirLayoutBetweenThem) {
  run(onnx_model(residual_block), {ramp({1, 2, 3, 3})});
  Profile profile;
  Session(lower_whole(onnx_model(residual_block)), RunOptions{}).run({ramp({1, 2, 3, 3})}, &profile);
  const auto kind = [](const Profile::Entry& entry) { return entry.engine == "copy" ? entry.engine : entry.origin.op; };
  EXPECT_EQ(mapped(profile.entries(), kind), (Texts{"copy", "Conv", "Conv", "Conv", "copy"}));
}

TEST(Cpu, ReusesTheArena) {
  const Graph graph =
      lower_whole(onnx_model("(float[1024] x) => (y) { a = Neg(x) b = Abs(a) c = Neg(b) d = Abs(c) y = Neg(d) }"));
  EXPECT_EQ(cpu::Compiler::compile(graph, cpu::Care::fast)->arena_bytes(), 2 * 4096);
}

TEST(Cpu, DoesNotAddInPlaceToAValueThatIsStillInUse) {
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
