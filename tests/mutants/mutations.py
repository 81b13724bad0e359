"""Small faults to plant in an ONNX model. Each changes one node or constant, and says what it did."""

import random
from collections.abc import Callable, Iterator

import numpy as np
import onnx
from onnx import AttributeProto, numpy_helper

# An op becomes another of its family.
FAMILIES = [
    {"Relu", "Abs", "LeakyRelu", "Elu", "Softplus", "HardSwish", "Sigmoid", "HardSigmoid", "Tanh", "Erf", "Softsign"},
    {"Add", "Sub", "Mul", "Div", "Max", "Min"},
    {"Sin", "Cos"},
    {"Sqrt", "Reciprocal", "Exp", "Log", "Neg"},
    {"Floor", "Ceil", "Round"},
    {"Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal"},
    {"And", "Or", "Xor"},
    {"Softmax", "LogSoftmax"},
    {"ReduceMean", "ReduceMax", "ReduceMin", "ReduceSum", "ReduceL2"},
    {"MaxPool", "AveragePool"},
    {"GlobalAveragePool", "GlobalMaxPool"},
    {"ArgMax", "ArgMin"},
]
WORDS = [
    {"nearest", "linear", "cubic"},
    {"constant", "reflect", "edge"},
    {"zeros", "border", "reflection"},
    {"half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"},
    {"floor", "ceil", "round_prefer_floor"},
    {"none", "tanh"},
    {"forward", "reverse"},
    {"DCR", "CRD"},
    {"NONE", "LOGISTIC", "SOFTMAX"},
    {"avg", "max"},
]
FACTORS = [-1, 0, 0.5, 0.9, 1.01, 1.1, 2, 100]


def graphs_in(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.type == AttributeProto.GRAPH:
                yield from graphs_in(attribute.g)


def nodes_in(model: onnx.ModelProto) -> list[onnx.NodeProto]:
    return [node for graph in graphs_in(model.graph) for node in graph.node]


def another(families: list[set[str]], member: str, dice: random.Random) -> str | None:
    others = sorted(word for family in families if member in family for word in family - {member})
    return dice.choice(others) if others else None


def change_op(model: onnx.ModelProto, dice: random.Random) -> str | None:
    node = dice.choice(nodes_in(model))
    if (op := another(FAMILIES, node.op_type, dice)) is None:
        return None
    old, node.op_type = node.op_type, op
    return f"{old} {node.output[0]} becomes {op}"


def drop_op(model: onnx.ModelProto, dice: random.Random) -> str | None:
    node = dice.choice(nodes_in(model))
    if not node.input or len(node.output) != 1 or node.op_type == "Identity":
        return None
    old, node.op_type, node.domain = node.op_type, "Identity", ""
    del node.input[1:], node.attribute[:]
    return f"{old} {node.output[0]} is left out"


def swap_operands(model: onnx.ModelProto, dice: random.Random) -> str | None:
    node = dice.choice(nodes_in(model))
    if len(node.input) < 2:
        return None
    node.input[-2], node.input[-1] = node.input[-1], node.input[-2]
    return f"{node.op_type} {node.output[0]} has its operands swapped"


def change_attribute(model: onnx.ModelProto, dice: random.Random) -> str | None:
    node = dice.choice(nodes_in(model))
    if not node.attribute:
        return None
    attribute = dice.choice(node.attribute)
    if attribute.type == AttributeProto.INT:
        attribute.i += dice.choice([-1, 1])
    elif attribute.type == AttributeProto.FLOAT:
        attribute.f *= dice.choice(FACTORS)
    elif attribute.ints:
        k, m = dice.randrange(len(attribute.ints)), dice.randrange(len(attribute.ints))
        attribute.ints[k], attribute.ints[m] = attribute.ints[m], attribute.ints[k] + (k == m)
    elif attribute.floats:
        attribute.floats[dice.randrange(len(attribute.floats))] *= dice.choice(FACTORS)
    elif word := another(WORDS, attribute.s.decode(), dice):
        attribute.s = word.encode()
    else:
        return None
    return f"{node.op_type} {node.output[0]} has another {attribute.name}"


def change_constant(model: onnx.ModelProto, dice: random.Random) -> str | None:
    stored = [(tensor.name, tensor) for graph in graphs_in(model.graph) for tensor in graph.initializer]
    inline = [(n.output[0], a.t) for n in nodes_in(model) for a in n.attribute if a.type == AttributeProto.TENSOR]
    if not stored + inline:
        return None
    name, tensor = dice.choice(stored + inline)
    values = numpy_helper.to_array(tensor).copy()
    if values.size == 0 or values.dtype.kind not in "fiub":
        return None
    extent = dice.choice(["all", "a row", "an element"]) if values.size > 1 else "all"
    position = tuple(dice.randrange(size) for size in values.shape)
    part = {"all": ..., "a row": position[:1], "an element": position}[extent]
    with np.errstate(all="ignore"):
        if values.dtype.kind == "f":
            factor, is_zero = dice.choice(FACTORS), not values[part].any()
            values[part] = values[part] + factor if is_zero else values[part] * factor
        elif values.dtype.kind == "b":
            values[part] = ~values[part]
        else:
            values[part] = (values[part] + np.int64(dice.choice([-2, -1, 1, 2]))).astype(values.dtype)
    tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
    return f"{extent} of the constant {name} changes"


MUTATIONS: list[Callable[[onnx.ModelProto, random.Random], str | None]] = [
    change_op,
    drop_op,
    swap_operands,
    change_attribute,
    change_constant,
]
