"""Compares the GPU with the reference on every kernel and on the bundled models, then times nncv beside PyTorch.

Exit status: 0 all matches and is fast enough; 1 a check failed; 3 something was skipped, for want of a GPU or PyTorch.
"""

import argparse
import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Literal

Verdict = Literal["passed", "failed", "skipped"]

HERE = Path(__file__).resolve().parent
# The most that nncv may take of PyTorch's time, by batch.
GOALS = {1: 0.7, 32: 1.0}


def nvidia_folders() -> list[str]:
    """Where PyTorch's wheels keep cuDNN and cuBLAS, for a machine that has no other copy."""
    spec = importlib.util.find_spec("nvidia")
    roots = spec.submodule_search_locations if spec else None
    return [str(folder) for root in roots or [] for folder in sorted(Path(root).glob("*/lib"))]


def call(program: str, *words: object) -> subprocess.CompletedProcess[str]:
    folders = [os.environ.get("LD_LIBRARY_PATH", ""), *nvidia_folders()]
    environment = os.environ | {"LD_LIBRARY_PATH": ":".join(filter(None, folders))}
    command = [str(word) for word in (HERE / "bin" / program, *words)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def check_kernels() -> Verdict:
    done = call("nncv_tests", "--gtest_filter=Cuda/Kernels.*/Gpu", "--gtest_brief=1")
    print(done.stdout + done.stderr, end="")
    if done.returncode != 0:
        return "failed"
    return "skipped" if "SKIPPED" in done.stdout else "passed"


def check_models(device: str, scratch: Path) -> Verdict:
    verdict: Verdict = "passed"
    for case in sorted(HERE.glob("cases/*/case.json")):
        facts, expected = json.loads(case.read_text()), scratch / "expected.npz"
        given = ["-i", case.parent / facts["runs"][0]["inputs"]] if "runs" in facts else ["--random"]
        run = ["run", case.parent / facts["model"], *facts.get("args", []), *given]
        done = call("nncv", *run, "--device", "reference", "-o", expected)
        if done.returncode == 0:
            done = call("nncv", *run, "--device", device, "--expect", expected)
        print(f"{case.parent.name}: {done.stdout}{done.stderr}", end="", flush=True)
        if done.returncode != 0:
            verdict = "failed"
    return verdict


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
    print("| Model | Precision | Batch | nncv ms | PyTorch ms | Ratio | Goal |\n|---|---|--:|--:|--:|--:|--:|")
    for network in (network for network in NETWORKS if re.search(options.only, network.name)):
        write_onnx(network, model)
        for precision in options.precisions:
            peer = TorchNet(options.device, precision)
            for batch in options.batches:
                x = network.make_input(batch)
                y = peer.run(network, x)
                np.save(given, x)
                np.save(expected, y)
                flags = [model, "-i", given, "--device", options.device, "--precision", precision]
                looser = [] if precision == "fp32" else ["--rtol", 0.05, "--atol", 0.02 * np.abs(y).max()]
                done = call("nncv", "run", *flags, "--expect", expected, *looser)
                if done.returncode == 0:
                    done = call("nncv", "bench", *flags, "--runs", options.runs, "--json")
                row = f"| {network.name} | {precision} | {batch} |"
                if done.returncode != 0:
                    print(row, done.stderr.strip())
                    verdict = "failed"
                    continue
                ours, theirs = json.loads(done.stdout)["median_ms"], peer.median_ms(network, x, options.runs)
                print(f"{row} {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} | {GOALS[batch]} |", flush=True)
                if ours / theirs > GOALS[batch]:
                    verdict = "failed"
    return verdict


def main() -> int:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("--device", default="cuda", help="cuda:N for another card, or cpu to try this script out")
    parser.add_argument("--precisions", nargs="+", default=["fp32"], choices=["fp32", "tf32", "fp16"])
    parser.add_argument("--batches", nargs="+", default=list(GOALS), choices=list(GOALS), type=int)
    parser.add_argument("--only", default="", metavar="REGEX", help="time only the networks whose name matches")
    parser.add_argument("--runs", default=50, type=int)
    options = parser.parse_args()

    verdicts: dict[str, Verdict] = {"kernels": check_kernels(), "models": "skipped", "speed": "skipped"}
    probe = call("nncv", "run", HERE / "cases/digits/digits.onnx", "--random", "--device", options.device)
    print(probe.stderr, end="")
    if probe.returncode == 0:
        with tempfile.TemporaryDirectory() as scratch:
            verdicts["models"] = check_models(options.device, Path(scratch))
            verdicts["speed"] = check_speed(options, Path(scratch))
    elif probe.returncode != 3 or verdicts["kernels"] != "skipped":
        verdicts["models"] = "failed"

    print("\n" + "\n".join(f"{part}: {verdict}" for part, verdict in verdicts.items()))
    if "failed" in verdicts.values():
        return 1
    return 3 if "skipped" in verdicts.values() else 0


if __name__ == "__main__":
    sys.exit(main())
