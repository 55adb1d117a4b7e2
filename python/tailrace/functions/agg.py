"""Aggregates. They skip NULLs unless they say otherwise."""

from __future__ import annotations

import enum
from typing import TYPE_CHECKING, Literal

from tailrace.functions._calls import call, to_column

if TYPE_CHECKING:
    from tailrace.expression import Expression


class CountMode(enum.Enum):
    """What a count includes."""

    All = 1
    Valid = 2
    Null = 3

    @staticmethod
    def from_count_mode_str(count_mode: str) -> CountMode:
        """Return the mode of that name, in any case."""
        if count_mode.capitalize() not in CountMode.__members__:
            raise ValueError(f"the mode must be 'all', 'valid' or 'null', not {count_mode!r}")
        return CountMode[count_mode.capitalize()]

    def __repr__(self) -> str:
        return str(self)


def _mode_name(mode: str | CountMode) -> str:
    return (CountMode.from_count_mode_str(mode) if isinstance(mode, str) else mode).name.lower()


def count(
    expr: Expression | None = None,
    mode: Literal["all", "valid", "null"] | CountMode = CountMode.Valid,
) -> Expression:
    """Count the values that are "valid", those that are "null", or "all" rows."""
    if expr is None and _mode_name(mode) != "all":
        raise ValueError("count needs a column, unless mode is 'all'")
    return call("count", to_column("*") if expr is None else expr, mode=_mode_name(mode))


def count_distinct(expr: Expression) -> Expression:
    """Count the different values."""
    return call("count_distinct", expr)


def approx_count_distinct(expr: Expression) -> Expression:
    """Estimate the number of different values, in little memory."""
    return call("approx_count_distinct", expr)


def sum(expr: Expression) -> Expression:
    """Add the values. Overflow is an error."""
    return call("sum", expr)


def product(expr: Expression) -> Expression:
    """Multiply the values. Overflow is an error."""
    return call("product", expr)


def mean(expr: Expression) -> Expression:
    """Return the mean, as a Float64."""
    return call("avg", expr)


def avg(expr: Expression) -> Expression:
    """Return the mean, as a Float64."""
    return call("avg", expr)


def min(expr: Expression) -> Expression:
    """Return the smallest value."""
    return call("min", expr)


def max(expr: Expression) -> Expression:
    """Return the largest value. NaN is above every number."""
    return call("max", expr)


def var(expr: Expression, ddof: int = 1) -> Expression:
    """Return the variance, whose divisor is the count less ddof."""
    return call("var", expr, ddof=ddof)


def stddev(expr: Expression, ddof: int = 1) -> Expression:
    """Return the standard deviation, which is the square root of `var`."""
    return call("stddev", expr, ddof=ddof)


def skew(expr: Expression) -> Expression:
    """Return the population's skewness."""
    return call("skew", expr)


def median(expr: Expression) -> Expression:
    """Return the middle value, or the mean of the middle two."""
    return percentile(expr, 0.5)


def percentile(expr: Expression, percentage: float) -> Expression:
    """Return the number at a share, from 0 to 1, of the way through the sorted values."""
    return call("percentile", expr, percentage=percentage)


def approx_percentiles(expr: Expression, percentiles: float | list[float]) -> Expression:
    """Estimate one `percentile` or a list of them, in little memory."""
    if isinstance(percentiles, list):
        return call("approx_percentiles", expr, percentiles=percentiles)
    return call("approx_percentiles", expr, percentiles=[percentiles], single=True)


def bool_and(expr: Expression) -> Expression:
    """Test whether all values are true."""
    return call("bool_and", expr)


def bool_or(expr: Expression) -> Expression:
    """Test whether any value is true."""
    return call("bool_or", expr)


def any_value(expr: Expression, ignore_nulls: bool = False) -> Expression:
    """Return one of the values, which may be NULL unless ignore_nulls is set."""
    return call("any_value", expr, ignore_nulls=ignore_nulls)


def list_agg(expr: Expression) -> Expression:
    """Collect the values into a list, with their NULLs."""
    return call("list_agg", expr)


def list_agg_distinct(expr: Expression) -> Expression:
    """Collect the different values into a list, in no promised order."""
    return call("list_agg_distinct", expr)


def string_agg(expr: Expression, delimiter: str | None = None) -> Expression:
    """Join the values into one text."""
    return call("string_agg", expr, delimiter=delimiter)


class _Methods:
    count = count
    count_distinct = count_distinct
    approx_count_distinct = approx_count_distinct
    sum = sum
    product = product
    mean = mean
    avg = avg
    min = min
    max = max
    var = var
    stddev = stddev
    skew = skew
    median = median
    percentile = percentile
    approx_percentiles = approx_percentiles
    bool_and = bool_and
    bool_or = bool_or
    any_value = any_value
    list_agg = list_agg
    list_agg_distinct = list_agg_distinct
    string_agg = string_agg
