"""Trap: the index is data here: resetting or replacing it rightly changes the values, but only where there are gaps."""

import pandas as pd


def f(temperature: pd.Series) -> pd.Series:
    """Gaps filled linearly in depth, which is the index."""
    return temperature.sort_index(kind="stable").interpolate(method="index", limit_area="inside")


EXAMPLE = (pd.Series([18.0, 17.5, 14.0, 9.5, 6.0], index=[0.0, 1.0, 5.0, 20.0, 50.0]),)
