"""Some rows in Python's memory."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, Any

from tailrace import _values
from tailrace._lazy import pa
from tailrace.schema import Schema
from tailrace.series import Series

if TYPE_CHECKING:
    import pandas as pd


class Partition:
    """A part of a DataFrame's rows, as `iter_partitions` yields them."""

    def __init__(self, rows: pa.Table, schema: Schema) -> None:
        self._rows = rows
        self._schema = schema

    def __len__(self) -> int:
        return int(self._rows.num_rows)

    def __repr__(self) -> str:
        return f"Partition({len(self)} rows of {self.column_names()})"

    def schema(self) -> Schema:
        """Return the names and types of the columns."""
        return self._schema

    def column_names(self) -> list[str]:
        """Return the names of the columns."""
        return self._schema.column_names()

    def get_column_by_name(self, name: str) -> Series:
        """Return one column."""
        dtype = self._schema[name].dtype
        return Series(self._rows[name], name, dtype)

    def get_column(self, idx: int) -> Series:
        """Return the column at a position."""
        return self.get_column_by_name(self.column_names()[idx])

    def columns(self) -> list[Series]:
        """Return all the columns."""
        return [self.get_column_by_name(name) for name in self.column_names()]

    def size_bytes(self) -> int:
        """Return how much memory the rows take."""
        return int(self._rows.nbytes)

    def slice(self, start: int, end: int) -> Partition:
        """Return the rows from start up to end."""
        return Partition(self._rows[start : min(end, len(self))], self._schema)

    def head(self, num: int) -> Partition:
        """Return the first rows."""
        return self.slice(0, num)

    def to_arrow(self, concat_record_batches: bool = False) -> pa.Table:
        """Return the rows as an Arrow table, if asked for in as few batches as Arrow allows."""
        in_pieces = self._rows.num_columns and self._rows.column(0).num_chunks > 1
        return self._rows.combine_chunks() if concat_record_batches and in_pieces else self._rows

    def to_pydict(self, maps_as_pydicts: _values.MapsAsDicts = None) -> dict[str, list[Any]]:
        """Return a list of values for each column."""
        return {column.name(): column.to_pylist(maps_as_pydicts) for column in self.columns()}

    def to_pylist(self, maps_as_pydicts: _values.MapsAsDicts = None) -> list[dict[str, Any]]:
        """Return a dict for each row."""
        columns = self.to_pydict(maps_as_pydicts)
        rows = zip(*columns.values(), strict=True) if columns else itertools.repeat((), len(self))
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def to_pandas(self, *, coerce_temporal_nanoseconds: bool = False) -> pd.DataFrame:
        """Return the rows as a DataFrame of pandas. Objects and tensors are as in `to_pydict`."""
        import pandas as pd

        rows, objects = self._rows, {}
        for place, field in enumerate(self._schema):
            if field.dtype.is_embedding():
                rows = rows.set_column(
                    place, field.name, rows[place].cast(field.dtype._arrow.storage_type)
                )
            elif _has_label(field.dtype._arrow):
                objects[field.name] = _values.to_pylist(rows[place], field.dtype)
                rows = rows.set_column(place, field.name, pa.nulls(len(rows)))
        frame = rows.to_pandas(coerce_temporal_nanoseconds=coerce_temporal_nanoseconds)
        for name, values in objects.items():
            frame[name] = pd.Series(values, dtype=object)
        return frame


def _has_label(arrow: pa.DataType) -> bool:
    if isinstance(arrow, pa.BaseExtensionType):
        return True
    return any(_has_label(arrow.field(i).type) for i in range(arrow.num_fields))
