import pandas as pd


def f(df: pd.DataFrame) -> pd.Series:
    """Each runner's place in their heat; those without a time come last."""
    return df.groupby("heat")["seconds"].rank(method="min", na_option="bottom")


EXAMPLE = (pd.DataFrame({"heat": [1, 1, 2, 2, 1], "seconds": [12.5, 11.0, 13.25, 12.0, 14.0]}),)
