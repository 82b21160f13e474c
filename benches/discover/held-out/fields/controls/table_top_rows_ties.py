"""Trap: a tie at the cut goes to the earlier row, as documented, so row order matters only when scores tie."""

import pandas as pd


def f(df: pd.DataFrame) -> pd.DataFrame:
    """The three best players; of equal scores, the one entered first."""
    return df.nlargest(3, "score", keep="first")


EXAMPLE = (pd.DataFrame({"player": ["ann", "bo", "cy", "di", "ed"], "score": [7, 12, 3, 9, 5]}),)
