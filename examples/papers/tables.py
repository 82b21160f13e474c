#!/usr/bin/env python3
"""Prints the tables of Sim et al. and Jafari et al. for our own subjects, in Markdown.

Usage: tables.py MORPHCHECK [GLOB]. With a glob of image files, Sim et al.'s experiment runs on those.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Json = dict[str, Any]

HERE = Path(__file__).resolve().parent
# Sim et al.'s "logical" operators are the connectives and negation.
SIM_OPERATORS = "ROR,LCR,COD"
JAFARI_OPERATORS = "AOD,AOR,COI,ROR,OIL,RIL,SIR,SDL,ZIL"

# Each paper's name for a relation, and its published rate, in the order of the suite's `only`.
SIM = {"MR1": 45.0, "MR2": 77.0, "MR3": 68.0, "MR4": 45.0}
SIM_COMBINED = 90.0
SIM_STRIDE = ["5 of 30", "0 of 30", "0 of 30", "5 of 30"]
EDGES = {"MR1": 76.54, "MR2": 77.77, "MR3": 69.13, "MR4": 69.13}
MORPHOLOGY = {
    **{"R1": 53.84, "R2": 52.30, "R3": 46.15, "R4": 51.53, "R5": 40.00, "R6": 34.61, "R7": 52.30, "R8": 50.00},
    **{"MR1": 44.61, "MR2": 43.07, "MR3": 44.61, "MR4": 49.23, "MR5": 47.69, "MR6": 51.53},
}
# How many mutants each operator gave them.
EDGE_MUTANTS = {"AOD": 6, "AOR": 98, "COI": 2, "ROR": 30, "OIL": 2, "RIL": 2, "SIR": 4, "SDL": 16, "ZIL": 2}
MORPHOLOGY_MUTANTS = {"AOR": 95, "COI": 4, "ROR": 20, "OIL": 1, "RIL": 1, "SIR": 2, "SDL": 6, "ZIL": 1}


def run(morphcheck: str, command: str, suite: str, *flags: str) -> Json:
    """Runs a suite of this folder from a temporary one, so that it saves no failure here."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "paper.morph.toml")
        path.write_text(suite.replace('"../', json.dumps(f"{HERE.parent}/", ensure_ascii=False)[:-1]), encoding="utf-8")
        done = subprocess.run([morphcheck, command, path, *flags, "--json", "-"], stdout=subprocess.PIPE, check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"morphcheck {command} exited with {done.returncode}\n{done.stdout.decode()[:2000]}")
    report: Json = json.loads(done.stdout)["suites"][0]
    return report


def read(name: str) -> str:
    return (HERE / f"{name}.morph.toml").read_text(encoding="utf-8")


def table(title: str, head: list[str], rows: Iterable[Iterable[object]]) -> None:
    print(f"### {title}\n\n| {' | '.join(head)} |\n|{'---|' * len(head)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)


def percent(count: int, total: int) -> str:
    return f"{100 * count / total:.0f} %" if total else "-"


def relations(report: Json) -> list[str]:
    return [relation["name"] for relation in report["mutation"]["tables"]["relations"]]


def differing(report: Json) -> list[Json]:
    """The papers leave out the mutants that they judge equivalent."""
    return [mutant for mutant in report["mutants"] if mutant["status"] in ("killed", "crashed", "survived")]


def violating(mutants: list[Json], names: list[str]) -> int:
    return sum(any(name in mutant["killed_by"] for name in names) for mutant in mutants)


def detected(mutants: list[Json], names: list[str]) -> int:
    return sum(any(name in mutant["killed_by"] + mutant["crashed_by"] for name in names) for mutant in mutants)


def by_relation(
    title: str, mutants: list[Json], names: list[str], published: dict[str, float], combined: float | None = None
) -> None:
    def row(label: str, names: list[str], rate: float | None) -> list[str]:
        found, violated = detected(mutants, names), violating(mutants, names)
        ours = [f"{percent(count, len(mutants))} ({count})" for count in (found, violated, found - violated)]
        return [label, "-" if rate is None else f"{rate:.0f} %", *ours]

    rows = [row(f"{own} `{name}`", [name], rate) for (own, rate), name in zip(published.items(), names, strict=True)]
    head = ["relation", "published", "detected", "by a violation", "only by a crash"]
    table(f"{title}: {len(mutants)} faulty programs", head, [*rows, row("combined", names, combined)])


def by_operator(title: str, report: Json, labels: list[str], published: dict[str, int]) -> None:
    mutants, names, rows = differing(report), relations(report), []
    for operator in sorted({*published, *(mutant["operator"] for mutant in mutants)}):
        own = [mutant for mutant in mutants if mutant["operator"] == operator]
        rates = [percent(detected(own, some), len(own)) for some in [*([name] for name in names), names]]
        rows.append([operator, published.get(operator, "-"), len(own), percent(len(own), len(mutants)), *rates])
    table(f"{title}, by operator", ["operator", "published mutants", "mutants", "share", *labels, "combined"], rows)
    print("Statuses:", ", ".join(f"{n} {status}" for status, n in report["mutation"]["counts"].items() if n), "\n")


def sim(morphcheck: str, glob: str | None) -> None:
    suite = read("sim")
    if glob:
        files = (
            f'x = {{ files = {json.dumps(str(Path(glob).absolute()), ensure_ascii=False)}, as = ["gray", "uint8"] }}'
        )
        suite = re.sub(r"(?m)^x = .*", lambda _: files, suite)
    report = run(morphcheck, "mutate", suite, "--operator", SIM_OPERATORS, "--per-input")
    stride = run(morphcheck, "check", suite.replace("sobel.c:sobel", "stride_fault.c:sobel_with_stride_fault"))
    mutants, names = differing(report), relations(report)
    fault = {"killed_by": [it["name"] for it in stride["relations"] if it["failed"]], "crashed_by": []}
    by_relation("Sim et al., with the stride fault", [*mutants, fault], names, SIM, SIM_COMBINED)
    by_operator("Sim et al.", report, list(SIM), {})
    ours = [f"{it['failed']} of {it['checked']}" for it in stride["relations"]]
    table("Sim et al., images that reveal the stride fault", ["", *SIM], [["published", *SIM_STRIDE], ["ours", *ours]])
    images = report["mutation"]["tables"]["inputs"]
    rows = [[Path(image["name"]).name, *image["by_relation"], image["detected"]["count"]] for image in images]
    table(f"Sim et al., how many of the {len(mutants)} mutants each image reveals", ["image", *SIM, "combined"], rows)
    # Their operators find few places in so short a filter.
    wider = run(morphcheck, "mutate", suite, "--operator", JAFARI_OPERATORS)
    by_relation("Sim et al., with Jafari et al.'s operators", differing(wider), names, SIM, SIM_COMBINED)


def jafari(morphcheck: str, subject: str, published: dict[str, float], operators: dict[str, int]) -> None:
    report = run(morphcheck, "mutate", read(f"jafari-{subject}"), "--operator", ",".join(operators))
    by_relation(f"Jafari et al., {subject}", differing(report), relations(report), published)
    by_operator(f"Jafari et al., {subject}", report, list(published), operators)


def main(morphcheck: str, glob: str | None = None) -> None:
    sim(morphcheck, glob)
    jafari(morphcheck, "edges", EDGES, EDGE_MUTANTS)
    jafari(morphcheck, "morphology", MORPHOLOGY, MORPHOLOGY_MUTANTS)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
