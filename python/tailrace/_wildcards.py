"""Expands `col("*")` and `unnest()`, each of which makes an expression stand for several."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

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
        return [each for column in listed(*columns) for each in self._expand(column)]

    def one(self, column: Column) -> Expression:
        """Return a column where there is room for no more."""
        found = self.of(column)
        if len(found) != 1:
            raise ValueError(f"one column is needed here, not {len(found)}")
        return found[0]

    def _expand(self, column: Expression) -> list[Expression]:
        nodes = _inputs_first(column._node)
        wildcards = [node for node in nodes if _is_wildcard(node)]
        if not wildcards:
            return [column]
        if len(wildcards) > 1:
            raise ValueError("an expression can have only one wildcard or unnest")
        expanded = []
        for meaning in self._meanings(wildcards[0]):
            copies = {wildcards[0]: meaning._node}
            for node in nodes[nodes.index(wildcards[0]) + 1 :]:
                copies[node] = Node(node.op, **_replaced(node.fields, copies))
            name = meaning._name if column._name == "*" else column._name
            expanded.append(Expression(copies[column._node], name))
        return expanded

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


def _nodes_in(value: Any) -> Iterator[Node]:
    if isinstance(value, Node):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _nodes_in(item)


def _inputs_first(root: Node) -> list[Node]:
    """List the nodes of an expression of any depth, each after those that it refers to."""
    done: dict[Node, None] = {}
    pending = [root]
    while pending:
        inputs = [node for node in _nodes_in(pending[-1].fields) if node not in done]
        if inputs:
            pending += inputs
        else:
            done[pending.pop()] = None
    return list(done)


def _replaced(value: Any, copies: dict[Node, Node]) -> Any:
    match value:
        case Node():
            return copies.get(value, value)
        case dict():
            return {key: _replaced(item, copies) for key, item in value.items()}
        case list() | tuple():
            return [_replaced(item, copies) for item in value]
    return value
