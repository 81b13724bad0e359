#include "validators/compare.h"

#include "tests/support/support.h"

namespace nncv::test {
namespace {

std::string difference(const Tensor& got, const Tensor& expected, const Tolerance& tolerance = {}) {
  return compare(got, expected, tolerance).difference.value_or("none");
}

TEST(Compare, HoldsEachElementToItsOwnSize) {
  EXPECT_EQ(difference(floats({2}, {1000.09, 0.5}), floats({2}, {1000, 0.5})), "none");
  EXPECT_EQ(difference(floats({2}, {-1e9, 0.51}), floats({2}, {-1e9, 0.5})),
            "1 of 2 values differ; at [1] it is 0.51 where 0.5 is expected");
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

}  // namespace
}  // namespace nncv::test
