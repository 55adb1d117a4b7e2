"""Rows for PyTorch. Each class can be sent to a DataLoader's workers, forked or spawned."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from tailrace import _engine
from tailrace._results import Results
from tailrace.series import Series


class MapDataset(torch.utils.data.Dataset):  # type: ignore[misc]
    """Rows in Python's memory, each a dict."""

    def __init__(self, columns: dict[str, list[Any]], length: int) -> None:
        self._columns = columns
        self._length = length

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: int) -> dict[str, Any]:
        return {name: values[index] for name, values in self._columns.items()}


class IterableDataset(torch.utils.data.IterableDataset):  # type: ignore[misc]
    """The rows of a plan that runs for each pass, each a dict."""

    def __init__(self, rows: Results) -> None:
        self._rows = rows

    def __iter__(self) -> Iterator[dict[str, Any]]:
        worker = torch.utils.data.get_worker_info()
        if worker and worker.dataset is self and worker.id == 1:
            _engine.warn(
                f"each of the {worker.num_workers} workers yields every row: the engine already"
                " uses all CPUs, so set num_workers to 0 or 1"
            )
        return iter(self._rows)


class Loader:
    """The batches of a plan that runs for each pass, each a dict of columns."""

    def __init__(self, batched: Results, pin_memory: bool, pin_memory_device: str) -> None:
        self._batched = batched
        self._pin = pin_memory and torch.cuda.is_available()
        self._device = [pin_memory_device] if pin_memory_device else []

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self._batched.iter_partitions():
            yield {column.name(): self._pinned(_collated(column)) for column in batch.columns()}

    def _pinned(self, values: Any) -> Any:
        pin = self._pin and isinstance(values, torch.Tensor)
        return values.pin_memory(*self._device) if pin else values


def _collated(column: Series) -> Any:
    """Return numbers and arrays as one tensor, with a row for each, and other values as a list."""
    array = column.to_arrow()
    if not array.null_count and (
        pa.types.is_integer(array.type) or pa.types.is_floating(array.type)
    ):
        # The types are those that PyTorch gives to Python's numbers.
        dtype = torch.int64 if pa.types.is_integer(array.type) else torch.get_default_dtype()
        if array.type != pa.uint64():
            return torch.tensor(array.to_numpy(), dtype=dtype)
    values = column.to_pylist()
    sample = next((value for value in values if value is not None), None)
    if not isinstance(sample, int | float | np.ndarray | np.number | torch.Tensor):
        return values
    if array.null_count:
        raise ValueError(
            f"the column {column.name()!r} has a NULL, which a tensor cannot hold:"
            " use fill_null or drop_null"
        )
    if isinstance(sample, torch.Tensor):
        return torch.stack(values)
    return torch.tensor(values) if np.isscalar(sample) else torch.from_numpy(np.stack(values))
