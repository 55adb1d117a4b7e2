"""Expands `col("*")` and `unnest()`, each of which makes an expression stand for several."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tailrace import _formula, _objects
from tailrace._node import Node
from tailrace.expression import Expression, col, to_column
from tailrace.schema import Schema

Column = Expression | str
Columns = Column | Iterable[Column]


def listed(*columns: Columns) -> list[Expression]:
    """Return names, expressions and collections of them as one list of expressions."""
    flat: list[Any] = []
    for each in columns:
        many = isinstance(each, Iterable) and not isinstance(each, str | Expression)
        flat += each if many else [each]  # type: ignore[arg-type]
    for each in flat:
        if not isinstance(each, str | Expression):
            raise TypeError(
                f"a column is a name or an expression, not {each!r}: use lit for a value"
            )
    return [to_column(each) for each in flat]


class Expansion:
    """Expands expressions over the columns of a step.

    With hoist, a struct to unnest is computed once, by steps that are added to source.
    """

    def __init__(self, source: Node, schema: Schema, *, hoist: bool = False) -> None:
        self.source, self._schema, self._hoist = source, schema, hoist

    def of(self, *columns: Columns) -> list[Expression]:
        """Return the columns, each with a wildcard once for all that it stands for."""
        found = [each for column in listed(*columns) for each in self._expand(column)]
        return [_objects.with_python_casts(each, self.source, self._schema) for each in found]

    def one(self, column: Column) -> Expression:
        """Return a column where there is room for no more."""
        found = self.of(column)
        if len(found) != 1:
            raise ValueError(f"one column is needed here, not {len(found)}")
        return found[0]

    def _expand(self, column: Expression) -> list[Expression]:
        wildcards = [node for node in _formula.in_order(column._node) if _is_wildcard(node)]
        if not wildcards:
            return [column]
        if len(wildcards) > 1:
            raise ValueError("an expression can have only one wildcard or unnest")
        return [_filled(column, wildcards[0], meaning) for meaning in self._meanings(wildcards[0])]

    def _meanings(self, wildcard: Node) -> list[Expression]:
        if wildcard.op == "column":
            return [col(name) for name in self._schema.column_names()]
        record = Expression(wildcard.fields["arg"], f"unnest#{id(wildcard)}")
        (field,) = Node("select", input=self.source, items=[record._item()]).checked()
        if not field.dtype.is_struct():
            raise ValueError(f"only a struct can be unnested, not {field.dtype}")
        if self._hoist and record._node.op != "column":
            self.source = Node("with_columns", input=self.source, items=[record._item()])
            record = col(record._name)
        return [record.get(name).alias(name) for name in field.dtype.fields]


def _is_wildcard(node: Node) -> bool:
    return node.op == "unnest" or (node.op == "column" and node.fields["name"] == "*")


def _filled(column: Expression, wildcard: Node, meaning: Expression) -> Expression:
    node = _formula.rewritten(
        column._node, lambda node: meaning._node if node is wildcard else node
    )
    return Expression(node, meaning._name if column._name == "*" else column._name)
