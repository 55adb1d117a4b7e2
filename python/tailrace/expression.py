"""Expressions: how a column is computed from others."""

from __future__ import annotations

from typing import Any

from tailrace import _values, _wire
from tailrace._node import Node


class Expression:
    """A column to compute. Make one with `col` or `lit`, and combine it with others."""

    def __init__(self, node: Node, name: str) -> None:
        self._node = node
        self._name = name

    def name(self) -> str:
        """Return the name of the column."""
        return self._name

    def alias(self, name: str) -> Expression:
        """Give the column another name."""
        return Expression(self._node, name)

    def _item(self) -> dict[str, Any]:
        return {"expr": self._node, "name": self._name}


def col(name: str) -> Expression:
    """Refer to a column."""
    return Expression(Node("column", name=name), name)


def lit(value: object) -> Expression:
    """Make a constant."""
    rows = _values.table({"literal": _values.column([value])})
    return Expression(Node("literal", value=_wire.to_text(rows)), "literal")


def to_value(value: object) -> Expression:
    """Return an argument as an expression, taking anything else for a constant."""
    return value if isinstance(value, Expression) else lit(value)


def to_column(value: Expression | str) -> Expression:
    """Return an argument as an expression, taking text for the name of a column."""
    return col(value) if isinstance(value, str) else value


def call(function: str, /, *args: object) -> Expression:
    """Call a function by Daft's name for it. The column is named after the first argument."""
    values = [to_value(arg) for arg in args]
    node = Node("call", name=function, args=[value._node for value in values])
    return Expression(node, values[0]._name if values else function)
