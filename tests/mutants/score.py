"""Plants faults in ONNX models, and counts how many of them `nncv diff` finds by values alone.

A mutant counts if ONNX Runtime runs it on the case's real inputs, and gets outputs outside the case's tolerance.
nncv is not given those inputs.
"""

import argparse
import json
import multiprocessing
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from mutations import MUTATIONS

MOST_TRIES_PER_MUTANT = 150
MOST_SECONDS_PER_RUN = 5


def outputs_of(model: Path, inputs: list[Path]) -> list[Any]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    runs = [session.run(None, dict(np.load(path))) for path in inputs]
    return [output for run in runs for output in run if isinstance(output, np.ndarray)]


class Runtime:
    """Runs mutants in another process, since one may never end, or crash."""

    def __init__(self) -> None:
        self.pool = multiprocessing.get_context("spawn").Pool(1)

    def outputs_or_none(self, model: Path, inputs: list[Path]) -> list[Any] | None:
        try:
            return self.pool.apply_async(outputs_of, (model, inputs)).get(MOST_SECONDS_PER_RUN)
        except multiprocessing.TimeoutError:
            self.pool.terminate()
            self.pool = multiprocessing.get_context("spawn").Pool(1)
        except Exception:  # ONNX Runtime's errors have no other base.
            pass
        return None


def differ(got: Any, expected: Any, case: dict[str, Any]) -> bool:
    if got.shape != expected.shape or got.dtype.kind != "f":
        return not np.array_equal(got, expected)
    return not np.allclose(got, expected, case.get("rtol", 1e-4), case.get("atol", 1e-5), equal_nan=True)


def mutants_of(folder: Path, count: int, seed: int, scratch: Path, runtime: Runtime) -> Iterator[tuple[Path, str]]:
    case = json.loads((folder / "case.json").read_text())
    source, inputs = folder / case["model"], [folder / run["inputs"] for run in case["runs"]]
    original, expected = onnx.load(source), outputs_of(source, inputs)
    dice, made = random.Random(f"{seed} {folder.name}"), set[bytes]()
    for _ in range(count * MOST_TRIES_PER_MUTANT):
        model = onnx.ModelProto()
        model.CopyFrom(original)
        if (change := dice.choice(MUTATIONS)(model, dice)) is None or model.SerializeToString() in made:
            continue
        path = scratch / f"{folder.name}-{len(made)}.onnx"
        onnx.save(model, path)
        got = runtime.outputs_or_none(path, inputs)
        if got is not None and any(differ(*pair, case) for pair in zip(got, expected, strict=True)):
            made.add(model.SerializeToString())
            yield path, change
            if len(made) == count:
                return


def is_found(nncv: Path, source: Path, mutant: Path, change: str) -> bool:
    ignored = [f"--ignore={aspect}" for aspect in ("interface", "structure", "weights")]
    status = subprocess.run([nncv, "diff", source, mutant, "--threads=1", *ignored], capture_output=True).returncode
    if status != 4:
        print(f"missed, with status {status}: {mutant.stem}: {change}", flush=True)
    return status == 4


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nncv", type=Path)
    parser.add_argument("folders", type=Path, nargs="+", help="searched for case.json files")
    parser.add_argument("--count", type=int, default=20, help="mutants of each model")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--at-least", type=float, default=99, metavar="PERCENT")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where to leave the mutants")
    options = parser.parse_args()

    runtime = Runtime()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        verdicts = [
            pool.submit(is_found, options.nncv, case.with_name(json.loads(case.read_text())["model"]), *mutant)
            for case in sorted(case for folder in options.folders for case in folder.rglob("case.json"))
            for mutant in mutants_of(case.parent, options.count, options.seed, options.keep or Path(scratch), runtime)
        ]
        found = sum(verdict.result() for verdict in verdicts)
    runtime.pool.terminate()
    print(f"diff finds {found} of {len(verdicts)} mutants")
    return int(not verdicts or found < options.at_least / 100 * len(verdicts))


if __name__ == "__main__":
    sys.exit(main())
