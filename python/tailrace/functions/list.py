"""Functions of lists."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from tailrace._node import Node
from tailrace.functions._calls import call, named, to_value
from tailrace.functions.agg import CountMode, _mode_name

if TYPE_CHECKING:
    from tailrace.expression import Expression


def _each(function: str, elements: Expression, body: Expression) -> Expression:
    elements = to_value(elements)
    return named(
        elements._name, Node("each", name=function, args=[elements._node, to_value(body)._node])
    )


def to_list(*items: Expression) -> Expression:
    """Make a list of the values in each row."""
    return call("to_list", *items, named="list")


def seq(n: Expression) -> Expression:
    """Return the list of the integers from 0 up to n."""
    return call("seq", n)


def explode(list_expr: Expression, ignore_empty_and_null: bool = False) -> Expression:
    """Give each element a row. An empty or NULL list gets a row of NULL, unless it is ignored."""
    return call("explode", list_expr, ignore_empty_and_null=ignore_empty_and_null)


def list_map(list_expr: Expression, mapper: Expression) -> Expression:
    """Replace each element by what mapper makes of `element()`."""
    return _each("list_map", list_expr, mapper)


def list_filter(list_expr: Expression, predicate: Expression) -> Expression:
    """Keep the elements for which a test of `element()` is true."""
    return _each("list_filter", list_expr, predicate)


def list_append(list_expr: Expression, other: Expression) -> Expression:
    """Add a value at the end. A NULL list counts as empty."""
    return call("list_append", list_expr, other)


def list_contains(list_expr: Expression, item: Expression) -> Expression:
    """Test whether an element equals the item."""
    return call("list_contains", list_expr, item)


def list_distinct(list_expr: Expression) -> Expression:
    """Keep the first of each element that is not NULL."""
    return call("list_distinct", list_expr)


def list_flatten(list_expr: Expression) -> Expression:
    """Join the lists within a list."""
    return call("list_flatten", list_expr)


def list_join(list_expr: Expression, delimiter: str | Expression) -> Expression:
    """Join a list of texts into one. A NULL element counts as empty."""
    return call("list_join", list_expr, delimiter)


def list_sort(
    list_expr: Expression,
    desc: bool | Expression | None = None,
    nulls_first: bool | Expression | None = None,
) -> Expression:
    """Sort the elements. NULL is the greatest unless nulls_first says otherwise."""
    return call("list_sort", list_expr, desc, nulls_first)


def chunk(list_expr: Expression, size: int) -> Expression:
    """Cut a list into lists of one size, and drop what is left over."""
    if not isinstance(size, int) or size <= 0:
        raise ValueError(f"the size must be a positive integer, not {size!r}")
    return call("chunk", list_expr, size=size)


def value_counts(list_expr: Expression) -> Expression:
    """Map each element that is not NULL to how often it occurs."""
    return call("value_counts", list_expr)


def list_count(
    list_expr: Expression, mode: Literal["all", "valid", "null"] | CountMode = CountMode.Valid
) -> Expression:
    """Count the elements that are "valid", those that are "null", or "all"."""
    return call("list_count", list_expr, mode=_mode_name(mode))


def list_sum(list_expr: Expression) -> Expression:
    """Add the elements that are not NULL."""
    return call("list_sum", list_expr)


def list_mean(list_expr: Expression) -> Expression:
    """Return the mean of the elements that are not NULL."""
    return call("list_mean", list_expr)


def list_min(list_expr: Expression) -> Expression:
    """Return the smallest element."""
    return call("list_min", list_expr)


def list_max(list_expr: Expression) -> Expression:
    """Return the largest element."""
    return call("list_max", list_expr)


def list_bool_and(list_expr: Expression) -> Expression:
    """Test whether all elements that are not NULL are true."""
    return call("list_bool_and", list_expr)


def list_bool_or(list_expr: Expression) -> Expression:
    """Test whether any element is true."""
    return call("list_bool_or", list_expr)


class _Methods:
    explode = explode
    list_map = list_map
    list_filter = list_filter
    list_append = list_append
    list_contains = list_contains
    list_distinct = list_distinct
    list_flatten = list_flatten
    list_join = list_join
    list_sort = list_sort
    chunk = chunk
    value_counts = value_counts
    list_count = list_count
    list_sum = list_sum
    list_mean = list_mean
    list_min = list_min
    list_max = list_max
    list_bool_and = list_bool_and
    list_bool_or = list_bool_or
