#include <numbers>

#include "tests/formats/nnp/network_text.h"

namespace nncv::test {
namespace {

Model model_of(const std::string& function, const std::string& arguments, const std::vector<Tensor>& inputs) {
  NetworkText net;
  Texts names;
  for (const Tensor& input : inputs) net.input(names.emplace_back(fmt::format("x{}", names.size())), input.extents());
  return net.call(function, names, {"y"}, arguments).output("y").model();
}

Tensor result_of(const std::string& function, const std::string& arguments, const std::vector<Tensor>& inputs) {
  return run(model_of(function, arguments, inputs), {inputs.begin(), inputs.end()})[0].tensor();
}

Tensor list(const Reals& values) { return floats({std::ssize(values)}, values); }

struct Example {
  std::string function, arguments;
  std::vector<Tensor> inputs;
  Tensor expected;
};

void expect_results(const std::vector<Example>& examples) {
  for (const auto& [function, arguments, inputs, expected] : examples)
    EXPECT_TRUE(is_close(result_of(function, arguments, inputs), expected)) << function << " " << arguments;
}

TEST(NnpLowering, ElementwiseFunctionsHaveNnablasMeaning) {
  constexpr double pi = std::numbers::pi;
  expect_results({
      {"Round", "", {list({-2.5, 0.5, 0.49999997, 1.5})}, list({-3, 1, 0, 2})},
      {"Sign", "alpha: 0.5", {list({-2, 0, 3})}, list({-1, 0.5, 1})},
      {"MulScalar", "", {list({3})}, list({0})},
      {"SoftPlus", "", {list({0})}, list({std::numbers::ln2})},
      {"CReLU", "", {list({-1, 2})}, list({0, 2, 1, 0})},
      {"HuberLoss", "delta: 1", {list({0.5, 3}), list({0, 0})}, list({0.25, 5})},
      {"ATan2", "", {list({0, 1, -1, 0, 1}), list({0, -1, -1, -2, 0})}, list({0, 0.75 * pi, -0.75 * pi, pi, pi / 2})},
      {"Mod2", "", {list({-5}), list({3})}, list({-2})},
      {"Where", "", {list({1, 0}), ramp({2, 2}), floats({2, 2}, {9, 9, 9, 9})}, floats({2, 2}, {0, 1, 9, 9})},
      {"FixedPointQuantize", "sign: true n: 3 delta: 0.5", {list({-9, -0.25, 0.7})}, list({-1.5, -0.5, 0.5})},
      {"Pow2Quantize", "sign: true with_zero: true n: 4 m: 1", {list({-9, 0.1, 0.7})}, list({-2, 0, 0.5})},
      {"Prune", "rate: 0.5", {list({3, -1, -2})}, list({3, 0, -2})},
      {"SoftmaxCrossEntropy",
       "axis: 1",
       {floats({2, 2}, {1, 1, 1, 1}), floats({2, 1}, {1, -1})},
       floats({2, 1}, {std::numbers::ln2, 0})},
  });
}

TEST(NnpLowering, LayersAndLayoutsHaveNnablasMeaning) {
  const std::string window = "kernel { dim: [1, 3] } stride { dim: [1, 2] } ";
  const Tensor row = ramp({1, 5}), one = floats({1, 1}, {1});
  expect_results({
      {"MaxPooling", window + "pad { dim: [0, 0] }", {row}, floats({1, 3}, {2, 4, 4})},
      {"AveragePooling",
       window + "pad { dim: [0, 1] } including_pad: true",
       {ramp({1, 4})},
       floats({1, 3}, {1.0 / 3, 2, 1.5})},
      {"SumPooling", window + "pad { dim: [0, 0] }", {row}, floats({1, 3}, {3, 9, 4})},
      {"BatchNormalization",
       "axes: 1 no_scale: true",
       {one, floats({1, 1}, {5}), floats({1, 1}, {3}), floats({1, 1}, {4})},
       floats({1, 1}, {4})},
      {"Sum", "", {row}, row},
      {"Max", "axes: [0, 1] only_index: true", {floats({2, 2}, {1, 2, 9, 3})}, floats({}, {2})},
      {"Slice", "start: 2147483647 stop: 2147483647 step: -2", {row}, floats({1, 3}, {4, 2, 0})},
      {"Pad", "pad_width: [3, 0] mode: 'reflect'", {list({1, 2})}, list({2, 1, 2, 1, 2})},
      {"Shift", "shifts: 2 border_mode: 'reflect'", {row}, floats({1, 5}, {1, 0, 0, 1, 2})},
      {"GatherNd", "", {ramp({2, 3}), floats({2, 2}, {0, 1, 2, 0})}, list({2, 3})},
      {"OneHot", "shape { dim: 2 }", {floats({3, 1}, {0, -1, 2})}, floats({3, 2}, {1, 0, 0, 1, 0, 0})},
      {"Unique", "flatten: true", {list({3, 1, 3})}, list({3, 1})},
      {"BoolScatter", "", {list({7, 8}), list({1, 0, 1})}, list({7, 0, 8})},
      {"BatchInv", "", {floats({1, 2, 2}, {0, 2, 4, 0})}, floats({1, 2, 2}, {0, 0.25, 0.5, 0})},
      {"BatchCholesky", "", {floats({1, 2, 2}, {4, 2, 2, 10})}, floats({1, 2, 2}, {2, 0, 1, 3})},
      {"Interpolate", "output_size: 3 mode: 'nearest' half_pixel_for_nn: true", {row}, floats({1, 3}, {0, 2, 4})},
      {"WarpByGrid",
       "mode: 'nearest' padding_mode: 'zero' align_corners: true",
       {ramp({1, 1, 1, 2}), floats({1, 1, 1, 2}, {0, 0})},
       floats({1, 1, 1, 1}, {1})},
      {"FFT", "signal_ndim: 1", {floats({4, 2}, {0, 0, 1, 0, 0, 0, 0, 0})}, floats({4, 2}, {1, 0, 0, -1, -1, 0, 0, 1})},
      {"IFFT",
       "signal_ndim: 2 normalized: true",
       {floats({2, 2, 2}, {2, 0, 0, 0, 0, 0, 0, 0})},
       floats({2, 2, 2}, {1, 0, 1, 0, 1, 0, 1, 0})},
  });
}

// With no bias and states of 1, these weights pick one gate's effect out of nnabla's formulas.
TEST(NnpLowering, GatesComeInNnablasOrder) {
  const Tensor x = floats({1, 1, 1}, {1}), state = floats({1, 1, 1, 1}, {1});
  const auto sigmoid = [](double v) { return 1 / (1 + std::exp(-v)); };
  const double cell = sigmoid(2) + (sigmoid(1) * std::tanh(3));
  const double update = sigmoid(2), candidate = std::tanh(0.5 + (sigmoid(1) * -3));
  expect_results({
      {"LSTM",
       "num_layers: 1",
       {x, state, state, floats({1, 4, 1, 2}, {1, 0, 2, 0, 3, 0, -1, 0})},
       floats({1, 1, 1}, {sigmoid(-1) * std::tanh(cell)})},
      {"GRU",
       "num_layers: 1",
       {x, state, floats({1, 3, 1, 2}, {1, 0, 2, 0, 0.5, -3})},
       floats({1, 1, 1}, {((1 - update) * candidate) + update})},
  });
}

TEST(NnpLowering, ChannelLastIsTheSameWithAxesMoved) {
  const std::string window =
      "base_axis: 1 pad { dim: [1, 0] } stride { dim: [1, 2] } dilation { dim: [1, 1] } group: 1";
  const std::string pool = "kernel { dim: [2, 2] } pad { dim: [0, 0] }";
  const Tensor images = ramp({2, 3, 4, 5});
  const std::vector<std::tuple<std::string, std::string, std::vector<Tensor>>> cases = {
      {"Convolution", window, {images, ramp({2, 3, 2, 3})}},
      {"Deconvolution", window, {images, ramp({3, 2, 2, 3})}},
      {"MaxPooling", pool, {images}},
      {"AveragePooling", pool, {images}},
      {"Unpooling", "kernel { dim: [2, 3] }", {images}},
      {"Interpolate", "output_size: [3, 7] mode: 'linear'", {images}},
  };
  const auto channel_last = [](const Tensor& tensor) { return tensor.transposed({0, 2, 3, 1}); };
  for (const auto& [function, arguments, inputs] : cases)
    EXPECT_TRUE(is_close(result_of(function, arguments + " channel_last: true", mapped(inputs, channel_last)),
                         channel_last(result_of(function, arguments, inputs))))
        << function;
}

TEST(NnpLowering, RandomFunctionsHaveTheirMeans) {
  const std::string many = " seed: 1 shape { dim: 4000 }";
  const std::vector<Example> examples = {
      {"Rand", "low: 1 high: 3" + many, {}, list({2})},
      {"Randint", "low: 1 high: 3" + many, {}, list({1.5})},
      {"Randn", "mu: 4 sigma: 0.5" + many, {}, list({4})},
      {"RandBinomial", "n: 4 p: 0.25" + many, {}, list({1})},
      {"Dropout", "p: 0.25 seed: 1", {list(Reals(4000, 1))}, list({1})},
  };
  for (const auto& [function, arguments, inputs, mean] : examples) {
    const Reals drawn = result_of(function, arguments, inputs).reals();
    EXPECT_NEAR(std::ranges::fold_left(drawn, 0.0, std::plus{}) / 4000, mean.real(), 0.05) << function;
    EXPECT_NE(std::ranges::min(drawn), std::ranges::max(drawn)) << function;
  }
}

TEST(NnpLowering, FaultsNameTheFunctionAndTheCause) {
  const Tensor images = ramp({1, 1, 2, 2});
  const std::string window = "base_axis: 1 stride { dim: [1, 1] } dilation { dim: [1, 1] } ";
  const std::vector<std::tuple<std::string, std::string, std::vector<Tensor>, std::string>> cases = {
      {"Convolution", window + "pad { dim: [0, 0] }", {images, images}, "\"group\" is absent"},
      {"Convolution", window + "group: 1", {images, images}, "\"pad\" is absent"},
      {"MaxPooling", "", {images}, "must be positive"},
      {"Pad", "pad_width: [1, 1]", {images}, "\"mode\" is missing"},
      {"Affine", "base_axis: 1", {images, ramp({3, 2})}, "gives 4 features"},
      {"Add2", "", {images, ramp({2})}, "must have rank 4"},
      {"Softmax", "axis: 1 novel: 1", {images}, "\"novel\" is not supported"},
      {"RandomShift", "", {images}, "[unsupported-op]"},
  };
  for (const auto& [function, arguments, inputs, message] : cases)
    EXPECT_THAT(findings(model_of(function, arguments, inputs)),
                AllOf(HasSubstr(function + " \"y\""), HasSubstr(message)));
}

}  // namespace
}  // namespace nncv::test
