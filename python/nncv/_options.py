"""The commands' flags as keyword arguments."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, TypedDict

type Location = str | os.PathLike[str]
type Names = str | Sequence[str]
type Shape = str | Sequence[int | str]


class ModelOptions(TypedDict, total=False):
    params: Location
    executor: str
    network: str
    init_missing: bool
    signature: str
    shape: Shape | Mapping[str, Shape]
    dim: Mapping[str, int]
    output: Names
    start_at: Names
    max_memory: int | str


class LoadOptions(ModelOptions, total=False):
    device: str
    precision: Literal["fp32", "tf32", "fp16"]
    threads: int


class ComparingOptions(TypedDict, total=False):
    input: Location | Sequence[Location] | Mapping[str, Location | float]
    seed: int
    rtol: float
    atol: float
    pixel_range: float
    mean: Sequence[float]
    std: Sequence[float]
    bgr: bool
    rgb: bool
    resample: Literal["bicubic", "bilinear"]
    columns: str
    header: int
    decimal: Literal["point", "comma"]
    spaces: Literal["keep", "trim"]
    totals: Literal["keep", "skip"]
    frame: int
    hop: int


class InfoOptions(ModelOptions, total=False):
    values: bool


class CheckOptions(LoadOptions, ComparingOptions, total=False):
    changed: bool
    strict: bool
    ignore: Names
    require_dynamic_batch: bool
    target: Names
    run: bool
    jobs: int


class DiffOptions(LoadOptions, ComparingOptions, total=False):
    ignore: Names
    witness: Location
    layers: bool
    html: Location
    params_a: Location
    params_b: Location


class ConvertOptions(ModelOptions, ComparingOptions, total=False):
    to: str
    batch: int | Literal["dynamic"]
    opset: int
    params_format: Literal["h5", "protobuf", "text"]
    simplify: bool
    quantize: Literal["fp16", "int8", "int8-dynamic", "int4"]
    min_snr: float
    html: Location
    rename: Mapping[str, str]
    external_data: Literal["yes", "no"]
    freeze_defaults: bool
    state: Literal["carried", "fresh"]
    layout: Literal["nhwc"]
    judge: Location
    no_verify: bool
    threads: int


# A list is one value of these flags. Any other flag is repeated for each item.
COMMA_SEPARATED = {"shape", "mean", "std"}


def text_of(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return os.fsdecode(value) if isinstance(value, os.PathLike | bytes) else str(value)


def values_of(name: str, value: object) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{key}={text_of(item)}" for key, item in value.items()]
    if isinstance(value, list | tuple) and name not in COMMA_SEPARATED:
        return [text_of(item) for item in value]
    return [text_of(value)]


def flags_of(options: Mapping[str, object]) -> Iterator[str]:
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            yield flag
        elif value is not False and value is not None:
            for text in values_of(name, value):
                yield from (flag, text)


def arguments_of(paths: Sequence[Location], options: Mapping[str, object]) -> list[bytes]:
    return [os.fsencode(word) for word in [*flags_of(options), "--", *paths]]
