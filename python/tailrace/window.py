"""Windows: the rows that a function sees from each row."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from typing import Any

from tailrace.expression import Expression, to_column, to_value

_Columns = Expression | str | Iterable[Expression | str]


@dataclasses.dataclass(frozen=True)
class _Place:
    name: str


class Window:
    """Partitions, an order within them and a frame around each row, for `Expression.over`.

    Each method returns a new window. Without a frame, an aggregate sees the whole partition.
    """

    unbounded_preceding = _Place("unbounded_preceding")
    unbounded_following = _Place("unbounded_following")
    current_row = _Place("current_row")

    def __init__(self) -> None:
        self._fields: dict[str, Any] = {}

    def _with(self, **fields: Any) -> Window:
        window = Window()
        window._fields = self._fields | fields
        return window

    def partition_by(self, *cols: _Columns) -> Window:
        """Put rows with equal values in one partition."""
        if not (keys := _keys(cols)):
            raise ValueError("partition_by needs at least one column")
        return self._with(partition=[key._node for key in keys])

    def order_by(
        self,
        *cols: _Columns,
        desc: bool | list[bool] = False,
        nulls_first: bool | list[bool] | None = None,
    ) -> Window:
        """Order the rows of each partition. NULL is the greatest, unless nulls_first is given."""
        keys = _keys(cols)
        descending = _flags("desc", desc, len(keys))
        first = _flags("nulls_first", desc if nulls_first is None else nulls_first, len(keys))
        order = zip(keys, descending, first, strict=True)
        return self._with(
            order=[{"expr": k._node, "desc": d, "nullsFirst": n} for k, d, n in order]
        )

    def rows_between(self, start: int | _Place, end: int | _Place, min_periods: int = 1) -> Window:
        """See the rows between two distances from each row, where earlier rows are negative.

        The result is NULL where that is fewer than min_periods rows.
        """
        return self._framed(start, end, minPeriods=min_periods)

    def range_between(self, start: Any, end: Any, min_periods: int = 1) -> Window:
        """See the rows whose one sort key differs from this row's by start to end.

        The result is NULL where that is fewer than min_periods rows.
        """
        return self._framed(start, end, minPeriods=min_periods, range=True)

    def _framed(self, start: object, end: object, **rest: object) -> Window:
        return self._with(frame={"start": _end(start), "end": _end(end), **rest})


def _keys(cols: Iterable[_Columns]) -> list[Expression]:
    groups = ([each] if isinstance(each, Expression | str) else each for each in cols)
    return [to_column(key) for group in groups for key in group]


def _flags(name: str, flags: bool | list[bool], count: int) -> list[bool]:
    if isinstance(flags, bool):
        return [flags] * count
    if len(flags) != count:
        raise ValueError(f"{name} needs a value for each of {count} columns, but has {len(flags)}")
    return flags


def _end(distance: object) -> dict[str, Any]:
    if isinstance(distance, _Place):
        return {"place": distance.name}
    constant = to_value(distance)
    if not constant.is_literal():
        raise ValueError(f"the end of a frame must be a constant, not {constant}")
    return {"offset": constant._node.fields["value"]}
