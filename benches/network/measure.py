"""Two-phase commit: a model written directly for Stateright, beside morphcheck with Rust nodes and with Python nodes.

The last row adds one relation of each kind that speaks of fair runs, and is set beside the row without them.

Each figure is a whole run, with its start and all its child processes. Every search is breadth first, on one thread.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from timing import ENVIRONMENT, MORPHCHECK, ROOT, Timing, spread, timed

BINARY = os.environ.get("MORPHCHECK_BINARY", MORPHCHECK)
HERE, EXAMPLE = ROOT / "benches/network", ROOT / "examples/two-phase-commit"
PLAIN = "Stateright"


@dataclass(frozen=True)
class Contender:
    suite: str
    peer: str
    # The most times its peer's time that it should take.
    target: int


CONTENDERS = {
    "Rust nodes": Contender("rust", PLAIN, 2),
    "Python nodes": Contender("python", PLAIN, 5),
    "Python nodes, with liveness": Contender("liveness", "Python nodes", 2),
}


@dataclass(frozen=True)
class Footprint:
    states: int
    peak: int


def commands(folder: Path, resources: int) -> dict[str, list[str]]:
    found = {PLAIN: [str(HERE / "target/release/plain-stateright"), str(resources)]}
    for name, contender in CONTENDERS.items():
        suite = (EXAMPLE / f"{contender.suite}.morph.toml").read_text()
        suite = suite.replace("resource = 5", f"resource = {resources}")
        # The plain model's time has no call of Cargo in it either.
        path = folder / f"{contender.suite}-{resources}.morph.toml"
        path.write_text(suite.replace(', build = "cargo build --release --locked"', ""))
        found[name] = [BINARY, "check", path.name, "--jobs", "1", "--python", sys.executable, "--json", "report.json"]
    return found


def high_water(process: int) -> dict[int, int]:
    """The peak resident bytes so far of a process and of each of its descendants."""
    try:
        status = Path(f"/proc/{process}/status").read_text()
        # One that has ended has no such line.
        peak = re.search(r"VmHWM:\s*(\d+) kB", status)
        peaks = {process: 1024 * int(peak[1])} if peak else {}
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            for child in children.read_text().split():
                peaks |= high_water(int(child))
    except (FileNotFoundError, ProcessLookupError):
        return {}
    return peaks


def footprint(command: list[str], folder: Path) -> Footprint:
    """In a run of its own, since watching takes time. The peak is the sum of each process's peak."""
    process = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True)
    peaks: dict[int, int] = {}
    while True:
        peaks |= high_water(process.pid)
        try:
            printed, _ = process.communicate(timeout=0.005)
            break
        except subprocess.TimeoutExpired:
            pass
    if process.returncode != 0:
        raise SystemExit(f"{command!r} exited with status {process.returncode}\n{printed}")
    if command[0] != BINARY:
        return Footprint(int(printed), sum(peaks.values()))
    [suite] = json.loads((folder / "report.json").read_text())["suites"]
    return Footprint(suite["network"]["states"], sum(peaks.values()))


def show(name: str, rounds: list[dict[str, Timing]], footprints: dict[str, Footprint]) -> None:
    own, memory = [it[name] for it in rounds], footprints[name]
    cells = [name, spread([it.wall for it in own], ".2f"), spread([it.cpu for it in own], ".2f"), "", "", ""]
    if name in CONTENDERS:
        peer, target = CONTENDERS[name].peer, CONTENDERS[name].target
        walls = [it[name].wall / it[peer].wall for it in rounds]
        cpus = [it[name].cpu / it[peer].cpu for it in rounds]
        verdict = "meets" if max(statistics.median(walls), statistics.median(cpus)) <= target else "MISSES"
        cells[3:] = [spread(walls, ".2f"), f"{spread(cpus, '.2f')}; {verdict} {target}"]
        cells.append(f"{memory.peak / footprints[peer].peak:.2f}")
    print("|", " | ".join([*cells, f"{memory.peak / 2**20:.1f}", f"{memory.peak / memory.states:.0f}"]), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--resources", type=int, default=7)
    options = parser.parse_args()
    for package in (HERE, EXAMPLE):
        subprocess.run(["cargo", "build", "--release", "--locked", "--quiet"], cwd=package, check=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copy(EXAMPLE / "commit.py", folder)
        (folder / "target").symlink_to(EXAMPLE / "target")
        contenders = commands(folder, options.resources)
        memory = {name: footprint(command, folder) for name, command in contenders.items()}
        if len({it.states for it in memory.values()}) != 1:
            raise SystemExit(f"the numbers of states differ: {memory}")
        rounds = [{name: timed([it], folder) for name, it in contenders.items()} for _ in range(options.runs)]
    print(
        f"{options.resources} resource managers, {memory[PLAIN].states:,} states, {options.runs} interleaved rounds\n"
    )
    print("| | wall, s | CPU, s | ratio of wall | ratio of CPU | ratio of peak | peak, MiB | bytes for each state |")
    print("|---|---|---|---|---|---|---|---|")
    for name in contenders:
        show(name, rounds, memory)


if __name__ == "__main__":
    main()
