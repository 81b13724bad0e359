#include "converters/model_files.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

// The ops that a model is written with at opset 13, or why it is not. It comes by way of a text, unless it is to count
// as ONNX.
std::string written(const std::string& text, bool is_onnx = false) {
  const Scratch scratch;
  std::string source = scratch.write("in.onnx", onnx_bytes(text));
  if (!is_onnx) {
    nncv({"convert", source, scratch.path("in.nncv")});
    source = scratch.path("in.nncv");
  }
  const Outcome outcome = nncv({"convert", source, scratch.path("out.onnx"), "--opset=13"});
  return outcome.status == 0 ? ops_of(read_model(scratch.path("out.onnx")).graph) : outcome.err;
}

TEST(RuntimeTypes, AnOpIsWrittenOnlyInATypeThatHasAKernel) {
  EXPECT_EQ(written("(int16[3] x) => (y) { y = ArgMax(x) }"), "Cast ArgMax");
  EXPECT_EQ(written("(double[3] x) => (y) { y = Tan(x) }"), "Sin Cos Div");
  EXPECT_THAT(written("(double[3] x) => (y) { y = Acos(x) }"), HasSubstr("ONNX Runtime has no Acos of float64"));
  EXPECT_EQ(written("(double[3] x) => (y) { y = Acos(x) }", true), "Acos");
}

}  // namespace
}  // namespace nncv::test
