"""Runs a model on a CSV file's x__K columns as a Python user would: with pandas and ONNX Runtime, in one batch.

usage: run_pandas.py MODEL INPUT.csv OUTPUT.csv THREADS
"""

import sys

import numpy as np
import onnxruntime
import pandas as pd


def main(model: str, rows: str, results: str, threads: str) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(threads)
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    features = pd.read_csv(rows, usecols=lambda name: name.startswith("x__"), dtype=np.float32)
    [scores] = session.run(None, {session.get_inputs()[0].name: features.to_numpy()})
    pd.DataFrame(scores).add_prefix("y__").to_csv(results, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
