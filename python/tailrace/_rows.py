"""Rows that the engine holds, and their way there and back."""

from __future__ import annotations

import contextlib
from collections.abc import Generator, Iterable, Iterator
from typing import Any

from tailrace import _engine, _values, _wire
from tailrace._lazy import pa
from tailrace._node import Node
from tailrace.schema import Schema
from tailrace.series import Series

# Rows are sent in pieces, so that the engine can spill them as they come.
_PIECE_BYTES = 1 << 20
_PIECE_ROWS = 1 << 17


class Rows(_engine.Handle):
    """A table within the engine's memory limit. Pickling it copies the rows."""

    def __init__(self, held: dict[str, Any]) -> None:
        super().__init__(held["id"])
        self.count: int = held["rows"]
        self.schema = Schema._from_header(held["schema"])

    def node(self) -> Node:
        """Return the step that reads the rows."""
        node = Node("table", held=self)
        node.schema = self.schema
        return node

    def __reduce__(self) -> tuple[Any, ...]:
        schema = self.schema.to_pyarrow_schema()
        return upload, (schema, list(download(self.node(), self.schema)))

    def __deepcopy__(self, _: Any) -> Rows:
        return self


def upload(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Rows:
    """Have the engine hold batches, each of which has the columns of the schema."""
    ours = Schema.from_pyarrow_schema(schema).to_pyarrow_schema()
    pieces = (_wire.encode(piece) for batch in batches for piece in _pieces(batch, ours))
    return Rows(_engine.call("upload", ours.serialize(), pieces))


def _pieces(batch: pa.RecordBatch, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    step = max(1, min(_PIECE_ROWS, batch.num_rows * _PIECE_BYTES // max(1, batch.nbytes)))
    for start in range(0, batch.num_rows, step):
        piece = batch.slice(start, step)
        if piece.num_columns:
            columns = [_compact(piece.column(i), field.type) for i, field in enumerate(schema)]
            piece = pa.RecordBatch.from_arrays(columns, schema.names)
        if piece.num_rows > 1 and piece.nbytes > 4 * _PIECE_BYTES and step < batch.num_rows:
            yield from _pieces(piece, schema)  # The large rows are close together.
        else:
            yield piece


def _compact(array: pa.Array, ours: pa.DataType) -> pa.Array:
    """Return a slice in a layout of our type that is sent without the rest of its array."""
    arrow = array.type
    if arrow == ours or str(arrow).replace("large_", "") == str(ours).replace("large_", ""):
        return array  # The engine takes offsets of either width.
    if pa.types.is_dictionary(arrow):
        entries = array.dictionary
        if pa.types.is_string_view(entries.type) and len(entries) > len(array):
            return pa.array(array.to_pylist(), pa.large_string())
        entries = _compact(entries, ours) if pa.types.is_string_view(entries.type) else entries
        return _compact(entries.take(array.indices), ours)
    if arrow in (pa.string_view(), pa.binary_view()):
        return array.cast(pa.large_string() if arrow == pa.string_view() else pa.large_binary())
    return _values.as_type(Series.from_arrow(array)._array, ours)


def batches_of(table: pa.Table, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """Yield the batches that the engine sent, with exactly the given schema."""
    for batch in table.to_batches():
        if batch.schema.equals(schema, check_metadata=True):
            yield batch
        else:
            columns = [
                _values.as_type(batch.column(i), field.type) for i, field in enumerate(schema)
            ]
            yield pa.RecordBatch.from_arrays(columns, schema=schema)


def download(node: Node, schema: Schema) -> Generator[pa.RecordBatch, None, None]:
    """Run a step, and yield its rows as they come."""
    arrow = schema.to_pyarrow_schema()
    with contextlib.closing(_engine.stream("run", plan=node.plan())) as tables:
        for table in tables:
            yield from batches_of(table, arrow)
