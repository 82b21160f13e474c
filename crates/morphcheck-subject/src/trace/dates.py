"""Tells the calls that read today's date. One run can't show what such code does on other days."""

from __future__ import annotations

import ast
import re

# By name: how many arguments a function of `time` has when it takes the present for the one that is left out.
OF_THE_PRESENT = {"localtime": 0, "gmtime": 0, "ctime": 0, "asctime": 0, "strftime": 1}
# A `now` of anything else may be a simulation's.
CALENDARS = re.compile("datetime|timestamp|timezone|arrow|pendulum|^dt$", re.IGNORECASE)


def last_name(node: ast.AST | None) -> str:
    return str(getattr(node, "attr", getattr(node, "id", "")))


def reads_the_date(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    name, owner = last_name(node.func), last_name(getattr(node.func, "value", None))
    if name in OF_THE_PRESENT:
        return owner in ("time", "") and len(node.args) == OF_THE_PRESENT[name]
    return name in ("today", "utcnow") or (name == "now" and bool(CALENDARS.search(owner)))
