"""Functions of a row's place in a window. Each needs `over`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tailrace._node import Node
from tailrace.functions._calls import call, named

if TYPE_CHECKING:
    from tailrace.expression import Expression
    from tailrace.window import Window


def over(expr: Expression, window: Window) -> Expression:
    """Compute an aggregate or a window function for each row, from the rows of its window."""
    return named(expr._name, Node("over", arg=expr._node, **window._fields))


def row_number() -> Expression:
    """Number the rows of each partition from 1."""
    return call("row_number", named="row_number")


def rank() -> Expression:
    """Number the rows from 1. Ties share a number, and leave a gap after it."""
    return call("rank", named="rank")


def dense_rank() -> Expression:
    """Number the rows from 1. Ties share a number, and leave no gap."""
    return call("dense_rank", named="dense_rank")


def lag(expr: Expression, offset: int = 1, default: Expression | None = None) -> Expression:
    """Return the value so many rows earlier, or the default if there is no such row."""
    return call("lag", expr, default, offset=offset)


def lead(expr: Expression, offset: int = 1, default: Expression | None = None) -> Expression:
    """Return the value so many rows later, or the default if there is no such row."""
    return call("lead", expr, default, offset=offset)


def first_value(expr: Expression, ignore_nulls: bool = False) -> Expression:
    """Return the value in the first row of the frame."""
    return call("first_value", expr, ignore_nulls=ignore_nulls)


def last_value(expr: Expression, ignore_nulls: bool = False) -> Expression:
    """Return the value in the last row of the frame."""
    return call("last_value", expr, ignore_nulls=ignore_nulls)


class _Methods:
    over = over
    lag = lag
    lead = lead
    first_value = first_value
    last_value = last_value
