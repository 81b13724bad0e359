#include "inputs/random.h"
#include "tests/support/core_text.h"
#include "validators/compare.h"

namespace nncv::test {
namespace {

std::string difference(const Tensor& got, const Tensor& expected, const Tolerance& tolerance = {}) {
  return compare(got, expected, tolerance).difference.value_or("none");
}

TEST(Compare, ScalesTheAbsoluteToleranceByTheLargestMagnitude) {
  EXPECT_EQ(difference(floats({2}, {1000, 0.09}), floats({2}, {1000, 0})), "none");
  EXPECT_EQ(difference(floats({2}, {1000, 0.11}), floats({2}, {1000, 0})),
            "1 of 2 values differ; at [1] it is 0.11 where 0 is expected");
  EXPECT_NE(difference(floats({1}, {2e-6}), floats({1}, {1e-6})), "none");
  EXPECT_EQ(difference(floats({1}, {2e-6}), floats({1}, {1e-6}), {.atol = 1e-5}), "none");
}

TEST(Compare, MatchesNanInfinityIntegersAndShapesExactly) {
  EXPECT_EQ(difference(floats({2}, {NAN, HUGE_VAL}), floats({2}, {NAN, HUGE_VAL})), "none");
  EXPECT_NE(difference(floats({1}, {NAN}), floats({1}, {1})), "none");
  EXPECT_NE(difference(floats({1}, {1e38}), floats({1}, {HUGE_VAL})), "none");
  EXPECT_NE(difference(Tensor::list({INT64_MAX}), Tensor::list({INT64_MAX - 1})), "none");
  EXPECT_EQ(difference(ramp({2}), ramp({1, 2})), "it is float32[2] where float32[1, 2] is expected");
}

Data inputs_for(const std::string& text, uint64_t seed = 0) { return random_inputs(text_graph(text), {}, seed); }

TEST(RandomInputs, DependOnTheSeedAlone) {
  const std::string text = "(x: float32[N, 3]) { y = Neg(x) return y }";
  EXPECT_EQ(inputs_for(text, 1)[0].tensor().extents(), (Ints{2, 3}));
  EXPECT_EQ(inputs_for(text, 1)[0].tensor(), inputs_for(text, 1)[0].tensor());
  EXPECT_NE(inputs_for(text, 1)[0].tensor(), inputs_for(text, 2)[0].tensor());
}

TEST(RandomInputs, MeetTheConstraints) {
  const Ints extents = inputs_for("(x: float32[N, L]) { y = Reshape(x, [0, -1, 45]) return y }")[0].tensor().extents();
  EXPECT_EQ(extents[0], 2);
  EXPECT_EQ(extents[1] % 45, 0);
  EXPECT_EQ(inputs_for("(x: float32[N, 4]) { y = Reshape(x, [4]) return y }")[0].tensor().extents(), (Ints{1, 4}));
}

TEST(RandomInputs, StayWithinTheTablesThatTheyIndex) {
  const Ints ids =
      inputs_for(
          "(ids: int32[100]) { wide = Cast(ids, to=int64) y = Gather(float32[5]{1, 2, 3, 4, 5}, wide) return y }")[0]
          .tensor()
          .integers();
  EXPECT_EQ(std::set(ids.begin(), ids.end()), (std::set<int64_t>{0, 1, 2, 3, 4}));
}

TEST(Check, GivesOneLeastSizeForAStackOfWindows) {
  EXPECT_EQ(findings(onnx_model("(float[N,1,L] x) => (y) { a = MaxPool<kernel_shape = [2], strides = [2]>(x) y = "
                                "MaxPool<kernel_shape = [3]>(a) }")),
            "note: MaxPool \"y\": L must be at least 6 [constraint]");
}

TEST(Check, NamesCyclesUndefinedValuesAndEveryUnsupportedOp) {
  EXPECT_THAT(error_of([] { onnx_model("(float[1] x) => (a) { a = Add(x, b) b = Neg(a) }"); }),
              HasSubstr("need each other in a cycle"));
  EXPECT_THAT(findings(onnx_model("(float[1] x) => (y) { y = Add(x, ghost) }")),
              HasSubstr("Add \"y\": nothing defines \"ghost\""));
  EXPECT_EQ(findings(onnx_model("(float[1] x) => (y) { a = Odd(x) b = Odd(a) y = Rare(b) }")),
            "error: Odd \"a\": the op Odd is not supported, and 2 nodes use it [unsupported-op]\n"
            "error: Rare \"y\": the op Rare is not supported [unsupported-op]");
}

}  // namespace
}  // namespace nncv::test
