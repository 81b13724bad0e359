"""Builds a ProgramDesc of one op from a row of a table, in any generation of Paddle."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from drafts import inputs_named_in

GIVEN = {
    "boxes": np.array([[[0, 0, 4, 4], [0, 1, 4, 4], [5, 5, 9, 8], [6, 5, 9, 9], [1, 6, 3, 9]]], np.float32),
    "scores": np.array([[[0.9] * 5, [0.8, 0.7, 0.6, 0.65, 0.05], [0.2, 0.75, 0.3, 0.02, 0.5]]], np.float32),
    "steps": np.array([-1.5, 0, 2, 0], np.float32),
    "levels": np.array([[-127, 3, 64], [0, 127, -20]], np.float32),
    "second": np.ones(1, np.int32),
    "zero": np.zeros(1, np.float32),
    "lengths": np.array([[4], [2]], np.int64),
}
# Python cannot append these in a build for the CPU. Each starts as an op with the same slots and attributes.
TWINS = {"soft_relu": "thresholded_relu", "sync_batch_norm": "batch_norm"}


class Row(NamedTuple):
    op: str
    # As in "X=f2x3,f3 Y=f3". An input whose name ends in _lod is a sequence.
    operands: str
    # The slots of the results, as in "Out Index:int32 (XShape)". Those in brackets are not fetched.
    # One that must be an input too names it, as in "(MeanOut=f3)".
    results: str
    attributes: dict[str, Any]

    def inputs(self) -> dict[str, Any]:
        return inputs_named_in(self.operands, GIVEN)

    def sequences(self) -> list[str]:
        return [name for name in self.inputs() if name.endswith("_lod")]


def append_op(block: Any, row: Row) -> list[Any]:
    """Appends the row's op, and returns the variables to fetch."""
    for name, array in row.inputs().items():
        level = int(name in row.sequences())
        block.create_var(name=name, shape=array.shape, dtype=array.dtype, lod_level=level, is_data=True)
    inputs = {}
    for slot, names in (operand.split("=") for operand in row.operands.split()):
        inputs[slot] = [block.var(name) for name in names.split(",")]
    outputs: dict[str, list[Any]] = {}
    fetched = []
    for k, result in enumerate(row.results.split()):
        slot, _, dtype = result.strip("()").partition(":")
        slot, _, name = slot.partition("=")
        variable = block.var(name) if name else block.create_var(name=f"y{k}", dtype=dtype or "float32")
        outputs.setdefault(slot, []).append(variable)
        if not result.startswith("("):
            fetched.append(variable)
    twin = TWINS.get(row.op, row.op)
    op = block.append_op(type=twin, inputs=inputs, outputs=outputs, attrs=dict(row.attributes))
    if twin != row.op:
        op.desc.set_type(row.op)
    return fetched


def filled(program: Any, io: Any, row: Row) -> Any:
    """Gives an empty program the row's op, feeds and fetches, and returns its ProgramDesc. `io` is Paddle's module."""
    fetched = append_op(program.global_block(), row)
    io.prepend_feed_ops(program, list(row.inputs()))
    io.append_fetch_ops(program, [variable.name for variable in fetched])
    # A call stack would name the files of the machine that made the case.
    for op in program.global_block().ops:
        op.desc.remove_attr("op_callstack")
    program.desc._set_version()
    return program.desc


def batch_normalized(x: Any, *per_channel: Any) -> Any:
    """What sync_batch_norm gives, for which only a build for CUDA has a kernel."""
    scale, bias, mean, variance = (values.reshape(-1, 1, 1) for values in per_channel)
    return (x - mean) / np.sqrt(variance + 0.0005) * scale + bias


NMS = {"background_label": 0, "score_threshold": 0.1, "nms_top_k": 4, "nms_threshold": 0.4, "keep_top_k": 5}

# Ops that both ProgramDesc and PIR have.
COMMON_ROWS = [
    Row("elementwise_heaviside", "X=steps Y=f4", "Out", {}),
    Row("fake_channel_wise_quantize_abs_max", "X=f3x4", "Out OutScale", {"bit_length": 8, "quant_axis": 1}),
    Row("fake_dequantize_max_abs", "X=levels Scale=p1", "Out", {"max_range": 127.0}),
    Row("fake_quantize_abs_max", "X=f3x4", "Out OutScale", {"bit_length": 6}),
    Row("fake_quantize_dequantize_abs_max", "X=f3x4", "Out OutScale", {"bit_length": 4}),
    Row("fake_quantize_moving_average_abs_max", "X=f3x4 InScale=p1", "Out (OutScale)", {"is_test": True}),
    Row("max_pool3d_with_index", "X=f1x2x4x4x5", "Out Mask:int32", {"ksize": [2, 2, 3], "strides": [2, 1, 2]}),
    Row(
        "sync_batch_norm",
        "X=f2x3x2x2 Scale=f3 Bias=f3_b Mean=f3_c Variance=p3",
        "Y (MeanOut=f3_c) (VarianceOut=p3) (SavedMean) (SavedVariance)",
        {"is_test": True, "epsilon": 0.0005},
    ),
    Row("trace", "Input=f2x3x4", "Out", {"offset": 1, "axis1": 1, "axis2": 2}),
]
