"""What pip, uv and pipx call to build nncv from its source. ./dev does the work, with a toolchain of its own."""

import os
import shutil
import subprocess
from pathlib import Path

# These would lead the toolchain's Python into the installer's environment.
HIDDEN = {
    "PYTHONPATH",
    "PYTHONHOME",
    "PYTHONNOUSERSITE",
    "PIP_BUILD_TRACKER",
    "PIP_USER",
    "PIP_TARGET",
    "PIP_PREFIX",
    "VIRTUAL_ENV",
}


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    environment = {name: value for name, value in os.environ.items() if name not in HIDDEN}
    subprocess.run(["./dev", "package", "wheel"], env=environment, check=True)
    [wheel] = Path("build").glob("nncv-*.whl")
    shutil.copy(wheel, wheel_directory)
    return wheel.name


class UnsupportedOperation(Exception):
    """The name is PEP 517's."""


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("nncv is built from a checkout")
