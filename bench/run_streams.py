"""What a user of ONNX Runtime would write to embed sentences, or to continue a prompt.

usage: run_streams.py embed MODEL THREADS SENTENCES.jsonl RESULTS.jsonl
       run_streams.py generate MODEL THREADS ID,ID,... COUNT RESULTS.jsonl
"""

import json
import sys
from pathlib import Path

import numpy as np
import onnxruntime as ort


def embed(session: ort.InferenceSession, sentences: str, results: str) -> None:
    with Path(sentences).open() as lines, Path(results).open("w") as out:
        for line in lines:
            [embedding] = session.run(None, {name: np.array([ids]) for name, ids in json.loads(line).items()})
            print(json.dumps({"embedding": embedding[0].tolist()}), file=out)


def generate(session: ort.InferenceSession, prompt: str, count: str, results: str) -> None:
    pasts = [port for port in session.get_inputs() if port.name.startswith("past")]
    cache = [np.zeros((1, port.shape[1], 0, port.shape[3]), np.float32) for port in pasts]
    ids, seen = [int(word) for word in prompt.split(",")], 0
    for _ in range(int(count)):
        lists = {"input_ids": ids[seen:], "attention_mask": [1] * len(ids), "position_ids": range(seen, len(ids))}
        feed = {name: np.array([numbers]) for name, numbers in lists.items()}
        logits, *cache = session.run(None, feed | {port.name: past for port, past in zip(pasts, cache, strict=True)})
        seen = len(ids)
        ids.append(int(logits[0, -1].argmax()))
    Path(results).write_text(json.dumps({"ids": ids[-int(count) :]}))


def main(job: str, model: str, threads: str, *arguments: str) -> None:
    options = ort.SessionOptions()
    options.intra_op_num_threads = int(threads)
    session = ort.InferenceSession(model, options)
    embed(session, *arguments) if job == "embed" else generate(session, *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
