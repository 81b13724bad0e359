"""Times a model in ONNX Runtime as `nncv bench` does, saves its outputs, and prints JSON with nncv's keys.

usage: time_onnxruntime.py MODEL INPUTS.npz OUTPUTS.npz THREADS RUNS
"""

import json
import resource
import statistics
import sys
import timeit

import numpy as np
import onnxruntime


def main(model: str, inputs: str, outputs: str, threads: str, runs: str) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(threads)
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    feed = dict(np.load(inputs))
    np.savez(outputs, *session.run(None, feed))
    session.run(None, feed)
    seconds = timeit.repeat(lambda: session.run(None, feed), number=1, repeat=int(runs))
    peak_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps({"median_ms": statistics.median(seconds) * 1000, "peak_rss_mb": peak_kb / 1024}))


if __name__ == "__main__":
    main(*sys.argv[1:])
