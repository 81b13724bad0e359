"""Times a call from Python, where a small model leaves little but the binding to measure.

usage: python_calls.py CASE_FOLDER THREADS ROUNDS    in a Python that has nncv's wheel and onnxruntime
"""

import statistics
import sys
import timeit
from pathlib import Path

import nncv
import numpy as np
import onnxruntime as ort


def main(folder: str, threads: str, rounds: str) -> None:
    path = Path(folder, "model.onnx")
    inputs = dict(np.load(Path(folder, "in0.npz")))
    options = ort.SessionOptions()
    options.intra_op_num_threads = int(threads)
    session, model = ort.InferenceSession(path, options), nncv.load(path, threads=int(threads))
    for ours, theirs in zip(model.run(inputs).values(), session.run(None, inputs), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)

    calls = [lambda: model.run(inputs), lambda: session.run(None, inputs)]
    medians = [
        [statistics.median(timeit.repeat(call, number=1, repeat=5000)) for call in calls] for _ in range(int(rounds))
    ]
    nncv_us, peer_us = 1e6 * np.min(medians, axis=0)
    print("| From Python | nncv, µs | ONNX Runtime, µs | Ratio |\n|---|--:|--:|--:|")
    print(f"| {Path(folder).name} | {nncv_us:.1f} | {peer_us:.1f} | {nncv_us / peer_us:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
