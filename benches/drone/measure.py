"""Simulated seconds for each CPU second on the paper's course, and how near the embedded simulator comes to Gazebo.

Each figure is a whole run of `check` with one job, with its start and all its child processes.
"""

import argparse
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from courses import CALIBRATION, COMPARISON, PAPER
from timing import MORPHCHECK, ROOT, spread, timed

BINARY = os.environ.get("MORPHCHECK_BINARY", MORPHCHECK)
GAZEBO = Path(os.environ.get("MORPHCHECK_GAZEBO") or Path.home() / ".local/share/morphcheck/gazebo")
ROS2, FIRMWARE = os.environ.get("MORPHCHECK_ROS2"), os.environ.get("MORPHCHECK_FIRMWARE")
CONTROLLERS = {
    "C": '{ c = "potential_field.c:step", args = "controller" }',
    "Python": '"potential_field.py:step"',
    "ROS 1, C++": '{ ros = ["./avoid"] }',
    "ROS 1, Python": '{ ros = ["/usr/bin/python3", "avoid.py"] }',
    "ROS 2, Python": f'{{ ros2 = ["{ROS2}", "with_ros2.py"] }}',
    "firmware": '{ autopilot = "./watched" }\nrepeats = 1',
}
# The simulator, the controller, the flights in a run, and the target.
CONTENDERS = [
    ("embedded", "C", 400, 5000),
    ("embedded", "Python", 100, 2000),
    ("embedded", "ROS 1, C++", 5, 50),
    ("embedded", "ROS 1, Python", 5, None),
    ("embedded", "ROS 2, Python", 2, None),
    ("gazebo", "Python", 1, None),
]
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


def build_node(folder: Path) -> bool:
    shutil.copytree(ROOT / "examples/drone/ros", folder, dirs_exist_ok=True)
    line = "c++ -std=c++17 -O2 avoid.cpp -o avoid $(pkg-config --cflags --libs roscpp)"
    return subprocess.run(line, shell=True, cwd=folder, capture_output=True, check=False).returncode == 0


def speeds(folder: Path, runs: int, has_gazebo: bool) -> None:
    is_there = {"gazebo": has_gazebo, "ROS 1": build_node(folder), "ROS 2": ROS2}
    contenders = [it for it in CONTENDERS if is_there.get(it[0], True) and is_there.get(it[1][:5], True)]
    for name in (name for name in ("ROS 1", "ROS 2") if not is_there[name]):
        print(f"SKIPPED: {name}, which docs/performance.md says how to provide", file=sys.stderr)
    rounds = [[fly(folder, name, form, PAPER, count) for name, form, count, _ in contenders] for _ in range(runs)]
    print(f"The paper's course at 10 Hz with 360 rays: simulated seconds for each CPU second, over {runs} runs")
    for (simulator, controller, count, target), own in zip(contenders, zip(*rounds, strict=True), strict=True):
        rates = [rate for _, rate in own]
        figure = spread(rates, ",.0f" if target else ".1f")
        verdict = f"; {'meets' if statistics.median(rates) >= target else 'MISSES'} {target:,}" if target else ""
        print(f"  {simulator + ', ' + controller:26}{figure}, on {count} x {own[0][0].time:.1f} s{verdict}", flush=True)


def firmware_cost(folder: Path, runs: int) -> None:
    """Our physics can't run without the firmware, so the peer is the firmware's own share of the same run."""
    if not FIRMWARE:
        print("SKIPPED: firmware, because MORPHCHECK_FIRMWARE names no arducopter", file=sys.stderr)
        return
    (folder / "watched").write_text(f'#!/bin/sh\necho $$ >"{folder}/id"\nexec "{os.path.abspath(FIRMWARE)}" "$@"\n')
    (folder / "watched").chmod(0o755)
    ratios, rates = [], []
    for _ in range(runs):
        (folder / "id").unlink(missing_ok=True)
        own = 0.0
        with ThreadPoolExecutor() as pool:
            flying = pool.submit(fly, folder, "embedded", "firmware", PAPER, 1)
            # It is killed when the flight ends, so its last moments count as ours.
            while not wait([flying], timeout=0.02).done:
                with contextlib.suppress(OSError, ValueError):
                    fields = Path(f"/proc/{int((folder / 'id').read_text())}/stat").read_text().rsplit(")")[-1].split()
                    own = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        flight, rate = flying.result()
        ratios.append(flight.time / rate / own)
        rates.append(rate)
    verdict = "meets" if statistics.median(ratios) <= 1.3 else "MISSES"
    print(f"With firmware: {spread(ratios, '.2f')} times the CPU time of its own process; {verdict} 1.3")
    print(f"  {spread(rates, '.0f')} simulated seconds of flight for each CPU second, with its start and take-off")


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
    parser.add_argument(
        "parts", nargs="*", metavar="speed|firmware|comparison|calibration", default=["speed", "firmware", "comparison"]
    )
    parser.add_argument("--runs", type=int, default=3)
    options, tables = parser.parse_args(), {"comparison": COMPARISON, "calibration": CALIBRATION}
    if unknown := set(options.parts) - {"speed", "firmware", *tables}:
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
            elif part == "firmware":
                firmware_cost(folder, options.runs)
            elif has_gazebo:
                compare(folder, tables[part])


if __name__ == "__main__":
    main()
