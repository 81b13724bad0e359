#include "tests/support/core_text.h"
#include "validators/probes/prober.h"

namespace nncv::test {
namespace {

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

TEST(RandomInputs, FollowAnIndexBackThroughArithmetic) {
  const Ints ids = inputs_for(R"((ids: int64[100]) {
    shifted = Sub(ids, 1000)  y = Gather(float32[3]{1, 2, 3}, shifted)  return y })")[0]
                       .tensor()
                       .integers();
  EXPECT_EQ(std::set(ids.begin(), ids.end()), (std::set<int64_t>{1000, 1001, 1002}));
}

TEST(RandomInputs, MakeAMaskAsLongAsThePastAndTheTokens) {
  const Data inputs = inputs_for(R"((past: float32[1, P], tokens: float32[1, S], mask: float32[1, T]) {
    all = Concat(past, tokens, axis=1)  y = Mul(all, mask)  return y })");
  EXPECT_EQ(inputs[2].tensor().count(), inputs[0].tensor().count() + inputs[1].tensor().count());
}

TEST(Probes, GiveFreeAxesDistinctOddSingleAndEmptySizesAndPassBounds) {
  const Prober prober(text_graph("(x: float32[N, H, W]) { y = Slice(x, [0], [300], [2]) return y }"), {}, 0);
  std::set<int64_t> widths;
  for (const ProbePlan& plan : prober.standard_plans(1e9, false)) widths.insert(plan.sizes.at("W").value());
  EXPECT_NE(prober.usual_sizes().at("H"), prober.usual_sizes().at("W"));
  EXPECT_THAT(widths, testing::IsSupersetOf({0, 1, 33}));
  EXPECT_GT(*widths.rbegin(), 300);
}

}  // namespace
}  // namespace nncv::test
