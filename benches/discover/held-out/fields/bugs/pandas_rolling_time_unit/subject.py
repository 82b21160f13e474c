import pandas as pd


def f(df: pd.DataFrame) -> pd.Series:
    """The mean level over the last three days, at each reading."""
    return df.rolling("3D", on="when")["level"].mean()


EXAMPLE = (
    pd.DataFrame(
        {
            "when": pd.to_datetime(["2023-03-01", "2023-03-02", "2023-03-05", "2023-03-09"]),
            "level": [4.0, 6.5, 5.0, 8.0],
        }
    ),
)
