// Reading, running and copying TFLite files. testdata/cases/tflite_networks.py says what each one is.
#include "converters/lower.h"
#include "converters/model_files.h"
#include "formats/tensors/tensor_files.h"
#include "formats/tflite/tflite.h"
#include "jobs/loaded_model.h"
#include "tests/support/shell.h"
#include "tests/support/stored_cases.h"

namespace nncv::test {
namespace {

class TfliteFiles : public testing::Test {
 protected:
  TfliteFiles() { unpack_cases("tflite", shell); }

  /// Makes it m.tflite.
  void take(const std::string& name) const {
    shell.write("m.tflite", map_file(shell.path("op-" + name + "/model.tflite")).view);
  }

  [[nodiscard]] Tensor array(const std::string& file) const {
    return read_tensor_files(shell.path(file), {}, "output").at(0).datum.tensor();
  }

  Shell shell;
};

TEST_F(TfliteFiles, AStreamOfFramesGivesWhatLiteRTGivesForTheWholeSequence) {
  take("lstm-stream");
  const Reals steps = array("op-lstm-whole-stream/in0.npz").reals();
  std::string frames;
  for (const auto frame : steps | std::views::chunk(6)) frames += fmt::format("{}\n", fmt::join(frame, ","));
  shell.write("frames.csv", frames);
  const Tensor expected = array("op-lstm-whole-stream/out0.npz").reshaped({40, 2, 4});
  const std::string carries = "--carry h/next=h --carry c/next=c";
  ASSERT_EQ(
      shell(
          "nncv run m.tflite -i frames.csv -o own.npy && nncv run m.tflite -i frames.csv -o fresh.npy --state fresh &&"
          "nncv convert m.tflite m.onnx --state carried >log && nncv run m.onnx -i frames.csv -o onnx.npy " +
          carries),
      "");
  EXPECT_TRUE(is_close(array("own.npy"), expected));
  EXPECT_TRUE(is_close(array("onnx.npy"), expected));
  EXPECT_FALSE(is_close(array("fresh.npy"), expected));
}

TEST_F(TfliteFiles, AVariableStartsAsItsSetupLeavesItAndLastsWhateverIsPicked) {
  take("running-sum");
  shell.write("x.csv", "1,2\n3,4\n5,6\n");
  EXPECT_THAT(shell("nncv run m.tflite -i x.csv"), testing::EndsWith("11,22\n14,26\n19,32\n"));
  EXPECT_THAT(shell("nncv run m.tflite -i x.csv --output y"), testing::EndsWith("19,32\n"));
  EXPECT_THAT(shell("nncv run m.tflite -i x.csv --state fresh"), testing::EndsWith("11,22\n13,24\n15,26\n"));
  EXPECT_EQ(shell.type("nncv run m.tflite -i x.csv --shard 0/2").status, 2);
}

TEST_F(TfliteFiles, ALoadedModelKeepsItsVariablesUntilItIsReset) {
  take("running-sum");
  LoadedModel model({}, shell.path("m.tflite"), {}, {});
  const auto step = [&] {
    const auto outputs =
        model.run({{"", Tensor::of<float>(DType::float32, model.model().graph.inputs[0].extents(), {1, 2})}});
    EXPECT_EQ(outputs.size(), 1);
    return outputs[0].datum.tensor().reals();
  };
  EXPECT_EQ(step(), Reals({11, 22}));
  EXPECT_EQ(step(), Reals({12, 24}));
  model.reset();
  EXPECT_EQ(step(), Reals({11, 22}));
}

TEST_F(TfliteFiles, AConversionNeverDropsStateInSilence) {
  take("running-sum");
  EXPECT_THAT(shell.type("nncv convert m.tflite m.onnx").err,
              AllOf(HasSubstr("state/sum"), HasSubstr("--state carried")));
  EXPECT_THAT(shell.type("nncv convert m.tflite n.tflite --simplify").err, HasSubstr("--state carried"));
  EXPECT_EQ(shell.type("nncv convert m.tflite m.onnx --state fresh").err, "");
  EXPECT_EQ(shell("nncv convert m.tflite n.tflite >log && cmp m.tflite n.tflite"), "");

  ASSERT_EQ(shell.type("nncv convert m.tflite m.pdmodel --state carried").status, 0);
  const Graph graph = read_model(shell.path("m.pdmodel")).graph;
  EXPECT_EQ(mapped(graph.inputs, &Value::name), (Texts{"f1x2", "state/sum"}));
  EXPECT_EQ(mapped(graph.outputs, &Value::name), (Texts{"y", "state/sum/next"}));
}

TEST_F(TfliteFiles, ASignaturePicksASubgraphAndGivesOtherNames) {
  take("two-signatures");
  EXPECT_THAT(shell("nncv run m.tflite -i number=3,-4 --format csv"), testing::EndsWith("-3,4\n"));
  EXPECT_THAT(shell("nncv run m.tflite --signature measure -i number=3,-4 --output size --format csv"),
              testing::EndsWith("\n3,4\n"));
  EXPECT_THAT(shell("nncv info m.tflite"), AllOf(HasSubstr("negate, measure"), HasSubstr("f1x2: number")));
  EXPECT_THAT(shell("nncv info m.tflite --signature other"), HasSubstr(R"(it has ["negate", "measure"])"));
  EXPECT_THAT(shell.type("nncv convert m.tflite m.onnx").err, HasSubstr("only one of the signatures"));
  ASSERT_EQ(shell.type("nncv convert m.tflite n.tflite --signature measure").status, 0);
  EXPECT_EQ(ops_of(read_model(shell.path("n.tflite")).graph), "ABS");
  EXPECT_THAT(shell("nncv info n.tflite"), HasSubstr("f1x2: number"));
  EXPECT_EQ(nncv({"info", testdata("digits.onnx"), "--signature", "a"}).status, 2);
}

TEST_F(TfliteFiles, LabelsAndPixelScalingAreUsedAndOutlastACopyAndARewrite) {
  take("labelled-colours");
  // The headers of a BMP file, and one pixel of red 50, green 250 and blue 100.
  const Tensor words = integers({14}, {58, 0, 54, 40, 1, 1, 0x180001, 0, 4, 0, 0, 0, 0, 0x32FA64}, DType::int32);
  shell.write("green.bmp", "BM" + std::string(words.bytes()));
  const std::string best = " -i green.bmp --top 1 --format csv";
  EXPECT_THAT(shell("nncv run m.tflite" + best), HasSubstr(R"("green",3)"));
  EXPECT_EQ(shell("nncv convert m.tflite copy.tflite >log && cmp m.tflite copy.tflite"), "");
  EXPECT_THAT(
      shell("nncv convert m.tflite n.tflite --batch 1 2>log && grep -q TFLITE_METADATA log && nncv run n.tflite" +
            best),
      HasSubstr(R"("green",3)"));
}

TEST_F(TfliteFiles, AnUnknownOpLoadsAndIsRefusedByName) {
  std::string bytes(map_file(shell.path("op-FlexErf/model.tflite")).view);
  shell.write("m.tflite", bytes.replace(bytes.find("FlexErf"), 7, "FlexOwn"));
  EXPECT_THAT(shell.type("nncv dump m.tflite").out, HasSubstr("FlexOwn"));
  const Outcome outcome = shell.type("nncv run m.tflite --random");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("FlexOwn"));
}

TEST_F(TfliteFiles, ADamagedByteOrAMissingEndIsRefusedOrHarmless) {
  for (const std::string name : {"control-flow", "sparse-halves", "running-sum"}) {
    const std::string whole(map_file(shell.path("op-" + name + "/model.tflite")).view);
    const auto outcome = [](std::string bytes) {
      return error_of(
          [&] { throw_errors(lower(tflite::read(Bytes::owning(std::move(bytes)), "m.tflite", {})).diagnostics); });
    };
    EXPECT_EQ(outcome(whole), "no error");
    EXPECT_THAT(outcome(whole.substr(0, whole.size() / 2)), HasSubstr("cut off"));
    int64_t refused = 0;
    for (size_t k = 0; k < whole.size(); ++k) {
      std::string damaged = whole;
      damaged[k] = static_cast<char>(~damaged[k]);
      refused += outcome(damaged) != "no error" ? 1 : 0;
    }
    EXPECT_GT(refused, std::ssize(whole) / 2);
  }
}

TEST_F(TfliteFiles, ANetworkInOnnxKeepsOnlyTheTransposeOfItsInput) {
  take("integer-network");
  ASSERT_EQ(shell.type("nncv convert m.tflite m.onnx").status, 0);
  const Graph graph = read_model(shell.path("m.onnx")).graph;
  EXPECT_EQ(std::ranges::count(graph.nodes, "Transpose", &Node::op), 1);
  EXPECT_THAT(ops_of(graph), testing::ContainsRegex("Transpose.*Conv.*Gemm"));
}

TEST_F(TfliteFiles, ACheckNamesWhatARuntimeLacks) {
  const auto blockers = [&](const std::string& name, const std::string& runtime) {
    const Outcome outcome =
        nncv({"check", shell.path("op-" + name + "/model.tflite"), "--target", "tflite-" + runtime});
    return outcome.status == 0 ? "none" : outcome.out + outcome.err;
  };
  EXPECT_EQ(blockers("integer-network", "micro"), "none");
  EXPECT_EQ(blockers("GELU", "gpu"), "none");
  EXPECT_THAT(blockers("GELU", "micro"), HasSubstr("TFLite Micro has no GELU"));
  EXPECT_THAT(blockers("hybrid-layer", "micro"), HasSubstr("of floats with integer weights"));
  EXPECT_THAT(blockers("STRIDED_SLICE", "gpu"), HasSubstr("that adds or drops axes"));
}

}  // namespace
}  // namespace nncv::test
