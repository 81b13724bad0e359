// The graphs that the GPU back end is tried on, in ONNX's text syntax. Each gives y, and some give z and u too.
// Inputs are filled with noise, and those whose names start with w become weights.
#pragma once

#include <vector>

namespace nncv::test {

struct GraphText {
  const char *inputs, *nodes;
  const char* constants = "";
};

// clang-format off
inline const std::vector<GraphText> element_wise_graphs = {
    {"float[2,3,5] a, float[3,1] b", "c = Sub(b, a) d = Div(c, b) e = Max(d, a, b) y = Min(b, e)"},
    {"float[7] a, float[7] b", "c = Add(a, b) d = Sigmoid(c) e = Mul(c, d) y = Mul(e, e) z = Neg(e)"},
    {"float[8] a", "b = Neg(a) c = Tanh(b) d = Sin(c) e = Add(d, c) y = Add(e, b)"},
    {"float[9] a", "b = Neg(a) c = Cos(b) d = Neg(c) e = Cos(d) f = Neg(e) g = Cos(f) h = Neg(g) i = Cos(h) j = Neg(i) "
                   "k = Cos(j) l = Neg(k) m = Cos(l) n = Neg(m) y = Cos(n)"},
    {"float a, float[1] w", "b = Clip(a, w) y = Clip(b, , half) z = Max(a)", "float half = {0.5}"},
    {"float[2,4] a, float[4] w", "b = Abs(a) y = Pow(b, w) z = Pow(a, two) u = PRelu(a, w)", "int64 two = {2}"},
    {"float[2,3,4] a, float[3] w", "y = BatchNormalization(a, w, w, w, v)", "float[3] v = {1, 2, 3}"},
    {"float[2,5] a, float[5] b", "c = Greater(a, b) d = LessOrEqual(a, b) y = Xor(c, d) z = Where(c, a, b) u = Not(c)"},
    {"int64[6] a, int64[6] b", "c = Mul(a, big) d = Sub(c, b) e = Less(a, b) y = Where(e, d, a) z = Equal(a, b) u = Abs(d)",
     "int64 big = {-4611686018427387905}"},
    {"int32[5] a", "b = Mul(a, big) y = GreaterOrEqual(b, a) z = Cast<to = 1>(b) u = Cast<to = 3>(b)", "int32 big = {2000000001}"},
    {"bool[6] a, bool[6] b", "y = And(a, b) z = Or(a, b) u = Cast<to = 7>(a)"},
    {"float[9] a", "b = Mul(a, k) y = Cast<to = 7>(b) z = Cast<to = 9>(b) u = Cast<to = 2>(b)", "float k = {200}"},
    {"float[9] a", "b = Cast<to = 10>(a) c = Cast<to = 1>(b) y = Sub(a, c)"},
    {"float16[2,8] a, float16[8,4] w", "b = MatMul(a, w) c = Relu(b) y = Softmax(c)"},
};

inline const std::vector<GraphText> layout_graphs = {
    {"float[2,3,4,5] a", "b = Transpose<perm = [0,2,3,1]>(a) c = Flatten<axis = 2>(b) y = Neg(c) z = Unsqueeze(b, one)",
     "int64[1] one = {1}"},
    {"int64[4,9] a", "y = Slice(a, from, to, axes, steps) z, u = Split<axis = 1, num_outputs = 2>(a)",
     "int64[2] from = {-1, 1}, int64[2] to = {-9, 9}, int64[2] axes = {0, 1}, int64[2] steps = {-1, 3}"},
    {"float[2,1,3] a, float[2,4,3] w", "b = Expand(a, s) y = Concat<axis = 1>(b, w, a) z = Tile(a, s)", "int64[3] s = {2, 2, 3}"},
    {"float[2,3,4] a", "y = Pad(a, p, k) z = Pad<mode = \"reflect\">(a, p) u = Pad<mode = \"wrap\">(a, q, , last)",
     "int64[6] p = {0,1,2,1,0,3}, float k = {7}, int64[2] q = {5, 1}, int64[1] last = {-1}"},
    {"float[1,8,2,4] a", "y = DepthToSpace<blocksize = 2>(a) z = DepthToSpace<blocksize = 2, mode = \"CRD\">(a) "
                         "u = SpaceToDepth<blocksize = 2>(a)"},
    {"float[3,4,5] a, int64[2,3] i", "j = Neg(i) b = Gather<axis = 1>(a, j) y = Relu(b) z = Gather<axis = 2>(a, k)", "int64 k = {-2}"},
    {"int64[3,4] a, int32[2,7] i, float[5,9] b", "y = Gather<axis = 1>(a, i) z = GatherElements<axis = 1>(b, i)"},
    {"float[1,2,3,5] a, float[1,2,6,10] b", "c = Resize(a, , s) y = Add(c, b) z = Resize<mode = \"linear\">(a, , s) "
     "u = Resize<mode = \"cubic\", antialias = 1>(b, , t)", "float[4] s = {1,1,2,2}, float[4] t = {1,1,0.5,0.7}"},
    {"float[4,5] a", "y = Resize<coordinate_transformation_mode = \"tf_crop_and_resize\", extrapolation_value = 9.0>(a, r, , s)",
     "float[4] r = {0.2, -0.3, 1.4, 0.8}, int64[2] s = {5, 6}"},
    {"float[3,2] a, float[2,2] b", "y = ScatterND(a, rows, b) c = Transpose(b) z = ScatterElements(a, places, c)",
     "int64[2,1] rows = {-1, 0}, int64[2,2] places = {2, 0, 1, 2}"},
    {"float[2,3] c, float[2,0] a, int16[2,3] b", "y = Concat<axis = 1>(a, c) d = Neg(b) z = Cast<to = 4>(d)"},
};

inline const std::vector<GraphText> row_graphs = {
    {"float[3,50,7] a", "y = ReduceSum(a, middle) z = ReduceMax(a, ends) u = ReduceMean<keepdims = 0>(a)",
     "int64[1] middle = {1}, int64[2] ends = {2, 0}"},
    {"float[5,6] a", "y = ReduceProd(a, one) z = ReduceMin(a, one) u = ReduceLogSumExp(a, one)", "int64[1] one = {1}"},
    {"float[5,6] a", "y = ReduceL1(a) z = ReduceL2(a) b = ReduceSumSquare<noop_with_empty_axes = 1>(a) u = ReduceLogSum(b)"},
    {"float[2,8300] a", "y = ReduceMean(a) z = ReduceL2(a, one) u = ReduceLogSumExp(a, one)", "int64[1] one = {1}"},
    {"float[8192,3] a", "y = ReduceL1(a, rows) z = ReduceMin(a, rows) b = ReduceSumSquare(a, rows) c = Abs(a) d = ReduceLogSum(c) u = Mul(b, d)",
     "int64[1] rows = {0}"},
    {"float[2,9000] a, float[3000,3] b", "y = Softmax(a) z = LogSoftmax<axis = 0>(b) u = ArgMin(b)"},
    {"float[300,40] a", "b = Round(a) y = ArgMax<axis = 1>(b) z = ArgMax<select_last_index = 1>(b) u = ArgMin<axis = 1>(b)"},
    {"float[2,3,5,4] a", "y = GlobalAveragePool(a) z = GlobalMaxPool(a)"},
    {"float[2,3,70] a, float[70] w, float[3,1] b", "y = LayerNormalization(a, w, w) z = LayerNormalization<axis = 1>(a, w, b) "
                                                   "u = RMSNormalization(a, w)"},
    {"float[2,6,3,4] a, float[6] w, float[6] b", "c = InstanceNormalization(a, w, b) y = Relu(c) "
                                                 "z = GroupNormalization<num_groups = 2>(a, b, w)"},
};

inline const std::vector<GraphText> product_graphs = {
    {"float[2,3,5] a, float[5,4] w, float[4] w2, float[2,3,4] b", "c = MatMul(a, w) d = Add(w2, c) y = Add(d, b)"},
    {"float[2,1,3,5] a, float[4,5,2] b, float[2] w", "c = MatMul(a, b) d = Add(c, w) y = Relu(d)"},
    {"float[5] a, float[3,5,5] b", "y = MatMul(a, b) z = MatMul(b, a) u = MatMul(a, a)"},
    {"float[2,4,3,6] a", "q = Transpose<perm = [0,2,1,3]>(a) k = Transpose<perm = [0,2,3,1]>(a) y = MatMul(q, k)"},
    {"float[4,7] a", "b, c = Split<axis = 1, num_outputs = 2>(a) d = Transpose(c) y = MatMul(d, b) z = MatMul(b, c)"},
    {"float[5,3] a, float[4,5] w, float[3,1] w2", "y = Gemm<transA = 1, transB = 1, alpha = 2.0, beta = 0.5>(a, w, w2)"},
    {"float[1,5] a, float[5,4] b, float[4] c", "y = Gemm(a, b, c)"},
};

inline const std::vector<GraphText> window_graphs = {
    {"float[2,4,7,6] a, float[6,2,3,2] w, float[6] w2", "b = Conv<group = 2, strides = [2,1], dilations = [1,2], pads = [1,1,1,1]>(a, w, w2) y = Relu(b)"},
    {"float[1,3,6,6] a, float[3,3,3,3] w, float[3] b", "c = Conv<pads = [0,2,2,0]>(a, w, b) d = Add(c, a) y = Relu(d)"},
    {"float[2,3,9,8] a, float[5,3,2,3] w, float[5,3,1,1] w2", "y = Conv<strides = [2,3], dilations = [3,2], pads = [2,1,2,1]>(a, w) "
     "z = Conv<strides = [2,1]>(a, w2) u = Conv<pads = [3,0,3,0]>(a, w2)"},
    {"float[2,3,9] a, float[4,3,3] b, float[1,2,4,4,4] c, float[3,2,2,2,2] w", "d = Conv<pads = [1,1]>(a, b) y = HardSwish(d) z = Conv(c, w)"},
    {"float[2,5,7,9] a, float[5,1,3,3] w, float[5] w2", "b = Conv<group = 5, strides = [1,2], pads = [1,0,2,1]>(a, w, w2) y = Tanh(b)"},
    {"float[2,16,7,6] a, float[16,16,1,1] w, float[16,1,3,4] w2, float[16] w3", "b = Conv(a, w) c = Conv<group = 16, strides = [2,1], dilations = [1,2], pads = [3,2,0,3]>(b, w2, w3) "
     "y = HardSwish(c) z = MaxPool<kernel_shape = [3,2], strides = [2,2], pads = [1,1,1,0]>(b) u = AveragePool<kernel_shape = [2,2]>(b)"},
    {"float[1,3,4,5,6] a, float[3,1,2,3,2] b", "y = Conv<group = 3, dilations = [2,1,3], pads = [1,1,1,1,1,1]>(a, b)"},
    {"float[2,4,3,4] a, float[4,3,3,3] w, float[6] w2", "b = ConvTranspose<group = 2, strides = [2,2], pads = [1,1,1,1], output_padding = [1,0]>(a, w, w2) y = Relu(b)"},
    {"float[1,2,5] a, float[2,3,4] w, float[3] w2", "y = ConvTranspose<strides = [3], pads = [2,1]>(a, w, w2) z = ConvTranspose<dilations = [2], pads = [0,3]>(a, w)"},
    {"float[2,8,7,6] a", "y = MaxPool<kernel_shape = [3,3], strides = [2,2], pads = [1,1,1,1]>(a) z = AveragePool<kernel_shape = [2,3], pads = [1,1,1,1]>(a) "
                         "u = AveragePool<kernel_shape = [2,2], pads = [1,0,1,0], count_include_pad = 1>(a)"},
    {"float[1,3,6,9] a", "y = MaxPool<kernel_shape = [2,2], dilations = [2,3], pads = [0,1,1,0]>(a) "
                         "z = AveragePool<kernel_shape = [3,3], strides = [2,2], pads = [1,0,1,1], ceil_mode = 1, count_include_pad = 1>(a)"},
    {"float[2,5,6,4] a", "b = Transpose<perm = [0,3,1,2]>(a) y = MaxPool<kernel_shape = [2,2]>(b) z = AveragePool<kernel_shape = [2,2], pads = [1,0,0,0]>(b)"},
};

inline const std::vector<GraphText> recurrent_graphs = {
    {"float[4,3,2] a, float[2,20,2] w, float[2,20,5] w2, float[2,40] w3, int32[3] n, float[2,3,5] h, float[2,3,5] c, float[2,15] w4",
     "y, z, u = LSTM<direction = \"bidirectional\">(a, w, w2, w3, n, h, c, w4)"},
    {"float[3,4,2] a, float[1,4,2] w, float[1,4,1] w2", "y, z, u = LSTM<layout = 1, input_forget = 1, clip = 0.7>(a, w, w2)"},
    {"float[4,2,3] a, float[1,15,3] w, float[1,15,5] w2, float[1,30] w3", "y, z = GRU(a, w, w2, w3) "
     "u = GRU<linear_before_reset = 1, direction = \"reverse\">(a, w, w2, w3)"},
    {"float[2,4,3] a, float[1,5,3] b, float[1,5,5] c, float[2,1,5] h", "y, z = RNN<layout = 1, activations = [\"Softsign\"]>(a, b, c, , , h)"},
    {"float[3] s, float[3,4] a, float[3,3] m", "y, z = Scan<num_scan_inputs = 1, scan_input_axes = [1], scan_output_directions = [1], "
     "body = g (p, x) => (q, o) { t = MatMul(p, m) q = Add(t, x) o = Tanh(q) }>(s, a)"},
    {"float[3] s, float[4,3] a", "y, z = Loop<body = g (i, c, p) => (d, q, o) { d = Less(i, two) x = Gather(a, i) q = Mul(p, x) o = Neg(q) }>(nine, , s)",
     "int64 nine = {9}, int64 two = {2}"},
};

inline const std::vector<GraphText> attention_graphs = {
    {"float[2,3,6,8] q, float[2,1,1,6] m", "k = Transpose<perm = [0,1,3,2]>(q) a = MatMul(q, k) b = Div(a, two) c = Add(b, m) "
     "d = Softmax(c) y = MatMul(d, q)", "float two = {2}"},
    {"float[1,4,5,16] q, float[1,2,7,16] k, float[1,2,7,16] v, bool[5,7] m", "y = Attention(q, k, v, m) z = Attention<scale = 0.7>(q, k, v) "
     "u = Attention<is_causal = 1>(q, k, v)"},
    {"float[2,3,16] q, float[2,2,4,8] p", "y, z, u = Attention<q_num_heads = 2, kv_num_heads = 2>(q, q, q, , p, p)"},
};

inline const std::vector<GraphText> quantized_graphs = {
    {"float[2,3,5] a", "y = QuantizeLinear(a, s, zero) z = DequantizeLinear(y, s, zero) u = QuantizeLinear(a, k)",
     "float[3] s = {0.01, 0.02, 0.003}, int8[3] zero = {-3, 0, 100}, float k = {0.004}"},
    {"float[3,40] a", "y, z, u = DynamicQuantizeLinear(a)"},
    {"uint8[1,4,6,6] a, int8[6,4,3,3] w, uint8[4,1,3,3] w2, uint8 b", "y = ConvInteger<pads = [1,1,1,1]>(a, w, b) z = ConvInteger<group = 4>(a, w2, b, k)",
     "uint8 k = {128}"},
    {"uint8[3,4608] a, uint8[4608,5] w", "y = MatMulInteger(a, w)"},
    {"uint8[1,4,6,6] a, int8[2,4,3,3] w, int8[6,2] w2", "y = QLinearConv<strides = [2,2]>(a, s, zero, w, t, none, r, zero, bias) "
     "z = QLinearMatMul(a, s, zero, w2, t, none, r, zero)",
     "float s = {0.02}, float[2] t = {0.01, 0.03}, float r = {0.3}, uint8 zero = {120}, int8[2] none = {0, 0}, int32[2] bias = {900, -70}"},
};

inline const GraphText bert_layer = {
    "float[2,16,128] x, float[2,1,1,16] m, float[128,128] wq, float[128,128] wk, float[128,128] wv, float[128] w",
    "x0 = Mul(x, eighth) q0 = MatMul(x0, wq) q1 = Add(q0, w) q2 = Reshape(q1, heads) q = Transpose<perm = [0,2,1,3]>(q2) "
    "k0 = MatMul(x0, wk) k1 = Add(k0, w) k2 = Reshape(k1, heads) k = Transpose<perm = [0,2,3,1]>(k2) "
    "v0 = MatMul(x0, wv) v1 = Add(v0, w) v2 = Reshape(v1, heads) v = Transpose<perm = [0,2,1,3]>(v2) "
    "a0 = MatMul(q, k) a1 = Mul(a0, eighth) a2 = Add(a1, m) a = Softmax(a2) "
    "c0 = MatMul(a, v) c1 = Transpose<perm = [0,2,1,3]>(c0) c = Reshape(c1, joined) "
    "o0 = MatMul(c, wq) o1 = Add(o0, w) o = Add(o1, x0) y = LayerNormalization(o, w, w)",
    "float eighth = {0.125}, int64[4] heads = {0, 0, 2, 64}, int64[3] joined = {0, 0, 128}"};

inline const GraphText resnet = {
    "float[2,3,16,16] x, float[8,3,7,7] w0, float[8] w, float[4,8,1,1] w1, float[4,4,3,3] w2, float[8,4,1,1] w3, "
    "float[8,8,1,1] w4, float[5,8] w5, float[5] w6",
    "a = Conv<strides = [2,2], pads = [3,3,3,3]>(x, w0) b = BatchNormalization(a, w, w, w, v) c = Relu(b) "
    "d = MaxPool<kernel_shape = [3,3], strides = [2,2], pads = [1,1,1,1]>(c) e = Conv(d, w1) f = Relu(e) "
    "g = Conv<strides = [2,2], pads = [1,1,1,1]>(f, w2) h = Relu(g) i = Conv(h, w3, w) j = Conv<strides = [2,2]>(d, w4, w) "
    "k = Add(i, j) l = Relu(k) m = GlobalAveragePool(l) n = Flatten(m) y = Gemm<transB = 1>(n, w5, w6)",
    "float[8] v = {1, 2, 3, 4, 5, 6, 7, 8}"};

inline const GraphText mobilenet = {
    "float[1,4,8,8] x, float[12,4,1,1] w1, float[12] w, float[12,1,3,3] w2, float[4,12,1,1] w3, float[4] w4, float[4,3] w5",
    "a = Conv(x, w1, w) b = Clip(a, zero, six) c = Conv<group = 12, pads = [1,1,1,1]>(b, w2, w) d = Clip(c, zero, six) "
    "e = Conv(d, w3, w4) f = Add(x, e) g = ReduceMean<keepdims = 0>(f, plane) y = Gemm(g, w5)",
    "float zero = {0}, float six = {6}, int64[2] plane = {2, 3}"};

inline const GraphText bert = {
    "int64[1,6] ids, int64[1,6] mask, float[3,8] w0, float[6,8] w1, float[8] w, float[8,8] wq, float[8,8] wk, float[8,8] wv",
    "m0 = Cast<to = 1>(mask) m1 = Sub(one, m0) m = Mul(m1, half) e0 = Gather(w0, ids) e = Add(e0, w1) "
    "n0 = ReduceMean(e, last) n1 = Sub(e, n0) n2 = Pow(n1, two) n3 = ReduceMean(n2, last) n4 = Add(n3, half) n5 = Sqrt(n4) "
    "n6 = Div(n1, n5) n7 = Mul(n6, w) n = Add(n7, w) "
    "s = Shape(n) s1 = Slice(s, first, last) heads = Concat<axis = 0>(s1, split) "
    "q0 = MatMul(n, wq) q1 = Add(w, q0) q2 = Reshape(q1, heads) q = Transpose<perm = [0,2,1,3]>(q2) "
    "k0 = MatMul(n, wk) k1 = Reshape(k0, heads) k = Transpose<perm = [0,2,3,1]>(k1) "
    "a0 = MatMul(q, k) a1 = Div(a0, two) a2 = Add(a1, m) a = Softmax(a2) "
    "c0 = MatMul(a, q) c1 = Transpose<perm = [0,2,1,3]>(c0) c = Reshape(c1, s) "
    "f0 = MatMul(c, wv) f = Add(w, f0) g0 = Div(f, two) g1 = Erf(g0) g2 = Add(g1, one) g3 = Mul(f, g2) g = Mul(g3, half) "
    "o0 = MatMul(g, wv) o1 = Add(w, o0) y = Add(o1, n)",
    "float one = {1}, float two = {2}, float half = {0.5}, int64[1] first = {0}, int64[1] last = {-1}, int64[2] split = {2, 4}"};

inline const GraphText db_detector = {
    "float[1,3,8,8] x, float[4,3,3,3] w1, float[4,1,5,5] w2, float[4,4,1,1] w3, float[4] w, float[8,4,2,2] w4, float[4,1,2,2] w5",
    "a = Conv<strides = [2,2], pads = [1,1,1,1]>(x, w1, w) b = HardSwish(a) c = Conv<group = 4, strides = [2,2], pads = [2,2,2,2]>(b, w2) "
    "d = GlobalAveragePool(c) e = Conv(d, w3, w) f = HardSigmoid(e) g = Mul(c, f) h = Add(c, g) i = Resize(h, , twice) j = Add(b, i) "
    "k = Concat<axis = 1>(j, b) l = ConvTranspose<strides = [2,2]>(k, w4, w) m = Relu(l) n = ConvTranspose<strides = [2,2]>(m, w5) y = Sigmoid(n)",
    "float[4] twice = {1, 1, 2, 2}"};

inline const GraphText lenet = {
    "float[2,1,12,12] x, float[4,1,5,5] w1, float[4] w, float[64,5] w2, float[5] w3",
    "a = Conv(x, w1, w) b = MaxPool<kernel_shape = [2,2], strides = [2,2]>(a) c = Relu(b) d = Flatten(c) e = MatMul(d, w2) "
    "f = Add(e, w3) y = Softmax(f)"};
// clang-format on

}  // namespace nncv::test
