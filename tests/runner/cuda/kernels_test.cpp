#include "converters/lower.h"
#include "tests/runner/cuda/cards.h"
#include "validators/compare.h"
#include "validators/earned.h"
#include "validators/noise.h"

namespace nncv::test {
namespace {

using testing::Each;
using testing::StartsWith;

class Kernels : public OnAnyCard {
 protected:
  // The second run is recorded and the third replayed, with a NaN among its inputs.
  void expect_as_reference(const Graph& graph, std::string_view precision, bool is_exact) {
    Session session = session_for(graph, precision);
    for (const uint32_t run : {0, 1, 2}) {
      Data inputs = noise_for(graph, 10 * run);
      if (const Tensor first = inputs[0].tensor(); run == 2 && is_float(first.dtype()) && !is_exact)
        inputs[0] = Tensor::of(first.dtype(), first.extents(), replaced(first.reals(), first.count() / 2, NAN));
      const Data got = session.run(inputs), expected = reference_outputs(graph, inputs);
      expect_close(got, expected, precision != "fp32");
      for (size_t k = 0; is_exact && k < got.size(); ++k) EXPECT_EQ(got[k].tensor(), expected[k].tensor());
    }
    EXPECT_THAT(engines_of(session, noise_for(graph, 0)), Each(StartsWith("cuda:")));
  }

  void expect_all(const std::vector<GraphText>& texts, std::string_view precision = "fp32", bool is_exact = false) {
    for (const GraphText& text : texts) {
      SCOPED_TRACE(fmt::format("{} in {}", text.nodes, precision));
      EXPECT_EQ(error_of([&] { expect_as_reference(graph_of(text), precision, is_exact); }), "no error");
    }
    EXPECT_EQ(notes, Texts{});
  }

  void expect_at_every_precision(const std::vector<GraphText>& texts) {
    for (const char* precision : {"fp32", "tf32", "fp16"}) expect_all(texts, precision);
    if (is_real()) return;
    habits().cudnn_delay = 1;
    expect_all(texts);
    habits() = {.epilogue_delay = 1};
    expect_all(texts);
  }
};
NNCV_ON_EACH_CARD(Kernels);

TEST_P(Kernels, ComputeEachFunctionAlsoOfExtremes) {
  const Tensor x = floats({15}, {-HUGE_VAL, -200, -2.5, -1, -0.3, -1e-6, 0, 1e-6, 0.5, 1, 1.5, 7, 80, HUGE_VAL, NAN});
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
    Session session = session_for(graph);
    const Data expected = reference_outputs(graph, {x});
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
TEST_P(Kernels, Attend) { expect_at_every_precision(attention_graphs); }

TEST_P(Kernels, ComputeIntegerLayersToTheBitAtEveryPrecision) {
  for (const char* precision : {"fp32", "tf32", "fp16"}) expect_all(quantized_graphs, precision, true);
}

TEST_P(Kernels, AverageTheValuesForAQueryWhoseScoresAreAllSwallowed) {
  const Graph graph = graph_of(attention_graphs[0]);
  Session session = session_for(graph, "fp16");
  Data inputs = noise_for(graph, 0);
  for (const double term : {-1e4, -1e9, -3.4028234e38}) {
    inputs[1] =
        Tensor::of(DType::float32, {2, 1, 1, 6}, Reals{term, term, term, term, term, term, 0, 0, 0, term, term, 0});
    expect_close(session.run(inputs), reference_outputs(graph, inputs), true);
  }
}

TEST_P(Kernels, LeaveNoWorkOfUsualNetworksToTheCpu) {
  expect_at_every_precision({resnet, mobilenet, bert, db_detector, lenet});
}

TEST_P(Kernels, NameTheNodeOfABadIndexAndGoOn) {
  Session session = session_for(graph_of({"float[3] x, int64[2] i", "y = Gather(x, i)"}));
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(error_of([&] { session.run({ramp({3}), integers({2}, {0, -4})}); }),
                HasSubstr("Gather \"y\": the index -4 is outside an axis of 3"));
    EXPECT_EQ(session.run({ramp({3}), integers({2}, {-1, 1})})[0].tensor(), floats({2}, {2, 1}));
  }
}

TEST_P(Kernels, RefuseALengthBeyondTheSteps) {
  Session session = session_for(graph_of({"float[2,1,1] x, int32[1] n, float[1,1,1] w", "y = RNN(x, w, w, , n)"}));
  EXPECT_THAT(error_of([&] { session.run({ramp({2, 1, 1}), integers({1}, {3}, DType::int32)}); }),
              HasSubstr("a length is 3, but there are 2 steps"));
}

TEST_P(Kernels, AttendWithinTheDefaultToleranceWhereValuesCancel) {
  const Graph graph =
      graph_of({"float[1,3,70,32] q, float[1,3,2,32] k, float[1,3,2,32] v", "y = Attention<scale = 0.001>(q, k, v)"});
  Data inputs = noise_for(graph, 0);
  Reals values = mapped(inputs[2].tensor().reals(), [](double value) { return value / 3; });
  for (size_t k = 0; k < 32; ++k) values[k + 32] = -1.001 * values[k];
  inputs[2] = Tensor::of(DType::float32, inputs[2].tensor().extents(), values);
  const Data got = session_for(graph, "fp16").run(inputs), expected = reference_outputs(graph, inputs);
  const auto difference = [&](const RunOptions& device) {
    return compare_earned(got, expected, {}, {reruns_of(graph, inputs, device)})[0].difference;
  };
  EXPECT_EQ(difference({.precision = "fp16"}), std::nullopt);
  EXPECT_NE(difference({}), std::nullopt);
}

class CudaBarriers : public OnStandIn {};

TEST_F(CudaBarriers, AreEachMissedWhenRemoved) {
  const Graph graph = graph_of({"float[2,4000] x", "y = Softmax(x)"});
  const Data inputs = noise_for(graph, 0);
  for (const int barrier : {-1, 0, 1}) {
    habits().removed_barrier = barrier;
    const bool is_right = is_close(session_for(graph).run(inputs)[0], reference_outputs(graph, inputs)[0]);
    EXPECT_EQ(is_right, barrier < 0) << "without barrier " << barrier;
  }
}

TEST(CudaKernels, DivideExactly) {
  for (const uint32_t divisor : {1, 2, 3, 7, 49, 641, 65535, 65537, (1 << 30) - 1, 1 << 30})
    for (const uint32_t near : {divisor, 1U << 16, INT32_MAX / divisor * divisor, uint32_t{INT32_MAX}})
      for (const uint32_t number : {near - 1, near})
        EXPECT_EQ(cuda::Divisor::of(divisor).divide(number), number / divisor) << number << " / " << divisor;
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
