"""Walks over expressions of any depth: to rewrite them, or write them as text or for PyArrow."""

import json
import operator
from collections.abc import Callable, Iterator
from typing import Any

from tailrace import _plain, _values, _wire
from tailrace._node import Node
from tailrace.datatype import DataType

_MAX_TEXT = 2000  # Of each part, since one that is shared would double the text at every level.
_OPERATORS = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": None, "//": None, "%": None,
    "&": operator.and_, "|": operator.or_, "^": operator.ne, "<<": None, ">>": None,
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
    ">": operator.gt, ">=": operator.ge,
}  # fmt: skip


def _nodes_in(value: Any) -> Iterator[Node]:
    if isinstance(value, Node):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _nodes_in(item)


def in_order(root: Node) -> list[Node]:
    """List the nodes of an expression, each after its arguments."""
    done: dict[Node, None] = {}
    pending = [root]
    while pending:
        waiting = [node for node in _nodes_in(pending[-1].fields) if node not in done]
        if waiting:
            pending += waiting
        else:
            done[pending.pop()] = None
    return list(done)


def rewritten(root: Node, replace: Callable[[Node], Node]) -> Node:
    """Return an expression with what replace makes of each node, from the columns up."""
    copies: dict[Node, Node] = {}

    def copied(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: copied(item) for key, item in value.items()}
        if isinstance(value, list):
            return [copied(item) for item in value]
        return copies[value] if isinstance(value, Node) else value

    for node in in_order(root):
        same = all(copies[arg] is arg for arg in _nodes_in(node.fields))
        copies[node] = replace(node if same else Node(node.op, **copied(node.fields)))
    return copies[root]


def _fold(root: Node, write: Callable[[Node, list[Any]], Any]) -> Any:
    written: dict[Node, Any] = {}
    for node in in_order(root):
        written[node] = write(node, [written[arg] for arg in _nodes_in(node.fields)])
    return written[root]


def value_of(literal: Node) -> Any:
    """Return the Python value of a constant."""
    if isinstance(value := literal.fields["value"], dict):
        return _plain.from_texts(value["plain"], [value["text"]])[0]
    array = _wire.from_text(value)[0]
    return _values.to_pylist(array, DataType.from_arrow_type(array.type))[0]


def _is_operator(node: Node) -> bool:
    return node.op == "call" and node.fields["name"] in _OPERATORS


def to_text(root: Node) -> str:
    """Return an expression as people read it."""

    def write(node: Node, args: list[str]) -> str:
        name = node.fields.get("name", node.op)
        if node.op == "column":
            return f"col({name})"
        if node.op == "literal":
            value = value_of(node)
            text = json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool) else value
            return f"lit({'Null' if value is None else text})"
        if _is_operator(node):
            sides = zip(node.fields["args"], args, strict=True)
            return f" {name} ".join(f"[{text}]" if _is_operator(n) else text for n, text in sides)
        options = node.fields.get("options", {})
        if name == "cast":
            return f"cast({args[0]} as {options['dtype']})"
        return f"{name}({', '.join([*args, *(f'{k}={v!r}' for k, v in options.items())])})"

    def brief(node: Node, args: list[str]) -> str:
        text = write(node, args)
        return text if len(text) <= _MAX_TEXT else f"{text[:100]}...{text[100 - _MAX_TEXT :]}"

    return str(_fold(root, brief))


def to_arrow(root: Node) -> Any:
    """Return an expression as a `pyarrow.compute.Expression`."""
    import pyarrow.compute as pc

    def write(node: Node, args: list[Any]) -> Any:
        match node.op, node.fields.get("name", node.op):
            case "column", name:
                return pc.field(name)
            case "literal", _ if isinstance(node.fields["value"], dict):
                return pc.scalar(value_of(node))
            case "literal", _:
                return pc.scalar(_wire.from_text(node.fields["value"])[0][0])
            case "call", "/":
                return args[0].cast("float64") / args[1].cast("float64")
            case "call", name if apply := _OPERATORS.get(name):
                return apply(*args)
            case "call", "not":
                return ~args[0]
            case "call", "not_null":
                return args[0].is_valid()
            case "call", "is_null" | "is_nan" | "abs" | "coalesce" as name:
                return getattr(pc, name)(*args)
            case "call", "between":
                return (args[1] <= args[0]) & (args[0] <= args[2])
            case "call", "is_in" if node.fields["args"][-1].op == "literal" and len(args) == 2:
                return args[0].isin(value_of(node.fields["args"][1]))
            case "call", "struct_get":
                return pc.struct_field(args[0], node.fields["options"]["field"])
            case "call", "cast":
                return args[0].cast(node.fields["options"]["dtype"].to_arrow_dtype())
        raise ValueError(f"{to_text(node)} has no PyArrow expression")

    return _fold(root, write)
