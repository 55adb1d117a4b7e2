"""DataFrames of data that is in Python's memory. The engine takes a copy, which it can spill."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tailrace import _infer, _rows, _values
from tailrace._lazy import pa
from tailrace.dataframe import DataFrame
from tailrace.schema import Schema
from tailrace.series import Series


def from_pydict(data: Mapping[str, Any]) -> DataFrame:
    """Make a DataFrame of columns by name: lists, or arrays or Series of Arrow, NumPy or pandas."""
    return from_arrow(_table(data))


def from_pylist(data: list[dict[str, Any]]) -> DataFrame:
    """Make a DataFrame of a dict for each row. A key that a row lacks is NULL there."""
    rows = list(data)
    for row in rows:
        if not isinstance(row, dict):
            raise ValueError(f"each row must be a dict, but one is {type(row).__name__}")
    names = dict.fromkeys(itertools.chain.from_iterable(rows))
    return from_pydict({name: [row.get(name) for row in rows] for name in names})


def from_arrow(data: Any) -> DataFrame:
    """Make a DataFrame of an Arrow table, of several with the same columns, or of an Arrow stream.

    A stream is anything with `__arrow_c_stream__`, such as Polars and DuckDB have.
    It is read one batch at a time.
    """
    readers = map(_reader, [data] if hasattr(data, "__arrow_c_stream__") else data)
    first = next(readers, None)
    if first is None:
        raise ValueError("from_arrow needs at least one table, to know the columns")
    batches = _agreeing(itertools.chain([first], readers), Schema.from_pyarrow_schema(first.schema))
    return DataFrame(_rows.upload(first.schema, batches).node())


def from_pandas(data: Any) -> DataFrame:
    """Make a DataFrame of one of pandas, or of a list of them with the same columns."""
    return from_arrow([_of_pandas(frame) for frame in (data if isinstance(data, list) else [data])])


def _reader(data: Any) -> pa.RecordBatchReader:
    if isinstance(data, pa.RecordBatchReader):
        return data
    if isinstance(data, pa.Table | pa.RecordBatch):
        batches = data.to_batches() if isinstance(data, pa.Table) else [data]
        return pa.RecordBatchReader.from_batches(data.schema, batches)
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(f"expected an Arrow table or stream, but got {type(data).__name__}")
    return pa.RecordBatchReader.from_stream(data)


def _agreeing(readers: Iterable[pa.RecordBatchReader], first: Schema) -> Iterator[pa.RecordBatch]:
    for place, reader in enumerate(readers):
        if (schema := Schema.from_pyarrow_schema(reader.schema)) != first:
            raise ValueError(
                f"the tables must have the same columns, but the first has\n{first}\n"
                f"and the one at index {place} has\n{schema}"
            )
        yield from reader


def _of_pandas(frame: Any) -> pa.Table:
    if not _infer.is_a(type(frame), "pandas.DataFrame"):
        raise TypeError(f"expected a DataFrame of pandas, but got {type(frame).__name__}")
    try:
        return pa.Table.from_pandas(frame)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # A column has objects that Arrow cannot hold.
        return _table({str(name): column for name, column in frame.items()})


def _table(data: Mapping[str, Any]) -> pa.Table:
    if not isinstance(data, Mapping):
        raise TypeError(f"expected a dict of columns, but got {type(data).__name__}")
    return _values.table({name: _column(name, values) for name, values in data.items()})


def _column(name: str, values: Any) -> pa.Array | pa.ChunkedArray:
    if not isinstance(name, str):
        raise TypeError(f"a column's name must be text, but one is {name!r}")
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, list | tuple | range):
        values = Series.from_pylist(values if isinstance(values, list) else list(values))
    elif _infer.is_a(type(values), "numpy.ndarray"):
        values = Series.from_numpy(values)
    elif _infer.is_a(type(values), "pandas.Series"):
        values = Series.from_pandas(values)
    if isinstance(values, Series):
        return values._array
    if hasattr(values, "__arrow_c_stream__"):
        return pa.chunked_array(values)
    raise ValueError(f"the column {name!r} must be a list or an array, not {type(values).__name__}")
