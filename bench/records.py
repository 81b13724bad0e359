"""Times a million CSV rows through a Titanic classifier: nncv beside pandas with ONNX Runtime, from file to file."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
from models import PUBLISHED
from onnx import helper, numpy_helper
from processes import Command, best_costs

FEATURES = ["Pclass", "Sex", "Age", "SibSp", "Parch", "Fare", "Embarked"]
TITANIC = PUBLISHED / "nnp/titanic-bn-onnx/results.nnp"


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


def compare_records(nncv: Path, threads: int, rounds: int, count: int = 1_000_000) -> None:
    """Prints a table of each side's fastest round, after checking that their results match."""
    with tempfile.TemporaryDirectory() as folder:
        rows, ours, theirs, exported = (Path(folder, name) for name in ("in.csv", "a.csv", "b.csv", "model.onnx"))
        write_passengers(rows, count)
        if TITANIC.exists():
            model, name = TITANIC, "the published Titanic model"
            subprocess.run([nncv, "convert", model, exported], check=True, stdout=subprocess.DEVNULL)
        else:
            model, name = like_model(exported), "a model like Titanic's"

        commands: list[Command] = [
            [nncv, "run", model, "-i", rows, "-o", ours, "--threads", threads],
            [sys.executable, Path(__file__).with_name("run_pandas.py"), exported, rows, theirs, threads],
        ]
        own, peer = best_costs(commands, rounds)
        np.testing.assert_allclose(pd.read_csv(ours), pd.read_csv(theirs), rtol=1e-3, atol=1e-5)

    print(f"| {count:,} rows, {name} | nncv | pandas with ONNX Runtime | Ratio |\n|---|--:|--:|--:|")
    print(f"| Seconds | {own.seconds:.2f} | {peer.seconds:.2f} | {own.seconds / peer.seconds:.2f} |")
    print(f"| Peak MB | {own.peak_mb:.0f} | {peer.peak_mb:.0f} | {own.peak_mb / peer.peak_mb:.2f} |", flush=True)
