"""One model among threads, processes and other frameworks."""

import itertools
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask.array as da
import distributed
import nncv
import numpy as np
import pytest


def test_threads_share_a_model(digits):
    model, (images, scores) = nncv.load("digits.onnx"), digits
    picks = [np.random.default_rng(seed).integers(len(images), size=1 + seed % 7) for seed in range(2000)]
    with ThreadPoolExecutor(6) as pool:
        for rows, outputs in zip(picks, pool.map(lambda rows: model.run(images[rows]), picks), strict=True):
            np.testing.assert_allclose(*outputs.values(), scores[rows], atol=1e-5)


def test_a_run_lets_other_threads_go_on(saved):
    model = nncv.load(saved("g (float[N, N] x) => (float[N, N] y) { y = MatMul(x, x) }"), device="reference")
    x, span, ticks = np.ones((600, 600), np.float32), [], []
    runner = threading.Thread(target=lambda: span.extend([time.monotonic(), model.run(x), time.monotonic()]))
    runner.start()
    while runner.is_alive():
        ticks.append(time.monotonic())
        time.sleep(0.0005)
    third = (span[2] - span[0]) / 3
    assert any(span[0] + third < tick < span[2] - third for tick in ticks)


@pytest.mark.parametrize("name", ["digits.nnp", "digits.pdmodel", "external.onnx", "text.nncv"])
def test_a_pickle_holds_the_weights(name, digits, folder):
    nncv.convert("digits.onnx", "external.onnx", external_data="yes")
    nncv.convert("digits.onnx", "text.nncv")
    model = nncv.load(name)
    for file in folder.iterdir():
        file.unlink()
    twice = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(model))))
    np.testing.assert_allclose(*twice.run(digits[0]).values(), digits[1], atol=1e-5)


def test_dask_scores_in_other_processes(digits):
    model, (images, scores) = nncv.load("digits.onnx", threads=1), digits
    Path("digits.onnx").unlink()
    with distributed.Client(n_workers=2, threads_per_worker=2, dashboard_address=None) as client:
        everywhere = client.scatter(model, broadcast=True)
        parts = da.from_array(images, chunks=(2, -1, -1, -1))
        scored = parts.map_blocks(
            lambda part, model: next(iter(model.run(part).values())),
            everywhere,
            drop_axis=[2, 3],
            chunks=(parts.chunks[0], 10),
            dtype="float32",
        ).compute()
        with pytest.raises(nncv.Error, match="has shape"):
            client.submit(nncv.Model.run, everywhere, [1]).result()
    np.testing.assert_allclose(scored, scores, atol=1e-5)


def test_a_forked_process_runs_and_ends(saved, script):
    saved("g (float[N, N] x) => (float[N, N] y) { y = MatMul(x, x) }")
    done = script("""
import nncv, numpy as np, os
model, x = nncv.load("model.onnx", threads=2), np.ones((512, 512), np.float32)
model.run(x)
child = os.fork()
assert (model.run(x)["y"] == 512).all()
if child != 0:
    print(os.wait()[1])
""")
    assert done.stdout == "0\n"


USES = {
    "nncv": """
assert nncv.convert("digits.nnp", "out.pdmodel")["verified"]
assert nncv.convert("digits.onnx", "o.onnx", opset=13)["verified"]
assert (nncv.load("strided.onnx").run(np.ones((1, 16, 32, 32)), np.ones((16, 16, 2, 2)))["y"] == 16).all()""",
    "torch": "assert torch.nn.functional.conv2d(torch.ones(8, 16, 32, 32), torch.ones(16, 16, 1, 1)).min() == 16",
    "onnx": "onnx.checker.check_model('digits.onnx', full_check=True)",
    "onnxruntime": "onnxruntime.InferenceSession('digits.onnx').run(None, dict(np.load('digits-in.npz')))",
    "paddle": "assert paddle.nn.functional.conv2d(paddle.ones([8, 4, 32, 32]), paddle.ones([4, 4, 1, 1])).min() == 4",
}
OTHERS = ["torch", "onnx", "onnxruntime", "paddle"]


@pytest.mark.parametrize(
    "order", [["nncv", *OTHERS], [*OTHERS, "nncv"], ["onnxruntime", "torch", "nncv", "paddle", "onnx"]], ids="-".join
)
def test_lives_beside_other_frameworks(order, saved, script):
    # This op loads oneDNN, and OpenMP with it.
    graph = "g (float[1, 16, 32, 32] x, float[16, 16, 2, 2] w) => (float[1, 16, 64, 64] y)"
    saved(graph + " { y = ConvTranspose<strides = [2, 2]>(x, w) }", "strided.onnx")
    steps = itertools.chain((f"import {name}\n{USES[name]}" for name in order), (USES[name] for name in order))
    assert script("\n".join(["import numpy as np", *steps, "print('done')"])).stdout.endswith("done\n")
