"""Programs of one op each, saved by Paddle 1.8."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from drafts import Draft
from paddle import fluid
from paddle_programs import Row, filled

ROWS = [
    Row("bicubic_interp", "X=f1x2x3x4", "Out", {"out_h": 5, "out_w": 7, "interp_method": "bicubic"}),
    Row("trilinear_interp", "X=f1x1x2x3x3", "Out", {"out_d": 3, "out_h": 4, "out_w": 5, "interp_method": "trilinear"}),
    Row("increment", "X=f1", "Out", {"step": 2.5}),
    Row("rnn_memory_helper", "X=f2x3", "Out", {}),
    Row("sequence_reverse", "X=f4x3_lod", "Y", {}),
    Row("sgd", "Param=f2x3 LearningRate=p1 Grad=f2x3_b", "ParamOut", {}),
]


def save(row: Row, folder: Path) -> None:
    (folder / "__model__").write_bytes(filled(fluid.Program(), fluid.io, row).serialize_to_string())


def drafts() -> Iterator[Draft]:
    for row in ROWS:
        yield Draft(f"op-{row.op}", f"{row.op} of {row.operands}", ".", partial(save, row), row.inputs())
