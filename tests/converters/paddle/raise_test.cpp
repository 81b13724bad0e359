#include "converters/model_files.h"
#include "tests/support/support.h"

namespace nncv::test {
namespace {

struct Raised {
  std::string model;
  /// The ops of each kind of program, where they matter.
  std::string pdmodel = {}, pir = {};
};

const std::vector<Raised> raised = {
    {"(float[N,2,H,W] x, float[4,2,3,3] w) => (y) { c = Conv<pads=[1,0,2,1]>(x, w)  y = Relu(c) }", "conv2d relu",
     "conv2d relu fetch"},
    {"(float[N,2,L] x, float[2,1,3] w) => (y) { y = Conv<group=2>(x, w) }",
     "unsqueeze2 unsqueeze2 depthwise_conv2d squeeze2"},
    {"(float[N,4] x, float[3,4] w) => (y) { y = Gemm<transB=1>(x, w) }", "matmul_v2", "matmul fetch"},
    {"(float[N,2,3] x) => (y) <int64[2] s = {0, -1}> { y = Reshape(x, s) }", "reshape2",
     "full_int_array reshape fetch"},
    {"(float[N,2,H,W] x) => (y) <float[4] s = {1, 1, 2, 2}> { y = Resize(x, , s) }", "nearest_interp_v2"},
    {"(float[20] x) => (y) <int64[1] s = {6}> { y = Resize<nearest_mode=\"round_prefer_ceil\">(x, , , s) }"},
    {"(float[N,5] x) => (y) <float[2] s = {1, 0.5}> { y = Resize<mode=\"linear\", "
     "coordinate_transformation_mode=\"align_corners\">(x, , s) }"},
    {"(float[N,2,5] x) => (y) <float[3] s = {1, 1, 1.7}> { y = Resize<mode=\"linear\">(x, , s) }"},
    {"(float[N,2,7,7] x) => (y) { y = MaxPool<kernel_shape=[2,2], strides=[2,2], ceil_mode=1>(x) }", "pool2d"},
    {"(float[N,5] x) => (y) <int64[1] a = {-1}, int64[1] b = {-9}, int64[1] s = {-2}> { y = Slice(x, a, b, a, s) }",
     "flip strided_slice"},
    {"(float[N,L] x) => (y) <int64[2,2] i = {0, -1, -1, 0}> { y = Gather<axis=1>(x, i) }"},
    {"(float[N,4] x) => (y) <int64[4] p = {0, 2, 0, 3}> { y = Pad<mode=\"reflect\">(x, p) }"},
    {"(float[N,1] a, float[3] b) => (y) { c = Less(a, b)  y = Where(c, a, b) }"},
    {"(float[4] x) => (y) <float[4] h = {0.5, 1.5, 2.5, -0.5}> { z = Sub(x, x)  t = Add(z, h)  y = Round(t) }"},
    // Paddle's kernels would get these wrong.
    {"(float[N,4] x) => (y) { y = LogSoftmax(x) }", "reduce_max elementwise_sub exp reduce_sum log elementwise_sub"},
    {"(int64[N,4] a, int64[4] b) => (y) { y = MatMul(a, b) }", "elementwise_mul reduce_sum"},
    {"(float16[N,4] x) => (y) <int64[1] a = {0}> { y = Unsqueeze(x, a) }", "cast unsqueeze2 cast"},
    {"(float[2,0] x) => (y) { y = Concat<axis=0>(x, x) }", "fill_constant assign"},
    {"(float[N,6] x) => (v, i) <int64[1] k = {4}> { r = Round(x)  v, i = TopK(r, k) }"},
    {"(float[N,2,H,W] x) => (y) { y = MaxPool<kernel_shape=[2,3], dilations=[2,1], pads=[1,0,0,1]>(x) }"},
    {"(float[N,2,H,W] x) => (y) { y = LpPool<kernel_shape=[2,2], strides=[2,2], auto_pad=\"SAME_LOWER\">(x) }"},
    {"(float[N,L] x) => (y) <float[2] s = {1, 1.5}> { y = Resize<mode=\"cubic\", exclude_outside=1>(x, , s) }"},
    {"(float[N,9,4] b, float[N,2,9] s) => (y) <int64 m = {3}, float o = {0.2}, float t = {0.1}> {"
     "  y = NonMaxSuppression(b, s, m, o, t) }"},
    {"(float[N,4] x) => (y) <float s = {0.25}, int8 z = {0}> { q = QuantizeLinear(x, s, z)  y = DequantizeLinear(q, s, "
     "z) }",
     "quantize_linear dequantize_linear"},
    {"(float[N,4] x) => (y) { r = RandomUniformLike<low=-2.0>(x)  n = RandomNormal<shape=[4]>()  y = Add(r, n) }"},
    {"(float[N,2] a, float[M,2] b) => (y, last, n) <int64 k = {-2}, int64 z = {0}> { s = SequenceConstruct(a, b)"
     "  t = SequenceInsert(s, b, z)  u = SequenceErase(t, k)  y = ConcatFromSequence<axis=0>(t)"
     "  last = SequenceAt(u, k)  n = SequenceLength(u) }"},
    {"(uint8[N,3] a, uint8[3] b) => (y) { y = Max(a, b) }", "cast cast elementwise_max cast"},
    {"(float[T,N,3] x, float[2,8,3] w, float[2,8,2] r) => (y, h, c) {"
     "  y, h, c = LSTM<hidden_size=2, direction=\"bidirectional\">(x, w, r) }"},
    {"(float[T,N,3] x, float[1,6,3] w, float[1,6,2] r, float[1,12] b) => (y) {"
     "  y = GRU<hidden_size=2, linear_before_reset=1, direction=\"reverse\">(x, w, r, b) }"},
    {"(bool c, float[N] x) => (y) {"
     "  y = If(c) <then_branch = a () => (float[N] t) { t = Relu(x) },"
     "             else_branch = b () => (float[N] e) { e = Neg(x) }> }",
     "conditional_block logical_not conditional_block cast select_input", "if fetch"},
    {"(float[2] a, float[2] b) => (p, q, all) <int64 n = {3}> {"
     "  p, q, all = Loop(n, , a, b) <body = swap (int64 i, bool c, float[2] u, float[2] v)"
     "    => (bool d, float[2] s, float[2] t, float[2] w) {"
     "      d = Identity(c)  s = Identity(v)  t = Identity(u)  w = Add(u, u) }> }"},
};

TEST(PaddleRaise, WritesCoarseOpsThatComputeTheSame) {
  for (const auto& [text, pdmodel, pir] : raised) {
    for (const auto& [name, ops] : {std::pair("out.pdmodel", pdmodel), std::pair("out.json", pir)}) {
      SCOPED_TRACE(text + " as " + name);
      const Scratch scratch;
      const Outcome outcome = nncv({"convert", scratch.write("in.onnx", onnx_bytes(text)), scratch.path(name)});
      ASSERT_EQ(outcome.status, 0) << outcome.err;
      EXPECT_THAT(outcome.err, Not(HasSubstr("not-verified")));
      if (ops.empty()) continue;
      EXPECT_EQ(ops_of(read_model(scratch.path(name)).graph), ops);
    }
  }
}

TEST(PaddleRaise, SkipsArithmeticOnWhatTheDataMayLeaveEmpty) {
  const Scratch scratch;
  const std::string model =
      scratch.write("in.onnx", onnx_bytes("(float[N] x, bool[N] m) => (y) { c = Compress(x, m)  y = ReduceSum(c) }"));
  ASSERT_EQ(nncv({"convert", model, scratch.path("out.pdmodel")}).status, 0);
  EXPECT_THAT(ops_of(read_model(scratch.path("out.pdmodel")).graph), HasSubstr("conditional_block"));
}

TEST(PaddleRaise, EqualOutputsComeFromOpsThatDiffer) {
  const Scratch scratch;
  const std::string model = scratch.write("in.onnx", onnx_bytes("(float[N] x) => (a, b) { a = Relu(x)  b = Relu(x) }"));
  ASSERT_EQ(nncv({"convert", model, scratch.path("out.json")}).status, 0);
  EXPECT_THAT(ops_of(read_model(scratch.path("out.json")).graph), HasSubstr("slice"));
}

TEST(PaddleRaise, AnIndexOutsideTheTableStaysAnError) {
  const Scratch scratch;
  const std::string model =
      scratch.write("in.onnx", onnx_bytes("(int64[1] i) => (y) <float[3] t = {1, 2, 3}> { y = Gather(t, i) }"));
  ASSERT_EQ(nncv({"convert", model, scratch.path("out.json")}).status, 0);
  for (const auto& [index, status] : {std::pair("[-3]", 0), {"[-4]", 1}, {"[3]", 1}})
    EXPECT_EQ(nncv({"run", scratch.path("out.json"), "-i", index}).status, status) << index;
}

TEST(PaddleRaise, ListsEveryBlockerAndWritesNothing) {
  const Scratch scratch;
  const std::string model =
      scratch.write("in.onnx", onnx_bytes("(float[2,2] x) => (a, b) { a = Det(x)  b = Bernoulli(x) }"));
  const Outcome outcome = nncv({"convert", model, scratch.path("out.pdmodel")});
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("there is no Det"), HasSubstr("there is no Bernoulli")));
  EXPECT_EQ(scratch.files(), Texts{"in.onnx"});
}

}  // namespace
}  // namespace nncv::test
