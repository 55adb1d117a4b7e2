"""DataFrames: plans for tables."""

from __future__ import annotations

from typing import Any

from tailrace import _engine, _values, _wire
from tailrace._node import Node
from tailrace.expression import Expression, to_column
from tailrace.schema import Schema


class DataFrame:
    """A plan for a table. Each step is checked as it is added, and runs when rows are asked for."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._schema = node.checked() if node.schema is None else node.schema

    def _then(self, op: str, /, **fields: Any) -> DataFrame:
        return DataFrame(Node(op, input=self._node, **fields))

    def schema(self) -> Schema:
        """Return the names and types of the columns."""
        return self._schema

    def select(self, *columns: Expression | str) -> DataFrame:
        """Keep or compute the given columns."""
        return self._then("select", items=[to_column(column)._item() for column in columns])

    def to_pydict(self) -> dict[str, list[Any]]:
        """Run the plan, and return a list of values for each column."""
        columns: dict[str, list[Any]] = {field.name: [] for field in self._schema}
        for rows in _engine.stream("run", plan=self._node.plan()):
            for field in self._schema:
                columns[field.name] += _values.to_pylist(rows[field.name], field.dtype)
        return columns


def from_pydict(data: dict[str, list[Any]]) -> DataFrame:
    """Make a DataFrame of a list of values for each column."""
    rows = _values.table({name: _values.column(values) for name, values in data.items()})
    return DataFrame(Node("table", held=_engine.Handle(_engine.call("upload", _wire.encode(rows)))))
