"""The graphs of the ONNX cases, in ONNX's text syntax.

A row gives the cases' names, and a graph in which OP stands for each. Inputs are named as `drafts.py` says, or are
among GIVEN. Results whose names start with y are outputs. #2, #0.5 and #[1,2] are int64 or float32 constants.
An input whose name ends in _stored is a weight.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

GIVEN = {
    "holes": np.array([[1, np.nan, -np.inf], [np.inf, -2, np.nan]], np.float32),
    "halves": np.array([-2.5, -1.5, -0.4, 0, 0.5, 1.5, 2.6], np.float32),
    "boxes": np.array([[[0, 0, 4, 4], [0, 1, 4, 4], [5, 5, 9, 8], [6, 5, 9, 9], [1, 6, 3, 9]]], np.float32),
    "regions": np.array([[0.5, 1, 4, 3.5], [0, 0, 2, 5]], np.float32),
    "numbered_regions": np.array([[0, 1, 1, 4, 3], [0, 0, 0, 2, 5]], np.float32),
    "order": np.array([[1, 0, 2], [0, 2, 1]], np.int64),
    "places": np.array([[2], [0]], np.int64),
    "shifts": np.array([0, 1, 3, 7], np.uint8),
    "sparse": np.array([[0, 1.5], [-2, 0], [0, 0]], np.float32),
    "zero": np.array(120, np.uint8),
    "yes": np.array(True),
    "by_name": {"ash": 1.5, "oak": -2.0},
    "by_number": {1: 1.5, 3: -2.0},
}


def moments(draw: str) -> str:
    """Of so many draws that the rounded results are the same for every generator."""
    return f"""many = ConstantOfShape<value = float[1] {{0.2}}>(#[40000]) {draw} r = Cast<to = 1>(drawn)
        mean = ReduceMean(r) off = Sub(r, mean) squares = Mul(off, off) variance = ReduceMean(squares)
        deviation = Sqrt(variance) y = Round(mean) y2 = Round(deviation)"""


LIST = "list = SequenceConstruct(f2x3, f1x3, f3x3)"
JOINED = "y = ConcatFromSequence<axis = 0>(result)"
TREES = """nodes_treeids = [0,0,0,0,0,1,1,1], nodes_nodeids = [0,1,2,3,4,0,1,2], nodes_featureids = [0,1,0,0,0,2,0,0],
    nodes_modes = ["BRANCH_LEQ","BRANCH_GT","LEAF","LEAF","LEAF","BRANCH_LT","LEAF","LEAF"],
    nodes_values = [0.2,-0.3,0.0,0.0,0.0,0.1,0.0,0.0], nodes_truenodeids = [1,3,0,0,0,1,0,0],
    nodes_falsenodeids = [2,4,0,0,0,2,0,0], KIND_treeids = [0,0,0,1,1], KIND_nodeids = [2,3,4,1,2],
    KIND_ids = [0,1,2,1,0], KIND_weights = [0.5,1.25,2.0,0.3,0.9]"""
KERNEL = 'kernel_type = "RBF", kernel_params = [0.3,0.0,3.0], support_vectors = [1.0,0.5,-1.0,0.0,0.3,-2.0]'

ROWS = [
    # One element at a time
    ("Abs Asinh Atan Ceil Cos Cosh Erf Exp Floor HardSwish Identity Mish Neg Reciprocal", "y = OP(f3x5)"),
    ("Dropout Gelu Relu Selu Sigmoid Sin Sinh Softplus Softsign Tan Tanh", "y = OP(f3x5)"),
    ("Acos Asin Atanh", "y = OP(u3x5)"),
    ("Acosh Log Sqrt", "y = OP(p3x5)"),
    ("Round Sign", "y = OP(halves)"),
    ("IsInf IsNaN", "y = OP(holes)"),
    ("Celu Elu HardSigmoid LeakyRelu ThresholdedRelu", "y = OP<alpha = 0.7>(f3x5)"),
    ("Shrink", "y = OP<bias = 0.3, lambd = 0.8>(f3x5)"),
    ("Clip", "y = OP(f3x5, #-0.5, #1.0)"),
    ("Add Div Mul PRelu Sub", "y = OP(f3x5, f5)"),
    ("Max Mean Min Sum", "y = OP(f3x5, f5, f3x1)"),
    ("Pow", "y = OP(p3x5, f5)"),
    ("Mod", "n = Cast<to = 7>(w3x5) y = OP(n, #[2,-7,3,-3,5]) y2 = OP<fmod = 1>(f3x5, p5)"),
    ("Equal Greater GreaterOrEqual Less LessOrEqual", "y = OP(i4x5, i5)"),
    ("And Or Xor", "y = OP(b4x5, b5)"),
    ("Not", "y = OP(b4x5)"),
    ("BitwiseAnd BitwiseOr BitwiseXor", "y = OP(w3x5, w5)"),
    ("BitwiseNot", "y = OP(w3x5)"),
    ("BitShift", 'y = OP<direction = "LEFT">(q2x4, shifts) y2 = OP<direction = "RIGHT">(q2x4, shifts)'),
    ("Where", "y = OP(b3x5, f3x5, f5)"),
    ("Cast", "y = OP<to = 6>(f3x5)"),
    ("CastLike", "y = OP(f3x5, i1)"),
    # Reductions and ranking
    ("ReduceL1 ReduceL2 ReduceLogSumExp ReduceMax ReduceMean ReduceMin", "y = OP<keepdims = 0>(f2x3x4, #[0,-1])"),
    ("ReduceProd ReduceSum ReduceSumSquare", "y = OP(f2x3x4, #[1])"),
    ("ReduceLogSum", "y = OP(p2x3x4, #[1])"),
    ("ArgMax ArgMin", "y = OP<axis = 1, select_last_index = 1>(k4x5)"),
    ("Hardmax LogSoftmax Softmax", "y = OP<axis = 1>(f2x3x4)"),
    ("CumSum", "y = OP<exclusive = 1, reverse = 1>(f3x4, #1)"),
    ("TopK", "y, y2 = OP<axis = 0, largest = 0>(f5x3, #[2])"),
    ("Unique", "y, y2, y3, y4 = OP<sorted = 0>(i9)"),
    ("NonZero", "y = OP(i3x4)"),
    ("NonMaxSuppression", "y = OP(boxes, p1x2x5, #[3], #[0.4], #[1.3])"),
    # Layout and indexing
    ("Shape Size", "y = OP(f2x3x4)"),
    ("Reshape", "y = OP(f2x3x4, #[0,-1,2])"),
    ("Flatten", "y = OP<axis = 2>(f2x3x4)"),
    ("Squeeze Unsqueeze", "y = OP(f1x3x1, #[-1])"),
    ("Transpose", "y = OP<perm = [1,2,0]>(f2x3x4)"),
    ("Expand Tile", "y = OP(f1x3x1, #[2,1,2])"),
    ("Concat", "y = OP<axis = -1>(f2x3, f2x1)"),
    ("Split", "y, y2 = OP<axis = 1, num_outputs = 2>(f2x5)"),
    ("Slice", "y = OP(f4x5, #[1,-1], #[3,0], #[0,1], #[1,-2])"),
    ("Pad", 'y = OP<mode = "reflect">(f3x4, #[1,2,0,1]) y2 = OP(f3x4, #[0,1,2,-1], #2.5)'),
    ("CenterCropPad", "y = OP(f5x2, #[2,5])"),
    ("DepthToSpace SpaceToDepth", "y = OP<blocksize = 2>(f1x8x2x4)"),
    ("Trilu", "y = OP<upper = 0>(f3x4, #1)"),
    ("ReverseSequence", "y = OP(f4x2x2, #[3,2])"),
    ("Gather GatherElements", "y = OP<axis = 1>(f2x3, order)"),
    ("GatherND", "y = OP(f3x3x2, i4x2)"),
    ("ScatterElements", 'y = OP<axis = 1, reduction = "add">(f2x3, i2x2, f2x2)'),
    ("ScatterND", "y = OP(f3x4, places, f2x4)"),
    ("Compress", "y = OP<axis = 1>(f2x7, b7)"),
    ("OneHot", "y = OP<axis = 1>(i2x2, #3, #[-1.0,2.0])"),
    ("EyeLike", "y = OP<k = 1>(f3x4)"),
    ("Constant", "c = OP<value_floats = [1.5,-2.0]>() y = Mul(c, f2)"),
    ("ConstantOfShape", "y = OP<value = int32[1] {7}>(#[2,3])"),
    ("Range", "y = OP(#7, #-2, #-3)"),
    # Layers
    ("MatMul", "y = OP(f2x3x4, f4x2)"),
    ("Gemm", "y = OP<alpha = 0.5, beta = 2.0, transB = 1>(f3x4, f2x4, f2)"),
    ("Einsum", 'y = OP<equation = "bij,kj->bki">(f2x3x4, f2x4)'),
    ("Det", "y = OP(f2x3x3)"),
    ("Conv", "y = OP<group = 2, strides = [2,1], pads = [1,0,1,2]>(f1x4x5x4, f4x2x3x3, f4)"),
    ("ConvTranspose", "y = OP<strides = [2,2], output_padding = [1,0], pads = [1,0,0,1]>(f1x2x3x3, f2x3x2x3, f3)"),
    ("DeformConv", "y = OP(f1x2x4x4, f3x2x2x2, u1x8x3x3, f3, p1x4x3x3)"),
    ("AveragePool LpPool MaxPool", "y = OP<kernel_shape = [3,2], strides = [2,2], pads = [1,0,1,1]>(f1x2x5x5)"),
    ("GlobalAveragePool GlobalMaxPool", "y = OP(f2x3x2x4)"),
    (
        "MaxUnpool",
        "p, at = MaxPool<kernel_shape = [2], strides = [2]>(f1x2x6) y = OP<kernel_shape = [2], strides = [2]>(p, at)",
    ),
    ("MaxRoiPool", "y = OP<pooled_shape = [2,2]>(f1x2x6x6, numbered_regions)"),
    ("RoiAlign", "y = OP<output_height = 2, output_width = 3, sampling_ratio = 2>(f1x2x6x6, regions, #[0,0])"),
    ("Col2Im", "y = OP(f1x8x6, #[3,4], #[2,2])"),
    ("Resize", 'y = OP<mode = "linear">(f1x2x3x4, , , #[1,2,5,3])'),
    ("GridSample", 'y = OP<padding_mode = "border">(f1x2x3x4, u1x2x3x2)'),
    ("AffineGrid", "y = OP(f2x2x3, #[2,1,3,4])"),
    ("BatchNormalization", "y = OP<epsilon = 0.01>(f2x3x4, f3, f3_b, f3_c, p3)"),
    ("InstanceNormalization", "y = OP<epsilon = 0.01>(f2x3x4, f3, f3_b)"),
    ("GroupNormalization", "y = OP<num_groups = 2>(f2x4x3, f4, f4_b)"),
    ("LayerNormalization", "y, y2, y3 = OP<axis = 1>(f2x3x4, f3x4, f3x4_b)"),
    ("LpNormalization", "y = OP<axis = 0, p = 1>(f3x4)"),
    ("MeanVarianceNormalization", "y = OP<axes = [0,2,3]>(f2x3x2x2)"),
    ("LRN", "y = OP<size = 3, alpha = 0.1, beta = 0.6, bias = 1.5>(f1x5x2x2)"),
    ("RNN", "y, y2 = OP<hidden_size = 2>(f4x2x3, u1x2x3, u1x2x2, u1x4)"),
    ("GRU", "y, y2 = OP<hidden_size = 2, linear_before_reset = 1>(f4x2x3, u1x6x3, u1x6x2, u1x12)"),
    ("LSTM", 'y, y2, y3 = OP<hidden_size = 2, direction = "bidirectional">(f4x2x3, u2x8x3, u2x8x2, u2x16)'),
    ("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", "y = OP(f5x3, i5, p3)"),
    # Quantization
    ("QuantizeLinear", "y = OP(f3x5, #0.02, zero)"),
    ("DequantizeLinear", "y = OP(q3x5, #0.02, zero)"),
    ("DynamicQuantizeLinear", "y, y2, y3 = OP(f3x5)"),
    ("MatMulInteger", "y = OP(q3x4, q4x2, zero, zero)"),
    ("ConvInteger", "y = OP(q1x2x4x4, q3x2x2x2, zero, zero)"),
    ("QLinearMatMul", "y = OP(q3x4, #0.02, zero, q4x2, #0.03, zero, #0.17, zero)"),
    ("QLinearConv", "y = OP(q1x2x4x4, #0.02, zero, q3x2x2x2, #0.03, zero, #0.23, zero, w3)"),
    # Signals
    ("BlackmanWindow HammingWindow HannWindow", "y = OP(#9)"),
    ("DFT", "y = OP(f2x6x2, , #1)"),
    ("STFT", "y = OP<onesided = 1>(f1x12x1, #2, p4, #4)"),
    ("MelWeightMatrix", "y = OP(#4, #32, #8000, #100.0, #3800.0)"),
    # Random draws
    ("RandomNormal", moments("drawn = OP<shape = [40000], mean = -4.0, scale = 3.0>()")),
    ("RandomNormalLike", moments("drawn = OP<mean = -4.0, scale = 3.0>(many)")),
    ("RandomUniform", moments("drawn = OP<shape = [40000], low = 2.0, high = 12.0>()")),
    ("RandomUniformLike", moments("drawn = OP<low = 2.0, high = 12.0>(many)")),
    ("Bernoulli", moments("hits = OP(many) drawn = Mul(hits, #10.0)")),
    (
        "Multinomial",
        moments(
            """logits = Log(#[0.1,0.1,0.8]) row = Unsqueeze(logits, #[0])
            k = OP<sample_size = 40000>(row) drawn = Mul(k, k)"""
        ),
    ),
    # Control flow, sequences and optionals
    (
        "If",
        """no = Not(yes) y = OP<then_branch = a () => (float[3] t) { t = Neg(f3) },
        else_branch = b () => (float[3] e) { e = Exp(f3) }>(no)""",
    ),
    (
        "Loop",
        """y, y2 = OP<body = g (int64 n, bool go, float[3] v) => (bool on, float[3] next, float[3] each) {
        on = Identity(go) next = Mul(v, f3_b) each = Neg(v) }>(#4, yes, f3)""",
    ),
    (
        "Scan",
        """y, y2 = OP<num_scan_inputs = 1, body = g (float[3] v, float[3] x) => (float[3] next, float[3] each) {
        next = Add(v, x) each = Mul(v, x) }>(f3, f4x3)""",
    ),
    (
        "ConcatFromSequence SequenceAt SequenceConstruct",
        f"{LIST} y = SequenceAt(list, #-2) y2 = ConcatFromSequence<axis = 0>(list)",
    ),
    ("SequenceLength", f"{LIST} y = OP(list)"),
    ("SequenceErase", f"{LIST} result = OP(list, #1) {JOINED}"),
    ("SequenceInsert", f"{LIST} result = OP(list, f4x3, #1) {JOINED}"),
    ("SequenceEmpty", f"list = OP() result = SequenceInsert(list, f2x3) {JOINED}"),
    ("SequenceMap", f"{LIST} result = OP<body = g (float[?,3] x) => (float[?,3] z) {{ z = Neg(x) }}>(list) {JOINED}"),
    ("SplitToSequence", "list = OP<axis = 1>(f2x5, #[2,3]) y = SequenceAt(list, #1)"),
    ("Optional OptionalGetElement", "maybe = Optional(f3) y = OptionalGetElement(maybe)"),
    ("OptionalHasElement", "some = Optional(f3) none = Optional<type = float[3]>() y = OP(some) y2 = OP(none)"),
    # Text
    ("StringConcat", "y = OP(s2x3, s3)"),
    ("StringSplit", 'y, y2 = OP<delimiter = " ">(s6)'),
    ("RegexFullMatch", 'y = OP<pattern = ".*oak.*">(s8)'),
    ("StringNormalizer", 'y = OP<case_change_action = "UPPER", stopwords = ["oak"], locale = "C">(s8)'),
    (
        "TfIdfVectorizer",
        """y = OP<mode = "TF", min_gram_length = 1, max_gram_length = 2, max_skip_count = 1, ngram_counts = [0,2],
        ngram_indexes = [0,1,2,3], pool_int64s = [0,2,0,1,2,2]>(i2x9)""",
    ),
    # Classical machine learning
    ("ArrayFeatureExtractor", "y = ai.onnx.ml.OP(f2x4, #[3,1])"),
    ("Binarizer", "y = ai.onnx.ml.OP<threshold = 0.5>(f3x4)"),
    ("CategoryMapper", 'y = ai.onnx.ml.OP<cats_strings = ["ash","oak"], cats_int64s = [4,7], default_int64 = -3>(s8)'),
    ("LabelEncoder", 'y = ai.onnx.ml.OP<keys_int64s = [0,2], values_strings = ["a","c"], default_string = "?">(i8)'),
    ("OneHotEncoder", "y = ai.onnx.ml.OP<cats_int64s = [2,0]>(i6)"),
    ("FeatureVectorizer", "y = ai.onnx.ml.OP<inputdimensions = [3,2]>(f2x3, f2x2)"),
    ("Imputer", "y = ai.onnx.ml.OP<imputed_value_floats = [5.0,6.0], replaced_value_float = 0.0>(sparse)"),
    ("Normalizer", 'y = ai.onnx.ml.OP<norm = "L2">(f3x4)'),
    ("Scaler", "y = ai.onnx.ml.OP<offset = [1.0,-2.0], scale = [0.5,3.0]>(f3x2)"),
    ("CastMap", 'y = ai.onnx.ml.OP<map_form = "SPARSE", max_map = 5>(by_number)'),
    ("DictVectorizer", 'y = ai.onnx.ml.OP<string_vocabulary = ["oak","elm","ash"]>(by_name)'),
    ("ZipMap", "y = ai.onnx.ml.OP<classlabels_int64s = [4,7,9]>(f2x3)"),
    (
        "LinearRegressor",
        "y = ai.onnx.ml.OP<targets = 2, coefficients = [1.0,-2.0,0.5,3.0], intercepts = [0.1,0.2]>(f5x2)",
    ),
    (
        "LinearClassifier",
        """y, y2 = ai.onnx.ml.OP<classlabels_ints = [4,7,9], coefficients = [1.0,-2.0,0.5,3.0,-1.0,0.0],
        intercepts = [0.1,0.2,0.3], post_transform = "SOFTMAX">(f5x2)""",
    ),
    ("SVMRegressor", f"y = ai.onnx.ml.OP<{KERNEL}, n_supports = 3, coefficients = [1.0,-0.5,2.0], rho = [0.2]>(f5x2)"),
    (
        "SVMClassifier",
        f"""y, y2 = ai.onnx.ml.OP<{KERNEL}, classlabels_ints = [4,7,9], vectors_per_class = [1,1,1],
        coefficients = [1.0,-0.5,-2.0,0.7,1.5,-1.0], rho = [0.2,-0.1,0.05]>(f5x2)""",
    ),
    (
        "TreeEnsemble",
        """y = ai.onnx.ml.OP<n_targets = 2, tree_roots = [0], nodes_featureids = [0,1], nodes_modes = uint8[2] {0,3},
        nodes_splits = float[2] {0.2,-0.3}, nodes_truenodeids = [1,1], nodes_trueleafs = [0,1],
        nodes_falsenodeids = [0,2], nodes_falseleafs = [1,1], leaf_targetids = [0,1,0],
        leaf_weights = float[3] {0.5,1.25,2.0}>(f9x3)""",
    ),
]
USUAL_OPSET = 21

# Ops that came after the usual opset, or that were gone by then.
ROWS_BY_OPSET = {
    USUAL_OPSET: ROWS,
    8: [
        ("Affine ParametricSoftplus ScaledTanh", "y = OP<alpha = 0.7, beta = 1.5>(f3x5)"),
        ("Crop", "y = OP<border = [1,0,2,1]>(f1x2x4x5)"),
        ("DynamicSlice", "y = OP(f4x5, #[1], #[-1], #[1])"),
        ("ImageScaler", "y = OP<scale = 0.5, bias = [1.0,-2.0]>(f1x2x2x3)"),
        ("Scale", "y = OP<scale = 2.5>(f3x5)"),
        ("ConstantFill", "y = OP<value = 2.5>(f2x3)"),
        ("GivenTensorFill", "c = OP<shape = [2,2], values = [1.0,2.0,3.0,4.0]>() y = Mul(c, f2x2)"),
    ],
    9: [
        ("Scatter", "y = OP<axis = 1>(f2x4, order, f2x3)"),
        ("Upsample", 'y = OP<mode = "linear">(f1x2x2x3, #[1.0,1.0,2.0,2.0])'),
        ("GlobalLpPool", "y = OP<p = 3>(f2x3x2x4)"),
        ("TreeEnsembleRegressor", f"y = ai.onnx.ml.OP<{TREES.replace('KIND', 'target')}, n_targets = 3>(f9x3)"),
        (
            "TreeEnsembleClassifier",
            f"y, y2 = ai.onnx.ml.OP<{TREES.replace('KIND', 'class')}, classlabels_int64s = [4,7,9]>(f9x3)",
        ),
    ],
    24: [
        ("Attention", "y = OP<is_causal = 1>(f1x4x3x4, f1x2x3x4, f1x2x3x2)"),
        ("RMSNormalization", "y = OP<epsilon = 0.01>(f2x3x4, f4)"),
        ("RotaryEmbedding", "y = OP(f1x2x3x4, u3x2, u3x2_b, i1x3)"),
        ("Swish", "y = OP<alpha = 0.7>(f3x5)"),
        ("TensorScatter", "y = OP(f2x1x4x2, f2x1x2x2, #[2,0])"),
    ],
    26: [
        ("BitCast", "y = OP<to = 6>(f3x5)"),
        ("CumProd", "y = OP<reverse = 1>(f3x4, #1)"),
        ("FlexAttention", "y = ai.onnx.preview.OP(f1x2x3x4, f1x2x5x4, f1x2x5x2)"),
    ],
    27: [
        ("CausalConvWithState", 'y, y2 = OP<activation = "silu">(f1x2x5, f2x1x3, f2, f1x2x2)'),
        (
            "LinearAttention",
            'y, y2 = OP<q_num_heads = 2, kv_num_heads = 2, update_rule = "linear">(f1x3x4, f1x3x4_b, f1x3x6)',
        ),
    ],
}

# ONNX Runtime has no kernel for these. For Bernoulli it runs a function body that draws 1 where the definition says 0.
BY_REFERENCE = {"Bernoulli", "FlexAttention"}
# Neither has these.
FORMULAS: dict[str, Callable[..., Any]] = {
    "ConstantFill": lambda x: np.full(x.shape, 2.5),
    "GivenTensorFill": lambda x: np.array([[1, 2], [3, 4]]) * x,
}
