"""What a worker does with the rows of one call. Go's package pyworker names the steps."""

from __future__ import annotations

import itertools
import logging
import random
import reprlib
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from tailrace import _infer, _values
from tailrace.datatype import DataType
from tailrace.errors import RetryAfterError
from tailrace.series import Series
from tailrace.udf._call import Call

if TYPE_CHECKING:
    import asyncio

Row = tuple[Any, ...]

_FIRST_DELAY, _LONGEST_DELAY = 0.1, 60.0  # Seconds before a retry, which double.

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 2000  # A whole URL, and not a whole image.


class RowTask:
    """Calls a function for each row, under its rules for retries and errors."""

    def __init__(self, call: Call, columns: list[Series], rows: int) -> None:
        self.call, self.columns, self.rows = call, columns, rows
        self.bad: list[dict[str, str]] = []

    def arguments(self, fn: Callable[..., Any]) -> tuple[Callable[..., Any], Iterator[Row]]:
        """Return a function, and the arguments of each call of it."""
        return self.call.bind(fn, [column.to_pylist() for column in self.columns], self.rows)

    def run(self, fn: Callable[..., Any]) -> pa.Array | pa.ChunkedArray:
        """Return the results of a function that is not async."""
        fn, rows = self.arguments(fn)
        results: list[Any] = []
        append = results.append
        while True:
            try:
                for row in rows:
                    append(fn(*row))
                break
            except Exception as error:
                failure = error
            append(self._retry(fn, row, len(results), failure))
        return self.assemble(results)

    def _retry(self, fn: Callable[..., Any], row: Row, place: int, failure: Exception) -> Any:
        for attempt in range(self.call.retries):
            time.sleep(_delay(attempt, failure))
            try:
                return fn(*row)
            except Exception as error:
                failure = error
        return self.fail(place, failure)

    async def run_async(
        self, fn: Callable[..., Any], slots: asyncio.Semaphore, most: int
    ) -> pa.Array | pa.ChunkedArray:
        """Return the results of an async function, of which each call takes one of the slots."""
        import asyncio

        fn, rows = self.arguments(fn)
        pending = list(enumerate(rows))[::-1]
        results: list[Any] = [None] * len(pending)

        async def attempts(place: int, row: Row) -> Any:
            for attempt in itertools.count():
                try:
                    return await fn(*row)
                except Exception as error:
                    if attempt == self.call.retries:
                        return self.fail(place, error)
                    delay = _delay(attempt, error)
                await asyncio.sleep(delay)

        async def work() -> None:
            while pending:
                place, row = pending.pop()
                async with slots:
                    results[place] = await attempts(place, row)

        tasks = [asyncio.ensure_future(work()) for _ in range(min(most, len(pending)))]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
        return self.assemble(results)

    def assemble(self, results: list[Any]) -> pa.Array | pa.ChunkedArray:
        """Return the column of what the calls returned."""
        try:
            return _values.column(results, self.call.dtype)
        except Exception:  # Only now is it worth finding which rows are at fault.
            pass
        for place in range(len(results)):
            if self._converted(place, results[place], self._alone) is None:
                results[place] = None
        return _values.column(results, self.call.dtype)

    def _alone(self, value: Any) -> Any:
        return _values.column([value], self.call.dtype)

    def _converted(self, place: int, value: Any, convert: Callable[[Any], Any]) -> Any:
        try:
            return convert(value)
        except Exception as error:
            failure = TypeError(
                f"it returned {reprlib.repr(value)}, which does not fit {self.call.dtype}: {error}"
            )
        return self.fail(place, failure)

    def fail(self, place: int, error: Exception) -> Any:
        """Raise the error of a call, or else note that its rows become NULL and return None."""
        where = self.describe(place)
        if self.call.on_error == "raise":
            error.add_note(f"in the function {self.call.name}, called with {where}")
            raise error
        reason = f"{type(error).__name__}: {error} (called with {where})"
        if self.call.on_error == "log":
            logging.getLogger("tailrace.udf").warning("function %s: %s", self.call.name, reason)
        self.bad += [{"arguments": text, "reason": reason} for text in self.rows_of(place)]
        return None

    def describe(self, place: int) -> str:
        """Say what a call was given."""
        return self._row_text(place)

    def rows_of(self, place: int) -> list[str]:
        """Return the text of each row of a call, for the rejects file."""
        return [self._row_text(place)]

    def _row_text(self, row: int) -> str:
        named = (f"{column.name()}={_brief.repr(column[row])}" for column in self.columns)
        return ", ".join(named) or "no arguments"


class BatchTask(RowTask):
    """Calls a function once, with a Series for each column."""

    def arguments(self, fn: Callable[..., Any]) -> tuple[Callable[..., Any], Iterator[Row]]:
        return self.call.bind(fn, [[column] for column in self.columns], 1)

    def assemble(self, results: list[Any]) -> pa.Array | pa.ChunkedArray:
        array = None if self.bad else self._converted(0, results[0], self._whole_batch)
        return _values.column([None] * self.rows, self.call.dtype) if array is None else array

    def _whole_batch(self, result: Any) -> pa.Array | pa.ChunkedArray:
        array = _to_array(result, self.call.dtype)
        if len(array) == 1 != self.rows:
            return array.take(pa.repeat(0, self.rows))
        if len(array) != self.rows:
            raise ValueError(f"{self.rows} rows need as many values, and not {len(array)}")
        return array

    def describe(self, place: int) -> str:
        return f"a batch of {self.rows} rows, the first being {self._row_text(0)}"

    def rows_of(self, place: int) -> list[str]:
        return [self._row_text(row) if self.call.rejects else "" for row in range(self.rows)]


class GroupTask(RowTask):
    """Calls a batch function for each row of lists, which hold the columns of a group."""

    def arguments(self, fn: Callable[..., Any]) -> tuple[Callable[..., Any], Iterator[Row]]:
        def groups(column: Series) -> list[Series]:
            lists = column.to_arrow()
            return _values.split(lists, Series(lists.flatten(), column.name(), column._dtype.dtype))

        return self.call.bind(fn, [groups(column) for column in self.columns], self.rows)

    def assemble(self, results: list[Any]) -> pa.Array | pa.ChunkedArray:
        dtype = self.call.dtype
        pieces = []
        for place, result in enumerate(results):
            if result is not _FAILED:
                result = self._converted(place, result, lambda value: _to_array(value, dtype))
            array = _values.column([None], dtype) if result is _FAILED else result
            pieces.append(Series(array, "", dtype).to_arrow())
        offsets = pa.array(itertools.accumulate(map(len, pieces), initial=0), pa.int32())
        return pa.ListArray.from_arrays(offsets, pa.concat_arrays(pieces))

    def fail(self, place: int, error: Exception) -> Any:
        super().fail(place, error)
        return _FAILED

    def describe(self, place: int) -> str:
        return f"the group {self._row_text(place)}"


_FAILED = object()  # For a group, None is a wrong result and not the lack of one.

TASKS = {"rows": RowTask, "batches": BatchTask, "groups": GroupTask}


def _delay(attempt: int, error: Exception) -> float:
    if isinstance(error, RetryAfterError):
        return max(0, error.retry_after)
    return min(_FIRST_DELAY * 2.0 ** min(attempt, 20), _LONGEST_DELAY) * random.uniform(0.75, 1.25)


def _to_array(result: Any, dtype: DataType) -> pa.Array | pa.ChunkedArray:
    """Return what a batch function returned as an array of its type."""
    if isinstance(result, list):
        return _values.column(result, dtype)
    if isinstance(result, pa.Array | pa.ChunkedArray):
        result = Series.from_arrow(result)
    elif _infer.is_a(type(result), "numpy.ndarray"):
        if result.ndim > 1:
            return _values.column(list(result), dtype)
        result = Series.from_numpy(result)
    elif _infer.is_a(type(result), "pandas.Series"):
        result = Series.from_pandas(result)
    elif not isinstance(result, Series):
        raise TypeError("expected a Series, a list, or an array of NumPy or Arrow")
    if result._dtype == dtype:
        return result._array
    if result._dtype.is_numeric() and dtype.is_numeric():
        import pyarrow.compute as pc

        truncates = dtype.is_integer() and not result._dtype.is_integer()
        array = pc.trunc(result._array) if truncates else result._array
        return array.cast(dtype._arrow, safe=dtype.is_integer())
    return _values.column(result.to_pylist(), dtype)
