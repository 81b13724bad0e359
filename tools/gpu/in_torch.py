"""Runs a network in PyTorch's eager mode, with the calls that torchvision's and Hugging Face's modules make."""

import statistics
import time
from typing import Any

import torch
from networks import HEADS, Array, Net, Network
from torch.nn import functional

Tensor = Any


class TorchNet(Net[Tensor]):
    def __init__(self, device: str, precision: str, layout: str = "contiguous_format") -> None:
        super().__init__()
        self.device, self.dtype = device, torch.float16 if precision == "fp16" else torch.float32
        self.allows_tf32, self.layout = precision == "tf32", getattr(torch, layout)
        torch.backends.cudnn.benchmark = True

    def hold(self, weight: Array) -> Tensor:
        held = torch.from_numpy(weight).to(self.device)
        if not held.is_floating_point():
            return held
        return held.to(self.dtype, memory_format=self.layout if held.ndim == 4 else torch.contiguous_format)

    def convolve(self, x: Tensor, weight: Tensor, size: int, stride: int, groups: int) -> Tensor:
        return functional.conv2d(x, weight, None, stride, size // 2, 1, groups)

    def batch_norm(self, x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor) -> Tensor:
        return functional.batch_norm(x, mean, variance, scale, bias)

    def layer_norm(self, x: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
        return functional.layer_norm(x, scale.shape, scale, bias)

    def activate(self, x: Tensor, function: str) -> Tensor:
        if function == "Gelu":
            return functional.gelu(x)
        return functional.relu6(x, inplace=True) if function == "Relu6" else x.relu_()

    def add(self, a: Tensor, b: Tensor) -> Tensor:
        return a.add_(b)

    def max_pool(self, x: Tensor) -> Tensor:
        return functional.max_pool2d(x, 3, 2, 1)

    def mean_of_planes(self, x: Tensor) -> Tensor:
        return functional.adaptive_avg_pool2d(x, 1).flatten(1)

    def affine(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return functional.linear(x, weight, bias)

    def embed(self, table: Tensor, ids: Tensor) -> Tensor:
        return functional.embedding(ids, table)

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        heads = (x.unflatten(2, (HEADS, -1)).transpose(1, 2) for x in (query, key, value))
        return functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)

    def run(self, network: Network, x: Array) -> Array:
        """As in nncv, a run takes its input from the host's memory and gives float32 there."""
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = self.allows_tf32
        with torch.inference_mode():
            result: Array = self.apply(network, self.hold(x)).float().cpu().numpy()
            return result

    def median_ms(self, network: Network, x: Array, runs: int) -> float:
        def once() -> float:
            start = time.perf_counter()
            self.run(network, x)
            return 1000 * (time.perf_counter() - start)

        warm_ups = 2
        return statistics.median([once() for _ in range(warm_ups + runs)][warm_ups:])
