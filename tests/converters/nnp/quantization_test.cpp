#include "converters/lower.h"
#include "tests/formats/nnp/network_text.h"

namespace nncv::test {
namespace {

std::string ops_of_quantized_pair(const std::string& arguments, double zero_point = 3) {
  NetworkText net;
  net.input("x", {1, 4}).parameter("s", floats({1, 1}, {0.5})).parameter("z", floats({1, 1}, {zero_point}));
  net.call("QuantizeLinear", {"x", "s", "z"}, {"q"}, "dtype: 1 " + arguments);
  net.call("DequantizeLinear", {"q", "s", "z"}, {"y"}).output("y");
  return ops_of(lower_whole(net.model()));
}

TEST(NnpQuantization, KeepsThePairsThatCoreComputesAlike) {
  const std::string to_even = "round_mode: 'HALF_TO_EVEN' ";
  EXPECT_THAT(ops_of_quantized_pair(to_even), testing::EndsWith("QuantizeLinear DequantizeLinear"));
  EXPECT_THAT(ops_of_quantized_pair("round_mode: 'HALF_AWAY_FROM_ZERO'"), Not(HasSubstr("Linear")));
  EXPECT_THAT(ops_of_quantized_pair(to_even + "narrow_range: true"), Not(HasSubstr("Linear")));
  EXPECT_THAT(ops_of_quantized_pair(to_even, 0.5), Not(HasSubstr("Linear")));
}

}  // namespace
}  // namespace nncv::test
