"""Times more nncv processes than the machine has cores, with their default threads and with one each."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from models import Benchmark
from processes import Command, output_of


def seconds_together(command: Command, count: int) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(output_of, [command] * count))
    return time.perf_counter() - start


def compare_sharing(nncv: Path, benchmarks: list[Benchmark], rounds: int, folder: Path) -> None:
    count = 2 * len(os.sched_getaffinity(0))
    print(f"| {count} processes at once | Default threads, s | One thread each, s | Ratio |\n|---|--:|--:|--:|")
    for benchmark in benchmarks:
        model, inputs = benchmark.files(folder)
        command: Command = [nncv, "bench", model, "-i", inputs, "--runs", benchmark.runs]
        sides = [command, [*command, "--threads", 1]]
        times = [[seconds_together(side, count) for side in sides] for _ in range(rounds)]
        default, single = (min(side) for side in zip(*times, strict=True))
        print(f"| {benchmark.name} | {default:.2f} | {single:.2f} | {default / single:.2f} |")
    print()
