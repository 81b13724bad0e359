"""Converts to TFLite beside onnx2tf, and times both results in LiteRT."""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from models import PUBLISHED

NETWORKS = ["mnist-cntk", "ppocr-cls", "dnsmos-keras", "squeezenet-fp16", "yunet-dynamic", "fastestdet"]
RUNS = 50


def seconds_for(command: list[object]) -> float:
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
    return time.perf_counter() - start


def prepared(model: Path, threads: int) -> Interpreter:
    interpreter = Interpreter(str(model), num_threads=threads)
    interpreter.allocate_tensors()
    for port in interpreter.get_input_details():
        interpreter.set_tensor(port["index"], np.random.default_rng(0).random(port["shape"]).astype(port["dtype"]))
    return interpreter


def median_ms(model: Path, threads: int) -> float:
    interpreter, times = prepared(model, threads), []
    for _ in range(RUNS):
        start = time.perf_counter()
        interpreter.invoke()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def transposes_in(model: Path) -> int:
    return sum(op["op_name"] == "TRANSPOSE" for op in Interpreter(str(model))._get_ops_details())


def print_row(nncv: Path, name: str, threads: int, rounds: int, folder: Path) -> None:
    # onnx2tf writes over the file that it is given.
    source = folder / "model.onnx"
    source.write_bytes((PUBLISHED / "onnx" / name / "model.onnx").read_bytes())
    ((port, sample),) = np.load(PUBLISHED / "onnx" / name / "in0.npz").items()
    sizes = ",".join(map(str, sample.shape))
    files = folder / "ours.tflite", folder / "model_float32.tflite"
    # onnx2tf turns every input of three or more axes, be it an image or not.
    layout = ["--layout=nhwc"] if sample.ndim == 4 else []
    own = seconds_for([nncv, "convert", source, files[0], f"--shape={port}={sizes}", *layout])
    peer = seconds_for(["onnx2tf", "-i", source, "-o", folder, "-ois", f"{port}:{sizes}"])
    times = [[median_ms(file, threads) for file in files] for _ in range(2 * rounds)]
    own_ms, peer_ms = map(min, zip(*times, strict=True))
    counts = " | ".join(str(transposes_in(file)) for file in files)
    print(f"| {name} | {own:.2f} | {own / peer:.3f} | {own_ms:.3g} | {own_ms / peer_ms:.2f} | {counts} |", flush=True)


def compare_tflite(nncv: Path, threads: int, rounds: int) -> None:
    print("| Model | To convert, s | Of onnx2tf's | In LiteRT, ms | Of onnx2tf's | Transposes | onnx2tf's |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in NETWORKS:
        with tempfile.TemporaryDirectory() as folder:
            print_row(nncv, name, threads, rounds, Path(folder))
    print()
