"""Writes the first formulas and replies for the fuzzer, and its dictionary, from the manual and the stored samples."""

import json
import re
from pathlib import Path

CORPUS = Path("fuzz/corpus")
ODD_WORDS = ["nan", "inf", "-1", "1e308", "4294967296", "9223372036854775807", "18446744073709551615", "None", "null"]
ARGUMENTS = [["x", "k", "k"], ["xs", "xs", "1"], ["y", "(0, 1)", "-1"], ["'a b'", "'a'", "x > 1"], ["x[:0]", "0", "y"]]

signatures = re.findall(r"^  (\w+)[\w ]*\((.*?)\)  ", Path("docs/reference/catalog.md").read_text(), re.MULTILINE)
for name, parameters in signatures:
    for number, arguments in enumerate(ARGUMENTS):
        call = f"{name}({', '.join(arguments[: parameters.count(',') + 1])})"
        (CORPUS / "formula" / f"{name}-{number}").write_text(f"f({call}) == x[::k, 1:]")
for number, formula in enumerate(re.findall(r"`(.*?)`", Path("docs/formulas.md").read_text())):
    (CORPUS / "formula" / f"manual-{number}").write_text(formula)
for saved in Path("crates/morphcheck-cli/tests/stored").glob("*/*.failures/*"):
    (CORPUS / "reply" / saved.name).write_text(json.dumps({"id": 1, "result": json.loads(saved.read_text())["inputs"]}))
(CORPUS / "reply" / "error").write_text('{"id": 1, "error": "A: b\\nc", "site": 1, "traceback": "d"}')

keys = re.findall(r"^\| `(?:[\w-]+\.)*([\w-]+)`", Path("docs/reference/keys.md").read_text(), re.MULTILINE)
words = sorted({*ODD_WORDS, *keys, *(name for name, _ in signatures)})
(CORPUS / "words").write_text("".join(f'"{word}"\n' for word in words))
