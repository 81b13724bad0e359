// Nothing passes without evidence, and sound models raise no alarm.
#include "tests/support/shell.h"

namespace nncv::test {
namespace {

// It runs only on a key that no probe guesses.
const std::string locked = R"((int64[1] key) => (y) <int64[1] secret = {522729}, float[1] t = {1.5}> {
  square = Mul(key, key) at = BitwiseXor(square, secret) y = Gather(t, at)
  })";

TEST(Evidence, WhatCannotBeComparedIsNotWritten) {
  const Shell shell;
  shell.model("m.onnx", locked);
  EXPECT_THAT(shell("nncv convert m.onnx out.nncv"),
              AllOf(HasSubstr("-i"), HasSubstr("--no-verify"), HasSubstr("exit 3")));
  EXPECT_EQ(shell.files(), Texts{"m.onnx"});
  EXPECT_EQ(shell.type("nncv check m.onnx --run").status, 3);
  EXPECT_THAT(shell("nncv convert m.onnx out.nncv -i 723"), HasSubstr("on the given inputs"));
  EXPECT_THAT(shell("nncv convert m.onnx copy.onnx"), HasSubstr("verified by its nodes and weights"));
  EXPECT_EQ(shell.type("nncv convert m.onnx blind.nncv --no-verify").status, 0);
}

TEST(Evidence, AFreedAxisIsMendedOrRefused) {
  const Shell shell;
  shell.model("m.onnx", "(float[1,2,3] x) => (y) <int64[2] s = {1, 6}> { y = Reshape(x, s) }");
  EXPECT_THAT(shell("nncv convert m.onnx batch.onnx --shape N,2,3; nncv run batch.onnx --random --dim N=5"),
              HasSubstr("[5, 6]"));
  EXPECT_EQ(shell.type("nncv convert m.onnx width.onnx --shape 1,2,W").status, 3);
}

TEST(Evidence, AShapeMayBeAnExpression) {
  const Shell shell;
  shell.model("m.onnx", "(float[3] a, float[4] b, float[7] m) => (y) { c = Concat<axis = 0>(a, b) y = Mul(c, m) }");
  EXPECT_THAT(shell("nncv run m.onnx --random --shape a=P --shape b=S --shape m=P+S"), HasSubstr("[4]"));
}

TEST(Evidence, SavedValuesAreHeldToWhatEachHasEarned) {
  const Shell shell;
  const auto scaling = [](const std::string& k) {
    return "(float[2] x) => (y, u) <float s = {0.1}, float[2] w = {0, -1e9}, float k = {" + k +
           "}> { q = QuantizeLinear(x, s) u = DequantizeLinear(q, s) t = Mul(x, k) y = Add(t, w) }";
  };
  shell.model("a.onnx", scaling("1"));
  shell.model("b.onnx", scaling("1.01"));
  EXPECT_EQ(shell.type("nncv run a.onnx -i 1 -o gold.npz; nncv run a.onnx -i 1 --expect gold.npz").status, 0);
  EXPECT_EQ(shell.type("nncv run b.onnx -i 1 --expect gold.npz").status, 4);
  EXPECT_EQ(shell.type("nncv run b.onnx -i 1 --expect gold.npz --rtol 0.02").status, 0);
}

TEST(Evidence, TheGateLetsSoundModelsPass) {
  const Shell shell;
  for (const std::string text : {
           // A declared size that a constraint settles.
           "(float[N,4] x) => (float[N,4] y) <int64[2] s = {2, 4}> { y = Reshape(x, s) }",
           // A row of a mask with no ones would give NaN.
           R"((float[N,3] x, int64[N,3] mask) => (y) <float low = {-inf}>
              { b = Cast<to = 9>(mask) m = Where(b, x, low) y = Softmax(m) })",
           R"((float[N,64] x) => (y) { h = Cast<to = 10>(x) t = Transpose(h) p = MatMul(h, t) y = Cast<to = 1>(p) })",
           R"((float[N,64] x) => (y) <int64 step = {8}, int64 length = {16}> { y = STFT(x, step, , length) })",
       }) {
    shell.model("m.onnx", text);
    const Outcome outcome = shell.type("nncv check m.onnx --strict --run");
    EXPECT_EQ(outcome.status, 0) << outcome.out;
  }
}

}  // namespace
}  // namespace nncv::test
