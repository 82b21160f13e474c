"""The values in a function's source that an input may have to hold: literals, tables' items, matches of patterns."""

from __future__ import annotations

import contextlib
import functools
import importlib
import itertools
import random
import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MOST_MEMBERS, MOST_LETTERS, MATCHES = 200, 200, 12
CONTAINERS = (list, tuple, set, frozenset, dict)
CATEGORIES = {"DIGIT": "0159", "SPACE": " \t\n", "WORD": "aZ_5é"}
LETTERS = "a0 Z-_.,/é"
PARSER = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")


def is_simple(value: Any) -> bool:
    """Whether it can be an operand or a constant."""
    kind = type(value)
    if kind is str:
        return len(value) <= MOST_LETTERS and (value.isascii() or not re.search("[\ud800-\udfff]", value))
    if kind is int:
        return bool(value.bit_length() < 120)
    if kind is tuple or kind is list:
        return len(value) <= 8 and all(type(it) not in (tuple, list) and is_simple(it) for it in value)
    return kind is float or (kind is bytes and len(value) <= MOST_LETTERS)


def members(container: Any) -> list[Any]:
    """In an order that is the same in every process."""
    found = list(filter(is_simple, itertools.islice(container, 5 * MOST_MEMBERS)))
    return (sorted(found, key=repr) if isinstance(container, (set, frozenset)) else found)[:MOST_MEMBERS]


def letters(items: Any, rng: random.Random) -> str:
    """Some of those that a class of characters lists."""
    found = ""
    for code, value in items:
        if code.name == "LITERAL":
            found += chr(value)
        elif code.name == "RANGE":
            found += "".join(map(chr, [*value, rng.randint(*value)]))
        elif code.name == "CATEGORY":
            own = CATEGORIES.get(value.name.rpartition("_")[2], "")
            found += "".join(it for it in LETTERS if it not in own) if "NOT" in value.name else own
    return "".join(it for it in LETTERS if it not in found) if items[0][0].name == "NEGATE" else found


def spelled(parts: Any, rng: random.Random, groups: dict[int, str]) -> str:
    """Anchors and looks around are ignored, so it may not match."""
    text = ""
    for code, value in parts:
        if code.name == "LITERAL":
            text += chr(value)
        elif code.name in ("ANY", "NOT_LITERAL", "IN"):
            text += rng.choice((code.name == "IN" and letters(value, rng)) or LETTERS)
        elif code.name == "BRANCH":
            text += spelled(rng.choice(value[1]), rng, groups)
        elif code.name == "SUBPATTERN":
            groups[value[0]] = spelled(value[-1], rng, groups)
            text += groups[value[0]]
        elif code.name == "GROUPREF":
            text += groups.get(value, "")
        elif code.name.endswith("_REPEAT"):
            count = min(value[0] + rng.choice([0, 0, 1, 1, 2, 3]), value[1], MOST_LETTERS)
            text += "".join(spelled(value[2], rng, groups) for _ in range(count) if len(text) < MOST_LETTERS)
    return text


@functools.lru_cache(256)
def matching(pattern: Any) -> list[Any]:
    """Texts that a regular expression matches, mostly. It may be compiled, and it may be one for bytes."""
    text, rng = getattr(pattern, "pattern", pattern), random.Random(0)
    with contextlib.suppress(re.error, UnicodeError, RecursionError, OverflowError):
        parts = PARSER.parse(text, getattr(pattern, "flags", 0))
        found = dict.fromkeys(spelled(parts, rng, {}) for _ in range(MATCHES))
        return list(filter(is_simple, (it.encode("latin-1") if type(text) is bytes else it for it in found)))
    return []


def constants_in(value: Any, depth: int = 0) -> list[Any]:
    if type(value) is re.Pattern or (type(value) is str and re.search(r"\\[dws.]|\[\^?\w-\w", value)):
        return matching(value)
    if type(value) not in CONTAINERS:
        return [value] if is_simple(value) else []
    if depth == 3:
        return []
    parts = members(value) if type(value) in (set, frozenset) else [*itertools.islice(value, MOST_MEMBERS)]
    parts += [*itertools.islice(value.values(), MOST_MEMBERS)] if type(value) is dict else []
    return [it for part in parts for it in constants_in(part, depth + 1)][: 2 * MOST_MEMBERS]
