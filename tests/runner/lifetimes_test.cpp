// What the runs of one model share: a prepared graph, packed weights, plans and caches.
#include <future>

#include "converters/lower.h"
#include "inputs/decoder.h"
#include "jobs/records/batches.h"
#include "runner/cpu/runtime/weight_store.h"
#include "runner/session.h"
#include "tests/support/core_text.h"
#include "tests/support/decoder.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

TEST(Lifetimes, TheLeastRecentlyUsedPlanGoesFirst) {
  PlanCache plans;
  Ints made;
  const auto use = [&](int64_t size) { plans.plan_for({size}, [&] { return made.push_back(size), Executable(); }); };
  for (int64_t size = 1; size < 100; ++size) use(0), use(size);
  made.clear();
  for (const int64_t size : {0, 99, 1}) use(size);
  EXPECT_EQ(made, Ints{1});
}

TEST(Lifetimes, AWeightIsLaidOutOnceWhileAnyPlanHoldsIt) {
  cpu::WeightStore store;
  const Tensor weight = ramp({4});
  int fills = 0;
  const auto provide = [&](int64_t recipe) {
    return store.provide({weight, {recipe}, DType::float32, {4}}, [&](char*) { ++fills; });
  };
  {
    const Tensor first = provide(1), again = provide(1), other = provide(2);
    EXPECT_EQ(first.data<float>(), again.data<float>());
    EXPECT_NE(first.data<float>(), other.data<float>());
  }
  provide(1);
  EXPECT_EQ(fills, 3);
}

TEST(Lifetimes, ThreadsShareAModelAtAnyShapes) {
  const Graph graph = text_graph(R"((x: float32[N, 2]) {
    w = Transpose(float32[3, 2]{1, 2, 3, 4, 5, 6})  s = Shape(x)  n = Cast(s, to=float32)  a = Mul(x, n)  y = MatMul(a, w)
    return y
  })");
  Session session(graph, RunOptions{});
  const auto agrees = [&](Session own) {
    return std::ranges::all_of(iota(0, 80), [&](int64_t rows) {
      return own.run({ramp({rows, 2})})[0].tensor() == Session(graph, std::nullopt).run({ramp({rows, 2})})[0].tensor();
    });
  };
  auto first = std::async(std::launch::async, agrees, session.for_another_thread());
  auto second = std::async(std::launch::async, agrees, session.for_another_thread());
  EXPECT_TRUE(first.get());
  EXPECT_TRUE(second.get());
}

class Decoding : public testing::Test {
 protected:
  /// Runs a step, and holds all its outputs against the reference's.
  Data step(const GivenInputs& inputs) {
    const Data data = completed(inputs, {}), expected = Session(graph, std::nullopt).run(data);
    Data outputs = session.run(data, &profile);
    for (size_t k = 0; k < outputs.size(); ++k) EXPECT_TRUE(is_close(outputs[k], expected[k])) << k;
    return outputs;
  }

  Model model = onnx_model(decoder_text());
  Decoder decoder = *Decoder::of(model);
  Graph graph = lower_whole(model, decoder.input_types());
  Session session{graph, RunOptions{.tuning = Tuning::at_once}};
  Profile profile;
};

TEST_F(Decoding, ACacheGrowsPastItsRoom) {
  GivenInputs inputs(5);
  Ints tokens = {1, 4, 2};
  decoder.start(inputs, tokens);
  while (tokens.size() < 200) {
    const Data outputs = step(inputs);
    tokens.push_back(std::ssize(tokens) * 7 % 5);
    decoder.advance(inputs, tokens, outputs);
  }
  EXPECT_TRUE(std::ranges::contains(profile.entries(), "cached attention", &Profile::Entry::engine));
}

TEST_F(Decoding, AnEarlierCacheCanBeTakenUpAgain) {
  GivenInputs inputs(5);
  decoder.start(inputs, {1, 4});
  const Data fork = step(inputs);
  decoder.advance(inputs, {1, 4, 0}, fork);
  const Data unread = session.run(completed(inputs, {}));

  decoder.advance(inputs, {1, 4, 3}, fork);
  step(inputs);
  decoder.advance(inputs, {1, 4, 0}, fork);
  EXPECT_EQ(unread[1].tensor(), step(inputs)[1].tensor());
}

}  // namespace
}  // namespace nncv::test
