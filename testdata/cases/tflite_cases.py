"""TFLite files of one op each, and the few that take more."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from drafts import Draft, by_formula
from tflite_files import Net, seeded
from tflite_networks import NETWORKS

ONE, TWO, ZERO = np.int32(1), np.int32(2), np.int32(0)
WINDOW = {"strideH": 2, "strideW": 1}
POOL = {"table": "Pool2D", "filterHeight": 3, "filterWidth": 2, **WINDOW}
VOLUME = {"table": "Conv3D", "strideD": 2, **WINDOW}
SEGMENTS = ["f5x2", [2, -1, 0, 2, 1], np.int32(3)]
BOXES = [[0, 0, 1, 1.0], [0, 0.1, 1, 1.1], [0, 2, 1, 3], [0.5, 2, 1.5, 3], [0, 5, 1, 6]]
SUPPRESSION = [BOXES, "p5", np.int32(5), np.float32(0.5), np.float32(1.2)]

# Ops, their operands, the types of their results, and their options.
ROWS: list[tuple[str, list[Any], Any, dict[str, Any]]] = [
    ("ABS CEIL COS ELU EXP FLOOR HARD_SWISH LOGISTIC LOG_SOFTMAX NEG ROUND SIGN SIN", ["f3x5"], "float32", {}),
    ("RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 SQUARE TANH ZEROS_LIKE MATRIX_DIAG", ["f3x5"], "float32", {}),
    ("LOG RSQRT SQRT", ["p3x5"], "float32", {}),
    ("GELU", ["f3x5"], "float32", {"table": "Gelu", "approximate": True}),
    ("LEAKY_RELU", ["f3x5"], "float32", {"table": "LeakyRelu", "alpha": 0.3}),
    ("SOFTMAX", ["f3x5"], "float32", {"table": "Softmax", "beta": 0.5}),
    ("L2_NORMALIZATION", ["f3x5"], "float32", {"table": "L2Norm"}),
    ("FAKE_QUANT", ["f3x5"], "float32", {"table": "FakeQuant", "min": -1.1, "max": 2, "numBits": 5}),
    ("BUCKETIZE", ["f3x5"], "int32", {"table": "Bucketize", "boundaries": [-1, 0, 2]}),
    ("CAST", ["f3x5"], "int32", {}),
    ("BITCAST", ["f3x5"], "int32", {}),
    ("ADD", ["f3x5", "f5"], "float32", {"table": "Add", "fusedActivationFunction": 1}),
    ("SUB", ["f3x5", "f5"], "float32", {"table": "Sub", "fusedActivationFunction": 2}),
    ("MUL", ["f3x5", "f5"], "float32", {"table": "Mul", "fusedActivationFunction": 4}),
    ("DIV", ["w3x5", [-7, 3, 4, -2, 5]], "int32", {"table": "Div"}),
    ("FLOOR_DIV FLOOR_MOD BITWISE_XOR", ["w3x5", [-7, 3, 4, -2, 5]], "int32", {}),
    ("RIGHT_SHIFT", ["w3x5", "k5"], "int32", {}),
    ("FLOOR_MOD MAXIMUM MINIMUM PRELU SQUARED_DIFFERENCE", ["f3x5", "f5"], "float32", {}),
    ("ADD_N ATAN2", ["f3x5", "f3x5_b"], "float32", {}),
    ("POW", ["p3x5", "f5"], "float32", {}),
    ("EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL NOT_EQUAL", ["k3x5", "k5"], "bool", {}),
    ("LOGICAL_AND LOGICAL_OR", ["b3x5", "b5"], "bool", {}),
    ("LOGICAL_NOT", ["b3x5"], "bool", {}),
    ("SELECT SELECT_V2", ["b5", "f5x5", "f5x5_b"], "float32", {}),
    ("MEAN SUM REDUCE_MAX REDUCE_MIN REDUCE_PROD", ["f2x3x4", [0, -1, 2]], "float32", {"table": "Reducer"}),
    ("REDUCE_ALL REDUCE_ANY", ["b9x2", [1]], "bool", {"table": "Reducer", "keepDims": True}),
    ("ARG_MAX", ["k3x5", ONE], "int64", {"table": "ArgMax", "outputType": 4}),
    ("ARG_MIN", ["k3x5", ZERO], "int32", {"table": "ArgMin", "outputType": 2}),
    ("CUMSUM", ["f3x5", ONE], "float32", {"table": "Cumsum", "exclusive": True, "reverse": True}),
    ("TOPK_V2", ["k3x5", TWO], ["int32", "int32"], {}),
    ("UNIQUE", ["k9"], ["int32", "int32"], {"table": "Unique"}),
    ("AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D", ["f2x6x5x3"], "float32", POOL),
    ("CONV_2D", ["f2x6x5x4", "f6x3x2x2", "f6"], "float32", {"table": "Conv2D", "dilationWFactor": 2, **WINDOW}),
    ("DEPTHWISE_CONV_2D", ["f2x6x5x3", "f1x3x2x6", "f6"], "float32", {"table": "DepthwiseConv2D", **WINDOW}),
    ("TRANSPOSE_CONV", [[1, 6, 5, 4], "f4x3x2x2", "f1x3x5x2", "f4"], "float32", {"table": "TransposeConv", **WINDOW}),
    ("CONV_3D", ["f1x4x5x3x2", "f2x3x2x2x3", "f3"], "float32", VOLUME),
    ("CONV_3D_TRANSPOSE", [[1, 4, 6, 3, 3], "f2x3x2x3x2", "f1x2x3x3x2", "f3"], "float32", VOLUME),
    ("FULLY_CONNECTED", ["f2x3x4", "f5x6", "f5"], "float32", {"table": "FullyConnected"}),
    ("BATCH_MATMUL", ["f2x4x3", "f5x4"], "float32", {"table": "BatchMatMul", "adjX": True, "adjY": True}),
    (
        "LOCAL_RESPONSE_NORMALIZATION",
        ["f1x2x2x7"],
        "float32",
        {"table": "LocalResponseNormalization", "radius": 2, "bias": 1.5, "alpha": 0.3, "beta": 0.6},
    ),
    ("RESIZE_BILINEAR", ["f1x3x4x2", [5, 7]], "float32", {"table": "ResizeBilinear", "halfPixelCenters": True}),
    (
        "RESIZE_NEAREST_NEIGHBOR",
        ["f1x3x4x2", [5, 7]],
        "float32",
        {"table": "ResizeNearestNeighbor", "alignCorners": True},
    ),
    ("DEPTH_TO_SPACE", ["f1x2x3x8"], "float32", {"table": "DepthToSpace", "blockSize": 2}),
    ("SPACE_TO_DEPTH", ["f1x2x4x3"], "float32", {"table": "SpaceToDepth", "blockSize": 2}),
    ("SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND", ["f6x3x4x2", [2, 3], [[1, 0], [1, 1]]], "float32", {}),
    ("RESHAPE", ["f2x3x4"], "float32", {"table": "Reshape", "newShape": [4, -1]}),
    ("SQUEEZE", ["f1x3x1"], "float32", {"table": "Squeeze", "squeezeDims": [-1]}),
    ("EXPAND_DIMS", ["f3x5", np.int32(-1)], "float32", {}),
    ("TRANSPOSE", ["f2x3x4", [2, 0, 1]], "float32", {}),
    ("CONCATENATION", ["f3x5", "f3x2"], "float32", {"table": "Concatenation", "axis": -1}),
    ("PACK", ["f3x5", "f3x5_b"], "float32", {"table": "Pack", "valuesCount": 2, "axis": 1}),
    ("UNPACK", ["f3x2"], ["float32"] * 2, {"table": "Unpack", "num": 2, "axis": 1}),
    ("SPLIT", [ONE, "f3x4"], ["float32"] * 2, {"table": "Split", "numSplits": 2}),
    ("SPLIT_V", ["f3x5", [-1, 2], ONE], ["float32"] * 2, {"table": "SplitV", "numSplits": 2}),
    ("PAD", ["f3x5", [[1, 0], [2, 3]]], "float32", {}),
    ("PADV2", ["f3x5", [[1, 0], [2, 3]], np.float32(7)], "float32", {}),
    ("MIRROR_PAD", ["f3x5", [[1, 0], [2, 3]]], "float32", {"table": "MirrorPad", "mode": 1}),
    ("SLICE", ["f3x5", [1, 1], [-1, 3]], "float32", {}),
    (
        "STRIDED_SLICE",
        ["f3x4x5", [1, 0, 0, 3], [2, 0, 0, 0], [1, 1, 1, -2]],
        "float32",
        {"table": "StridedSlice", "shrinkAxisMask": 1, "newAxisMask": 2, "ellipsisMask": 4, "endMask": 8},
    ),
    ("REVERSE_V2", ["f3x5", [1]], "float32", {}),
    ("REVERSE_SEQUENCE", ["f3x5", [2, 5, 3]], "float32", {"table": "ReverseSequence", "seqDim": 1}),
    ("TILE", ["f3x5", [2, 3]], "float32", {}),
    ("BROADCAST_TO", ["f3x1", [2, 3, 4]], "float32", {}),
    ("BROADCAST_ARGS", [[3, 1], [2, 1, 4]], "int32", {}),
    ("FILL", [[2, 3], np.float32(1.5)], "float32", {}),
    ("RANGE", [np.int32(9), ONE, np.int32(-3)], "int32", {}),
    ("RANK", ["f3x5"], "int32", {}),
    ("SHAPE", ["f3x5"], "int64", {"table": "Shape", "outType": 4}),
    ("GATHER", ["f2x4x3", "k2x5"], "float32", {"table": "Gather", "axis": 2, "batchDims": 1}),
    ("GATHER_ND", ["f3x3x2", "k4x2"], "float32", {}),
    ("EMBEDDING_LOOKUP", ["k4", "f3x5"], "float32", {}),
    ("ONE_HOT", [[2, -1, 0], np.int32(3), np.float32(5), np.float32(-1)], "float32", {"table": "OneHot", "axis": 0}),
    ("SCATTER_ND", ["k5x1", "f5x2", [3, 2]], "float32", {}),
    ("SPARSE_TO_DENSE", [[[0, 1], [2, 0]], [3, 2], "f2", np.float32(9)], "float32", {"table": "SparseToDense"}),
    ("DYNAMIC_UPDATE_SLICE", ["f3x5", "f2x2", [5, 1]], "float32", {}),
    ("MATRIX_SET_DIAG", ["f2x3x4", "f2x3"], "float32", {}),
    ("SEGMENT_SUM", ["f5x2", [0, 0, 1, 2, 2]], "float32", {}),
    ("UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM", SEGMENTS, "float32", {}),
    ("WHERE", ["b3x5"], "int64", {}),
    ("NON_MAX_SUPPRESSION_V4", SUPPRESSION, ["int32", "int32"], {}),
    ("NON_MAX_SUPPRESSION_V5", [*SUPPRESSION, np.float32(0.4)], ["int32", "float32", "int32"], {}),
]


def draft_of(name: str, net: Net, **more: Any) -> Draft:
    return Draft(f"op-{name}", name, "model.tflite", net.save, net.inputs, **more)


def single(op: str, operands: list[Any], types: Any, options: dict[str, Any]) -> Net:
    net = Net()
    results = net.add(op, operands, types, **options)
    return net.giving(*(results if isinstance(results, list) else [results]))


def spread_pixels(x: Any) -> Any:
    """What a transposed convolution gives whose stride is its window."""
    return np.einsum("nhwi,oyxi->nhywxo", x, seeded("f3x2x2x4")).reshape(1, 4, 6, 3) + seeded("f3")


def drafts() -> Iterator[Draft]:
    names: set[str] = set()
    for ops, operands, types, options in ROWS:
        for op in ops.split():
            yield draft_of(op + "-2" * (op in names), single(op, operands, types, options))
            names.add(op)
    for build, step in NETWORKS.items():
        yield draft_of(build.__name__.replace("_", "-"), build(), more={"atol": 1.01 * step} if step else {})
    yield draft_of("FlexErf", single("FlexErf", ["f3x5"], "float32", {}), stand_in=by_formula(np.vectorize(math.erf)))
    operands = ["f1x2x3x4", seeded("f3x2x2x4"), seeded("f3")]
    net = single("Convolution2DTransposeBias", operands, "float32", {"custom": struct.pack("<3i", 1, 2, 2)})
    yield draft_of("Convolution2DTransposeBias", net, stand_in=by_formula(spread_pixels))
