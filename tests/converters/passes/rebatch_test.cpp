#include "converters/passes/rebatch.h"

#include "converters/lower.h"
#include "converters/passes/batch_trace.h"
#include "tests/support/support.h"
#include "validators/batch.h"

namespace nncv::test {
namespace {

/// The output's type once the batch is free and has been held against single runs, or why that failed.
std::string freed(const std::string& text) {
  std::string type;
  const std::string error = error_of([&] {
    const Graph graph = lower_whole(onnx_model(text));
    const Rebatched result = free_batch(graph);
    EXPECT_EQ(verify_batch(graph, result, 0, {}), std::nullopt);
    type = result.graph.outputs[0].type().text();
  });
  return type.empty() ? error : type;
}

TEST(Rebatch, MendsWhatPinsTheBatch) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"(float[1,2,3] x) => (y) <int64[2] t = {1, 6}> { y = Reshape(x, t) }", "float32[N, 6]"},
      {"(float[1,2,3] x) => (y) <int64[2] t = {1, -1}> { y = Reshape(x, t) }", "float32[N, 6]"},
      {"(float[4,2,3] x) => (y) <int64[2] t = {4, 6}> { y = Reshape(x, t) }", "float32[N, 6]"},
      {"(float[B,2,3] x) => (y) <int64[2] t = {4, 6}> { y = Reshape(x, t) }", "float32[B, 6]"},
      {"(float[1,H,4] x) => (y) <int64[3] t = {1, -1, 2}> { y = Reshape(x, t) }", "float32[N, 2*H, 2]"},
      {"(float[1,1,2,2] x) => (y) <int64[4] s = {1, 1, 4, 4}> { y = Resize(x, , , s) }", "float32[N, 1, 4, 4]"},
      {"(float[2,1] x) => (y) <int64[2] s = {2, 3}> { y = Expand(x, s) }", "float32[N, 3]"},
      {"(float[1,2] x) => (y) <float[1,1] token = {7}> { y = Concat<axis = 1>(token, x) }", "float32[N, 3]"},
      {"(float[2,2] x) => (y) <float[2,2] rows = {1, 2, 1, 2}> { y = Mul(x, rows) }", "float32[N, 2]"},
      {"(float[1,4] x) => (y) <int64[2] s = {0, 1}, int64[2] e = {1, 3}> { y = Slice(x, s, e) }", "float32[N, 2]"},
      {"(float[1,3,2] x, float[1,2] z) => (y) <int64[3] t = {1, 1, 2}> { r = Reshape(z, t) y = Add(x, r) }",
       "float32[N, 3, 2]"},
  };
  for (const auto& [text, type] : cases) EXPECT_EQ(freed(text), type) << text;
}

TEST(Rebatch, FollowsABatchThatIsFoldedIntoAProduct) {
  EXPECT_EQ(
      freed(R"((float[1,3,4] x) => (y) <int64[3] heads = {3, 2, 2}, int64[2] rows = {3, 4}, int64[3] steps = {3, 1, 2},
      float[4,2] w = {1, 2, 3, 4, 5, 6, 7, 8}> {
    by_time = Transpose<perm = [1, 0, 2]>(x)
    split = Reshape(by_time, heads)
    attended = Softmax(split)
    flat = Reshape(attended, rows)
    projected = MatMul(flat, w)
    back = Reshape(projected, steps)
    y = Transpose<perm = [1, 0, 2]>(back)
  })"),
      "float32[N, 3, 2]");
}

TEST(Rebatch, GivesARecurrentLayerAStateForEachSample) {
  EXPECT_EQ(freed(R"((float[1,3,1] x) => (y) <float[1,1,1] w = {0.5}, float[1,1,1] h = {0.25}> {
    by_time = Transpose<perm = [1, 0, 2]>(x)
    y = RNN<hidden_size = 1>(by_time, w, w, , , h)
  })"),
            "float32[3, 1, N, 1]");
}

TEST(Rebatch, KeepsTheBatchOnItsAxisAmongOtherAxesOfOne) {
  const auto after = [](const std::string& step) {
    return freed(
        "(float[1,1,4] x) => (y) <int64[3] t = {1, 1, 4}, int64[3] free = {1, -1, 4}, int64[1] first = {0}> { "
        "by_time = Transpose<perm = [1, 0, 2]>(x) y = " +
        step + " }");
  };
  EXPECT_EQ(after("Reshape(by_time, t)"), "float32[1, N, 4]");
  EXPECT_EQ(after("Reshape(x, free)"), "float32[N, 1, 4]");
  EXPECT_EQ(after("Squeeze(by_time, first)"), "float32[N, 4]");
}

TEST(Rebatch, FixesAFreeBatchWhateverBecomesOfItsSamples) {
  const Graph graph = lower_whole(onnx_model("(float[N,3] x) => (y) { y = Softmax<axis = 0>(x) }"));
  ASSERT_TRUE(takes_batch(graph, 5));
  EXPECT_EQ(fix_batch(graph, 5).outputs[0].type().text(), "float32[5, 3]");
  EXPECT_FALSE(takes_batch(fix_batch(graph, 5), 4));
}

TEST(Rebatch, LeavesAReshapeOfWeightsAlone) {
  EXPECT_EQ(freed("(float[1,1] x) => (y) <float[2] w = {1, 2}, int64[2] t = {1, 2}> { row = Reshape(w, t) y = "
                  "MatMul(x, row) }"),
            "float32[N, 2]");
}

TEST(Rebatch, NamesTheNodeWhereSamplesMix) {
  EXPECT_THAT(freed("(float[2,3] x) => (y) { y = Softmax<axis = 0>(x) }"),
              HasSubstr("Softmax \"y\": the batch cannot be freed: it works along axis 0"));
  EXPECT_THAT(freed("(float[2,3] x) => (y) { a = Relu(x) y = ReduceSum(a) }"), HasSubstr("ReduceSum \"y\""));
  EXPECT_THAT(freed("(float[2,3] x) => (y) { t = Transpose(x) y = MatMul(x, t) }"), HasSubstr("MatMul \"y\""));
  EXPECT_THAT(freed("(float[2,3] x) => (y) <int64[2] t = {3, 2}> { y = Reshape(x, t) }"), HasSubstr("Reshape \"y\""));
}

TEST(Rebatch, VerificationCatchesWhatTheTraceCannotSee) {
  EXPECT_THAT(freed("(float[2,2] x) => (y) <float[2,2] rows = {1, 2, 3, 4}> { y = Mul(x, rows) }"),
              HasSubstr("is not that of single runs"));
  EXPECT_THAT(freed("(float[1,2] x) => (y) { n = Size(x) f = Cast<to = 1>(n) y = Div(x, f) }"),
              HasSubstr("is not that of single runs"));
}

TEST(BatchFaults, TellPinningFromMixing) {
  const auto code_of = [](const std::string& target) {
    const Diagnostics faults = batch_faults(
        lower_whole(onnx_model("(float[N,4] x) => (y) <int64[2] t = {" + target + "}> { y = Reshape(x, t) }")));
    return faults.empty() ? "" : faults[0].code.name;
  };
  EXPECT_EQ(code_of("-1, 2"), "");
  EXPECT_EQ(code_of("1, 4"), "pinned-batch");
  EXPECT_EQ(code_of("4, -1"), "mixed-samples");
}

}  // namespace
}  // namespace nncv::test
