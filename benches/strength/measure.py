"""How many of the mutants that differ from the original each family detects: alone, and with border and gain stated."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from timing import MORPHCHECK, ROOT

HERE, EXAMPLES = Path(__file__).parent, ROOT / "examples"
STRIDED = 'args = ["input", "output", "width", "height", "stride"], row-align = 4'
PACKED = 'args = ["input", "output", "width", "height"]'
WITH_ELEMENT = 'args = ["input", { input = "s" }, "output", "width", "height", "s.width", "s.height"]'


def subject(name: str, form: str, file: Path, function: str, keys: str) -> str:
    return f"subject.{name} = {{ {form} = {json.dumps(f'{file}:{function}')}, {keys} }}\n"


def pair(form: str, file: Path, keys: str) -> str:
    return "".join(subject(name, form, file, name, keys) for name in ("dilate", "erode"))


# By name: the family, what is stated, and the subjects.
STUDIES = {
    "C Sobel": (
        "sobel",
        'border = "nearest", gain = 1',
        subject("f", "c", EXAMPLES / "sobel/sobel.c", "sobel", STRIDED),
    ),
    "Python Sobel": (
        "sobel",
        'border = "zero", gain = 1',
        subject("f", "python", EXAMPLES / "sobel/sobel.py", "sobel", 'arrays = "lists"'),
    ),
    "morphology": (
        "morphology",
        'border = "ignore"',
        pair("python", EXAMPLES / "morphology/morphology.py", 'arrays = "lists"'),
    ),
    "second C Sobel": (
        "sobel",
        'border = "zero", gain = 0.25',
        subject("f", "c", HERE / "kernels.c", "sobel", STRIDED),
    ),
    "second Python Sobel": (
        "sobel",
        'border = "nearest", gain = 0.125',
        subject("f", "python", HERE / "separable.py", "sobel", 'arrays = "numpy"'),
    ),
    "second morphology": ("morphology", 'border = "wrap"', pair("c", HERE / "shifts.c", WITH_ELEMENT)),
    "third C Sobel": ("sobel", 'border = "mirror", gain = 1', subject("f", "c", HERE / "rows.c", "sobel", PACKED)),
    "third Python Sobel": (
        "sobel",
        'border = "wrap", gain = 0.5',
        subject("f", "python", HERE / "neighbours.py", "sobel", 'arrays = "lists"'),
    ),
    "third morphology": ("morphology", 'border = "nearest"', pair("python", HERE / "windows.py", 'arrays = "numpy"')),
}


def mutate(item: str, subjects: str, cases: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        inputs = 'inputs.x.image = { dtype = "uint8", width = [1, 12], height = [1, 12] }\n'
        Path(folder, "study.morph.toml").write_text(f"use = [{{ {item} }}]\n{subjects}{inputs}")
        words = [MORPHCHECK, "mutate", f"--cases={cases}", f"--python={sys.executable}", "--fail-fast", "--json=-"]
        printed = subprocess.run(words, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
    suite: dict[str, Any] = json.loads(printed)["suites"][0]
    return suite


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=255)
    options = parser.parse_args()
    for name, (family, stated, subjects) in STUDIES.items():
        for label, item in (("alone", f'name = "{family}"'), (stated, f'name = "{family}", {stated}')):
            suite = mutate(item, subjects, options.cases)
            rate, counts = suite["mutation"]["without_indistinct"], suite["mutation"]["counts"]
            print(f"{name}, {label}: {rate['percent']:.1f} % ({rate['count']} of {rate['of']})", end="; ")
            print(", ".join(f"{count} {status}" for status, count in counts.items() if count), flush=True)
            for mutant in suite["mutants"]:
                if mutant["status"] == "survived":
                    print(f"    line {mutant['line']}: {mutant['after'].strip()}", flush=True)


if __name__ == "__main__":
    main()
