"""Calls of Paddle's public functions that both Paddle 2 and Paddle 3 have. Each gives a list of results."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import paddle
from paddle import fft, signal
from paddle.nn import functional
from paddle.vision import ops as vision

# The case's name, its inputs, and what appends its ops.
Call = tuple[str, str, Callable[..., Any]]
DRAWS = [40000]


def moments(draws: Any) -> list[Any]:
    numbers = draws.astype("float32")
    return [paddle.round(numbers.mean()), paddle.round(numbers.std())]


def parts(*values: Any) -> list[Any]:
    return [paddle.as_real(z) for z in values]


def complex_arithmetic(x: Any, y: Any) -> list[Any]:
    a, b = paddle.complex(x, x * x), paddle.as_complex(y)
    moved = a.transpose([1, 0])[1:]
    return [*parts(a * b, a / b, a + b, a - b, paddle.conj(a) * 2 + 1, moved), paddle.abs(b), paddle.angle(b)]


def complex_transforms(pairs: Any) -> list[Any]:
    z = paddle.as_complex(pairs)
    return [*parts(fft.fft2(z), fft.ifft(z, axis=0, norm="ortho")), fft.irfft2(z), fft.hfft(z, 7, norm="forward")]


def real_transforms(x: Any) -> list[Any]:
    return [*parts(fft.rfft2(x), fft.ihfft(x), fft.fft(x, axis=0)), fft.rfft(x).real(), fft.rfft(x).imag()]


def distributed(regions: Any, counts: Any) -> list[Any]:
    levels, places, level_counts = vision.distribute_fpn_proposals(regions, 2, 4, 3, 4, True, counts)
    return [*levels, places, *level_counts]


def proposed(scores: Any, deltas: Any, anchors: Any, variances: Any, sizes: Any) -> list[Any]:
    inputs = (scores, deltas, sizes, anchors, variances)
    plain = vision.generate_proposals(*inputs, 10, 4, 0.5, 2.0, return_rois_num=True)
    in_pixels = vision.generate_proposals(*inputs, -1, -1, 0.7, 3.0, 0.8, True, return_rois_num=True)
    return [*plain, *in_pixels]


def decayed(boxes: Any, scores: Any) -> list[Any]:
    linear = vision.matrix_nms(boxes, scores, 0.1, 0.2, -1, 6, return_index=True)
    return [*linear, *vision.matrix_nms(boxes, scores, 0.25, 0.1, 3, -1, True, 1.5, 0, False, True)]


def losses(x: Any, labels: Any, shares: Any) -> list[Any]:
    hard = functional.softmax_with_cross_entropy(x, labels, ignore_index=1, return_softmax=True, axis=1)
    return [*hard, functional.softmax_with_cross_entropy(x * 30, shares, soft_label=True)]


def medians(median: Callable[..., Any], x: Any) -> list[Any]:
    return [median(x, 1), median(paddle.sqrt(x + 1), 2, keepdim=True), median(x)]


COMMON_CALLS: list[Call] = [
    (
        "adaptive_pool",
        "f1x2x7x5 f3x2",
        lambda x, y: [functional.adaptive_avg_pool2d(x, list(paddle.shape(y).unbind()))],
    ),
    ("allclose", "f2x3", lambda x: [paddle.allclose(x, x + 0.01, atol=0.02), paddle.allclose(x, x + 0.01)]),
    ("bernoulli", "p1", lambda p: moments(paddle.bernoulli((p * 0 + 0.2).expand(DRAWS)) * 5)),
    ("bilinear", "f2x3 f2x4 f5x3x4 f1x5", lambda *inputs: [functional.bilinear(*inputs)]),
    ("bincount", "i6 f6", lambda x, weights: [paddle.bincount(x, minlength=5), paddle.bincount(x, weights)]),
    ("complex", "f2x3 f2x3x2", complex_arithmetic),
    ("cross_entropy", "f2x3x4 i2x1x4 p2x3x4", losses),
    ("cummax", "w3x5 f2x4", lambda x, y: [*paddle.cummax(x // 20, 1), *paddle.cummin(paddle.sqrt(y + 1), 0, "int32")]),
    ("diag_embed", "f2x3", lambda x: [paddle.diag_embed(x, 1), paddle.diag_embed(x, -2, 2, 0)]),
    ("distribute_fpn_proposals", "regions counts", distributed),
    ("equal_all", "i2x3 i3x2", lambda x, y: [paddle.equal_all(x, x), paddle.equal_all(x, y), paddle.is_empty(x)]),
    ("fft_c2c", "f3x4x2", complex_transforms),
    ("fft_r2c", "f3x6", real_transforms),
    ("frame", "f2x9", lambda x: [signal.frame(x, 4, 2), signal.frame(x.transpose([1, 0]), 3, 3, 0)]),
    ("gather_tree", "w4x2x3 k4x2x3", lambda ids, parents: [functional.gather_tree(ids, parents)]),
    ("gaussian", "p1", lambda p: moments(paddle.tensor.random.gaussian(DRAWS, 3.0, 2.0) + p * 0)),
    ("generate_proposals", "u2x2x2x3 u2x8x2x3 anchors variances sizes", proposed),
    ("isclose", "f2x3 u2x3", lambda x, y: [paddle.isclose(paddle.sqrt(x), paddle.sqrt(x + y), 0.1, 0.1, True)]),
    ("matrix_nms", "boxes scores", decayed),
    (
        "multinomial",
        "weights",
        lambda p: [*moments(paddle.multinomial(p, DRAWS[0], True) * 4), paddle.multinomial(p, 2).sort()],
    ),
    ("nanmedian", "f2x4x5", lambda x: medians(paddle.nanmedian, x)),
    ("overlap_add", "f2x4x3", lambda x: [signal.overlap_add(x, 2), signal.overlap_add(x, 3, 0)]),
    ("randint", "p1", lambda p: moments(paddle.randint(2, 9, DRAWS).astype("float32") + p * 0)),
    ("randperm", "i6", lambda x: [paddle.randperm(6).sort() + x]),
    ("rrelu", "f2x3", lambda x: [functional.rrelu(x, 0.1, 0.4, training=False)]),
    ("tril_indices", "i1", lambda x: [paddle.tril_indices(3, 4, -1) + x, paddle.triu_indices(4, 3, 1) + x]),
    ("uniform", "p1", lambda p: moments(paddle.uniform(DRAWS, min=-1.0, max=13.0) + p * 0)),
    (
        "unique_consecutive",
        "i9 i8x1",
        lambda x, y: [*paddle.unique_consecutive(x, True, True), paddle.unique_consecutive(y, axis=0)],
    ),
]
