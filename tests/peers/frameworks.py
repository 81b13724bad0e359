"""Loads and runs a model in each real framework. An environment has only one of them, so each is imported late."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def run_onnxruntime(model: Path, inputs: Arrays) -> Arrays:
    import onnx
    import onnxruntime

    onnx.checker.check_model(model, full_check=True)
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, inputs), strict=True))


def run_nnabla(model: Path, inputs: Arrays) -> Arrays:
    import nnabla
    from nnabla.utils.load import load

    nnabla.logger.disabled = True
    nnabla.clear_parameters()
    batch = len(next(iter(inputs.values())))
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
