"""What one comparison in the source was given during a call. It runs none of the subject's code."""

from __future__ import annotations

import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from constants import CONTAINERS, is_simple, matching, members

LARGEST_ARRAY = 4096
TEXTS = (str, bytes)
# By the class's module and name.
MEASURES: dict[str, Any] = {
    "datetime timedelta": lambda it: it.total_seconds(),
    "datetime date": lambda it: it.toordinal(),
    "datetime datetime": lambda it: it.toordinal() * 86400 + it.hour * 3600 + it.minute * 60 + it.second,
    "decimal Decimal": float,
    "fractions Fraction": float,
}


def simple(value: Any) -> Any:
    """The number or text that stands for it, or None."""
    kind = type(value)
    if is_simple(value):
        return value.copy() if kind is list else value
    if kind is bytearray or (kind in TEXTS and len(value) > 64):
        return simple(value[:64] if kind is str else bytes(value[:64]))
    if kind.__module__ == "numpy" and getattr(value, "ndim", 1) == 0 and value.dtype.kind in "iuf":
        return float(value) if value.dtype.kind == "f" else int(value)
    measure = MEASURES.get(f"{kind.__module__} {kind.__name__}")
    return measure(value) if measure else None


class Site:
    __slots__ = ("count", "gap", "last", "matches", "more", "nearest")

    def __init__(self) -> None:
        self.count, self.matches, self.gap = 0, 0, float("inf")
        self.nearest: tuple[Any, ...] = ()
        self.last: tuple[Any, ...] = ()
        self.more: list[Any] = []

    def value(self, a: Any, b: Any) -> None:
        if type(a) is not int or type(b) is not int or a.bit_length() > 119 or b.bit_length() > 119:
            if type(a).__name__ == "ndarray" or type(b).__name__ == "ndarray":
                return self.elements(a, b) if type(a).__name__ == "ndarray" else self.elements(b, a)
            a, b = simple(a), simple(b)
            if a is None or b is None or (type(a) is not type(b) and {type(a), type(b)} != {int, float}):
                return None
        if a == b:
            self.matches += 1
        elif type(a) in (int, float) and abs(a - b) < self.gap:
            self.gap, self.nearest, self.last = abs(a - b), (a, b), ()
        else:
            self.last = (a, b)
        return None

    def elements(self, array: Any, other: Any) -> None:
        number = simple(other)
        if type(number) in (int, float) and 0 < array.size <= LARGEST_ARRAY and array.dtype.kind in "iuf":
            with sys.modules["numpy"].errstate(all="ignore"):
                gaps = abs(array.astype(float) - number).ravel()
            self.matches += not gaps.all()
            gaps[~(gaps > 0)] = float("inf")
            if gaps.min() < float("inf"):
                self.value(array.flat[gaps.argmin()], number)

    def among(self, item: Any, choices: list[Any], is_first: bool) -> None:
        """All the choices are told once, and after that a few."""
        self.matches += item in choices
        alike = [it for it in choices if type(it) is type(item) and it != item]
        if is_first:
            self.more += [side for it in alike for side in (item, it)]
        elif alike and type(item) in (int, float):
            self.value(item, min(alike, key=lambda it: abs(it - item)))
        elif alike:
            self.value(item, alike[0])

    def member(self, item: Any, container: Any, is_first: bool) -> None:
        item = simple(item)
        if item is None:
            return
        if type(container) in TEXTS and type(item) is type(container) and is_simple(container):
            # Either may be the input: a text that must hold a word, or a letter that must be one of some.
            self.value(container, container if item in container else container + item)
            if len(item) == 1 and is_first:
                self.more += [side for at in range(len(container)) for side in (item, container[at : at + 1])]
        elif type(container) is range and container and type(item) is int:
            self.value(item, item if item in container else container[0 if item < container[0] else -1])
        elif type(container) in CONTAINERS and (is_first or len(container) <= 16):
            self.among(item, members(container), is_first)
        elif type(container) in (dict, set, frozenset) and type(item) is not list:
            self.value(item, item if item in container else next(iter(container)))

    def key(self, table: Any, key: Any, is_first: bool) -> None:
        if type(table) is dict:
            self.member(key, table, is_first)

    def start(self, text: Any, prefix: Any, is_first: bool) -> None:
        text = simple(text)
        for own in prefix if type(prefix) is tuple else [prefix]:
            if type(text) in TEXTS and type(own) is type(text) and is_simple(own):
                self.value(text[: len(own)], own)
                self.more += [text, own + text] if is_first else []

    def end(self, text: Any, suffix: Any, is_first: bool) -> None:
        for own in suffix if type(suffix) is tuple else [suffix]:
            if type(text) in TEXTS and type(own) is type(text) and is_simple(own) and is_simple(text):
                self.value(text, text if text.endswith(own) else text + own)

    def pattern(self, pattern: Any, text: Any, is_first: bool) -> None:
        if type(pattern) in (*TEXTS, re.Pattern) and type(text) in TEXTS and is_simple(text):
            self.among(text, matching(pattern), is_first)
