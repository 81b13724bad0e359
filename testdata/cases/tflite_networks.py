"""TFLite files that take more than a row of tflite_cases.py."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Callable
from typing import Any

import flatbuffers
import numpy as np
from flatbuffers import flexbuffers
from tflite_files import Net, filled, seeded

TANH = {"fusedActivationFunction": 4}
FRAMES = 40


def state(net: Net, name: str, *shape: int) -> int:
    return net.tensor("float32", shape, isVariable=True, name=name)


def weights(net: Net, shape: str, tags: str) -> list[int]:
    return [net.weight(f"u{shape}_{tag}") for tag in tags]


def lstm_weights(net: Net, side: str = "") -> list[Any]:
    """For 3 features and 4 cells, with peepholes."""
    shapes = [("4x3", "ifco"), ("4x4", "ifco"), ("4", "ifo"), ("4", "wxyz")]
    return [*(net.weight(f"u{shape}_{side}{tag}") for shape, tags in shapes for tag in tags), None, None]


def lstm_step() -> Net:
    net = Net()
    operands = ["f2x3", *lstm_weights(net), state(net, "h", 2, 4), state(net, "c", 2, 4), *weights(net, "4", "abcd")]
    return net.giving(net.add("LSTM", operands, table="LSTM", **TANH))


def lstm_over(x: str) -> Net:
    net = Net()
    operands = [x, *lstm_weights(net), state(net, "h", 1, 4), state(net, "c", 1, 4)]
    options: dict[str, Any] = {"table": "UnidirectionalSequenceLSTM", "cellClip": 0.7, **TANH}
    return net.giving(net.add("UNIDIRECTIONAL_SEQUENCE_LSTM", operands, **options))


def lstm_stream() -> Net:
    return lstm_over("f1x2x3")


def lstm_whole_stream() -> Net:
    """As many steps in one call as `lstm_stream` takes in all its frames."""
    return lstm_over(f"f1x{2 * FRAMES}x3")


def bidirectional_lstm() -> Net:
    net = Net()
    states = [state(net, name, 2, 4) for name in ["h", "c", "back_h", "back_c"]]
    operands = ["f5x2x3", *lstm_weights(net), *lstm_weights(net, "back"), *states, *[None] * 9]
    options: dict[str, Any] = {"table": "BidirectionalSequenceLSTM", "mergeOutputs": True, **TANH}
    return net.giving(net.add("BIDIRECTIONAL_SEQUENCE_LSTM", operands, **options))


def simple_layers() -> Net:
    net = Net()
    layer = [net.weight(name) for name in ["u4x3", "u4x4", "u4"]]
    step = net.add("RNN", ["f2x3", *layer, state(net, "a", 2, 4)], table="RNN", **TANH)
    operands = ["f2x5x3", *layer, state(net, "b", 2, 4)]
    steps = net.add("UNIDIRECTIONAL_SEQUENCE_RNN", operands, table="SequenceRNN", **TANH)
    filters = [net.weight(name) for name in ["u4x3_f", "u4x5", "u2"]]
    return net.giving(step, steps, net.add("SVDF", ["f2x3_b", *filters, state(net, "c", 2, 20)], table="SVDF", rank=2))


def running_sum() -> Net:
    """Adds its input to a variable that starts as 10 and 20."""

    def handle(graph: Net) -> Any:
        return graph.add("VAR_HANDLE", [], "resource", table="VarHandle", sharedName="sum", container="")

    net = Net()
    setup = Net(net)
    setup.add("ASSIGN_VARIABLE", [handle(setup), [[10.0, 20.0]]], [])
    net.add("CALL_ONCE", [], [], table="CallOnce", initSubgraphIndex=setup.index)
    variable = handle(net)
    before = net.add("READ_VARIABLE", [variable], net.tensor("float32", [1, 2]))
    net.add("ASSIGN_VARIABLE", [variable, net.add("ADD", [before, "f1x2"], table="Add")], [])
    return net.giving(net.add("READ_VARIABLE", [variable], net.tensor("float32", [1, 2], name="y")))


def table() -> Net:
    def handle(graph: Net) -> Any:
        return graph.add("HASHTABLE", [], "resource", table="Hashtable", tableId=1, keyDtype=4, valueDtype=5)

    def texts(graph: Net, *words: bytes) -> int:
        offsets = 4 * (len(words) + 2) + np.cumsum([0, *map(len, words)])
        contents = np.array([len(words), *offsets], np.int32).tobytes() + b"".join(words)
        return graph.tensor("string", [len(words)], buffer=graph.buffer(contents))

    net = Net()
    setup = Net(net)
    setup.add("HASHTABLE_IMPORT", [handle(setup), np.array([2, 0]), texts(setup, b"elm", b"oak")], [])
    net.add("CALL_ONCE", [], [], table="CallOnce", initSubgraphIndex=setup.index)
    names = handle(net)
    found = net.add("HASHTABLE_FIND", [names, "i7", texts(net, b"none")], "string")
    return net.giving(
        net.add("EQUAL", [found, texts(net, b"elm")], "bool"), net.add("HASHTABLE_SIZE", [names], "int64")
    )


def control_flow() -> Net:
    def applying(op: str) -> int:
        inner = Net(net)
        return inner.giving(inner.add(op, ["f3"])).index

    net = Net()
    test, body = Net(net), Net(net)
    test.giving(test.add("LESS", ["k1", [3]], "bool")).input("f3")
    body.giving(body.add("ADD", ["k1", [1]], "int32", table="Add"), body.add("COS", ["f3"]))
    loop: dict[str, Any] = {"table": "While", "condSubgraphIndex": test.index, "bodySubgraphIndex": body.index}
    x = net.add("WHILE", [[0], "f3"], ["int32", "float32"], **loop)[1]
    x = net.add("IF", ["b1", x], table="If", thenSubgraphIndex=applying("SIN"), elseSubgraphIndex=applying("EXP"))
    options: dict[str, Any] = {
        "name": "my.negation",
        "decompositionSubgraphIndex": applying("NEG"),
        "compositeAttributes": [],
    }
    return net.giving(net.add("STABLEHLO_COMPOSITE", [x], table="StableHLOComposite", **options))


def spectrum() -> Net:
    net = Net()
    bins = net.add("RFFT2D", ["f2x4x8", [4, 8]], "complex64")
    return net.giving(*(net.add(op, [bins]) for op in ["REAL", "IMAG", "COMPLEX_ABS"]))


def sparse_halves() -> Net:
    def listed(*values: int) -> Any:
        return filled("Int32Vector", values=list(values))

    net = Net()
    lists = {"arraySegmentsType": 1, "arrayIndicesType": 1}
    rows = filled("DimensionMetadata", format=1, arraySegments=listed(0, 2, 3), arrayIndices=listed(0, 2, 1), **lists)
    levels = [filled("DimensionMetadata", denseSize=2), rows]
    sparsity = filled("SparsityParameters", traversalOrder=[0, 1], dimMetadata=levels)
    stored = net.weight(np.array([1.5, -2, 3], np.float16), shape=[2, 3], sparsity=sparsity)
    dense = net.add("DEQUANTIZE", [net.add("DENSIFY", [stored], "float16")])
    return net.giving(net.add("ADD", ["f2x3", dense], table="Add"))


def integer_network() -> Net:
    def levels(scale: float, zero: int) -> int:
        return net.tensor("int8", scale=scale, zero=zero)

    net = Net()
    scales = np.array([0.011, 0.007, 0.013, 0.009])
    x = net.add("QUANTIZE", ["f1x6x6x3"], levels(0.037, -5))
    layer = [net.weight("c4x3x3x3", scale=scales), net.weight("w4", scale=0.037 * scales)]
    options: dict[str, Any] = {"table": "Conv2D", "strideH": 2, "strideW": 2, "fusedActivationFunction": 1}
    x = net.add("CONV_2D", [x, *layer], levels(0.031, -128), **options)
    layer = [net.weight("c5x36", scale=0.006), net.weight("w5", scale=0.031 * 0.006)]
    x = net.add("FULLY_CONNECTED", [x, *layer], levels(0.07, 3), table="FullyConnected")
    return net.giving(net.add("DEQUANTIZE", [x]))


def hybrid_layer() -> Net:
    net = Net()
    operands = ["f2x16", net.weight("c5x16", scale=0.02), net.weight("f5")]
    return net.giving(net.add("FULLY_CONNECTED", operands, table="FullyConnected", asymmetricQuantizeInputs=True))


def detection() -> Net:
    net = Net()
    counts = {"max_detections": 3, "max_classes_per_detection": 1, "num_classes": 2, "use_regular_nms": True}
    scales = {"y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0}
    custom = flexbuffers.Dumps({"nms_score_threshold": 0.1, "nms_iou_threshold": 0.5, **counts, **scales})
    operands = ["f1x8x4", "u1x8x3", seeded("p8x4")]
    return net.giving(*net.add("TFLite_Detection_PostProcess", operands, ["float32"] * 4, custom=custom))


def two_signatures() -> Net:
    net = Net()
    other = Net(net)
    net.giving(net.add("NEG", ["f1x2"])).sign("negate", "number", "opposite")
    other.giving(other.add("ABS", ["f1x2"])).sign("measure", "number", "size")
    return net


def about_pixels_and_labels() -> bytes:
    """TFLITE_METADATA, whose schema LiteRT's wheel lacks."""
    builder = flatbuffers.Builder()

    def made(offsets: dict[int, int], bytes_at: dict[int, int] | None = None) -> Any:
        builder.StartObject(8)
        for slot, offset in offsets.items():
            builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        for slot, number in (bytes_at or {}).items():
            builder.PrependUint8Slot(slot, number, 0)
        return builder.EndObject()

    def alone(offset: int) -> Any:
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()

    numbers = [builder.CreateNumpyVector(np.array([number], np.float32)) for number in (100, 50)]
    pixels = made({4: alone(made({1: made(dict(enumerate(numbers)))}, {0: 1}))})
    scores = made({6: alone(made({0: builder.CreateString("labels.txt")}, {2: 2}))})
    builder.Finish(made({3: alone(made({2: alone(pixels), 3: alone(scores)}))}), b"M001")
    return bytes(builder.Output())


def labelled_colours() -> Net:
    """Gives the mean of each channel."""
    net = Net()
    net.giving(net.add("MEAN", ["f1x4x4x3", [1, 2]], table="Reducer"))
    net.file.metadata = [filled("Metadata", name="TFLITE_METADATA", buffer=net.buffer(about_pixels_and_labels()))]
    tail = io.BytesIO()
    with zipfile.ZipFile(tail, "w") as archive:
        archive.writestr(zipfile.ZipInfo("labels.txt"), "red\r\ngreen\r\nblue\r\n")
    net.tail = tail.getvalue()
    return net


EXACT = [lstm_step, lstm_stream, lstm_whole_stream, bidirectional_lstm, simple_layers, running_sum, table, control_flow]
EXACT += [spectrum, sparse_halves, hybrid_layer, detection, two_signatures, labelled_colours]
# Each with the step by which its kernels may round otherwise.
NETWORKS: dict[Callable[[], Net], float] = {**dict.fromkeys(EXACT, 0), integer_network: 0.07}
