"""Aggregates written in Python: the decorator, and the steps that a worker takes for one."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from tailrace import _engine, _values
from tailrace._lazy import pa
from tailrace.datatype import DataType
from tailrace.expression import Expression
from tailrace.series import Series
from tailrace.udf._call import Call
from tailrace.udf._func import Owner, applied, name_of

if TYPE_CHECKING:
    from tailrace.datatype import DataTypeLike

_ONLY = "_state"  # The field of a state that was declared as one type.
STEPS = ("aggregate", "combine", "finalize")


def udaf(
    cls: type | None = None,
    *,
    return_dtype: DataTypeLike,
    state: DataTypeLike | dict[str, DataTypeLike],
) -> Any:
    """Make an aggregate of a class with three methods.

    `aggregate` gets a Series for each argument, with some rows of one group, and returns a state.
    `combine` gets a Series of states, in any order, and returns one. `finalize` gets a group's last
    state, and returns its result. If state is a dict of types, then a state is a dict of values,
    and `combine` gets a dict of Series.
    """
    fields = state if isinstance(state, dict) else {_ONLY: state}
    if not fields:
        raise ValueError("state needs at least one field")
    struct = DataType.struct({name: DataType._infer(dtype) for name, dtype in fields.items()})

    def decorate(inner: type) -> type:
        for step in STEPS:
            if not inspect.isfunction(inspect.getattr_static(inner, step, None)):
                raise ValueError(f"the aggregate {inner.__name__} needs the method `{step}`")
        shown = {key: getattr(inner, key) for key in ("__module__", "__qualname__", "__doc__")}
        decorated = inner, DataType._infer(return_dtype), struct
        return type(inner.__name__, (Aggregate,), {**shown, "_decorated": decorated})

    return decorate if cls is None else decorate(cls)


class Aggregate:
    """Stands for an instance of a user's aggregate. Calling it gives an expression for `agg`."""

    _decorated: ClassVar[tuple[type, DataType, DataType]]

    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        self._build = functools.partial(self._decorated[0], *args, **kwargs)
        self.name = name_of(self._decorated[0])

    def _define(self, **arguments: Any) -> _engine.Recipe:
        # It shares the workers of plain functions, as instances are commonly made for one query.
        _, dtype, state = self._decorated
        call = Call(self.name, self._build, dtype, state=state, **arguments)
        return Owner().define(call, "aggregate")

    def __call__(self, *args: Any, **kwargs: Any) -> Expression:
        result = applied(self._define, args, kwargs)
        if result is None:
            raise ValueError(f"the aggregate {self.name} needs at least one Expression argument")
        return result


class Steps:
    """Takes columns through the methods of a user's instance. Go's pyworker has their layouts."""

    def __init__(self, call: Call, instance: Any) -> None:
        assert call.state
        self._call, self._instance, self._state = call, instance, call.state
        self._is_plain = list(call.state.fields) == [_ONLY]

    def aggregate(self, columns: list[Series]) -> pa.Array | pa.ChunkedArray:
        """Return a state for each group of rows."""
        groups = _by_group(columns[0], columns[1:])
        return self._states([self._aggregate(group) for group in groups])

    def combine(self, columns: list[Series]) -> pa.Array | pa.ChunkedArray:
        """Return a state for each group of states."""
        arrays = zip(columns[1].to_arrow().flatten(), self._state.fields.items(), strict=True)
        fields = [Series(array, name, dtype) for array, (name, dtype) in arrays]
        combined = []
        for group in _by_group(columns[0], fields):
            combined.append(self._instance.combine(self._shown({s.name(): s for s in group})))
        return self._states(combined)

    def finalize(self, columns: list[Series]) -> pa.Array | pa.ChunkedArray:
        """Return the result for each state. One that is NULL has seen no rows."""
        results = []
        for state in columns[0]:
            if state is None:
                empty = self._states([self._aggregate([column[:0] for column in columns[1:]])])
                (state,) = _values.to_pylist(empty, self._state)
            results.append(self._instance.finalize(self._shown(state)))
        return _values.column(results, self._call.dtype)

    def _aggregate(self, columns: list[Series]) -> Any:
        named = zip(columns, self._call.names(len(columns)), strict=True)
        arguments = [[column.rename(name)] for column, name in named]
        fn: Callable[..., Any]
        fn, rows = self._call.bind(self._instance.aggregate, arguments, 1)
        return fn(*next(rows))

    def _shown(self, state: dict[str, Any]) -> Any:
        return state[_ONLY] if self._is_plain else state

    def _states(self, states: list[Any]) -> pa.Array | pa.ChunkedArray:
        if self._is_plain:
            return _values.column([{_ONLY: state} for state in states], self._state)
        fields = list(self._state.fields)
        return _values.column([{name: s[name] for name in fields} for s in states], self._state)


def _by_group(groups: Series, columns: list[Series]) -> Iterator[list[Series]]:
    """Yield the rows of each group, in the order of their numbers."""
    import pyarrow.compute as pc

    order = pc.sort_indices(groups.to_arrow())
    ends = pc.run_end_encode(groups.to_arrow().take(order)).run_ends.to_pylist()
    columns = [column._with(column.to_arrow().take(order)) for column in columns]
    for start, end in zip([0, *ends], ends, strict=False):
        yield [column.slice(start, end) for column in columns]
