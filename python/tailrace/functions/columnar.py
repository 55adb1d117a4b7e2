"""Summaries across the columns of each row. They skip NULLs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tailrace.functions._calls import call, to_column

if TYPE_CHECKING:
    from tailrace.expression import Expression


def _across(name: str, summary: str, exprs: tuple[Expression | str, ...]) -> Expression:
    if not exprs:
        raise ValueError(f"{name} needs at least one column")
    return call(summary, call("to_list", *map(to_column, exprs)), named=name)


def columns_sum(*exprs: Expression | str) -> Expression:
    """Add the values."""
    return _across("columns_sum", "list_sum", exprs)


def columns_mean(*exprs: Expression | str) -> Expression:
    """Return the mean of the values."""
    return _across("columns_mean", "list_mean", exprs)


def columns_avg(*exprs: Expression | str) -> Expression:
    """Return the mean of the values."""
    return _across("columns_avg", "list_mean", exprs)


def columns_min(*exprs: Expression | str) -> Expression:
    """Return the smallest of the values."""
    return _across("columns_min", "list_min", exprs)


def columns_max(*exprs: Expression | str) -> Expression:
    """Return the largest of the values."""
    return _across("columns_max", "list_max", exprs)
