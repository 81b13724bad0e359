"""Runs clang-tidy on the project's sources, and skips each that has passed before exactly as it is now.

usage: tidy.py BUILD_FOLDER CACHE_FOLDER [FILE_OR_FOLDER...]
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def clang_flags(command: str) -> list[str]:
    """GCC's command line, less what only GCC understands, for the same headers."""
    compiler, *words = shlex.split(command)
    kept = []
    for previous, word in zip(["", *words], words, strict=False):
        if word == "-isystem" or previous == "-isystem" or word.startswith(("-D", "-I", "-std=")):
            kept.append(word)
    toolchain = Path(compiler).parent.parent
    target = Path(compiler).name.removesuffix("-g++")
    return [
        f"--target={target}",
        f"--gcc-toolchain={toolchain}",
        f"--sysroot={toolchain / target}/sysroot",
        # For omp.h, which Clang comes without.
        f"-idirafter{next(toolchain.glob(f'lib/gcc/{target}/*/include'))}",
        # One vector width shows all that there is to find.
        "-DHWY_COMPILE_ONLY_STATIC",
        *kept,
    ]


class Precompiled:
    """Clang's own copies of the build's precompiled headers, which save a third of each file's time."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lock = threading.Lock()

    def flags(self, command: str) -> list[str]:
        flags, words = clang_flags(command), shlex.split(command)
        if "-include" not in words:
            return flags
        header = words[words.index("-include") + 1]
        compiled = self.folder / hashlib.sha256(repr([header, flags]).encode()).hexdigest()
        with self.lock:
            if not compiled.exists():
                compiler = ["clang-22", "--driver-mode=g++", "-w", "-fpch-instantiate-templates", "-xc++-header"]
                subprocess.run([*compiler, header, "-o", compiled, *flags], check=True)
        return [*flags, "-include-pch", str(compiled)]


@functools.cache
def own_includes(file: Path) -> frozenset[Path]:
    """A file, and the project's headers that it includes, directly or not."""
    quoted = [ROOT / line.split('"')[1] for line in file.read_text().splitlines() if line.startswith('#include "')]
    return frozenset({file}).union(*(own_includes(header) for header in quoted if header.exists()))


def check(source: Path, command: str, precompiled: Precompiled, cache: Path) -> str:
    """Returns what clang-tidy objects to."""
    inputs = [*sorted(own_includes(source)), ROOT / ".clang-tidy", ROOT / "environment.yml"]
    passed = cache / hashlib.sha256(b"".join(file.read_bytes() for file in inputs)).hexdigest()
    if passed.exists():
        return ""
    flags = precompiled.flags(command)
    done = subprocess.run(["clang-tidy", "--quiet", source, "--", *flags], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        return done.stdout or done.stderr
    passed.touch()
    return ""


def compile_commands(build: Path) -> dict[Path, str]:
    """The command for each source. One that is compiled as a part of a unit is checked by itself, with its command."""
    commands: dict[Path, str] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        parts = re.findall('#include "(.*)"', file.read_text()) if file.parent.name == "Unity" else [file]
        commands |= {Path(part): entry["command"] for part in parts}
    return commands


def main() -> int:
    build, cache, *wanted = (Path(argument).resolve() for argument in sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    commands = compile_commands(build)
    sources = [
        source
        for source in commands
        if source.suffix == ".cpp"
        and not source.is_relative_to(build)
        and any(source.is_relative_to(place) for place in wanted or [ROOT])
    ]
    failures = 0
    jobs = int(os.environ.get("NNCV_JOBS", len(os.sched_getaffinity(0))))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(jobs) as pool:
        precompiled = Precompiled(Path(folder))
        for objection in pool.map(lambda source: check(source, commands[source], precompiled, cache), sources):
            print(objection, end="", flush=True)
            failures += bool(objection)
    print(f"clang-tidy: {len(sources) - failures} of {len(sources)} files are clean")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
