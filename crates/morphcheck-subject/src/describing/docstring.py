"""Reads a docstring's parameters, in NumPy's, Google's, Sphinx's or Doxygen's style, and a builtin's signatures."""

from __future__ import annotations

import ast
import contextlib
import inspect
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HEADING = re.compile(r"^ *([A-Z][A-Za-z ]+)\n *[-=]{3,} *$|^ *([A-Z][a-z]+(?: [A-Za-z]+)?): *$", re.MULTILINE)
LISTS = ("parameters", "other parameters", "args", "arguments", "keyword args", "keyword arguments", "params")
ASIDES = ("examples", "example", "see also", "references")
NAMES = r"[*\\]*\w+(?:, *(?:[*\\]*\w+|\.\.\.))*"
NUMPY_ITEM = re.compile(rf"({NAMES})(?: *:(.*))?")
GOOGLE_ITEM = re.compile(rf"({NAMES})(?: *\((.*?)\))? *:(.*)")
FIELD = re.compile(
    r"^[ .]*(?::(param|type) +(?:([^:\n]+) )?(\w+):|@param +(\w+))(.*(?:\n(?![ .]*(?:[:@]|$)).*)*)", re.M
)
LITERAL = r"""(?:'[^'\n]*'|"[^"\n]*"|-?\d+(?:\.\d*)?(?:e-?\d+)?|True|False|None)"""
# It has to end the phrase, or "default is 2 * sigma" would be read as 2.
STATED_DEFAULT = re.compile(rf"[Dd]efault(?: value)?(?: is|s to|:|=) *`*({LITERAL})`*(?:\.(?:\s|$)|\)|$)")
KINDS = {
    "array": r"array|tensor|matrix|image|\(\w*, ?[\w., \[\]]*\)",
    "array-like": r"array.?like",
    "int": r"\bints?\b|integer|scalar|number",
    "float": r"float|scalar|number|real|double|numeric",
    "bool": r"\bbool",
    "str": r"\bstr",
    "sequence": r"sequence|tuple|list|iterable",
    "callable": r"callable|function",
    "dtype": r"dtype|data.type",
}


class Entry:
    """What a docstring says of one parameter."""

    def __init__(self, kind: str = "", text: str = "") -> None:
        self.kind, self.text = kind.strip(), text.strip()

    def kinds(self) -> list[str]:
        kind = re.sub(r"'[^']*'|\"[^\"]*\"", "str", self.kind.lower().split("default")[0])
        # In "array of int" only the array is a kind of argument, but a number is like an array too.
        outer = re.sub(r"(array|tensor|image)s?`? of [\w ]+?(?=,| or |$)", r"\1", kind)
        found = [name for name, pattern in KINDS.items() if re.search(pattern, outer)]
        is_whole = re.search(r"\bu?int", kind) and not re.search(KINDS["float"], kind)
        found += ["floats"] if "sequence" in found and not is_whole else []
        return found + (
            ["whole"]
            if is_whole and re.search(r"(array|like|image)s?`?,? (of|dtype) u?int|int\w* (nd)?array", kind)
            else []
        )

    def choices(self) -> list[Any]:
        """Those that its type lists."""
        listed = re.findall(r"\{(.*?)\}", self.kind) or ([self.kind] if re.search("['\"]", self.kind) else [])
        return literals(re.findall(rf"(?<![\w.-]){LITERAL}(?![\w-])", " ".join(listed)))

    def words(self) -> list[str]:
        """Those that its description quotes or lists, which may be options."""
        quoted = re.findall(
            r"""(?:['"]|``)([\w&+/-]{1,30})(?:['"]|``)|^ *[*-] +([\w-]{2,30}) *(?::|$)""", self.text, re.M
        )
        return [one or other for one, other in quoted]

    def default(self) -> list[Any]:
        found = literals(STATED_DEFAULT.findall(f"{self.kind}. {' '.join(self.text.split())}"))
        return found if len(found) == 1 else []


def literals(texts: list[str]) -> list[Any]:
    found = []
    for text in texts:
        with contextlib.suppress(ValueError, SyntaxError):
            found.append(ast.literal_eval(text))
    return found


def listed_entries(body: str, is_underlined: bool) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    entry = Entry()
    for line in inspect.cleandoc("\n" + body).splitlines():
        item = (NUMPY_ITEM if is_underlined else GOOGLE_ITEM).fullmatch(line.rstrip())
        if not item:
            entry.text += "\n" + line
            continue
        entry = Entry(*(part or "" for part in item.groups()[1:]))
        entries.update((name.strip("*\\ "), entry) for name in item[1].split(","))
    return entries


def read_docstring(docstring: str) -> tuple[dict[str, Entry], str]:
    """Its entries, and what it says of the function as a whole."""
    entries: dict[str, Entry] = {}
    for field, kind, name, tagged, text in FIELD.findall(docstring):
        entry = entries.setdefault(name or tagged, Entry())
        entry.kind, entry.text = (text, entry.text) if field == "type" else (kind or entry.kind, text)
    general, *sections = HEADING.split(FIELD.sub("", docstring))
    for underlined, plain, body in zip(sections[::3], sections[1::3], sections[2::3]):
        title = (underlined or plain).lower()
        if title in LISTS:
            entries.update(listed_entries(body, bool(underlined)))
        elif title not in ASIDES:
            general += body
    return entries, re.sub(r"(?m)^ *(>>>|\.\.\.).*", "", general)


def written_signatures(docstring: str, name: str) -> list[list[tuple[str, bool, str]]]:
    """For lines such as `pad(x, width[, mode])`: each parameter, whether it is required, and its default's text."""
    signatures = []
    for listed in re.findall(rf"(?m)^(?:\w+\.)?{re.escape(name)}\(((?:[^()]|\([^()]*\))*)\)(?: *->.*)? *$", docstring):
        parameters, is_optional = [], False
        for part in re.findall(r"(?:[^,()]|\([^()]*\))+", listed):
            own, _, default = part.strip("[] \n").partition("=")
            is_optional |= part.lstrip().startswith("[")
            parameters.append((own.partition(":")[0].strip(), not (is_optional or default), default.strip()))
            is_optional |= "[" in part and ":" not in part
        signatures.append([it for it in parameters if re.fullmatch(r"\*{0,2}[A-Za-z_]\w*|[/*]", it[0])])
    return signatures
