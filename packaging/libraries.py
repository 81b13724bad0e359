"""Makes the programs in a folder independent of the toolchain, and of where the folder lies."""

import os
import re
import shutil
import subprocess
from pathlib import Path

# Not lib/ itself, where they would replace the user's own libraries if the folder is unpacked into /usr/local.
FOLDER = "lib/nncv"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def libraries_of(program: Path, toolchain: Path) -> list[Path]:
    """Those from the toolchain. The C library and NVIDIA's are the other machine's own."""
    found = [Path(path) for path in re.findall(r"=> (/\S+)", output_of("ldd", program))]
    return [path for path in found if path.is_relative_to(toolchain)]


def bundle_libraries(prefix: Path, toolchain: Path) -> set[Path]:
    """Copies in the libraries that the programs and plug-ins load, and returns the originals."""
    folder = prefix / FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    programs = [*prefix.glob("bin/*"), *prefix.glob("*.so"), *folder.glob("*.so")]
    libraries = {library for program in programs for library in libraries_of(program, toolchain)}
    copies = [Path(shutil.copy(library, folder)) for library in libraries]

    for file in programs + copies:
        search_path = Path("$ORIGIN", os.path.relpath(folder, file.parent))
        # The toolchain's start-up file claims x86-64-v2 for any program, which manylinux does not allow.
        notes = ["--remove-section=.note.gnu.property"] if file.parent.name == "bin" else []
        output_of("x86_64-conda-linux-gnu-strip", "--strip-unneeded", *notes, file)
        # Unlike a RUNPATH, an RPATH goes before LD_LIBRARY_PATH, which often leads to an older libstdc++.
        output_of("patchelf", "--force-rpath", "--set-rpath", search_path, file)
    return libraries
