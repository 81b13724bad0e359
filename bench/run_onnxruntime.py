"""The least that a script needs to run a model once. usage: run_onnxruntime.py MODEL INPUTS.npz OUTPUTS.npz"""

import sys

import numpy as np
import onnxruntime

model, inputs, outputs = sys.argv[1:]
np.savez(outputs, *onnxruntime.InferenceSession(model).run(None, dict(np.load(inputs))))
