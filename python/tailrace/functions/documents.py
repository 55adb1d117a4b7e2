"""Functions of JSON and URLs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from tailrace.datatype import DataType
from tailrace.functions._calls import call

if TYPE_CHECKING:
    from tailrace.datatype import DataTypeLike
    from tailrace.expression import Expression


def _check(format: str) -> None:
    if format != "json":
        raise ValueError(f"unknown format {format!r}: use 'json'")


def serialize(expr: Expression, format: Literal["json"]) -> Expression:
    """Write values as JSON text."""
    _check(format)
    return call("serialize", expr)


def deserialize(expr: Expression, format: Literal["json"], dtype: DataTypeLike) -> Expression:
    """Read JSON text as values of a type."""
    _check(format)
    return call("deserialize", expr, dtype=DataType._infer(dtype))


def try_deserialize(expr: Expression, format: Literal["json"], dtype: DataTypeLike) -> Expression:
    """Read JSON text as values of a type, with NULL for what does not fit."""
    _check(format)
    return call("try_deserialize", expr, dtype=DataType._infer(dtype))


def jq(expr: Expression, filter: str) -> Expression:
    """Run a jq filter on JSON text. Several outputs make an array, and none make empty text."""
    return call("jq", expr, filter=filter)


def json_array_length(expr: Expression) -> Expression:
    """Give the length of a JSON array, or NULL for any other text."""
    return call("json_array_length", expr)


def json_object_keys(expr: Expression) -> Expression:
    """Give the sorted keys of a JSON object, or NULL for any other text."""
    return call("json_object_keys", expr)


def json_tuple(expr: Expression, *fields: str) -> Expression:
    """Give a struct of some values of a JSON object as text, or NULL for any other text."""
    if not fields or len(set(fields)) < len(fields):
        raise ValueError("json_tuple needs one or more fields, each named once")
    return call("json_tuple", expr, fields=fields)


def parse_url(expr: Expression) -> Expression:
    """Give a struct of scheme, username, password, host, port, path, query and fragment."""
    return call("parse_url", expr)


class _Methods:
    serialize = serialize
    deserialize = deserialize
    try_deserialize = try_deserialize
    jq = jq
    parse_url = parse_url
