"""Casts to and from Python objects. The engine cannot look into those, so a worker does it."""

from __future__ import annotations

from typing import Any

from tailrace import _formula
from tailrace._node import Node
from tailrace.datatype import DataType
from tailrace.exceptions import TailraceError
from tailrace.expression import Expression
from tailrace.schema import Schema


def cast(value: Any) -> Any:
    """Return the value, which is then stored as the type that was asked for."""
    return value


def converted(column: Expression, dtype: DataType, *, or_null: bool = False) -> Expression:
    """Return a column as a type, by way of Python's values."""
    from tailrace.udf import func

    through = func(cast, return_dtype=dtype, on_error="ignore" if or_null else "raise")
    return through(column)  # type: ignore[no-any-return]


def with_python_casts(column: Expression, source: Node, schema: Schema) -> Expression:
    """Return an expression over the rows of source, with a worker for each cast of objects."""
    nodes = _formula.in_order(column._node)
    if not any(map(_is_cast, nodes)):
        return column
    if not any(node.op == "apply" for node in nodes) and not _has_objects(schema):
        return column

    def replace(node: Node) -> Node:
        if not _is_cast(node):
            return node
        value = Expression(node.fields["args"][0], "value")
        try:
            (field,) = Node("select", input=source, items=[value._item()]).checked()
        except TailraceError:  # It means nothing on its own, as with element().
            return node
        if not field.dtype.is_python():
            return node
        dtype = node.fields["options"]["dtype"]
        return converted(value, dtype, or_null=node.fields["name"] == "try_cast")._node

    return Expression(_formula.rewritten(column._node, replace), column._name)


def _is_cast(node: Node) -> bool:
    return node.op == "call" and node.fields["name"] in ("cast", "try_cast")


def _has_objects(schema: Schema) -> bool:
    return any("Python" in repr(field.dtype) for field in schema)
