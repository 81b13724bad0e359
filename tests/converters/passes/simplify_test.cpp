#include "converters/passes/simplify.h"

#include "converters/lower.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

Graph simplified(const std::string& text) { return simplify(lower_whole(onnx_model(text))); }

TEST(Simplify, TurnsShapeArithmeticIntoAConstantAndKeepsTheBatchFree) {
  const Graph graph = simplified(R"((float[N,4,2] x) => (y) <int64[1] zero = {0}, int64[1] rest = {-1}> {
    shape = Shape(x)
    batch = Gather(shape, zero)
    target = Concat<axis = 0>(batch, rest)
    y = Reshape(x, target)
  })");
  EXPECT_EQ(ops_of(graph), "Reshape");
  EXPECT_EQ(graph.nodes[0].inputs[1].known()->integers(), (Ints{0, 8}));
  EXPECT_EQ(graph.outputs[0].type().text(), "float32[N, 8]");
}

TEST(Simplify, DropsWhatDoesNothingAndFoldsWeights) {
  const Graph graph = simplified(R"((float[N,2] x) => (y) <float[1,2] w = {1, 2}> {
    a = Identity(x)
    b = Cast<to = 1>(a)
    c = Transpose<perm = [0, 1]>(b)
    unused = Relu(c)
    column = Transpose(w)
    y = MatMul(c, column)
  })");
  EXPECT_EQ(ops_of(graph), "MatMul");
  EXPECT_EQ(*graph.nodes[0].inputs[1].known(), floats({2, 1}, {1, 2}));
}

TEST(Simplify, KeepsWhatOnlyLooksIdle) {
  EXPECT_EQ(ops_of(simplified("(float[2,2] x) => (y) { y = Transpose(x) }")), "Transpose");
  EXPECT_EQ(
      ops_of(simplified(
          "(float[3] x) => (y) <int64[1] last = {-1}, int64[1] past = {-9}> { y = Slice(x, last, past, last, last) }")),
      "Slice");
}

TEST(Simplify, NeitherGrowsWeightsNorUndoesQuantization) {
  EXPECT_EQ(ops_of(simplified(
                "(float[1] x) => (y) <int64[1] size = {1000}> { zeros = ConstantOfShape(size) y = Add(x, zeros) }")),
            "ConstantOfShape Add");
  EXPECT_EQ(ops_of(simplified("(float[2] x) => (y) <int8[2] q = {1, 2}, float step = {0.5}> { w = DequantizeLinear(q, "
                              "step) y = Mul(x, w) }")),
            "DequantizeLinear Mul");
}

}  // namespace
}  // namespace nncv::test
