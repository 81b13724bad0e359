"""Has a real framework run what nncv writes from testdata/, and compares the values with NumPy's.

usage: check.py PEER NNCV    in the environment of PEER.yml
"""

import itertools
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from frameworks import Arrays, run_litert, run_nnabla, run_onnxruntime, run_paddle

TESTDATA = Path(__file__).resolve().parents[2] / "testdata"


@dataclass
class Peer:
    run: Callable[[Path, Arrays], Arrays]
    # What follows `nncv convert SOURCE`.
    conversions: list[str]


@dataclass
class Case:
    source: str
    inputs: Arrays
    expected: Arrays


PEERS = {
    "onnxruntime": Peer(run_onnxruntime, ["m.onnx", "m.onnx --simplify", "m.onnx --opset 7", "m.onnx --opset 23"]),
    "litert": Peer(run_litert, ["m.tflite", "m.tflite --simplify"]),
    "nnabla": Peer(run_nnabla, ["m.nnp", "m.nnp --simplify", "m.nnp --params-format h5", "m.nntxt"]),
    "paddle2": Peer(run_paddle, ["m.pdmodel", "m.pdmodel --simplify"]),
    "paddle3": Peer(run_paddle, ["m.json", "m.json --simplify", "m.pdmodel"]),
}


def cases() -> list[Case]:
    images, digits = (dict(np.load(TESTDATA / name)) for name in ["digits-in.npz", "digits-out.npz"])
    uid, value = np.array([7, -2, 40], np.int32), np.array([0.5, 3, -1], np.float32)
    return [
        *(Case(source, images, digits) for source in ["digits.onnx", "digits.nnp", "digits.pdmodel"]),
        Case("records", {"uid": uid, "value": value}, {"doubled/uid": uid + uid, "cleared/value": value - value}),
    ]


def check(nncv: Path, peer: Peer, case: Case, conversion: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [nncv, "convert", TESTDATA / case.source, *conversion, "--judge", sys.executable]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        outputs = peer.run(Path(folder, conversion[0]), case.inputs)
    assert list(outputs) == list(case.expected), f"the outputs are {list(outputs)}"
    for name, expected in case.expected.items():
        assert outputs[name].shape == expected.shape, f"{name} has the shape {outputs[name].shape}"
        np.testing.assert_allclose(outputs[name], expected, rtol=1e-4, atol=1e-6, err_msg=name)


def main() -> int:
    name, nncv = sys.argv[1], Path(sys.argv[2]).resolve()
    trials = list(itertools.product(cases(), PEERS[name].conversions))
    failures = 0
    for case, conversion in trials:
        try:
            check(nncv, PEERS[name], case, conversion.split())
        except Exception:
            print(f"{name} fails on: nncv convert {case.source} {conversion}\n{traceback.format_exc()}")
            failures += 1
    print(f"{name}: {len(trials) - failures} of {len(trials)} converted models give the right values")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
