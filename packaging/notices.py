"""Gathers the licences of other people's code in a package of nncv, from the files that came with that code.

usage: notices.py CONDA_PREFIX    prints those of the libraries that are compiled into nncv itself
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Code from these packages' headers is part of nncv's own binary.
COMPILED_IN = {"cli11", "flatbuffers", "fmt", "indicators", "libboost-headers", "libhwy", "nlohmann_json", "simdjson"}

GCC_RUNTIME = "GPL-3.0-only WITH GCC-exception-3.1"
# These allow it for a shared library that the user can replace, if its source can be had.
LGPL = {"LGPL-2.0-only", "LGPL-2.1-only", "LGPL-2.1-or-later"}
LGPL_SOURCES = {
    "lame": "https://lame.sourceforge.io/",
    "libsndfile": "https://libsndfile.github.io/libsndfile/",
    "mpg123": "https://www.mpg123.de/",
}
# Each has been read, and lets a binary be passed on beside a program under any licence. Packaging stops at any other.
ALLOWED = {
    "0BSD",
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "BSL-1.0",
    "bzip2-1.0.6",
    "HPND",
    "IJG",
    "MIT",
    "Zlib",
    "zlib-acknowledgement",
    GCC_RUNTIME,
}

INTRODUCTION = """\
nncv is under the Apache License 2.0, which is in the file LICENSE. It comes with the following work of others.
This software is based in part on the work of the Independent JPEG Group.
"""

# A package's record in conda-meta/.
Package = dict[str, Any]


@dataclass
class Notice:
    title: str
    texts: list[str]


def texts_in(folder: Path) -> dict[str, str]:
    return {file.name: file.read_text(errors="replace") for file in sorted(folder.rglob("*")) if file.is_file()}


def licence_files(package: Package) -> dict[str, str]:
    """Conda keeps them only in its cache of packages, which may have been emptied since."""
    cached = Path(package["extracted_package_dir"])
    if cached.exists():
        return texts_in(cached / "info/licenses")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["rattler-build", "package", "extract", package["url"], "--dest", folder], check=True)
        return texts_in(Path(folder, "info/licenses"))


def source_note(package: Package, address: str) -> str:
    return f"The source is at {address}, and its patches and build scripts are in {package['fn']}."


def dagre_notices() -> list[Notice]:
    """For the layout library of the HTML page. Its licences are the comments in it that name a copyright."""
    if not os.environ.get("NNCV_DAGRE"):
        return []
    comments = re.findall(r"/\*.*?\*/", Path(os.environ["NNCV_DAGRE"], "dagre.js").read_text(), re.DOTALL)
    licences = [comment for comment in comments if "Copyright" in comment]
    return [Notice("dagre, with graphlib and Lo-Dash, in nncv and its pages: MIT AND BSD-3-Clause", licences)]


def nanobind_notices() -> list[Notice]:
    installed = Path(os.environ["NNCV_NANOBIND"]).parent.parent
    own = next(installed.glob("*.dist-info/licenses/LICENSE")).read_text()
    robin_map = (installed / "nanobind/ext/robin_map/include/tsl/robin_map.h").read_text().partition("*/")[0]
    return [Notice("nanobind, with robin-map, in the Python module: BSD-3-Clause AND MIT", [own, robin_map])]


class Environment:
    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix.resolve()
        records = (json.loads(file.read_text()) for file in prefix.glob("conda-meta/*.json"))
        self.packages: dict[str, Package] = {record["name"]: record for record in records}

    def owners(self, files: Iterable[Path]) -> set[str]:
        """The names of the packages that these files are from."""
        owner = {self.prefix / file: name for name, package in self.packages.items() for file in package["files"]}
        return {owner[file.resolve()] for file in files}

    def licence_texts(self, package: Package) -> list[str]:
        if package["license"] == GCC_RUNTIME:  # These packages have the exception, but not the licence that it amends.
            return [
                (self.prefix / "share/licenses/gcc-libs/RUNTIME.LIBRARY.EXCEPTION").read_text(),
                licence_files(self.packages["binutils_impl_linux-64"])["COPYING3"],
                source_note(package, "https://gcc.gnu.org/"),
            ]
        if package["name"] == "pugixml":  # Its package has only a README. The licence is the header's last comment.
            return ["/**" + (self.prefix / "include/pugixml.hpp").read_text().rpartition("/**")[2]]
        installed = texts_in(self.prefix / "share/licenses" / package["name"])
        return list((licence_files(package) | installed).values())

    def notice(self, name: str) -> Notice:
        package = self.packages[name]
        texts = self.licence_texts(package)
        if package["license"] in LGPL and name in LGPL_SOURCES:
            texts.append(source_note(package, LGPL_SOURCES[name]))
        elif not ALLOWED.issuperset(re.split(" AND | OR ", package["license"])):
            sys.exit(f"{name} is under {package['license']}. Read that, and if it allows bundling, add it to ALLOWED.")
        return Notice(f"{name} {package['version']} from conda-forge: {package['license']}", texts)

    def notices(self, bundled: Iterable[Path] = ()) -> list[Notice]:
        return [*(self.notice(name) for name in sorted(COMPILED_IN | self.owners(bundled))), *dagre_notices()]


def cuda_notices(toolkit: Path, cudnn_frontend: Path) -> list[Notice]:
    """For what is compiled into the CUDA plug-in. NVIDIA's installers and its wheels name the licence differently."""
    agreements = [*toolkit.glob("EULA.txt"), *toolkit.glob("**/*cuda_runtime*/**/License.txt")]
    frontend = [text for folder in cudnn_frontend.glob("*.dist-info/licenses") for text in texts_in(folder).values()]
    return [
        Notice("NVIDIA's CUDA runtime, in cuda.so", [file.read_text(errors="replace") for file in agreements[:1]]),
        Notice("NVIDIA's cudnn-frontend, in cuda.so", frontend),
    ]


def as_text(notices: list[Notice]) -> str:
    rule = "=" * 100
    parts = [INTRODUCTION, "\n".join(f"  {notice.title}" for notice in notices)]
    for notice in notices:
        if not notice.texts:
            sys.exit(f"No licence file was found for {notice.title}.")
        parts += [f"\n{rule}\n{notice.title}\n{rule}\n", *notice.texts]
    return "\n".join(parts)


if __name__ == "__main__":
    print(as_text(Environment(Path(sys.argv[1])).notices()))
