"""Builds TFLite files op by op, with LiteRT's own schema."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from drafts import inputs_named_in


def filled(table: str, **fields: Any) -> Any:
    made = getattr(schema, table + "T")()
    for name, value in fields.items():
        assert hasattr(made, name), f"{table} has no {name}"
        setattr(made, name, value)
    return made


def seeded(name: str) -> Any:
    return inputs_named_in(name)[name]


class Net:
    """A subgraph. An operand is a tensor's index, a seeded input's name such as f2x3, a constant, or None."""

    def __init__(self, outer: Net | None = None) -> None:
        self.file: Any = outer.file if outer else self.empty_file()
        self.graph = filled("SubGraph", tensors=[], inputs=[], outputs=[], operators=[])
        self.index = len(self.file.subgraphs)
        self.file.subgraphs.append(self.graph)
        self.inputs: dict[str, Any] = {}
        self.tail = b""

    @staticmethod
    def empty_file() -> Any:
        return filled("Model", version=3, operatorCodes=[], subgraphs=[], buffers=[filled("Buffer")])

    def tensor(self, dtype: Any, shape: Sequence[int] = (), scale: Any = None, zero: int = 0, **fields: Any) -> int:
        number = getattr(schema.TensorType, (dtype if isinstance(dtype, str) else dtype.name).upper())
        fields.setdefault("name", f"t{len(self.graph.tensors)}")
        if scale is not None:
            scales = np.atleast_1d(scale).tolist()
            fields["quantization"] = filled("QuantizationParameters", scale=scales, zeroPoint=[zero] * len(scales))
        self.graph.tensors.append(filled("Tensor", type=number, shape=list(shape), **fields))
        return len(self.graph.tensors) - 1

    def buffer(self, contents: bytes) -> int:
        self.file.buffers.append(filled("Buffer", data=np.frombuffer(contents, np.uint8)))
        return len(self.file.buffers) - 1

    def weight(self, values: Any, **fields: Any) -> int:
        array = seeded(values) if isinstance(values, str) else np.asarray(values)
        if not isinstance(values, (str, np.ndarray, np.generic)):
            array = array.astype(np.float32 if array.dtype.kind == "f" else np.int32)
        fields.setdefault("shape", array.shape)
        return self.tensor(array.dtype, buffer=self.buffer(array.tobytes()), **fields)

    def input(self, name: str, values: Any = None) -> int:
        self.inputs[name] = array = seeded(name) if values is None else values
        self.graph.inputs.append(self.tensor(array.dtype, array.shape, name=name))
        return int(self.graph.inputs[-1])

    def operand(self, given: Any) -> int:
        if given is None or isinstance(given, int):
            return -1 if given is None else given
        return self.input(given) if isinstance(given, str) else self.weight(given)

    def add(self, op: str, operands: Sequence[Any], results: Any = "float32", table: str = "", **options: Any) -> Any:
        """`results` has types or tensors. `table` is that of the options, without its "Options"."""
        listed = results if isinstance(results, list) else [results]
        inputs = [self.operand(one) for one in operands]
        outputs = [self.tensor(one) if isinstance(one, str) else one for one in listed]
        number = getattr(schema.BuiltinOperator, op, schema.BuiltinOperator.CUSTOM)
        code = filled("OperatorCode", builtinCode=number, deprecatedBuiltinCode=min(number, 127))
        code.version = 2 if op == "BROADCAST_TO" else 1
        entry = filled("Operator", opcodeIndex=len(self.file.operatorCodes), inputs=inputs, outputs=outputs)
        if number == schema.BuiltinOperator.CUSTOM:
            code.customCode, entry.customOptions = op, list(options.get("custom", b""))
        elif op.startswith("STABLEHLO"):
            entry.builtinOptions2Type = getattr(schema.BuiltinOptions2, table + "Options")
            entry.builtinOptions2 = filled(table + "Options", **options)
        elif table:
            entry.builtinOptionsType = getattr(schema.BuiltinOptions, table + "Options")
            entry.builtinOptions = filled(table + "Options", **options)
        self.file.operatorCodes.append(code)
        self.graph.operators.append(entry)
        return outputs if isinstance(results, list) else outputs[0]

    def giving(self, *outputs: int) -> Net:
        self.graph.outputs = list(outputs)
        return self

    def sign(self, key: str, input_name: str, output_name: str) -> None:
        def port(name: str, index: int) -> list[Any]:
            return [filled("TensorMap", name=name, tensorIndex=index)]

        ports = {"inputs": port(input_name, self.graph.inputs[0]), "outputs": port(output_name, self.graph.outputs[0])}
        signature = filled("SignatureDef", signatureKey=key, subgraphIndex=self.index, **ports)
        self.file.signatureDefs = [*(self.file.signatureDefs or []), signature]

    def save(self, path: Path) -> None:
        builder = flatbuffers.Builder()
        builder.Finish(self.file.Pack(builder), b"TFL3")
        path.write_bytes(bytes(builder.Output()) + self.tail)
