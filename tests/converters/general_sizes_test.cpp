#include "tests/support/support.h"

namespace nncv::test {
namespace {

struct Oddity {
  std::string model;
  /// Inputs at sizes that shape inference does not reckon with, and what the source gives for them.
  Texts inputs;
  std::string expected;
};

const std::vector<Oddity> oddities = {
    // The last element of an axis that may have none.
    {"(float[1,P] x) => (y) <int64[1] a = {-1}, int64[1] b = {99}, int64[1] c = {1}> {"
     "  t = Slice(x, a, b, c)  y = Shape(t) }",
     {"--random", "--shape=1,0"},
     "1, 0"},
    // Two inputs with one symbol, which nothing ties together.
    {"(float[L] a, float[L] b) => (y) <int64[1] z = {0}> { s = Shape(b)  y = Slice(a, z, s) }",
     {"-i", "a=[1,2,3]", "-i", "b=[7,8]"},
     "1, 2"},
};

TEST(GeneralSizes, WhatIsWrittenHoldsAtEverySizeOfTheSource) {
  for (const auto& [text, inputs, expected] : oddities)
    for (const auto* name : {"out.onnx", "out.pdmodel", "out.json"}) {
      SCOPED_TRACE(text + " as " + name);
      const Scratch scratch;
      const std::string source = scratch.write("in.onnx", onnx_bytes(text));
      ASSERT_EQ(nncv({"convert", source, scratch.path(name), "--simplify", "--no-verify"}).status, 0);
      const Outcome outcome = nncv(concat({"run", scratch.path(name)}, inputs));
      EXPECT_THAT(outcome.out, HasSubstr("= [" + expected + "]")) << outcome.err;
    }
}

TEST(GeneralSizes, AReshapeToAnEmptyTensorNeedsNoAllowzero) {
  const Scratch scratch;
  const std::string source =
      scratch.write("in.onnx", onnx_bytes("(float[A,B] x) => (y) <int64[3] order = {1, 2, 0}, int64[1] one = {1}> {"
                                          "  s = Shape(x)  t = Concat<axis=0>(s, one)  u = Gather(t, order)"
                                          "  y = Reshape<allowzero=1>(x, u) }"));
  ASSERT_EQ(nncv({"convert", source, scratch.path("out.onnx"), "--opset=13", "--no-verify"}).status, 0);
  EXPECT_THAT(nncv({"run", scratch.path("out.onnx"), "--random", "--shape=3,0"}).out, HasSubstr("[0, 1, 3]"));
}

}  // namespace
}  // namespace nncv::test
