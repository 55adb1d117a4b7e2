"""What a source is told of the query that reads it."""

from __future__ import annotations

import dataclasses
import functools
import operator
from typing import Any

from tailrace import _formula
from tailrace._node import Node
from tailrace.expression import Expression, col
from tailrace.functions._calls import call


@dataclasses.dataclass(frozen=True)
class Pushdowns:
    """Hints, which a source may ignore, since the engine still filters and limits its rows.

    Attributes:
        filters: The query's conditions that only compare columns with constants or each other.
        columns: Those that the query reads, in its filters too, or None for all.
        limit: How many of the first rows are needed. There is none beside filters.
    """

    filters: Expression | None = None
    partition_filters: Expression | None = None
    columns: list[str] | None = None
    limit: int | None = None
    aggregation: Expression | None = None

    @classmethod
    def empty(cls) -> Pushdowns:
        """Return no hints."""
        return cls()

    @classmethod
    def _from_reply(cls, reply: dict[str, Any], names: list[str]) -> Pushdowns:
        read = reply["Columns"] or names[:1]  # To be counted, rows need a column.
        filters = [_expression(each) for each in reply["Filters"] or ()]
        return cls(
            filters=functools.reduce(operator.and_, filters) if filters else None,
            columns=[name for name in names if name in read] if len(read) < len(names) else None,
            limit=reply["Limit"],
        )

    def filter_required_column_names(self) -> set[str]:
        """Return the names of the columns that the filters read."""
        nodes = [] if self.filters is None else _formula.in_order(self.filters._node)
        return {node.fields["name"] for node in nodes if node.op == "column"}


def _expression(sent: dict[str, Any]) -> Expression:
    """Return a Filter of Go's package daft."""
    name, args = sent["Name"], [_expression(arg) for arg in sent.get("Args", ())]
    values = [Expression(Node("literal", value=v), "literal") for v in sent.get("Values", ())]
    if not args:
        return values[0] if values else col(name)
    if name == "is_in":
        return args[0].is_in([value.as_py() for value in values])
    return functools.reduce(functools.partial(call, name), args) if args[1:] else call(name, *args)
