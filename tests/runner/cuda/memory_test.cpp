#include "graph/base/context.h"
#include "runner/cuda/runtime/storage.h"
#include "tests/runner/cuda/cards.h"

namespace nncv::test {
namespace {

const GraphText any_image = {"float[1,3,H,W] x, float[8,3,3,3] w1, float[8] w, float[1,8,1,1] w2",
                             "a = Conv<pads = [1,1,1,1]>(x, w1, w) b = Relu(a) c = Conv(b, w2) y = Sigmoid(c)"};

class CudaMemory : public OnStandIn {
 protected:
  int64_t held_after(const Ints& sizes) {
    Session session = session_for(graph_of(any_image));
    for (const int64_t size : sizes) session.run({ramp({1, 3, size, size})});
    device()->wait();
    return counts().bytes_in_use;
  }
};

TEST_F(CudaMemory, IsReusedWithinARunAndFreedAfterIt) {
  {
    Session session =
        session_for(graph_of({"float[1024] x", "a = Softmax(x) b = Softmax(a) c = Softmax(b) y = Softmax(c)"}));
    session.run({ramp({1024})});
    device()->wait();
    EXPECT_EQ(counts().bytes_in_use, 2 * 4096);
  }
  EXPECT_EQ(counts().bytes_in_use, 0);
}

TEST_F(CudaMemory, OfFortyImageSizesIsThatOfTheLargestAndFewAreTimed) {
  const int64_t of_largest = held_after({79}), timings = std::exchange(counts().timings, 0);
  EXPECT_LE(held_after(iota(40, 80)), of_largest * 12 / 10);
  EXPECT_LE(counts().timings, 3 * timings);
}

TEST_F(CudaMemory, OfOtherPlansGoesWhenItIsShort) {
  // Each length has a table of its own to tile by.
  const Graph graph = graph_of({"float[N] x", "a = Tile(x, times) y = ReduceSum(a)", "int64[1] times = {10}"});
  habits().capacity = 150'000;
  Session session = session_for(graph);
  for (const int64_t length : {1000, 1001, 1002, 1003, 1000, 1000, 1002})
    expect_close(session.run({ramp({length})}), reference_outputs(graph, {ramp({length})}));
  EXPECT_THAT(error_of([&] { session.run({ramp({2000})}); }), HasSubstr("the GPU has too little memory"));
  expect_close(session.run({ramp({1001})}), reference_outputs(graph, {ramp({1001})}));
}

class Memories : public OnAnyCard {};
NNCV_ON_EACH_CARD(Memories);

TEST_P(Memories, MayMoveBetweenTwoReplays) {
  const Graph graph = graph_of(any_image);
  Session session = session_for(graph);
  for (const int64_t size : {8, 8, 8, 50, 8, 8, 50, 90, 50, 8}) {
    const Data inputs = noise_for(Graph{.inputs = {Value("x", {DType::float32, to_shape({1, 3, size, size})})}}, size);
    expect_close(session.run(inputs), reference_outputs(graph, inputs));
  }
}

TEST_P(Memories, OfResultsStayAsTheyWereWhileTheCallerKeepsThem) {
  const Graph graph = graph_of({"float[800000] x", "y = Neg(x)"});
  const ContextScope several_threads({.threads = 3});
  std::vector<Data> kept;
  {
    Session session = session_for(graph);
    for (uint32_t seed = 0; seed < 6; ++seed) kept.push_back(session.run(session.run(noise_for(graph, seed))));
  }
  for (uint32_t seed = 0; seed < 6; ++seed) EXPECT_EQ(kept[seed][0].tensor(), noise_for(graph, seed)[0].tensor());
}

TEST_P(Memories, SayWhenTheyRunOut) {
  const auto card = device();
  EXPECT_THAT(error_of([&] { cuda::Storage(*card).allocate(int64_t{1} << 44); }),
              AllOf(HasSubstr("too little memory"), HasSubstr("[device-failure]")));
}

}  // namespace
}  // namespace nncv::test
