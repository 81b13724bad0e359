"""The graphs that PyTorch exports for timm's classifiers, with seeded weights, built without PyTorch."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper


class Network:
    """Collects nodes and weights. Each method takes and gives the names of tensors."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def weight(self, values: ArrayLike, dtype: type = np.float32) -> str:
        self.weights.append(numpy_helper.from_array(np.asarray(values, dtype), f"weight_{len(self.weights)}"))
        return str(self.weights[-1].name)

    def normal(self, shape: tuple[int, ...], deviation: float) -> str:
        return self.weight(self.random.standard_normal(shape, np.float32) * deviation)

    def uniform(self, count: int, low: float, high: float) -> str:
        return self.weight(self.random.uniform(low, high, count))

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, self.weight(shape, np.int64))

    def convolve(self, x: str, channels: tuple[int, int], size: int, stride: int = 1, groups: int = 1) -> str:
        """With a batch normalization whose statistics keep the activations away from zero and from infinity."""
        given, made = channels
        kernel = self.normal((made, given // groups, size, size), (given // groups * size * size) ** -0.5)
        x = self.op("Conv", x, kernel, strides=[stride] * 2, pads=[size // 2] * 4, group=groups)
        ranges = ((0.8, 1.2), (0, 0.3), (-0.1, 0.1), (0.8, 1.2))
        return self.op("BatchNormalization", x, *(self.uniform(made, *bounds) for bounds in ranges))

    def linear(self, x: str, given: int, made: int) -> str:
        return self.op("Add", self.normal((made,), 0.1), self.op("MatMul", x, self.normal((given, made), given**-0.5)))

    def layer_norm(self, x: str, width: int) -> str:
        return self.op("LayerNormalization", x, self.uniform(width, 0.8, 1.2), self.normal((width,), 0.1), epsilon=1e-6)

    def classify(self, features: str, width: int) -> str:
        return self.op("Gemm", features, self.normal((1000, width), width**-0.5), self.normal((1000,), 0.1), transB=1)

    def pool(self, x: str) -> str:
        return self.op("Flatten", self.op("GlobalAveragePool", x))


def resnet(net: Network, x: str, depths: tuple[int, ...], bottlenecks: bool) -> str:
    x = net.op("Relu", net.convolve(x, (3, 64), 7, stride=2))
    x = net.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    given = 64
    for stage, depth in enumerate(depths):
        width = 64 << stage
        made = 4 * width if bottlenecks else width
        for block in range(depth):
            stride = 2 if stage > 0 and block == 0 else 1
            y = net.op("Relu", net.convolve(x, (given, width), 1)) if bottlenecks else x
            y = net.op("Relu", net.convolve(y, (width if bottlenecks else given, width), 3, stride))
            y = net.convolve(y, (width, made), 1 if bottlenecks else 3)
            shortcut = x if given == made else net.convolve(x, (given, made), 1, stride)
            x, given = net.op("Relu", net.op("Add", y, shortcut)), made
    return net.classify(net.pool(x), given)


def resnet18(net: Network, x: str) -> str:
    return resnet(net, x, (2, 2, 2, 2), bottlenecks=False)


def resnet50(net: Network, x: str) -> str:
    return resnet(net, x, (3, 4, 6, 3), bottlenecks=True)


def mobilenet_v2(net: Network, x: str) -> str:
    def relu6(x: str) -> str:
        return net.op("Clip", x, net.weight(0), net.weight(6))

    x, given = relu6(net.convolve(x, (3, 32), 3, stride=2)), 32
    for stage, (made, depth, stride) in enumerate(
        [(16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
    ):
        for block in range(depth):
            width = 6 * given if stage > 0 else given
            y = relu6(net.convolve(x, (given, width), 1)) if stage > 0 else x
            y = relu6(net.convolve(y, (width, width), 3, stride if block == 0 else 1, groups=width))
            y = net.convolve(y, (width, made), 1)
            x, given = net.op("Add", y, x) if block > 0 else y, made
    return net.classify(net.pool(relu6(net.convolve(x, (given, 1280), 1))), 1280)


def excite(net: Network, x: str, width: int, squeezed: int, activate: Callable[[str], str]) -> str:
    def project(y: str, given: int, made: int) -> str:
        return net.op("Conv", y, net.normal((made, given, 1, 1), given**-0.5), net.normal((made,), 0.1))

    means = net.op("ReduceMean", x, axes=[2, 3])
    return net.op("Mul", x, net.op("Sigmoid", project(activate(project(means, width, squeezed)), squeezed, width)))


def regnety_004(net: Network, x: str) -> str:
    def relu(x: str) -> str:
        return net.op("Relu", x)

    x, given = relu(net.convolve(x, (3, 32), 3, stride=2)), 32
    for made, depth in [(48, 1), (104, 3), (208, 6), (440, 6)]:
        for block in range(depth):
            y = relu(net.convolve(x, (given, made), 1))
            y = relu(net.convolve(y, (made, made), 3, 1 if block > 0 else 2, groups=made // 8))
            y = net.convolve(excite(net, y, made, round(given / 4), relu), (made, made), 1)
            x, given = relu(net.op("Add", y, x if block > 0 else net.convolve(x, (given, made), 1, 2))), made
    return net.classify(net.pool(x), given)


def efficientnet_b0(net: Network, x: str) -> str:
    def silu(x: str) -> str:
        return net.op("Mul", x, net.op("Sigmoid", x))

    x, given = silu(net.convolve(x, (3, 32), 3, stride=2)), 32
    for stage, (made, depth, size, stride) in enumerate(
        [(16, 1, 3, 1), (24, 2, 3, 2), (40, 2, 5, 2), (80, 3, 3, 2), (112, 3, 5, 1), (192, 4, 5, 2), (320, 1, 3, 1)]
    ):
        for block in range(depth):
            width = 6 * given if stage > 0 else given
            y = silu(net.convolve(x, (given, width), 1)) if stage > 0 else x
            y = silu(net.convolve(y, (width, width), size, stride if block == 0 else 1, groups=width))
            y = net.convolve(excite(net, y, width, given // 4, silu), (width, made), 1)
            x, given = net.op("Add", y, x) if block > 0 else y, made
    return net.classify(net.pool(silu(net.convolve(x, (given, 1280), 1))), 1280)


def attention(net: Network, x: str, width: int, heads: int) -> str:
    size = width // heads
    stacked = net.op(
        "Transpose", net.reshape(net.linear(x, width, 3 * width), 0, 0, 3, heads, size), perm=[2, 0, 3, 1, 4]
    )
    query, key, value = (net.op("Gather", stacked, net.weight(k, np.int64)) for k in range(3))
    scale = net.weight(size**-0.25)
    key = net.op("Transpose", key, perm=[0, 1, 3, 2])
    scores = net.op("MatMul", net.op("Mul", query, scale), net.op("Mul", key, scale))
    mixed = net.op("Transpose", net.op("MatMul", net.op("Softmax", scores), value), perm=[0, 2, 1, 3])
    return net.linear(net.reshape(mixed, 0, 0, width), width, width)


def vit_small(net: Network, x: str) -> str:
    width = 384
    patches = net.op("Conv", x, net.normal((width, 3, 16, 16), 0.03), net.normal((width,), 0.1), strides=[16, 16])
    x = net.op("Transpose", net.reshape(patches, 0, width, 196), perm=[0, 2, 1])
    x = net.op("Add", net.op("Concat", net.normal((1, 1, width), 1), x, axis=1), net.normal((1, 197, width), 0.1))
    for _ in range(12):
        x = net.op("Add", x, attention(net, net.layer_norm(x, width), width, heads=6))
        y = net.linear(net.layer_norm(x, width), width, 4 * width)
        erf = net.op("Erf", net.op("Div", y, net.weight(math.sqrt(2))))
        y = net.op("Mul", net.op("Mul", y, net.op("Add", erf, net.weight(1))), net.weight(0.5))
        x = net.op("Add", x, net.linear(y, 4 * width, width))
    return net.classify(net.op("Gather", net.layer_norm(x, width), net.weight(0, np.int64), axis=1), width)


Architecture = Callable[[Network, str], str]


def export(architecture: Architecture, batch: int) -> onnx.ModelProto:
    net = Network()
    logits = architecture(net, "image")
    graph = helper.make_graph(
        net.nodes,
        architecture.__name__,
        [helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, [batch, 3, 224, 224])],
        [helper.make_tensor_value_info(logits, onnx.TensorProto.FLOAT, [batch, 1000])],
        net.weights,
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
