"""Writes a network as an ONNX file. The few fields that this takes are encoded here, as a machine that has PyTorch
need not have the onnx package."""

from pathlib import Path

import numpy as np
from networks import HEADS, WIDTH, Array, Net, Network

ELEMENT_TYPES = {"float32": 1, "int64": 7}
INT, INTS = 2, 7


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def message(*fields: tuple[int, int | str | bytes]) -> bytes:
    """A Protocol Buffers message, from the numbers and values of its fields."""
    parts = []
    for number, value in fields:
        if isinstance(value, int):
            parts += [varint(number * 8), varint(value)]
        else:
            content = value.encode() if isinstance(value, str) else value
            parts += [varint(number * 8 + 2), varint(len(content)), content]
    return b"".join(parts)


def attribute(name: str, value: int | list[int]) -> bytes:
    if isinstance(value, int):
        return message((1, name), (3, value), (20, INT))
    return message((1, name), *((8, item) for item in value), (20, INTS))


class OnnxNet(Net[str]):
    def __init__(self) -> None:
        super().__init__()
        self.fields: list[tuple[int, bytes]] = []

    def node(self, op: str, *inputs: str, **attributes: int | list[int]) -> str:
        name = f"{op}_{len(self.fields)}"
        listed = [*((1, value) for value in inputs), (2, name), (4, op)]
        self.fields.append((1, message(*listed, *((5, attribute(*entry)) for entry in attributes.items()))))
        return name

    def hold(self, weight: Array) -> str:
        name = f"weight_{len(self.fields)}"
        sizes = [(1, size) for size in weight.shape]
        self.fields.append(
            (5, message(*sizes, (2, ELEMENT_TYPES[weight.dtype.name]), (8, name), (9, weight.tobytes())))
        )
        return name

    def number(self, value: float) -> str:
        return self.hold(np.array(value, np.float32))

    def convolve(self, x: str, weight: str, size: int, stride: int, groups: int) -> str:
        return self.node("Conv", x, weight, strides=[stride] * 2, pads=[size // 2] * 4, group=groups)

    def batch_norm(self, x: str, scale: str, bias: str, mean: str, variance: str) -> str:
        return self.node("BatchNormalization", x, scale, bias, mean, variance)

    def layer_norm(self, x: str, scale: str, bias: str) -> str:
        return self.node("LayerNormalization", x, scale, bias)

    def activate(self, x: str, function: str) -> str:
        return self.node("Clip", x, self.number(0), self.number(6)) if function == "Relu6" else self.node(function, x)

    def add(self, a: str, b: str) -> str:
        return self.node("Add", a, b)

    def max_pool(self, x: str) -> str:
        return self.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)

    def mean_of_planes(self, x: str) -> str:
        return self.node("Flatten", self.node("GlobalAveragePool", x))

    def affine(self, x: str, weight: str, bias: str) -> str:
        return self.add(self.node("MatMul", x, self.node("Transpose", weight)), bias)

    def embed(self, table: str, ids: str) -> str:
        return self.node("Gather", table, ids)

    def attend(self, query: str, key: str, value: str) -> str:
        def heads(x: str, order: list[int]) -> str:
            return self.node("Transpose", self.node("Reshape", x, self.hold(np.array([0, 0, HEADS, -1]))), perm=order)

        scores = self.node("MatMul", heads(query, [0, 2, 1, 3]), heads(key, [0, 2, 3, 1]))
        shares = self.node("Softmax", self.node("Mul", scores, self.number((WIDTH // HEADS) ** -0.5)))
        mixed = self.node("Transpose", self.node("MatMul", shares, heads(value, [0, 2, 1, 3])), perm=[0, 2, 1, 3])
        return self.node("Reshape", mixed, self.hold(np.array([0, 0, -1])))


def write_onnx(network: Network, path: Path) -> None:
    """The input is called x, and has a free batch."""
    net, example = OnnxNet(), network.make_input(1)
    output = net.apply(network, "x")
    shape = message((1, message((2, "N"))), *((1, message((1, size))) for size in example.shape[1:]))
    tensor_type = message((1, message((1, ELEMENT_TYPES[example.dtype.name]), (2, shape))))
    ends = [(11, message((1, "x"), (2, tensor_type))), (12, message((1, output)))]
    path.write_bytes(message((1, 9), (7, message((2, network.name), *net.fields, *ends)), (8, message((2, 20)))))
