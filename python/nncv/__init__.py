"""Check, compare, convert and run ONNX, TFLite, NNP, Paddle and Caffe2 models.

Each function takes its command's flags as keywords, and returns what its JSON holds.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Unpack, cast

from . import _native
from ._model import Model, load
from ._options import CheckOptions, ConvertOptions, DiffOptions, InfoOptions, Location, arguments_of
from ._results import Check, Conversion, Diagnostic, Diff, Error, Info

__all__ = [
    "Check",
    "Conversion",
    "Diagnostic",
    "Diff",
    "Error",
    "Info",
    "Model",
    "check",
    "convert",
    "diff",
    "info",
    "load",
]
__version__ = _native.version()


def _call(command: str, paths: Sequence[Location], options: Mapping[str, object]) -> Any:
    return json.loads(_native.call(command, arguments_of(paths, {**options, "json": True})))


def info(model: Location, /, **options: Unpack[InfoOptions]) -> Info:
    """A model's inputs, outputs and ops, and where its parameters and multiply-adds go."""
    return cast(Info, _call("info", [model], options))


def check(*models: Location, **options: Unpack[CheckOptions]) -> Check:
    """Finds every fault that would keep models from running. Faults are its result, so look at `["ok"]`."""
    return cast(Check, _call("check", models, options))


def diff(a: Location, b: Location, /, **options: Unpack[DiffOptions]) -> Diff:
    """Compares two models. `["same"]` is None if nothing could decide it."""
    return cast(Diff, _call("diff", [a, b], options))


def convert(source: Location, target: Location, /, **options: Unpack[ConvertOptions]) -> Conversion:
    """Writes a model in the format that `target`'s extension names, if the result gives the source's values."""
    return cast(Conversion, _call("convert", [source, target], options))
