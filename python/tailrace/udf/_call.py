"""A call of a user's function as it is sent to workers, and the binding of its arguments."""

from __future__ import annotations

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tailrace.datatype import DataType


@dataclass(frozen=True)
class Column:
    """Stands for an argument that the engine computes."""

    place: int
    name: str


@dataclass(frozen=True)
class Call:
    """A function, its arguments and what to do with its results."""

    name: str
    target: Callable[..., Any] | str  # A string names a method of the owner's instance.
    dtype: DataType
    args: tuple[Any, ...] | None = None  # None is whatever SQL passes.
    kwargs: dict[str, Any] = dataclasses.field(default_factory=dict)
    is_async: bool = False
    is_generator: bool = False
    retries: int = 0
    on_error: str = "raise"
    rejects: str = ""
    state: DataType | None = None  # Of an aggregate: a struct.

    def names(self, count: int) -> list[str]:
        """Return the names of the columns."""
        if self.args is None:
            return [f"arg{place + 1}" for place in range(count)]
        return [arg.name for arg in (*self.args, *self.kwargs.values()) if isinstance(arg, Column)]

    def bind(
        self, fn: Callable[..., Any], columns: Sequence[Iterable[Any]], count: int
    ) -> tuple[Callable[..., Any], Iterator[tuple[Any, ...]]]:
        """Return a function, and the positional arguments of each of count calls of it."""

        def values(arg: Any) -> Iterable[Any]:
            return columns[arg.place] if isinstance(arg, Column) else itertools.repeat(arg, count)

        if self.is_generator:
            fn = functools.partial(_gather_later if self.is_async else _gather, fn)
        positional = list(columns if self.args is None else map(values, self.args))
        if not self.kwargs:
            return fn, zip(*positional, strict=True) if positional else itertools.repeat((), count)
        keys, first = list(self.kwargs), len(positional)

        def with_keywords(*row: Any) -> Any:
            return fn(*row[:first], **dict(zip(keys, row[first:], strict=True)))

        return with_keywords, zip(*positional, *map(values, self.kwargs.values()), strict=True)


def _gather(fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> list[Any]:
    return list(fn(*args, **kwargs))


async def _gather_later(fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> list[Any]:
    return [item async for item in fn(*args, **kwargs)]
