"""A model of one node for each op that real models hold, at the sizes that it has in them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]
RANDOM = np.random.default_rng(0)
PICTURE, TOKENS, SCORES = (1, 64, 56, 56), (1, 128, 768), (1, 12, 128, 128)


@dataclass(frozen=True)
class Fed:
    """An operand that comes with each run. Any other is stored in the model."""

    values: Array


def weights(*shape: int) -> Array:
    return RANDOM.standard_normal(shape, np.float32) * np.float32(0.05)


def floats(*shape: int, low: float = -1, high: float = 1) -> Fed:
    return Fed(RANDOM.uniform(low, high, shape).astype(np.float32))


def integers(*shape: int, below: int) -> Fed:
    return Fed(RANDOM.integers(0, below, shape))


def flags(*shape: int) -> Fed:
    return Fed(RANDOM.random(shape) < 0.5)


def places(count: int, *shape: int) -> Fed:
    """So many different coordinates in a tensor."""
    return Fed(np.stack(np.unravel_index(RANDOM.permutation(np.prod(shape))[:count], shape), -1))


def boxes(*shape: int, side: float) -> Fed:
    corners = RANDOM.uniform(0, 0.7 * side, (*shape, 2))
    return Fed(np.concatenate([corners, corners + RANDOM.uniform(0.05, 0.3, corners.shape) * side], -1, dtype="f4"))


def forest(trees: int, depth: int, features: int) -> dict[str, Any]:
    size, inner = 2 ** (depth + 1) - 1, 2**depth - 1
    tree, node = np.divmod(np.arange(trees * size), size)
    splits = node < inner
    lists = {
        "nodes_treeids": tree,
        "nodes_nodeids": node,
        "nodes_featureids": RANDOM.integers(0, features, len(node)),
        "nodes_values": RANDOM.uniform(-1, 1, len(node)),
        "nodes_modes": np.where(splits, "BRANCH_LEQ", "LEAF"),
        "nodes_truenodeids": (2 * node + 1) * splits,
        "nodes_falsenodeids": (2 * node + 2) * splits,
        "target_treeids": tree[~splits],
        "target_nodeids": node[~splits],
        "target_ids": 0 * node[~splits],
        "target_weights": RANDOM.uniform(0, 1, len(node))[~splits],
    }
    return {"domain": "ai.onnx.ml", "n_targets": 1} | {name: values.tolist() for name, values in lists.items()}


def single(
    name: str, *operands: object, results: int = 1, **attributes: Any
) -> tuple[str, onnx.ModelProto, dict[str, Array]]:
    """The name starts with the op's. An operand that is None is left out."""
    names = ["" if operand is None else f"x{k}" for k, operand in enumerate(operands)]
    feed = {x: operand.values for x, operand in zip(names, operands, strict=True) if isinstance(operand, Fed)}
    stored = {x: np.asarray(operand) for x, operand in zip(names, operands, strict=True) if x and x not in feed}
    node = helper.make_node(name.split(",")[0], names, [f"y{k}" for k in range(results)], **attributes)
    graph = helper.make_graph(
        [node],
        node.op_type,
        [helper.make_tensor_value_info(x, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape) for x, a in feed.items()],
        [helper.make_empty_tensor_value_info(y) for y in node.output],
        [numpy_helper.from_array(a.astype(np.float32) if a.dtype == float else a, x) for x, a in stored.items()],
    )
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("ai.onnx.ml", 3)]
    return name, onnx.shape_inference.infer_shapes(helper.make_model(graph, opset_imports=opsets, ir_version=9)), feed


UNARY = (
    "Abs Ceil Cos Elu Erf Exp Floor Gelu HardSigmoid HardSwish IsNaN LeakyRelu Mish Neg Relu Round "
    "Sigmoid Sign Sin Softplus Tanh"
)
BINARY = "Add Div Equal Greater Less Max Min Mul Sub"
REDUCTIONS = "ReduceL2 ReduceMax ReduceMean ReduceMin ReduceSum"

ARITHMETIC = [
    *(single(op, floats(*PICTURE)) for op in UNARY.split()),
    *(single(op, floats(*PICTURE, low=0.1, high=9)) for op in ("Log", "Reciprocal", "Sqrt")),
    *(single(op, floats(*PICTURE), floats(*PICTURE, low=0.1)) for op in BINARY.split()),
    single("Pow", floats(*TOKENS, low=0.1), 0.3),
    single("Mod", integers(*TOKENS, below=8000), 80),
    single("Clip", floats(*PICTURE), 0.0, 6.0),
    single("PRelu", floats(*PICTURE), weights(64, 1, 1)),
    single("And", flags(*SCORES), flags(1, 1, 128, 128)),
    single("Not", flags(*SCORES)),
    single("Where", flags(1, 1, 128, 128), floats(*SCORES), -1e9),
    single("Cast, to integers", floats(*PICTURE, high=99), to=onnx.TensorProto.INT64),
    single("Cast, to floats", integers(*PICTURE, below=99), to=onnx.TensorProto.FLOAT),
    single("QuantizeLinear", floats(*PICTURE), 0.01, np.uint8(128)),
    single("DequantizeLinear", Fed(integers(*PICTURE, below=256).values.astype(np.uint8)), 0.01, np.uint8(128)),
    single("DynamicQuantizeLinear", floats(*TOKENS), results=3),
]
ROWS = [
    *(single(op, floats(*TOKENS), [-1]) for op in REDUCTIONS.split()),
    single("ReduceProd", floats(*TOKENS, low=0.99, high=1.01), [-1]),
    single("Softmax", floats(*SCORES)),
    single("Softmax, of channels", floats(1, 21, 128, 128), axis=1),
    single("LogSoftmax", floats(32, 5000)),
    single("LayerNormalization", floats(*TOKENS), weights(768), weights(768)),
    single("InstanceNormalization", floats(*PICTURE), weights(64), weights(64)),
    single("BatchNormalization", floats(*PICTURE), weights(64), weights(64), weights(64), weights(64) + 1),
    single("LpNormalization", floats(*TOKENS)),
    single("LRN", floats(*PICTURE), size=5),
    single("ArgMax, of rows", floats(32, 50000), axis=1),
    single("ArgMax, of channels", floats(1, 21, 256, 256), axis=1),
    single("TopK, 5 of 1000", floats(64, 1000), [5], results=2),
    single("TopK, 300 of 24000", floats(1, 24000), [300], results=2),
    single("CumSum", floats(*TOKENS, low=0), 1),
    single("CumSum, of a mask", integers(32, 512, below=2), 1),
    single("NonZero", flags(1, 8400, 8)),
    single("NonMaxSuppression", boxes(1, 2000, side=640), floats(1, 8, 2000, low=0), [100], [0.5], [0.5]),
]
MOVES = [
    single("Transpose, of channels", floats(*PICTURE), perm=[0, 2, 3, 1]),
    single("Transpose, of heads", floats(1, 128, 12, 64), perm=[0, 2, 1, 3]),
    single("Concat", floats(*PICTURE), floats(*PICTURE), axis=1),
    single("Split", floats(1, 128, 2304), axis=2, num_outputs=3, results=3),
    single("Slice", floats(1, 3, 640, 640), [0, 0], [640, 640], [2, 3], [2, 2]),
    single("Expand", floats(1, 1, 128, 128), SCORES),
    single("Tile", floats(1, 300, 256), [4, 1, 2]),
    single("Pad, with zeros", floats(*PICTURE), [0, 0, 1, 1] * 2),
    single("Pad, by reflection", floats(*PICTURE), [0, 0, 3, 3] * 2, mode="reflect"),
    single("DepthToSpace", floats(*PICTURE), blocksize=2, mode="CRD"),
    single("SpaceToDepth", floats(*PICTURE), blocksize=2),
    single("Trilu", floats(1, 1, 512, 512), upper=0),
    single("Gather, of rows", weights(8000, 768), integers(1, 128, below=8000)),
    single("Gather, of columns", floats(*TOKENS), integers(256, below=768), axis=2),
    single("GatherElements", floats(1, 8400, 80), integers(1, 300, 80, below=8400), axis=1),
    single("GatherND", floats(64, 64, 256), places(1000, 64, 64)),
    single("ScatterND, of rows", floats(64, 64, 64), places(1000, 64, 64), floats(1000, 64)),
    single("ScatterND, of elements", floats(*PICTURE), places(20000, *PICTURE), floats(20000)),
    single("ScatterElements", floats(2000, 64), integers(4000, 64, below=2000), floats(4000, 64), reduction="add"),
    single("OneHot", integers(1, 256, below=1000), 1000, [0.0, 1.0]),
]
SAMPLING = [
    single("Resize, nearest", floats(1, 128, 40, 40), None, [1.0, 1, 2, 2], mode="nearest"),
    single("Resize, linear", floats(1, 21, 64, 64), None, [1.0, 1, 4, 4], mode="linear"),
    single("GridSample", floats(8, 32, 40, 40), floats(8, 300, 4, 2)),
    single("GridSample, of a picture", floats(1, 3, 256, 256), floats(1, 256, 256, 2)),
    single(
        "RoiAlign",
        floats(1, 256, 50, 50),
        boxes(100, side=50),
        Fed(np.zeros(100, int)),
        output_height=7,
        output_width=7,
        sampling_ratio=2,
    ),
    single("MaxPool", floats(1, 64, 112, 112), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4),
    single("AveragePool", floats(*PICTURE), kernel_shape=[2, 2], strides=[2, 2]),
    single("GlobalAveragePool", floats(1, 1280, 7, 7)),
    single("STFT", floats(1, 48000, 1), 160, np.hanning(512), 512),
    single("DFT", floats(300, 512, 1), onesided=1),
]
PRODUCTS = [
    single("MatMul", floats(*TOKENS), weights(768, 768)),
    single("MatMul, of one row", floats(1, 1, 768), weights(768, 50257)),
    single("MatMul, of heads", floats(1, 12, 128, 64), floats(1, 12, 64, 128)),
    single("Gemm", floats(8, 2048), weights(1000, 2048), weights(1000), transB=1),
    single("Einsum, of heads", floats(1, 128, 12, 64), floats(1, 128, 12, 64), equation="bqhd,bkhd->bhqk"),
    single("Einsum, of masks", floats(1, 100, 256), floats(1, 256, 64, 64), equation="bqc,bchw->bqhw"),
    single("Conv", floats(*PICTURE), weights(64, 64, 3, 3), pads=[1] * 4),
    single("Conv, in groups", floats(1, 208, 14, 14), weights(208, 8, 3, 3), pads=[1] * 4, group=26),
    single("Conv, depthwise", floats(1, 144, 56, 56), weights(144, 1, 3, 3), pads=[1] * 4, group=144),
    single("Conv, of sound", floats(1, 128, 1000), weights(128, 128, 5), pads=[2, 2]),
    single("ConvTranspose", floats(1, 64, 40, 40), weights(64, 32, 4, 4), strides=[2, 2], pads=[1] * 4),
    single("LSTM", floats(100, 1, 128), weights(1, 1024, 128), weights(1, 1024, 256), hidden_size=256),
    single(
        "GRU", floats(100, 1, 128), weights(1, 768, 128), weights(1, 768, 256), hidden_size=256, linear_before_reset=1
    ),
    single("TreeEnsembleRegressor", floats(1000, 30), **forest(100, 6, 30)),
    single("TreeEnsembleRegressor, of one row", floats(1, 30), **forest(500, 8, 30)),
]
SINGLE_OPS = [*ARITHMETIC, *ROWS, *MOVES, *SAMPLING, *PRODUCTS]
