"""Makes ONNX models of the rows in `onnx_rows.py` and `vendor_rows.py`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import vendor_rows
from drafts import Draft, by_formula, inputs_named_in
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx_rows import BY_REFERENCE, FORMULAS, GIVEN, ROWS_BY_OPSET, USUAL_OPSET
from runners import run_onnxruntime

CONSTANT = re.compile(r"#(\[[^\]]*\]|[-\d.]+)")


def declared(name: str, value: Any) -> onnx.ValueInfoProto:
    if isinstance(value, dict):
        key_type = TensorProto.STRING if isinstance(next(iter(value)), str) else TensorProto.INT64
        floats = helper.make_tensor_type_proto(TensorProto.FLOAT, [])
        return helper.make_value_info(name, helper.make_map_type_proto(key_type, floats))
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)


def is_stored(name: str) -> bool:
    return name.endswith("_stored")


def model_of(text: str, opset: int, inputs: dict[str, Any]) -> onnx.ModelProto:
    names = {literal: f"constant{k}" for k, literal in enumerate(dict.fromkeys(CONSTANT.findall(text)))}
    outputs = ", ".join(dict.fromkeys(re.findall(r"\by\d?\b", text)))
    graph = onnx.parser.parse_graph(f"g () => ({outputs}) {{ {CONSTANT.sub(lambda found: names[found[1]], text)} }}")
    for name, value in inputs.items():
        if is_stored(name):
            graph.initializer.append(numpy_helper.from_array(value, name))
        else:
            graph.input.append(declared(name, value))
    for literal, name in names.items():
        array = np.array(json.loads(literal), np.float32 if "." in literal else np.int64)
        graph.initializer.append(numpy_helper.from_array(array, name))
    versions = {"": opset, "ai.onnx.ml": 5 if opset >= USUAL_OPSET else 1, "ai.onnx.preview": 1, "com.microsoft": 1}
    domains = sorted({"", *(node.domain for node in graph.node)})
    imports = [helper.make_opsetid(domain, versions[domain]) for domain in domains]
    return helper.make_model(graph, opset_imports=imports, ir_version=10)


def save(text: str, opset: int, inputs: dict[str, Any], path: Path) -> None:
    model = onnx.shape_inference.infer_shapes(model_of(text, opset, inputs))
    del model.graph.value_info[:]
    # The checker wants a type and a rank, which ONNX does not infer for every op.
    for output in model.graph.output:
        if not output.type.HasField("sequence_type") and not output.type.tensor_type.HasField("shape"):
            first = next(iter(inputs.values()))
            dtype = output.type.tensor_type.elem_type or TensorProto.FLOAT
            is_labels = dtype == TensorProto.INT64
            rank = 1 if is_labels else 2 if isinstance(first, dict) else first.ndim
            output.type.CopyFrom(helper.make_tensor_type_proto(dtype, [None] * rank))
    onnx.save(model, path)


def save_for_onnxruntime(text: str, inputs: dict[str, Any], path: Path) -> None:
    """ONNX infers nothing for the vendor's ops, so the outputs take their types from a run."""
    model = model_of(text, USUAL_OPSET, inputs)
    onnx.save(model, path)
    results = run_onnxruntime(path, {name: value for name, value in inputs.items() if not is_stored(name)})
    for output in model.graph.output:
        output.CopyFrom(declared(output.name, results[output.name]))
    onnx.save(model, path)


def run_reference(model: Path, inputs: dict[str, Any]) -> dict[str, Any]:
    evaluator = ReferenceEvaluator(str(model))
    return dict(zip(evaluator.output_names, evaluator.run(None, inputs)))


def vendor_drafts() -> Iterator[Draft]:
    for name, pattern in vendor_rows.ROWS.items():
        op = name.split("-")[0]
        text = " ".join(pattern.replace("OP", f"com.microsoft.{op}").split())
        values = inputs_named_in(text, GIVEN | vendor_rows.GIVEN)
        inputs = {key: value for key, value in values.items() if not is_stored(key)}
        yield Draft(f"vendor-{name}", text, "model.onnx", partial(save_for_onnxruntime, text, values), inputs)


def drafts() -> Iterator[Draft]:
    yield from vendor_drafts()
    for opset, rows in ROWS_BY_OPSET.items():
        for op, pattern in ((op, pattern) for ops, pattern in rows for op in ops.split()):
            text = " ".join(pattern.replace("OP", op).split())
            inputs = inputs_named_in(text, GIVEN)
            draft = Draft(f"op-{op}", text, "model.onnx", partial(save, text, opset, inputs), inputs)
            if op in FORMULAS:
                draft.stand_in = by_formula(FORMULAS[op])
            elif op in BY_REFERENCE:
                draft.stand_in, draft.stand_in_name = run_reference, f"onnx.reference {onnx.__version__}"
            yield draft
