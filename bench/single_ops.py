"""Times single ops in nncv, ONNX Runtime and OpenVINO, and lists them by nncv's time over the quicker peer's."""

import contextlib
import statistics
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import time_peer
from latency import median_ms
from processes import Command

SECONDS_FOR_EACH = 0.1


def peer_ms(run: time_peer.Run, runs: int) -> float:
    run()
    return statistics.median(timeit.repeat(run, number=1, repeat=runs)) * 1000


def best_times(nncv: Path, model: Path, feed: time_peer.Feed, threads: int, rounds: int) -> list[float]:
    """OpenVINO's is missing if it refuses the model. A peer's session lives no longer than its turn."""
    inputs, expected = model.with_name("inputs.npz"), model.with_name("onnxruntime.npz")
    np.savez(inputs, **feed)
    np.savez(expected, *time_peer.onnxruntime(str(model), feed, threads)())
    runs = max(int(SECONDS_FOR_EACH * 1000 / peer_ms(time_peer.onnxruntime(str(model), feed, threads), 3)), 5)
    ours: Command = [
        nncv,
        "bench",
        model,
        "-i",
        inputs,
        "--expect",
        expected,
        "--threads",
        threads,
        "--json",
        "--runs",
        runs,
    ]

    def one_round() -> list[float]:
        times = [median_ms(ours), peer_ms(time_peer.onnxruntime(str(model), feed, threads), runs)]
        with contextlib.suppress(RuntimeError):
            times.append(peer_ms(time_peer.openvino(str(model), feed, threads), runs))
        return times

    return [min(side) for side in zip(*(one_round() for _ in range(rounds)), strict=True)]


def compare_single_ops(nncv: Path, wanted: Callable[[str], object], threads: int, rounds: int, folder: Path) -> None:
    from op_models import SINGLE_OPS  # Making them takes seconds.

    rows = []
    for name, model, feed in SINGLE_OPS:
        if wanted(name):
            onnx.save(model, folder / "op.onnx")
            times = best_times(nncv, folder / "op.onnx", feed, threads, rounds)
            rows.append((times[0] / min(times[1:]), name, times))

    print("| Op | nncv ms | ONNX Runtime ms | OpenVINO ms | Ratio |\n|---|--:|--:|--:|--:|")
    for ratio, name, times in sorted(rows, reverse=True):
        cells = [*(f"{time:.3g}" for time in times), "refuses it"][:3]
        print(f"| {name} | {' | '.join(cells)} | {ratio:.2f} |")
    print(f"| Geometric mean of {len(rows)} | | | | {statistics.geometric_mean(row[0] for row in rows):.2f} |")
