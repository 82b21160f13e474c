"""Simulated seconds for each CPU second on the paper's course, and how near the embedded simulator comes to Gazebo.

Each figure is a whole run of `check` with one job, with its start and all its child processes.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from courses import CALIBRATION, COMPARISON, PAPER
from timing import MORPHCHECK, ROOT, spread, timed

BINARY = os.environ.get("MORPHCHECK_BINARY", MORPHCHECK)
GAZEBO = Path(os.environ.get("MORPHCHECK_GAZEBO") or Path.home() / ".local/share/morphcheck/gazebo")
CONTROLLERS = {"C": '{ c = "potential_field.c:step", args = "controller" }', "Python": '"potential_field.py:step"'}
# The simulator, the controller, the flights in a run, and the target.
CONTENDERS = [("embedded", "C", 400, 5000), ("embedded", "Python", 100, 1000), ("gazebo", "Python", 1, None)]
NOTE = """
import json
def note(k, *figures):
    with open("flights", "a") as file:
        print(json.dumps(figures), file=file)
    return True
"""
# Calls are shared only within a case, so each value of `k` is a flight.
SUITE = """
cases = "all"
simulator = "{simulator}"
subject.f = {controller}
helpers.note = "note.py:note"
inputs.k = {{ int = [1, {flights}] }}
relations.noted = "note(k, fly(f, m).distance, fly(f, m).time, fly(f, m).manoeuvres, fly(f, m).arrived)"
[inputs.m.mission]
{course}
"""


@dataclass(frozen=True)
class Flight:
    distance: float
    time: float
    manoeuvres: int
    arrived: bool


def fly(folder: Path, simulator: str, controller: str, course: list[str], count: int) -> tuple[Flight, float]:
    """The flight, and the simulated seconds for each CPU second."""
    suite = SUITE.format(
        simulator=simulator, controller=CONTROLLERS[controller], flights=count, course="\n".join(course)
    )
    (folder / "bench.morph.toml").write_text(suite)
    (folder / "flights").write_text("")
    timing = timed([[BINARY, "check", "bench.morph.toml", "--jobs", "1", "--python", sys.executable]], folder)
    flights = [Flight(*json.loads(line)) for line in (folder / "flights").read_text().splitlines()]
    assert len(flights) == count, f"{len(flights)} flights were noted, and not {count}"
    return flights[0], sum(it.time for it in flights) / timing.cpu


def speeds(folder: Path, runs: int, has_gazebo: bool) -> None:
    contenders = [it for it in CONTENDERS if has_gazebo or it[0] != "gazebo"]
    rounds = [[fly(folder, name, form, PAPER, count) for name, form, count, _ in contenders] for _ in range(runs)]
    print(f"The paper's course at 10 Hz with 360 rays: simulated seconds for each CPU second, over {runs} runs")
    for (simulator, controller, count, target), own in zip(contenders, zip(*rounds, strict=True), strict=True):
        rates = [rate for _, rate in own]
        figure = spread(rates, ",.0f" if target else ".1f")
        verdict = f"; {'meets' if statistics.median(rates) >= target else 'MISSES'} {target:,}" if target else ""
        print(f"  {simulator + ', ' + controller:18}{figure}, on {count} x {own[0][0].time:.1f} s{verdict}", flush=True)


def compare(folder: Path, courses: dict[str, list[str]]) -> None:
    print("\n| course | distance, m | difference | time, s | difference | manoeuvres |\n|---|---|---|---|---|---|")
    for name, course in courses.items():
        real, ours = (fly(folder, simulator, "Python", course, 1)[0] for simulator in ("gazebo", "embedded"))
        cells = [name if real.arrived and ours.arrived else f"{name} (arrived: {real.arrived} / {ours.arrived})"]
        for theirs, own in [(real.distance, ours.distance), (real.time, ours.time)]:
            cells += [f"{theirs:.1f} / {own:.1f}", f"{100 * (own / theirs - 1):+.1f} %"]
        print("|", " | ".join([*cells, f"{real.manoeuvres} / {ours.manoeuvres}"]), "|", flush=True)
    print("\nEach pair is Gazebo / embedded, and each difference is embedded from Gazebo.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="speed|comparison|calibration", default=["speed", "comparison"])
    parser.add_argument("--runs", type=int, default=3)
    options, tables = parser.parse_args(), {"comparison": COMPARISON, "calibration": CALIBRATION}
    if unknown := set(options.parts) - {"speed", *tables}:
        parser.error(f"there is no part {unknown.pop()}")
    if not (has_gazebo := (GAZEBO / "bin/python").exists()):
        print(f"SKIPPED: Gazebo's speed and the tables, because it is not installed in {GAZEBO}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copy(ROOT / "examples/drone/potential_field.py", folder)
        shutil.copy(ROOT / "benches/drone/potential_field.c", folder)
        (folder / "note.py").write_text(NOTE)
        for part in options.parts:
            if part == "speed":
                speeds(folder, options.runs, has_gazebo)
            elif has_gazebo:
                compare(folder, tables[part])


if __name__ == "__main__":
    main()
