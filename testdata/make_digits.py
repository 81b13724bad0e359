"""Trains a small network on handwritten digits with NumPy alone, and saves it in each format with inputs to try."""

from pathlib import Path

import numpy as np
from digit_formats import Array, Weights, write_nnp, write_onnx, write_paddle
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.datasets import load_digits

HERE = Path(__file__).parent
FILTERS = 16
FEATURES = FILTERS * 3 * 3
TRAINING_COUNT = 1500


def forward(weights: Weights, images: Array) -> tuple[Array, Array, Array, Array]:
    """Convolution, ReLU, 2 by 2 maximum, a dense layer and softmax. Also returns what training needs of the steps."""
    patches = sliding_window_view(images[:, 0], (3, 3), axis=(1, 2))
    maps = np.einsum("nyxij,fij->nfyx", patches, weights["conv_w"][:, 0]) + weights["conv_b"][:, None, None]
    cells = np.maximum(maps, 0).reshape(-1, FILTERS, 3, 2, 3, 2)
    pooled = cells.max(axis=(3, 5), keepdims=True)
    features = pooled.reshape(-1, FEATURES)
    scores = np.exp(features @ weights["dense_w"] + weights["dense_b"])
    return scores / scores.sum(axis=1, keepdims=True), features, (cells == pooled) & (cells > 0), patches


def gradients(weights: Weights, images: Array, labels: Array) -> Weights:
    probabilities, features, winners, patches = forward(weights, images)
    of_scores = (probabilities - np.eye(10)[labels]) / len(labels)
    of_maps = (winners * (of_scores @ weights["dense_w"].T).reshape(-1, FILTERS, 3, 1, 3, 1)).reshape(-1, FILTERS, 6, 6)
    return {
        "conv_w": np.einsum("nfyx,nyxij->fij", of_maps, patches)[:, None],
        "conv_b": of_maps.sum(axis=(0, 2, 3)),
        "dense_w": features.T @ of_scores,
        "dense_b": of_scores.sum(axis=0),
    }


def train(images: Array, labels: Array) -> Weights:
    random = np.random.default_rng(0)
    shapes = {"conv_w": (FILTERS, 1, 3, 3), "conv_b": (FILTERS,), "dense_w": (FEATURES, 10), "dense_b": (10,)}
    weights = {name: random.normal(0, 0.1, shape) for name, shape in shapes.items()}
    for _ in range(4000):
        batch = random.choice(len(images), 32)
        for name, gradient in gradients(weights, images[batch], labels[batch]).items():
            weights[name] -= 0.2 * gradient
    return {name: values.astype(np.float32) for name, values in weights.items()}


def main() -> None:
    digits = load_digits()
    images = (digits.images[:, None] / 16).astype(np.float32)
    weights = train(images[:TRAINING_COUNT], digits.target[:TRAINING_COUNT])
    unseen, labels = images[TRAINING_COUNT:], digits.target[TRAINING_COUNT:]
    probabilities = forward(weights, unseen)[0]
    print(f"{np.mean(probabilities.argmax(axis=1) == labels):.1%} of {len(labels)} unseen digits are read right")

    write_onnx(weights, HERE / "digits.onnx")
    write_nnp(weights, HERE / "digits.nnp")
    write_paddle(weights, HERE / "digits.pdmodel")
    np.save(HERE / "seven.npy", unseen[labels == 7][:1])
    np.savez_compressed(HERE / "digits-in.npz", image=unseen[:20])
    np.savez_compressed(HERE / "digits-out.npz", digit=probabilities[:20])


if __name__ == "__main__":
    main()
