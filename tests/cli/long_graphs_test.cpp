// Nothing recurses over nodes. `./dev bench` shows that time grows in step with them.
#include "tests/support/process.h"

namespace nncv::test {
namespace {

// That leaves each node less than any function's frame takes.
constexpr int length = 6000;
constexpr rlim_t stack_bytes = 192 << 10;

std::string chain_of(const std::string& link) {
  std::string text;
  for (int k = 0; k < length; ++k) text += fmt::format(fmt::runtime(link), k, k + 1);
  return text;
}

void expect_status_0(const Texts& arguments) {
  const Outcome outcome = Process(arguments, limited(RLIMIT_STACK, stack_bytes)).wait();
  EXPECT_EQ(outcome.status, 0) << arguments[0] << " " << arguments.back() << ": " << outcome.err;
}

TEST(LongGraphs, AreWrittenReadAndRunInEveryFormatOnASmallStack) {
  const Scratch scratch;
  const std::string source =
      scratch.write("in.nncv", fmt::format("nncv 1 graph chain(v0: float32[N, 2]) {{ {} return v{} }}",
                                           chain_of("v{1} = Tanh(v{0})\n"), length));
  expect_status_0({"check", source});
  for (const std::string name : {"1.onnx", "2.nnp", "3.pdmodel", "4.json", "5.nncv"})
    expect_status_0({"convert", source, scratch.path(name)});
  expect_status_0({"convert", "--no-verify", source, scratch.path("6.c")});
  expect_status_0(
      {"check", scratch.write("net.pbtxt", chain_of("op {{ input: 'v{0}' output: 'v{1}' type: 'Tanh' }}\n"))});
}

TEST(LongGraphs, ASequenceOfManyInsertionsTakesNoStack) {
  const Scratch scratch;
  expect_status_0({"check", scratch.write("in.onnx", onnx_bytes(fmt::format(
                                                         "(float[2] x) => (y, z) {{ s0 = SequenceEmpty() {} y = "
                                                         "SequenceLength(s1000) z = SequenceLength(s{}) }}",
                                                         chain_of("s{1} = SequenceInsert(s{0}, x) "), length)))});
}

}  // namespace
}  // namespace nncv::test
