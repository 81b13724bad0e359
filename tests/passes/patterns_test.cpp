#include "passes/fuse/patterns.h"

#include "converters/lower.h"
#include "runner/session.h"
#include "tests/support/support.h"
#include "validators/compare.h"

namespace nncv::test {
namespace {

Graph graph_of(std::string_view nodes) {
  return lower_whole(onnx_model(fmt::format(
      R"((float[2,8] x) => (y) <float zero = {{0}}, float half = {{0.5}}, float one = {{1}}, float two = {{2}},
      float three = {{3}}, float six = {{6}}, float sixth = {{0.16666667}}, float root = {{1.4142135}},
      float rough_root = {{1.414}}, float[1,1,1] deep_six = {{6}}, int64[1] last = {{-1}}, int64[1] first = {{0}}> {{ {} }})",
      nodes)));
}

TEST(Patterns, MakeAnActivationWholeOnlyIfItIsThatFunction) {
  const std::string clip = "a = Add(x, three) g = Clip(a, zero, six) ", erf = "e = Erf(a) g = Add(one, e) ";
  const std::vector<std::pair<std::string, std::string>> rows = {
      {clip + "p = Mul(x, g) y = Div(p, six)", "HardSwish"},
      {clip + "p = Mul(sixth, g) y = Mul(p, x)", "HardSwish"},
      {"g = HardSigmoid<alpha = 0.16666667>(x) y = Mul(g, x)", "HardSwish"},
      {"a = Div(x, root) " + erf + "p = Mul(x, g) y = Mul(p, half)", "Gelu"},
      {"a = Div(x, root) " + erf + "p = Div(x, two) q = Mul(p, g) y = Mul(q, three)", "Gelu Mul"},
      {"g = HardSigmoid(x) y = Mul(g, x)", "HardSigmoid Mul"},
      {clip + "p = Mul(x, g) y = Div(six, p)", "Add Clip Mul Div"},
      {clip + "p = Mul(x, g) y = Div(p, deep_six)", "Add Clip Mul Div"},
      {clip + "p = Mul(a, g) y = Div(p, six)", "Add Clip Mul Div"},
      {"a = Div(x, rough_root) " + erf + "p = Mul(x, g) y = Mul(p, half)", "Div Erf Add Mul Mul"},
  };
  const Data inputs = {floats({2, 8}, {-HUGE_VAL, -9, -3, -2.5, -1, -0.1, 0, 0.2, 1, 2, 2.9, 3, 4, 50, HUGE_VAL, NAN})};
  for (const auto& [nodes, ops] : rows) {
    SCOPED_TRACE(nodes);
    const Graph graph = graph_of(nodes);
    EXPECT_EQ(fmt::format("{}", fmt::join(mapped(with_whole_activations(graph).nodes, &Node::op), " ")), ops);
    const Data expected = Session(graph, {.device = DeviceKind::reference}).run(inputs);
    EXPECT_EQ(compare(Session(graph, RunOptions{}).run(inputs)[0], expected[0], {1e-5, 1e-6}).difference, std::nullopt);
  }
}

TEST(Patterns, FindAStandardizationOverOneSetOfAxes) {
  const auto axes_of = [](std::string_view square, std::string_view axes) {
    const Graph graph = graph_of(fmt::format(
        "m = ReduceMean(x, last) d = Sub(x, m) s = {} v = ReduceMean(s, {}) w = Add(half, v) r = Sqrt(w) y = Div(d, r)",
        square, axes));
    const auto found = Standardization::ending_in(graph.nodes.back(), Matcher(Uses(graph)));
    return found ? fmt::format("{} {}", found->axes, found->epsilon) : "none";
  };
  EXPECT_EQ(axes_of("Pow(d, two)", "last"), "[1] 0.5");
  EXPECT_EQ(axes_of("Mul(d, d)", "last"), "[1] 0.5");
  EXPECT_EQ(axes_of("Pow(d, three)", "last"), "none");
  EXPECT_EQ(axes_of("Mul(d, x)", "last"), "none");
  EXPECT_EQ(axes_of("Mul(d, d)", "first"), "none");
}

}  // namespace
}  // namespace nncv::test
