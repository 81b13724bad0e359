"""Tries the HTML page in Chromium. $NNCV is the program, and `chromium` must be on the path."""

import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from playwright.sync_api import expect, sync_playwright

DIGITS = Path(__file__).resolve().parents[2] / "testdata/digits.onnx"
HOSTILE = "</script><img src=x onerror=window.ran=1><!--<script>\"'\\{}\u2028"


def nncv(*words):
    return subprocess.run([os.environ["NNCV"], *map(str, words)], capture_output=True, text=True, check=False)


def save(path, nodes, weights=()):
    ports = [helper.make_tensor_value_info(name, 1, ["N", 4]) for name in ("x", nodes[-1].output[0])]
    graph = helper.make_graph(nodes, "g", ports[:1], ports[1:], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path


def layers(path, count, named=True, spoilt=None):
    nodes, weights, x = [], [], "x"
    for k in range(count):
        weight = np.random.default_rng(k).uniform(-0.25, 0.25, (4, 4)).astype("f") + (k == spoilt)
        weights.append(numpy_helper.from_array(weight, f"w{k}"))
        for op, inputs in (
            ("MatMul", [x, f"w{k}"]),
            ("Tanh", [f"MatMul{k}"]),
            ("Neg", [f"Tanh{k}"]),
            ("Add", [x, f"Neg{k}"]),
        ):
            nodes.append(helper.make_node(op, inputs, [f"{op}{k}"], f"/encoder/layer.{k}/{op}" if named else None))
        x = f"Add{k}"
    return save(path, nodes, weights)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium")


@pytest.fixture
def show(browser, tmp_path):
    context = browser.new_context(viewport={"width": 1400, "height": 900}, offline=True)
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))

    def opened(path):
        if path.suffix != ".html":
            html, path = nncv("dump", path, "--style", "html").stdout, tmp_path / "page.html"
            path.write_text(html)
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.locator(".item").first.wait_for()
        print(f"opened in {time.perf_counter() - start:.2f} s")
        return page

    yield opened
    context.close()
    assert faults == []


def test_every_edge_has_its_shape_and_a_node_shows_its_weights(show):
    page = show(DIGITS)
    assert page.locator(".edge").count() == page.locator(".shape").count() > 3
    expect(page.locator(".shape").first).to_contain_text("[N, ")
    page.locator(".item", has_text="Conv").first.click()
    for words in ("Conv", "160 parameters", "from -2.296 to 2.542"):
        expect(page.locator("#panel")).to_contain_text(words)
    assert page.locator(".histogram").first.locator("div").count() == 32
    page.locator(".item", has_text="MaxPool").click()
    expect(page.locator("#panel dl")).to_contain_text("kernel_shape[2, 2]")


@pytest.mark.parametrize("named", [True, False])
def test_blocks_open_and_fold_by_mouse_and_keyboard(show, tmp_path, named):
    page = show(layers(tmp_path / "m.onnx", 6, named))
    folded = page.locator(".item[aria-expanded=false]")
    expect(folded).to_have_count(6)
    expect(folded.nth(2)).to_contain_text("layer.2" if named else "MatMul")

    folded.nth(2).dblclick()
    expect(page.locator(".item:not(.block):not(.port)")).to_have_count(4)
    page.keyboard.press("Enter")
    expect(folded).to_have_count(6)
    for key in ("ArrowDown", "Enter", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator("#panel")).to_contain_text("w3")
    page.keyboard.press("Backspace")
    expect(folded).to_have_count(6)


def test_search_opens_the_way_to_a_node(show, tmp_path):
    page = show(layers(tmp_path / "m.onnx", 30))
    page.keyboard.press("/")
    page.keyboard.type("tanh")
    expect(page.locator("#panel h2")).to_have_text("30 found")
    page.keyboard.type(" layer.27")
    page.keyboard.press("Enter")
    expect(page.locator(".selected")).to_be_in_viewport()
    expect(page.locator("#panel")).to_contain_text("/encoder/layer.27/Tanh")


@pytest.mark.parametrize("kind", ["named", "repeating", "irregular"])
def test_twenty_thousand_nodes_open_as_a_screenful(show, tmp_path, kind):
    if kind == "irregular":
        names, draw = ["x", *(f"v{k}" for k in range(20_000))], random.Random(0)
        ops = [draw.choice(["Add", "Mul", "Max", "Sub"]) for _ in names[1:]]
        sources = [[names[k], draw.choice(names[max(k - 9, 0) : k + 1])] for k in range(len(ops))]
        model = save(
            tmp_path / "m.onnx",
            [helper.make_node(*parts[:2], [parts[2]]) for parts in zip(ops, sources, names[1:], strict=True)],
        )
    else:
        model = layers(tmp_path / "m.onnx", 5000, kind == "named")
    page = show(model)
    expect(page.locator("#panel")).to_contain_text("20,000 nodes")
    assert page.locator(".item").count() <= 40
    expect(page.locator(".item").last).to_be_in_viewport()


def test_names_stay_text(show, tmp_path):
    page = show(save(tmp_path / "<b>.onnx", [helper.make_node("Relu", ["x"], [HOSTILE], HOSTILE)]))
    page.locator(".item", has_text="Relu").click()
    assert HOSTILE in page.locator("#panel").text_content()
    assert page.title() == "<b>.onnx"
    assert page.evaluate("[window.ran, document.querySelectorAll('img, b').length]") == [None, 0]


def test_a_finding_marks_its_node(show, tmp_path):
    wrong = numpy_helper.from_array(np.ones((5, 4), "f"), "w")
    page = show(save(tmp_path / "m.onnx", [helper.make_node("MatMul", ["x", "w"], ["y"], "head")], [wrong]))
    page.locator("#panel button.error").click()
    expect(page.locator(".selected")).to_contain_text("head")
    expect(page.locator(".selected circle.error")).to_have_count(1)


def test_colours_follow_the_measure_and_the_scheme(show):
    page = show(DIGITS)

    def fill(op):
        return page.locator(".item", has_text=op).first.locator("rect").evaluate("box => getComputedStyle(box).fill")

    page.select_option("#colour", "macs")
    assert fill("Conv") != fill("MaxPool") == fill("Softmax")
    light = fill("MaxPool")
    page.emulate_media(color_scheme="dark")
    assert fill("MaxPool") != light


def test_diff_opens_at_the_first_node_that_differs(show, tmp_path):
    a, b = layers(tmp_path / "a.onnx", 30), layers(tmp_path / "b.onnx", 30, spoilt=21)
    assert nncv("diff", a, b, "--html", tmp_path / "d.html").returncode == 4
    page = show(tmp_path / "d.html")
    expect(page.locator(".selected")).to_be_in_viewport()
    expect(page.locator("#panel")).to_contain_text("/encoder/layer.21/MatMul")
    expect(page.locator("#colour")).to_have_value("error")


def test_bench_and_quantize_colour_by_what_they_measured(show, tmp_path):
    assert nncv("bench", DIGITS, "--runs", 5, "--profile", "--html", tmp_path / "b.html").returncode == 0
    expect(show(tmp_path / "b.html").locator(".item", has_text="Conv").first).to_contain_text(" ms")
    done = nncv("convert", DIGITS, tmp_path / "q.onnx", "--quantize", "fp16", "--html", tmp_path / "q.html")
    assert done.returncode == 0, done.stderr
    expect(show(tmp_path / "q.html").locator(".item", has_text="Conv").first).to_contain_text("error 0.")
