// The framework here is a stand-in, so that the tests need none. `./dev test --peers` has the real ones.
#include "tests/support/support.h"

namespace nncv::test {
namespace {

// A "Python" that answers each K.npz with itself, as a framework that computes nothing would.
Outcome judged(const Scratch& scratch, const std::string& op, const std::string& python) {
  const std::string program = scratch.write("python", "#!/bin/sh\n" + python);
  std::filesystem::permissions(program, std::filesystem::perms::owner_all);
  const std::string model = scratch.write("in.onnx", onnx_bytes("(float[N,3] x) => (y) { y = " + op + "(x) }"));
  return nncv({"convert", model, scratch.path("out.pdmodel"), "--judge", program});
}

const std::string echoing = R"(printf 9.9 > "$4/version"; for f in "$4"/*.npz; do cp "$f" "${f%npz}out.npz"; done)";

TEST(Judge, IsNamedInTheVerdictWhereItAgrees) {
  const Scratch scratch;
  EXPECT_THAT(judged(scratch, "Identity", echoing).out, HasSubstr("and in paddle 9.9 on"));
}

TEST(Judge, KeepsTheResultOutOfPlaceWhereItDoesNot) {
  const std::vector<std::tuple<std::string, int, std::string>> cases = {
      {echoing, 4, "in the framework and"},
      {R"(printf 9.9 > "$4/version"; printf 'no kernel' > "$4/failure"; exit 1)", 4, "no kernel"},
      {R"(printf 'No module' > "$4/failure"; exit 1)", 2, "cannot import paddle: No module"},
  };
  for (const auto& [python, status, message] : cases) {
    const Scratch scratch;
    const Outcome outcome = judged(scratch, "Relu", python);
    EXPECT_EQ(outcome.status, status);
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_FALSE(std::filesystem::exists(scratch.path("out.pdmodel")));
  }
}

}  // namespace
}  // namespace nncv::test
