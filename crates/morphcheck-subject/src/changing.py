"""Does to a relation's own objects what a subject did to their copies. It runs in relation.py's namespace."""

from __future__ import annotations

import collections
import inspect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def change_array(argument: Any, value: Any) -> None:
    if argument.flags.writeable and argument.size == getattr(value, "size", None):
        if argument.shape != value.shape:
            argument.shape = value.shape
        argument[...] = value


def change_object(argument: Any, value: Any) -> None:
    if hasattr(argument, "__dict__"):
        vars(argument).clear()
        vars(argument).update(vars(value))
    for name, slot in (it for cls in type(value).__mro__ for it in vars(cls).items()):
        if inspect.ismemberdescriptor(slot) and "__slots__" in vars(slot.__objclass__) and hasattr(value, name):
            slot.__set__(argument, getattr(value, name))
    # A class that is written in C, such as a random generator or a `StringIO`, keeps its state out of sight.
    if hasattr(argument, "bit_generator"):
        argument.bit_generator.state = value.bit_generator.state
    elif hasattr(argument, "__setstate__") and (state := [*value.__reduce_ex__(4), None][2]) is not None:
        argument.__setstate__(state)


def change(argument: Any, value: Any) -> None:
    if value is argument:
        return
    is_alike = type(value) is type(argument)
    if isinstance(argument, (list, bytearray)) and is_alike:
        argument[:] = value
    elif isinstance(argument, (dict, set, collections.deque)) and is_alike:
        argument.clear()
        (argument.extend if isinstance(argument, collections.deque) else argument.update)(value)
    elif hasattr(argument, "__array_interface__") and hasattr(argument, "flags"):
        change_array(argument, value)
    elif is_alike and hasattr(argument, "copy_"):
        argument.detach().copy_(value)
    elif is_alike and type(argument).__module__ != "builtins" and not isinstance(argument, type):
        change_object(argument, value)
