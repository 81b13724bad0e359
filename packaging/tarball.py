"""Packs nncv with its libraries into an archive that runs wherever it is unpacked, and then tries it elsewhere.

usage: tarball.py BUILD_FOLDER OUTPUT_FOLDER
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from libraries import FOLDER, bundle_libraries, output_of
from notices import Environment, Notice, as_text, cuda_notices

ROOT = Path(__file__).resolve().parent.parent


def cmake_setting(build: Path, name: str) -> str:
    lines = (build / "CMakeCache.txt").read_text().splitlines()
    return next(line.partition("=")[2] for line in lines if line.startswith(f"{name}:"))


def install(build: Path, prefix: Path, further_notices: Sequence[Notice] = ()) -> None:
    toolchain = Path(os.environ["NNCV_ENV"])
    output_of("cmake", "--install", build, "--prefix", prefix)
    notices = Environment(toolchain).notices(bundle_libraries(prefix, toolchain))
    if (prefix / FOLDER / "cuda.so").exists():
        toolkit = Path(cmake_setting(build, "CUDAToolkit_NVCC_EXECUTABLE")).resolve().parent.parent
        notices += cuda_notices(toolkit, Path(cmake_setting(build, "CUDNN_FRONTEND_INCLUDE_DIR")).parent)
    (prefix / "share/doc/nncv/NOTICES").write_text(as_text([*notices, *further_notices]))


def try_archive(archive: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="nncv elsewhere ") as prefix:
        output_of("tar", "-xf", archive, "-C", prefix, "--strip-components=1")
        for test in ["relocation", "commands", "completions"]:
            if subprocess.run([ROOT / "tests/install" / test, prefix], check=False).returncode != 0:
                sys.exit(f"The archive fails tests/install/{test}.")


def main() -> None:
    build, output = (Path(argument) for argument in sys.argv[1:])
    name = f"nncv-{cmake_setting(build, 'CMAKE_PROJECT_VERSION')}-linux-x86_64"
    with tempfile.TemporaryDirectory() as scratch:
        install(build, Path(scratch, name))
        # A bare Debian has gzip, and neither xz nor zstd.
        archive = Path(scratch, f"{name}.tar.gz")
        ownership = ["--owner=root:0", "--group=root:0", "--mode=go-w"]
        output_of("tar", "-C", scratch, *ownership, "--sort=name", "-czf", archive, name)
        try_archive(archive)
        output.mkdir(parents=True, exist_ok=True)
        packed = Path(shutil.copy(archive, output))
    print(f"{packed}: {packed.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
