#!/usr/bin/env python3
"""Sim et al.'s stride experiment: which relations see the fault, and on which sizes.

Usage: stride_table.py MORPHCHECK [GLOB]. With a glob of image files, it counts over those too.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

RELATIONS = ["rotate90", "flip-lr", "flip-ud", "transpose"]
SUBJECT = Path(__file__).resolve().with_name("stride_fault.c")
SUITE = """
use = [{{ name = "symmetry", when = "{when}" }}]
cases = 2000
inputs.x = {inputs}
[subject.f]
c = {function}
args = ["input", "output", "width", "height", "stride"]
row-align = 4
"""


def row(morphcheck: str, inputs: str, when: str) -> list[str]:
    function = json.dumps(f"{SUBJECT}:sobel_with_stride_fault")
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder, "stride.morph.toml")
        suite.write_text(SUITE.format(when=when, inputs=inputs, function=function))
        run = subprocess.run([morphcheck, "check", suite, "--json", "-"], stdout=subprocess.PIPE, check=False)
    if run.returncode == 2:
        sys.exit(2)
    relations = {relation["name"]: relation for relation in json.loads(run.stdout)["suites"][0]["relations"]}
    return [f"{relations[name]['failed']} of {relations[name]['checked']}" for name in RELATIONS]


def main(morphcheck: str, glob: str | None = None) -> None:
    sources = {"generated": '{ image = { width = [3, 64], height = [3, 64], content = "noise" } }'}
    if glob:
        sources["files"] = f'{{ files = {json.dumps(str(Path(glob).absolute()))}, as = ["gray", "uint8"] }}'
    sizes = {f"width % 4 == {rest}": f"width(x) % 4 == {rest}" for rest in (1, 2, 3)}
    sizes["only the width is aligned"] = "width(x) % 4 == 0 != height(x) % 4"
    sizes["both sides are aligned"] = "width(x) % 4 == 0 == height(x) % 4"
    print(f"| images | size | {' | '.join(RELATIONS)} |\n|{'---|' * (2 + len(RELATIONS))}")
    for source, inputs in sources.items():
        for size, when in sizes.items():
            print(f"| {source} | {size} | {' | '.join(row(morphcheck, inputs, when))} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
