"""Runs a case's model in the framework of its archive. An environment has only one, so each is imported late."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np


@dataclass
class Framework:
    title: str
    module: str
    run: Callable[..., dict[str, Any]]

    def name(self) -> str:
        return f"{self.title} {importlib.import_module(self.module).__version__.split('+')[0]}"


def peer_loaders() -> Any:
    """Those of `convert --judge`, which Fluid's old Python cannot import."""
    sys.path.append(str(Path(__file__).resolve().parents[2] / "validators/judge"))
    return importlib.import_module("frameworks")


def run_onnxruntime(model: Path, inputs: dict[str, Any]) -> dict[str, Any]:
    return dict(peer_loaders().run_onnxruntime(model, inputs))


def run_nnabla(model: Path, inputs: dict[str, Any]) -> dict[str, Any]:
    """Unlike the loader in tests/peers/, this takes a network with no batch, or with generated variables."""
    import nnabla
    from nnabla.utils.load import load

    nnabla.logger.disabled = True
    stored = nnabla.graph_def.load(str(model), exclude_parameter=True)
    message = next(iter(stored.executors.values())).proto
    declared = stored.networks[message.network_name].variables
    batch = next((len(array) for name, array in inputs.items() if tuple(declared[name].shape[:1]) == (-1,)), None)
    nnabla.clear_parameters()
    loaded = load([str(model)], prepare_data_iterator=False, batch_size=batch, context="cpu")
    executor = loaded.executors[message.name]

    def variable(name: str) -> Any:
        return executor.network.variables[loaded.renamed_variables.get(name, name)].variable_instance

    for name, array in inputs.items():
        if variable(name) is not None:
            variable(name).d = array
    for generated, generator in executor.generator_assign.items():
        generated.variable_instance.d = generator(generated.variable_instance.shape)
    executor.forward_target.forward()
    names = [output.variable_name for output in message.output_variable]
    return {name: np.array(variable(name).d, np.float32) for name in names}


def run_paddle_unfused(model: Path, inputs: dict[str, Any], sequences: Sequence[str] = ()) -> dict[str, Any]:
    """Keeps the predictor from rewriting the program, so that the values are those of the very ops in it."""
    from paddle.inference import create_predictor

    config = peer_loaders().paddle_config(model)
    config.switch_ir_optim(False)
    predictor = create_predictor(config)
    for name in predictor.get_input_names():
        predictor.get_input_handle(name).copy_from_cpu(np.array(inputs[name], order="C"))
    for name in sequences:
        predictor.get_input_handle(name).set_lod([[0, len(inputs[name])]])
    predictor.run()
    names = predictor.get_output_names()
    return {f"y{k}": np.array(predictor.get_output_handle(name).copy_to_cpu()) for k, name in enumerate(names)}


def run_fluid(folder: Path, inputs: dict[str, Any]) -> dict[str, Any]:
    from paddle import fluid

    def present(*names: str) -> str | None:
        return next((name for name in names if (folder / name).exists()), None)

    place = fluid.CPUPlace()
    executor = fluid.Executor(place)
    with fluid.scope_guard(fluid.Scope()):
        program, names, targets = fluid.io.load_inference_model(
            str(folder), executor, present("__model__", "model"), present("__params__", "params")
        )
        feed = {name: inputs[name] for name in names}
        for name in names:
            if program.global_block().var(name).lod_level > 0:
                feed[name] = fluid.create_lod_tensor(feed[name], [[len(feed[name])]], place)
        outputs = executor.run(program, feed, targets, return_numpy=False)
    return {f"y{k}": np.array(output) for k, output in enumerate(outputs)}


def run_caffe2(model: Path, inputs: dict[str, Any]) -> dict[str, Any]:
    from caffe2.proto.caffe2_pb2 import NetDef
    from caffe2.python import workspace
    from google.protobuf import text_format

    def read(path: Path) -> Any:
        if path.suffix == ".pbtxt":
            return text_format.Parse(path.read_text(), NetDef())
        return NetDef.FromString(path.read_bytes())

    net = read(model)
    workspace.ResetWorkspace()
    workspace.RunNetOnce(read(model.with_name("init_net.pb")))
    for name, array in inputs.items():
        workspace.FeedBlob(name, array)
    workspace.RunNetOnce(net)
    return {name: np.array(workspace.FetchBlob(name)) for name in net.external_output or net.op[-1].output}


def run_litert(model: Path, inputs: dict[str, Any]) -> dict[str, Any]:
    """With its builtin kernels, since XNNPACK trusts the stored shapes."""
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(str(model), experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    for port in interpreter.get_input_details():
        interpreter.set_tensor(port["index"], inputs[port["name"]])
    interpreter.invoke()
    return {port["name"]: interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()}


FRAMEWORKS = {
    "onnx": Framework("onnxruntime", "onnxruntime", run_onnxruntime),
    "nnp": Framework("nnabla", "nnabla", run_nnabla),
    "pdmodel": Framework("paddlepaddle", "paddle", run_paddle_unfused),
    "pir": Framework("paddlepaddle", "paddle", run_paddle_unfused),
    "fluid": Framework("paddlepaddle", "paddle", run_fluid),
    "caffe2": Framework("caffe2 of torch", "torch", run_caffe2),
    "tflite": Framework("LiteRT", "ai_edge_litert", run_litert),
}
