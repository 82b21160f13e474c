"""Builds a table in pandas, polars or Arrow, in any of its views. morphcheck-value's building.py has run here."""

from __future__ import annotations

import importlib.util
import itertools

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from building import ALIASES, BUILDERS, Builder, InapplicableError

    Put = Callable[[Any], str]
    # Its name, type and cells.
    Column = tuple[str, str, list[Any]]

# results.rs turns these labels back into row numbers.
FIRST_LABELS = {"indexed": 90_210_000, "reindexed": 81_030_000}
TABLE_VIEWS = {
    "pandas": ("", "categorical", "milliseconds", "nullable", *FIRST_LABELS),
    "polars": ("", "categorical", "milliseconds", "chunked", "sliced", "lazy", "sorted"),
    "arrow": ("", "categorical", "milliseconds", "chunked", "sliced"),
}
PANDAS_DTYPES = {"int": "float64", "float": "float64", "text": "str"}
NULLABLE_DTYPES = {"int": "Int64", "float": "Float64", "bool": "boolean", "text": "string"}
NUMPY_TIMES = {"date": "datetime64[ns]", "datetime": "datetime64[ns]", "duration": "timedelta64[ns]"}
POLARS_DTYPES = {"int": "Int64", "float": "Float64", "bool": "Boolean", "text": "Utf8", "category": "Utf8"}
POLARS_DTYPES.update(date="Date", datetime="Datetime", duration='Duration("ns")')
ARROW_TYPES = {"int": "int64()", "float": "float64()", "bool": "bool_()", "text": "string()", "category": "string()"}
ARROW_TYPES.update(date="date32()", datetime='timestamp("us")', duration='duration("ns")')
# The view `milliseconds` gives its columns of times this type.
NUMPY_TIMES["ms"], POLARS_DTYPES["ms"], ARROW_TYPES["ms"] = "datetime64[ms]", 'Datetime("ms")', 'timestamp("ms")'


def read_parquet(path: str) -> Any:
    if importlib.util.find_spec("pyarrow"):
        return importlib.import_module("pyarrow.parquet").read_table(path)
    if importlib.util.find_spec("polars"):
        return importlib.import_module("polars").read_parquet(path)
    raise ImportError("a Parquet file needs pyarrow or polars")


def python_cells(kind: str, cells: list[Any], put: Put) -> str:
    if kind not in ("date", "datetime", "ms"):
        return put(cells)
    kind = kind.replace("ms", "datetime")
    # Before 3.11 Python reads no more than microseconds.
    return f"[it and datetime.{kind}.fromisoformat(it) for it in {put([it and it[:26] for it in cells])}]"


def pandas_column(kind: str, cells: list[Any], view: str, put: Put) -> str:
    if kind in NUMPY_TIMES:
        return f'np.array({put(cells)}, dtype="{NUMPY_TIMES[kind]}")'
    if kind == "category":
        return f"pd.Categorical({pandas_column('text', cells, '', put)})"
    if view == "nullable" and kind in NULLABLE_DTYPES:
        return f'pd.array({put(cells)}, dtype="{NULLABLE_DTYPES[kind]}")'
    if any(it is not None for it in cells):
        return put(cells)
    dtype = {"int": "int64", "bool": "bool"}.get(kind) if not cells else None
    return f'pd.Series({put(cells)}, dtype="{dtype or PANDAS_DTYPES.get(kind, "object")}")'


def pandas_table(wanted: str, columns: list[Column], index: list[str], view: str, put: Put) -> str:
    if index and view in FIRST_LABELS:
        raise InapplicableError("has a table whose index means something")
    fields = (f"{put(name)}: {pandas_column(kind, cells, view, put)}" for name, kind, cells in columns)
    frame = f"pd.DataFrame({{{', '.join(fields)}}})" + (f".set_index({put(index)})" if index else "")
    if view in FIRST_LABELS:
        frame += f".rename(index=lambda row: row + {FIRST_LABELS[view]})"
    names = [name for name, _, _ in columns if name not in index]
    if wanted != "pandas.Series" or len(names) != 1:
        return frame
    return f"{frame}[{put(names[0])}]" + ("" if names[0] else ".rename(None)")


def sorting(column: Column) -> str:
    """The call by which polars learns that a column is in order, where that call would move nothing."""
    _, kind, cells = column
    known = [it for it in cells if it is not None]
    if kind not in ("int", "float", "text", "date", "datetime") or len(known) < 2:
        return ""
    for is_descending in (False, True):
        if known == sorted(known, reverse=is_descending):
            series = importlib.import_module("polars").Series(cells)
            if series.sort(descending=is_descending).to_list() == cells:
                return ".sort(descending=True)" if is_descending else ".sort()"
    return ""


def polars_column(column: Column, view: str, put: Put) -> str:
    name, kind, cells = column
    dtype = f", dtype=pl.{POLARS_DTYPES[kind]}" if kind in POLARS_DTYPES else ""
    if kind != "category":
        return f"pl.Series({put(name)}, {python_cells(kind, cells, put)}{dtype})" + (
            sorting(column) if view == "sorted" else ""
        )
    # Some versions order categories as they first come, so they first come in order.
    first = sorted({it for it in cells if it is not None})
    return f"pl.Series({put(name)}, {put(first + cells)}{dtype}).cast(pl.Categorical)[{put(len(first))}:]"


def arrow_column(column: Column, put: Put) -> str:
    _, kind, cells = column
    own = f"pa.array({python_cells(kind, cells, put)}{f', pa.{ARROW_TYPES[kind]}' if kind in ARROW_TYPES else ''})"
    return own + ".dictionary_encode()" * (kind == "category")


def columnar_table(wanted: str, columns: list[Column], view: str, put: Put) -> str:
    """In polars or Arrow."""
    is_polars, length = wanted.startswith("polars"), len(columns[0][2]) if columns else 0
    if view == "sorted" and not any(map(sorting, columns)):
        raise InapplicableError("has no column in order")
    if view == "sliced":
        columns = [(name, kind, cells[::-1] + cells + cells[:1]) for name, kind, cells in columns]
    if is_polars:
        frame = f"pl.DataFrame([{', '.join(polars_column(it, view, put) for it in columns)}])"
    else:
        frame = f"pa.table({{{', '.join(f'{put(it[0])}: {arrow_column(it, put)}' for it in columns)}}})"
    if view == "sliced":
        frame += f".slice({put(length)}, {put(length)})"
    if view == "chunked":
        ends = sorted({0, length // 3, (length + 1) // 2, length} if length % 2 else {0, length // 2, length})
        pieces = [[start, end - start] for start, end in zip(ends, itertools.islice(ends, 1, None))] or [[0, 0]]
        parts = f"[whole.slice(*piece) for whole in [{frame}] for piece in {put(pieces)}]"
        frame = f"pl.concat({parts}, rechunk=False)" if is_polars else f"pa.concat_tables({parts})"
    if wanted in ("polars.Series", "arrow.Array") and len(columns) == 1:
        if view == "lazy":
            raise InapplicableError("takes a series, which has no lazy form")
        return frame + (
            ".to_series()" if is_polars else ".column(0)" + ".chunk(0)" * (view != "chunked" and length > 0)
        )
    return frame + ".lazy()" * ((view == "lazy") != (wanted == "polars.LazyFrame"))


def write_table(wanted: str, form: dict[str, Any], content: Any, put: Put) -> str:
    library, view = wanted.partition(".")[0], form["view"]
    columns = [(name, kind, cells) for (name, cells), kind in zip(content["its columns"].items(), form["types"])]
    if view not in TABLE_VIEWS[library]:
        raise InapplicableError(f"takes {library} tables, which have no {view} view")
    if view == "categorical":
        if "text" not in form["types"]:
            raise InapplicableError("has no column of text")
        columns = [(name, "category" if kind == "text" else kind, cells) for name, kind, cells in columns]
    if view == "milliseconds":
        times = [it for _, kind, cells in columns if kind == "datetime" for it in cells if it]
        if not times or any(it[23:].strip("0") for it in times):
            raise InapplicableError("has no column of times in whole milliseconds")
        columns = [(name, "ms" if kind == "datetime" else kind, cells) for name, kind, cells in columns]
    if library == "pandas":
        return pandas_table(wanted, columns, form["index"], view, put)
    return columnar_table(wanted, columns, view, put)


ALIASES.update(pd="pandas", pl="polars", pa="pyarrow")
BUILDERS["table"] = Builder(
    write_table,
    {"pandas": "pandas", "polars": "polars", "arrow": "pyarrow"},
    {
        "pandas.DataFrame": "pandas",
        "polars.DataFrame": "polars",
        "pyarrow.Table": "arrow",
        "polars.LazyFrame": "polars.LazyFrame",
        "pandas.Series": "pandas.Series",
        "polars.Series": "polars.Series",
        "pyarrow.ChunkedArray": "arrow.Array",
        "pyarrow.Array": "arrow.Array",
    },
)
