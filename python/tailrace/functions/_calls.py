"""How a function makes its node. `Expression` inherits from the families, so it is found late."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import tailrace
from tailrace._node import Node

if TYPE_CHECKING:
    from tailrace.expression import Expression


def to_value(value: object) -> Expression:
    """Return an argument as an expression, taking anything else for a constant."""
    return (
        value
        if isinstance(value, tailrace.expression.Expression)
        else tailrace.expression.lit(value)
    )


def to_column(value: Expression | str) -> Expression:
    """Return an argument as an expression, taking text for the name of a column."""
    return tailrace.expression.col(value) if isinstance(value, str) else value


def named(name: str, node: Node) -> Expression:
    """Return the expression of a node."""
    return tailrace.expression.Expression(node, name)


def call(function: str, /, *args: object, named: str | None = None, **options: Any) -> Expression:
    """Call a function of the table in Go's package daft.

    The column is named after the first argument, unless named is given. Options are JSON values
    or types, for what cannot differ from row to row.
    """
    values = [to_value(arg) for arg in args]
    node = Node("call", name=function, args=[value._node for value in values], options=options)
    if named is None:
        named = values[0]._name if values else function
    return tailrace.expression.Expression(node, named)
