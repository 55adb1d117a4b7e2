"""Destinations of users' own, for `DataFrame.write_sink`."""

import abc
import dataclasses
from collections.abc import Iterator
from typing import Generic, TypeVar

from tailrace.partition import Partition
from tailrace.schema import Schema

WriteResultType = TypeVar("WriteResultType")


@dataclasses.dataclass
class WriteResult(Generic[WriteResultType]):
    """What writing some rows came to."""

    result: WriteResultType
    bytes_written: int
    rows_written: int


class DataSink(abc.ABC, Generic[WriteResultType]):
    """A destination. `start`, `write` and `finalize` are each called once, in that order."""

    def name(self) -> str:
        """Return what errors call it."""
        return type(self).__name__

    @abc.abstractmethod
    def schema(self) -> Schema:
        """Return the columns of what `finalize` returns."""

    def start(self) -> None:
        """Prepare to write."""

    @abc.abstractmethod
    def write(self, micropartitions: Iterator[Partition]) -> Iterator[WriteResult[WriteResultType]]:
        """Write the rows, and yield any number of results."""

    def safe_write(
        self, micropartitions: Iterator[Partition]
    ) -> Iterator[WriteResult[WriteResultType]]:
        """Do as `write` does, and name the sink in a failure."""
        try:
            yield from self.write(micropartitions)
        except Exception as error:
            raise RuntimeError(f"writing to {self.name()} failed: {error!r}") from error

    @abc.abstractmethod
    def finalize(self, write_results: list[WriteResult[WriteResultType]]) -> Partition:
        """Finish, and return a report, such as `MicroPartition.from_pydict` makes."""
