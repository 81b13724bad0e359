#include "runner/session.h"

#include "converters/lower.h"
#include "passes/fold_constants.h"
#include "passes/fuse/patterns.h"
#include "runner/plan.h"
#include "tests/support/core_text.h"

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
  Session session(text_graph("(x: float32[N, 2]) { s = Shape(x) ones = ConstantOfShape(s, value=float32[1]{1}) y = "
                             "Add(x, ones) return y }"),
                  recording(segments));
  EXPECT_EQ(session.run({ramp({1, 2})})[0].tensor(), floats({1, 2}, {1, 2}));
  EXPECT_EQ(session.run({ramp({2, 2})})[0].tensor(), floats({2, 2}, {1, 2, 3, 4}));
  EXPECT_EQ(session.run({floats({1, 2}, {7, 8})})[0].tensor(), floats({1, 2}, {8, 9}));
  EXPECT_EQ(segments, (Texts{"Add", "Add"}));
}

TEST(Session, ALoopWithNoRoundsKeepsTheAxesOfWhatItWouldStack) {
  const Model model = text_model(
      "(n: int64[], a: float32[N], b: float32[3]) { y, z = Loop(n) block body(i, c) { u = Neg(a) v = Neg(b) return c, "
      "u, v } return y, z }");
  const Data outputs = run(model, {integers({}, {0}), ramp({2}), ramp({3})});
  EXPECT_EQ(outputs[0].tensor().extents(), (Ints{0, 0}));
  EXPECT_EQ(outputs[1].tensor().extents(), (Ints{0, 3}));
}

TEST(Session, InterpretsWhatTheBackEndDeclines) {
  Texts segments;
  Session session(text_graph("(x: float32[2]) { a = Neg(x) b = Abs(a) c = Add(a, b) y = Sub(c, x) return y }"),
                  recording(segments, "Abs"));
  EXPECT_EQ(session.run({floats({2}, {-1, 2})})[0].tensor(), floats({2}, {3, -2}));
  EXPECT_EQ(segments, (Texts{"Neg", "Add Sub"}));
}

TEST(Session, PlansWhatFollowsADataDependentShapeOnceItIsKnown) {
  Texts segments;
  Session session(text_graph("(x: float32[3]) { a = Relu(x) at = NonZero(a) b = Gather(x, at) y = Neg(b) return y }"),
                  recording(segments));
  EXPECT_EQ(session.run({floats({3}, {1, -2, 3})})[0].tensor(), floats({1, 2}, {-1, -3}));
  EXPECT_EQ(session.run({floats({3}, {-1, 2, -3})})[0].tensor(), floats({1, 1}, {-2}));
  EXPECT_EQ(segments, (Texts{"Relu", "Gather Neg", "Gather Neg"}));
}

TEST(Session, NeverLooksIntoABranchThatIsNotTaken) {
  const Model model = text_model(R"((c: bool[], x: float32[N]) {
    y = If(c)
      block then_branch() { r = Reshape(x, [2, 2]) return r }
      block else_branch() { s = Neg(x) return s }
    return y
  })");
  EXPECT_EQ(run(model, {Tensor::scalar(DType::boolean, 0), floats({1}, {1})})[0].tensor(), floats({1}, {-1}));
  EXPECT_THAT(error_of([&] { run(model, {Tensor::scalar(DType::boolean, 1), ramp({3})}); }),
              HasSubstr("Reshape \"r\": the input [3] has 3 elements"));
}

TEST(Session, RunsAnEmptyBatch) {
  const Model model = text_model("(x: float32[N, 2], w: float32[2, 3]) { a = MatMul(x, w) y = Relu(a) return y }");
  EXPECT_EQ(run(model, {ramp({0, 2}), ramp({2, 3})})[0].tensor(), ramp({0, 3}));
}

TEST(FoldIntoConvolutions, TakesInNormalizationsAndPerChannelArithmetic) {
  const Graph graph = text_graph(R"((x: float32[N, 1, 2]) {
    a = Conv(x, float32[2, 1, 1]{1, 2})
    n = BatchNormalization(a, float32[2]{2, 3}, float32[2]{1, 0}, float32[2]{1, 2}, float32[2]{4, 9}, epsilon=0.0)
    y = Mul(float32[2, 1]{10, 100}, n)
    return y
  })");
  const Graph folded = fold_into_convolutions(graph);
  EXPECT_EQ(ops_of(folded), "Conv");
  EXPECT_EQ(Session(folded, {.device = DeviceKind::reference}).run({floats({1, 1, 2}, {1, 3})})[0].tensor(),
            floats({1, 2, 2}, {10, 30, 0, 400}));
}

TEST(FoldIntoConvolutions, LeavesAResultThatIsUsedTwice) {
  const Model model =
      text_model("(x: float32[1, 1, 2]) { a = Conv(x, float32[1, 1, 1]{2}) y = Mul(a, 3.0) return y, a }");
  EXPECT_EQ(ops_of(fold_into_convolutions(lower_whole(model))), "Conv Mul");
}

}  // namespace
}  // namespace nncv::test
