"""Times a loaded model in nncv, ONNX Runtime and OpenVINO. A ratio is nncv's best median over the quicker peer's."""

import json
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
from models import TINY, Benchmark
from processes import Command, output_of


def median_ms(command: Command) -> float:
    return float(json.loads(output_of(command))["median_ms"])


def succeeds(command: Command) -> bool:
    return subprocess.run([str(word) for word in command], capture_output=True, check=False).returncode == 0


def measure(nncv: Path, benchmark: Benchmark, threads: int, rounds: int, folder: Path) -> tuple[list[float], int]:
    """Gives the best medians of nncv and of the peers that take the model, and its multiply-adds."""
    model, inputs = benchmark.files(folder)
    onnxruntime, openvino = (
        [sys.executable, Path(__file__).with_name("time_peer.py"), peer, model, inputs, folder / f"{peer}.npz", threads]
        for peer in ("onnxruntime", "openvino")
    )
    output_of([*onnxruntime, 1])
    ours = [nncv, "bench", model, "-i", inputs, "--expect", folder / "onnxruntime.npz", "--threads", threads, "--json"]
    sides = [[*ours, "--runs"], onnxruntime, *([openvino] if succeeds([*openvino, 1]) else [])]
    medians = [[median_ms([*side, benchmark.runs]) for side in sides] for _ in range(rounds)]

    shapes = [
        f"--shape={name}={'x'.join(map(str, array.shape))}" for name, array in np.load(inputs).items() if array.ndim
    ]
    info: Command = [nncv, "info", model, "--json", *shapes]
    macs = json.loads(output_of(info))["macs"] if succeeds(info) else None
    return [min(side) for side in zip(*medians, strict=True)], int(macs or 0)


def built_probe(name: str, threads: int, folder: Path) -> Command:
    flags = ["-std=c++23", "-O2", "-march=native", "-ffp-contract=fast", "-fopenmp"]
    output_of(["x86_64-conda-linux-gnu-g++", *flags, Path(__file__).with_name(f"{name}.cpp"), "-o", folder / name])
    return ["env", f"OMP_NUM_THREADS={threads}", folder / name]


def compare_latency(nncv: Path, benchmarks: list[Benchmark], threads: int, rounds: int, folder: Path) -> None:
    # A shared host is not always at its best, so the peak is taken beside every model.
    probe, peak, results = built_probe("peak", threads, folder), 0.0, {}
    for benchmark in benchmarks:
        results[benchmark.name] = measure(nncv, benchmark, threads, rounds, folder)
        peak = max(peak, float(output_of(probe)))

    print("| Model | nncv ms | ONNX Runtime ms | OpenVINO ms | Ratio | Share of the peak |\n|---|--:|--:|--:|--:|--:|")
    ratios = {}
    for name, (times, macs) in results.items():
        ratios[name] = times[0] / min(times[1:])
        share = f"{2e-6 * macs / times[0] / peak:.0%}" if macs else ""
        cells = [*(f"{time:.3g}" for time in times), "refuses it"][:3]
        print(f"| {name} | {' | '.join(cells)} | {ratios[name]:.2f} | {share} |")
    print(f"| Geometric mean | | | | {statistics.geometric_mean(ratios.values()):.2f} | |")
    if larger := [ratio for name, ratio in ratios.items() if name not in TINY]:
        print(f"| The same without {' and '.join(TINY)} | | | | {statistics.geometric_mean(larger):.2f} | |")
    print(f"\nThe peak is {peak:.0f} GFLOP/s.\n", flush=True)
