#include "runner/cuda/runtime/tuner.h"

#include "runner/cuda/runtime/trial.h"
#include "tests/runner/cuda/cards.h"

namespace nncv::test {
namespace {

using cuda::Convolution;
using cuda::Operation;

/// Inputs, outputs, the image's side, the window's and the stride, of each of ResNet-50's convolutions.
const std::vector<std::array<int64_t, 5>> resnet50_layers = {
    {3, 64, 224, 7, 2},     {64, 64, 56, 1, 1},   {64, 64, 56, 3, 1},    {64, 256, 56, 1, 1},   {256, 64, 56, 1, 1},
    {256, 128, 56, 1, 1},   {128, 128, 56, 3, 2}, {128, 512, 28, 1, 1},  {256, 512, 56, 1, 2},  {512, 128, 28, 1, 1},
    {128, 128, 28, 3, 1},   {512, 256, 28, 1, 1}, {256, 256, 28, 3, 2},  {256, 1024, 14, 1, 1}, {512, 1024, 28, 1, 2},
    {1024, 256, 14, 1, 1},  {256, 256, 14, 3, 1}, {1024, 512, 14, 1, 1}, {512, 512, 14, 3, 2},  {512, 2048, 7, 1, 1},
    {1024, 2048, 14, 1, 2}, {2048, 512, 7, 1, 1}, {512, 512, 7, 3, 1}};

Operation with_relu(const std::array<int64_t, 5>& layer, DType dtype, bool allows_tf32) {
  const auto [inputs, outputs, side, window, stride] = layer;
  const Convolution work{false,
                         {1, inputs, side, side},
                         {outputs, inputs, window, window},
                         {1, outputs, side / stride, side / stride},
                         {stride, stride},
                         {1, 1},
                         {window / 2, window / 2}};
  return {work,
          dtype,
          allows_tf32,
          {.adds_bias = true, .adds_residual = outputs > inputs && window == 1, .applies_relu = true}};
}

class CudaTuner : public OnStandIn {
 protected:
  /// Or else "a routine", which is then the last that was called.
  std::string complaint_about(const Operation& operation) {
    const auto card = device();
    cuda::Storage storage(*card);
    const auto outcome = cuda::Tuner(*card, storage).choose({{operation}});
    return outcome ? "a routine" : outcome.error();
  }

  const Operation small = with_relu({16, 16, 8, 3, 1}, DType::float32, false);
};

TEST_F(CudaTuner, FindsTensorCoresWithTheReluFusedForAllOfResNet50) {
  for (const DType dtype : {DType::float32, DType::float16}) {
    for (const auto& layer : resnet50_layers) {
      EXPECT_EQ(complaint_about(with_relu(layer, dtype, true)), "a routine");
      EXPECT_TRUE(counts().calls.back().uses_tensor_cores && counts().calls.back().applies_relu)
          << fmt::format("{} in {}", layer, dtype);
    }
  }
}

TEST_F(CudaTuner, NeverCallsTensorCoresForFloat32) {
  EXPECT_EQ(complaint_about(small), "a routine");
  EXPECT_THAT(counts().calls, testing::Each(testing::Field(&stand_in::Call::uses_tensor_cores, false)));
}

TEST_F(CudaTuner, TurnsDownARoutineThatLosesNan) {
  const auto card = device();
  cuda::Storage storage(*card);
  cuda::Trial trial(*card, storage, small);
  const auto proposals = card->propose(small);
  EXPECT_THAT(error_of([&] { trial.check(proposals[0].build()); }), HasSubstr("cuDNN gives 0 where nan is right"));
  EXPECT_EQ(error_of([&] { trial.check(proposals[1].build()); }), "no error");
  EXPECT_THAT(error_of([&] { trial.check({0, [](const cuda::Arguments&) {}}); }), HasSubstr("cuDNN gives"));
}

TEST_F(CudaTuner, TurnsDownTf32WhereFloat32WasAsked) {
  habits().always_rounds_to_tf32 = true;
  EXPECT_THAT(complaint_about(small), HasSubstr("cuDNN gives"));
  EXPECT_THAT(error_of([&] { plan_of(product_graphs[0]); }), HasSubstr("MatMul \"c\": cuBLAS gives"));
}

TEST_F(CudaTuner, PassesOnWhatCudnnSays) {
  Operation wrong = small;
  std::get<Convolution>(wrong.work).y.back() = 7;
  EXPECT_THAT(complaint_about(wrong), HasSubstr("cuDNN cannot take a graph"));

  habits().cudnn_is_broken = true;
  EXPECT_THAT(error_of([&] { plan_of(window_graphs[0]); }),
              AllOf(HasSubstr("Conv \"b\": cuDNN cannot build a plan"), HasSubstr("SUBLIBRARY_LOADING_FAILED")));
}

TEST_F(CudaTuner, CannotAllocateWhileItRecords) {
  const auto card = device();
  EXPECT_THAT(error_of([&] { card->record([&] { card->allocate(1, cuda::Lifetime::lasting); }); }),
              HasSubstr("not permitted while a graph is recorded"));
  EXPECT_NE(card->allocate(1, cuda::Lifetime::lasting), nullptr);
}

}  // namespace
}  // namespace nncv::test
