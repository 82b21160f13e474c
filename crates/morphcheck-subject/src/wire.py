"""Values to and from the Python host's shared memory. wire.rs describes them, and mailbox.rs the memory.

It is run just before host.py, in the same namespace.
"""

from __future__ import annotations

import importlib
import itertools
import marshal
import mmap
import os
import struct
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

BODY = 64
MARKER, CALLS, REPLIES, CAPACITY, PULSE, TRACED = range(6)
MOST_NESTING = 40
# An object that reaches more than this, counting each as often as it is reached, is written as a table.
MOST_OBJECTS_IN_A_TREE = 20_000
MOST_KEPT_RUNS = 32
LARGE = 1 << 20
DTYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "c8", "c16"]
FORTRAN, STRIDED, REVERSED, BYTE_SWAPPED, READ_ONLY = range(1, 6)

LENGTH = struct.Struct("=I")
TAGGED_LENGTH = struct.Struct("=cI")
GRID_HEAD = struct.Struct("=2c2I")
GRID_CODES = {int: "q", float: "d", bool: "?"}
TAGGED_INT = struct.Struct("=cq")
TAGGED_FLOAT = struct.Struct("=cd")
TAGGED_COMPLEX = struct.Struct("=cdd")


class UnsendableError(Exception):
    """A value that can't cross the wire. The arguments are the reply's tag and its reason."""


class TangledError(UnsendableError):
    """A value that is too deep to be written as a tree, or holds itself."""


def numpy() -> Any:
    try:
        return importlib.import_module("numpy")
    except ImportError as error:
        advice = 'install it, or write the subject as { python = "...", arrays = "lists" }'
        raise UnsendableError(b"M", f"needs NumPy for arrays, and {sys.executable} has none: {advice}") from error


def laid_out(array: Any, layout: int) -> Any:
    """The same values as a real view of the given kind."""
    np = numpy()
    if layout == FORTRAN:
        return np.asfortranarray(array)
    if layout == STRIDED:
        # The gaps hold other values, so that code which ignores the strides gives another answer.
        # A large array has them only between columns and after each axis, or it would take eight times the room.
        steps = [2 if array.size < LARGE else 1] * (array.ndim - 1) + [2]
        spare = int(array.size >= LARGE)
        wide = np.empty([step * length + spare for step, length in zip(steps, array.shape)], array.dtype)
        wide.view("u1")[...] = 1 if array.dtype == bool else 0x55
        view = wide[tuple(slice(None, step * length, step) for step, length in zip(steps, array.shape))]
        view[...] = array
        return view
    if layout == REVERSED:
        return np.flip(np.flip(array).copy())
    if layout == BYTE_SWAPPED:
        return array.astype(array.dtype.newbyteorder())
    array.flags.writeable = layout != READ_ONLY
    return array


def counted(*words: str) -> bytes:
    return b"".join(LENGTH.pack(len(raw)) + raw for raw in (word.encode(errors="backslashreplace") for word in words))


class Mailbox:
    def __init__(self, descriptor: int, objects: Callable[[], Any]) -> None:
        """`objects` loads the Python of morphcheck-value, which most runs never need."""
        self.descriptor, self.objects = descriptor, objects
        # How many more objects the outermost one may reach. None outside any.
        self.room: float | None = None
        self.scalar_heads: dict[type, bytes] = {}
        self.counters = memoryview(mmap.mmap(descriptor, BODY)).cast("Q")
        self.memory = mmap.mmap(descriptor, 0)
        self.position = BODY
        # Arrays come in few shapes, so each head is worked out once.
        self.read_heads: dict[bytes, tuple[Any, tuple[int, ...], Any, int]] = {}
        self.written_heads: dict[tuple[Any, tuple[int, ...]], bytes] = {}
        self.flat_calls: dict[bytes, tuple[int, Any, tuple[int, ...], Any, int]] = {}
        # A scan's angles come with every step, and copying a list is quicker than making its floats. See marshal.rs.
        self.runs: dict[bytes, list[Any]] = {}
        self.ndarray: Any = None
        # By callee, the function and the libraries that it states; and the callee whose arguments are being read.
        self.takers: dict[int, Any] = {}
        self.callee = 0
        # Why the call can't be made. It waits until all its arguments are read, so that the batch can go on.
        self.refusals: list[UnsendableError] = []

    def begin(self, replies: int) -> None:
        if self.counters[CAPACITY] != len(self.memory):
            self.memory = mmap.mmap(self.descriptor, 0)
        self.position = BODY
        self.memory.seek(replies)
        if len(self.read_heads) + len(self.written_heads) > 20_000:
            self.read_heads.clear()
            self.flat_calls.clear()
            self.written_heads.clear()

    def read(self) -> Any:
        memory, start = self.memory, self.position + 1
        tag = memory[start - 1 : start]
        if tag == b"a":
            data = start + 4 + 4 * memory[start]
            head = memory[start:data]
            ndarray, shape, dtype, size = self.read_heads.get(head) or self.read_head(head)
            self.position = data + size
            array = ndarray(shape, dtype, memory, data).copy()
            if not shape:
                return array[()]
            return laid_out(array, head[2]) if head[2] else array
        if tag == b"m":
            end = start + 4 + LENGTH.unpack_from(memory, start)[0]
            value, lasting = marshal.loads(memory[start + 4 : end])
            for key, digest, length in lasting:
                value[key] = (self.runs.get(digest) or self.keep_run(digest, memory[end : end + length])).copy()
                end += length
            self.position = end
            return value
        if tag == b"G":
            _, code, height, width = GRID_HEAD.unpack_from(memory, start - 1)
            start += GRID_HEAD.size - 1
            self.position = start + height * width * (1 if code == b"?" else 8)
            return memoryview(memory[start : self.position]).cast(code.decode(), (height, width)).tolist()
        if tag in b"if":
            self.position = start + 8
            return (TAGGED_INT if tag == b"i" else TAGGED_FLOAT).unpack_from(memory, start - 1)[1]
        if tag == b"c":
            self.position = start + 16
            return complex(*TAGGED_COMPLEX.unpack_from(memory, start - 1)[1:])
        if tag == b"O":
            self.position = start
            return self.read_object(*[self.read() for _ in range(5)])
        if tag == b"U":
            self.position = start
            return self.read_built(self.read(), self.read(), self.read())
        if tag in b"NYn":
            self.position = start
            return None if tag == b"N" else tag == b"Y"
        (length,) = LENGTH.unpack_from(memory, start)
        self.position = start = start + 4
        if tag in b"IF":
            self.position += 8 * length
            return memoryview(memory[start : self.position]).cast("q" if tag == b"I" else "d").tolist()
        if tag in b"sbBop":
            self.position += length
            raw = memory[start : start + length]
            if tag in b"op":
                return self.read_object(raw.decode(), "record", "", None, self.read())
            return raw.decode() if tag == b"s" else raw if tag == b"b" else int(raw)
        if tag == b"d":
            return {self.read(): self.read() for _ in range(length)}
        items = [self.read() for _ in range(length)]
        return items if tag == b"l" else tuple(items) if tag == b"t" else set(items)

    def read_object(self, name: str, kind: str, form: str, pickled: bytes | None, plain: Any) -> Any:
        if kind == "scalar":
            return numpy().dtype(form).type(plain)
        try:
            return self.objects().rebuilt(name, kind, form, pickled, plain)
        except Exception as error:
            raise UnsendableError(b"M", f"can't be given a {name}: {error}") from error

    def read_built(self, kind: str, form: str, content: Any) -> Any:
        objects, taker = self.objects(), self.takers.get(self.callee, (None, {}))
        if type(taker) is tuple:
            taker = self.takers[self.callee] = objects.Taker(*taker)
        try:
            return taker.build(kind, form, content)
        except objects.InapplicableError as error:
            self.refusals.append(UnsendableError(b"I", str(error)))
        except Exception as error:
            self.refusals.append(UnsendableError(b"M", f"can't be given a {kind}: {type(error).__name__}: {error}"))
        return None

    def keep_run(self, digest: bytes, raw: bytes) -> list[float]:
        if len(self.runs) == MOST_KEPT_RUNS:
            self.runs.clear()
        self.runs[digest] = marshal.loads(raw)
        return self.runs[digest]

    def read_head(self, head: bytes) -> tuple[Any, tuple[int, ...], Any, int]:
        np = numpy()
        shape, dtype = struct.unpack_from(f"={head[0]}I", head, 4), np.dtype(DTYPES[head[1]])
        size = dtype.itemsize
        for length in shape:
            size *= length
        self.read_heads[head] = (np.ndarray, shape, dtype, size)
        return self.read_heads[head]

    def put(self, data: Any) -> None:
        try:
            self.memory.write(data)
        except ValueError:
            end = self.memory.tell()
            capacity = max(2 * (end + memoryview(data).nbytes), len(self.memory))
            os.ftruncate(self.descriptor, capacity)
            self.counters[CAPACITY] = capacity
            self.memory = mmap.mmap(self.descriptor, 0)
            self.memory.seek(end)
            self.memory.write(data)

    def put_bytes(self, tag: bytes, data: bytes) -> None:
        self.put(TAGGED_LENGTH.pack(tag, len(data)) + data)

    def write(self, value: Any, depth: int = 0) -> None:
        kind = type(value)
        if kind is self.ndarray and (head := self.written_heads.get((value.dtype, value.shape))):
            self.put(head)
            self.put(value if value.flags.c_contiguous else value.copy())
        elif kind is float:
            self.put(TAGGED_FLOAT.pack(b"f", value))
        elif kind is int:
            self.write_int(value)
        elif kind is complex:
            self.put(TAGGED_COMPLEX.pack(b"c", value.real, value.imag))
        elif kind is bool or value is None:
            self.put(b"N" if value is None else b"Y" if value else b"n")
        elif kind is str:
            try:
                self.put_bytes(b"s", value.encode())
            except UnicodeEncodeError:
                self.write_object(value, depth)
        elif kind is bytes:
            self.put_bytes(b"b", value)
        elif depth >= MOST_NESTING and not hasattr(value, "dtype"):
            raise TangledError(b"M", f"returned a value that nests more than {MOST_NESTING} deep")
        elif kind is dict:
            self.write_object(value, depth) if self.shares(value.values()) else self.write_pairs(value, depth + 1)
        elif kind in (list, tuple, set):
            self.write_items(b"l" if kind is list else b"t" if kind is tuple else b"S", value, depth + 1)
        elif head := self.scalar_heads.get(kind):
            self.put(head)
            self.put(value.tobytes()) if head[0] == ord("a") else self.write(value.item())
        elif not self.write_numbers(value):
            self.write_object(value, depth)

    def shares(self, items: Any) -> bool:
        """In `[[0] * 3] * 3` the rows are one object, which only a pickle keeps so."""
        places = [id(it) for it in items if type(it) in (list, dict, set) or type(it).__name__ == "ndarray"]
        return len(set(places)) < len(places)

    def write_pairs(self, pairs: dict[Any, Any], depth: int) -> None:
        self.put(TAGGED_LENGTH.pack(b"d", len(pairs)))
        for key, item in pairs.items():
            self.write(key, depth)
            self.write(item, depth)

    def write_numbers(self, value: Any) -> bool:
        """Whether it is one of NumPy's own arrays or scalars, in a dtype that formulas have."""
        np, kind = sys.modules.get("numpy"), type(value)
        is_array = np is not None and kind is np.ndarray and value.ndim > 0
        if not (is_array or (np is not None and isinstance(value, np.generic) and kind is value.dtype.type)):
            return False
        code = "?" if value.dtype.kind == "b" else f"{value.dtype.kind}{value.itemsize}"
        if code not in DTYPES:
            return False
        if value.size > 2**30 or value.ndim > 32:
            limit = "the limit of 2^30 elements and 32 axes"
            raise UnsendableError(b"M", f"returned an array of shape {value.shape}, which is past {limit}")
        head = struct.pack(f"=c4B{value.ndim}I", b"a", value.ndim, DTYPES.index(code), 0, 0, *value.shape)
        if is_array:
            value = value.astype(value.dtype.newbyteorder("="), copy=False)
            self.ndarray, self.written_heads[value.dtype, value.shape] = kind, head
        else:
            # A Python number holds the others whole, so they are objects with that as their plain value.
            name = value.dtype.name
            as_object = b"O\0%bNNNN" % counted(f"numpy:{name}", "scalar", name, "", "")
            self.scalar_heads[kind] = head if code in ("f2", "f4", "c8") else as_object
        self.write(value)
        return True

    def write_object(self, value: Any, depth: int) -> None:
        if self.room is not None:
            return self.write_description(value, depth)
        start, self.room = self.memory.tell(), MOST_OBJECTS_IN_A_TREE
        try:
            value = self.objects().lasting(value)
            self.write_description(value, depth)
        except TangledError:
            self.memory.seek(start)
            self.room = float("inf")
            self.write_description(value, depth)
        finally:
            self.room = None

    def write_description(self, value: Any, depth: int) -> None:
        objects, room = self.objects(), self.room or 0
        if room == 0:
            raise TangledError(b"M", "")
        self.room, is_tangled = room - 1, room == float("inf")
        if not is_tangled and (fields := objects.as_record(value)) is not None and not self.shares(fields.values()):
            self.put_bytes(b"p" if isinstance(value, tuple) else b"o", objects.class_name(type(value)).encode())
            return self.write_pairs(fields, depth + 1)
        try:
            description, words, pickled = objects.parts_of(objects.lasting(value), is_tangled)
        except Exception as error:
            reason = f"returned a {type(value).__qualname__} that can't be read: {type(error).__name__}: {error}"
            raise UnsendableError(b"M", reason) from error
        self.put(b"O%c%b" % (description.equality, counted(*words)))
        for part in (description.epsilon, pickled, description.labels, description.content):
            self.write_pairs(part, depth + 2) if type(part) is dict else self.write(part, depth + 1)
        if type(description.plain) is list:
            self.write_items(b"l", description.plain, depth + 2, may_share=False)
        elif type(description.plain) is dict:
            self.write_pairs(description.plain, depth + 2)
        else:
            self.write(description.plain, depth + 1)

    def write_int(self, value: int) -> None:
        if value.bit_length() < 64:
            self.put(TAGGED_INT.pack(b"i", value))
        elif value.bit_length() < 128:
            self.put_bytes(b"B", b"%d" % value)
        else:
            self.write_object(value, 0)

    def write_grid(self, rows: list[list[Any]]) -> bool:
        """Whether the rows are of one length and one plain type, and so were written in one step."""
        items = [*itertools.chain.from_iterable(rows)]
        kinds = set(map(type, items))
        code = len(kinds) == len(set(map(len, rows))) == 1 and GRID_CODES.get(kinds.pop())
        if not code:
            return False
        try:
            self.put(struct.pack(f"=2c2I{len(items)}{code}", b"G", code.encode(), len(rows), len(rows[0]), *items))
        except struct.error:
            return False
        return True

    def write_items(self, tag: bytes, items: Any, depth: int, may_share: bool = True) -> None:
        kinds = set(map(type, items)) if tag == b"l" else None
        if may_share and kinds and kinds != {float} and kinds != {int} and self.shares(items):
            return self.write_object(items, depth)
        if kinds == {list} and depth < MOST_NESTING and self.write_grid(items):
            return
        if kinds == {float}:
            self.put(struct.pack(f"=cI{len(items)}d", b"F", len(items), *items))
        elif kinds == {int} and -(2**63) <= min(items) <= max(items) < 2**63:
            self.put(struct.pack(f"=cI{len(items)}q", b"I", len(items), *items))
        else:
            self.put(TAGGED_LENGTH.pack(tag, len(items)))
            for item in items:
                self.write(item, depth)
