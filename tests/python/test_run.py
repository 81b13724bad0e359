"""Arrays in and out."""

import gc
from pathlib import Path

import nncv
import numpy as np
import pytest
import torch

SUM = "sum (float[N, 2] a, float[N, 2] b) => (float[N, 2] total, float[N, 2] gap) { total = Add(a, b) gap = Sub(a, b) }"


@pytest.mark.parametrize("name", ["digits.onnx", "digits.nnp", "digits.pdmodel"])
def test_gives_what_numpy_computed(name, digits):
    model = nncv.load(name)
    for count in len(digits[0]), 1, 2:
        [scores] = model.run(digits[0][:count]).values()
        np.testing.assert_allclose(scores, digits[1][:count], atol=1e-5)


def test_takes_inputs_by_name_or_in_order(saved):
    model = nncv.load(saved(SUM))
    for outputs in model.run([[5, 7]], [[1, 2]]), model.run({"b": [[1, 2]], "a": [[5, 7]]}):
        assert [(name, array.tolist()) for name, array in outputs.items()] == [("total", [[6, 9]]), ("gap", [[4, 5]])]


@pytest.mark.parametrize(
    "disguised",
    [
        np.asfortranarray,
        lambda x: x.astype(">f4"),
        lambda x: x.astype(np.float64),
        lambda x: x.astype(np.int8),
        lambda x: x[::-1].copy()[::-1],
        lambda x: x.repeat(2, 1)[:, ::2],
        lambda x: np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape),
        torch.from_numpy,
        np.ndarray.tolist,
    ],
)
def test_any_layout_gives_the_same(saved, disguised):
    x = np.arange(6, dtype=np.float32).reshape(3, 2)
    np.testing.assert_array_equal(nncv.load(saved(SUM)).run(disguised(x), x)["total"], 2 * x)


def test_an_empty_batch_stays_empty(saved):
    assert nncv.load(saved(SUM)).run(np.zeros((0, 2)), np.zeros((0, 2)))["total"].shape == (0, 2)


@pytest.mark.parametrize(
    ("inputs", "code", "words"),
    [
        ([[[1, 2]]], "usage", '"b".* is not given'),
        ([[[1, 2]]] * 3, "usage", "more arrays"),
        ([{"c": 1}], "usage", 'no input "c"'),
        ([[1, 2, 3], [[1, 2]]], "bad-input", "has shape"),
        ([[["a", "b"]], [[1, 2]]], "bad-input", "cannot hold"),
        ([[[1e300, 0]], [[1, 2]]], "bad-input", "cannot hold"),
        ([object(), [[1, 2]]], "bad-input", "not object"),
        ([np.zeros((2, 2)), np.zeros((3, 2))], "shape-mismatch", "Add"),
    ],
)
def test_bad_inputs_are_named(saved, inputs, code, words):
    model = nncv.load(saved(SUM))
    with pytest.raises(nncv.Error, match=words) as raised:
        model.run(*inputs)
    assert raised.value.code == code
    assert model.run([[1, 2]], [[1, 2]])["total"].tolist() == [[2, 4]]


@pytest.mark.parametrize("device", ["cpu", "reference"])
def test_outputs_are_the_callers_own(saved, device):
    graph = """g (float[2] x) => (float[2] same, float[2] fixed, float[2] twice, float[2] again) <float[2] w = {1, 2}>
               { same = Identity(x) fixed = Identity(w) twice = Add(x, x) again = Identity(twice) }"""
    model, x = nncv.load(saved(graph), device=device), np.array([3, 4], np.float32)
    runs = [model.run(x) for _ in range(3)]
    del model
    gc.collect()
    for outputs in runs:
        for array, expected in zip(outputs.values(), [[3, 4], [1, 2], [6, 8], [6, 8]], strict=True):
            assert array.tolist() == expected
            array[:] = -1
    assert x.tolist() == [3, 4]


def test_copies_neither_input_nor_output(saved, script):
    saved("g (float[N] x) => (float[N] y) { y = Relu(x) }")
    done = script("""
import nncv, numpy as np, re
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
model, x = nncv.load("model.onnx"), np.ones(50_000_000, np.float32)
before = peak()
model.run(x)
print((peak() - before) / x.nbytes)""")
    assert 0.9 < float(done.stdout) < 1.2


def test_strings_sequences_and_maps(saved):
    graph = """g (string[N] words, seq(float[K]) items, float[1, 2] scores)
               => (string[N] same, float[M] joined, seq(map(string, float)) named) {
        same = Identity(words)  joined = ConcatFromSequence<axis = 0>(items)
        named = ai.onnx.ml.ZipMap<classlabels_strings = ["no", "yes"]>(scores) }"""
    outputs = nncv.load(saved(graph)).run(["naïve", b"\xff", ""], [[1.0], [2.0, 3.0]], [[0.25, 0.75]])
    assert outputs["same"].tolist() == ["naïve", "\udcff", ""]
    assert outputs["joined"].tolist() == [1, 2, 3]
    assert outputs["named"] == [{"no": 0.25, "yes": 0.75}]


def test_an_input_with_a_default_may_be_given(saved):
    model = nncv.load(saved("g (float[1] x, float[1] w) => (float[1] y) <float[1] w = {2}> { y = Mul(x, w) }"))
    results = [model.run(given)["y"].item() for given in ({"x": [3]}, {"x": [3], "w": [5]}, {"x": [3]})]
    assert results == [6, 15, 6]


def test_each_run_draws_anew(saved):
    model = nncv.load(saved("g (float[4] x) => (float[4] y) { y = RandomNormalLike(x) }"))
    assert len({model.run(np.zeros(4))["y"].tobytes() for _ in range(3)}) == 3


def test_options_choose_the_outputs(saved):
    assert list(nncv.load(saved(SUM), output="gap", dim={"N": 1}, threads=1).run([[1, 2]], [[1, 2]])) == ["gap"]


def test_outlives_its_files(digits):
    Path("digits.pdiparams").rename("weights.bin")
    model = nncv.load("digits.pdmodel", params="weights.bin")
    for name in "digits.pdmodel", "weights.bin":
        Path(name).write_bytes(b"")
    np.testing.assert_allclose(*model.run(digits[0]).values(), digits[1], atol=1e-5)
