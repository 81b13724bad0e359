// The jobs as a library, with no command line above them.
#include <future>

#include "jobs/convert.h"
#include "jobs/errors.h"
#include "jobs/info.h"
#include "jobs/run.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

Tensor first_output(const Context& context, const Path& model) {
  return jobs::run(context, model, {}, {.inputs = {.random = true}}, {}).outputs.at(0).datum.tensor();
}

TEST(Jobs, EachHasItsOwnMemoryAndDraws) {
  const Scratch scratch;
  const Path model = scratch.write("m.onnx", onnx_bytes("(float[1000] x) => (y) { y = RandomUniformLike(x) }"));
  auto starved =
      std::async(std::launch::async, [&] { return error_of([&] { first_output({.memory = 100}, model); }); });
  const Tensor drawn = first_output({}, model);
  EXPECT_THAT(starved.get(), HasSubstr("too-large"));
  EXPECT_THAT(error_of([&] { first_output({.memory = 100}, model); }), HasSubstr("too-large"));
  EXPECT_EQ(first_output({}, model), drawn);
}

TEST(Jobs, FindPlugInsWhereTheirContextSays) {
  const Scratch scratch;
  const RunRequest request{.inputs = {.random = true}, .device = {.device = DeviceKind::cuda}};
  const Path model = scratch.write("m.onnx", onnx_bytes("(float[2] x) => (y) { y = Relu(x) }"));
  EXPECT_THAT(error_of([&] { jobs::run({.plugins = scratch.path("parts")}, model, {}, request, {}); }),
              HasSubstr(scratch.path("parts/cuda.so") + " is missing"));
}

TEST(Jobs, TakeTypedOptions) {
  const Scratch scratch;
  const Path model = scratch.write("m.onnx", onnx_bytes("(float[N,C] x) => (y) { y = Relu(x) }")),
             out = scratch.path("m.nnp");
  EXPECT_EQ(jobs::convert({}, model, {.symbols = {{"C", 3}}}, out, {}, {}).largest_error, 0);
  EXPECT_EQ(jobs::info({}, out, {.shapes = {{"x", {Dim(5), Dim(3)}}}}).summary.outputs.at(0).type.text(),
            "float32[5, 3]");
}

TEST(Jobs, CheckRefusesAFlagThatAppliesToNothing) {
  EXPECT_EQ(nncv({"check", testdata("digits.onnx"), "--mean", "0.5"}).status, 2);
}

TEST(Jobs, AStrayExceptionIsABugAndOutranksOtherErrors) {
  const Diagnostics errors = errors_of([] { std::ignore = Ints().at(0); });
  EXPECT_THAT(errors.at(0).text(), AllOf(HasSubstr("[internal-error]"), HasSubstr("a bug in nncv")));
  EXPECT_EQ(static_cast<int>(status_of(concat({{Severity::error, code::syntax, ""}}, errors))), 70);
}

}  // namespace
}  // namespace nncv::test
