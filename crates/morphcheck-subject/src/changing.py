"""Does to a relation's own objects what a subject did to their copies. It runs in relation.py's namespace."""

from __future__ import annotations

import collections
import collections.abc
import copy
import inspect
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Digest = Callable[[Any], "bytes | None"]

UNCHANGING = (int, float, complex, str, bytes, type(None), type, types.ModuleType)
METHODS = (types.MethodType, types.BuiltinMethodType)


def change_array(argument: Any, value: Any) -> None:
    if argument.flags.writeable and argument.size == getattr(value, "size", None):
        if argument.shape != value.shape:
            argument.shape = value.shape
        argument[...] = value


def change_object(argument: Any, value: Any, digest: Digest) -> None:
    if hasattr(argument, "__dict__"):
        change(vars(argument), vars(value), digest)
    for name, slot in (it for cls in type(value).__mro__ for it in vars(cls).items()):
        if inspect.ismemberdescriptor(slot) and "__slots__" in vars(slot.__objclass__) and hasattr(value, name):
            slot.__set__(argument, getattr(value, name))
    # A class that is written in C, such as a random generator or a `StringIO`, keeps its state out of sight.
    if hasattr(argument, "bit_generator"):
        argument.bit_generator.state = value.bit_generator.state
    elif hasattr(argument, "__setstate__") and (state := [*value.__reduce_ex__(4), None][2]) is not None:
        argument.__setstate__(state)


def change_closure(argument: types.FunctionType, value: types.FunctionType, digest: Digest) -> None:
    for own, other in zip(argument.__closure__ or (), value.__closure__ or ()):
        before, after = own.cell_contents, other.cell_contents
        if isinstance(before, (*UNCHANGING, tuple)) or type(before) is not type(after):
            own.cell_contents = after
        elif before is not argument and digest(before) != digest(after):
            change(before, after, digest)


def reusing(own: Any, items: Any, digest: Digest) -> list[Any]:
    """The items, with the relation's own in place of those that have only been moved."""
    known = collections.defaultdict(list)
    for item in reversed([it for it in own if not isinstance(it, UNCHANGING)]):
        known[digest(item)].append(item)
    known.pop(None, None)
    return [it if isinstance(it, UNCHANGING) else (known[digest(it)] or [it]).pop() for it in items]


def change(argument: Any, value: Any, digest: Digest) -> None:
    if value is argument:
        return
    if hasattr(argument, "__array_interface__") and hasattr(argument, "flags"):
        change_array(argument, value)
    elif isinstance(argument, collections.abc.Iterator) and type(argument).__module__ in ("builtins", "itertools"):
        for _ in range(len(list(copy.deepcopy(argument))) - len(list(value))):
            next(argument)
    elif type(value) is not type(argument):
        return
    elif isinstance(argument, (list, bytearray)):
        argument[:] = reusing(argument, value, digest)
    elif isinstance(argument, dict):
        pairs = dict(zip(value, reusing(argument.values(), value.values(), digest)))
        argument.clear()
        argument.update(pairs)
    elif isinstance(argument, (set, collections.deque)):
        argument.clear()
        (argument.extend if isinstance(argument, collections.deque) else argument.update)(value)
    elif isinstance(argument, types.FunctionType):
        change_closure(argument, value, digest)
    elif isinstance(argument, METHODS):
        change(argument.__self__, value.__self__, digest)
    elif hasattr(argument, "copy_"):
        argument.detach().copy_(value)
        argument.grad = value.grad if argument.is_leaf else None
    elif type(argument).__module__ != "builtins" and not isinstance(argument, type):
        change_object(argument, value, digest)


def within(root: Any) -> dict[int, Any]:
    """It and all its parts that can change, by their ids."""
    found: dict[int, Any] = {}
    for value in (waiting := [root]):
        if not isinstance(value, (*UNCHANGING, types.FunctionType)) and id(value) not in found:
            found[id(value)] = value
            items = value.values() if isinstance(value, dict) else value if isinstance(value, (list, tuple)) else ()
            waiting += [*items, *getattr(value, "__dict__", {}).values()]
    return found


def changed_shared_part(argument: Any, after: Any, others: list[Any], digest: Digest) -> bool:
    """Whether a part has changed that another argument holds too, as an optimiser holds a model's weights."""
    elsewhere = {place for other in others if other is not argument for place in within(other)}
    shared = [part for place, part in within(argument).items() if place in elsewhere] if elsewhere else []
    kinds = {*map(type, shared)}
    kept = {digest(it) for it in within(after).values() if type(it) in kinds} if shared else set()
    return any(digest(it) not in kept for it in shared)


def apply_changes(arguments: list[Any], parts: list[Any], changes: list[tuple[int, Any]], digest: Digest) -> bool:
    """False if they can't be what the relation's own objects would have come to. The parts begin with the arguments."""
    # Inner parts all come back. One such as an enum's member is shared, and must be left alone.
    real = [(at, value) for at, value in changes if digest(parts[at]) != digest(value)]
    if any(at < len(arguments) and changed_shared_part(parts[at], value, arguments, digest) for at, value in real):
        return False
    # The innermost first, so that what holds them finds them as they should be.
    for at, value in reversed(real):
        change(parts[at], value, digest)
    return True


def aliased(result: Any, parts: list[Any], at: int, offset: int | None = None, strides: Any = None) -> Any:
    """The relation's own object, or a view of its own array, where the subject returned that of its copy."""
    own = parts[at]
    if offset is None:
        return own if type(own) is type(result) else result
    if type(own) is not type(result) or not own.flags.c_contiguous or not own.dtype.isnative:
        return result
    return type(own)(result.shape, result.dtype, own, offset, strides)
