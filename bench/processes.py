"""Runs commands, and measures them as whole processes."""

import subprocess
import sys
from dataclasses import dataclass

# A child starts with its parent's peak memory, so a process that holds nothing starts the one that is measured.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""

Command = list[object]


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    peak_mb: float


def output_of(command: Command) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def cost_of(command: Command) -> Cost:
    return Cost(*map(float, output_of([sys.executable, "-S", "-c", LAUNCHER, *command]).split()[-2:]))


def best_costs(commands: list[Command], rounds: int) -> list[Cost]:
    """Each command's quickest of several alternating rounds."""
    costs = [[cost_of(command) for command in commands] for _ in range(rounds)]
    return [min(side) for side in zip(*costs, strict=True)]
