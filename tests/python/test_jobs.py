"""The functions that stand for commands."""

import json
import os
import pickle
import re
import subprocess
from pathlib import Path

import nncv
import pytest
from nncv import _options


def printed(*words):
    return subprocess.run([os.environ["NNCV"], *words], capture_output=True, text=True, check=False).stdout


@pytest.mark.parametrize(
    ("command", "paths", "options", "result"),
    [
        ("info", ["digits.onnx"], _options.InfoOptions, nncv.Info),
        ("check", ["digits.onnx", "digits.nnp"], _options.CheckOptions, nncv.Check),
        ("diff", ["digits.onnx", "digits.nnp"], _options.DiffOptions, nncv.Diff),
        ("convert", ["digits.nnp", "out.onnx"], _options.ConvertOptions, nncv.Conversion),
    ],
)
def test_types_and_results_are_those_of_the_command(command, paths, options, result):
    returned = getattr(nncv, command)(*map(Path, paths))
    assert returned == json.loads(printed(command, *paths, "--json"))
    assert set(returned) == set(result.__annotations__)
    flags = set(re.findall(r"^ +(?:-\w, +)?--([\w-]+)", printed(command, "--help"), re.MULTILINE))
    assert {flag.replace("-", "_") for flag in flags} - {"help", "json", "format"} == set(options.__annotations__)


def test_keywords_become_flags():
    [image] = nncv.info("digits.onnx")["inputs"]
    Path("digits.onnx").rename("-odd [name]")
    nncv.convert("-odd [name]", "out.onnx", rename={image["name"]: "x"}, batch=3, opset=13, simplify=True, seed=None)
    assert nncv.info("out.onnx")["inputs"] == [{**image, "name": "x", "shape": [3, *image["shape"][1:]]}]
    assert nncv.info("out.onnx", shape={"x": [2, *image["shape"][1:]]})["inputs"][0]["shape"][0] == 2
    with pytest.raises(nncv.Error, match="--colour"):
        nncv.info("out.onnx", colour="red")


def test_faults_are_the_result_of_check_and_stop_the_others(saved):
    name = saved("g (float[2] a, float[3] b) => (float[3] y) { y = Add(a, b) }")
    report = nncv.check(name)
    assert not report["ok"]
    for job in nncv.load, nncv.info, lambda path: nncv.convert(path, "out.nnp"):
        with pytest.raises(nncv.Error, match="Add") as raised:
            job(name)
        assert pickle.loads(pickle.dumps(raised.value)).code == "shape-mismatch"
    assert not Path("out.nnp").exists()


def test_diff_finds_a_changed_op(saved):
    a, b = (saved(f"g (float[4] x) => (float[4] y) {{ y = {op}(x) }}", f"{op}.onnx") for op in ("Relu", "Abs"))
    assert (nncv.diff(a, b)["same"], nncv.diff(a, a)["same"]) == (False, True)


def test_damaged_files_raise_and_the_process_is_left_alone(script):
    nncv.convert("digits.onnx", "digits.tflite")
    nncv.convert("digits.onnx", "hdf5.nnp", params_format="h5")
    done = script("""
import nncv, numpy as np, pathlib, random, re
handlers = lambda: re.findall(r"Sig(?:Cgt|Ign).*", open("/proc/self/status").read())
x = next(iter(np.load("digits-in.npz").values()))
import threading; threading.Thread().start()  # The C library takes a signal for its first thread.
before, refused = handlers(), 0
random.seed(0)
for name in "digits.onnx", "digits.nnp", "digits.pdmodel", "digits.tflite", "hdf5.nnp":
    path = pathlib.Path(name)
    whole = path.read_bytes()
    for attempt in range(60):
        damaged = bytearray(whole[: random.randrange(len(whole))] if attempt < 10 else whole)
        for _ in range(8):
            damaged[random.randrange(min(len(damaged), 3000))] = random.randrange(256)
        path.write_bytes(damaged)
        nncv.check(path, max_memory="1G")
        try:
            nncv.load(path, max_memory="1G").run(x)
        except nncv.Error as error:
            assert error.code != "internal-error", error
            refused += 1
assert refused > 100 and handlers() == before
""")
    assert (done.stdout, done.stderr) == ("", "")
