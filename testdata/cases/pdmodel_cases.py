"""Programs of one op each, saved by Paddle 2."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import paddle
from drafts import Draft, by_formula
from paddle_programs import COMMON_ROWS, NMS, Row, batch_normalized, filled

ROWS = [
    *COMMON_ROWS,
    Row("broadcast_tensors", "X=f2x1,f1x3", "Out Out", {}),
    Row("fill_zeros_like", "X=f2x3", "Out", {}),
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


def save(row: Row, path: Path) -> None:
    paddle.enable_static()
    path.write_bytes(filled(paddle.static.Program(), paddle.static.io, row).serialize_to_string())


def drafts() -> Iterator[Draft]:
    for row in ROWS:
        stand_in = by_formula(batch_normalized) if row.op == "sync_batch_norm" else None
        yield Draft(
            f"op-{row.op}", f"{row.op} of {row.operands}", "model.pdmodel", partial(save, row), row.inputs(), stand_in
        )
