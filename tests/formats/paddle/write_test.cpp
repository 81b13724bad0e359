#include "converters/model_files.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

std::string contents(const std::string& path) { return std::string(map_file(path).view); }

TEST(PaddleWrite, GivesBackTheBytesThatPaddleWrote) {
  const Scratch scratch;
  write_model(read_model(testdata("digits.pdmodel")), scratch.path("copy.pdmodel"));
  EXPECT_EQ(contents(scratch.path("copy.pdmodel")), contents(testdata("digits.pdmodel")));
  EXPECT_EQ(contents(scratch.path("copy.pdiparams")), contents(testdata("digits.pdiparams")));
}

TEST(PaddleWrite, KeepsAnUnknownOpOfPir) {
  const Scratch scratch;
  ASSERT_EQ(nncv({"convert", testdata("digits.onnx"), scratch.path("known.json")}).status, 0);
  std::string program = contents(scratch.path("known.json"));
  program.replace(program.find("1.relu"), 6, "3.mine");
  ASSERT_EQ(nncv({"convert", scratch.write("known.json", program), scratch.path("copy.json")}).status, 0);
  EXPECT_EQ(contents(scratch.path("copy.json")), program);
}

TEST(PaddleWrite, LeavesTheWeightsOfAProgramOfTheSameNameAlone) {
  const Scratch scratch;
  scratch.write("model.json", "{}");
  const std::string weights = scratch.write("model.pdiparams", "other weights");
  const Outcome outcome = nncv({"convert", testdata("digits.onnx"), scratch.path("model.pdmodel")});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("model.pdiparams, which is no part of a model"));
  EXPECT_EQ(contents(weights), "other weights");
}

TEST(PaddleWrite, DeclaresAnOverriddenShape) {
  const Scratch scratch;
  const std::string source = scratch.write("in.onnx", onnx_bytes("(float[N,2] x) => (y) { y = Relu(x) }"));
  for (const std::string extension : {".pdmodel", ".json"}) {
    const std::string free = scratch.path("free" + extension), fixed = scratch.path("fixed" + extension);
    ASSERT_EQ(nncv({"convert", source, free}).status, 0);
    ASSERT_EQ(nncv({"convert", free, fixed, "--shape", "5,2"}).status, 0);
    EXPECT_EQ(output_type(read_model(free)), "float32[N, 2]");
    EXPECT_EQ(output_type(read_model(fixed)), "float32[5, 2]");
  }
}

TEST(PaddleCode, PrintsTheProgramThatAnotherFormatWouldBecome) {
  const Scratch scratch;
  const std::string model = scratch.write("in.onnx", onnx_bytes("(float[N] x) => (y) { y = LeakyRelu<alpha=0.1>(x) }"));
  EXPECT_EQ(nncv({"dump", model, "--style", "paddle"}).out, R"({ // block 0
    persist var feed : fluid.VarType.FEED_MINIBATCH)
    persist var fetch : fluid.VarType.FETCH_LIST)
    var x : fluid.VarType.LOD_TENSOR.shape(-1,).astype(VarType.FP32)
    var y : fluid.VarType.LOD_TENSOR.shape(-1,).astype(VarType.FP32)

    {Out=['x']} = feed(inputs={X=['feed']}, col = 0)
    {Out=['y']} = leaky_relu(inputs={X=['x']}, alpha = 0.10000000149011612)
    {Out=['fetch']} = fetch(inputs={X=['y']}, col = 0)
}
)");
}

}  // namespace
}  // namespace nncv::test
