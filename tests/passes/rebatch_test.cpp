#include "passes/batch/rebatch.h"

#include "passes/batch/batch_trace.h"
#include "tests/support/core_text.h"
#include "validators/verify/batch.h"
#include "validators/verify/conversion.h"

namespace nncv::test {
namespace {

/// The output's type once the batch is free and has been held against single runs, or why that failed.
std::string freed(const std::string& text) {
  std::string type;
  const std::string error = error_of([&] {
    const Graph graph = text_graph(text);
    const Rebatched result = free_batch(graph);
    expect_verified(verify_batch(graph, result, {}, 0, {}, conversion_effort));
    type = result.graph.outputs[0].type().text();
  });
  return type.empty() ? error : type;
}

TEST(Rebatch, MendsWhatPinsTheBatch) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"(x: float32[1, 2, 3]) { y = Reshape(x, [1, 6]) return y }", "float32[N, 6]"},
      {"(x: float32[1, 2, 3]) { y = Reshape(x, [1, -1]) return y }", "float32[N, 6]"},
      {"(x: float32[4, 2, 3]) { y = Reshape(x, [4, 6]) return y }", "float32[N, 6]"},
      {"(x: float32[B, 2, 3]) { y = Reshape(x, [4, 6]) return y }", "float32[B, 6]"},
      {"(x: float32[1, H, 4]) { y = Reshape(x, [1, -1, 2]) return y }", "float32[N, 2*H, 2]"},
      {"(x: float32[1, 1, 2, 2]) { y = Resize(x, _, _, [1, 1, 4, 4]) return y }", "float32[N, 1, 4, 4]"},
      {"(x: float32[2, 1]) { y = Expand(x, [2, 3]) return y }", "float32[N, 3]"},
      {"(x: float32[1, 2]) { y = Concat(float32[1, 1]{7}, x, axis=1) return y }", "float32[N, 3]"},
      {"(x: float32[2, 2]) { y = Mul(x, float32[2, 2]{1, 2, 1, 2}) return y }", "float32[N, 2]"},
      {"(x: float32[1, 3]) { y = GatherND(x, int64[1, 2, 2]{0, 2, 0, 1}) return y }", "float32[N, 2]"},
      {"(x: float32[2, 2]) { f = Reshape(x, [4]) y = Gather(f, int64[2, 2]{1, 0, 3, 2}) return y }", "float32[N, 2]"},
      {"(x: float32[1, 4]) { y = Slice(x, [0, 1], [1, 3]) return y }", "float32[N, 2]"},
      {"(x: float32[1, 3, 2], z: float32[1, 2]) { r = Reshape(z, [1, 1, 2]) y = Add(x, r) return y }",
       "float32[N, 3, 2]"},
  };
  for (const auto& [text, type] : cases) EXPECT_EQ(freed(text), type) << text;
}

TEST(Rebatch, LeavesAModelItsMeaningWhereItAlreadyTakesAnyBatch) {
  EXPECT_THAT(freed("(x: float32[B, 4]) { y = Slice(x, [0], [1]) return y }"), HasSubstr("mixed-samples"));
}

TEST(Rebatch, NeedsNoRunToSeeThatAConstantDiffersBySample) {
  const Graph graph = text_graph("(x: float32[2, 2]) { y = Max(x, float32[2, 2]{-1, -2, -3, -4}) return y }");
  EXPECT_THAT(error_of([&] { free_batch(graph); }), HasSubstr("differs from sample to sample"));
}

TEST(Rebatch, FollowsABatchThatIsFoldedIntoAProduct) {
  EXPECT_EQ(freed(R"((x: float32[1, 3, 4]) {
    by_time = Transpose(x, perm=[1, 0, 2])
    split = Reshape(by_time, [3, 2, 2])
    attended = Softmax(split)
    flat = Reshape(attended, [3, 4])
    projected = MatMul(flat, float32[4, 2]{1, 2, 3, 4, 5, 6, 7, 8})
    back = Reshape(projected, [3, 1, 2])
    y = Transpose(back, perm=[1, 0, 2])
    return y
  })"),
            "float32[N, 3, 2]");
}

TEST(Rebatch, GivesARecurrentLayerAStateForEachSample) {
  EXPECT_EQ(freed(R"((x: float32[1, 3, 1]) {
    by_time = Transpose(x, perm=[1, 0, 2])
    y = RNN(by_time, float32[1, 1, 1]{0.5}, float32[1, 1, 1]{0.5}, _, _, float32[1, 1, 1]{0.25}, hidden_size=1)
    return y
  })"),
            "float32[3, 1, N, 1]");
}

TEST(Rebatch, KeepsTheBatchOnItsAxisAmongOtherAxesOfOne) {
  const auto after = [](const std::string& step) {
    return freed("(x: float32[1, 1, 4]) { by_time = Transpose(x, perm=[1, 0, 2]) y = " + step + " return y }");
  };
  EXPECT_EQ(after("Reshape(by_time, [1, 1, 4])"), "float32[1, N, 4]");
  EXPECT_EQ(after("Reshape(x, [1, -1, 4])"), "float32[N, 1, 4]");
  EXPECT_EQ(after("Squeeze(by_time, [0])"), "float32[N, 4]");
}

TEST(Rebatch, FixesAFreeBatchWhateverBecomesOfItsSamples) {
  const Graph graph = text_graph("(x: float32[N, 3]) { y = Softmax(x, axis=0) return y }");
  ASSERT_TRUE(takes_batch(graph, 5));
  EXPECT_EQ(fix_batch(graph, 5).outputs[0].type().text(), "float32[5, 3]");
  EXPECT_FALSE(takes_batch(fix_batch(graph, 5), 4));
}

TEST(Rebatch, LeavesAReshapeOfWeightsAlone) {
  EXPECT_EQ(freed("(x: float32[1, 1]) { row = Reshape(float32[2]{1, 2}, [1, 2]) y = MatMul(x, row) return y }"),
            "float32[N, 2]");
}

TEST(Rebatch, NamesTheNodeWhereSamplesMix) {
  EXPECT_THAT(freed("(x: float32[2, 3]) { y = Softmax(x, axis=0) return y }"),
              HasSubstr("Softmax \"y\": the batch cannot be freed: it works along axis 0"));
  EXPECT_THAT(freed("(x: float32[2, 3]) { a = Relu(x) y = ReduceSum(a) return y }"), HasSubstr("ReduceSum \"y\""));
  EXPECT_THAT(freed("(x: float32[2, 3]) { t = Transpose(x) y = MatMul(x, t) return y }"), HasSubstr("MatMul \"y\""));
  EXPECT_THAT(freed("(x: float32[2, 3]) { y = Reshape(x, [3, 2]) return y }"), HasSubstr("Reshape \"y\""));
}

TEST(Rebatch, VerificationCatchesWhatTheTraceCannotSee) {
  EXPECT_THAT(freed("(x: float32[2, 2], w: float32[4]) { r = Reshape(w, [2, 2]) y = Mul(x, r) return y }"),
              HasSubstr("in a single run"));
  EXPECT_THAT(freed("(x: float32[1, 2]) { n = Size(x) f = Cast(n, to=float32) y = Div(x, f) return y }"),
              HasSubstr("in a single run"));
}

TEST(BatchFaults, TellPinningFromMixing) {
  const auto code_of = [](const std::string& target) {
    const Diagnostics faults =
        batch_faults(text_graph("(x: float32[N, 4]) { y = Reshape(x, [" + target + "]) return y }"));
    return faults.empty() ? "" : faults[0].code.name;
  };
  EXPECT_EQ(code_of("-1, 2"), "");
  EXPECT_EQ(code_of("1, 4"), "pinned-batch");
  EXPECT_EQ(code_of("4, -1"), "mixed-samples");
}

}  // namespace
}  // namespace nncv::test
