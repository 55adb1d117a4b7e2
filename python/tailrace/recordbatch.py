"""Rows in Python's memory under Daft's names, for users' own sources and sinks to make."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from tailrace import convert
from tailrace._lazy import pa
from tailrace.partition import Partition
from tailrace.schema import Schema


class MicroPartition(Partition):
    """A `Partition` that can be made of Python's values or Arrow's."""

    @classmethod
    def from_arrow(cls, arrow_table: pa.Table) -> Self:
        """Make one of an Arrow table."""
        return cls(arrow_table, Schema.from_pyarrow_schema(arrow_table.schema))

    from_arrow_table = from_arrow

    @classmethod
    def from_arrow_record_batches(cls, rbs: list[pa.RecordBatch], arrow_schema: pa.Schema) -> Self:
        """Make one of Arrow batches."""
        return cls.from_arrow(pa.Table.from_batches(rbs, arrow_schema))

    @classmethod
    def from_pydict(cls, data: Mapping[str, Any]) -> Self:
        """Make one of the values of each column."""
        return cls.from_arrow(convert._table(data))


RecordBatch = MicroPartition
