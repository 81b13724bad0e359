"""Packs nncv, its Python module and its libraries into a wheel.

usage: make_wheel.py BUILD_FOLDER OUTPUT_FOLDER
"""

import os
import re
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path

from isolation import isolate
from libraries import FOLDER, output_of
from notices import nanobind_notices
from tarball import ROOT, cmake_setting, install

PLATFORM = "manylinux_2_34_x86_64"
LARGEST = 60e6
# Where NVIDIA's wheels put their libraries, below site-packages.
NVIDIA_FOLDERS = ["nvidia/cudnn/lib", "nvidia/cu13/lib"]


def load_nvidia_late(package: Path) -> None:
    """A manylinux wheel links nothing that it does not hold, so the plug-in's loader opens those libraries for it."""
    plugin = package / FOLDER / "cuda.so"
    if not plugin.exists():
        return
    needed = [name for name in output_of("patchelf", "--print-needed", plugin).split() if re.match("lib(cu|nv)", name)]
    plugin.with_suffix(".needs").write_text("\n".join(needed) + "\n")
    for name in needed:
        output_of("patchelf", "--remove-needed", name, plugin)
    for loader in [package / "bin/nncv", *package.glob("*.so")]:
        folders = [package / FOLDER, *(package.parent / folder for folder in NVIDIA_FOLDERS)]
        search_path = ":".join(f"$ORIGIN/{os.path.relpath(folder, loader.parent)}" for folder in folders)
        output_of("patchelf", "--force-rpath", "--set-rpath", search_path, loader)


def fill_package(build: Path, package: Path) -> None:
    output_of("cmake", "--install", build, "--prefix", package, "--component", "python")
    install(build, package, nanobind_notices())
    libraries = list((package / FOLDER).glob("lib*"))
    users = [package / "bin/nncv", *package.glob("*.so"), *set((package / FOLDER).glob("*.so")).difference(libraries)]
    outside = [Path(path) for path in re.findall(r"(?:=> |\t)(/\S+)", output_of("ldd", package / "bin/nncv"))]
    load_nvidia_late(package)
    isolate(libraries, users, [path for path in outside if not path.is_relative_to(package)])


def describe(folder: Path, version: str) -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    fields = [
        ("Metadata-Version", "2.4"),
        ("Name", project["name"]),
        ("Version", version),
        ("Summary", project["description"]),
        ("License-Expression", project["license"]),
        ("Requires-Python", project["requires-python"]),
        *(("Requires-Dist", requirement) for requirement in project["dependencies"]),
        ("Description-Content-Type", "text/markdown"),
    ]
    head = "".join(f"{name}: {value}\n" for name, value in fields)
    folder.mkdir()
    (folder / "METADATA").write_text(f"{head}\n{(ROOT / project['readme']).read_text()}")
    (folder / "WHEEL").write_text(f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: cp312-abi3-{PLATFORM}\n")


def audit(wheel: Path) -> None:
    report = " ".join(output_of("auditwheel", "show", wheel).split())
    found = re.search(r'platform tag: "manylinux_2_(\d+)_x86_64"', report)
    if not found or int(found[1]) > int(PLATFORM.split("_")[2]):
        sys.exit(f"The wheel is not {PLATFORM}. {report}")
    if wheel.stat().st_size > LARGEST:
        sys.exit(f"The wheel has {wheel.stat().st_size / 1e6:.1f} MB, and may have {LARGEST / 1e6:.0f}.")


def main() -> None:
    build, output = (Path(argument) for argument in sys.argv[1:])
    version = cmake_setting(build, "CMAKE_PROJECT_VERSION")
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree").resolve()
        fill_package(build, tree / "nncv")
        describe(tree / f"nncv-{version}.dist-info", version)
        scripts, shared = tree / f"nncv-{version}.data/scripts", tree / f"nncv-{version}.data/data/share"
        scripts.mkdir(parents=True)
        Path(shutil.copy(ROOT / "python/command.py", scripts / "nncv")).chmod(0o755)
        shutil.move(tree / "nncv/share", shared)
        output_of("wheel", "pack", tree, "--dest-dir", scratch)
        wheel = next(Path(scratch).glob("*.whl"))
        audit(wheel)
        output.mkdir(parents=True, exist_ok=True)
        packed = Path(shutil.copy(wheel, output))
    print(f"{packed}: {packed.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
