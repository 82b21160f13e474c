"""The function that both tools check."""

import pandas as pd


def totals(frame: pd.DataFrame) -> pd.Series:
    return frame.groupby("region")["units"].sum()
