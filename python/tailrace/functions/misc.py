"""Functions that take values of many types."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

import tailrace
from tailrace._node import Node
from tailrace.datatype import DataType
from tailrace.functions._calls import call, named, to_column, to_value
from tailrace.functions.struct import unnest

if TYPE_CHECKING:
    from tailrace.datatype import DataTypeLike
    from tailrace.expression import Expression, WhenExpr

_HashFunction = Literal["xxhash", "xxhash32", "xxhash64", "xxhash3_64", "murmurhash3", "sha1"]


def _convert(function: str, expr: Expression, dtype: DataTypeLike) -> Expression:
    dtype = DataType._infer(dtype)
    if dtype.is_python():
        from tailrace._objects import converted

        return converted(to_value(expr), dtype)
    return call(function, expr, dtype=dtype)


def cast(expr: Expression, dtype: DataTypeLike) -> Expression:
    """Convert to a type. A value that cannot be converted is an error; see `try_cast`."""
    return _convert("cast", expr, dtype)


def try_cast(expr: Expression, dtype: DataTypeLike) -> Expression:
    """Convert to a type. A value that cannot be converted becomes NULL."""
    return _convert("try_cast", expr, dtype)


def is_null(expr: Expression) -> Expression:
    """Test for NULL."""
    return call("is_null", expr)


def not_null(expr: Expression) -> Expression:
    """Test for any value but NULL."""
    return call("not_null", expr)


def fill_null(expr: Expression, fill_value: Expression) -> Expression:
    """Replace NULL."""
    return call("fill_null", expr, fill_value)


def coalesce(*args: Expression) -> Expression:
    """Return the first value that is not NULL."""
    if not args:
        raise ValueError("coalesce needs at least one value")
    return call("coalesce", *args)


def eq_null_safe(left: Expression, right: Expression) -> Expression:
    """Test for equality, where NULL equals NULL and nothing else."""
    return call("eq_null_safe", left, right)


def is_in(expr: Expression, other: Iterable[Any] | Expression) -> Expression:
    """Test whether a value equals one of the others. A NULL among them leaves that unknown.

    The others may be all the values of a column. That is a join, and promises no order of rows.
    """
    if isinstance(other, tailrace.expression.Expression) and not other.is_literal():
        return named(expr._name, Node("among", args=[expr._node, other._node]))
    if isinstance(other, tailrace.expression.Expression | str | bytes):
        return call("is_in", expr, other)
    items = other.to_pylist() if hasattr(other, "to_pylist") else list(other)
    if any(isinstance(item, tailrace.expression.Expression) for item in items):
        return call("is_in", expr, *items, separate=True)
    return call("is_in", expr, items)


def when(condition: Expression | bool, then: Expression | Any) -> WhenExpr:
    """Start a choice, to go on with `when` and `otherwise`. A NULL condition gives NULL."""
    return tailrace.expression.WhenExpr([to_value(condition), to_value(then)])


def length(expr: Expression) -> Expression:
    """Count the characters of text, the bytes of a binary or the elements of a list."""
    return call("length", expr)


def concat(left: Expression | str | bytes, right: Expression | str | bytes) -> Expression:
    """Join two texts, or two binaries."""
    return call("+", left, right)


def get(expr: Expression, key: int | str | Expression, default: Any = None) -> Expression:
    """Return a struct's field, or a list's element: from 0, or from the end if key is negative."""
    if isinstance(key, tailrace.expression.Expression) or hasattr(type(key), "__index__"):
        return call("list_get", expr, key, default)
    if not isinstance(key, str):
        raise TypeError(f"the key must be a position or a field's name, not {key!r}")
    if default is not None:
        raise ValueError("a struct's field has no default: use fill_null")
    return unnest(expr) if key == "*" else call("struct_get", expr, named=key, field=key)


def slice(
    expr: Expression, start: int | Expression, end: int | Expression | None = None
) -> Expression:
    """Return part of a list or a binary, as Python's [start:end] does."""
    return call("slice", expr, start, end)


def map_get(expr: Expression, key: Expression) -> Expression:
    """Return a map's value for a key, or NULL."""
    return call("map_get", expr, key, named="value")


def map_keys(expr: Expression) -> Expression:
    """Return the list of a map's keys, or NULL if it has none."""
    return call("map_keys", expr, named="keys")


def hash(
    *exprs: Expression, seed: Any | None = None, hash_function: _HashFunction | None = "xxhash"
) -> Expression:
    """Hash values to a UInt64. Each value's hash is the seed for the next."""
    if not exprs:
        raise ValueError("hash needs at least one value")
    return call("hash", *map(to_column, exprs), seed, function=hash_function)


def monotonically_increasing_id() -> Expression:
    """Number the rows from 0."""
    return call("row_id", named="monotonically_increasing_id")


def uuid(version: Literal["v4", "v7"] = "v4") -> Expression:
    """Make a random UUID for each row. Those of version 7 start with the time."""
    if version not in ("v4", "v7"):
        raise ValueError(f"the version must be 'v4' or 'v7', not {version!r}")
    return call("uuid" + version)


def random_int(low: int, high: int, seed: int | None = None) -> Expression:
    """Draw an integer for each row, from low through high. A seed repeats the draws."""
    return call("random_int", low, high, named="random_int", seed=seed)


class _Methods:
    cast = cast
    try_cast = try_cast
    is_null = is_null
    not_null = not_null
    fill_null = fill_null
    is_in = is_in
    length = length
    slice = slice
    map_get = map_get
    map_keys = map_keys

    def coalesce(self: Any, *others: Expression) -> Expression:
        """Return the first value that is not NULL."""
        return coalesce(self, *others)

    def eq_null_safe(self: Any, other: Expression | Any) -> Expression:
        """Test for equality, where NULL equals NULL and nothing else."""
        return eq_null_safe(self, other)

    def concat(self: Any, other: Expression | str | bytes) -> Expression:
        """Join two texts, or two binaries."""
        return concat(self, other)

    def get(self: Any, index: int | str | Expression, default: Any = None) -> Expression:
        """Return a struct's field, or a list's element: from 0, or from the end if negative."""
        return get(self, index, default)

    def hash(
        self: Any, seed: Any | None = None, hash_function: _HashFunction | None = "xxhash"
    ) -> Expression:
        """Hash the value to a UInt64."""
        return hash(self, seed=seed, hash_function=hash_function)
