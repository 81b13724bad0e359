"""Times nncv beside ONNX Runtime, in float32 on the same inputs, after checking that their outputs match.

Each timing is a process of its own, in alternating rounds. A ratio is nncv's best median over the peer's.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from resnet import resnet50

Inputs = dict[str, NDArray[np.generic]]
Figures = dict[str, float]


def images(batch: int) -> Inputs:
    return {"image": np.random.default_rng(0).standard_normal((batch, 3, 224, 224), np.float32)}


def tokens(count: int) -> Inputs:
    ids = np.random.default_rng(0).integers(1000, 30000, (1, count))
    return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}


def minilm(_: Path) -> Path:
    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))


@dataclass
class Benchmark:
    name: str
    fetch: Callable[[Path], Path]
    inputs: Inputs
    runs: int


BENCHMARKS = [
    Benchmark("ResNet-50", resnet50, images(1), 40),
    Benchmark("ResNet-50, batch 8", resnet50, images(8), 6),
    Benchmark("MiniLM, 128 tokens", minilm, tokens(128), 60),
]


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def measure(benchmark: Benchmark, options: argparse.Namespace, scratch: Path) -> tuple[Figures, Figures]:
    """Returns the best round of nncv and of ONNX Runtime."""
    model, inputs, expected = benchmark.fetch(options.models), scratch / "in.npz", scratch / "out.npz"
    np.savez(inputs, allow_pickle=False, **benchmark.inputs)
    peer = [sys.executable, Path(__file__).with_name("time_onnxruntime.py"), model, inputs, expected, options.threads]
    ours = [options.nncv, "bench", model, "-i", inputs, "--threads", options.threads, "--json", "--runs"]

    output_of(*peer, 1)
    output_of(options.nncv, "run", model, "-i", inputs, "--expect", expected)
    rounds = [[json.loads(output_of(*side, benchmark.runs)) for side in (ours, peer)] for _ in range(options.rounds)]
    nncv, onnxruntime = (min(side, key=lambda figures: figures["median_ms"]) for side in zip(*rounds, strict=True))
    return nncv, onnxruntime


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--nncv", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--models", required=True, type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--only", default="", metavar="REGEX", help="only the models whose name matches")
    parser.add_argument("--threads", default=2, type=int)
    parser.add_argument("--rounds", default=3, type=int)
    options = parser.parse_args()
    options.models.mkdir(parents=True, exist_ok=True)

    print("| Model | nncv ms | ONNX Runtime ms | Time ratio | Memory ratio |\n|---|--:|--:|--:|--:|")
    for benchmark in BENCHMARKS:
        if re.search(options.only, benchmark.name):
            with tempfile.TemporaryDirectory() as scratch:
                ours, peer = measure(benchmark, options, Path(scratch))
            times = [ours["median_ms"], peer["median_ms"]]
            ratios = [ours[key] / peer[key] for key in ("median_ms", "peak_rss_mb")]
            print(
                f"| {benchmark.name} | " + " | ".join(f"{figure:.2f}" for figure in times + ratios) + " |", flush=True
            )


if __name__ == "__main__":
    main()
