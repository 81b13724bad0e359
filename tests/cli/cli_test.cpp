// The command line's contract: its output, JSON keys and exit statuses.
#include <nlohmann/json.hpp>

#include "converters/model_files.h"
#include "formats/tensors/npy.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

using Json = nlohmann::json;

const Texts models = {"digits.onnx", "digits.nnp", "digits.pdmodel"};

Json json_of(const Texts& arguments) { return Json::parse(nncv(concat(arguments, {"--json"})).out); }

/// Whether a command exits with this status, and says this on its error stream.
testing::AssertionResult fails(const Texts& arguments, int status, const std::string& message) {
  const Outcome outcome = nncv(arguments);
  if (outcome.status == status && outcome.err.contains(message)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it exits " << outcome.status << " with: " << outcome.err;
}

Texts on_digits(const std::string& model) {
  return {"run", model, "-i", testdata("digits-in.npz"), "--expect", testdata("digits-out.npz")};
}

TEST(Cli, ReadsTheSevenInEveryFormatOnEveryDevice) {
  for (const std::string& model : models) {
    EXPECT_THAT(nncv({"run", testdata(model), "-i", testdata("seven.npy")}).out, HasSubstr("at index 7")) << model;
    for (const std::string device : {"cpu", "reference"})
      EXPECT_EQ(nncv(concat(on_digits(testdata(model)), {"--device", device})).status, 0) << model;
  }
}

TEST(Cli, ConvertsEveryFormatToOnnxWithTheBatchFree) {
  const Scratch scratch;
  for (const std::string& model : models) {
    EXPECT_THAT(nncv({"convert", testdata(model), scratch.path("out.onnx")}).out, HasSubstr(": verified")) << model;
    EXPECT_EQ(nncv(on_digits(scratch.path("out.onnx"))).status, 0) << model;
    EXPECT_EQ(nncv({"check", scratch.path("out.onnx"), "--strict", "--require-dynamic-batch"}).status, 0) << model;
  }
  EXPECT_EQ(scratch.files(), Texts{"out.onnx"});
}

TEST(Cli, ConvertsToEveryOpsetAndFixesAndFreesTheBatch) {
  const Scratch scratch;
  const std::string out = scratch.path("out.onnx");
  for (int opset = 7; opset <= 27; ++opset) {
    ASSERT_EQ(nncv({"convert", testdata("digits.nnp"), out, "--opset", fmt::to_string(opset), "--simplify"}).status, 0)
        << opset;
    EXPECT_THAT(nncv({"info", out}).out, HasSubstr(fmt::format("onnx version: {}\n", opset)));
  }
  ASSERT_EQ(nncv({"convert", out, out, "--batch", "3"}).status, 0);
  EXPECT_EQ(json_of({"info", out})["outputs"][0]["shape"], Json({3, 10}));
  ASSERT_EQ(nncv({"convert", out, out, "--batch", "dynamic"}).status, 0);
  EXPECT_EQ(nncv(on_digits(out)).status, 0);
}

TEST(Cli, InfoGivesTheContractsKeys) {
  const Json info = json_of({"info", testdata("digits.onnx"), "--values"});
  EXPECT_EQ(info["format"], "onnx");
  EXPECT_EQ(info["inputs"], Json::parse(R"([{"name": "image", "dtype": "float32", "shape": ["N", 1, 8, 8]}])"));
  EXPECT_TRUE(std::ranges::contains(info["values"],
                                    Json::parse(R"({"name": "features", "dtype": "float32", "shape": ["N", 144]})")));
  EXPECT_EQ(info["macs"], fmt::format("{}*N", (16 * 9 * 36) + (144 * 10)));
}

TEST(Cli, ShapeDimAndOutputChangeTheInterface) {
  const auto shape = [](const Texts& flags) {
    return json_of(concat({"info", testdata("digits.onnx")}, flags))["outputs"][0]["shape"];
  };
  EXPECT_EQ(shape({"--dim", "N=4"}), Json({4, 10}));
  EXPECT_EQ(shape({"--shape", "2,1,8,8", "--shape", "image=5x1x8x8"}), Json({5, 10}));
  EXPECT_EQ(shape({"--shape", "-1,1,H,?", "--output", "maps"}), Json({"N", 16, "H-2", "image_3-2"}));
  EXPECT_TRUE(fails({"info", testdata("digits.onnx"), "--shape", "y=1"}, 2, "no input \"y\"; it has [\"image\"]"));
  EXPECT_TRUE(fails({"info", testdata("digits.onnx"), "--dim", "M=1"}, 2, "no free axis \"M\""));
}

TEST(Cli, AGivenShapeNeedSuitOnlyTheBranchThatARunTakes) {
  const Scratch scratch;
  const std::string model =
      scratch.write("in.onnx", onnx_bytes("(float[L] x, int64 rate) => (y) <int64 high = {16}, int64[1] two = {2}, "
                                          "int64[1] three = {3}> { c = Equal(rate, high) "
                                          "y = If(c) <then_branch = t () => (a) { a = Reshape(x, three) }, else_branch "
                                          "= e () => (b) { b = Reshape(x, two) }> }"));
  const Texts running = {"run", model, "--shape", "x=3", "-i", "x=4,5,6", "-i"};
  EXPECT_THAT(nncv(concat(running, {"rate=16"})).out, HasSubstr("y: float32[3] = [4, 5, 6]"));
  EXPECT_TRUE(fails(concat(running, {"rate=8"}), 1, "error: Reshape \"b\""));
}

TEST(Cli, OutputCutsAModelBeforeAnOpThatIsNotSupported) {
  const Scratch scratch;
  const std::string model =
      scratch.write("in.onnx", onnx_bytes("(float[2] x) => (float[2] y) { a = Neg(x) y = Odd(a) }"));
  EXPECT_TRUE(fails({"run", model, "--random"}, 3, "the op Odd is not supported"));
  EXPECT_THAT(nncv({"convert", model, scratch.path("out.onnx"), "--output", "a"}).out, HasSubstr(": verified"));
  EXPECT_EQ(
      nncv({"run", scratch.path("out.onnx"), "-i", scratch.write("x.npy", serialize_npy(floats({2}, {1, 2})))}).out,
      "a: float32[2] = [-1, -2]\n  largest: -1 at index 0\n");
}

TEST(Cli, CheckReportsEachModelAndStrictFailsOnWarnings) {
  const Scratch scratch;
  const std::string stale = scratch.write("stale.onnx", onnx_bytes("(float[2] x) => (float[3] y) { y = Neg(x) }"));
  EXPECT_EQ(nncv({"check", stale}).status, 0);
  EXPECT_EQ(nncv({"check", stale, "--strict"}).status, 1);
  const Json report = json_of({"check", "--strict", testdata("digits.onnx"), stale});
  EXPECT_EQ(report["ok"], false);
  EXPECT_EQ(report["models"][0]["diagnostics"], Json::array());
  EXPECT_EQ(report["models"][1]["diagnostics"][0],
            Json::parse(R"({"severity": "error", "code": "stale-declaration", "node": "y", "op": "Neg",
    "message": "the file declares \"y\" as float32[3], but it is float32[2]"})"));
}

TEST(Cli, DumpShowsTheFilesOpsOrCoresWithTheirShapes) {
  EXPECT_THAT(nncv({"dump", testdata("digits.nnp")}).out,
              HasSubstr("  scores: float32[N, 10] = Affine(pooled, dense_w, dense_b, base_axis=1)\n"));
  EXPECT_THAT(nncv({"dump", testdata("digits.nnp"), "--core"}).out,
              HasSubstr("  active: float32[N, 16, 6, 6] = Relu(maps)\n"));
}

TEST(Cli, BenchAndOpsGiveJson) {
  const Json bench = json_of({"bench", testdata("digits.onnx"), "--runs", "3", "--profile"});
  for (const auto* key : {"load_ms", "first_run_ms", "median_ms", "p90_ms", "peak_rss_mb"})
    EXPECT_TRUE(bench[key].is_number()) << key;
  EXPECT_FALSE(bench["profile"].empty());
  EXPECT_TRUE(std::ranges::contains(json_of({"ops", "nnp"})["nnp"]["read"], "Affine"));
}

TEST(Cli, VersionNamesEachLibraryWithItsVersion) {
  EXPECT_THAT(nncv({"--version"}).out,
              testing::MatchesRegex("nncv [0-9.]+\nbuilt with:\n  ONNX +[0-9.]+\n(  [^\n]+  [0-9.]+\n)+plug-ins:.*"));
}

TEST(Cli, OpsListsNoneOfItsOwnAmongOnnxs) {
  const Json ops = json_of({"ops"});
  EXPECT_TRUE(std::ranges::contains(ops["core"]["run"], "Send"));
  EXPECT_FALSE(std::ranges::contains(ops["onnx"]["read"], "Send"));
}

TEST(Cli, WrongUsageExits2) {
  EXPECT_EQ(nncv({}).status, 2);
  EXPECT_EQ(nncv({"run", testdata("digits.onnx"), "--no-such-flag"}).status, 2);
}

TEST(Cli, ABadModelGetsItsCauseAndLeavesNoOutput) {
  const Scratch scratch, output;
  const auto converting = [&](const std::string& path) { return Texts{"convert", path, output.path("out.onnx")}; };
  EXPECT_TRUE(fails(converting(scratch.path("gone.onnx")), 2, "No such file"));
  EXPECT_TRUE(fails(converting(scratch.write("empty.onnx", "")), 1, "is empty"));
  EXPECT_TRUE(fails(converting(scratch.write("lfs.onnx", "version https://git-lfs.github.com/spec/v1\n")), 1,
                    "Git LFS pointer"));
  EXPECT_TRUE(fails(converting(scratch.write("page.onnx", "<html>")), 1, "a download may have failed"));
  EXPECT_TRUE(
      fails(converting(scratch.write("text.onnx", "hello")), 1, "no ONNX, NNP, Paddle, Caffe2 or TFLite model"));
  EXPECT_TRUE(fails(converting(testdata("seven.npy")), 1, "a NumPy array"));
  for (const std::string& model : models) {
    const Bytes whole = map_file(testdata(model));
    EXPECT_TRUE(
        fails(converting(scratch.write("cut-" + model, whole.view.substr(0, whole.view.size() / 2))), 1, "cut off"))
        << model;
  }
  EXPECT_TRUE(fails(converting(scratch.write("alone.pdmodel", map_file(testdata("digits.pdmodel")).view)), 1,
                    "[missing-weights]"));
  EXPECT_TRUE(fails({"convert", testdata("digits.onnx"), output.path("no/folder.onnx")}, 2, "cannot write"));
  EXPECT_TRUE(fails({"convert", testdata("digits.onnx"), output.path("out.txt")}, 2, "cannot tell which format"));
  EXPECT_EQ(output.files(), Texts{});
}

TEST(Cli, ABadInputGetsItsCauseAndLeavesNoOutput) {
  const Scratch scratch, output;
  const auto running = [&](const Tensor& input) {
    return Texts{"run", testdata("digits.onnx"), "-i", scratch.write("x.npy", serialize_npy(input)),
                 "-o",  output.path("y.npy")};
  };
  EXPECT_TRUE(fails(running(ramp({8, 8})), 1, "the input \"image\" has shape [N, 1, 8, 8], but [8, 8] is given"));
  EXPECT_TRUE(fails(running(Tensor(DType::string, {1, 1, 8, 8})), 1, "cannot hold the string values"));
  EXPECT_TRUE(fails({"run", testdata("digits.onnx")}, 2, "is not given; pass -i FILE, or --random"));
  EXPECT_EQ(output.files(), Texts{});
  EXPECT_EQ(nncv(running(Tensor(DType::float64, {1, 1, 8, 8}))).status, 0);
}

TEST(Cli, DifferentValuesExitWithFour) {
  const Texts random = {"run",      testdata("digits.onnx"),   "--random", "--dim", "N=20",
                        "--expect", testdata("digits-out.npz")};
  EXPECT_TRUE(fails(random, 4, "output \"digit\": "));
  EXPECT_EQ(nncv(concat(random, {"--atol", "1"})).status, 0);
}

TEST(Cli, SimplifyKeepsTheModelAsItIsWhereItsOpsWouldGrow) {
  const Scratch scratch;
  const auto simplified = [&](const std::string& text) {
    EXPECT_EQ(
        nncv({"convert", scratch.write("in.onnx", onnx_bytes(text)), scratch.path("out.onnx"), "--simplify"}).status,
        0);
    return ops_of(read_model(scratch.path("out.onnx")).graph);
  };
  EXPECT_EQ(simplified("(float[2] x) => (float[2] y) { a = Identity(x) y = Neg(a) }"), "Neg");
  EXPECT_EQ(simplified(R"(<ir_version: 10, opset_import: ["": 21, "own": 1]> main (float[2] x) => (float[2] y)
      { a = own.f(x) b = own.f(a) c = own.f(b) d = own.f(c) y = own.f(d) } <domain: "own", opset_import: ["": 21]>
      f (x) => (y) { a = Sin(x) b = Cos(a) c = Sin(b) d = Cos(c) y = Sin(d) })"),
            "f f f f f");
}

TEST(Cli, ConvertVerifiesANewBatchOnTheGivenSamples) {
  const Scratch scratch;
  const std::string model = scratch.write("in.onnx", onnx_bytes("(int64[1,64] x) => (y) { y = Div(x, x) }"));
  const auto converting = [&](const std::string& batch, const Tensor& samples) {
    return nncv({"convert", model, scratch.path("out.onnx"), "--batch", batch, "-i",
                 scratch.write("x.npy", serialize_npy(samples))});
  };
  for (const std::string batch : {"dynamic", "1", "5"}) {
    const Outcome outcome = converting(batch, integers({1, 64}, iota(1, 65)));
    EXPECT_THAT(outcome.out, HasSubstr(": verified")) << batch;
    EXPECT_EQ(outcome.err, "");
    EXPECT_THAT(converting(batch, integers({1, 64}, iota(0, 64))).err, HasSubstr("error: Div")) << batch;
  }
  EXPECT_THAT(converting("5", integers({2, 64}, iota(1, 129))).out, HasSubstr(": verified"));
  EXPECT_EQ(converting("5", integers({2, 3}, iota(1, 7))).status, 1);
}

TEST(Cli, TheSeedDecidesWhatRandomOpsWithoutOneDraw) {
  const Scratch scratch;
  const std::string model = scratch.write("in.onnx", onnx_bytes("(float[1,1] x) => (y) { y = RandomUniformLike(x) }"));
  for (const std::string& input : Texts{"0", scratch.write("in.csv", "0\n0\n")}) {
    const auto drawn = [&](const std::string& seed) { return nncv({"run", model, "-i", input, "--seed", seed}).out; };
    EXPECT_EQ(drawn("1"), drawn("1"));
    EXPECT_NE(drawn("1"), drawn("2"));
  }
}

TEST(Cli, NamesFromAModelCannotControlTheTerminal) {
  const Scratch scratch;
  const std::string model =
      scratch.write("in.onnx", onnx_bytes("(float[1] \"x\x1b[2J\") => (y) { y = Neg(\"x\x1b[2J\") }"));
  EXPECT_THAT(nncv({"info", model}).out, AllOf(HasSubstr("x\\x1b[2J"), Not(HasSubstr("\x1b"))));
}

}  // namespace
}  // namespace nncv::test
