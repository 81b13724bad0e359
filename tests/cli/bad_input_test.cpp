// Faults of the kinds that fuzzing has found; see docs/fuzzing.md.
#include "tests/support/process.h"

namespace nncv::test {
namespace {

std::string text(const std::string& graph) { return "nncv 1 graph main" + graph; }

/// The command's first word is followed by the model. What it writes goes to the scratch folder.
void expect_outcome(const Texts& command, const std::string& model, int status, const std::string& message) {
  const Scratch scratch;
  Texts arguments = inserted(command, 1, scratch.write("model", model));
  if (command[0] == "convert") arguments[2] = scratch.path(arguments[2]);
  const Outcome outcome = Process(concat(arguments, {"--max-memory", "1G"})).wait();
  EXPECT_EQ(outcome.status, status) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out + outcome.err, HasSubstr(message));
}

TEST(BadInput, AnOptionalInputMayHaveAxesWithNoName) {
  expect_outcome({"info"}, onnx_bytes("(optional(float[?, 2]) x) => (y) { y = OptionalHasElement(x) }"), 0, "[N, 2]");
}

TEST(BadInput, AStandardFunctionNeedsItsInputsTypes) {
  expect_outcome({"check"}, onnx_bytes("(x) => (y) { y = SequenceMap<body = g(a) => (b) { b = Relu(a) }>(x) }"), 1,
                 "\"x\" has no element type");
}

TEST(BadInput, ASlicesListsMustMatchEvenIfTheyAreNotKnown) {
  expect_outcome({"check"},
                 text("(x: float32[4], at: int64[1], axes: int64[0]) { y = Slice(x, at, at, axes) return y }"), 1,
                 "differ in length");
}

TEST(BadInput, AListMayBeStoredAsAScalar) {
  expect_outcome({"convert", "y.json"}, text("(x: float32[4]) { y = Slice(x, int64[]{1}, int64[]{3}) return y }"), 0,
                 "y.json");
  expect_outcome({"convert", "y.json"}, text("(x: float32[1]) { y = Expand(x, int64[]{3}) return y }"), 0, "y.json");
}

TEST(BadInput, AListOfAxesMayBeEmpty) {
  expect_outcome({"convert", "y.onnx", "--opset", "11"},
                 text("(x: float32[2]) { y = Pad(x, int64[0]{}, _, int64[0]{}) return y }"), 0, "y.onnx");
}

TEST(BadInput, ABatchOfEmptySamplesCanBeFreed) {
  expect_outcome({"convert", "y.onnx", "--batch", "dynamic"}, text("(x: float32[1, 0]) { y = Relu(x) return y }"), 0,
                 "y.onnx");
}

TEST(BadInput, TheSizesOfMissingWeightsCannotOverflow) {
  expect_outcome({"info"}, R"(network { name: "n"
    variable { name: "w" type: "Parameter" shape { dim: 4611686018427387904 } }
    variable { name: "y" type: "Buffer" }
    function { name: "f" type: "ReLU" input: "w" output: "y" } })",
                 1, "does not fit in 64 bits");
}

TEST(BadInput, APoolingsPaddingCannotBeNegative) {
  expect_outcome({"check"}, R"(network { name: "n"
    variable { name: "x" type: "Buffer" shape { dim: [1, 1, 6, 6] } }
    variable { name: "y" type: "Buffer" }
    function { name: "f" type: "AveragePooling" input: "x" output: "y" average_pooling_param {
      kernel { dim: [3, 3] } pad { dim: [-9223372036854775808, 1] } including_pad: true } } })",
                 1, "must not be negative");
}

TEST(BadInput, TheLongestAxisCanBeSliced) {
  expect_outcome({"info"}, text("(x: uint8[9223372036854775807]) { y = Slice(x, [1], [8]) return y }"), 0, "[7]");
}

TEST(BadInput, AForestsTargetsTakeNoMemoryUntilItRuns) {
  expect_outcome({"info"}, text(R"((x: float32[1, 1]) {
    y = TreeEnsembleRegressor(x, n_targets=4294967296, nodes_treeids=[0], nodes_nodeids=[0], nodes_featureids=[0],
        nodes_truenodeids=[0], nodes_falsenodeids=[0], nodes_modes=["LEAF"], nodes_values=[0.0]) return y })"),
                 0, "[1, 4294967296]");
}

TEST(BadInput, TheStridesOfAnEmptyTensorCannotOverflow) {
  expect_outcome({"run", "--random"}, text("(x: float32[0, 4611686018427387904, 6]) { y = Transpose(x) return y }"), 1,
                 "does not fit in 64 bits");
}

TEST(BadInput, ALongListOfPartsMustAddUpToo) {
  const std::string ones = fmt::format("{}", Ints(2000, 1)), message = "add up to 2000, but the axis has 4";
  const Texts parts = mapped(iota(0, 2000), [](int64_t k) { return fmt::format("y{}", k); });
  const std::string split = fmt::format("{} = Split(x, {})", fmt::join(parts, ", "), ones);
  const auto model = [](int size, const std::string& node) {
    return text(fmt::format("(x: float32[{}]) {{ {} return y0 }}", size, node));
  };
  expect_outcome({"info"}, model(2000, split), 0, "float32[1]");
  expect_outcome({"check"}, model(4, split), 1, message);
  expect_outcome({"check"}, model(4, "y0 = SplitToSequence(x, " + ones + ")"), 1, message);
}

TEST(BadInput, WhatTakesTooMuchMemoryIsNamed) {
  expect_outcome({"run", "--random"}, text("(x: float32[4294967296]) { y = Relu(x) return y }"), 3,
                 "random values of shape [4294967296] for \"x\"");
  expect_outcome({"run", "--random"}, text("(x: float32[1]) { y = Pad(x, [0, 4294967296]) return y }"), 3,
                 "Pad \"y\": a float32 tensor of shape [4294967297]");
}

TEST(BadInput, BrokenJsonIsToldInPlainWords) {
  expect_outcome({"check"}, R"({"base_code": {"magic": "pir", )", 1, "damaged: parse error at line 1");
}

}  // namespace
}  // namespace nncv::test
