"""A model that is loaded once and run often."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path
from typing import IO, Any, Unpack

from . import _native
from ._options import LoadOptions, Location, arguments_of


class Model:
    """Threads can share it, and it can be pickled, weights and all. `load` makes one."""

    __module__ = "nncv"

    def __init__(self, files: Mapping[str, IO[bytes]], options: LoadOptions) -> None:
        """`files` are by their paths below one folder, with the main one first."""
        self._options = options
        self._copies: dict[str, IO[bytes]] = {}
        copies = ExitStack()
        weakref.finalize(self, copies.close)
        # Weights are mapped into memory, where an export over the same file would tear them away. Copies of our own
        # cannot change, and once unlinked they go with the process.
        with tempfile.TemporaryDirectory(prefix="nncv-") as folder:
            for name, source in files.items():
                path = Path(folder, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
                self._copies[name] = copies.enter_context(path.open("rb"))
            moved = {"params": Path(folder, options["params"])} if "params" in options else {}
            self._loaded = _native.LoadedModel(arguments_of([Path(folder, next(iter(files)))], {**options, **moved}))

    def run(self, *inputs: Any) -> dict[str, Any]:
        """Takes a dict by name, or the inputs in their order. Gives the outputs by name, in their order."""
        if len(inputs) == 1 and isinstance(inputs[0], dict | Mapping):
            return self._loaded.run((), dict(inputs[0]))
        return self._loaded.run(inputs, {})

    def reset(self) -> None:
        """Gives a TFLite model's variables their first values again."""
        self._loaded.reset()

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, ({name: BytesIO(contents_of(copy)) for name, copy in self._copies.items()}, self._options)


def contents_of(file: IO[bytes]) -> bytes:
    # Opened anew, since threads and forked processes would share a position in it.
    return Path(f"/proc/self/fd/{file.fileno()}").read_bytes()


def load(path: Location, /, **options: Unpack[LoadOptions]) -> Model:
    """Reads a model, and makes it ready to run. Its files may change or go afterwards."""
    options = LoadOptions(**{name: value for name, value in options.items() if value is not None})  # type: ignore[typeddict-item]
    paths = [Path(os.path.abspath(file)) for file in _native.files_of(arguments_of([path], options))]  # noqa: PTH100
    root = Path(os.path.commonpath([file.parent for file in paths]))
    if "params" in options:
        options["params"] = os.path.relpath(options["params"], root)
    with ExitStack() as stack:
        return Model({str(file.relative_to(root)): stack.enter_context(file.open("rb")) for file in paths}, options)
