"""Chooses the calls that this process keeps, and appends each to the spool at once, in case the process dies.

spool.rs reads it. What is called here is bound on import, since a test may replace `os.open` or the clock.
"""

from __future__ import annotations

import os
import sys
import types
from _thread import get_ident
from collections.abc import Iterator
from io import BytesIO
from os import close, fstat
from os import open as open_descriptor
from os import write as write_descriptor
from time import perf_counter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from features import glance, option_words, type_words, weight
    from imports import MODULE, is_test, is_within
    from sitecustomize import FOLDER, load
    from wire import LENGTH, Mailbox

    # From the settings: the files of the value crate's Python, and the folders whose names must not be stored.
    OBJECT_SOURCES: list[str] = []
    LOCAL_PATHS: list[bytes] = []

MARK = b"\xffcall\xfe"
MOST_CALL_BYTES, SMALL_CALL_BYTES, MOST_SPOOL_BYTES = 4 << 20, 64 << 10, 256 << 20
# For each function, in each process.
MOST_KEPT, MOST_KEPT_BYTES, MOST_COMBINATIONS, MOST_ALIKE, MOST_OPTIONS, MOST_REFUSALS = 200, 8 << 20, 64, 3, 16, 3
# The seconds that recording may take, and the share of the time that has passed on top of that.
FUNCTION_SECONDS, FUNCTION_SHARE, PROCESS_SECONDS, PROCESS_SHARE = 0.25, 0.02, 2.0, 0.1
# Past that time only a call that looks new at a glance is examined, and past so many calls none is.
MOST_GLANCES, MOST_CALLS = 256, 300_000

BEGAN = perf_counter()
# The threads that are in the recorder, which may itself call a watched function.
BUSY: set[int] = set()
NOTED: set[str] = set()


def append(name: str, data: bytes) -> None:
    """One write, so that processes don't mix theirs. A command can't be made to fail by it."""
    try:
        descriptor = open_descriptor(f"{FOLDER}/{name}", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            if fstat(descriptor).st_size < MOST_SPOOL_BYTES // (1 if len(data) < SMALL_CALL_BYTES else 2):
                write_descriptor(descriptor, data)
        finally:
            close(descriptor)
    except OSError:
        pass


def note(name: str, text: str = "") -> None:
    if name not in NOTED:
        NOTED.add(name)
        append(name, f"{text}\n".encode(errors="replace"))


def objects() -> Any:
    """The value crate's Python, under the name that pickles know it by."""
    if "morphcheck_objects" not in sys.modules:
        module = types.ModuleType("morphcheck_objects")
        for source in OBJECT_SOURCES:
            load(source, vars(module))
        sys.modules[module.__name__] = module
    return sys.modules["morphcheck_objects"]


class Writer(Mailbox):  # type: ignore[misc]
    """Writes values as a host does, but to memory of its own, and only those that it can leave as they are."""

    def __init__(self) -> None:
        self.memory, self.objects, self.room, self.ndarray = BytesIO(), objects, None, None
        self.scalar_heads: dict[Any, bytes] = {}
        self.written_heads: dict[Any, bytes] = {}

    def put(self, data: Any) -> None:
        if self.memory.tell() + memoryview(data).nbytes > MOST_CALL_BYTES:
            raise OverflowError
        self.memory.write(data)

    def write_object(self, value: Any, depth: int) -> None:
        if issubclass(type(value), Iterator):
            raise TypeError("reading an iterator would use it up")
        if self.room is None:
            # What can't be pickled could never be passed again.
            objects().dumps(value)
        super().write_object(value, depth)


def encoded(value: Any) -> bytes:
    writer = Writer()
    writer.write(value)
    return writer.memory.getvalue()[: writer.memory.tell()]


def is_inner(caller: types.FrameType | None) -> bool:
    """Whether the package has made the call itself. Its tests are not part of it."""
    name = str(caller.f_globals.get("__name__")) if caller else ""
    return is_within(name, MODULE.partition(".")[0]) and not is_test(name)


class Copy:
    """A call's arguments, as they were before it began."""

    def __init__(self, features: tuple[str, ...], is_inner: bool, size: int, arguments: bytes) -> None:
        self.features, self.is_inner, self.size, self.arguments = features, is_inner, size, arguments


class Sample:
    """What this process has kept of one function's calls."""

    process_seconds = 0.0

    def __init__(self, function: Any, names_of: Callable[[Any, list[str]], list[str]]) -> None:
        self.function, self.names_of, self.seconds = function, names_of, 0.0
        # As `module:name`.
        self.found: list[str] = []
        # For a method, what is kept where its first argument was.
        self.in_place_of_first: tuple[None, ...] | None = None
        self.options: dict[str, set[str]] = {}
        self.features: set[str] = set()
        # By whether the call is an inner one, and its features: the sizes of those that were kept.
        self.sizes: dict[tuple[bool, tuple[str, ...]], list[int]] = {}
        self.refusals: dict[tuple[tuple[str, ...], int], int] = {}
        self.hashes: set[int] = set()
        self.glances: tuple[set[Any], set[Any]] = (set(), set())
        self.bytes = self.calls = 0

    def should_examine(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
        self.calls += 1
        if self.calls > MOST_CALLS or get_ident() in BUSY:
            return False
        passed = perf_counter() - BEGAN
        has_own_time = self.seconds < FUNCTION_SECONDS + FUNCTION_SHARE * passed
        if has_own_time and Sample.process_seconds < PROCESS_SECONDS + PROCESS_SHARE * passed:
            return True
        # A rare option must not be lost because a loop has just used up the time.
        for seen, look in zip(self.glances, glance(args, keywords)):
            if look not in seen and len(seen) < MOST_GLANCES:
                seen.add(look)
                return True
        return False

    def features_of(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[str, ...]:
        features = []
        for name, value in [*zip(map(str, range(len(args))), args), *sorted(keywords.items())][:32]:
            features.append(f"{name}: {type_words(value)}")
            # A parameter with ever new values holds data, not an option.
            known = self.options.setdefault(name, set())
            if (words := option_words(value)) and (words in known or len(known) < MOST_OPTIONS):
                known.add(words)
                features.append(f"{name} = {words}")
        return tuple(features)

    def wants(self, features: tuple[str, ...], is_inner: bool, size: int) -> bool:
        if not self.features.issuperset(features):
            return len(self.hashes) < MOST_KEPT and (self.bytes < 2 * MOST_KEPT_BYTES or size < SMALL_CALL_BYTES)
        if len(self.hashes) >= MOST_KEPT * 3 // 4 or (self.bytes >= MOST_KEPT_BYTES and size >= SMALL_CALL_BYTES):
            return False
        if alike := self.sizes.get((is_inner, features)):
            return 2 * size < min(alike) or (len(alike) < MOST_ALIKE and size < SMALL_CALL_BYTES)
        return sum(it[0] == is_inner for it in list(self.sizes)) < MOST_COMBINATIONS // (4 if is_inner else 1)

    def choose(self, args: tuple[Any, ...], keywords: dict[str, Any], is_inner: bool) -> Copy | None:
        features = self.features_of(args, keywords)
        if not self.wants(features, is_inner, 0):
            return None
        size = weight([*args, *keywords.values()], MOST_CALL_BYTES)
        kind = (features, size.bit_length())
        if not self.wants(features, is_inner, size) or self.refusals.get(kind, 0) >= MOST_REFUSALS:
            return None
        try:
            arguments = encoded((args, keywords)) if size <= MOST_CALL_BYTES else b""
        except Exception:
            arguments = b""
        if not arguments or any(path in arguments for path in LOCAL_PATHS):
            self.refusals[kind] = self.refusals.get(kind, 0) + 1
            note("refused")
            return None
        return None if hash((is_inner, arguments)) in self.hashes else Copy(features, is_inner, size, arguments)

    def copy(self, args: tuple[Any, ...], keywords: dict[str, Any], caller: types.FrameType | None) -> Copy | None:
        """None if the call adds nothing to those that have been kept, or can't be kept."""
        began = perf_counter()
        BUSY.add(get_ident())
        try:
            return self.choose(args, keywords, is_inner(caller))
        except Exception:
            return None
        finally:
            self.charge(began)

    def keep(self, copy: Copy) -> None:
        """The call has returned."""
        began = perf_counter()
        BUSY.add(get_ident())
        try:
            self.features.update(copy.features)
            self.sizes.setdefault((copy.is_inner, copy.features), []).append(copy.size)
            self.hashes.add(hash((copy.is_inner, copy.arguments)))
            self.bytes += len(copy.arguments)
            record = encoded((self.names_of(self.function, self.found), copy.features, copy.is_inner)) + copy.arguments
            append("spool", MARK + LENGTH.pack(len(record)) + record)
        except Exception as error:
            note("error", repr(error))
        finally:
            self.charge(began)

    def charge(self, began: float) -> None:
        seconds = perf_counter() - began
        self.seconds += seconds
        Sample.process_seconds += seconds
        BUSY.discard(get_ident())
