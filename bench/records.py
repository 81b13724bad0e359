"""Times a million CSV rows through a Titanic classifier: nncv beside pandas with ONNX Runtime, from file to file."""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
from onnx import helper, numpy_helper

FEATURES = ["Pclass", "Sex", "Age", "SibSp", "Parch", "Fare", "Embarked"]
PUBLISHED = Path(__file__).parents[2] / "shared/models/nnp/titanic-bn-onnx/results.nnp"

# A child starts with its parent's peak memory, so a process that holds nothing starts the one that is measured.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    peak_mb: float


def cost_of(*command: object) -> Cost:
    launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
    return Cost(*map(float, subprocess.run(launch, check=True, stdout=subprocess.PIPE).stdout.split()))


def like_model(path: Path) -> Path:
    """Dense layers and a softmax, with seeded weights, of about the published model's size."""
    generator = np.random.default_rng(0)
    nodes, weights, x = [], [], "x"
    for layer, shape in enumerate([(len(FEATURES), 16), (16, 8), (8, 2)]):
        names = [f"w{layer}", f"b{layer}"]
        for name, size in zip(names, [shape, shape[1:]], strict=True):
            weights.append(numpy_helper.from_array(generator.normal(0, 0.1, size).astype(np.float32), name))
        nodes.append(helper.make_node("Gemm", [x, *names], [f"dense{layer}"]))
        op, x = ("Softmax", "y") if shape[1] == 2 else ("Relu", f"relu{layer}")
        nodes.append(helper.make_node(op, [f"dense{layer}"], [x]))
    ends = [[helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, ["N", k])] for n, k in [("x", 7), ("y", 2)]]
    graph = helper.make_graph(nodes, "titanic", ends[0], ends[1], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path


def write_passengers(path: Path, count: int) -> None:
    """Seeded rows, with the columns of Neural Network Console's data set."""
    generator = np.random.default_rng(0)
    columns = [
        generator.integers(1, 4, count),
        generator.integers(0, 2, count),
        generator.uniform(1, 80, count).round(1),
        generator.poisson(0.5, count),
        generator.poisson(0.4, count),
        generator.exponential(32, count).round(4),
        generator.integers(0, 3, count),
    ]
    features = {f"x__{k}:{name}": column for k, (name, column) in enumerate(zip(FEATURES, columns, strict=True))}
    pd.DataFrame({"y:Survived": generator.integers(0, 2, count), **features}).to_csv(path, index=False)


def compare_records(nncv: Path | str, threads: int = 2, rounds: int = 3, count: int = 1_000_000) -> None:
    """Prints a table of each side's fastest round, after checking that their results match."""
    with tempfile.TemporaryDirectory() as folder:
        rows, ours, theirs, exported = (Path(folder, name) for name in ("in.csv", "a.csv", "b.csv", "model.onnx"))
        write_passengers(rows, count)
        if PUBLISHED.exists():
            model, name = PUBLISHED, "the published Titanic model"
            subprocess.run([nncv, "convert", model, exported], check=True, stdout=subprocess.DEVNULL)
        else:
            model, name = like_model(exported), "a model like Titanic's"

        commands: list[list[object]] = [
            [Path(nncv).absolute(), "run", model, "-i", rows, "-o", ours, "--threads", threads],
            [sys.executable, Path(__file__).with_name("run_pandas.py"), exported, rows, theirs, threads],
        ]
        costs = [[cost_of(*command) for command in commands] for _ in range(rounds)]
        np.testing.assert_allclose(pd.read_csv(ours), pd.read_csv(theirs), rtol=1e-3, atol=1e-5)

    own, peer = (min(side) for side in zip(*costs, strict=True))
    print(f"| {count:,} rows, {name} | nncv | pandas with ONNX Runtime | Ratio |\n|---|--:|--:|--:|")
    print(f"| Seconds | {own.seconds:.2f} | {peer.seconds:.2f} | {own.seconds / peer.seconds:.2f} |")
    print(f"| Peak MB | {own.peak_mb:.0f} | {peer.peak_mb:.0f} | {own.peak_mb / peer.peak_mb:.2f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nncv", type=Path)
    parser.add_argument("--threads", default=2, type=int)
    parser.add_argument("--rounds", default=3, type=int)
    parser.add_argument("--count", default=1_000_000, type=int)
    compare_records(**vars(parser.parse_args()))
