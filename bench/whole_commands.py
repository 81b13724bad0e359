"""Times nncv from process start to output file, beside the commands that it replaces."""

import statistics
import sys
from pathlib import Path

from models import PUBLISHED, Benchmark
from processes import Command, best_costs

# Starting a process varies more than a warm run does.
ROUNDS = 7
DETECTOR = PUBLISHED / "paddle/ppocrv3-det"


def print_header(peer: str) -> None:
    print(f"| Command | nncv ms | {peer} ms | Ratio | nncv MB | {peer} MB |\n|---|--:|--:|--:|--:|--:|")


def print_row(name: str, ours: Command, theirs: Command, rounds: int = ROUNDS) -> float:
    own, peer = best_costs([ours, theirs], rounds)
    ratio = own.seconds / peer.seconds
    times = f"{own.seconds * 1000:.0f} | {peer.seconds * 1000:.0f} | {ratio:.2f}"
    print(f"| {name} | {times} | {own.peak_mb:.0f} | {peer.peak_mb:.0f} |", flush=True)
    return ratio


def compare_whole_runs(nncv: Path, benchmarks: list[Benchmark], folder: Path) -> None:
    print_header("Python with ONNX Runtime")
    ratios = []
    for benchmark in benchmarks:
        model, inputs = benchmark.files(folder)
        outputs, script = folder / "outputs.npz", Path(__file__).with_name("run_onnxruntime.py")
        ours: Command = [nncv, "run", model, "-i", inputs, "-o", outputs]
        ratios.append(print_row(f"run {benchmark.name}", ours, [sys.executable, script, model, inputs, outputs]))
    print(f"| Geometric mean | | | {statistics.geometric_mean(ratios):.2f} | | |\n")


def compare_conversion(nncv: Path, folder: Path) -> None:
    print_header("Paddle2ONNX")
    written = folder / "converted.onnx"
    files = ["--model_filename=inference.pdmodel", "--params_filename=inference.pdiparams"]
    # Paddle would load the system's C++ library, which may be too old for this Python's own modules.
    paddle2onnx = ["env", f"LD_LIBRARY_PATH={sys.base_prefix}/lib", "paddle2onnx"]
    theirs: Command = [*paddle2onnx, f"--model_dir={DETECTOR}", *files, f"--save_file={written}"]
    print_row(f"convert {DETECTOR.name}", [nncv, "convert", DETECTOR, written], theirs)
    print()
