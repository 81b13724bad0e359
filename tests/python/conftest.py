"""The tests use the installed wheel. $NNCV is the program."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest

TESTDATA = Path(__file__).resolve().parents[2] / "testdata"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for file in TESTDATA.glob("digits*"):
        shutil.copy(file, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def digits():
    """Images, and the scores that NumPy computed for them."""
    return [next(iter(np.load(TESTDATA / name).values())) for name in ("digits-in.npz", "digits-out.npz")]


@pytest.fixture
def saved():
    def save(graph, name="model.onnx"):
        onnx.save(onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21, "ai.onnx.ml": 3]> {graph}'), name)
        return name

    return save


@pytest.fixture
def script():
    def run(code):
        done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False, timeout=240)
        assert done.returncode == 0, done.stderr
        return done

    return run
