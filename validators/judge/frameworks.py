"""Loads and runs a model in each real framework. An environment has only one of them, so each is imported late.

nncv holds this file, and runs it for `convert --judge`: frameworks.py FRAMEWORK MODEL FOLDER
Each `K.npz` in the folder gets a `K.out.npz`. The run stops at the first failure, and leaves its text in `failure`.
"""

import functools
import importlib
import os
import runpy
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def run_onnxruntime(model: Path, inputs: Arrays) -> Arrays:
    import onnxruntime

    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    texts = {name: array.astype(object) for name, array in inputs.items() if np.asarray(array).dtype.kind == "U"}
    return dict(zip(names, session.run(names, inputs | texts), strict=True))


def run_nnabla(model: Path, inputs: Arrays) -> Arrays:
    import nnabla
    from nnabla.utils.load import load

    nnabla.logger.disabled = True
    nnabla.clear_parameters()
    batch = next((len(array) for array in inputs.values() if array.ndim > 0), 1)
    loaded = load([str(model)], prepare_data_iterator=False, batch_size=batch, context="cpu")
    (executor,) = loaded.executors.values()
    for variable in executor.dataset_assign:
        variable.variable_instance.d = inputs[variable.name]
    executor.forward_target.forward()
    return {variable.name: variable.variable_instance.d.copy() for variable in executor.output_assign}


def paddle_config(model: Path) -> Any:
    from paddle.inference import Config

    weights = model.with_suffix(".pdiparams")
    config = Config()
    config.set_prog_file(str(model))
    config.set_params_file(str(weights) if weights.exists() else "")
    config.disable_glog_info()
    # With oneDNN, Paddle 3 drops the axis of an old elementwise_add, as in digits.pdmodel itself.
    config.disable_mkldnn()
    return config


def run_paddle(model: Path, inputs: Arrays) -> Arrays:
    from paddle.inference import create_predictor

    predictor = create_predictor(paddle_config(model))
    for name in predictor.get_input_names():
        predictor.get_input_handle(name).copy_from_cpu(inputs[name])
    predictor.run()
    return {name: predictor.get_output_handle(name).copy_to_cpu() for name in predictor.get_output_names()}


def run_litert(model: Path, inputs: Arrays) -> Arrays:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(model))
    ports = interpreter.get_input_details()
    for port, array in zip(ports, inputs.values(), strict=True):
        interpreter.resize_tensor_input(port["index"], array.shape)
    interpreter.allocate_tensors()
    for port, array in zip(ports, inputs.values(), strict=True):
        interpreter.set_tensor(port["index"], array)
    interpreter.invoke()
    return {port["name"]: interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()}


@functools.cache
def torch_module(model: Path) -> Any:
    return runpy.run_path(str(model))["load"]()


def run_torch(model: Path, inputs: Arrays) -> Arrays:
    import torch

    with torch.no_grad():
        results = torch_module(model)(*map(torch.from_numpy, inputs.values()))
    return {str(k): result.numpy() for k, result in enumerate(results if isinstance(results, tuple) else [results])}


def as_stored(output: Any) -> NDArray[Any]:
    array = np.asarray(output)
    return array.astype(str) if array.dtype.kind == "O" else array


def main(framework: str, model: Path, folder: Path) -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    runs = {
        "ai_edge_litert": run_litert,
        "onnxruntime": run_onnxruntime,
        "nnabla": run_nnabla,
        "paddle": run_paddle,
        "torch": run_torch,
    }
    run = runs[framework]
    try:
        (folder / "version").write_text(importlib.import_module(framework).__version__)
        for k in range(len(list(folder.glob("*.npz")))):
            outputs = run(model, dict(np.load(folder / f"{k}.npz")))
            np.savez(folder / f"{k}.out.npz", *map(as_stored, outputs.values()))
    except Exception as error:  # The frameworks' errors have no other base.
        (folder / "failure").write_text(" ".join(str(error).split()))
        raise


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
