#include "converters/lower.h"
#include "graph/names.h"
#include "reference/reference.h"
#include "tests/graph/symbols.h"
#include "tests/support/core_text.h"

namespace nncv::test {
namespace {

std::string reshaped(const std::string& input, const std::string& target) {
  const Model model = text_model(fmt::format("(x: float32[{}]) {{ y = Reshape(x, [{}]) return y }}", input, target));
  const std::string found = findings(model);
  return found.starts_with("error") ? found : output_type(model) + (found.empty() ? "" : " " + found);
}

TEST(Builder, ResolvesMinusOneAndZeroExactly) {
  EXPECT_EQ(reshaped("N,16,4,4", "-1,256"), "float32[N, 256]");
  EXPECT_EQ(reshaped("N,H,6", "0,-1,3"), "float32[N, 2*H, 3]");
  EXPECT_THAT(reshaped("N,3", "-1,2"), AllOf(HasSubstr("float32[N+N//2, 2]"), HasSubstr("N must be divisible by 2")));
  EXPECT_THAT(reshaped("N,4", "1,4"), HasSubstr("N must be 1"));
  EXPECT_THAT(reshaped("2,15", "-1,4"),
              HasSubstr("has 30 elements, which leaves no whole number for the -1 in [-1, 4]"));
  EXPECT_THAT(reshaped("N,4", "-1,-1"), HasSubstr("more than one -1"));
}

TEST(Builder, FollowsSizesThroughShapeArithmetic) {
  EXPECT_EQ(output_type(text_model(
                R"((x: float32[B, S, 12]) {
    shape = Shape(x)
    s = Gather(shape, 1)
    listed = Unsqueeze(s, [0])
    twice = Mul(listed, [2])
    narrow = Cast(twice, to=int32)
    wide = Cast(narrow, to=int64)
    target = Concat([-1], wide, [2], axis=0)
    y = Reshape(x, target)
    return y
  })")),
            "float32[3*B, 2*S, 2]");
}

TEST(Builder, KeepsWhatItKnowsOfAPartlyUnknownTarget) {
  EXPECT_EQ(output_type(text_model(R"((x: float32[N, 12], a: int64[1], b: int64[1]) {
    target = Concat(a, b, [4], axis=0)
    y = Reshape(x, target)
    return y
  })")),
            "float32[?, ?, 4]");
}

TEST(Builder, ReportsEachIndependentFaultAndNoFollowOnes) {
  const std::string found = findings(text_model(R"((x: float32[2, 3], w: float32[4, 5], i: int64[2, 3]) {
    product = MatMul(x, w)
    y = Relu(product)
    z = Add(x, i)
    return y, z
  })"));
  EXPECT_EQ(found,
            "error: MatMul \"product\": [2, 3] gives 3 features, but [4, 5] expects 4 [shape-mismatch]\n"
            "  note: it reads \"x\" float32[2, 3], \"w\" float32[4, 5]\n"
            "error: Add \"z\": \"x\" is float32 and \"i\" is int64, but both must have one type [type-mismatch]");
}

TEST(Builder, RefusesAnAttributeThatNothingReads) {
  EXPECT_THAT(findings(text_model("(x: float32[2]) { y = Relu(x, slope=2) return y }")),
              HasSubstr("\"slope\" is unknown [unsupported]"));
  EXPECT_THAT(findings(onnx_model("(float[2] x) => (y) { y = Sum<slope = 2>(x, x) }")),
              HasSubstr("\"slope\" is not supported"));
}

TEST(Builder, KeepsABranchsConstraintToThatBranch) {
  const Graph graph = text_graph(R"((c: bool[], x: float32[N, 4]) {
    y = If(c)
      block then_branch() { flat = Reshape(x, [4]) return flat }
      block else_branch() { same = Neg(x) return same }
    return y
  })");
  EXPECT_TRUE(graph.constraints.empty());
  EXPECT_EQ(graph.nodes[0].subgraph("then_branch").constraints.at(0).text(), "N == 1");
  EXPECT_EQ(graph.nodes[0].captures, Values{graph.inputs[1]});
  EXPECT_FALSE(graph.outputs[0].has_shape());
}

TEST(Emitter, ReshapesByAConstantWhereItCanAndComputesSizesWhereItCannot) {
  Builder builder(reference::evaluate);
  Emitter emitter(builder, {});
  const Value x = builder.add_input("x", {DType::float32, Shape{n, h, 6}});
  EXPECT_EQ(emitter.reshape(x, {n, h * 2, 3}).shape(), (Shape{n, h * 2, 3}));
  EXPECT_EQ(emitter.reshape(x, {h * 3, 2, n}).shape(), (Shape{h * 3, 2, n}));
  const Graph graph = builder.finish({});
  EXPECT_EQ(graph.nodes[0].inputs[1].known()->integers(), (Ints{0, -1, 3}));
  EXPECT_EQ(ops_of(graph), "Reshape Shape Gather Mul Shape Gather Concat Reshape");
}

TEST(Builder, ForgetsHowAFileStoredAnAttribute) {
  Builder builder(reference::evaluate);
  Attribute axis{"axis", 0};
  axis.stored_type = 2;
  Emitter(builder, {}).emit("Softmax", {builder.add_input("x", {DType::float32, Shape{n}})}, {axis});
  EXPECT_EQ(builder.finish({}).nodes[0].attributes.at(0).stored_type, 0);
}

TEST(SymbolNames, AreIdentifiersAndRememberTheirSpelling) {
  SymbolNames names;
  EXPECT_EQ(names.stored("p2o.dim.0").text(), "p2o_dim_0");
  EXPECT_EQ(names.stored("p2o-dim-0").text(), "p2o_dim_0_1");
  EXPECT_EQ(names.unnamed("in:0", 2, false).text(), "in_0_2");
  EXPECT_EQ(names.unnamed("a", 0, true), names.unnamed("b", 0, true));
  EXPECT_EQ(names.spellings().at("p2o_dim_0"), "p2o.dim.0");
}

}  // namespace
}  // namespace nncv::test
