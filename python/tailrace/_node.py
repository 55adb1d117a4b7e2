"""Plans, as graphs of nodes that only the engine interprets. Go's package daft has the ops."""

import contextlib
from typing import Any

from tailrace import _engine
from tailrace.datatype import DataType
from tailrace.exceptions import TailraceError
from tailrace.schema import Schema

_WIDE = 32  # Columns.


class Node:
    """A step of a DataFrame, or an expression.

    Its fields are JSON values, among which may be nodes, handles, types and schemas.
    """

    __slots__ = ("fields", "op", "schema")

    def __init__(self, op: str, /, **fields: Any) -> None:
        self.op = op
        self.fields = fields
        self.schema: Schema | None = None  # Of a step that has been checked.

    def checked(self, *, with_data: bool = False) -> Schema:
        """Have the engine bind this step, and return its schema.

        The steps before it are known by their schemas alone, unless with_data is set.
        """
        reply = _engine.call("schema", plan=self.plan(stand_ins=not with_data))
        self.schema = Schema._from_header(reply)
        return self.schema

    def checked_narrowly(self) -> None:
        """Check a step that keeps all its input's columns against only those that it names.

        That costs the same however wide the table is. If it fails, the step is left unchecked.
        """
        from tailrace._formula import in_order

        texts = self.fields["input"].schema._texts
        step = Node(self.op, **self.fields | {"input": None})
        parts = in_order(step)
        if len(texts) < _WIDE or any(part.op == "sql_expr" for part in parts):
            return
        names = [part.fields["name"] for part in parts if part.op == "column"]
        used = {name: texts[name] for name in (next(iter(texts)), *names) if name in texts}
        step.fields["input"] = Node("stand_in", schema=Schema._from_texts(used))
        with contextlib.suppress(TailraceError):  # A whole check words it better.
            self.schema = Schema._from_texts(texts | step.checked()._texts)

    def plan(self, *, stand_ins: bool = False) -> list[dict[str, Any]]:
        """List the nodes, each after those that it refers to. A graph may be of any depth."""
        nodes: list[dict[str, Any]] = []
        places: dict[Node, int] = {}
        pending = [self]

        while pending:
            node = pending[-1]
            if node in places:
                pending.pop()
                continue
            fields = {"op": node.op, **node.fields}
            if stand_ins and node is not self and node.schema is not None:
                fields = {"op": "stand_in", "schema": node.schema}
            encoded = _plain(fields, places, pending)
            if pending[-1] is node:  # It refers to nothing that is still to be listed.
                places[node] = len(nodes)
                nodes.append(encoded)
        return [_placed(node, nodes) for node in nodes]


def _placed(node: dict[str, Any], plan: list[dict[str, Any]]) -> dict[str, Any]:
    """Show the plan to a source of the user's, which reads only what that needs."""
    within = getattr(node.get("held"), "within", None)
    return node | {"held": within(plan)} if within else node


def _plain(value: Any, places: dict[Node, int], pending: list[Node]) -> Any:
    """Return a field as JSON has it. A node that has no place yet is added to pending."""
    match value:
        case Node():
            if value not in places:
                pending.append(value)
            return places.get(value)
        case DataType():
            return value._to_text()
        case Schema():
            return value._to_header()
        case dict():
            return {key: _plain(item, places, pending) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item, places, pending) for item in value]
    return value
