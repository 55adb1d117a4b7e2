"""Functions of structs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tailrace._node import Node
from tailrace.functions._calls import call, named, to_column

if TYPE_CHECKING:
    from tailrace.expression import Expression


def to_struct(*fields: Expression, **named_fields: Expression) -> Expression:
    """Make a struct. A field given without a keyword has the name of its column."""
    columns = [to_column(field) for field in fields]
    names = [*(column._name for column in columns), *named_fields]
    values = [*columns, *named_fields.values()]
    return call("to_struct", *values, named="struct", fields=names)


def unnest(expr: Expression) -> Expression:
    """Give each field of a struct a column."""
    return named("*", Node("unnest", arg=expr._node))


class _Methods:
    unnest = unnest
