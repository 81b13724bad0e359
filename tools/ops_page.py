"""Prints docs/ops.md, from what `nncv ops` says.

usage: ops_page.py NNCV
"""

import json
import subprocess
import sys
import textwrap

FORMATS = {
    "onnx": "[ONNX](onnx.md)",
    "nnp": "[NNP](nnp.md)",
    "pdmodel": "[Paddle's ProgramDesc](paddle.md)",
    "pir": "[Paddle's PIR](paddle.md)",
    "caffe2": "[Caffe2](caffe2.md)",
    "tflite": "[TFLite](tflite.md)",
    "nncv": "[nncv's text](text.md)",
    "c": "[C source](c.md)",
    "py": "[PyTorch code](pytorch.md)",
}

INTRODUCTION = """\
# Ops

`./dev docs` makes this page from `nncv ops --json`, which reads the tables that nncv works with.

An op that is listed may still be refused for a rare attribute or type. `nncv check MODEL` says whether a given model is
supported, and `nncv check MODEL --target FORMAT` whether it can be converted.
"""

CORE = """\
## Core

Every format's ops are turned into these, and all of them run with any `--device`. One that has no fast kernel for the
CPU, or none for the GPU, runs on the CPU with a plain one. For C source, it is rewritten in other ops where it can be.
"""


def table(heads: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [heads, ["---"] * len(heads), *rows])


def main() -> None:
    ops = json.loads(subprocess.run([sys.argv[1], "ops", "--json"], check=True, stdout=subprocess.PIPE).stdout)
    core = ops.pop("core")

    overview = [
        [FORMATS[name], str(len(entry.get("read", [])) or "none"), "yes" if entry["written"] else "no"]
        for name, entry in ops.items()
    ]
    parts = [INTRODUCTION, table(["Format", "Ops that are read", "Written"], overview)]

    for name, entry in ops.items():
        if "read" in entry and entry["read"] != core["run"]:
            parts += [f"## {FORMATS[name]}\n", textwrap.fill(", ".join(f"`{op}`" for op in entry["read"]), 120) + "\n"]

    kernels = {"CPU": core["cpu_kernels"], "GPU": core["gpu_kernels"], "C": ops["c"]["kernels"]}
    heads = [f"Op ({len(core['run'])})", *(f"{place} ({len(names)})" for place, names in kernels.items())]
    rows = [[f"`{op}`", *("yes" if op in names else "" for names in kernels.values())] for op in core["run"]]
    print(*parts, CORE, table(heads, rows), sep="\n", end="")


if __name__ == "__main__":
    main()
