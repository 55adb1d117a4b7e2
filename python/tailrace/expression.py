"""Expressions: how a column is computed from others."""

from __future__ import annotations

import builtins
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tailrace import _compatibility, _formula, _plain, _values, _wire, functions
from tailrace._lazy import pa
from tailrace._node import Node
from tailrace.datatype import DataType
from tailrace.functions._calls import call, to_column, to_value

if TYPE_CHECKING:
    import pyarrow.compute as pc

    from tailrace.datatype import DataTypeLike

__all__ = ["Expression", "WhenExpr", "col", "element", "interval", "lit", "to_column", "to_value"]


def _operator(symbol: str) -> Callable[[Any, object], Expression]:
    return lambda self, other: call(symbol, self, other)


def _reflected(symbol: str) -> Callable[[Any, object], Expression]:
    return lambda self, other: call(symbol, other, self)


def _cast_to(name: str) -> Callable[..., Expression]:
    def method(self: Expression, *args: Any, **kwargs: Any) -> Expression:
        return self.cast(getattr(DataType, name)(*args, **kwargs))

    method.__doc__ = f"Cast to `DataType.{name}`, which is given the arguments."
    return method


class Expression(functions._Methods):
    """A column to compute. Make one with `col` or `lit`, and combine it with others.

    Use `&`, `|` and `~` for and, or and not. Most of `tailrace.functions` are methods too.
    """

    def __init__(self, node: Node, name: str, *, aliased: bool = False) -> None:
        self._node = node
        self._name = name
        self._aliased = aliased

    def name(self) -> str:
        """Return the name of the column."""
        return self._name

    def alias(self, name: str) -> Expression:
        """Give the column another name."""
        if not isinstance(name, str):
            raise TypeError(f"an alias must be text, not {name!r}")
        return Expression(self._node, name, aliased=True)

    def is_column(self) -> bool:
        """Test whether this is a column as it is, without an alias."""
        return self._node.op == "column" and not self._aliased

    def is_literal(self) -> bool:
        """Test whether this is a constant, without an alias."""
        return self._node.op == "literal" and not self._aliased

    def column_name(self) -> str | None:
        """Return the name if `is_column`, and otherwise None."""
        return self._name if self.is_column() else None

    def as_py(self) -> Any:
        """Return the value of a constant."""
        if not self.is_literal():
            raise ValueError(f"only a constant has a value, and {self} is not one")
        return _formula.value_of(self._node)

    def to_arrow_expr(self) -> pc.Expression:
        """Return the same for PyArrow, if it is made of operators, casts and tests for NULL."""
        return _formula.to_arrow(self._node)

    def apply(self, func: Callable[..., Any], return_dtype: DataTypeLike) -> Expression:
        """Call a Python function on each value."""
        from tailrace.udf._legacy import apply

        return apply(self, func, return_dtype)

    def _item(self) -> dict[str, Any]:
        return {"expr": self._node, "name": self._name}

    __add__ = _operator("+")
    __sub__ = _operator("-")
    __mul__ = _operator("*")
    __truediv__ = _operator("/")
    __floordiv__ = _operator("//")
    __mod__ = _operator("%")
    __and__ = _operator("&")
    __or__ = _operator("|")
    __xor__ = _operator("^")
    __lshift__ = _operator("<<")
    __rshift__ = _operator(">>")
    __lt__ = _operator("<")
    __le__ = _operator("<=")
    __gt__ = _operator(">")
    __ge__ = _operator(">=")
    __eq__ = _operator("==")  # type: ignore[assignment]
    __ne__ = _operator("!=")  # type: ignore[assignment]
    __radd__ = _reflected("+")
    __rsub__ = _reflected("-")
    __rmul__ = _reflected("*")
    __rtruediv__ = _reflected("/")
    __rfloordiv__ = _reflected("//")
    __rmod__ = _reflected("%")
    __rand__ = _reflected("&")
    __ror__ = _reflected("|")
    __abs__ = functions.abs

    def __invert__(self) -> Expression:
        return call("not", self)

    def __getitem__(self, key: str | int | builtins.slice) -> Expression:
        if not isinstance(key, slice):
            return self.get(key)
        if key.step is not None:
            raise ValueError("a slice of a column cannot have a step")
        return self.slice(0 if key.start is None else key.start, key.stop)

    __iter__ = None  # Or else Python would iterate by __getitem__, for ever.

    def __bool__(self) -> bool:
        raise ValueError("an expression has no truth value: write &, | and ~ for and, or and not")

    def __repr__(self) -> str:
        return _formula.to_text(self._node) + (f" as {self._name}" if self._aliased else "")

    def __hash__(self) -> int:
        return hash(repr(self))

    def __reduce__(self) -> tuple[Any, ...]:
        # With each node after its arguments, pickle need not recurse.
        return _restore, (_formula.in_order(self._node), self._name, self._aliased)

    as_binary = _cast_to("binary")
    as_bool = _cast_to("bool")
    as_date = _cast_to("date")
    as_decimal128 = _cast_to("decimal128")
    as_duration = _cast_to("duration")
    as_embedding = _cast_to("embedding")
    as_extension = _cast_to("extension")
    as_file = _cast_to("file")
    as_fixed_size_binary = _cast_to("fixed_size_binary")
    as_fixed_size_list = _cast_to("fixed_size_list")
    as_float16 = _cast_to("float16")
    as_float32 = _cast_to("float32")
    as_float64 = _cast_to("float64")
    as_image = _cast_to("image")
    as_int8 = _cast_to("int8")
    as_int16 = _cast_to("int16")
    as_int32 = _cast_to("int32")
    as_int64 = _cast_to("int64")
    as_interval = _cast_to("interval")
    as_list = _cast_to("list")
    as_map = _cast_to("map")
    as_null = _cast_to("null")
    as_python = _cast_to("python")
    as_sparse_tensor = _cast_to("sparse_tensor")
    as_string = _cast_to("string")
    as_struct = _cast_to("struct")
    as_tensor = _cast_to("tensor")
    as_time = _cast_to("time")
    as_timestamp = _cast_to("timestamp")
    as_uint8 = _cast_to("uint8")
    as_uint16 = _cast_to("uint16")
    as_uint32 = _cast_to("uint32")
    as_uint64 = _cast_to("uint64")
    as_union = _cast_to("union")
    as_uuid = _cast_to("uuid")

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> None:
            raise _compatibility.missing("Expression", name)


def _restore(nodes: list[Node], name: str, aliased: bool) -> Expression:
    return Expression(nodes[-1], name, aliased=aliased)


class WhenExpr(Expression):
    """A choice among values, made by `functions.when`. It is NULL where no condition holds."""

    def __init__(self, branches: list[Expression]) -> None:
        self._branches = branches  # A condition, its value, and so on.
        super().__init__(self.otherwise(None)._node, branches[1]._name)

    def when(self, condition: Expression | bool, then: Expression | Any) -> WhenExpr:
        """Add a value for the rows where the earlier conditions are false and this one is true."""
        return WhenExpr([*self._branches, to_value(condition), to_value(then)])

    def otherwise(self, value: Expression | Any) -> Expression:
        """Give the value for the rows where all conditions are false."""
        return call("when", *self._branches, value, named=self._branches[1]._name)


def col(name: str) -> Expression:
    """Refer to a column, or with "*" to each column."""
    if not isinstance(name, str):
        raise TypeError(f"a column's name must be text, not {name!r}")
    return Expression(Node("column", name=name), name)


def element() -> Expression:
    """Refer to each element of the list, within `list_map` or `list_filter`."""
    return Expression(Node("element"), "")


def lit(value: object) -> Expression:
    """Make a constant."""
    if plain := _plain.to_header(value):
        return Expression(Node("literal", value=plain), "literal")
    return _constant(_values.column([value]))


def _constant(array: pa.Array | pa.ChunkedArray) -> Expression:
    text = _wire.to_text(_values.table({"literal": array}))
    return Expression(Node("literal", value=text), "literal")


def interval(
    years: int | None = None,
    months: int | None = None,
    days: int | None = None,
    hours: int | None = None,
    minutes: int | None = None,
    seconds: int | None = None,
    millis: int | None = None,
    nanos: int | None = None,
) -> Expression:
    """Make a constant length of calendar time, to add to a date or a timestamp."""
    all_seconds = ((hours or 0) * 60 + (minutes or 0)) * 60 + (seconds or 0)
    all_nanos = (all_seconds * 1000 + (millis or 0)) * 10**6 + (nanos or 0)
    parts = (years or 0) * 12 + (months or 0), days or 0, all_nanos
    return _constant(pa.array([parts], pa.month_day_nano_interval()))
