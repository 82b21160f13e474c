"""Generated Python values arrive as they left, and `==` tells apart all that Python does."""

import array
import collections
import dataclasses
import datetime as dt
import enum
import random
import types
import uuid
import xml.etree.ElementTree as ET
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePosixPath

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import shapely
from PIL import Image
from support import failure_of

import morphcheck

Colour = enum.Enum("Colour", "RED GREEN")
Shade = enum.Enum("Shade", "RED GREEN")
Level = enum.IntEnum("Level", "LOW HIGH")
Access = enum.Flag("Access", "READ WRITE")
Pair = collections.namedtuple("Pair", "first second")
Add = dataclasses.make_dataclass("Add", ["left"])
Sub = dataclasses.make_dataclass("Sub", ["left"])
Add.__module__ = Sub.__module__ = __name__
MISSING, ABSENT = object(), object()
EAST = dt.timezone(dt.timedelta(hours=2))


class Box:
    def __init__(self, item):
        self.item = item

    def __iter__(self):
        return iter([])

    def __float__(self):
        return 0.0


class Slotted:
    __slots__ = ("item",)

    def __init__(self, item):
        self.item = item


class Length:
    def __init__(self, size, unit):
        self.size, self.unit = size, unit

    def __eq__(self, other):
        return isinstance(other, Length) and self.metres == other.metres

    def __array__(self, dtype=None, copy=None):
        return np.array([self.size])

    @property
    def metres(self):
        return self.size * {"m": 1, "km": 1000}[self.unit]


def ring(last):
    boxes = [Box([position]) for position in [*range(60), last]]
    for box, following in zip(boxes, boxes[1:] + boxes[:1], strict=True):
        box.item.append(following)
    return boxes[0]


def weighted(weight):
    return nx.Graph([(0, 1, {"weight": weight})])


def with_palette(red):
    picture = Image.new("P", (2, 2))
    picture.putpalette([red, 0, 0])
    return picture


# Each gives two values that Python tells apart, and that have much in common.
LEAVES = [
    lambda k: [1 + 2j, 1 - 2j][k],
    lambda k: np.array([1j, k], "complex64"),
    lambda k: 2**200 + k,
    lambda k: Decimal(10**15) + Decimal(k) / 100,
    lambda k: Fraction(10**20 + k, 10**20),
    lambda k: [Colour.RED, Colour.GREEN][k],
    lambda k: [Colour.RED, Shade.RED][k],
    lambda k: [Level.LOW, Level.HIGH][k],
    lambda k: [Access.READ, Access.READ | Access.WRITE][k],
    lambda k: dt.datetime(2020, 1, 1, tzinfo=[dt.timezone.utc, EAST][k]),
    lambda k: dt.datetime(2020, 1, 1, tzinfo=[None, dt.timezone.utc][k]),
    lambda k: [dt.date(2020, 1, 1), dt.datetime(2020, 1, 1)][k],
    lambda k: dt.timedelta(days=10**6, microseconds=k),
    lambda k: dt.time(1, 2, 3, k),
    lambda k: np.timedelta64(1, ["s", "ms"][k]),
    lambda k: np.array([1], ["M8[s]", "M8[D]"][k]),
    lambda k: pd.Timestamp(1_700_000_000_000_000_000 + k),
    lambda k: np.uint8(200 + k),
    lambda k: np.float32(1 + k / 1000),
    lambda k: np.array(k),
    lambda k: np.array(["a", "ab"[k]]),
    lambda k: np.array([(1, k)], [("a", "i4"), ("b", "f8")]),
    lambda k: np.ma.array([1, 0], mask=[0, k]),
    lambda k: [np.float32, np.float64][k],
    lambda k: np.dtype(["<f4", ">f4"][k]),
    lambda k: [np.mean, np.median][k],
    lambda k: [int, str][k],
    lambda k: pd.Series([1.0, 2.0], [["x", "y"], ["y", "x"]][k]),
    lambda k: pd.Series([1, None, k], dtype="Int64"),
    lambda k: pd.DataFrame([[0.0, 1.0]], columns=[["lo", "hi"], ["hi", "lo"]][k]),
    lambda k: pd.DataFrame({"at": [1_700_000_000_000_000_000 + k], "p": [0.5]}),
    lambda k: pd.DataFrame({"at": pd.to_datetime(["2020-01-01"]).tz_localize(["UTC", EAST][k])}),
    lambda k: pd.DataFrame({"a": pd.Categorical(["x", "xy"[k]])}, pd.MultiIndex.from_tuples([(0, 1), (0, 2)])),
    lambda k: pd.DataFrame(columns=["ab"[k]]),
    lambda k: pl.DataFrame({"ab"[k]: [1, 2]}),
    lambda k: pl.DataFrame({"a": [1.7e12, [None, 0.0][k]], "b": [["x"], []]}),
    lambda k: pl.Series("at", [k]).cast(pl.Datetime("ns")),
    lambda k: pa.table({"a": [1, k]}),
    lambda k: [nx.path_graph, nx.complete_graph][k](4),
    lambda k: [nx.Graph, nx.DiGraph][k]([(0, 1), (1, 0)]),
    lambda k: nx.MultiGraph([(0, 1)] * (1 + k)),
    lambda k: weighted(0.5 + k),
    lambda k: scipy.sparse.csr_array(np.eye(3, k=k)),
    lambda k: scipy.sparse.coo_array(([1.0], ([5], [k])), (10**5, 10**5)),
    lambda k: shapely.Polygon([(0, 0), (1, 0), (k, 1)]),
    lambda k: [shapely.LineString, shapely.MultiPoint][k]([(0, 0), (1, 1)]),
    lambda k: Image.new(["RGB", "HSV"][k], (2, 2)),
    lambda k: Image.new("1", (2, 2), k),
    with_palette,
    lambda k: collections.OrderedDict([("a", 1), ("b", 1)][:: 1 - 2 * k]),
    lambda k: collections.Counter("ab" + "a" * k),
    lambda k: collections.defaultdict(list, a=[k]),
    lambda k: collections.deque([1, k], 5),
    lambda k: frozenset({frozenset({k}), 3}),
    lambda k: bytearray([k]),
    lambda k: array.array("i", [k]),
    lambda k: range(k, 5),
    lambda k: ["\ud800", "\\ud800"][k],
    lambda k: uuid.UUID(int=k),
    lambda k: PurePosixPath("ab"[k]),
    lambda k: [Add, Sub][k](1),
    lambda k: Length(1, ["m", "km"][k]),
    lambda k: ET.fromstring(f"<a><b>{k}</b></a>"),
    lambda k: [ValueError, KeyError][k]("no"),
    lambda k: [MISSING, ABSENT][k],
    lambda k: [[k]] * 2,
    ring,
]

WRAPPERS = [
    lambda it: [1e300, it],
    lambda it: (it, "a"),
    lambda it: {"it": it, 3: None},
    lambda it: Pair(it, 1),
    lambda it: collections.defaultdict(int, it=it),
    lambda it: types.SimpleNamespace(it=it),
    Add,
    Box,
    Slotted,
    weighted,
]
CASES = range(4 * len(LEAVES))


def make(n, k=0):
    rng, value = random.Random(n), LEAVES[n % len(LEAVES)](k)
    for _ in range(n // len(LEAVES)):
        value = rng.choice(WRAPPERS)(value)
    return value


def spelled(value, path=()):
    """All that can be seen of a value, found without morphcheck."""
    if id(value) in path:
        return path.index(id(value))
    if isinstance(value, nx.Graph):
        parts = [list(value.nodes(data=True)), list(value.edges(data=True))]
    elif isinstance(value, dict):
        parts = [getattr(value, "default_factory", None), *value.items()]
    elif isinstance(value, (list, tuple)):
        parts = [*value, *([len(set(map(id, value)))] if all(type(it) is list for it in value) else [])]
    elif isinstance(value, (Box, Length, Add, Sub, types.SimpleNamespace)):
        parts = [vars(value)]
    elif isinstance(value, Slotted):
        parts = [value.item]
    elif isinstance(value, Image.Image):
        parts = [value.mode, value.tobytes(), value.getpalette()]
    elif isinstance(value, ET.Element):
        parts = [ET.tostring(value)]
    elif scipy.sparse.issparse(value):
        parts = [value.shape, str(value)]
    else:
        return type(value), repr(value), str(getattr(value, "dtypes", ""))
    return type(value), [spelled(part, (*path, id(value))) for part in parts]


def check(relation, **helpers):
    subjects = {"a": make, "b": lambda n: make(n, 1), "again": lambda n: make(n)}
    return morphcheck.check(subjects, helpers=helpers, inputs={"n": CASES}, relations=relation)


def test_what_reaches_the_next_call_is_what_left():
    check("is_as_made(a(n), n)", is_as_made=lambda value, n: spelled(value) == spelled(make(n)))


def test_what_reaches_a_relation_in_python_and_its_next_call_is_what_left():
    def relation(a, is_as_made, n):
        assert spelled(a(n)) == spelled(make(n))
        assert is_as_made(a(n), n)

    check(relation, is_as_made=lambda value, n: spelled(value) == spelled(make(n)))


def test_inputs_arrive_as_they_were_given():
    pairs = [(n, make(n)) for n in CASES]
    morphcheck.check(lambda pair: spelled(pair[1]) == spelled(make(pair[0])), inputs=pairs, relations="f(x)")


def test_values_that_python_tells_apart_differ():
    check(["not same(a(n), b(n))", "not identical(a(n), b(n))"])


def test_equal_values_are_equal():
    check(["a(n) == again(n)", "identical(a(n), again(n))"])


@pytest.mark.parametrize(
    "a, b",
    [
        (np.timedelta64(1, "s"), np.timedelta64(1000, "ms")),
        (dt.datetime(2020, 1, 1, 2, tzinfo=EAST), dt.datetime(2020, 1, 1, tzinfo=dt.timezone.utc)),
        (Decimal(1) / 3 * 3, Decimal(1)),
        (Fraction(1, 3), 1 / 3),
        (Fraction(4, 2), 2),
        (Length(1, "km"), Length(1000, "m")),
        (Length(0.1 + 0.2, "m"), Length(0.3, "m")),
        (Pair(1, 2), (1, 2)),
        (nx.Graph([(0, 1), (1, 2)]), nx.Graph([(2, 1), (1, 0)])),
        (pd.Series([0.1 + 0.2]), pd.Series([0.3])),
        (pd.Series([1, 2]), np.array([1, 2])),
        (scipy.sparse.csr_array(np.eye(2)), scipy.sparse.csc_array(np.eye(2))),
        (np.float64(0.5), 0.5),
    ],
    ids=lambda it: type(it).__name__,
)
def test_the_same_content_stored_another_way_is_equal_but_not_identical(a, b):
    relations = ["a(x) == b(x)", "b(x) == a(x)"] + ["not identical(a(x), b(x))"] * (type(a) not in (Length, nx.Graph))
    morphcheck.check({"a": lambda _: a, "b": lambda _: b}, inputs=[0], relations=relations)


def test_a_formula_uses_an_objects_own_operators_and_attributes():
    subjects = {
        "money": lambda n: Decimal(10**20) + Decimal(n) / 100,
        "table": lambda n: pd.DataFrame({"v": [n, 1.5]}, ["p", "q"]),
        "graph": lambda n: nx.path_graph(n),
        "day": lambda n: dt.date(2020, 1, n),
        "length": lambda n: Length(n, "km"),
    }
    true = [
        "(money(n) - money(0)) * 100 == n and sum([money(n), -money(0)]) * 100 == n and money(n) > money(0)",
        "table(n)['v']['p'] == n and table(n) + table(n) == 2 * table(n) and len(table(n)) == 2",
        "len(graph(n)) == n and len(graph(n).edges) == n - 1 and sorted(graph(n)) == range(n) and 0 in graph(n)",
        "day(n) < day(n + 1) and (day(n + 1) - day(n)).days == 1 and max(day(n), day(9)) == day(9)",
        "length(n).metres == 1000 * n and length(n).size == n",
    ]
    morphcheck.check(subjects, inputs={"n": range(1, 4)}, relations=true)
    false = "abs(table(n)) == abs(other(n))"
    other = {"other": lambda n: pd.DataFrame({"v": [n, 1.5]}, ["q", "p"])}
    assert "the labels differ" in str(failure_of({**subjects, **other}, inputs={"n": [1]}, relations=false))


def test_lambdas_and_local_classes_are_options():
    class Local:
        factor = 3

    offset = 2
    options = [lambda v: v + offset, lambda v: Local.factor * v]
    morphcheck.check(lambda g: g(1), inputs=options, relations="f(x) == 3")
    morphcheck.check(lambda it: isinstance(it, Local), inputs=[Local()], relations="f(x)")


def test_a_relation_in_python_sees_what_a_subject_did_to_its_arguments():
    def fill(box, values, out):
        box.item = 2
        for at in range(len(values)):
            out[at] = values[at - 1]

    def relation(f, x):
        box, values = Box(1), [1, 2, x]
        f(box, values, out=values)
        assert (box.item, values) == (2, [x, x, x])

    morphcheck.check(fill, inputs=range(3), relations=relation)


def test_what_cannot_be_compared_is_an_error_that_names_its_type():
    import threading

    with pytest.raises(morphcheck.SuiteError, match="can't compare a _thread:lock"):
        morphcheck.check(lambda x: Box(threading.Lock()), inputs=[0], relations="f(x) == f(x + 1)")
    with pytest.raises(morphcheck.SuiteError, match="can't compare an object of type Colour with text"):
        morphcheck.check(lambda x: Colour.RED, inputs=[0], relations="f(x) != 'RED'")


def test_a_transform_keeps_a_mask():
    inputs = np.ma.masked_equal([[1, 2, 3], [4, 5, 1]], 1)
    morphcheck.check(lambda x: x - x.mean(), use="symmetry", inputs=inputs)
    with pytest.raises(morphcheck.CheckFailed, match="differ"):
        morphcheck.check(lambda x: np.ma.array(x.data, mask=np.roll(x.mask, 1, 1)), use="flip-lr", inputs=inputs)


def test_a_method_is_the_objects_own():
    def series(n):
        return pd.Series([1.0, 2.0, 4.0 + n])

    def frame(n, swapped):
        return pd.DataFrame([[n, 9], [1, 9]], columns=["b", "a"] if swapped else ["a", "b"])[["a", "b"]]

    morphcheck.check(series, inputs=range(3), relations="f(x).std() == np.std(f(x).values) * sqrt(3 / 2)")
    morphcheck.check(frame, inputs=range(3), relations="list(f(x, False)) == ['a', 'b']")
    with pytest.raises(morphcheck.CheckFailed, match="differ"):
        morphcheck.check(frame, inputs=range(3), relations="f(x, True).sum() == f(x, False).sum()")


@pytest.mark.parametrize("make", [lambda: dict.fromkeys((0, 1), [0]), lambda: [np.zeros(1)] * 2])  # noqa: RUF024
def test_parts_that_are_one_object_stay_so(make):
    def poke(parts):
        parts[0][0] = 1
        return parts[1][0]

    morphcheck.check({"make": lambda _: make(), "poke": poke}, inputs=[0], relations="poke(make(x)) == 1")


def test_a_relation_in_python_sees_changes_to_inner_parts_and_hidden_state():
    def spoil(parts, generator):
        parts[0][0] = generator.random()
        parts[1][0] = np.zeros(1)

    def relation(f, x):
        changed, replaced, generator = np.ones(1), np.ones(1), np.random.default_rng(x)
        f((changed, [replaced]), generator)
        assert changed < 1
        assert replaced == 1
        assert generator.random() != changed

    morphcheck.check(spoil, inputs=range(3), relations=relation)


def test_fractions_of_an_integer_array_go_as_floats():
    inputs = {"x": {"image": {"width": [1, 4], "height": [1, 4]}}}
    report = morphcheck.check(lambda x: str(x.dtype), inputs=inputs, relations="f(x / 255) == 'float64'", cases=50)
    assert report.data["suites"][0]["relations"][0]["skipped"] == 0


def test_numpys_functions_mind_masks_gaps_and_labels():
    subjects = {
        "masked": lambda n: np.ma.array([n, 99.0, 3], mask=[0, 1, 0]),
        "series": lambda n: pd.Series([3.0, np.nan, n]),
        "row": lambda n: pd.Series([3.0, 1, n]),
    }
    true = ["np.max(masked(x)) == 3", "sum(masked(x)) == x + 3", "np.sum(series(x)) == x + 3"]
    morphcheck.check(subjects, inputs=range(3), relations=[*true, "row(x) @ row(x)[::-1] == 10 + x * x"])
    with pytest.raises(morphcheck.SuiteError, match="doesn't take a masked array"):
        morphcheck.check(subjects, inputs=range(3), relations="sort(masked(x)) == sort(masked(x + 1))")


class Fit(tuple):
    pass


def fit(n):
    made = Fit((1, 2))
    made.error = n
    return made


@pytest.mark.parametrize(
    "make",
    [
        fit,
        lambda n: pd.Series(pd.Categorical(["a"], ["a", "b"] if n else ["b", "a"], ordered=True)),
        lambda n: pa.array([1000 + n], pa.time64("ns")),
    ],
)
def test_what_a_value_keeps_beside_its_items_is_compared(make):
    morphcheck.check(make, inputs=range(2), relations="f(x) == f(x)")
    with pytest.raises(morphcheck.CheckFailed, match="differ"):
        morphcheck.check(make, inputs=[0], relations="f(x) == f(x + 1)")


@pytest.mark.parametrize("empty", [pd.Series(dtype=float), pd.DataFrame({"a": []}), nx.Graph(), ""])
def test_nothing_but_empty_objects_is_no_pass(empty):
    with pytest.raises(morphcheck.CheckFailed, match="nothing to compare"):
        morphcheck.check(lambda _: empty, inputs=range(3), relations="f(x) == f(-x)")


class Cached:
    def __init__(self, n):
        self.n, self.key, self.again = n, self.read, lambda: self.n

    def read(self):
        return self.n


def test_an_object_may_hold_its_own_methods():
    morphcheck.check(Cached, inputs=range(3), relations="f(x) == f(x) != f(x + 1)")


def test_a_frame_is_the_example_for_generated_tables_in_the_library_that_is_asked_for():
    import pandas as pd

    inputs = {"t": {"table": {"like": pd.DataFrame({"n": [1, 2]})}}}
    morphcheck.check(lambda t: t["n"].sum(), use="row-order", inputs=inputs, cases=10, jobs=1)
    failure_of(lambda t: t["n"].head(1).to_list(), use="row-order", inputs=inputs, tables="polars", cases=10, jobs=1)


def test_an_estimator_and_a_graph_of_the_users_own_are_taken_as_they_are():
    import networkx as nx
    from sklearn.linear_model import Ridge

    morphcheck.check(Ridge(), use="sample-order", cases=3, jobs=1)
    morphcheck.check(nx.density, use="graph", inputs=nx.path_graph(4), jobs=1)


def test_a_relation_in_python_may_be_a_claim_about_a_rate():
    def is_large(f, x):
        assert f(x) > 3

    morphcheck.check(abs, inputs=range(100), relations={"large": {"holds": is_large, "may_fail": 0.04}})
    with pytest.raises(morphcheck.CheckFailed, match="4 of 100"):
        morphcheck.check(abs, inputs=range(100), relations={"large": {"holds": is_large, "may_fail": 0.03}})
