"""Writes the network of make_digits.py as each framework would, without nncv and without the frameworks."""

import io
import struct
import zipfile
from pathlib import Path
from typing import Any

import h5py
import onnx
from numpy.typing import NDArray

Array = NDArray[Any]
Weights = dict[str, Array]


def write_onnx(weights: Weights, path: Path) -> None:
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 17], producer_name: "make_digits.py">
        digits (float[N, 1, 8, 8] image) => (float[N, 10] digit) <int64[2] rows = {{-1, {len(weights["dense_w"])}}}> {{
            maps = Conv(image, conv_w, conv_b)
            active = Relu(maps)
            pooled = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(active)
            features = Reshape(pooled, rows)
            scores = Gemm(features, dense_w, dense_b)
            digit = Softmax(scores)
        }}""")
    model.graph.initializer.extend(onnx.numpy_helper.from_array(values, name) for name, values in weights.items())
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, path)


def buffer_shapes(weights: Weights) -> dict[str, tuple[int, ...]]:
    filters = len(weights["conv_b"])
    maps = dict.fromkeys(["maps", "active"], (-1, filters, 6, 6))
    return {"image": (-1, 1, 8, 8), **maps, "pooled": (-1, filters, 3, 3), "scores": (-1, 10), "digit": (-1, 10)}


def write_nnp(weights: Weights, path: Path) -> None:
    def dims(*extents: int) -> str:
        return "{ " + " ".join(f"dim: {extent}" for extent in extents) + " }"

    def function(kind: str, inputs: list[str], output: str, arguments: str) -> str:
        operands = " ".join(f'input: "{name}"' for name in inputs)
        return f'  function {{ name: "{kind}" type: "{kind}" {operands} output: "{output}" {arguments} }}'

    window = f"pad {dims(0, 0)} stride {dims(1, 1)} dilation {dims(1, 1)} base_axis: 1 group: 1"
    pool = f"kernel {dims(2, 2)} stride {dims(2, 2)} pad {dims(0, 0)} ignore_border: true"
    variables = [(name, "Buffer", shape) for name, shape in buffer_shapes(weights).items()]
    variables += [(name, "Parameter", values.shape) for name, values in weights.items()]
    lines = [
        'network {\n  name: "digits"\n  batch_size: 1',
        *(f'  variable {{ name: "{name}" type: "{kind}" shape {dims(*shape)} }}' for name, kind, shape in variables),
        function("Convolution", ["image", "conv_w", "conv_b"], "maps", f"convolution_param {{ {window} }}"),
        function("ReLU", ["maps"], "active", "relu_param { }"),
        function("MaxPooling", ["active"], "pooled", f"max_pooling_param {{ {pool} }}"),
        function("Affine", ["pooled", "dense_w", "dense_b"], "scores", "affine_param { base_axis: 1 }"),
        function("Softmax", ["scores"], "digit", "softmax_param { axis: 1 }"),
        '}\nexecutor {\n  name: "runtime"\n  network_name: "digits"',
        '  data_variable { variable_name: "image" data_name: "x" }',
        '  output_variable { variable_name: "digit" data_name: "y" }\n}\n',
    ]
    parameters = io.BytesIO()
    with h5py.File(parameters, "w") as file:
        for index, (name, values) in enumerate(weights.items()):
            file.create_dataset(name, data=values).attrs.update({"need_grad": True, "index": index})
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(zipfile.ZipInfo("nnp_version.txt"), "0.1\n")
        archive.writestr(zipfile.ZipInfo("network.nntxt"), "\n".join(lines))
        archive.writestr(zipfile.ZipInfo("parameter.h5"), parameters.getvalue())


def varint(number: int) -> bytes:
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def field(number: int, *values: int | str | bytes) -> bytes:
    """Each value as one occurrence of a Protocol Buffers field."""
    encoded = b""
    for value in values:
        if isinstance(value, int):
            encoded += varint(number * 8) + varint(value)
        else:
            payload = value.encode() if isinstance(value, str) else value
            encoded += varint(number * 8 + 2) + varint(len(payload)) + payload
    return encoded


def paddle_op(kind: str, inputs: dict[str, str], outputs: dict[str, str], **attributes: int | str | list[int]) -> bytes:
    def slots(named: dict[str, str]) -> list[bytes]:
        return [field(1, slot) + field(2, name) for slot, name in named.items()]

    def typed(value: int | str | list[int]) -> bytes:
        if isinstance(value, list):
            return field(2, 3) + field(6, *value)
        return field(2, 2) + field(5, value) if isinstance(value, str) else field(2, 0) + field(3, value)

    stored = [field(1, name) + typed(value) for name, value in attributes.items()]
    return field(1, *slots(inputs)) + field(2, *slots(outputs)) + field(3, kind) + field(4, *stored)


def write_paddle(weights: Weights, path: Path) -> None:
    float32, tensor_kind, feed_kind, fetch_kind = 5, 7, 9, 10

    def description(shape: tuple[int, ...]) -> bytes:
        return field(1, float32) + field(2, *shape)

    def variable(name: str, shape: tuple[int, ...]) -> bytes:
        kind = field(1, tensor_kind) + field(3, field(1, description(shape)))
        return field(1, name) + field(2, kind) + field(3, int(name in weights))

    shapes = buffer_shapes(weights) | {name: values.shape for name, values in weights.items()}
    shapes |= {"sums": shapes["maps"], "products": shapes["scores"]}
    variables = [variable(name, shape) for name, shape in shapes.items()]
    for name, kind in (("feed", feed_kind), ("fetch", fetch_kind)):
        variables.append(field(1, name) + field(2, field(1, kind)) + field(3, 1))

    ones, twos, zeros = [1, 1], [2, 2], [0, 0]
    filtered = {"Input": "image", "Filter": "conv_w"}
    ops = [
        paddle_op("feed", {"X": "feed"}, {"Out": "image"}, col=0),
        paddle_op("conv2d", filtered, {"Output": "sums"}, strides=ones, paddings=zeros, dilations=ones, groups=1),
        paddle_op("elementwise_add", {"X": "sums", "Y": "conv_b"}, {"Out": "maps"}, axis=1),
        paddle_op("relu", {"X": "maps"}, {"Out": "active"}),
        paddle_op(
            "pool2d", {"X": "active"}, {"Out": "pooled"}, pooling_type="max", ksize=twos, strides=twos, paddings=zeros
        ),
        paddle_op("mul", {"X": "pooled", "Y": "dense_w"}, {"Out": "products"}, x_num_col_dims=1, y_num_col_dims=1),
        paddle_op("elementwise_add", {"X": "products", "Y": "dense_b"}, {"Out": "scores"}, axis=1),
        paddle_op("softmax", {"X": "scores"}, {"Out": "digit"}, axis=-1),
        paddle_op("fetch", {"X": "digit"}, {"Out": "fetch"}, col=0),
    ]
    path.write_bytes(field(1, field(1, 0) + field(2, -1) + field(3, *variables) + field(4, *ops)))

    with path.with_suffix(".pdiparams").open("wb") as file:
        for _, values in sorted(weights.items()):
            header = description(values.shape)
            file.write(bytes(16) + struct.pack("<i", len(header)) + header + values.tobytes())
