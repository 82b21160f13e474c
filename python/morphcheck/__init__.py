"""Tests programs that nobody can write expected outputs for, by checking relations between their runs.

>>> morphcheck.check(sobel, use="edge-detector")
"""

from morphcheck._check import check
from morphcheck._report import CheckFailed, Failure, Report, SuiteError

__all__ = ["CheckFailed", "Failure", "Report", "SuiteError", "check"]
