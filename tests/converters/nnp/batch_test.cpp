#include "converters/model_files.h"
#include "tests/formats/nnp/network_text.h"

namespace nncv::test {
namespace {

Model converted(const NetworkText& net, const std::string& name, const Texts& flags) {
  const Scratch scratch;
  const Outcome outcome = nncv(concat({"convert", scratch.write("in.nntxt", net.text()), scratch.path(name)}, flags));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return read_model(scratch.path(name));
}

NetworkText shaped(const std::string& function, const Ints& input, const Ints& shape) {
  return NetworkText()
      .input("x", input)
      .call(function, {"x"}, {"y"}, fmt::format("shape {{ dim: {} }}", shape))
      .output("y");
}

TEST(NnpBatch, AMinusOneSurvivesEveryWayOfSaving) {
  const std::vector<std::tuple<std::string, Ints, Ints, std::string>> cases = {
      {"Reshape", {10, 4, 6}, {10, 8, 3}, "10, 8, 3"},  {"Reshape", {10, 4, 6}, {10, 8, -1}, "10, 8, 3"},
      {"Reshape", {10, 4, 6}, {-1, 8, 3}, "10, 8, 3"},  {"Reshape", {-1, 4, 6}, {-1, 8, 3}, "N, 8, 3"},
      {"Reshape", {-1, 4, 6}, {-1, 8, -1}, "N, 8, 3"},  {"Broadcast", {10, 1, 4}, {10, 3, 4}, "10, 3, 4"},
      {"Broadcast", {-1, 1, 4}, {-1, 3, 4}, "N, 3, 4"},
  };
  for (const auto& [function, input, shape, expected] : cases) {
    const NetworkText net = shaped(function, input, shape);
    const std::string rest = expected.substr(expected.find(','));
    EXPECT_EQ(output_type(net.model()), "float32[" + expected + "]");
    EXPECT_EQ(output_type(converted(net, "out.nnp", {})), "float32[" + expected + "]");
    EXPECT_EQ(output_type(converted(net, "out.nnp", {"--batch", "dynamic"})), "float32[N" + rest + "]");
    EXPECT_EQ(output_type(converted(net, "out.nnp", {"--batch", "5"})), "float32[5" + rest + "]");
  }
}

TEST(NnpBatch, AShapeThatReadersDisagreeOnGetsAWarning) {
  const Model inferred = shaped("Reshape", {-1, 4, 6}, {-1, 6}).model();
  EXPECT_EQ(output_type(inferred), "float32[4*N, 6]");
  EXPECT_THAT(findings(inferred), HasSubstr("so it is inferred"));

  NetworkText early;
  early.input("x", {-1, 4, 6}).call("Reshape", {"x"}, {"y"}, "shape { dim: 24 }").variable("y", {-1, 24}, "Buffer");
  EXPECT_EQ(output_type(early.output("y").model()), "float32[N, 24]");
  EXPECT_THAT(findings(early.model()), HasSubstr("lacks the batch"));
}

TEST(NnpBatch, TwoInputsShareALayerAndGiveTwoOutputs) {
  for (const int64_t batch : {-1, 1}) {
    NetworkText net;
    net.input("a", {batch, 2}).input("b", {batch, 2}).parameter("w", floats({2, 1}, {1, 10}));
    net.call("Affine", {"a", "w"}, {"p"}, "base_axis: 1").call("Affine", {"b", "w"}, {"q"}, "base_axis: 1");
    const Model model = converted(net.output("q").output("p"), "out.nnp", {"--batch", "dynamic"});
    EXPECT_EQ(model.graph.weights.size(), 1);
    const Data outputs = run(model, {ramp({2, 2}), floats({2, 2}, {1, 1, 2, 2})});
    EXPECT_TRUE(is_close(outputs[0], floats({2, 1}, {11, 22})));
    EXPECT_TRUE(is_close(outputs[1], floats({2, 1}, {10, 32})));
  }
}

TEST(NnpBatch, ASliceThatHoldsTheSavedBatchIsReportedAndDropsNoSample) {
  NetworkText net(2);
  net.input("x", {-1, 3}).call("Slice", {"x"}, {"y"}, "start: [0, 1] stop: [2, 3] step: [1, 1]").output("y");
  EXPECT_THAT(findings(net.model()), AllOf(HasSubstr("Slice \"y\""), HasSubstr("[pinned-batch]")));
  for (const Model& model : {net.model(), converted(net, "out.onnx", {}), converted(net, "out.onnx", {"--dim", "N=3"}),
                             converted(net, "out.nnp", {"--batch", "dynamic"})})
    EXPECT_TRUE(is_close(run(model, {ramp({3, 3})})[0], floats({3, 2}, {1, 2, 4, 5, 7, 8})));

  NetworkText first(4);
  first.input("x", {-1, 3}).call("Slice", {"x"}, {"y"}, "start: [0, 1] stop: [1, 3] step: [1, 1]").output("y");
  EXPECT_EQ(run(first.model(), {ramp({3, 3})})[0].tensor().extents(), (Ints{1, 2}));
}

TEST(NnpBatch, AConstantThatHoldsTheSavedBatchIsReportedAndMended) {
  for (const auto& [function, arguments] : {std::pair("Add2", ""), {"Concatenate", "axis: 1"}}) {
    NetworkText net(2);
    net.input("x", {-1, 1}).call("Constant", {}, {"c"}, "val: 5 shape { dim: [2, 1] }");
    net.call(function, {"x", "c"}, {"joined"}, arguments).call("Sum", {"joined"}, {"y"}, "axes: 1").output("y");
    EXPECT_THAT(findings(net.model()), testing::ContainsRegex("N must be (1 or )?2"));
    EXPECT_TRUE(
        is_close(run(converted(net, "out.nnp", {"--batch", "dynamic"}), {ramp({3, 1})})[0], floats({3}, {5, 6, 7})));
  }
}

}  // namespace
}  // namespace nncv::test
