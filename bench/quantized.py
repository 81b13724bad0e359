"""Times quantized models beside the peers and beside their float originals."""

import json
import statistics
import sys
from pathlib import Path

import models
import numpy as np
import onnx
from processes import Command, output_of

TIME_PEER = Path(__file__).with_name("time_peer.py")
RUNS = 60
# Each with its original.
WHOLE_MODELS = {"resnet50-int8": "resnet50", "mobilenetv2-int8": "mobilenetv2_100", "minilm-int8": "minilm"}
DECODERS = {"smollm2-int8": "smollm2", "smollm2-q4": "smollm2"}


def decoding_step(model: Path, past: int = 64) -> models.Inputs:
    random = np.random.default_rng(0)
    inputs: models.Inputs = {
        "input_ids": np.array([[1000]]),
        "attention_mask": np.ones((1, past + 1), np.int64),
        "position_ids": np.array([[past]]),
    }
    for port in onnx.load(model).graph.input[len(inputs) :]:
        _, heads, _, width = (axis.dim_value for axis in port.type.tensor_type.shape.dim)
        inputs[port.name] = random.standard_normal((1, heads, past, width), np.float32)
    return inputs


def inputs_for(model: Path) -> models.Inputs:
    if model.stem in DECODERS:
        return decoding_step(model)
    if model.stem.startswith("minilm"):
        return models.minilm(model.parent)[1]
    return {"x": np.random.default_rng(0).random((1, 3, 224, 224), np.float32)}


def print_row(nncv: Path, model: Path, original: Path, threads: int, rounds: int) -> float:
    """Gives nncv's time over the quicker peer's."""
    inputs, outputs = model.with_name("inputs.npz"), model.with_name("outputs.npz")
    np.savez(inputs, allow_pickle=False, **inputs_for(model))
    sides: list[Command] = [
        *([nncv, "bench", file, "-i", inputs, "--threads", threads, "--json", "--runs"] for file in (model, original)),
        *([sys.executable, TIME_PEER, peer, model, inputs, outputs, threads] for peer in ("onnxruntime", "openvino")),
    ]
    results = [[json.loads(output_of([*side, RUNS])) for side in sides] for _ in range(rounds)]
    ours, in_floats, *peers = (min(float(run["median_ms"]) for run in side) for side in zip(*results, strict=True))
    times = " | ".join(f"{time:.3g}" for time in (ours, *peers))
    peak, size = results[0][0]["peak_rss_mb"], model.stat().st_size / 2**20
    print(f"| {model.stem} | {times} | {ours / min(peers):.2f} | {ours / in_floats:.2f} | {peak:.0f} | {size:.0f} |")
    return ours / min(peers)


def compare_quantized(nncv: Path, threads: int, rounds: int, folder: Path) -> None:
    def ratios(names: dict[str, str]) -> list[float]:
        files = ((folder / f"{name}.onnx", folder / f"{original}.onnx") for name, original in names.items())
        return [print_row(nncv, model, original, threads, rounds) for model, original in files]

    print("| Model | nncv ms | ONNX Runtime ms | OpenVINO ms | Ratio | Of its float32 time | Peak MB | File MB |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    print(f"| Geometric mean | | | | {statistics.geometric_mean(ratios(WHOLE_MODELS)):.2f} | | | |")
    ratios(DECODERS)
    print(flush=True)
