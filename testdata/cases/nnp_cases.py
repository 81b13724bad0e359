"""Small NNP networks, built and saved by nnabla."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import nnabla
import nnabla.functions as F
import numpy as np
from drafts import Draft, by_formula, inputs_named_in
from nnabla.utils.save import save as save_nnp

GIVEN = {
    "repeats": np.array([[3, 1, 3, 2, 1, 7]], np.float32),
    "halves": np.array([[[-99, -0.75, -0.25, 0.25, 0.75, 1.25], [-30, -1.33, 0, 0.26, 2, 99]]], np.float32),
}
# So many draws that their rounded moments are the same for every generator.
MANY = (40000,)


def with_moments(draw: Callable[[], Any]) -> Callable[[Any], Any]:
    def build(x: Any) -> Any:
        drawn = draw()
        mean = F.mean(drawn, keepdims=True)
        deviation = F.pow_scalar(F.mean(F.pow_scalar(drawn - mean, 2), keepdims=True), 0.5)
        return x + F.round(F.concatenate(mean, deviation, axis=0))

    return build


def fourier(transform: Callable[..., Any], count: int, norm: str | None, x: Any) -> Any:
    result = transform(x[..., 0] + 1j * x[..., 1], axes=range(-count, 0), norm=norm)
    return np.stack([result.real, result.imag], -1)


def normalized(x: Any, beta: Any, gamma: Any, mean: Any, variance: Any) -> Any:
    return (x - mean) / np.sqrt(variance + 0.01) * gamma + beta


def constant(*values: float) -> Any:
    """A parameter with a value for each channel of a [batch, channels, length] input."""
    array = np.array(values, np.float32).reshape(1, -1, 1)
    return nnabla.parameter.get_parameter_or_create(f"p{len(nnabla.get_parameters())}", array.shape, array)


def quantized_and_back(dtype: Any, scales: list[float], zero_points: list[float], x: Any) -> Any:
    scale, zero_point = constant(*scales), constant(*zero_points)
    levels = F.quantize_linear(x, scale, zero_point, "HALF_TO_EVEN", False, dtype)
    return F.dequantize_linear(levels, scale, zero_point), levels + 0.5


def augmented(shape: tuple[int, ...], pad: tuple[int, int], scale: float, x: Any) -> Any:
    return F.image_augmentation(x, shape, pad, scale, scale, contrast_center=0.5)


# The case, its inputs, its network, and a formula where nnabla has the function only for CUDA.
ROWS: list[tuple[str, str, Callable[..., Any], Callable[..., Any] | None]] = [
    ("Rand", "f2", with_moments(lambda: F.rand(1, 9, MANY)), None),
    ("Randint", "f2", with_moments(lambda: F.randint(2, 9, MANY)), None),
    ("Randn", "f2", with_moments(lambda: F.randn(-4, 3, MANY)), None),
    ("RandBinomial", "f2", with_moments(lambda: F.rand_binomial(20, 0.25, MANY)), None),
    ("RandomCrop", "f2x3x4", lambda x: F.random_crop(x, (3, 4)), None),
    ("ImageAugmentation", "f2x3x4x5", partial(augmented, (3, 4, 5), (0, 0), 1), None),
    ("ImageAugmentation-padded", "f2x1x4x5", partial(augmented, (6, 9), (1, 2), 1), None),
    ("ImageAugmentation-larger", "f1x2x7x12", partial(augmented, (2, 8, 16), (0, 1), 8 / 7), None),
    ("ImageAugmentation-smaller", "f8x12", partial(augmented, (6, 9), (0, 0), 0.75), None),
    ("QuantizeLinear-pair", "halves", partial(quantized_and_back, np.int8, [0.5], [3]), None),
    ("QuantizeLinear-pair-per-axis", "halves", partial(quantized_and_back, np.uint8, [0.5, 0.1], [1, 200]), None),
    # Its result is one element of no defined value.
    ("Sink", "f1x2x2", lambda x: x + F.reshape(F.shape(F.reshape(F.batch_det(x), (1, 1))), (1, 1, 2)), None),
    ("Unique", "repeats", lambda x: F.unique(x, True, 0, True, True, True, True), None),
    ("FFT", "f2x3x4x2", lambda x: F.fft(x, 2), partial(fourier, np.fft.fftn, 2, None)),
    ("FFT-normalized", "f2x5x2", lambda x: F.fft(x, 1, True), partial(fourier, np.fft.fftn, 1, "ortho")),
    ("IFFT", "f2x3x4x2", lambda x: F.ifft(x, 2), partial(fourier, np.fft.ifftn, 2, None)),
    ("IFFT-normalized", "f2x5x2", lambda x: F.ifft(x, 1, True), partial(fourier, np.fft.ifftn, 1, "ortho")),
    (
        "SyncBatchNormalization",
        "f2x3x4 f1x3x1 f1x3x1_b f1x3x1_c p1x3x1",
        lambda *operands: F.batch_normalization(*operands, eps=0.01, batch_stat=False),
        normalized,
    ),
]
# nnabla runs these as they are called, but never from a file.
EAGER = {"Unique"}
# nnabla leaves Sink out of the files that it saves, and a build for the CPU cannot add SyncBatchNormalization to a
# graph. So their rows use functions that give the same shapes, and the text is respelled.
RESPELLED = {
    '"BatchDet"': '"Sink"',
    '"BatchNormalization"': '"SyncBatchNormalization"',
    " batch_normalization_param": " sync_batch_normalization_param",
}


def named(results: Any) -> dict[str, Any]:
    return {f"y{k}": y for k, y in enumerate(results if isinstance(results, tuple) else [results])}


def run_eagerly(build: Callable[..., Any], _: Path, inputs: dict[str, Any]) -> dict[str, Any]:
    with nnabla.auto_forward():
        results = build(*map(nnabla.Variable.from_numpy_array, inputs.values()))
    return {name: np.array(variable.d, np.float32) for name, variable in named(results).items()}


def save(build: Callable[..., Any], is_eager: bool, inputs: dict[str, Any], path: Path) -> None:
    nnabla.logger.disabled = True
    nnabla.clear_parameters()
    variables = {name: nnabla.Variable.from_numpy_array(array) for name, array in inputs.items()}
    with nnabla.auto_forward(is_eager):
        outputs = named(build(*variables.values()))
    batch = len(next(iter(inputs.values())))
    network = {"name": "net", "batch_size": batch, "outputs": outputs, "names": variables}
    executor = {"name": "runtime", "network": "net", "data": list(variables), "output": list(outputs)}
    with nnabla.auto_forward(is_eager):
        save_nnp(
            str(path), {"networks": [network], "executors": [executor]}, include_params=True, variable_batch_size=False
        )
    text = path.read_text()
    for old, new in RESPELLED.items():
        text = text.replace(old, new)
    path.write_text(text)


def drafts() -> Iterator[Draft]:
    for name, operands, build, formula in ROWS:
        inputs = inputs_named_in(operands, GIVEN)
        writer = partial(save, build, name in EAGER, inputs)
        draft = Draft(f"op-{name}", f"{name} of {operands}", "model.nntxt", writer, inputs)
        if formula:
            draft.stand_in = by_formula(formula)
        elif name in EAGER:
            draft.stand_in, draft.stand_in_name = partial(run_eagerly, build), f"nnabla {nnabla.__version__}, eagerly"
        yield draft
