#include <glob.h>

#include "converters/lower.h"
#include "converters/model_files.h"
#include "inputs/decoder.h"
#include "jobs/prepare.h"
#include "jobs/records/batches.h"
#include "tests/runner/cuda/cards.h"
#include "tests/support/decoder.h"

namespace nncv::test {
namespace {

class CudaPlan : public OnStandIn {};

TEST_F(CudaPlan, FusesBiasResidualAndActivation) {
  habits().cudnn_delay = 1;  // Its engines change from version to version.
  EXPECT_EQ(plan_of(resnet),
            "upload copy unfold cublas pool cublas unfold cublas cublas unfold cublas reduce cublas download");
  EXPECT_EQ(plan_of(mobilenet), "upload copy cublas chain depthwise cublas reduce cublas download");
  EXPECT_EQ(plan_of(bert),
            "upload upload chain gather normalize cublas cublas cublas chain softmax cublas copy cublas chain cublas "
            "download");
}

TEST_F(CudaPlan, TakesWhicheverWayIsFastestAndRight) {
  const GraphText block = {"float[1,8,6,6] x, float[8,8,3,3] w, float[8] w2",
                           "a = Conv<pads = [1,1,1,1]>(x, w, w2) y = Relu(a)"};
  EXPECT_EQ(plan_of(block), "upload copy cudnn copy download");
  habits() = {.cudnn_delay = 1};
  EXPECT_EQ(plan_of(block), "upload copy unfold cublas copy download");
  habits() = {.epilogue_delay = 1};
  EXPECT_EQ(plan_of(block), "upload copy cudnn chain copy download");
  habits() = {.cudnn_delay = 1, .always_drops_nan = true};
  EXPECT_EQ(plan_of(block), "upload copy unfold cublas chain copy download");
}

TEST_F(CudaPlan, ReducesALongRowInPieces) {
  EXPECT_EQ(plan_of({"float[20000] x", "y = ReduceMean(x)"}), "upload reduce reduce reduce download");
}

TEST_F(CudaPlan, SpellsAttentionOutAndSaysSoOnACardThatCannotFuseIt) {
  habits().is_hopper = false;
  EXPECT_THAT(plan_of(attention_graphs[0], "fp16"), HasSubstr("softmax"));
  EXPECT_THAT(notes, testing::ElementsAre(HasSubstr("attention is not fused: cuDNN")));
}

TEST_F(CudaPlan, GathersTheHostsNodesIntoOneStageAndKeepsValuesOnTheDeviceAcrossIt) {
  const GraphText text = {"float[4] x",
                          "a = Neg(x) b = CumSum(a, axis) c = Exp(x) d = CumSum(c, axis) e = Flatten(d) "
                          "f = CumSum(e, axis) g = Add(b, f) y = Mul(g, c)",
                          "int64 axis = {0}"};
  EXPECT_EQ(plan_of(text), "upload chain chain download download host upload upload chain download");
  EXPECT_EQ(notes, Texts{"23% of the work stays on the CPU: CumSum"});
}

TEST_F(CudaPlan, RefusesToLeaveMostOfTheWorkToTheHost) {
  const auto complaint = [&](const GraphText& text) {
    const Graph graph = graph_of(text);
    Session session = session_for(graph);
    error_of([&] { session.run(noise_for(graph, 0)); });
    return error_of([&] { session.run(noise_for(graph, 0)); });
  };
  EXPECT_THAT(complaint({"double[4,9] x, double[9,1] w", "a = MatMul(x, w) b = Cast<to = 1>(a) y = Neg(b)"}),
              HasSubstr("91% of the work stays on the CPU: MatMul, Cast; pass --device cpu [stays-on-cpu]"));
  EXPECT_THAT(complaint({"float[2,2] x", "a = Flatten(x) y = CumSum(a, axis)", "int64 axis = {0}"}),
              HasSubstr("100% of the work"));
  EXPECT_THAT(complaint({"float[2,2] x", "y = Flatten(x)"}), HasSubstr("leaves the GPU nothing to do"));
  EXPECT_THAT(complaint({"float[4] x", "a = Cast<to = 8>(x) y = StringConcat(a, a)"}),
              HasSubstr("on the CPU: StringConcat, Cast"));
}

TEST_F(CudaPlan, KeepsALoopOnTheDevice) {
  EXPECT_EQ(
      plan_of({"float[3] s", "y = Loop<body = g (i, c, p) => (d, q) { d = Identity(c) q = Softmax(p) }>(two, , s)",
               "int64 two = {2}"}),
      "upload softmax softmax download");

  const Graph graph = graph_of(
      {"float[300] s, int64 n", "y = Loop<body = g (i, c, p) => (d, q) { d = Identity(c) q = Add(p, s) }>(n, , s)"});
  const Data inputs = {ramp({300}), integers({}, {4})};
  EXPECT_EQ(session_for(graph).run(inputs)[0].tensor(), reference_outputs(graph, inputs)[0].tensor());
  EXPECT_LT(counts().downloaded_bytes, 2 * 300 * 4);
}

TEST_F(CudaPlan, SendsWeightsUpOnceForAllShapesAndReplaysFromTheSecondRunOn) {
  Session session = session_for(graph_of({"float[N,64] x, float[64] w", "a = Add(x, w) y = Softmax(a)"}));
  for (const int64_t batch : {1, 1, 1, 1, 2}) session.run({ramp({batch, 64})});
  EXPECT_EQ(counts().uploaded_bytes, (1 + 6) * 64 * 4);
  EXPECT_EQ(counts().replays, 3);
  EXPECT_EQ(counts().launches, 3 * 2);
}

class Plans : public OnAnyCard {};
NNCV_ON_EACH_CARD(Plans);

TEST_P(Plans, AttendInOneLaunchAtHalfPrecision) {
  const std::string plan = plan_of(bert_layer, "fp16");
  EXPECT_THAT(plan, testing::ContainsRegex("cublas cublas cublas (chain )*cudnn cublas normalize"));
  EXPECT_THAT(plan, testing::Not(HasSubstr("softmax")));
}

TEST_P(Plans, KeepADecodersCacheOnTheDevice) {
  const Model model = onnx_model(decoder_text());
  const Decoder decoder = *Decoder::of(model);
  const Graph graph = lower_whole(model, decoder.input_types());
  Session session = session_for(graph);
  GivenInputs given(5), given_to_reference(5);
  Ints tokens = {1, 4, 2};
  decoder.start(given, tokens);
  decoder.start(given_to_reference, tokens);
  Data outputs, expected;
  while (tokens.size() < 40) {
    Profile profile;
    outputs = session.run(completed(given, {}), &profile);
    expected = reference_outputs(graph, completed(given_to_reference, {}));
    EXPECT_TRUE(is_close(outputs[0], expected[0]));
    Texts crossings;
    for (const Profile::Entry& step : profile.entries())
      if (step.engine.ends_with("load")) crossings.push_back(step.origin.node);
    if (tokens.size() > 4) {
      EXPECT_THAT(crossings,
                  testing::AllOf(testing::Contains("logits"),
                                 testing::Each(testing::Not(testing::ContainsRegex("past|present|keys|values")))));
    }
    tokens.push_back(std::ssize(tokens) * 7 % 5);
    decoder.advance(given, tokens, outputs);
    decoder.advance(given_to_reference, tokens, expected);
  }
  expect_close(outputs, expected);
}

/// Whole models, which are too large for the repository.
class RealModel : public OnStandIn, public testing::WithParamInterface<std::pair<const char*, const char*>> {};

INSTANTIATE_TEST_SUITE_P(
    Cuda, RealModel,
    testing::Values(std::pair("ResNet50", "~/.cache/nncv/models/resnet50-batch*.onnx"),
                    std::pair("MobileNetV2", "~/.cache/nncv/models/mobilenet_v2-batch*.onnx"),
                    std::pair("MiniLM",
                              "~/.cache/huggingface/hub/*Xenova--all-MiniLM-L6-v2/snapshots/*/onnx/model.onnx"),
                    std::pair("PpOcrV3Det", "../../shared/models/paddle/ppocrv3-det/inference.pdmodel"),
                    std::pair("LeNet", "../../shared/models/nnp/python-save-lenet/lenet_010000.nnp")),
    [](const auto& row) { return row.param.first; });

TEST_P(RealModel, LeavesNoWorkToTheCpu) {
  const std::string place = GetParam().second, pattern = place.starts_with('~') ? place : testdata(place);
  glob_t found{};
  const std::string path = glob(pattern.c_str(), GLOB_TILDE, nullptr, &found) == 0 ? found.gl_pathv[0] : "";
  globfree(&found);
  if (path.empty()) GTEST_SKIP() << "there is no " << pattern;

  const auto [graph, inputs] = prepare_run(read_model(path), {.random = true});
  Session session = session_for(graph);
  Profile profile;
  expect_close(session.run(inputs, &profile), Session(graph, RunOptions{}).run(inputs));
  EXPECT_THAT(mapped(profile.entries(), &Profile::Entry::engine), testing::Each(testing::StartsWith("cuda:")));
}

}  // namespace
}  // namespace nncv::test
