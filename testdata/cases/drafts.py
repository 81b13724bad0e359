"""What the tables of cases share: a case before it has expected values, and inputs that are made from their names."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

NUMPY = "NumPy, from the op's definition"

# A kind and a shape, as in f2x3. A suffix, as in f2x3_b, tells two of a sort apart.
SEEDED_NAME = re.compile(r"\b([fpuwikbqcs])(\d+(?:x\d+)*)(?:_\w+)?\b")
KINDS: dict[str, Callable[[Any, list[int]], Any]] = {
    "f": lambda random, shape: random.normal(0, 1.5, shape).astype(np.float32),
    "p": lambda random, shape: random.uniform(1.1, 3, shape).astype(np.float32),
    "u": lambda random, shape: random.uniform(-0.95, 0.95, shape).astype(np.float32),
    "w": lambda random, shape: random.randint(-40, 40, shape).astype(np.int32),
    "i": lambda random, shape: random.randint(0, 3, shape).astype(np.int64),
    "k": lambda random, shape: random.randint(0, 3, shape).astype(np.int32),
    "b": lambda random, shape: random.randint(0, 2, shape).astype(bool),
    "q": lambda random, shape: random.randint(0, 256, shape).astype(np.uint8),
    "c": lambda random, shape: random.randint(-60, 60, shape).astype(np.int8),
    "s": lambda random, shape: random.choice(["ash", "Elm tree", "oak", "old oak tree"], shape),
}


@dataclass
class Draft:
    name: str
    about: str
    # The model's path in the case's folder, and what writes it there.
    model: str
    save: Callable[[Path], object]
    inputs: dict[str, Any]
    # Where the framework cannot run the model: what does, given the model's path and the inputs, and its name.
    stand_in: Callable[[Path, dict[str, Any]], dict[str, Any]] | None = None
    stand_in_name: str = NUMPY
    # Further keys of case.json.
    more: dict[str, Any] = field(default_factory=dict)


def inputs_named_in(text: str, given: dict[str, Any] | None = None) -> dict[str, Any]:
    """Seeded values for the names that say a kind and a shape, and those of `given` that the text uses."""
    inputs = {}
    for word in re.findall(r"\w+", text):
        match = SEEDED_NAME.fullmatch(word)
        if match:
            # RandomState's numbers are the same in every version of NumPy.
            random = np.random.RandomState(zlib.crc32(word.encode()))
            inputs[word] = KINDS[match[1]](random, [int(extent) for extent in match[2].split("x")])
        elif given and word in given:
            inputs[word] = given[word]
    return inputs


def by_formula(formula: Callable[..., Any]) -> Callable[[Path, dict[str, Any]], dict[str, Any]]:
    """A stand-in that computes one float32 output from the inputs, in their order."""
    return lambda _, inputs: {"y": np.asarray(formula(*inputs.values()), np.float32)}
