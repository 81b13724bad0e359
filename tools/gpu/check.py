"""Checks nncv on a GPU, then times it beside PyTorch. The most telling checks come first, and each prints as it goes.

Exit status: 0 all matches and is fast enough; 1 a check failed; 3 something was skipped, for want of a GPU or PyTorch.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Literal

Verdict = Literal["passed", "failed", "skipped"]

HERE = Path(__file__).resolve().parent
# The most that nncv may take of PyTorch's time, by batch.
GOALS = {1: 0.5, 32: 0.9}
PARTS = ["kernels", "models", "speed"]
# Relative, and as a share of the largest output. nncv's default would rerun a whole batch on the CPU many times.
TOLERANCES = {"fp32": (1e-4, 1e-5), "tf32": (0.01, 0.01), "fp16": (0.01, 0.01)}
MOST_SECONDS = 300


def nvidia_folders() -> list[str]:
    """Where PyTorch's wheels keep cuDNN and cuBLAS, for a machine that has no other copy."""
    spec = importlib.util.find_spec("nvidia")
    roots = spec.submodule_search_locations if spec else None
    return [str(folder) for root in roots or [] for folder in sorted(Path(root).glob("*/lib"))]


def call(program: str, *words: object, output: IO[str] | None = None) -> int:
    """What the program prints shows at once, unless it goes to `output`."""
    folders = [os.environ.get("LD_LIBRARY_PATH", ""), *nvidia_folders()]
    environment = os.environ | {"LD_LIBRARY_PATH": ":".join(filter(None, folders))}
    command = [str(word) for word in (HERE / "bin" / program, *words)]
    try:
        return subprocess.run(command, env=environment, stdout=output, timeout=MOST_SECONDS, check=False).returncode
    except subprocess.TimeoutExpired:
        print(f"no end after {MOST_SECONDS} seconds")
        return 1


def check_kernels(scratch: Path) -> Verdict:
    report = scratch / "tests.json"
    if call("nncv_tests", "--gtest_filter=Cuda/*/Gpu", f"--gtest_output=json:{report}") != 0:
        return "failed"
    results = {test["result"] for suite in json.loads(report.read_text())["testsuites"] for test in suite["testsuite"]}
    return "passed" if results == {"COMPLETED"} else "skipped"


def check_models(device: str, scratch: Path) -> Verdict:
    verdict: Verdict = "passed"
    for case in sorted(HERE.glob("cases/*/case.json")):
        print(case.parent.name, end=": ")
        facts, expected = json.loads(case.read_text()), scratch / "expected.npz"
        given = ["-i", case.parent / facts["runs"][0]["inputs"]] if "runs" in facts else ["--random"]
        run = ["run", case.parent / facts["model"], *facts.get("args", []), *given]
        if call("nncv", *run, "--device", "reference", "-o", expected) or call(
            "nncv", *run, "--device", device, "--expect", expected
        ):
            verdict = "failed"
    return verdict


def timed(*flags: object) -> dict[str, float] | None:
    """Nothing if the outputs are not those expected."""
    with tempfile.TemporaryFile("w+") as report:
        if call("nncv", "bench", *flags, "--json", output=report) != 0:
            return None
        report.seek(0)
        times: dict[str, float] = json.load(report)
        return times


def check_speed(options: argparse.Namespace, scratch: Path) -> Verdict:
    if importlib.util.find_spec("torch") is None:
        print("This Python has no PyTorch; name another in $PYTHON.")
        return "skipped"
    import numpy as np
    from as_onnx import write_onnx
    from in_torch import TorchNet
    from networks import NETWORKS

    verdict: Verdict = "passed"
    model, given, expected = scratch / "model.onnx", scratch / "x.npy", scratch / "y.npy"
    print("| Model | Precision | Batch | First run s | nncv ms | PyTorch ms | Ratio | Goal |")
    for network in (network for network in NETWORKS if re.search(options.only, network.name)):
        write_onnx(network, model)
        exact = TorchNet(options.device, "fp32")
        for precision in options.precisions:
            peers = [TorchNet(options.device, precision, layout) for layout in network.layouts]
            for batch in options.batches:
                print(f"| {network.name} | {precision} | {batch} |", end=" ")
                x = network.make_input(batch)
                y = exact.run(network, x)
                np.save(given, x)
                np.save(expected, y)
                flags = [
                    model,
                    "-i",
                    given,
                    "--device",
                    options.device,
                    "--precision",
                    precision,
                    "--runs",
                    options.runs,
                ]
                rtol, share = TOLERANCES[precision]
                times = timed(*flags, "--expect", expected, "--rtol", rtol, "--atol", share * np.abs(y).max())
                if times is None:
                    verdict = "failed"
                    continue
                ours, theirs = times["median_ms"], min(peer.median_ms(network, x, options.runs) for peer in peers)
                first = times["first_run_ms"] / 1000
                print(f"{first:.1f} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} | {GOALS[batch]} |")
                if ours / theirs > GOALS[batch]:
                    verdict = "failed"
    return verdict


def main() -> int:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("--device", default="cuda", help="cuda:N for another card, or cpu to try this script out")
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    parser.add_argument("--precisions", nargs="+", default=list(TOLERANCES), choices=list(TOLERANCES))
    parser.add_argument("--batches", nargs="+", default=list(GOALS), choices=list(GOALS), type=int)
    parser.add_argument("--only", default="", metavar="REGEX", help="time only the networks whose name matches")
    parser.add_argument("--runs", default=50, type=int)
    options = parser.parse_args()

    print("A first small model:")
    status = call("nncv", "run", HERE / "cases/digits/digits.onnx", "--random", "--device", options.device)
    if status != 0:
        return 3 if status == 3 else 1

    verdicts: dict[str, Verdict] = {}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        parts: dict[str, Callable[[], Verdict]] = {
            "kernels": lambda: check_kernels(scratch),
            "models": lambda: check_models(options.device, scratch),
            "speed": lambda: check_speed(options, scratch),
        }
        for part in options.parts:
            verdicts[part] = parts[part]()
            print(f"== {part}: {verdicts[part]}\n")

    print(", ".join(f"{part}: {verdict}" for part, verdict in verdicts.items()))
    if "failed" in verdicts.values():
        return 1
    return 3 if "skipped" in verdicts.values() else 0


if __name__ == "__main__":
    sys.exit(main())
