"""ResNet-50, MobileNetV2 and a BERT-style encoder with seeded weights, each written once for any kind of `Net`."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Array = NDArray[Any]

VOCABULARY, TOKENS, WIDTH, HEADS, LAYERS = 30522, 128, 768, 12, 12


def seeded(name: str, shape: tuple[int, ...], spread: float, mean: float = 0) -> Array:
    noise = np.random.default_rng(zlib.crc32(name.encode())).standard_normal(shape, np.float32)
    return noise * np.float32(spread) + np.float32(mean)


class Net(ABC, Generic[T]):
    """Layers over tensors of type T. Weights are numbered as they are asked for, so all kinds get the same ones."""

    def __init__(self) -> None:
        self.weights: list[T] = []
        self.asked = 0

    def weight(self, shape: tuple[int, ...], spread: float, mean: float = 0) -> T:
        if self.asked == len(self.weights):
            self.weights.append(self.hold(seeded(str(self.asked), shape, spread, mean)))
        self.asked += 1
        return self.weights[self.asked - 1]

    def apply(self, network: "Network", x: T) -> T:
        self.asked = 0
        result: T = network.layers(self, x)
        return result

    @abstractmethod
    def hold(self, weight: Array) -> T: ...
    @abstractmethod
    def convolve(self, x: T, weight: T, size: int, stride: int, groups: int) -> T: ...
    @abstractmethod
    def batch_norm(self, x: T, scale: T, bias: T, mean: T, variance: T) -> T: ...
    @abstractmethod
    def layer_norm(self, x: T, scale: T, bias: T) -> T: ...
    @abstractmethod
    def activate(self, x: T, function: str) -> T: ...
    @abstractmethod
    def add(self, a: T, b: T) -> T: ...
    @abstractmethod
    def max_pool(self, x: T) -> T: ...
    @abstractmethod
    def mean_of_planes(self, x: T) -> T: ...
    @abstractmethod
    def affine(self, x: T, weight: T, bias: T) -> T: ...
    @abstractmethod
    def embed(self, table: T, ids: T) -> T: ...
    @abstractmethod
    def attend(self, query: T, key: T, value: T) -> T: ...


def block(net: Net[T], x: T, inputs: int, outputs: int, size: int = 1, stride: int = 1, groups: int = 1) -> T:
    weight = net.weight((outputs, inputs // groups, size, size), (inputs // groups * size * size) ** -0.5)
    statistics = [net.weight((outputs,), 0.05, mean) for mean in (1, 0, 0, 1)]
    return net.batch_norm(net.convolve(x, weight, size, stride, groups), *statistics)


def dense(net: Net[T], x: T, inputs: int, outputs: int) -> T:
    return net.affine(x, net.weight((outputs, inputs), inputs**-0.5), net.weight((outputs,), 0.05))


def resnet50(net: Net[T], x: T) -> T:
    channels = 64
    x = net.max_pool(net.activate(block(net, x, 3, channels, 7, 2), "Relu"))
    for width, count in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for index in range(count):
            stride = 2 if index == 0 and width > 64 else 1
            y = net.activate(block(net, x, channels, width), "Relu")
            y = net.activate(block(net, y, width, width, 3, stride), "Relu")
            y = block(net, y, width, 4 * width)
            shortcut = block(net, x, channels, 4 * width, 1, stride) if index == 0 else x
            x, channels = net.activate(net.add(y, shortcut), "Relu"), 4 * width
    return dense(net, net.mean_of_planes(x), channels, 1000)


def mobilenet_v2(net: Net[T], x: T) -> T:
    channels = 32
    x = net.activate(block(net, x, 3, channels, 3, 2), "Relu6")
    stages = ((16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))
    for width, count, stride in stages:
        for index in range(count):
            wide = channels if width == 16 else 6 * channels
            y = x if wide == channels else net.activate(block(net, x, channels, wide), "Relu6")
            y = net.activate(block(net, y, wide, wide, 3, stride if index == 0 else 1, wide), "Relu6")
            y = block(net, y, wide, width)
            x, channels = net.add(y, x) if index > 0 else y, width
    return dense(net, net.mean_of_planes(net.activate(block(net, x, channels, 1280), "Relu6")), 1280, 1000)


def encoder(net: Net[T], ids: T) -> T:
    def normalized(x: T) -> T:
        return net.layer_norm(x, net.weight((WIDTH,), 0.05, 1), net.weight((WIDTH,), 0.05))

    x = normalized(net.add(net.embed(net.weight((VOCABULARY, WIDTH), 1), ids), net.weight((TOKENS, WIDTH), 1)))
    for _ in range(LAYERS):
        attended = net.attend(*(dense(net, x, WIDTH, WIDTH) for _ in range(3)))
        x = normalized(net.add(dense(net, attended, WIDTH, WIDTH), x))
        wide = net.activate(dense(net, x, WIDTH, 4 * WIDTH), "Gelu")
        x = normalized(net.add(dense(net, wide, 4 * WIDTH, WIDTH), x))
    return x


def images(batch: int) -> Array:
    return seeded("images", (batch, 3, 224, 224), 1)


def tokens(batch: int) -> Array:
    return np.random.default_rng(0).integers(0, VOCABULARY, (batch, TOKENS))


@dataclass
class Network:
    name: str
    layers: Callable[[Net[Any], Any], Any]
    make_input: Callable[[int], Array]
    # PyTorch is timed in each of these memory formats, and its best time counts.
    layouts: tuple[str, ...] = ("contiguous_format", "channels_last")


NETWORKS = [
    Network("ResNet-50", resnet50, images),
    Network("MobileNetV2", mobilenet_v2, images),
    Network("BERT-style encoder", encoder, tokens, ("contiguous_format",)),
]
