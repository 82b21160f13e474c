"""The registry of kinds of object: how each is read, and how an array is made into one. object.rs has the other side.

A kind is found by the names of a value's classes, so no library is imported for it. A new kind is one function here.
The files of this folder run in one namespace, under Python 3.8 or later.
"""

from __future__ import annotations

import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Reader = Callable[[Any], "Description | None"]

PLAIN, ARRAY, CONTENT, OWN, OPAQUE = range(5)
MOST_DENSE_ELEMENTS = 1 << 24
# A table or a graph of more cells than this is printed from its description, which is cut short.
MOST_SHOWN = 40
NANOSECONDS = {"W": 604_800 * 10**9, "D": 86_400 * 10**9, "h": 3_600 * 10**9, "m": 60 * 10**9, "s": 10**9}
NANOSECONDS.update(ms=10**6, us=10**3, ns=1)
PARTS_OF_A_NANOSECOND = {"ps": 10**3, "fs": 10**6, "as": 10**9}
NAN = float("nan")


class Description:
    """The fields are those of `Object` in object.rs. Keys of `content` that are identifiers are its attributes."""

    def __init__(self, equality: int, kind: str = "", form: object = "", **parts: Any) -> None:
        self.equality, self.kind, self.form = equality, kind, str(form)
        self.labels, self.content, self.plain = parts.get("labels"), parts.get("content"), parts.get("plain")
        self.epsilon, self.text = parts.get("epsilon"), parts.get("text")
        # Its kind's maker gives it back whole, so it needs no pickle.
        self.is_made = parts.get("is_made", False)


# By "library.Class".
READERS: dict[str, Reader] = {}
# By kind, which is also its name under `arrays`. Each gets a plain value and a form, and gives None if they don't fit.
MAKERS: dict[str, Callable[[Any, str], Any]] = {}
# By "library.Class": what `pickle` is given for one whose own `__reduce__` would lose something, or else None.
REDUCERS: dict[str, Callable[[Any], Any]] = {}
# The kind that an annotation with this class asks for.
ANNOTATIONS = {"torch.Tensor": "torch", "jax.Array": "jax", "PIL.Image": "pil"}
# By kind: what a reproduction compares in its place, where NumPy alone would miss some of it.
READINGS = {
    "sparse": "{}.toarray()",
    "torch": "np.array({}.tolist())",
    "masked array": "[{}.filled(0), np.ma.getmaskarray({})]",
    "pandas frame": "[*map(list, {}.axes), {}.to_numpy().tolist()]",
    "pandas series": "[{}.name, list({}.index), {}.tolist()]",
    "pandas index": "{}.tolist()",
    "polars frame": "[{}.columns, {}.rows()]",
    "polars series": "[{}.name, {}.to_list()]",
    "xarray": "{}.to_dict()",
    "xarray dataset": "{}.to_dict()",
    "graph": "[dict({}.nodes(data=True)), dict({}.adjacency())]",
}


def reads(*classes: str) -> Callable[[Reader], Reader]:
    def register(reader: Reader) -> Reader:
        READERS.update(dict.fromkeys(classes, reader))
        return reader

    return register


def registered_name(cls: type) -> str:
    return f"{str(cls.__module__).partition('.')[0]}.{cls.__name__}"


def equality_beside(value: Any, base: Any) -> int:
    """That of an instance of a subclass of a type that formulas have."""
    return PLAIN if type(value).__eq__ is base.__eq__ else OWN


# Python's own types.


@reads(*(f"builtins.{name}" for name in ("float", "complex", "bytes", "list", "tuple", "set", "dict")))
@reads("builtins.frozenset", "builtins.bytearray")
def built_in(value: Any) -> Description:
    base: Any = next(cls for cls in type(value).__mro__ if cls.__module__ == "builtins")
    plain_type = {frozenset: set, bytearray: bytes}.get(base, base)
    plain, equality = plain_type(value), equality_beside(value, base)
    fields = dict(getattr(value, "__dict__", {}))
    public = {name: it for name, it in fields.items() if not name.startswith("_")}
    if equality == PLAIN and public and base in (tuple, list):
        # SciPy's results keep further numbers beside their items.
        return Description(CONTENT, base.__name__, content={"its items": plain, **public}, plain=plain)
    if equality == PLAIN:
        return Description(PLAIN, form=fields or "", plain=plain)
    order = list(value) if isinstance(value, sys.modules["collections"].OrderedDict) else None
    return Description(OWN, labels=order, content={"its items": plain, **fields}, plain=plain)


@reads("builtins.str")
def string(value: str) -> Description:
    readable = str.encode(value, errors="backslashreplace").decode()
    if len(readable) == len(value):
        return Description(equality_beside(value, str), plain=readable)
    return Description(OWN, "text", labels=str.encode(value, errors="surrogatepass"), plain=readable)


@reads("builtins.int")
def integer(value: int) -> Description | None:
    if value.bit_length() >= 128:
        return exact_number(value)
    return Description(equality_beside(value, int), plain=int.__add__(value, 0))


@reads("builtins.range")
def span(value: range) -> Description | None:
    return Description(PLAIN, plain=list(value)) if not value[MOST_DENSE_ELEMENTS:] else None


@reads("builtins.memoryview")
def memory(value: memoryview) -> Description:
    return Description(PLAIN, plain=value.tolist())


@reads("enum.Enum")
def member(value: Any) -> Description:
    fields = {"name": value.name}
    if isinstance(value.value, (int, float, str, bytes)) and value.value == value.value:
        fields["value"] = value.value
    label = value.name or value.value
    return Description(CONTENT, labels=label, content=fields, text=f"{type(value).__name__}.{label}")


@reads("builtins.type", "builtins.module")
def named(value: Any) -> Description:
    np = sys.modules.get("numpy")
    if np and isinstance(value, type) and issubclass(value, (np.number, np.bool_)) and not value.__subclasses__():
        return Description(PLAIN, "dtype", plain=str(np.dtype(value)))
    name = f"{value.__module__}:{value.__qualname__}" if isinstance(value, type) else value.__name__
    dtype = {float: "float64", int: "int64", bool: "bool", complex: "complex128"}.get(value)
    return Description(CONTENT, "name", labels=name, plain=dtype)


@reads("builtins.function")
def function(value: types.FunctionType) -> Description:
    def essence(code: types.CodeType) -> list[Any]:
        constants = [essence(it) if isinstance(it, types.CodeType) else repr(it) for it in code.co_consts]
        return [code.co_code, " ".join(code.co_names), constants]

    name = f"{value.__module__}:{value.__qualname__}"
    if "<" not in name:
        return Description(CONTENT, "name", labels=name)
    captured = [cell.cell_contents for cell in value.__closure__ or () if cell.cell_contents is not value]
    content = {"its closure": captured, "its defaults": [value.__defaults__, value.__kwdefaults__]}
    return Description(CONTENT, labels=[name, essence(value.__code__)], content=content)


# Exact numbers.


@reads("fractions.Fraction", "decimal.Decimal")
def exact_number(value: Any) -> Description:
    if getattr(value, "is_nan", bool)():
        return Description(OWN, "number", content=NAN, plain=NAN)
    # In hexadecimal, since Python refuses to print a very long integer in decimal.
    is_ratio = getattr(value, "is_finite", lambda: True)() and abs(getattr(value, "adjusted", int)()) < 10_000
    labels = "{:x}/{:x}".format(*value.as_integer_ratio()) if is_ratio else str(value.normalize())
    try:
        return Description(OWN, "number", labels=labels, plain=float(value))
    except OverflowError:
        return Description(OWN, "number", labels=labels)


def despite_rounding(compare: Callable[[Any, Any], Any], a: Any, b: Any) -> bool | None:
    """Whether a comparison that Python has denied holds after all. None if the floats in the two have to decide."""
    decimal = sys.modules.get("decimal")
    decimals = (decimal.Decimal,) if decimal else ()
    exact = (int, getattr(sys.modules.get("fractions"), "Fraction", int), *decimals)
    if isinstance(a, exact) and isinstance(b, exact):
        if not decimal or not (isinstance(a, decimals) or isinstance(b, decimals)):
            return False
        if a != a or b != b:
            return None
        a, b = (it if isinstance(it, decimals) else decimal.Decimal(it.numerator) / it.denominator for it in (a, b))
        allowed = max(abs(a), abs(b)).scaleb(3 - max(decimal.getcontext().prec, 28))
        return bool(allowed.is_finite() and abs(a - b) <= allowed)
    is_mixed = isinstance(a, (float, *exact)) and isinstance(b, (float, *exact))
    return True if is_mixed and compare(float(a), float(b)) else None


# Dates and durations, as nanoseconds.


def nanoseconds(duration: Any) -> int:
    micro = (duration.days * 86_400 + duration.seconds) * 10**6 + duration.microseconds
    return int(micro * 1000 + getattr(duration, "nanoseconds", 0))


@reads("datetime.datetime")
def instant(value: Any) -> Description:
    if value != value:
        return Description(OWN, "instant", content=NAN)
    seconds = ((value.toordinal() - 719_163) * 24 + value.hour) * 3600 + value.minute * 60 + value.second
    clock = (seconds * 10**6 + value.microsecond) * 1000 + getattr(value, "nanosecond", 0)
    form, offset = f"{value.tzinfo} {value.fold} {getattr(value, 'unit', '')}", value.utcoffset()
    if offset is None:
        return Description(OWN, "instant", form, labels=clock)
    # Python's `==` goes by the clock within one zone, where an hour may come twice.
    return Description(CONTENT, "zoned instant", form, labels=clock - nanoseconds(offset))


@reads("datetime.date")
def day(value: Any) -> Description:
    return Description(OWN, "date", labels=value.toordinal())


@reads("datetime.time")
def time_of_day(value: Any) -> Description:
    return Description(OWN, "time", labels=value.isoformat())


@reads("datetime.timedelta")
def duration(value: Any) -> Description:
    return Description(OWN, "duration", getattr(value, "unit", ""), labels=nanoseconds(value))


def ticks(array: Any) -> list[Any]:
    """Of NumPy's dates or durations, flat. NaT is NaN, and what nanoseconds can't measure is text."""
    np = sys.modules["numpy"]
    if array.dtype.kind == "M" and np.datetime_data(array.dtype)[0] in "YM":
        array = array.astype("M8[D]")
    unit, step = np.datetime_data(array.dtype)

    def measured(count: int) -> Any:
        if unit in NANOSECONDS:
            return count * NANOSECONDS[unit]
        if parts := PARTS_OF_A_NANOSECOND.get(unit):
            return f"{count * 10**9 // parts} as" if count % parts else count // parts
        return f"{count * 12} M" if unit == "Y" else f"{count} {unit}"

    return [NAN if count == -(2**63) else measured(count * step) for count in array.astype("i8").ravel().tolist()]


@reads("numpy.datetime64", "numpy.timedelta64")
def numpy_time(value: Any) -> Description:
    (count,), kind = ticks(sys.modules["numpy"].asarray(value)), "instant" if value.dtype.kind == "M" else "duration"
    return Description(OWN, kind, value.dtype, **{"content" if count is NAN else "labels": count})


# NumPy, and other arrays.


def numbers_of(array: Any) -> Any:
    """An array of numbers in a dtype that formulas have."""
    narrowed = {"g": "f8", "G": "c16"}.get(array.dtype.char)
    return array.astype(narrowed or array.dtype.newbyteorder("="), copy=False)


@reads("numpy.ndarray", "numpy.generic")
def array(value: Any) -> Description:
    np = sys.modules["numpy"]
    bare, form = np.asarray(value), f"{value.dtype} {value.shape}"
    if bare.dtype.kind in "mM":
        kind = "instants" if bare.dtype.kind == "M" else "durations"
        counts = ticks(bare)
        missing = {"its NaT": NAN} if any(it is NAN for it in counts) else None
        return Description(CONTENT, kind, form, labels=[bare.shape, counts], content=missing)
    if bare.dtype.names:
        plain = {name: bare[name][()] for name in bare.dtype.names}
    else:
        plain = numbers_of(bare)[()] if bare.dtype.kind in "biufc" else bare.tolist()
    cls = type(value)
    inherited = (np.ndarray.__eq__, np.ndarray.__array_ufunc__)
    if isinstance(value, np.generic) or (cls.__eq__, cls.__array_ufunc__) == inherited:
        return Description(PLAIN, form=form, plain=plain)
    return Description(OWN, form=form, content={"its elements": plain, **getattr(value, "__dict__", {})}, plain=plain)


@reads("numpy.MaskedArray")
def masked(value: Any) -> Description:
    np = sys.modules["numpy"]
    mask, data = np.ma.getmaskarray(value), np.array(value.data)
    fields = {"data": np.where(mask, np.zeros((), data.dtype), data)[()], "mask": np.array(mask)[()]}
    return Description(CONTENT, "masked array", content=fields, plain=fields)


def make_masked(fields: Any, _: str) -> Any:
    return __import__("numpy.ma").ma.array(**fields)


@reads("numpy.dtype")
def dtype(value: Any) -> Description:
    return Description(PLAIN, "dtype", plain=str(value))


@reads("scipy.spmatrix", "scipy.sparray", "scipy._spbase")
def sparse(value: Any) -> Description:
    form = f"{value.format} {value.dtype}"
    if value.shape[0] * value.shape[-1] <= MOST_DENSE_ELEMENTS:
        return Description(PLAIN, "sparse", form, plain=value.toarray())
    entries = value.tocoo(copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    return Description(CONTENT, "sparse", form, labels=[value.shape, entries.row, entries.col], content=entries.data)


@reads("torch.Tensor")
def tensor(value: Any) -> Description:
    torch = sys.modules["torch"]
    dense = value.detach().cpu()
    dense = dense.dequantize() if dense.is_quantized else dense if dense.layout == torch.strided else dense.to_dense()
    is_foreign = dense.is_floating_point() and dense.dtype not in (torch.float16, torch.float32, torch.float64)
    plain = (dense.float() if is_foreign else dense).resolve_conj().resolve_neg().numpy()
    is_ordinary = type(value) is torch.Tensor and value.layout == torch.strided and value.device.type == "cpu"
    return Description(
        ARRAY,
        "torch",
        str(value.dtype).partition(".")[2] + " requires_grad" * value.requires_grad,
        plain=plain[()],
        epsilon=torch.finfo(dense.dtype).eps if is_foreign else None,
        is_made=is_ordinary and not value.is_quantized and not (value.is_leaf and value.grad is not None),
    )


def with_attribute(value: Any, state: tuple[str, Any]) -> None:
    setattr(value, *state)


def reduced_parameter(value: Any) -> Any:
    gradient = ("grad", value.grad), None, None, with_attribute
    return None if value.grad is None else (*value.__reduce_ex__(4)[:2], *gradient)


def fits_form(array: Any, name: str, library: Any) -> bool:
    """Whether a formula has left an array in the dtype that a tensor of this one is read as."""
    return hasattr(library, name) and (
        not array.ndim or (array.dtype == "f4" and not hasattr(sys.modules["numpy"], name))
    )


def make_tensor(array: Any, form: str) -> Any:
    torch, (name, _, gradient) = __import__("torch"), form.partition(" ")
    can_be_shared = array.flags.writeable and array.dtype.isnative and min(array.strides, default=0) >= 0
    made = torch.from_numpy(array if can_be_shared else numbers_of(array).copy())
    made = made.to(getattr(torch, name)) if fits_form(array, name, torch) else made
    return made.requires_grad_(bool(gradient) and (made.is_floating_point() or made.is_complex()))


@reads("jax.Array", "jaxlib.ArrayImpl")
def jax_array(value: Any) -> Description | None:
    jax, np = sys.modules["jax"], sys.modules["numpy"]
    if jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key):
        return Description(CONTENT, "key", value.dtype, labels=np.asarray(jax.random.key_data(value)))
    plain, epsilon = np.asarray(value), None
    if not hasattr(np, plain.dtype.name) and plain.dtype != bool:
        plain, epsilon = plain.astype("f4"), float(jax.numpy.finfo(value.dtype).eps)
    return Description(ARRAY, "jax", value.dtype, plain=plain[()], epsilon=epsilon, is_made=True)


def make_jax_array(array: Any, form: str) -> Any:
    library = __import__("jax.numpy").numpy
    return library.asarray(numbers_of(array), getattr(library, form) if fits_form(array, form, library) else None)


@reads("PIL.Image")
def picture(value: Any) -> Description:
    if np := sys.modules.get("numpy"):
        plain = np.asarray(value)
        # Pillow stores True as 255.
        plain = plain.view("u1") != 0 if plain.dtype == bool else plain
    else:
        pixels = list(getattr(value, "get_flattened_data", value.getdata)())
        plain = [pixels[start : start + value.width] for start in range(0, len(pixels), value.width or 1)]
    labels = {"mode": value.mode, "palette": value.getpalette(), "transparency": value.info.get("transparency")}
    if getattr(value, "n_frames", 1) > 1:
        current, frames = value.tell(), __import__("PIL.ImageSequence").ImageSequence.Iterator(value)
        labels["frames"] = [(it.mode, it.size, it.tobytes()) for it in frames]
        value.seek(current)
    equality = PLAIN if value.palette or "frames" in labels else ARRAY
    return Description(equality, "pil", value.mode, labels=labels, plain=plain)


def make_picture(array: Any, form: str) -> Any:
    library, array = __import__("PIL.Image").Image, numbers_of(array)
    try:
        made = library.fromarray(array).copy()
    except (TypeError, ValueError):
        return None
    if array.ndim == 3 and form and library.getmodebands(form) == array.shape[2]:
        made = library.frombytes(form, made.size, made.tobytes())
    again = sys.modules["numpy"].asarray(made)
    return made if (again.dtype, again.shape) == (array.dtype, array.shape) else None


MAKERS.update({"torch": make_tensor, "jax": make_jax_array, "pil": make_picture, "masked array": make_masked})


@reads("pint.PlainQuantity")
def quantity(value: Any) -> Description:
    base = value.to_base_units()
    return Description(OWN, "quantity", value.units, labels=str(base.units), content={"its amount": base.magnitude})


def reduced_quantity(value: Any) -> Any:
    """Its own pickle moves it to the default registry, whose quantities don't mix with the user's."""
    places = ((module, dict(getattr(own, "__dict__", {}))) for module, own in reversed(list(sys.modules.items())))
    if id(value._REGISTRY) not in REGISTRIES:
        found = ((module, name) for module, names in places for name in names if names[name] is value._REGISTRY)
        REGISTRIES[id(value._REGISTRY)] = next(found, None)
    place = REGISTRIES[id(value._REGISTRY)]
    return place and (quantity_in, (sys.modules[place[0]], place[1], value.magnitude, dict(value._units)))


def quantity_in(module: Any, name: str, magnitude: Any, units: dict[str, Any]) -> Any:
    registry = getattr(module, name)
    return registry.Quantity(magnitude, registry.UnitsContainer(units))


REGISTRIES: dict[int, tuple[str, str] | None] = {}
REDUCERS.update({"torch.Parameter": reduced_parameter, "pint.Quantity": reduced_quantity})


# Tables.


def pandas_values(column: Any) -> Any:
    """Of a series or an index."""
    if isinstance(column.dtype, sys.modules["numpy"].dtype) and column.dtype.kind != "O":
        return column.to_numpy()
    # The several kinds of missing value are one here, and `identical` tells them apart by the dtype.
    missing = sys.modules["pandas"].NA
    return [None if item is missing else item for item in column.tolist()]


def ranking(column: Any) -> Any:
    """The order of its categories, if they have one."""
    return list(column.dtype.categories) if getattr(column.dtype, "ordered", False) else None


def pandas_labels(index: Any) -> dict[str, Any]:
    return {"names": list(index.names), "labels": pandas_values(index)}


def by_name(names: list[Any], columns: list[Any]) -> Any:
    is_plain = all(type(name) is str for name in names) and len(set(names)) == len(names)
    return {"its columns": dict(zip(names, columns)) if is_plain else columns}


def shown(names: Any, columns: list[Any]) -> str:
    lists = [it.tolist() if getattr(getattr(it, "dtype", 0), "kind", "O") in "biufc" else list(it) for it in columns]
    return "{" + ", ".join(f"{name!r}: {values}" for name, values in zip(names, lists)) + "}"


def rows_of(columns: list[Any], count: int) -> Any:
    """What a formula's functions see of a table: an array if all its columns are numbers."""
    if columns and all(getattr(getattr(column, "dtype", 0), "kind", "O") in "biufc" for column in columns):
        return sys.modules["numpy"].stack(columns, axis=1)
    return [[column[row] for column in columns] for row in range(count)]


@reads("pandas.DataFrame")
def pandas_frame(value: Any) -> Description:
    columns = [pandas_values(column) for _, column in value.items()]
    labels = {"columns": pandas_labels(value.columns), "index": pandas_labels(value.index)}
    if any(rankings := [ranking(column) for _, column in value.items()]):
        labels["categories"] = {"in order": rankings}
    form = [repr(it) for it in (*value.dtypes, value.index.dtype)]
    content, plain = by_name(list(value.columns), columns), rows_of(columns, len(value))
    text = value.size <= MOST_SHOWN and f"DataFrame({shown(value.columns, columns)}, index={value.index.tolist()})"
    return Description(CONTENT, "pandas frame", form, labels=labels, content=content, plain=plain, text=text)


@reads("pandas.Series")
def pandas_series(value: Any) -> Description:
    labels, values = {"name": value.name, "index": pandas_labels(value.index)}, pandas_values(value)
    if order := ranking(value):
        labels["categories"] = order
    form = [repr(value.dtype), repr(value.index.dtype)]
    text = len(value) <= MOST_SHOWN and f"Series({value.tolist()}, index={value.index.tolist()}, name={value.name!r})"
    return Description(CONTENT, "pandas series", form, labels=labels, content=values, plain=values, text=text)


@reads("pandas.Index", "pandas.ExtensionArray")
def pandas_index(value: Any) -> Description:
    names, values = list(getattr(value, "names", [])), pandas_values(value)
    return Description(CONTENT, "pandas index", repr(value.dtype), labels=names, content=values, plain=values)


def polars_values(column: Any) -> Any:
    library, dtype = sys.modules["polars"], column.dtype
    if dtype in (library.Datetime, library.Duration, library.Time):
        # As Python's own types they would lose their nanoseconds.
        scale, zone = NANOSECONDS[getattr(dtype, "time_unit", "ns")], getattr(dtype, "time_zone", None)
        name = f"{dtype.base_type()}{' in UTC' if zone else ''}"
        return [it if it is None else f"{name} {it * scale} ns" for it in column.to_physical().to_list()]
    is_numeric = str(dtype).startswith(("Float", "Int", "UInt")) and "128" not in str(dtype)
    if is_numeric and "numpy" in sys.modules and not column.null_count():
        return column.to_numpy()
    if dtype == library.Struct:
        return [{it.name: polars_values(it) for it in column.struct.unnest()}, column.is_null().to_list()]
    if dtype in (library.List, getattr(library, "Array", library.List)):
        return [it if it is None else polars_values(it) for it in column]
    return column.to_list()


@reads("polars.DataFrame", "polars.LazyFrame")
def polars_frame(value: Any) -> Description:
    frame = value.lazy().collect() if hasattr(value, "collect") else value
    columns = [polars_values(column) for column in frame.get_columns()]
    is_flat = all(len(column) == len(frame) for column in columns)
    labels, plain = {"columns": frame.columns}, rows_of(columns, len(frame)) if is_flat else None
    content = by_name(frame.columns, columns)
    text = frame.height * frame.width <= MOST_SHOWN and f"DataFrame({frame.to_dict(as_series=False)})"
    return Description(CONTENT, "polars frame", frame.dtypes, labels=labels, content=content, plain=plain, text=text)


@reads("polars.Series")
def polars_series(value: Any) -> Description:
    values = polars_values(value)
    plain = values if hasattr(values, "dtype") else value.to_list()
    return Description(CONTENT, "polars series", value.dtype, labels={"name": value.name}, content=values, plain=plain)


def arrow_values(column: Any) -> Any:
    if not str(column.type).startswith(("time32", "time64")):
        return column.to_pylist()
    # As Python's own times they would lose their nanoseconds.
    return [it if it is None else f"time {it} ns" for it in column.cast("time64[ns]").cast("int64").to_pylist()]


@reads("pyarrow.Table", "pyarrow.RecordBatch")
def arrow_table(value: Any) -> Description:
    content = by_name(value.schema.names, [arrow_values(column) for column in value.columns])
    return Description(CONTENT, "arrow table", value.schema, labels={"columns": value.schema.names}, content=content)


@reads("pyarrow.Array", "pyarrow.ChunkedArray")
def arrow_array(value: Any) -> Description:
    return Description(CONTENT, "arrow array", value.type, content=arrow_values(value), plain=value.to_pylist())


@reads("xarray.DataArray")
def labelled_array(value: Any) -> Description:
    coordinates = {name: [it.dims, it.values[()]] for name, it in value.coords.items()}
    labels = {"name": value.name, "dims": value.dims, "coords": coordinates, "units": value.attrs.get("units")}
    return Description(CONTENT, "xarray", value.dtype, labels=labels, content=value.values[()], plain=value.values[()])


@reads("xarray.Dataset")
def labelled_arrays(value: Any) -> Description:
    return Description(CONTENT, "xarray dataset", content={"its variables": {**value.data_vars, **value.coords}})


# Graphs and shapes.


@reads("networkx.Graph")
def graph(value: Any) -> Description:
    def edges(data: Any) -> Any:
        return {key: dict(own) for key, own in data.items()} if value.is_multigraph() else dict(data)

    neighbours = {node: {other: edges(data) for other, data in own.items()} for node, own in value.adjacency()}
    nodes = {node: dict(data) for node, data in value.nodes(data=True)}
    content = {"its nodes": nodes, "its edges": neighbours, "its attributes": dict(value.graph)}
    labels = {"directed": value.is_directed(), "multigraph": value.is_multigraph()}
    text = None
    if len(value) + value.number_of_edges() <= MOST_SHOWN:
        links = [edge if edge[2] else edge[:2] for edge in value.edges(data=True)]
        text = f"{type(value).__name__}(nodes={nodes if any(nodes.values()) else list(nodes)}, edges={links})"
    return Description(CONTENT, "graph", labels=labels, content=content, text=text)


@reads("shapely.BaseGeometry")
def shape(value: Any) -> Description:
    outline = value.__geo_interface__ if not value.is_empty else None
    system = getattr(sys.modules["shapely"], "get_srid", lambda _: 0)(value) or ""
    labels = [value.geom_type, value.has_z]
    return Description(CONTENT, "shape", system, labels=labels, content={"its outline": outline})
