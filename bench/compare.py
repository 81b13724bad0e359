"""Times nncv beside its peers, on the same inputs, and prints tables in Markdown.

Each timing is a process of its own, in alternating rounds.
"""

import argparse
import re
from pathlib import Path

import models
from latency import compare_latency
from quantized import compare_quantized
from quantizing import compare_quantizing
from records import compare_records
from scaling import compare_scaling
from sharing import compare_sharing
from simplifying import EXPORTS, compare_simplifying
from single_ops import compare_single_ops
from streams import compare_streams
from to_tflite import compare_tflite
from whole_commands import DETECTOR, compare_conversion, compare_whole_runs


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--nncv", required=True, type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--models", required=True, type=Path, help=argparse.SUPPRESS)
    parser.add_argument(
        "--only",
        default="",
        metavar="REGEX",
        help="of a model's name, or run, streams, quantized, quantizing, convert, tflite, simplify, sharing or records",
    )
    parser.add_argument("--scaling", action="store_true", help="time long chains of nodes, and nothing else")
    parser.add_argument("--ops", action="store_true", help="time single ops, and nothing else; --only picks among them")
    parser.add_argument("--threads", default=2, type=int)
    parser.add_argument("--rounds", default=3, type=int)
    options = parser.parse_args()
    if options.scaling:
        compare_scaling(options.nncv, options.rounds)
        return
    options.models.mkdir(parents=True, exist_ok=True)
    wanted = re.compile(options.only).search

    if options.ops:
        compare_single_ops(options.nncv, wanted, options.threads, options.rounds, options.models)
        return
    if not models.PUBLISHED.exists():
        print("The published models are left out, since ../shared is missing.\n")
    if benchmarks := [benchmark for benchmark in models.LATENCY if wanted(benchmark.name)]:
        compare_latency(options.nncv, benchmarks, options.threads, options.rounds, options.models)
    if wanted("run"):
        compare_whole_runs(options.nncv, models.WHOLE_RUNS, options.models)
    if wanted("streams"):
        compare_streams(options.nncv, options.threads, options.rounds, options.models)
    for name, compare in {"quantized": compare_quantized, "quantizing": compare_quantizing}.items():
        if wanted(name) and (options.models / "smollm2-q4.onnx").exists():
            compare(options.nncv, options.threads, options.rounds, options.models)
        elif wanted(name):
            print(f"{name} is left out. ../shared/tools/make_speed_models.py {options.models} makes its models.\n")
    if wanted("convert") and DETECTOR.exists():
        compare_conversion(options.nncv, options.models)
    if wanted("tflite") and models.PUBLISHED.exists():
        compare_tflite(options.nncv, options.threads, options.rounds)
    if wanted("simplify") and EXPORTS.exists():
        compare_simplifying(options.nncv, options.models)
    if wanted("sharing"):
        compare_sharing(options.nncv, models.SHARED_RUNS, options.rounds, options.models)
    if wanted("records"):
        compare_records(options.nncv, options.threads, options.rounds)


if __name__ == "__main__":
    main()
