#include "runner/cuda/cuda.h"

#include <glob.h>

#include <random>

#include "converters/lower.h"
#include "converters/model_files.h"
#include "jobs/prepare.h"
#include "runner/cpu/cpu.h"
#include "runner/plugin.h"
#include "runner/session.h"
#include "tests/runner/cuda/device/test_device.h"
#include "tests/runner/cuda/graphs.h"
#include "tests/support/support.h"
#include "validators/compare.h"

namespace nncv::test {
namespace {

using testing::Each;
using testing::StartsWith;
using Habits = TestDevice::Habits;

/// Null where the plug-in is not built, or NVIDIA's libraries are missing.
const cuda::Plugin* real_plugin() {
  const void* plugin = nullptr;
  error_of([&] { plugin = load_plugin("cuda", cuda::Plugin::version); });
  return static_cast<const cuda::Plugin*>(plugin);
}

std::string why_no_gpu() {
  return error_of([] { cuda::backend(0, "fp32", cpu::backend(1)); });
}

/// Floats lie between -1 and 1 in steps that halves hold too, and integers are 0, 1 or 2.
Tensor noise(const Value& value, uint32_t seed) {
  std::mt19937 engine(seed);
  Reals items(product(value.extents()));
  for (double& item : items)
    item = is_float(value.dtype()) ? (static_cast<double>(engine() % 1024) - 511.5) / 512
                                   : static_cast<double>(engine() % 3);
  return Tensor::of(value.dtype(), value.extents(), items);
}

Data noise_for(const Graph& graph, uint32_t seed) {
  return mapped(graph.inputs, [&](const Value& input) { return Datum(noise(input, ++seed * 7919)); });
}

Graph graph_of(const GraphText& text) {
  Texts outputs;
  for (const char* name : {"y", "z", "u"})
    if (const std::string nodes = fmt::format(" {}", text.nodes);
        nodes.contains(fmt::format(" {} =", name)) || nodes.contains(fmt::format(" {}, ", name)))
      outputs.emplace_back(name);
  Graph graph = lower_whole(onnx_model(
      fmt::format("({}) => ({}) <{}> {{ {} }}", text.inputs, fmt::join(outputs, ","), text.constants, text.nodes), 23));
  for (uint32_t seed = 0; const Value& input : Values(graph.inputs)) {
    if (!input.name().starts_with('w')) continue;
    const Value weight = Value::weight(input.name(), noise(input, ++seed));
    for (Node& node : graph.nodes) std::ranges::replace(node.inputs, input, weight);
    std::erase(graph.inputs, input);
  }
  return graph;
}

Session session_on(const std::shared_ptr<cuda::Device>& device, const Graph& graph,
                   std::string_view precision = "fp32") {
  return {graph, cuda::backend(device, precision, cpu::backend(1))};
}

/// What ran, without the nodes that needed no step.
Texts engines_of(Session& session, const Data& inputs) {
  Profile profile;
  session.run(inputs, &profile);
  Texts engines = mapped(profile.entries(), &Profile::Entry::engine);
  std::erase_if(engines, [](const std::string& engine) { return engine == "cuda:view" || engine == "cuda:fused"; });
  return engines;
}

/// The same in short, with "host" for a run of steps on the CPU.
std::string plan_of(const GraphText& text, const Habits& habits = {}) {
  const Graph graph = graph_of(text);
  Session session = session_on(std::make_shared<TestDevice>(habits), graph);
  Texts steps;
  for (const std::string& engine : engines_of(session, noise_for(graph, 0)))
    if (engine.starts_with("cuda:") || steps.empty() || steps.back() != "host")
      steps.push_back(engine.starts_with("cuda:") ? engine.substr(5) : "host");
  return fmt::format("{}", fmt::join(steps, " "));
}

void expect_close(const Data& got, const Data& expected, bool is_coarse = false) {
  for (size_t k = 0; k < expected.size(); ++k) EXPECT_TRUE(is_close(got[k], expected[k], is_coarse)) << "output " << k;
}

/// Runs on the test device, and on a GPU if there is one.
class Kernels : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (is_real() && why_no_gpu() != "no error") GTEST_SKIP() << why_no_gpu();
  }
  [[nodiscard]] static bool is_real() { return GetParam() == "Gpu"; }

  [[nodiscard]] static std::shared_ptr<cuda::Device> device(const Habits& habits = {}) {
    return is_real() ? real_plugin()->open(0) : std::make_shared<TestDevice>(habits, real_plugin());
  }

  // The second run is recorded and the third replayed, with a NaN among its inputs.
  static void expect_as_reference(const Graph& graph, Session session, bool is_coarse = false) {
    Session reference(graph, {.device = DeviceKind::reference});
    for (const uint32_t run : {0, 1, 2}) {
      Data inputs = noise_for(graph, 10 * run);
      if (const Tensor first = inputs[0].tensor(); run == 2 && is_float(first.dtype()))
        inputs[0] = Tensor::of(first.dtype(), first.extents(), replaced(first.reals(), first.count() / 2, NAN));
      expect_close(session.run(inputs), reference.run(inputs), is_coarse);
    }
    EXPECT_THAT(engines_of(session, noise_for(graph, 0)), Each(StartsWith("cuda:")));
  }

  static void expect_all(const std::vector<GraphText>& texts, const Habits& habits = {},
                         std::string_view precision = "fp32") {
    const auto shared = device(habits);
    for (const GraphText& text : texts) {
      SCOPED_TRACE(fmt::format("{} in {}", text.nodes, precision));
      EXPECT_EQ(error_of([&] {
                  const Graph graph = graph_of(text);
                  expect_as_reference(graph, session_on(shared, graph, precision), precision != "fp32");
                }),
                "no error");
    }
  }

  static void expect_at_every_precision(const std::vector<GraphText>& texts) {
    for (const char* precision : {"fp32", "tf32", "fp16"}) expect_all(texts, {}, precision);
    if (!is_real()) expect_all(texts, {.pools = false, .fuses = false}, "tf32");
    if (!is_real()) expect_all(texts, {.pools = false, .fuses = false});
  }
};

INSTANTIATE_TEST_SUITE_P(Cuda, Kernels, testing::Values("TestDevice", "Gpu"),
                         [](const auto& row) { return row.param; });

TEST_P(Kernels, ComputeEachFunctionAlsoOfExtremes) {
  const Tensor x = floats({15}, {-HUGE_VAL, -200, -2.5, -1, -0.3, -1e-6, 0, 1e-6, 0.5, 1, 1.5, 7, 80, HUGE_VAL, NAN});
  const auto shared = device();
  for (const char* op : {"Abs",
                         "Acos",
                         "Acosh",
                         "Asin",
                         "Asinh",
                         "Atan",
                         "Atanh",
                         "Ceil",
                         "Celu<alpha = 2.0>",
                         "Cos",
                         "Cosh",
                         "Elu",
                         "Erf",
                         "Exp",
                         "Floor",
                         "Gelu",
                         "Gelu<approximate = \"tanh\">",
                         "HardSigmoid",
                         "HardSwish",
                         "IsInf",
                         "IsInf<detect_negative = 0>",
                         "IsNaN",
                         "LeakyRelu",
                         "Log",
                         "Mish",
                         "Neg",
                         "Reciprocal",
                         "Relu",
                         "Round",
                         "Selu",
                         "Shrink<bias = 0.2>",
                         "Sigmoid",
                         "Sign",
                         "Sin",
                         "Sinh",
                         "Softplus",
                         "Softsign",
                         "Sqrt",
                         "Swish",
                         "Tan",
                         "Tanh",
                         "ThresholdedRelu",
                         "Cast<to = 6>",
                         "Cast<to = 7>"}) {
    SCOPED_TRACE(op);
    const Graph graph = lower_whole(onnx_model(fmt::format("(float[15] x) => (y) {{ y = {}(x) }}", op), 24));
    Session session = session_on(shared, graph);
    const Data expected = Session(graph, {.device = DeviceKind::reference}).run({x});
    const Tolerance tolerance = is_float(graph.outputs[0].dtype()) ? Tolerance{1e-5, 1e-6} : Tolerance{};
    const Datum got = session.run({x})[0];
    EXPECT_EQ(got.tensor().dtype(), expected[0].tensor().dtype());
    EXPECT_EQ(compare(got, expected[0], tolerance).difference, std::nullopt);
    EXPECT_EQ(engines_of(session, {x}).size(), 3);
  }
}

TEST_P(Kernels, ChainElementWiseOps) { expect_all(element_wise_graphs); }
TEST_P(Kernels, Rearrange) { expect_all(layout_graphs); }
TEST_P(Kernels, CombineRows) { expect_all(row_graphs); }
TEST_P(Kernels, Multiply) { expect_at_every_precision(product_graphs); }
TEST_P(Kernels, SlideWindows) { expect_at_every_precision(window_graphs); }
TEST_P(Kernels, Recur) { expect_at_every_precision(recurrent_graphs); }
TEST_P(Kernels, LeaveNoWorkOfUsualNetworksToTheCpu) {
  expect_at_every_precision({resnet, mobilenet, bert, db_detector, lenet});
}

TEST_P(Kernels, NameTheNodeOfABadIndexAndGoOn) {
  Session session = session_on(device(), graph_of({"float[3] x, int64[2] i", "y = Gather(x, i)"}));
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(error_of([&] { session.run({ramp({3}), integers({2}, {0, -4})}); }),
                HasSubstr("Gather \"y\": the index -4 is outside an axis of 3"));
    EXPECT_EQ(session.run({ramp({3}), integers({2}, {-1, 1})})[0].tensor(), floats({2}, {2, 1}));
  }
}

TEST_P(Kernels, RefuseALengthBeyondTheSteps) {
  Session session =
      session_on(device(), graph_of({"float[2,1,1] x, int32[1] n, float[1,1,1] w", "y = RNN(x, w, w, , n)"}));
  EXPECT_THAT(error_of([&] { session.run({ramp({2, 1, 1}), integers({1}, {3}, DType::int32)}); }),
              HasSubstr("a length is 3, but there are 2 steps"));
}

TEST_P(Kernels, SayWhenMemoryRunsOut) {
  EXPECT_THAT(error_of([] { device()->allocate(int64_t{1} << 44); }),
              AllOf(HasSubstr("too little memory"), HasSubstr("[device-failure]")));
}

/// Whole models, which are too large for the repository.
class RealModel : public testing::TestWithParam<std::pair<const char*, const char*>> {};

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
  Session session = session_on(std::make_shared<TestDevice>(Habits{}, real_plugin()), graph);
  Profile profile;
  expect_close(session.run(inputs, &profile), Session(graph, RunOptions{}).run(inputs));
  EXPECT_THAT(mapped(profile.entries(), &Profile::Entry::engine), Each(StartsWith("cuda:")));
}

TEST(CudaPlan, FusesBiasResidualAndActivation) {
  EXPECT_EQ(plan_of(resnet), "upload cudnn cudnn cudnn cudnn cudnn cudnn reduce cublas download");
  EXPECT_EQ(plan_of(mobilenet), "upload cudnn chain depthwise cudnn reduce cublas download");
  EXPECT_EQ(plan_of(bert),
            "upload upload chain gather normalize cublas cublas cublas chain softmax cublas copy cublas chain cublas "
            "download");
}

TEST(CudaPlan, TakesTheUnfusedFormWhereNoEngineFusesOrItIsFaster) {
  const GraphText& block = window_graphs[0];
  EXPECT_EQ(plan_of(block), "upload cudnn download");
  EXPECT_EQ(plan_of(block, {.fuses = false}), "upload cudnn chain download");
  EXPECT_EQ(plan_of(block, {.fused_milliseconds = 1}), "upload cudnn chain download");
}

TEST(CudaPlan, GathersTheHostsNodesIntoOneStageAndKeepsValuesOnTheDeviceAcrossIt) {
  const GraphText text = {"float[4] x",
                          "a = Neg(x) b = CumSum(a, axis) c = Exp(x) d = CumSum(c, axis) e = Flatten(d) "
                          "f = CumSum(e, axis) g = Add(b, f) y = Mul(g, c)",
                          "int64 axis = {0}"};
  EXPECT_EQ(plan_of(text), "upload chain chain download download host upload upload chain download");
  const Graph graph = graph_of(text);
  Session session = session_on(std::make_shared<TestDevice>(Habits{}), graph);
  for (const uint32_t seed : {1, 2, 3})
    expect_close(session.run(noise_for(graph, seed)),
                 Session(graph, {.device = DeviceKind::reference}).run(noise_for(graph, seed)));
}

TEST(CudaPlan, LeavesToTheHostWhatTheLibrariesDecline) {
  const Habits unwilling{.multiplies = false, .convolves = false};
  EXPECT_EQ(plan_of({"float[1,2,3] x, float[3,2,1] w", "a = Neg(x) b = Conv(a, w) y = Relu(b)"}, unwilling),
            "upload chain download host upload chain download");
  for (const GraphText& text : {resnet, bert, db_detector, recurrent_graphs[2]}) {
    const Graph graph = graph_of(text);
    const Data inputs = noise_for(graph, 0);
    expect_close(session_on(std::make_shared<TestDevice>(unwilling), graph).run(inputs),
                 Session(graph, {.device = DeviceKind::reference}).run(inputs));
  }
}

TEST(CudaPlan, KeepsALoopOfKnownLengthOnTheDeviceAndRunsAnyOthersBodyThere) {
  EXPECT_EQ(
      plan_of({"float[3] s", "y = Loop<body = g (i, c, p) => (d, q) { d = Identity(c) q = Softmax(p) }>(two, , s)",
               "int64 two = {2}"}),
      "upload softmax softmax download");
  const Graph graph = graph_of(
      {"float[3] s, int64 n", "y = Loop<body = g (i, c, p) => (d, q) { d = Identity(c) q = Add(p, s) }>(n, , s)"});
  Session session = session_on(std::make_shared<TestDevice>(Habits{}), graph);
  const Data inputs = {ramp({3}), integers({}, {4})};
  EXPECT_EQ(session.run(inputs)[0].tensor(), floats({3}, {0, 5, 10}));
  EXPECT_THAT(engines_of(session, inputs), testing::Contains("cuda:chain"));
}

TEST(CudaPlan, SendsWeightsUpOnceForAllShapesAndReplaysFromTheSecondRunOn) {
  const auto device = std::make_shared<TestDevice>(Habits{});
  Session session = session_on(device, graph_of({"float[N,64] x, float[64,64] w", "a = MatMul(x, w) y = Erf(a)"}));
  for (const int64_t batch : {1, 1, 1, 1, 2}) session.run({ramp({batch, 64})});
  EXPECT_EQ(device->counts().uploaded_bytes, (64 + 6) * 64 * 4);
  EXPECT_EQ(device->counts().downloads, 5);
  EXPECT_EQ(device->counts().replays, 3);
  EXPECT_EQ(device->counts().launches, 3 * 2);
}

TEST(CudaPlan, ReusesTheArenaAndFreesIt) {
  const auto device = std::make_shared<TestDevice>(Habits{});
  {
    Session session =
        session_on(device, graph_of({"float[1024] x", "a = Softmax(x) b = Softmax(a) c = Softmax(b) y = Softmax(c)"}));
    session.run({ramp({1024})});
    EXPECT_EQ(device->counts().bytes_in_use, 2 * 4096);
  }
  EXPECT_EQ(device->counts().bytes_in_use, 0);
}

TEST(CudaKernels, DivideExactly) {
  for (const uint32_t divisor : {1, 2, 3, 7, 49, 641, 65535, 65537, (1 << 30) - 1, 1 << 30})
    for (const uint32_t near : {divisor, 1U << 16, INT32_MAX / divisor * divisor, uint32_t{INT32_MAX}})
      for (const uint32_t number : {near - 1, near})
        EXPECT_EQ(cuda::Divisor::of(divisor).divide(number), number / divisor) << number << " / " << divisor;
}

TEST(CudaLibraries, RejectAWrongDescriptionWithoutADevice) {
  if (real_plugin() == nullptr) GTEST_SKIP() << why_no_gpu();
  cuda::ImageOp op{cuda::ImageOp::Mode::convolve,
                   DType::float32,
                   false,
                   false,
                   {1, 4, 8, 8},
                   {8, 4, 3, 3},
                   {1, 8, 6, 6},
                   {1, 1},
                   {1, 1},
                   {0, 0}};
  EXPECT_EQ(error_of([&] { real_plugin()->check_image_op(op); }), "no error");
  op.y.back() = 7;
  EXPECT_THAT(error_of([&] { real_plugin()->check_image_op(op); }), HasSubstr("cuDNN cannot take a graph"));
}

TEST(CudaFlags, NameWhatIsWrong) {
  const auto run_with = [](const Texts& flags) {
    return nncv(concat({"run", testdata("digits.onnx"), "--random"}, flags));
  };
  for (const char* name : {"gpu", "cuda:", "cuda:-1", "cuda1"})
    EXPECT_EQ(run_with({"--device", name}).status, 2) << name;
  EXPECT_EQ(run_with({"--device", "cuda", "--precision", "int8"}).status, 2);
  EXPECT_THAT(run_with({"--precision", "fp16"}).err, HasSubstr("--precision fp16 needs --device cuda"));

  const Outcome no_card = run_with({"--device", "cuda:999"});
  EXPECT_EQ(no_card.status, 3);
  EXPECT_EQ(no_card.out, "");
  EXPECT_THAT(no_card.err, testing::ContainsRegex("plug-in|NVIDIA driver|no card cuda:999"));
}

}  // namespace
}  // namespace nncv::test
