"""Computes an archive's expected values again in the real framework, and compares them with the stored ones.

usage: recompute.py ARCHIVE [--write]    in the environment that testdata/README.md names for that archive

With --write, the cases of the archive's table are made anew, and values that are new or that differ are stored.
"""

from __future__ import annotations

import importlib
import json
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from case_files import pack, read_values, suffix_for, unpack, write_values
from drafts import Draft
from runners import FRAMEWORKS, Framework


def write_spec(folder: Path, spec: dict[str, Any]) -> None:
    (folder / "case.json").write_text(json.dumps(spec, indent=2) + "\n")


def make_case(folder: Path, draft: Draft, framework: Framework) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    draft.save(folder / draft.model)
    inputs = "in0" + suffix_for(draft.inputs)
    write_values(folder / inputs, draft.inputs)
    made_with = draft.stand_in_name if draft.stand_in else framework.name()
    spec = {"model": draft.model, "about": draft.about, "made_with": made_with, "rtol": 1e-4, "atol": 1e-5}
    spec = {**spec, **draft.more}
    outputs = outputs_of(folder, spec, inputs, draft, framework)
    run = {"inputs": inputs, "outputs": "out0" + suffix_for(outputs)}
    write_values(folder / run["outputs"], outputs)
    write_spec(folder, {**spec, "runs": [run]})


def outputs_of(
    folder: Path, spec: dict[str, Any], inputs: str, draft: Draft | None, framework: Framework
) -> dict[str, Any]:
    model, values = folder / spec["model"], read_values(folder / inputs)
    if draft and draft.stand_in:
        return draft.stand_in(model, values)
    return framework.run(model, values, **({"sequences": spec["sequences"]} if "sequences" in spec else {}))


def is_match(got: Any, stored: Any, spec: dict[str, Any]) -> bool:
    if isinstance(stored, list):
        return len(got) == len(stored) and all(is_match(a, b, spec) for a, b in zip(got, stored))
    if isinstance(stored, dict):
        return list(got) == list(stored) and is_match(list(got.values()), list(stored.values()), spec)
    got, stored = np.asarray(got), np.asarray(stored)
    if got.shape != stored.shape or stored.dtype.kind not in "fc":
        return bool(np.array_equal(got, stored))
    return bool(np.allclose(got, stored, spec["rtol"], spec["atol"], equal_nan=True))


def recompute(folder: Path, draft: Draft | None, framework: Framework) -> str:
    """Puts the new values in the place of any that differ, and says how the case went."""
    spec = json.loads((folder / "case.json").read_text())
    verdict = "reproduced by " + (draft.stand_in_name if draft and draft.stand_in else framework.name())
    for run in spec["runs"]:
        outputs = outputs_of(folder, spec, run["inputs"], draft, framework)
        if not is_match(list(outputs.values()), list(read_values(folder / run["outputs"]).values()), spec):
            print(f"{folder.name}: {run['outputs']} differs", flush=True)
            write_values(folder / run["outputs"], outputs)
            verdict = "different"
    return verdict


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] not in FRAMEWORKS or sys.argv[2:] not in ([], ["--write"]):
        sys.exit(__doc__)
    archive, is_writing = sys.argv[1], "--write" in sys.argv
    framework = FRAMEWORKS[archive]
    drafts = {draft.name: draft for draft in importlib.import_module(f"{archive}_cases").drafts()}
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        unpack(archive, root)
        for name in sorted({*drafts, *(folder.name for folder in root.iterdir())}):
            try:
                if is_writing and name in drafts:
                    make_case(root / name, drafts[name], framework)
                tally[recompute(root / name, drafts.get(name), framework)] += 1
            except Exception as error:
                print(f"{name}: {type(error).__name__}: {error}", flush=True)
                tally["failed"] += 1
        if is_writing and not tally["failed"]:
            pack(root, archive)
    print(f"{archive}: " + "; ".join(f"{count} {verdict}" for verdict, count in tally.most_common()))
    return int(tally["failed"] > 0 or (tally["different"] > 0 and not is_writing))


if __name__ == "__main__":
    sys.exit(main())
