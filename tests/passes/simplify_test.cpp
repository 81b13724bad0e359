#include "passes/simplify.h"

#include "tests/support/core_text.h"

namespace nncv::test {
namespace {

Graph simplified(const std::string& text) { return simplify(text_graph(text)); }

TEST(Simplify, TurnsShapeArithmeticIntoAConstantAndKeepsTheBatchFree) {
  const Graph graph = simplified(R"((x: float32[N, 4, 2]) {
    shape = Shape(x)
    batch = Gather(shape, [0])
    target = Concat(batch, [-1], axis=0)
    y = Reshape(x, target)
    return y
  })");
  EXPECT_EQ(ops_of(graph), "Reshape");
  EXPECT_EQ(graph.nodes[0].inputs[1].known()->integers(), (Ints{0, 8}));
  EXPECT_EQ(graph.outputs[0].type().text(), "float32[N, 8]");
}

TEST(Simplify, DropsWhatDoesNothingAndFoldsWeights) {
  const Graph graph = simplified(R"((x: float32[N, 2]) {
    a = Identity(x)
    b = Cast(a, to=float32)
    c = Transpose(b, perm=[0, 1])
    unused = Relu(c)
    column = Transpose(float32[1, 2]{1, 2})
    y = MatMul(c, column)
    return y
  })");
  EXPECT_EQ(ops_of(graph), "MatMul");
  EXPECT_EQ(*graph.nodes[0].inputs[1].known(), floats({2, 1}, {1, 2}));
}

TEST(Simplify, KeepsWhatOnlyLooksIdle) {
  EXPECT_EQ(ops_of(simplified("(x: float32[2, 2]) { y = Transpose(x) return y }")), "Transpose");
  EXPECT_EQ(ops_of(simplified("(x: float32[3]) { y = Slice(x, [-1], [-9], [-1], [-1]) return y }")), "Slice");
}

TEST(Simplify, NeitherGrowsWeightsNorUndoesQuantization) {
  EXPECT_EQ(ops_of(simplified("(x: float32[1]) { zeros = ConstantOfShape([1000]) y = Add(x, zeros) return y }")),
            "ConstantOfShape Add");
  EXPECT_EQ(ops_of(simplified("(x: float32[2]) { w = DequantizeLinear(int8[2]{1, 2}, 0.5) y = Mul(x, w) return y }")),
            "DequantizeLinear Mul");
}

}  // namespace
}  // namespace nncv::test
