"""Programs of one op or a few, saved by Paddle 2."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import paddle
from drafts import Draft, by_formula, inputs_named_in
from paddle_calls import COMMON_CALLS, Call, parts
from paddle_programs import COMMON_ROWS, GIVEN, NMS, Row, batch_normalized, filled, with_ends

PROPOSALS = {"pre_nms_topN": 10, "post_nms_topN": 5, "nms_thresh": 0.4, "min_size": 3.5, "eta": 1.0}

ROWS = [
    *COMMON_ROWS,
    Row("broadcast_tensors", "X=f2x1,f1x3", "Out Out", {}),
    Row(
        "density_prior_box",
        "Input=f1x1x2x3 Image=f1x1x15x20",
        "Boxes Variances",
        {"densities": [3, 1], "fixed_sizes": [4.0, 9.0], "fixed_ratios": [1.0, 2.0], "variances": [0.1] * 4},
    ),
    Row("fill_zeros_like", "X=f2x3", "Out", {}),
    Row(
        "generate_proposals",
        "Scores=u1x2x2x3 BboxDeltas=u1x8x2x3 ImInfo=image_info Anchors=anchors Variances=variances",
        "RpnRois RpnRoiProbs RpnRoisNum:int32",
        PROPOSALS,
        "v1",
    ),
    Row("linear_interp", "X=f1x2x4", "Out", {"out_w": 7, "interp_method": "linear", "align_corners": False}),
    Row("multiclass_nms", "BBoxes=boxes Scores=scores", "Out", NMS),
    Row("multiclass_nms2", "BBoxes=boxes Scores=scores", "Out Index:int32", NMS),
    Row(
        "deformable_conv_v1",
        "Input=f1x2x4x4 Offset=u1x8x3x3 Filter=f3x2x2x2",
        "Output",
        {"strides": [1, 1], "paddings": [0, 0], "dilations": [1, 1], "groups": 1, "deformable_groups": 1},
    ),
]


def short_time_transform(x: Any, window: Any) -> list[Any]:
    """No function of Paddle's appends this op."""
    y = x.block.create_var(name="spectra", dtype="complex64")
    settings = {"n_fft": 4, "hop_length": 3, "normalized": True, "onesided": True}
    x.block.append_op(type="stft", inputs={"X": x, "Window": window}, outputs={"Out": y}, attrs=settings)
    return parts(y)


CALLED: list[Call] = [*COMMON_CALLS, ("stft", "f2x11 p4", short_time_transform)]


def save_called(call: Callable[..., Any], inputs: dict[str, Any], path: Path) -> None:
    paddle.enable_static()
    program = paddle.static.Program()
    with paddle.static.program_guard(program, paddle.static.Program()), paddle.utils.unique_name.guard():
        results = call(*(paddle.static.data(name, array.shape, array.dtype) for name, array in inputs.items()))
    path.write_bytes(with_ends(program, paddle.static.io, list(inputs), results).serialize_to_string())


def save(row: Row, path: Path) -> None:
    paddle.enable_static()
    path.write_bytes(filled(paddle.static.Program(), paddle.static.io, row).serialize_to_string())


def drafts() -> Iterator[Draft]:
    for row in ROWS:
        stand_in = by_formula(batch_normalized) if row.op == "sync_batch_norm" else None
        yield Draft(
            f"op-{row.name()}",
            f"{row.op} of {row.operands}",
            "model.pdmodel",
            partial(save, row),
            row.inputs(),
            stand_in,
        )
    for name, operands, call in CALLED:
        inputs = inputs_named_in(operands, GIVEN)
        yield Draft(f"op-{name}", f"{name} of {operands}", "model.pdmodel", partial(save_called, call, inputs), inputs)
