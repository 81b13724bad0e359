"""Builds a ProgramDesc of one op from a row of a table, in any generation of Paddle."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from drafts import inputs_named_in

GIVEN: dict[str, Any] = {
    "boxes": np.array([[[0, 0, 4, 4], [0, 1, 4, 4], [5, 5, 9, 8], [6, 5, 9, 9], [1, 6, 3, 9]]], np.float32),
    "scores": np.array([[[0.9] * 5, [0.8, 0.7, 0.6, 0.65, 0.05], [0.2, 0.75, 0.3, 0.02, 0.5]]], np.float32),
    "steps": np.array([-1.5, 0, 2, 0], np.float32),
    "levels": np.array([[-127, 3, 64], [0, 127, -20]], np.float32),
    "second": np.ones(1, np.int32),
    "zero": np.zeros(1, np.float32),
    "lengths": np.array([[4], [2]], np.int64),
    "weights": np.array([0, 3, 0, 1], np.float32),
    # Two points that touch, a box, a swapped one inside it, and a line.
    "flat_boxes": np.array([[[9, 9, 9, 9], [9, 9, 9, 9], [0, 0, 4, 4], [3, 3, 0, 0], [1, 1, 1, 3]]], np.float32),
    # A diamond, a smaller one, a dart, a square that it lies in, and one far away.
    "polygons": np.array(
        [
            [
                [2, 0, 4, 2, 2, 4, 0, 2],
                [2, 1, 0, 2, 2, 4, 4, 2],
                [5, 0, 9, 2, 5, 4, 6, 2],
                [5, 0, 8, 0, 8, 4, 5, 4],
                [20, 1, 24, 0, 25, 3, 21, 4],
            ]
        ],
        np.float32,
    ),
    "regions": np.array([[0, 0, 7, 9], [1, 1, 2, 2], [0, 1, 7, 8], [2, 2, 5, 6], [2, 1, 6, 6]], np.float32),
    "counts": np.array([3, 2], np.int32),
    "other_counts": np.array([1, 2], np.int32),
    "anchors": np.array(
        [[x, y, x + side, y + 6] for y in (0, 4) for x in (0, 4, 8) for side in (4, 8)], np.float32
    ).reshape(2, 3, 2, 4),
    "variances": np.full((2, 3, 2, 4), 0.5, np.float32),
    # No proposal fits the second image.
    "sizes": np.array([[10, 14], [1, 1]], np.float32),
    "image_info": np.array([[10, 14, 1.5]], np.float32),
    "bytes": np.array([[-127, 3, 64], [0, 127, -20]], np.int8),
    "halves": np.array([-130, -2.5, -0.5, 0.5, 1.5, 2.5, 126.5, 130], np.float32),
    "unit_range": np.array([127], np.float32),
}
GIVEN["class_boxes"] = np.stack([GIVEN["regions"], GIVEN["regions"][::-1], GIVEN["regions"] + 1], 1)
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
    # Tells the rows of one op apart.
    variant: str = ""

    def name(self) -> str:
        return f"{self.op}-{self.variant}" if self.variant else self.op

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
    return with_ends(program, io, list(row.inputs()), append_op(program.global_block(), row))


def with_ends(program: Any, io: Any, fed: list[str], fetched: list[Any]) -> Any:
    io.prepend_feed_ops(program, fed)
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
DETECTIONS = "Out Index:int32 NmsRoisNum:int32"
ANCHORS = {"anchor_sizes": [6.0, 20.0], "aspect_ratios": [0.5, 2.0], "stride": [8.0, 4.0], "variances": [1.0] * 4}

# Ops that both ProgramDesc and PIR have.
COMMON_ROWS = [
    Row("anchor_generator", "Input=f1x2x2x3", "Anchors Variances", ANCHORS),
    Row(
        "collect_fpn_proposals",
        "MultiLevelRois=regions,f3x4 MultiLevelScores=p5x1,p3x1 MultiLevelRoIsNum=counts,other_counts",
        "FpnRois RoisNum:int32",
        {"post_nms_topN": 6},
    ),
    Row("dequantize_abs_max", "X=bytes Scale=p1", "Out", {"max_range": 127.0}),
    Row("elementwise_heaviside", "X=steps Y=f4", "Out", {}),
    Row("fake_channel_wise_dequantize_max_abs", "X=levels Scales=p2", "Out", {"quant_bits": [8], "quant_axis": 0}),
    Row(
        "fake_channel_wise_dequantize_max_abs",
        "X=f2x2x3 Scales=p3,p1",
        "Out",
        {"quant_bits": [4, 3], "x_num_col_dims": 2},
        "product",
    ),
    Row("fake_channel_wise_quantize_abs_max", "X=f3x4", "Out OutScale", {"bit_length": 8, "quant_axis": 1}),
    Row("fake_dequantize_max_abs", "X=levels Scale=p1", "Out", {"max_range": 127.0}),
    Row("fake_quantize_abs_max", "X=f3x4", "Out OutScale", {"bit_length": 6}),
    Row("fake_quantize_dequantize_abs_max", "X=f3x4", "Out OutScale", {"bit_length": 4}),
    Row("fake_quantize_moving_average_abs_max", "X=f3x4 InScale=p1", "Out (OutScale)", {"is_test": True}),
    Row("fake_quantize_range_abs_max", "X=halves InScale=unit_range", "Out (OutScale)", {"is_test": True}),
    Row("max_pool3d_with_index", "X=f1x2x4x4x5", "Out Mask:int32", {"ksize": [2, 2, 3], "strides": [2, 1, 2]}),
    Row("moving_average_abs_max_scale", "X=f2x3", "Out (OutScale)", {"is_test": True}),
    Row(
        "multiclass_nms3",
        "BBoxes=boxes Scores=scores",
        DETECTIONS,
        {**NMS, "nms_threshold": 0.8, "nms_eta": 0.7},
        "eta",
    ),
    Row("multiclass_nms3", "BBoxes=flat_boxes Scores=scores", DETECTIONS, NMS, "flat"),
    Row("multiclass_nms3", "BBoxes=polygons Scores=scores", DETECTIONS, NMS, "polygons"),
    Row("multiclass_nms3", "BBoxes=class_boxes Scores=u5x3 RoisNum=counts", DETECTIONS, NMS, "regions"),
    Row(
        "psroi_pool",
        "X=f2x12x5x4 ROIs=regions RoisNum=counts",
        "Out",
        {"output_channels": 2, "pooled_height": 2, "pooled_width": 3, "spatial_scale": 0.5},
    ),
    Row("spectral_norm", "Weight=f2x3x2 U=f3 V=f4", "Out", {"dim": 1, "power_iters": 2}),
    Row(
        "sync_batch_norm",
        "X=f2x3x2x2 Scale=f3 Bias=f3_b Mean=f3_c Variance=p3",
        "Y (MeanOut=f3_c) (VarianceOut=p3) (SavedMean) (SavedVariance)",
        {"is_test": True, "epsilon": 0.0005},
    ),
    Row("trace", "Input=f2x3x4", "Out", {"offset": 1, "axis1": 1, "axis2": 2}),
]
