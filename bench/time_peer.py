"""Times a model in a peer as `nncv bench` does, saves its outputs, and prints JSON with nncv's key.

usage: time_peer.py onnxruntime|openvino MODEL INPUTS.npz OUTPUTS.npz THREADS RUNS
"""

import json
import statistics
import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

Feed = dict[str, Any]
Run = Callable[[], Any]


def exact_session(model: str, threads: int) -> Any:
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Its sums of bytes would saturate on processors without VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def onnxruntime(model: str, feed: Feed, threads: int) -> Run:
    session = exact_session(model, threads)
    return lambda: session.run(None, feed)


def openvino(model: str, feed: Feed, threads: int) -> Run:
    import openvino as ov

    core = ov.Core()
    graph = core.read_model(model)
    graph.reshape({name: ov.PartialShape(list(array.shape)) for name, array in feed.items()})
    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    request = core.compile_model(graph, "CPU", settings).create_infer_request()
    return lambda: request.infer(feed, share_inputs=True, share_outputs=True).to_tuple()


def main(peer: str, model: str, inputs: str, outputs: str, threads: str, runs: str) -> None:
    run = {"onnxruntime": onnxruntime, "openvino": openvino}[peer](model, dict(np.load(inputs)), int(threads))
    np.savez(outputs, *run())
    run()
    print(json.dumps({"median_ms": statistics.median(timeit.repeat(run, number=1, repeat=int(runs))) * 1000}))


if __name__ == "__main__":
    main(*sys.argv[1:])
