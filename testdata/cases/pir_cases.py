"""PIR programs of one op or a few, saved by Paddle 3."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from drafts import Draft, by_formula, inputs_named_in
from paddle import _C_ops as ops
from paddle.nn import functional
from paddle_calls import COMMON_CALLS, Call, medians, parts
from paddle_programs import COMMON_ROWS, GIVEN, Row, batch_normalized, filled

CPU = paddle.CPUPlace()

# Many of PIR's ops come only from older programs, so these rows go through Paddle's translator.
TRANSLATED = [
    *COMMON_ROWS,
    Row("affine_channel", "X=f2x3x2x2 Scale=f3 Bias=f3_b", "Out", {"data_layout": "NCHW"}),
    Row("crf_decoding", "Emission=f2x4x3 Transition=f5x3 Length=lengths", "ViterbiPath:int64", {}),
    Row("dequantize_linear", "X=levels Scale=p1 ZeroPoint=zero", "Y", {"quant_axis": -1}),
    Row("fake_channel_wise_quantize_dequantize_abs_max", "X=f3x4", "Out OutScale", {"bit_length": 4}),
    Row("fake_quantize_dequantize_moving_average_abs_max", "X=f3x4 InScale=p1", "Out (OutScale)", {"is_test": True}),
    Row("lrn", "X=f1x5x2x2", "Out (MidOut)", {"n": 3, "k": 1.5, "alpha": 0.1, "beta": 0.6}),
    Row("norm", "X=f2x3x2", "Out (Norm)", {"axis": 1, "epsilon": 0.01}),
    Row("partial_concat", "X=f2x5,f2x5_b", "Out", {"start_index": 1, "length": 3}),
    Row("partial_sum", "X=f2x5,f2x5_b", "Out", {"start_index": 1, "length": 3}),
    Row("shuffle_channel", "X=f1x6x2x1", "Out", {"group": 2}),
    Row("soft_relu", "X=f3x4", "Out", {"threshold": 1.5}),
    Row("sequence_conv", "X=f4x3_lod Filter=f9x2", "Out", {"contextLength": 3, "contextStart": -1}),
    Row("sequence_pool", "X=f4x3_lod", "Out (MaxIndex:int32)", {"pooltype": "SQRT", "is_test": True}),
    Row("sequence_softmax", "X=f5x1_lod", "Out", {}),
    Row("gru", "Input=f4x6_lod Weight=u2x6 Bias=u1x6", "Hidden (BatchGate) (BatchResetHiddenPrev) (BatchHidden)", {}),
    Row("lstm", "Input=f4x8_lod Weight=u2x8 Bias=u1x14", "Hidden Cell (BatchGate) (BatchCellPreAct)", {}),
    Row("select_input", "X=f2x3,f2x3_b Mask=second", "Out", {}),
]


def popped(*items: Any) -> list[Any]:
    array = paddle.tensor.create_array("float32", list(items))
    taken = ops.array_pop(array, 0)
    return [taken, ops.slice_array_dense(array, [-1]), ops.array_to_tensor(array, 0, True)[0]]


def shifted(x: Any, places: Any) -> list[Any]:
    both_ways = (paddle.bitwise_left_shift, paddle.bitwise_right_shift)
    return [shift(x, places, is_arithmetic) for shift in both_ways for is_arithmetic in (True, False)]


def smoothed(x: Any) -> list[Any]:
    resized = partial(functional.interpolate, x, antialias=True)
    return [resized([3, 9], mode="bilinear"), resized(scale_factor=0.4, mode="bicubic")]


# A call may give one result in the place of a list.
CALLED: list[Call] = [
    *COMMON_CALLS,
    ("array_pop", "f2 f2_b f2_c", popped),
    ("baddbmm", "f2x3x1 f2x3x2 f2x2x4", lambda bias, x, y: paddle.baddbmm(bias, x, y, 0.5, 3.0)),
    ("bitwise_shift", "w5x6 w5x6_b", shifted),
    ("interp_antialias", "f1x2x8x7", smoothed),
    ("lp_pool2d", "p1x2x5x4", lambda x: functional.lp_pool2d(x, 3, [2, 3], 2, 1, ceil_mode=True)),
    ("median", "f2x4x5", lambda x: [*medians(paddle.median, x), paddle.median(x, 1, mode="min")[0]]),
    ("stft", "f2x11 p4", lambda x, window: parts(ops.stft(x, window, 4, 3, False, True))),
    ("swiglu", "f2x4 f2x4_b", lambda x, y: [ops.swiglu(x, y), ops.swiglu(x, None)]),
    ("assign_out", "f2x3 f2x3_b", lambda x, y: ops.assign_out_(x, paddle.tanh(y))),
    ("broadcast_tensors", "f2x1 f1x3", lambda *both: paddle.concat(paddle.broadcast_tensors(both))),
    ("full_batch_size_like", "f2x3", lambda x: ops.full_batch_size_like(x, [4, 1], x.dtype, 2.5, 0, 1, CPU)),
    ("increment", "f1", lambda x: ops.increment(x, 2.5)),
    ("masked_fill", "f2x3 b3 f1", lambda x, mask, value: ops.masked_fill(x, mask, value.reshape([]))),
    ("memcpy", "f2x3", lambda x: ops.memcpy(x, 0)),
    ("memcpy_d2h", "f2x3", lambda x: ops.memcpy_d2h(x, 0)),
    ("memcpy_h2d", "f2x3", lambda x: ops.memcpy_h2d(x, 1)),
    ("repeat_interleave_with_tensor_index", "f2x5 i5", lambda x, counts: paddle.repeat_interleave(x, counts, 1)),
    ("shape", "f2x3", ops.shape),
    ("share_data", "f2x3", ops.share_data),
]

FORMULAS: dict[str, Callable[..., Any]] = {
    # Paddle 3.3's predictor quantizes where it meets this op alone.
    "dequantize_linear": lambda levels, scale, _: levels * scale / 127,
    # Only a build for CUDA has kernels for these.
    "memcpy_h2d": np.copy,
    "sync_batch_norm": batch_normalized,
}


def save_translated(row: Row, path: Path) -> None:
    paddle.enable_static()
    with paddle.pir_utils.OldIrGuard():
        old = filled(paddle.static.Program(), paddle.static.io, row)
    paddle.core.serialize_pir_program(paddle.pir.translate_to_pir(old), str(path))


def save_called(call: Callable[..., Any], inputs: dict[str, Any], path: Path) -> None:
    paddle.enable_static()
    program = paddle.static.Program()
    with paddle.static.program_guard(program, paddle.static.Program()):
        data = [paddle.static.data(name, array.shape, array.dtype) for name, array in inputs.items()]
        results = call(*data)
        for k, result in enumerate(results if isinstance(results, list) else [results]):
            ops.fetch(result, f"y{k or ''}", k).persistable = True
    paddle.core.serialize_pir_program(program, str(path))


def draft_of(op: str, operands: str, save: Callable[[Path], None], inputs: dict[str, Any]) -> Draft:
    stand_in = by_formula(FORMULAS[op]) if op in FORMULAS else None
    return Draft(f"op-{op}", f"{op} of {operands}", "model.json", save, inputs, stand_in)


def drafts() -> Iterator[Draft]:
    for row in TRANSLATED:
        draft = draft_of(row.name(), row.operands, partial(save_translated, row), row.inputs())
        if row.sequences():
            draft.more["sequences"] = row.sequences()
        yield draft
    for op, operands, call in CALLED:
        inputs = inputs_named_in(operands, GIVEN)
        yield draft_of(op, operands, partial(save_called, call, inputs), inputs)
