"""Quantizes models with nncv and with ONNX Runtime's quantizer, and has ONNX Runtime judge both on other samples."""

import json
import logging
import pydoc_data.topics
import re
import sys
from pathlib import Path

import numpy as np
import onnx
import onnx.version_converter
import onnxruntime as ort
import skimage
from huggingface_hub import hf_hub_download
from latency import median_ms
from models import Inputs
from onnxruntime import quantization
from processes import output_of
from quantized import RUNS, TIME_PEER
from time_peer import exact_session

SAMPLES, TOKENS = 64, 64


def pictures() -> Inputs:
    """Crops of scikit-image's photographs, scaled as for ImageNet."""
    random, crops = np.random.default_rng(0), []
    names = ["astronaut", "chelsea", "coffee", "rocket", "hubble_deep_field", "immunohistochemistry", "retina"]
    photographs = [getattr(skimage.data, name)() for name in names]
    for k in range(2 * SAMPLES):
        whole = photographs[k % len(photographs)]
        side = int(min(whole.shape[:2]) * random.uniform(0.5, 1))
        top, left = (random.integers(length - side + 1) for length in whole.shape[:2])
        crops.append(skimage.transform.resize(whole[top : top + side, left : left + side], (224, 224)))
    scaled = (np.array(crops) - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    return {"x": scaled.transpose(0, 3, 1, 2).astype(np.float32, order="C")}


def sentences() -> Inputs:
    """Passages of Python's manual, less the words that the vocabulary has only in pieces."""
    file = Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "tokenizer.json"))
    vocabulary = json.loads(file.read_bytes())["model"]["vocab"]
    words = re.findall(r"\w+|[.,]", " ".join(pydoc_data.topics.topics.values()).lower())
    known = [vocabulary[word] for word in words if word in vocabulary]
    starts = np.random.default_rng(0).choice(len(known) // TOKENS, 2 * SAMPLES, replace=False) * TOKENS
    ids = np.array([[vocabulary["[CLS]"], *known[start : start + TOKENS - 2], vocabulary["[SEP]"]] for start in starts])
    return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}


def one_by_one(inputs: Inputs) -> list[Inputs]:
    return [{name: array[k : k + 1] for name, array in inputs.items()} for k in range(SAMPLES)]


class Feeder:
    def __init__(self, inputs: Inputs) -> None:
        self.left = iter(one_by_one(inputs))

    def get_next(self) -> Inputs | None:
        return next(self.left, None)


def quantize_with_onnxruntime(source: Path, result: Path, kind: str, calibration: Inputs) -> None:
    # It would write a scale for each channel into an opset that has none.
    model = onnx.version_converter.convert_version(onnx.load(source), 17)
    if kind == "int8-dynamic":
        quantization.quantize_dynamic(model, result, per_channel=True)
        return
    # With all of a transformer's ops in bytes, its mask would leave nothing of the scores.
    only = {"op_types_to_quantize": ["MatMul"]} if "input_ids" in calibration else {}
    unsigned = quantization.QuantType.QUInt8
    quantization.quantize_static(model, result, Feeder(calibration), per_channel=True, activation_type=unsigned, **only)


def print_row(nncv: Path, source: Path, kind: str, inputs: Inputs, threads: int, rounds: int) -> None:
    ours, theirs, given, timed = (source.with_name(name) for name in ("a.onnx", "b.onnx", "given.npz", "inputs.npz"))
    calibration = {name: array[:SAMPLES] for name, array in inputs.items()}
    unseen = one_by_one({name: array[SAMPLES:] for name, array in inputs.items()})
    np.savez(given, allow_pickle=False, **calibration)
    np.savez(timed, allow_pickle=False, **unseen[0])
    output_of([nncv, "convert", source, ours, "--quantize", kind, "-i", given])
    quantize_with_onnxruntime(source, theirs, kind, calibration)

    sessions = [exact_session(str(model), threads) for model in (source, ours, theirs)]
    expected, *results = (np.array([session.run(None, feed)[0] for feed in unseen], float) for session in sessions)
    del sessions
    snr = [10 * np.log10((expected**2).sum() / ((result - expected) ** 2).sum()) for result in results]
    timing = [
        [sys.executable, TIME_PEER, "onnxruntime", model, timed, given, threads, RUNS] for model in (ours, theirs)
    ]
    times = np.min([[median_ms(command) for command in timing] for _ in range(rounds)], axis=0)
    sizes = " | ".join(f"{model.stat().st_size / 2**20:.1f}" for model in (ours, theirs))
    print(f"| {source.stem}, {kind} | {snr[0]:.1f} | {snr[1]:.1f} | {times[0] / times[1]:.2f} | {sizes} |", flush=True)


def compare_quantizing(nncv: Path, threads: int, rounds: int, folder: Path) -> None:
    logging.disable(logging.WARNING)
    ort.set_default_logger_severity(3)
    print("| Model | nncv's SNR, dB | ONNX Runtime's | Ratio of their times | nncv's MB | ONNX Runtime's |")
    print("|---|--:|--:|--:|--:|--:|")
    print_row(nncv, folder / "resnet50.onnx", "int8", pictures(), threads, rounds)
    for kind in ("int8", "int8-dynamic"):
        print_row(nncv, folder / "minilm.onnx", kind, sentences(), threads, rounds)
    print(flush=True)
