"""Tests programs that nobody can write expected outputs for, by checking relations between their runs.

>>> morphcheck.check(sobel, use="edge-detector")
>>> morphcheck.discover(sobel)
"""

from morphcheck._check import check
from morphcheck._discover import discover
from morphcheck._report import CheckFailed, Failure, Finding, Report, SuiteError

__all__ = ["CheckFailed", "Failure", "Finding", "Report", "SuiteError", "check", "discover"]
