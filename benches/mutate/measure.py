"""Whole runs of `morphcheck mutate`, interleaved: beside mutmut, beside compiling each C mutant, and with triage."""

import argparse
import json
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from inputs import IMAGES, Image, S, T
from timing import MORPHCHECK, ROOT, spread, timed

MUTMUT_SETTINGS = """[mutmut]
source_paths=subjects/
also_copy=
    inputs.py
    test_relations.py
"""
COMPILE_EACH = (
    'for file in each/*.c; do cc -O2 -shared -fPIC -w "$file" -lm -o each/mutant.so 2>/dev/null || true; done'
)
EXAMPLES = ["sobel/sobel.morph.toml", "sobel/loops.morph.toml", "morphology/morphology.morph.toml"]

# Makes one whole run in the folder, and returns its mutants per CPU-second.
Contender = Callable[[Path], float]


def write_image(path: Path, image: Image) -> None:
    path.write_bytes(b"P5 %d %d 255\n" % (len(image[0]), len(image)) + b"".join(map(bytes, image)))


def mutants(folder: Path) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = json.loads((folder / "report.json").read_text())["suites"][0]["mutants"]
    return found


def mutate(suite: str, *flags: str) -> list[str]:
    return [MORPHCHECK, "mutate", suite, *flags, "--jobs=1", f"--python={sys.executable}", "--json=report.json"]


def ours(suite: str, *flags: str) -> Contender:
    def run(folder: Path) -> float:
        seconds = timed([mutate(suite, "--no-triage", *flags)], folder).cpu
        return len(mutants(folder)) / seconds

    return run


def mutmut(folder: Path) -> float:
    shutil.rmtree(folder / "mutants", ignore_errors=True)
    seconds = timed([[str(Path(sys.executable).with_name("mutmut")), "run", "--max-children=1"]], folder).cpu
    files = (folder / "mutants").rglob("*.meta")
    exits = [code for file in files for code in json.loads(file.read_text())["exit_code_by_key"].values()]
    if not exits or None in exits:
        raise SystemExit("mutmut did not run every mutant")
    return len(exits) / seconds


def compile_each(folder: Path) -> float:
    """Only the compiler's time: the mutants are written beforehand, and never run."""
    return len(list(folder.glob("each/*.c"))) / timed([["sh", "-c", COMPILE_EACH]], folder).cpu


def prepare(folder: Path) -> None:
    (folder / "setup.cfg").write_text(MUTMUT_SETTINGS)
    for name in ("subjects", "each"):
        (folder / name).mkdir()
    (folder / "subjects" / "__init__.py").touch()
    for name in ("sobel/sobel.py", "morphology/morphology.py"):
        shutil.copy(ROOT / "examples" / name, folder / "subjects")
    for name, image in [("s", S), ("t", T), *((f"x{number}", image) for number, image in enumerate(IMAGES))]:
        write_image(folder / f"{name}.pgm", image)
    lines = Path(shutil.copy(ROOT / "examples/sobel/sobel.c", folder)).read_text().splitlines(keepends=True)
    timed([[MORPHCHECK, "mutate", "c.toml", "--list", "--json=report.json"]], folder)
    for number, mutant in enumerate(mutants(folder)):
        start, end = (
            len("".join(lines[: at["line"] - 1])) + at["column"] - 1 for at in (mutant["start"], mutant["end"])
        )
        text = "".join(lines)
        (folder / "each" / f"{number}.c").write_text(text[:start] + mutant["replacement"] + text[end:])


def compare_rates(folder: Path, rounds: int) -> None:
    studies = {
        "Python": (
            {"whole matrix": ours("python.toml"), "--first-kill": ours("python.toml", "--first-kill")},
            "mutmut",
            mutmut,
        ),
        "C": ({"whole matrix": ours("c.toml")}, "compiling each", compile_each),
    }
    print(f"mutants per CPU-second, and the ratio to the peer's: median and range of {rounds} rounds")
    for language, (own, peer_name, peer) in studies.items():
        rates: dict[str, list[float]] = {name: [] for name in [*own, peer_name]}
        detected = set()
        for _ in range(rounds):
            for name, contender in own.items():
                rates[name].append(contender(folder))
                detected.add(tuple(it["status"] in ("killed", "crashed") for it in mutants(folder)))
            rates[peer_name].append(peer(folder))
        if len(detected) > 1:
            raise SystemExit("two runs detected different mutants")
        print(f"  {language}, {len(mutants(folder))} mutants")
        for name in own:
            ratios = [a / b for a, b in zip(rates[name], rates[peer_name], strict=True)]
            print(f"    {name:16}{spread(rates[name], ',.1f'):28}{spread(ratios, '.1f')}")
        print(f"    {peer_name:16}{spread(rates[peer_name], ',.1f')}", flush=True)


def time_triage(folder: Path, rounds: int, cases: int) -> None:
    print(f"CPU seconds with --no-triage, with triage, and their ratio: median and range of {rounds} rounds")
    for example in EXAMPLES:
        suite = Path(
            shutil.copytree((ROOT / "examples" / example).parent, folder / Path(example).stem), Path(example).name
        )
        words = mutate(str(suite), *([f"--cases={cases}"] if cases else []))
        pairs = [[timed([[*words, *flags]], folder).cpu for flags in (["--no-triage"], [])] for _ in range(rounds)]
        without, with_triage = (spread(seconds, ".1f") for seconds in zip(*pairs, strict=True))
        counts = Counter(it["status"] for it in mutants(folder))
        print(
            f"  {example}, {cases or 'its own number of'} cases: {', '.join(f'{n} {it}' for it, n in counts.items())}"
        )
        print(f"    {without:24}{with_triage:24}{spread([b / a for a, b in pairs], '.2f')}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["rates", "triage"])
    parser.add_argument("--rounds", type=int, default=5)
    # Triage's search is of a fixed size, so its share is larger with few cases. The suites' own take minutes a run.
    parser.add_argument("--cases", type=int, default=30, help="for triage; 0 leaves each suite its own number")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(
            shutil.copytree(Path(__file__).parent, Path(scratch, "job"), ignore=shutil.ignore_patterns("measure.py"))
        )
        if options.only != "triage":
            prepare(folder)
            compare_rates(folder, options.rounds)
        if options.only != "rates":
            time_triage(Path(scratch), options.rounds, options.cases)


if __name__ == "__main__":
    main()
