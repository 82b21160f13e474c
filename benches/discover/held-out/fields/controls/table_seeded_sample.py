"""Trap: seeded, so repeatable, but it picks by position: row order and the number of
rows change which rows come out.
"""

import polars as pl


def f(df: pl.DataFrame) -> pl.DataFrame:
    """A repeatable random half of the invoices, for audit."""
    return df.sample(fraction=0.5, seed=7).sort("invoice", "amount")


EXAMPLE = (pl.DataFrame({"invoice": [101, 102, 103, 104, 105, 106], "amount": [20.0, 35.5, 12.0, 80.0, 44.0, 9.5]}),)
