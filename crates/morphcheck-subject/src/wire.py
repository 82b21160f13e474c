"""Values to and from the Python host's shared memory. wire.rs describes them, and mailbox.rs the memory.

It is run just before host.py, in the same namespace.
"""

from __future__ import annotations

import importlib
import itertools
import mmap
import os
import struct
import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BODY = 64
MARKER, CALLS, REPLIES, CAPACITY = range(4)
MOST_NESTING = 40
KEPT_RUN_BYTES, MOST_KEPT_RUNS = range(512, 32768), 32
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
        wide = np.ones([2 * length for length in array.shape], array.dtype)
        wide.view("u1")[...] = 1 if array.dtype == bool else 0x55
        view = wide[(slice(None, None, 2),) * array.ndim]
        view[...] = array
        return view
    if layout == REVERSED:
        return np.flip(np.flip(array).copy())
    if layout == BYTE_SWAPPED:
        return array.astype(array.dtype.newbyteorder())
    array.flags.writeable = layout != READ_ONLY
    return array


def rebuilt(class_name: str, fields: dict[str, Any]) -> Any:
    """A dataclass or named tuple that a subject returned, for another call to take."""
    module, _, path = class_name.partition(":")
    cls: Any = sys.modules.get(module)
    for name in path.split("."):
        cls = getattr(cls, name, None)
    if hasattr(cls, "_make"):
        return cls._make(fields.values())
    if not hasattr(cls, "__dataclass_fields__"):
        return types.SimpleNamespace(**fields)
    instance = object.__new__(cls)
    for name, value in fields.items():
        object.__setattr__(instance, name, value)
    return instance


def field_names(value: Any) -> list[str] | None:
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return list(value._fields)
    if hasattr(type(value), "__dataclass_fields__"):
        return [field.name for field in sys.modules["dataclasses"].fields(value)]
    return list(vars(value)) if isinstance(value, types.SimpleNamespace) else None


def plainer(value: Any) -> Any:
    """A step from whatever a subject returned towards the types that the wire has."""
    if hasattr(type(value), "_member_map_"):
        return value.value if issubclass(type(value), (int, str)) else value.name
    plain: Any
    for plain in (complex, float, int, str, tuple, list, dict):
        if isinstance(value, plain):
            return plain(value)
    if isinstance(value, (bytes, bytearray)):
        return bytes(value)
    if hasattr(value, "getbands") and "numpy" not in sys.modules:
        read = value.get_flattened_data if hasattr(value, "get_flattened_data") else value.getdata
        pixels, width = list(read()), value.width
        return [pixels[start : start + width] for start in range(0, len(pixels), width)]
    if hasattr(value, "toarray"):
        return value.toarray()
    if hasattr(value, "filled") and hasattr(value, "mask"):
        return {"data": value.filled(0), "mask": numpy().ma.getmaskarray(value)}
    if hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
        return plainer_array(numpy().asarray(value))
    if hasattr(value, "keys") and hasattr(value, "__getitem__"):
        return dict(value)
    if hasattr(value, "__iter__"):
        return list(value)
    if hasattr(value, "__float__"):
        return float(value)
    advice = "return numbers, text, arrays, lists, dicts or dataclasses"
    name = type(value).__qualname__
    raise UnsendableError(b"M", f"returned a value of type {name}, which formulas can't read: {advice}")


def plainer_array(array: Any) -> Any:
    kind = array.dtype.kind
    if array.dtype.names:
        return {name: array[name] for name in array.dtype.names}
    if kind in "mM":
        return array.astype("i8")
    if kind not in "biufc":
        return array.tolist()
    return array.astype("f8" if array.dtype.char == "g" else array.dtype.newbyteorder("="), order="C", copy=False)


class Mailbox:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.counters = memoryview(mmap.mmap(descriptor, BODY)).cast("Q")
        self.memory = mmap.mmap(descriptor, 0)
        self.position = BODY
        # Arrays come in few shapes, so each head is worked out once.
        self.read_heads: dict[bytes, tuple[Any, tuple[int, ...], Any, int]] = {}
        self.written_heads: dict[tuple[Any, tuple[int, ...]], bytes] = {}
        self.flat_calls: dict[bytes, tuple[int, Any, tuple[int, ...], Any, int]] = {}
        # A scan's angles come with every step, and copying a list is quicker than making its floats.
        self.runs: dict[bytes, list[Any]] = {}
        self.ndarray: Any = None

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
        if tag in b"NYn":
            self.position = start
            return None if tag == b"N" else tag == b"Y"
        (length,) = LENGTH.unpack_from(memory, start)
        self.position = start = start + 4
        if tag in b"IF":
            self.position += 8 * length
            return self.read_run(memory[start : self.position], "q" if tag == b"I" else "d")
        if tag in b"sbBop":
            self.position += length
            raw = memory[start : start + length]
            if tag in b"op":
                return rebuilt(raw.decode(), self.read())
            return raw.decode() if tag == b"s" else raw if tag == b"b" else int(raw)
        if tag == b"d":
            return {self.read(): self.read() for _ in range(length)}
        items = [self.read() for _ in range(length)]
        return items if tag == b"l" else tuple(items) if tag == b"t" else set(items)

    def read_run(self, raw: bytes, code: Any) -> list[Any]:
        if code == "q" or len(raw) not in KEPT_RUN_BYTES:
            return memoryview(raw).cast(code).tolist()
        if raw not in self.runs:
            if len(self.runs) == MOST_KEPT_RUNS:
                self.runs.clear()
            self.runs[raw] = memoryview(raw).cast(code).tolist()
        return self.runs[raw].copy()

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
            self.put_bytes(b"s", value.encode(errors="backslashreplace"))
        elif kind is bytes:
            self.put_bytes(b"b", value)
        elif depth >= MOST_NESTING and not hasattr(value, "dtype"):
            raise UnsendableError(b"M", f"returned a value that nests more than {MOST_NESTING} deep")
        elif kind is dict:
            self.put(TAGGED_LENGTH.pack(b"d", len(value)))
            for key, item in value.items():
                self.write(key, depth + 1)
                self.write(item, depth + 1)
        elif kind in (list, tuple) or isinstance(value, (set, frozenset)):
            self.write_items(b"l" if kind is list else b"t" if kind is tuple else b"S", value, depth + 1)
        elif (names := field_names(value)) is not None:
            self.put_bytes(b"o", f"{kind.__module__}:{kind.__qualname__}".encode())
            self.write({name: getattr(value, name) for name in names}, depth)
        else:
            value = plainer(value)
            if hasattr(value, "dtype"):
                self.learn_head(value)
            self.write(value, depth + 1)

    def write_int(self, value: int) -> None:
        if value.bit_length() < 64:
            self.put(TAGGED_INT.pack(b"i", value))
        elif value.bit_length() < 128:
            self.put_bytes(b"B", b"%d" % value)
        else:
            raise UnsendableError(b"D", "returned an integer of more than 128 bits")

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

    def write_items(self, tag: bytes, items: Any, depth: int) -> None:
        kinds = set(map(type, items)) if tag == b"l" else None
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

    def learn_head(self, array: Any) -> None:
        if array.size > 2**30 or array.ndim > 32:
            limit = "the limit of 2^30 elements and 32 axes"
            raise UnsendableError(b"M", f"returned an array of shape {array.shape}, which is past {limit}")
        self.ndarray = type(array)
        code = DTYPES.index("?" if array.dtype.kind == "b" else f"{array.dtype.kind}{array.itemsize}")
        head = struct.pack(f"=c4B{array.ndim}I", b"a", array.ndim, code, 0, 0, *array.shape)
        self.written_heads[array.dtype, array.shape] = head
