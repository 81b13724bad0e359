"""Damages copies of real models, and holds nncv to its exit statuses on each, under a cap on time and memory."""

import argparse
import io
import json
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

MOST_SECONDS = 60
MOST_BYTES = 4 << 30
STATUSES = ["0", "1", "2", "3", "4"]
WRITTEN = [".onnx", ".tflite", ".nnp", ".pdmodel", ".json", ".nncv"]
# Fluid's weights have any name, so it is what is no part of a model that can be listed.
BYSTANDERS = ["*.csv", "*.info", "*.md", "*.npy", "*.npz", "*.tsv", "*.txt", "*.yml", "case.json"]


class Model(NamedTuple):
    main: Path
    # What else it may read, such as weights.
    others: list[Path]


class Outcome(NamedTuple):
    command: str
    # One of STATUSES, or else a fault.
    ending: str
    error: str


def find_models(nncv: Path, folder: Path) -> list[Model]:
    listing = subprocess.run([nncv, "check", "--json", folder], capture_output=True, check=False).stdout
    mains = [Path(model["path"]) for model in json.loads(listing)["models"]]
    # nncv also reads an NNP's parameters by themselves, but does not look for them.
    mains += [file for file in sorted(folder.rglob("*.h5")) if all(main.parent != file.parent for main in mains)]

    def is_part(file: Path) -> bool:
        return file.is_file() and file not in mains and not any(map(file.match, BYSTANDERS))

    return [Model(main, sorted(filter(is_part, main.parent.iterdir()))) for main in mains]


def place_in_structure(data: bytes, dice: random.Random) -> int:
    """Half the bytes of weights have their top bit set, and few of names, tags and sizes do."""
    places = [dice.randrange(len(data)) for _ in range(200)]
    return min(places, key=lambda at: sum(byte > 127 for byte in data[max(at - 16, 0) : at + 16]) // 6)


def damaged(data: bytes, dice: random.Random) -> bytes:
    if not data or dice.random() < 0.2:
        return data[: dice.randint(0, len(data))]
    changed = bytearray(data)
    for _ in range(dice.choice([1, 1, 2, 4, 16])):
        at = place_in_structure(data, dice) if dice.random() < 0.75 else dice.randrange(len(data))
        choices = [0, 0x7F, 0xFF, data[at] + 1, data[at] - 1, data[at] ^ 1 << dice.randrange(8), dice.randrange(256)]
        changed[at] = dice.choice([byte % 256 for byte in choices if byte % 256 != data[at]])
    return bytes(changed)


def with_damaged_member(archive: Path, dice: random.Random) -> bytes:
    """An archive's checksums would keep damage from the parsers behind it, so they are made anew."""
    packed = io.BytesIO()
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(packed, "w") as new:
        victim = dice.choice([name for name in old.namelist() if not name.endswith(".txt")])
        for name in old.namelist():
            new.writestr(name, damaged(old.read(name), dice) if name == victim else old.read(name))
    return packed.getvalue()


def copy_damaged(model: Model, folder: Path, dice: random.Random) -> Path:
    """Returns what nncv is to be given."""
    for file in [model.main, *model.others]:
        shutil.copyfile(file, folder / file.name)
    victim = dice.choice(model.others) if model.others and dice.random() < 0.35 else model.main
    # A TFLite file may end in an archive.
    repacks = victim.suffix != ".tflite" and zipfile.is_zipfile(victim) and dice.random() < 0.75
    (folder / victim.name).write_bytes(
        with_damaged_member(victim, dice) if repacks else damaged(victim.read_bytes(), dice)
    )
    return folder / model.main.name


def outcome_of(command: str, arguments: list[Path | str], nncv: Path) -> Outcome:
    line = [nncv, command, *arguments]
    try:
        done = subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, timeout=MOST_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return Outcome(command, "hang", "")
    errors = re.findall(r"error: (.*)", (done.stderr + done.stdout).decode(errors="replace"))
    if done.returncode < 0:
        ending = f"signal {-done.returncode}"
    elif done.returncode != 0 and not errors:
        ending = "no message"
    else:
        ending = str(done.returncode)
    return Outcome(command, ending, errors[0] if errors else "")


def try_copy(nncv: Path, model: Model, name: str, kept: Path) -> list[Outcome]:
    """A copy that shows a fault is kept."""
    dice = random.Random(name)
    with tempfile.TemporaryDirectory() as inside, tempfile.TemporaryDirectory() as outside:
        path = copy_damaged(model, Path(inside), dice)
        converted = f"{outside}/converted{dice.choice(WRITTEN)}"
        arguments = {"info": [], "check": [], "convert": [converted], "run": ["--random"]}
        outcomes = [outcome_of(command, [path, *more], nncv) for command, more in arguments.items()]
        for command, ending, _ in outcomes:
            if ending not in STATUSES:
                shutil.copytree(inside, kept / name, dirs_exist_ok=True)
                print(f"{ending}: nncv {command}", kept / name / path.name, *arguments[command], flush=True)
    return outcomes


def report(outcomes: list[Outcome], messages: Path) -> None:
    counts = Counter(
        (outcome.command, outcome.ending if outcome.ending in STATUSES else "fault") for outcome in outcomes
    )
    columns = [*STATUSES, "fault"]
    print(f"{'exit status':12}", *(f"{column:>6}" for column in columns))
    for command in dict.fromkeys(command for command, _ in counts):
        print(f"{command:12}", *(f"{counts[command, column]:6}" for column in columns))
    messages.write_text("".join(f"{error}\n" for error in sorted({outcome.error for outcome in outcomes} - {""})))
    print(f"The first error of each refusal is in {messages}")


def main() -> int:
    parser = argparse.ArgumentParser("./dev fuzz --damage", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the models, each with its weights in a folder of its own")
    parser.add_argument("--copies", type=int, default=2000, help="of all models together; 2000 by default")
    parser.add_argument("--seed", type=int, default=0, help="the same seed makes the same copies")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    nncv, kept = options.build / "bin/nncv", options.build / "damaged"
    kept.mkdir(exist_ok=True)
    models = find_models(nncv, options.folder)

    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.environ["OMP_NUM_THREADS"] = "1"
    with ThreadPoolExecutor(int(os.environ.get("NNCV_JOBS", len(os.sched_getaffinity(0))))) as pool:
        results = pool.map(
            lambda number: try_copy(nncv, models[number % len(models)], f"{options.seed}-{number}", kept),
            range(options.copies),
        )
        outcomes = [outcome for four in results for outcome in four]

    print(f"{options.copies} damaged copies of {len(models)} models")
    report(outcomes, kept / "messages.txt")
    return int(any(outcome.ending not in STATUSES for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
