"""Runs libFuzzer's targets, each for a given time."""

import argparse
import hashlib
import os
import re
import resource
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The targets of targets.cpp, and the names of the files that they start from.
TARGETS = {
    "npy": ["*.npy"],
    "safetensors": ["*.safetensors"],
    "paddle-tensor": ["*.pdiparams"],
    "onnx": ["*.onnx"],
    "nnp": ["*.nntxt", "*.nnp"],
    "pdmodel": ["*.pdmodel", "__model__"],
    "pir": ["*.pir.json", "model.json", "inference.json"],
    "caffe2": ["*predict*.pb", "*predict*.pbtxt"],
    "tflite": ["*.tflite"],
    "nncv": ["*.nncv"],
}
LONGEST_INPUT = 32768
LIMITS = [f"-max_len={LONGEST_INPUT}", "-timeout=25", "-rss_limit_mb=2048"]


def make_seeds(build: Path, folder: Path) -> None:
    """Fills in the formats that testdata/ lacks."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in ["digits.pir.json", "digits.nncv", "digits.tflite"]:
        command: list[Path | str] = [build / "bin/nncv", "convert", ROOT / "testdata/digits.onnx", folder / name]
        subprocess.run([*command, "--no-verify"], check=True, capture_output=True)
    # A tensor of 2 by 3 floats with one level of sequences: version, levels, version, description, elements.
    levels = b"".join(number.to_bytes(8, "little") for number in [1, 16, 0, 2])
    (folder / "one.pdiparams").write_bytes(bytes(4) + levels + bytes(4) + b"\6\0\0\0\x08\5\x10\2\x10\3" + bytes(24))


def seed_in(file: Path) -> bytes:
    """Of an NNP, the network."""
    if not zipfile.is_zipfile(file):
        return file.read_bytes()
    with zipfile.ZipFile(file) as archive:
        return b"".join(archive.read(name) for name in archive.namelist() if name.endswith(".nntxt"))


def fuzz(target: str, build: Path, seed_folders: list[Path], seconds: int) -> bool:
    """Returns whether the target found no fault."""
    home = build / "fuzz" / target
    corpus, log = home / "corpus", home / "log.txt"
    corpus.mkdir(parents=True, exist_ok=True)
    seeds = sorted(file for folder in seed_folders for pattern in TARGETS[target] for file in folder.rglob(pattern))
    for seed in map(seed_in, seeds):
        if len(seed) <= LONGEST_INPUT:
            (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)

    flags = [*LIMITS, f"-max_total_time={seconds}", f"-artifact_prefix={home}/", "-print_final_stats=1"]
    program = build / "bin/nncv_fuzz"
    with log.open("w") as errors:
        status = subprocess.run([program, f"--{target}", *flags, corpus], stderr=errors, check=False).returncode
    text = log.read_text(errors="replace")
    if status == 0:
        inputs, edges = re.findall(r"#(\d+)\s+DONE\s+cov: (\d+)", text)[-1]
        print(f"{target}: no fault in {int(inputs):,} inputs, which reach {int(edges):,} edges", flush=True)
    else:
        print(f"{target}: a fault, described in {log}", flush=True)
        for saved in re.findall(r"Test unit written to (.*)", text):
            print(f"  to repeat it: {program} --{target} {saved}", flush=True)
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser("./dev fuzz", description=__doc__, epilog="See also ./dev fuzz --damage --help.")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"all by default: {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=int, default=300, help="for each target; 300 by default")
    parser.add_argument("--corpus", type=Path, action="append", default=[], help="a folder with more seeds")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := [target for target in options.targets if target not in TARGETS]:
        parser.error(f"there is no target {unknown[0]}, only {', '.join(TARGETS)}")

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    made = options.build / "fuzz/seeds"
    make_seeds(options.build, made)
    folders = [ROOT / "testdata", ROOT / "fuzz/seeds", made, *options.corpus]
    with ThreadPoolExecutor(int(os.environ.get("NNCV_JOBS", len(os.sched_getaffinity(0))))) as pool:
        clean = list(
            pool.map(lambda one: fuzz(one, options.build, folders, options.seconds), options.targets or TARGETS)
        )
    return int(not all(clean))


if __name__ == "__main__":
    sys.exit(main())
