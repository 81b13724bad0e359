"""Times whole commands whose shapes change with every run: sentences of many lengths, and decoding."""

import json
import sys
from pathlib import Path

import models
import numpy as np
import onnx
import onnx.parser
from latency import built_probe
from processes import Command, output_of
from whole_commands import print_header, print_row

SCRIPT = Path(__file__).with_name("run_streams.py")
PROMPT, NEW_TOKENS = ",".join(map(str, range(1000, 1032))), 64
MEAN_POOLING = """pooling () => (float[N, 384] embedding) {
    column = Unsqueeze<axes = [2]>(attention_mask)  mask = Cast<to = 1>(column)  masked = Mul(last_hidden_state, mask)
    sums = ReduceSum<axes = [1], keepdims = 0>(masked)  counts = ReduceSum<axes = [1], keepdims = 0>(mask)
    embedding = Div(sums, counts)
}"""


def column_of(path: Path, name: str) -> list[object]:
    return [json.loads(line)[name] for line in path.read_text().splitlines()]


def compare_sentences(nncv: Path, threads: int, rounds: int, folder: Path) -> None:
    pooling = onnx.parser.parse_graph(MEAN_POOLING)
    encoder = onnx.load(models.minilm(folder)[0])
    encoder.graph.node.extend(pooling.node)
    encoder.graph.output[0].CopyFrom(pooling.output[0])
    model, sentences, ours, theirs = (folder / name for name in ("pooled.onnx", "in.jsonl", "a.jsonl", "b.jsonl"))
    onnx.save(encoder, model)

    random = np.random.default_rng(0)
    with sentences.open("w") as out:
        for length in random.integers(5, 65, 200):
            ids = random.integers(1000, 30000, length).tolist()
            print(
                json.dumps({"input_ids": ids, "attention_mask": [1] * length, "token_type_ids": [0] * length}), file=out
            )

    command: Command = [nncv, "run", model, "-i", sentences, "-o", ours, "--threads", threads]
    print_row(
        "200 sentences through MiniLM",
        command,
        [sys.executable, SCRIPT, "embed", model, threads, sentences, theirs],
        rounds,
    )
    np.testing.assert_allclose(
        np.array(column_of(ours, "embedding")), np.array(column_of(theirs, "embedding")), atol=1e-4
    )


def compare_decoding(nncv: Path, model: Path, threads: int, rounds: int, folder: Path) -> None:
    ours, theirs = folder / "a.jsonl", folder / "b.jsonl"
    flags: Command = [model, "-i", f"input_ids={PROMPT}", "--generate", NEW_TOKENS, "--threads", threads]
    script: Command = [sys.executable, SCRIPT, "generate", model, threads, PROMPT, NEW_TOKENS, theirs]
    print_row(f"{NEW_TOKENS} tokens from {model.stem}", [nncv, "run", *flags, "-o", ours], script, rounds)
    np.testing.assert_equal(column_of(ours, "ids"), column_of(theirs, "ids"))

    step_ms = min(json.loads(output_of([nncv, "bench", *flags, "--json"]))["median_ms"] for _ in range(rounds))
    # Of the embeddings, a step reads one row.
    graph = onnx.load(model).graph
    read = {name for node in graph.node if node.op_type != "Gather" for name in node.input}
    rate = sum(weight.ByteSize() for weight in graph.initializer if weight.name in read) / step_ms / 1e6
    peak = max(float(output_of(built_probe("bandwidth", threads, folder))) for _ in range(rounds))
    print(f"\nA step takes {step_ms:.1f} ms, and reads {rate:.0f} GB/s: {rate / peak:.0%} of what a plain sum does.")


def compare_streams(nncv: Path, threads: int, rounds: int, folder: Path) -> None:
    print_header("Python with ONNX Runtime")
    compare_sentences(nncv, threads, rounds, folder)
    if (decoder := folder / "smollm2.onnx").exists():
        compare_decoding(nncv, decoder, threads, rounds, folder)
    else:
        print(f"\nDecoding is left out. ../shared/tools/make_speed_models.py {folder} makes its model.")
    print(flush=True)
