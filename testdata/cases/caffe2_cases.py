"""Caffe2 nets of one op each."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from caffe2.proto.caffe2_pb2 import NetDef
from caffe2.python.core import CreateOperator
from drafts import Draft, by_formula, inputs_named_in

GIVEN = {
    "lengths": np.array([2, 0, 3], np.int32),
    "shape": np.array([2, 3, 4], np.int64),
    "mean": np.array([104, 117, 123], np.float32),
    "pixels": np.linspace(-150, 170, 18, dtype=np.float32).reshape(1, 3, 2, 3),
    "holes": np.array([1, np.nan, -np.inf, np.nan], np.float32),
    "shares": np.array([0, 0.005, 0.3, 0.8, 1], np.float32),
}
TYPE_NUMBERS = {"float32": 1, "int32": 2, "bool": 5, "uint8": 6, "int64": 10}

# Ops, their inputs and their arguments. `outputs` counts the results, and `by_products` those that are not fetched.
ROWS: list[tuple[str, str, dict[str, Any]]] = [
    ("Acos Asin", "u2x5", {}),
    ("Atan Ceil Cos Cosh Cube Erf Floor Gelu Mish Reciprocal Sign Sin Sinh Swish Tan", "f2x5", {}),
    ("Alias Copy CopyFromCPUInput EnsureCPUOutput IsEmpty Size StopGradient", "f2x5", {}),
    ("Rsqrt", "p2x5", {}),
    # Caffe2's result is uint8 and nncv's is bool, so the values are compared after a cast.
    ("IsNaN", "holes", {"cast_to": TYPE_NUMBERS["int32"]}),
    ("Logit", "shares", {"eps": 0.01}),
    ("ReluN", "f4x5", {"n": 1.25}),
    ("ThresholdedRelu", "f4x5", {"alpha": 0.5}),
    ("Not", "b4x5", {}),
    ("And Or Xor", "b4x5 b5", {}),
    ("BitwiseAnd BitwiseOr BitwiseXor", "w4x5 w5", {}),
    ("EQ GE LE NE", "k4x5 k5", {}),
    ("Where", "b4x5 f4x5 f4x5_b", {}),
    ("WeightedSum", "f2x3 f1 f2x3_b f1_b", {}),
    ("DotProduct", "f3x4 f3x4_b", {}),
    ("ElementwiseLinear", "f3x4 f4 f4_b", {}),
    ("FCTransposed", "f2x3x2 f6x4 f4", {}),
    ("ArgMin", "f2x3x4", {"axis": 1, "keepdims": 0}),
    ("ReduceL1 ReduceL2 ReduceMin", "f2x3x4", {"axes": [0, 2], "keepdims": 0}),
    ("ReduceBackMax ReduceBackMean ReduceFrontMax ReduceFrontSum", "f2x3x4", {"num_reduce_dim": 2}),
    ("SumSqrElements", "f2x3", {"average": 1}),
    ("LengthsMean LengthsSum", "f5x2 lengths", {}),
    ("LengthsWeightedSum", "f5x2 f5 lengths", {}),
    ("AveragePool1D MaxPool1D", "f1x2x7", {"kernels": [3], "strides": [2], "pads": [1, 1]}),
    ("AveragePool2D MaxPool2D", "f1x2x5x6", {"kernel": 3, "stride": 2, "pad": 1}),
    ("AveragePool3D MaxPool3D", "f1x2x3x4x4", {"kernels": [2, 2, 3], "strides": [1, 2, 1]}),
    ("Conv1D", "f1x2x7 f3x2x3 f3", {"kernels": [3], "strides": [2], "pads": [1, 0]}),
    ("Conv2D", "f1x2x5x6 f3x2x3x3 f3", {"kernel": 3, "stride": 2, "pad": 1}),
    ("Conv3D", "f1x2x3x4x4 f2x2x2x2x3 f2", {"kernels": [2, 2, 3]}),
    ("GroupNorm", "f2x4x2x3 f4 f4_b", {"group": 2, "epsilon": 0.01, "is_test": 1}),
    ("LayerNorm", "f2x3x4", {"axis": 1, "epsilon": 0.01, "by_products": 2}),
    ("DepthConcat", "f1x2x2x2 f1x3x2x2", {"outputs": 2}),
    ("DepthSplit", "f1x3x2x2", {"split": [1, 2], "outputs": 2}),
    ("Expand", "f3x1 shape", {}),
    ("ResizeLike", "f2x6 f3x4", {}),
    ("UpsampleBilinear", "f1x2x3x4", {"height_scale": 2.0, "width_scale": 1.5}),
    ("PackedInt8BGRANHWCToNCHWCStylizerPreprocess", "q1x3x5x4 mean", {"noise_std": 0.0}),
    ("BRGNCHWCToPackedInt8BGRAStylizerDeprocess", "pixels mean", {}),
    ("CopyCPUToGPU CopyGPUToCPU", "f2x5", {}),
]
# Only a build for CUDA has these.
FORMULAS = {"CopyCPUToGPU": np.copy, "CopyGPUToCPU": np.copy}


def save(op: str, inputs: dict[str, Any], arguments: dict[str, Any], path: Path) -> None:
    arguments = dict(arguments)
    outputs = [f"y{k}" for k in range(arguments.pop("outputs", 1))]
    by_products = [f"unused{k}" for k in range(arguments.pop("by_products", 0))]
    cast_to = arguments.pop("cast_to", None)
    operators = [CreateOperator(op, list(inputs), outputs + by_products, **arguments)]
    if cast_to:
        operators.append(CreateOperator("Cast", outputs, ["cast"], to=cast_to))
        outputs = ["cast"]
    net = NetDef(name=op, op=operators, external_input=list(inputs), external_output=outputs)
    path.write_bytes(net.SerializeToString())
    path.with_name("init_net.pb").write_bytes(NetDef(name="init").SerializeToString())
    types = {name: [TYPE_NUMBERS[array.dtype.name], array.shape] for name, array in inputs.items()}
    path.with_name("value_info.json").write_text(json.dumps(types))


def drafts() -> Iterator[Draft]:
    for ops, operands, arguments in ROWS:
        inputs = inputs_named_in(operands, GIVEN)
        for op in ops.split():
            stand_in = by_formula(FORMULAS[op]) if op in FORMULAS else None
            writer = partial(save, op, inputs, arguments)
            yield Draft(f"op-{op}", f"{op} of {operands}", "predict_net.pb", writer, inputs, stand_in)
