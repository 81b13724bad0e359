"""Reads and writes the archives of cases, and the files of values in them. Equal contents give equal bytes."""

from __future__ import annotations

import io
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).resolve().parent


def write_zip(path: Path, members: dict[str, bytes], compression: int) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, contents in members.items():
            # A bare ZipInfo has a fixed date.
            archive.writestr(zipfile.ZipInfo(name), contents, compression, compresslevel=9)


def unpack(archive: str, folder: Path) -> None:
    with zipfile.ZipFile(HERE / f"{archive}.zip") as packed:
        packed.extractall(folder)


def pack(folder: Path, archive: str) -> None:
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    write_zip(HERE / f"{archive}.zip", {name: (folder / name).read_bytes() for name in names}, zipfile.ZIP_DEFLATED)


def read_values(path: Path) -> dict[str, Any]:
    """Arrays by name. A `.pb` file holds ONNX's one map as an input, or its one list of maps as an output."""
    if path.suffix == ".npz":
        return dict(np.load(path))
    from onnx import MapProto, SequenceProto, numpy_helper

    if path.name.startswith("in"):
        mapping = MapProto.FromString(path.read_bytes())
        keys = list(mapping.keys) or [key.decode() for key in mapping.string_keys]
        return {mapping.name: dict(zip(keys, map(float, numpy_helper.to_list(mapping.values))))}
    maps = SequenceProto.FromString(path.read_bytes())
    return {maps.name: numpy_helper.to_list(maps)}


def write_values(path: Path, values: dict[str, Any]) -> None:
    if path.suffix == ".npz":
        write_zip(path, {f"{name}.npy": as_npy(array) for name, array in values.items()}, zipfile.ZIP_STORED)
        return
    from onnx import SequenceProto, helper

    ((name, value),) = values.items()
    if isinstance(value, dict):
        message = as_map(name, value)
    else:
        message = helper.make_sequence(name, SequenceProto.MAP, [as_map("", item) for item in value])
    path.write_bytes(message.SerializeToString())


def as_map(name: str, mapping: dict[Any, float]) -> Any:
    from onnx import TensorProto, helper, numpy_helper

    values = numpy_helper.from_list([np.array(value, np.float32) for value in mapping.values()])
    if all(isinstance(key, str) for key in mapping):
        return helper.make_map(name, TensorProto.STRING, [key.encode() for key in mapping], values)
    return helper.make_map(name, TensorProto.INT64, list(mapping), values)


def suffix_for(values: dict[str, Any]) -> str:
    return ".pb" if any(isinstance(value, (dict, list)) for value in values.values()) else ".npz"


def as_npy(array: Any) -> bytes:
    file = io.BytesIO()
    np.save(file, np.array(array, str if array.dtype == object else None, order="C"), allow_pickle=False)
    return file.getvalue()
