"""Installs micromamba from conda-forge into a folder, for a machine that has no conda of any kind.

usage: get_micromamba.py FOLDER
"""

import asyncio
import os
import sys

import rattler


async def install(folder: str) -> None:
    records = await rattler.solve(["conda-forge"], ["micromamba"], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1]))
    os._exit(0)  # The library's threads can crash an orderly shutdown of the interpreter.
