"""Times `check` and `convert` on a chain of nodes, and on one ten times as long, in each format.

It also times the commands that compare, on ten times as many inputs and outputs.
"""

import resource
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import onnx
from onnx import helper, numpy_helper
from processes import Command, cost_of

SHORT, LONG = 20_000, 200_000
FEW_PORTS, MANY_PORTS = 500, 5_000
FORMATS = ["onnx", "nnp", "pdmodel", "json", "nncv", "c"]


class Chain:
    """An ONNX graph that grows at its end."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []

    def add(self, op: str, *inputs: str, **attributes: int) -> str:
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], f"n{len(self.nodes)}"))
        self.nodes[-1].attribute.extend(helper.make_attribute(*item) for item in attributes.items())
        return name

    def weight(self, values: list[int], dtype: str) -> str:
        name = f"w{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(np.array(values, dtype), name))
        return name

    def add_link(self, x: str) -> str:
        """Ten nodes on float32[N, 4], with weights, shape arithmetic, a skip, and a read of the graph's input."""
        shifted = self.add("Add", x, self.weight([len(self.nodes) % 7 - 3] * 4, "float32"))
        batch = self.add("Gather", self.add("Shape", shifted), self.weight([0], "int64"))
        folded = self.add("Reshape", shifted, self.add("Concat", batch, self.weight([2, 2], "int64"), axis=0))
        flat = self.add("Flatten", self.add("Tanh", folded))
        return self.add("Sigmoid", self.add("Sub", self.add("Mul", flat, "x"), x))


def write_onnx_chain(length: int, path: Path) -> None:
    chain, y = Chain(), "x"
    while len(chain.nodes) < length:
        y = chain.add_link(y)
    inputs, outputs = ([helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["N", 4])] for name in ("x", y))
    graph = helper.make_graph(chain.nodes, "chain", inputs, outputs, chain.weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)


def write_caffe2_chain(length: int, path: Path) -> None:
    path.write_text("".join(f"op {{ input: 'v{k}' output: 'v{k + 1}' type: 'Tanh' }}\n" for k in range(length)))


def write_many_ports(count: int, path: Path) -> None:
    inputs, outputs = (
        [helper.make_tensor_value_info(f"{side}{k}", onnx.TensorProto.FLOAT, ["N", 4]) for k in range(count)]
        for side in "xy"
    )
    nodes = [helper.make_node("Relu", [f"x{k}"], [f"y{k}"]) for k in range(count)]
    graph = helper.make_graph(nodes, "ports", inputs, outputs)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)


def prepare_port_jobs(count: int, folder: Path) -> dict[str, Command]:
    model = folder / "ports.onnx"
    write_many_ports(count, model)
    return {
        "convert": ["convert", model, folder / "ports.pdmodel"],
        "diff": ["diff", model, model],
        "check --run": ["check", model, "--run"],
    }


def prepare_jobs(length: int, folder: Path) -> dict[str, Command]:
    """The arguments of each job, in an order in which each finds its input."""
    source, net, back = folder / "source.onnx", folder / "net.pbtxt", folder / "back.onnx"
    write_onnx_chain(length, source)
    write_caffe2_chain(length, net)
    jobs: dict[str, Command] = {}
    for extension in FORMATS:
        file = folder / f"as-{extension}.{extension}"
        # Verifying C would time the C compiler.
        jobs[f"convert onnx to {extension}"] = ["convert", source, file, *["--no-verify"] * (extension == "c")]
        if extension != "c":
            jobs[f"check {extension}"] = ["check", file]
        if extension not in ("c", "onnx"):
            jobs[f"convert {extension} to onnx"] = ["convert", file, back]
    jobs["check caffe2"] = ["check", net, "--shape", "N,4"]
    jobs["convert caffe2 to onnx"] = ["convert", net, back, "--shape", "N,4"]
    return jobs


@dataclass(frozen=True)
class Usage:
    processor_seconds: float
    peak_mb: float


def usage_of(command: Command) -> Usage:
    """It has one thread, since one that waits for work spends processor time too."""

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = spent()
    cost_of(["env", "true"])
    launched = spent()
    peak_mb = cost_of([*command, "--threads", 1]).peak_mb
    return Usage((spent() - launched) - (launched - start), peak_mb)


def mean_of(usages: list[Usage]) -> Usage:
    return Usage(fmean(usage.processor_seconds for usage in usages), fmean(usage.peak_mb for usage in usages))


def usages_of(short: Command, long: Command, rounds: int) -> tuple[Usage, Usage]:
    """A shared machine's speed drifts, so short runs of as many nodes in all stand around each long one."""
    half = [short] * (LONG // SHORT // 2)
    runs = [(command, usage_of(command)) for command in [*half, long, *half] * rounds]
    return (
        mean_of([usage for command, usage in runs if command is short]),
        mean_of([usage for command, usage in runs if command is long]),
    )


def compare_sizes(
    nncv: Path, rounds: int, unit: str, sizes: tuple[int, int], prepare: Callable[[int, Path], dict[str, Command]]
) -> None:
    few, many = sizes
    print(f"| Command | {few:,} {unit}, s | {many:,} {unit}, s | Ratio | {few:,}, MB | {many:,}, MB |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as few_folder, tempfile.TemporaryDirectory() as many_folder:
        short_jobs, long_jobs = prepare(few, Path(few_folder)), prepare(many, Path(many_folder))
        for name in short_jobs:
            short, long = usages_of([nncv, *short_jobs[name]], [nncv, *long_jobs[name]], rounds)
            times = f"{short.processor_seconds:.2f} | {long.processor_seconds:.2f}"
            ratio = long.processor_seconds / short.processor_seconds
            print(f"| {name} | {times} | {ratio:.1f} | {short.peak_mb:.0f} | {long.peak_mb:.0f} |", flush=True)
    print()


def compare_scaling(nncv: Path, rounds: int) -> None:
    compare_sizes(nncv, rounds, "inputs and outputs", (FEW_PORTS, MANY_PORTS), prepare_port_jobs)
    compare_sizes(nncv, rounds, "nodes", (SHORT, LONG), prepare_jobs)
