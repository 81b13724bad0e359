"""Exports timm's ResNet-50 to ONNX straight from its weights, so that the benchmark needs no PyTorch."""

from pathlib import Path

import onnx
from huggingface_hub import hf_hub_download
from onnx import helper, numpy_helper
from safetensors.numpy import load_file

BLOCKS_PER_STAGE = (3, 4, 6, 3)


class ResNet50:
    """The graph that PyTorch traces, with its batch normalizations still apart from the convolutions."""

    def __init__(self) -> None:
        self.weights = load_file(hf_hub_download("timm/resnet50.a1_in1k", "model.safetensors"))
        self.nodes: list[onnx.NodeProto] = []

    def add(self, op: str, name: str, inputs: list[str], **attributes: int | list[int]) -> str:
        self.nodes.append(helper.make_node(op, inputs, [name], name, None, None, None, **attributes))
        return name

    def convolve(self, x: str, conv: str, norm: str, stride: int = 1) -> str:
        pad = self.weights[f"{conv}.weight"].shape[-1] // 2
        x = self.add("Conv", conv, [x, f"{conv}.weight"], strides=[stride] * 2, pads=[pad] * 4)
        statistics = [f"{norm}.{part}" for part in ("weight", "bias", "running_mean", "running_var")]
        return self.add("BatchNormalization", norm, [x, *statistics])

    def relu(self, x: str) -> str:
        return self.add("Relu", f"{x}.relu", [x])

    def bottleneck(self, x: str, block: str, stride: int) -> str:
        y = self.relu(self.convolve(x, f"{block}.conv1", f"{block}.bn1"))
        y = self.relu(self.convolve(y, f"{block}.conv2", f"{block}.bn2", stride))
        y = self.convolve(y, f"{block}.conv3", f"{block}.bn3")
        if f"{block}.downsample.0.weight" in self.weights:
            x = self.convolve(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        return self.relu(self.add("Add", f"{block}.add", [y, x]))

    def model(self) -> onnx.ModelProto:
        x = self.relu(self.convolve("image", "conv1", "bn1", stride=2))
        x = self.add("MaxPool", "maxpool", [x], kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for stage, blocks in enumerate(BLOCKS_PER_STAGE, start=1):
            for block in range(blocks):
                x = self.bottleneck(x, f"layer{stage}.{block}", stride=2 if stage > 1 and block == 0 else 1)
        x = self.add("Flatten", "flatten", [self.add("GlobalAveragePool", "pool", [x])])
        self.add("Gemm", "logits", [x, "fc.weight", "fc.bias"], transB=1)

        used = sorted({name for node in self.nodes for name in node.input} & self.weights.keys())
        graph = helper.make_graph(
            self.nodes,
            "resnet50",
            [helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, ["N", 3, 224, 224])],
            [helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, ["N", 1000])],
            [numpy_helper.from_array(self.weights[name], name) for name in used],
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def resnet50(folder: Path) -> Path:
    path = folder / "resnet50.onnx"
    if not path.exists():
        onnx.save(ResNet50().model(), path)
    return path
