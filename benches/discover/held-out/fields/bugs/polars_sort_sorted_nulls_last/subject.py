import polars as pl


def f(df: pl.DataFrame) -> pl.DataFrame:
    """The prices from lowest to highest, the missing ones at the end."""
    return df.select("price").sort("price", nulls_last=True)


EXAMPLE = (pl.DataFrame({"offer": ["a", "b", "c", "d"], "price": [30, 10, 45, 20]}),)
