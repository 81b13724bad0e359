"""The models that are timed, and their inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import timm_models
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

PUBLISHED = Path(__file__).parents[2] / "shared/models"

Inputs = dict[str, NDArray[np.generic]]


@dataclass(frozen=True)
class Benchmark:
    name: str
    # Gives the model and its inputs, and keeps a model that it makes in the folder that it gets.
    fetch: Callable[[Path], tuple[Path, Inputs]]
    runs: int

    def files(self, folder: Path) -> tuple[Path, Path]:
        model, inputs = self.fetch(folder)
        np.savez(folder / "inputs.npz", allow_pickle=False, **inputs)
        return model, folder / "inputs.npz"


def classifier(name: str, architecture: timm_models.Architecture, runs: int, batch: int = 1) -> Benchmark:
    def fetch(folder: Path) -> tuple[Path, Inputs]:
        model = folder / f"{architecture.__name__}-batch{batch}.onnx"
        onnx.save(timm_models.export(architecture, batch), model)
        return model, {"image": np.random.default_rng(0).standard_normal((batch, 3, 224, 224), np.float32)}

    return Benchmark(name, fetch, runs)


def minilm(_: Path) -> tuple[Path, Inputs]:
    ids = np.random.default_rng(0).integers(1000, 30000, (1, 128))
    model = Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
    return model, {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}


def published(name: str, runs: int, inputs: Inputs | None = None) -> list[Benchmark]:
    """With its case's first inputs unless others are given. Empty where the published models are not at hand."""
    folder = PUBLISHED / "onnx" / name
    if not folder.exists():
        return []
    return [Benchmark(name, lambda _: (folder / "model.onnx", inputs or dict(np.load(folder / "in0.npz"))), runs)]


RESNET_50 = classifier("ResNet-50", timm_models.resnet50, 30)

LATENCY = [
    classifier("ResNet-18", timm_models.resnet18, 60),
    RESNET_50,
    classifier("ResNet-50, batch 8", timm_models.resnet50, 5, batch=8),
    classifier("MobileNetV2", timm_models.mobilenet_v2, 200),
    classifier("RegNetY-400MF", timm_models.regnety_004, 150),
    classifier("EfficientNet-B0", timm_models.efficientnet_b0, 150),
    classifier("ViT-Small", timm_models.vit_small, 25),
    Benchmark("MiniLM, 128 tokens", minilm, 60),
    *published("fastestdet", 200),
    *published("yunet-dynamic", 300, {"input": np.random.default_rng(0).random((1, 3, 320, 320), np.float32) * 255}),
    *published("ppocr-cls", 1000),
    *published("magika", 150),
    *published("silero-vad", 5000),
    *published("gtcrn-stream", 1000),
]

# A run of these is so short that the peers mostly spend it on being called.
TINY = ["silero-vad", "gtcrn-stream"]
WHOLE_RUNS = [*published("mnist-cntk", 1), *published("fastestdet", 1), *published("magika", 1), RESNET_50]

SHARED_RUNS = [*published("ppocr-cls", 1000), *published("fastestdet", 200), *published("magika", 150), RESNET_50]
