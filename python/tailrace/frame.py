"""Frames: tables with row numbers."""

from __future__ import annotations

import itertools
import operator
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from tailrace import _engine, _infer, _rows, convert
from tailrace._checks import at_least, one_of
from tailrace._lazy import pa
from tailrace.dataframe import DataFrame
from tailrace.schema import Field, Schema

if TYPE_CHECKING:
    from tailrace.matrix import Matrix

Path = str | os.PathLike[str]
Mode = Literal["error", "overwrite"]
Rows = int | slice
Columns = int | slice | str | Sequence[int | str]

_ALL = slice(None)
_FILL_ROWS = 1 << 16


class Frame:
    """An immutable table with row numbers. `DataFrame.to_frame` makes one.

    It only refers to its rows, so it may be larger than memory, and indexing, assigning and
    binding copy none. Positions count from 0, or from the end if negative. A slice leaves out its
    end, and one that is out of range is an error.
    """

    def __init__(self, rows: _rows.Rows) -> None:
        if not isinstance(rows, _rows.Rows):
            raise ValueError("make a Frame with DataFrame.to_frame, read_systemds or from_spark")
        self._rows = rows

    @staticmethod
    def _from(call: str, /, **args: Any) -> Frame:
        return Frame(_rows.Rows(_engine.call(call, **args)))

    @staticmethod
    def _of(table: Frame | DataFrame) -> Frame:
        if isinstance(table, Frame):
            return table
        if not _is_table(table):
            raise TypeError(f"expected a Frame or a table, but got {type(table).__name__}")
        return Frame._from("frame", plan=_table(table)._node.plan())

    def _derive(self, how: str, *others: Frame | DataFrame, **args: Any) -> Frame:
        frames = [self._rows, *(Frame._of(other)._rows for other in others)]
        return Frame._from(f"frame_{how}", frames=frames, **args)

    def __reduce__(self) -> tuple[Any, ...]:
        return Frame._of, (self.to_dataframe(),)

    def __repr__(self) -> str:
        columns = ", ".join(
            f"{field.name}: {field.dtype}" for field in itertools.islice(self.schema(), 8)
        )
        more = ", ..." * (self.shape[1] > 8)
        return f"Frame({len(self)} x {self.shape[1]}; {columns}{more})"

    def __len__(self) -> int:
        return self._rows.count

    def __contains__(self, name: str) -> bool:
        return name in self.column_names

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.to_matrix().__array__(dtype, copy)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return len(self), len(self.column_names)

    @property
    def column_names(self) -> list[str]:
        """The names of the columns."""
        return self.schema().column_names()

    def schema(self) -> Schema:
        """Return the names and types of the columns."""
        return self._rows.schema

    def __getitem__(self, key: Rows | Columns | tuple[Rows, Columns]) -> Frame:
        """Return `frame[rows]`, `frame[rows, columns]` or `frame[names]`, always as a frame."""
        rows: Any
        columns: Any
        if isinstance(key, tuple):
            if len(key) != 2:
                raise IndexError(f"a frame has rows and columns, but got {len(key)} indices")
            rows, columns = key
        else:
            names = [key] if isinstance(key, str) else key
            by_name = isinstance(names, list) and all(isinstance(name, str) for name in names)
            rows, columns = (_ALL, key) if by_name else (key, _ALL)
        top, bottom = _bounds(rows, len(self), "row")
        places = self._places(columns)
        if isinstance(places, range):
            return self._derive(
                "slice", top=top, bottom=bottom, left=places.start, right=places.stop
            )
        names = self.column_names
        return self._derive("select", names=[names[place] for place in places])[top:bottom]

    def _places(self, columns: Columns) -> range | list[int]:
        names = self.column_names
        if isinstance(columns, str):
            if columns not in names:
                raise KeyError(f"the frame has no column {columns!r}: its columns are {names[:20]}")
            columns = names.index(columns)
        if isinstance(columns, Sequence):
            return [place for column in columns for place in self._places(column)]
        return range(*_bounds(columns, len(names), "column"))

    def assign(self, values: Any, *, rows: Rows = _ALL, columns: Columns = _ALL) -> Frame:
        """Return the frame with values in place of a range, whose columns must be neighbours.

        The values are a table of the range's shape, or one value for every cell. They are cast to
        the frame's types, and one that cannot be is an error.
        """
        top, bottom = _bounds(rows, len(self), "row")
        places = list(self._places(columns))
        if not places or places != list(range(places[0], places[0] + len(places))):
            raise ValueError(f"the columns must be neighbours, in order, but are at {places}")
        left, right = places[0], places[-1] + 1
        if not _is_table(values):
            values = _filled(values, bottom - top, list(self.schema())[left:right])
        return self._derive("assign", values, top=top, bottom=bottom, left=left, right=right)

    def rename(self, names: Sequence[str]) -> Frame:
        """Return the frame with a new name for each column."""
        return self._derive("rename", names=[names] if isinstance(names, str) else list(names))

    def rbind(self, *others: Frame | DataFrame) -> Frame:
        """Return these rows and then the others'. Columns match by position, and types widen."""
        return self._derive("rbind", *others)

    def cbind(self, *others: Frame | DataFrame) -> Frame:
        """Return these columns and then the others', which need as many rows, and other names."""
        return self._derive("cbind", *others)

    def to_dataframe(self) -> DataFrame:
        """Return the plan that reads the rows in order."""
        return DataFrame(self._rows.node())

    def to_pydict(self) -> dict[str, list[Any]]:
        """Return a list of values for each column."""
        return self.to_dataframe().to_pydict()

    def to_arrow(self) -> pa.Table:
        """Return the rows as an Arrow table."""
        return self.to_dataframe().to_arrow()

    def to_matrix(self, *, block_size: int = 1000) -> Matrix:
        """Return the numbers, with vectors expanded and NaN for NULL."""
        from tailrace.matrix import Matrix

        return Matrix._of(self.to_dataframe(), block_size)

    def write_systemds(
        self,
        path: Path,
        *,
        format: Literal["binary", "csv", "text"] | None = None,
        write_mode: Mode = "error",
    ) -> None:
        """Write one file and its .mtd sidecar. Without a format or an extension it is binary."""
        _engine.call("frame_write", held=self._rows, to=_target(path, write_mode, format=format))

    def write_spark(
        self,
        path: Path,
        *,
        index: bool = False,
        part_size: int = 128 << 20,
        write_mode: Mode = "error",
    ) -> dict[str, Any]:
        """Write a directory of Parquet parts for a Spark job, and return their manifest.

        With index, SystemDS's column __INDEX comes first. Each part gets about part_size bytes.
        """
        part_size = at_least(1, "part_size", part_size)
        to = _target(path, write_mode, index=bool(index), partSize=part_size)
        return dict(_engine.call("spark_write", held=self._rows, to=to))

    def to_spark(
        self,
        spark: Any,
        path: Path | None = None,
        *,
        index: bool = False,
        part_size: int = 128 << 20,
        write_mode: Mode = "error",
    ) -> Any:
        """Return a DataFrame of the Spark session with the rows in order.

        They go through `write_spark` to a path that Spark's executors can read. With a local
        master the default is a temporary directory, which lasts until Python exits.
        """
        from tailrace.spark import _staging, _union

        path = _staging(spark, kept=True) if path is None else path
        manifest = self.write_spark(path, index=index, part_size=part_size, write_mode=write_mode)
        return _union(spark, path, manifest)


def read_systemds(path: Path) -> Frame:
    """Read a frame in one of SystemDS's formats. A matrix gives the columns C1, C2 and so on."""
    return Frame._from("frame_read", path=os.fspath(path))


def bytes_exchanged() -> int:
    """Return how many bytes the engine has moved between partitions since it started."""
    return int(_engine.call("bytes_exchanged"))


def _target(path: Path, write_mode: str, **more: Any) -> dict[str, Any]:
    one_of("write_mode", write_mode, "error", "overwrite")
    return {"path": os.fspath(path), "mode": write_mode, **more}


def _bounds(key: Any, size: int, what: str) -> tuple[int, int]:
    def place(position: Any) -> int:
        if isinstance(position, bool) or not hasattr(position, "__index__"):
            raise TypeError(f"a {what}'s position must be an integer, but is {position!r}")
        number = operator.index(position)
        return number + size if number < 0 else number

    if not isinstance(key, slice):
        start, stop, asked = place(key), place(key) + 1, f"{what} {key} is"
    elif key.step in (None, 1):
        ends = ":".join("" if end is None else str(end) for end in (key.start, key.stop))
        start, stop = place(key.start or 0), size if key.stop is None else place(key.stop)
        asked = f"{what}s {ends} are"
    else:
        raise ValueError(f"a range of {what}s cannot have a step")
    if not 0 <= start <= stop <= size:
        raise IndexError(f"{asked} out of range: the frame has {what}s 0:{size}")
    return start, stop


def _is_table(data: Any) -> bool:
    return isinstance(data, Frame | DataFrame) or (
        hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns")
    )


def _table(data: Any) -> DataFrame:
    if isinstance(data, DataFrame):
        return data
    if isinstance(data, Frame):
        return data.to_dataframe()
    if isinstance(data, Mapping):
        return convert.from_pydict(dict(data))
    if _infer.is_a(type(data), "pandas.DataFrame"):
        return convert.from_pandas(data.reset_index(drop=True))  # An index is no column.
    return convert.from_arrow(data)


def _filled(value: Any, rows: int, fields: list[Field]) -> DataFrame:
    one = convert.from_pydict({"value": [value]})
    for field in fields:  # A cast to text would take anything.
        if _is_compound(one.schema()["value"]) and not _is_compound(field):
            raise TypeError(
                f"a {type(value).__name__} is not one value for column {field.name!r} of type "
                f"{field.dtype}: to give each cell its own, pass a table, such as from_pydict's"
            )
    cell = one.to_arrow().column(0).chunk(0)
    column = cell.take(pa.repeat(0, min(rows, _FILL_ROWS)))
    batch = pa.record_batch({str(place): column for place in range(len(fields))})
    batches = (batch.slice(0, rows - done) for done in range(0, rows, _FILL_ROWS))
    return DataFrame(_rows.upload(batch.schema, batches).node())


def _is_compound(field: Field) -> bool:
    if field.dtype.is_python():
        return True
    stored = field.dtype.to_arrow_dtype()
    return bool(pa.types.is_nested(getattr(stored, "storage_type", stored)))
