"""Times whole runs of commands, with the CPU time of their children."""

import os
import resource
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MORPHCHECK = str(ROOT / "target" / "release" / "morphcheck")
# Every contender gets the same settings that morphcheck gives its workers.
ENVIRONMENT = {
    **os.environ,
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_TRIM_THRESHOLD_": "134217728",
    "MALLOC_MMAP_THRESHOLD_": "33554432",
    "PYTHONDONTWRITEBYTECODE": "1",
}


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(commands: Sequence[Sequence[str]], folder: Path) -> Timing:
    """Runs the commands at once. Each must succeed."""
    cpu, began = children_cpu(), time.perf_counter()
    running = [subprocess.Popen(words, cwd=folder, env=ENVIRONMENT, stdout=subprocess.DEVNULL) for words in commands]
    for process in running:
        if process.wait() != 0:
            raise SystemExit(f"{process.args!r} exited with status {process.returncode}")
    return Timing(time.perf_counter() - began, children_cpu() - cpu)


def spread(values: Sequence[float], form: str) -> str:
    """The median, then the range."""
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"
