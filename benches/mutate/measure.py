"""Whole runs of `morphcheck mutate --no-triage` beside mutmut, and beside compiling each C mutant, interleaved."""

import argparse
import json
import shutil
import sys
import tempfile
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

# Makes one whole run in the folder, and returns its mutants per CPU-second.
Contender = Callable[[Path], float]


def write_image(path: Path, image: Image) -> None:
    path.write_bytes(b"P5 %d %d 255\n" % (len(image[0]), len(image)) + b"".join(map(bytes, image)))


def mutants(folder: Path) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = json.loads((folder / "report.json").read_text())["suites"][0]["mutants"]
    return found


def ours(suite: str) -> Contender:
    def run(folder: Path) -> float:
        words = [
            MORPHCHECK,
            "mutate",
            suite,
            "--no-triage",
            "--jobs=1",
            f"--python={sys.executable}",
            "--json=report.json",
        ]
        seconds = timed([words], folder).cpu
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    pairs = {"Python": (ours("python.toml"), "mutmut", mutmut), "C": (ours("c.toml"), "compiling each", compile_each)}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(
            shutil.copytree(Path(__file__).parent, Path(scratch, "job"), ignore=shutil.ignore_patterns("measure.py"))
        )
        prepare(folder)
        print(f"mutants per CPU-second: median and range of {options.rounds} rounds")
        for language, (own, peer_name, peer) in pairs.items():
            rates = [(own(folder), peer(folder)) for _ in range(options.rounds)]
            print(f"  {language}, {len(mutants(folder))} mutants")
            print(f"    {'morphcheck':16}{spread([a for a, _ in rates], ',.1f')}")
            print(f"    {peer_name:16}{spread([b for _, b in rates], ',.1f')}")
            print(f"    {'ratio':16}{spread([a / b for a, b in rates], '.1f')}", flush=True)


if __name__ == "__main__":
    main()
