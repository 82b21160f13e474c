"""Trap: one output per row, but the codes are arbitrary labels numbered by first appearance, so order and batch
change them; null is -1.
"""

import pandas as pd


def f(df: pd.DataFrame) -> pd.DataFrame:
    """The visits, with each customer's name replaced by a number."""
    return df.assign(customer=pd.factorize(df["customer"])[0])


EXAMPLE = (pd.DataFrame({"customer": ["kim", "al", "kim", "zoe", "al"], "spent": [4.0, 9.5, 2.0, 7.25, 1.5]}),)
