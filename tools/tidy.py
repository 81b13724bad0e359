"""Runs clang-tidy on the project's sources, and skips each that has passed before exactly as it is now.

usage: tidy.py BUILD_FOLDER CACHE_FOLDER [FILE_OR_FOLDER...]
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def clang_flags(command: str) -> list[str]:
    """GCC's command line, less what only GCC understands, for the same headers."""
    compiler, *words = shlex.split(command)
    kept = []
    for previous, word in zip(["", *words], words, strict=False):
        if word == "-isystem" or previous == "-isystem" or word.startswith(("-D", "-I", "-std=", "-fopenmp")):
            kept.append(word)
    toolchain = Path(compiler).parent.parent
    target = Path(compiler).name.removesuffix("-g++")
    # clang-tools comes without the compiler's own headers. GCC's serve, as long as no library asks for its intrinsics.
    own_headers = next(toolchain.glob(f"lib/gcc/{target}/*/include"))
    return [
        f"--target={target}",
        f"--gcc-toolchain={toolchain}",
        f"--sysroot={toolchain / target}/sysroot",
        f"-idirafter{own_headers}",
        "-U__SSE__",
        "-U__SSE2__",
        *kept,
    ]


@functools.cache
def own_includes(file: Path) -> frozenset[Path]:
    """A file, and the project's headers that it includes, directly or not."""
    quoted = [ROOT / line.split('"')[1] for line in file.read_text().splitlines() if line.startswith('#include "')]
    return frozenset({file}).union(*(own_includes(header) for header in quoted if header.exists()))


def check(source: Path, flags: list[str], cache: Path) -> str:
    """Returns what clang-tidy objects to."""
    inputs = [*sorted(own_includes(source)), ROOT / ".clang-tidy", ROOT / "environment.yml"]
    passed = cache / hashlib.sha256(b"".join(file.read_bytes() for file in inputs)).hexdigest()
    if passed.exists():
        return ""
    done = subprocess.run(["clang-tidy", "--quiet", source, "--", *flags], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        return done.stdout or done.stderr
    passed.touch()
    return ""


def main() -> int:
    build, cache, *wanted = (Path(argument).resolve() for argument in sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    commands = {
        Path(entry["file"]): entry["command"] for entry in json.loads((build / "compile_commands.json").read_text())
    }
    sources = [
        source
        for source in commands
        if not source.is_relative_to(build) and any(source.is_relative_to(place) for place in wanted or [ROOT])
    ]
    failures = 0
    with ThreadPoolExecutor(int(os.environ.get("NNCV_JOBS", len(os.sched_getaffinity(0))))) as pool:
        for objection in pool.map(lambda source: check(source, clang_flags(commands[source]), cache), sources):
            print(objection, end="", flush=True)
            failures += bool(objection)
    print(f"clang-tidy: {len(sources) - failures} of {len(sources)} files are clean")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
