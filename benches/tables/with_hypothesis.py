"""The check of totals.morph.toml, for Hypothesis."""

import sys

import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.pandas import column, data_frames, range_indexes
from totals import totals

ROWS = 10
COLUMNS = [column("region", st.sampled_from("abc")), column("units", st.integers(0, 99))]
checks = 0


@settings(max_examples=int(sys.argv[1]), deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(data_frames(COLUMNS, index=range_indexes(ROWS, ROWS)), st.permutations(range(ROWS)))
def row_order(frame: pd.DataFrame, order: list[int]) -> None:
    global checks
    checks += 1
    assert totals(frame.iloc[order]).equals(totals(frame))


row_order()
assert checks == int(sys.argv[1])
