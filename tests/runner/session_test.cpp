#include "runner/session.h"

#include "converters/lower.h"
#include "runner/passes.h"
#include "runner/plan.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

/// A back end that records the segments it is given, and runs them on the reference.
Backend recording(Texts& segments, const std::string& declined_op = "") {
  return {[=](const Node& node) { return node.op != declined_op; },
          [&](const Graph& segment) {
            segments.push_back(ops_of(segment));
            return plan_interpretation(segment);
          }};
}

TEST(Session, PlansOncePerShapeWithShapeArithmeticFolded) {
  Texts segments;
  Session session(
      lower_whole(onnx_model(
          "(float[N,2] x) => (y) { s = Shape(x) ones = ConstantOfShape<value = float[1] {1}>(s) y = Add(x, ones) }")),
      recording(segments));
  EXPECT_EQ(session.run({ramp({1, 2})})[0].tensor(), floats({1, 2}, {1, 2}));
  EXPECT_EQ(session.run({ramp({2, 2})})[0].tensor(), floats({2, 2}, {1, 2, 3, 4}));
  EXPECT_EQ(session.run({floats({1, 2}, {7, 8})})[0].tensor(), floats({1, 2}, {8, 9}));
  EXPECT_EQ(segments, (Texts{"Add", "Add"}));
}

TEST(Session, InterpretsWhatTheBackEndDeclines) {
  Texts segments;
  Session session(lower_whole(onnx_model("(float[2] x) => (y) { a = Neg(x) b = Abs(a) c = Add(a, b) y = Sub(c, x) }")),
                  recording(segments, "Abs"));
  EXPECT_EQ(session.run({floats({2}, {-1, 2})})[0].tensor(), floats({2}, {3, -2}));
  EXPECT_EQ(segments, (Texts{"Neg", "Add Sub"}));
}

TEST(Session, PlansWhatFollowsADataDependentShapeOnceItIsKnown) {
  Texts segments;
  Session session(
      lower_whole(onnx_model("(float[3] x) => (y) { a = Relu(x) at = NonZero(a) b = Gather(x, at) y = Neg(b) }")),
      recording(segments));
  EXPECT_EQ(session.run({floats({3}, {1, -2, 3})})[0].tensor(), floats({1, 2}, {-1, -3}));
  EXPECT_EQ(session.run({floats({3}, {-1, 2, -3})})[0].tensor(), floats({1, 1}, {-2}));
  EXPECT_EQ(segments, (Texts{"Relu", "Gather Neg", "Gather Neg"}));
}

TEST(Session, NeverLooksIntoABranchThatIsNotTaken) {
  const Model model = onnx_model(R"((bool c, float[N] x) => (y) <int64[2] square = {2, 2}> {
    y = If(c) <then_branch = a () => (r) { r = Reshape(x, square) }, else_branch = b () => (s) { s = Neg(x) }>
  })");
  EXPECT_EQ(run(model, {Tensor::scalar(DType::boolean, 0), floats({1}, {1})})[0].tensor(), floats({1}, {-1}));
  EXPECT_THAT(error_of([&] { run(model, {Tensor::scalar(DType::boolean, 1), ramp({3})}); }),
              HasSubstr("Reshape \"r\": the input [3] has 3 elements"));
}

TEST(Session, RunsAnEmptyBatch) {
  const Model model = onnx_model("(float[N,2] x, float[2,3] w) => (y) { a = MatMul(x, w) y = Relu(a) }");
  EXPECT_EQ(run(model, {ramp({0, 2}), ramp({2, 3})})[0].tensor(), ramp({0, 3}));
}

TEST(FoldIntoConvolutions, TakesInNormalizationsAndPerChannelArithmetic) {
  const Graph graph = lower_whole(
      onnx_model(R"((float[N,1,2] x) => (y) <float[2,1,1] w = {1, 2}, float[2] g = {2, 3}, float[2] b = {1, 0},
      float[2] m = {1, 2}, float[2] v = {4, 9}, float[2,1] k = {10, 100}> {
    a = Conv(x, w)
    n = BatchNormalization<epsilon = 0.0>(a, g, b, m, v)
    y = Mul(k, n)
  })"));
  const Graph folded = fold_into_convolutions(graph);
  EXPECT_EQ(ops_of(folded), "Conv");
  EXPECT_EQ(Session(folded, {.device = "reference"}).run({floats({1, 1, 2}, {1, 3})})[0].tensor(),
            floats({1, 2, 2}, {10, 30, 0, 400}));
}

TEST(FoldIntoConvolutions, LeavesAResultThatIsUsedTwice) {
  const Model model =
      onnx_model("(float[1,1,2] x) => (y, a) <float[1,1,1] w = {2}, float k = {3}> { a = Conv(x, w) y = Mul(a, k) }");
  EXPECT_EQ(ops_of(fold_into_convolutions(lower_whole(model))), "Conv Mul");
}

}  // namespace
}  // namespace nncv::test
