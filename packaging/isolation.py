"""Keeps bundled libraries apart from those of the process that loads them.

PyTorch, Paddle and ONNX bring other versions of the same libraries. The loader takes whichever came first for a file
name or a symbol, so ours get names that no one else has.
"""

import re
import tempfile
from pathlib import Path

from libraries import output_of

ENTRY_POINTS = {"nncv_plugin", "PyInit__native"}
# Users may replace these with builds of their own, which have the usual symbols.
REPLACEABLE = ("libsndfile", "libmp3lame", "libmpg123")
# auditwheel takes these versions of symbols for demands on the system, even where the wheel has the library itself.
GCC_VERSIONS = re.compile(rb"(?<=\0)(GLIBCXX|CXXABI|GCC)_[0-9.]+(?=\0)")


def defined_in(file: Path) -> set[str]:
    """Not the names of versions, which are absolute symbols."""
    rows = [line.split() for line in output_of("x86_64-conda-linux-gnu-nm", "-D", "--defined-only", file).splitlines()]
    return {row[2].partition("@")[0] for row in rows if row[1] != "A"}


def private_name(library: str) -> str:
    return library.replace(".so", "-nncv.so", 1)


def isolate(libraries: list[Path], users: list[Path], system: list[Path]) -> None:
    """`users` are the programs and modules that load the libraries, and `system` what they all take from outside."""
    files = libraries + users
    public = [*system, *(library for library in libraries if library.name.startswith(REPLACEABLE))]
    symbols = set().union(*map(defined_in, files)).difference(ENTRY_POINTS, *map(defined_in, public))
    names = {library.name for library in libraries}
    with tempfile.NamedTemporaryFile("w") as renamings:
        renamings.writelines(f"{symbol} {symbol}.nncv\n" for symbol in sorted(symbols))
        renamings.flush()
        for file in files:
            file.write_bytes(GCC_VERSIONS.sub(lambda version: version[0].lower(), file.read_bytes()))
            output_of("patchelf", "--rename-dynamic-symbols", renamings.name, file)
            needed = names.intersection(output_of("patchelf", "--print-needed", file).split())
            flags = [word for name in sorted(needed) for word in ("--replace-needed", name, private_name(name))]
            if flags:
                output_of("patchelf", *flags, file)
    for library in libraries:
        output_of("patchelf", "--set-soname", private_name(library.name), library)
        library.rename(library.with_name(private_name(library.name)))
