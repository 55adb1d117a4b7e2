"""Where jobs record their progress, so that they can be resumed. See docs/resuming.md."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tailrace.io._config import IOConfig

__all__ = ["CheckpointConfig", "CheckpointStore", "IdempotentCommit", "KeyFilteringSettings"]


@dataclass(frozen=True)
class CheckpointStore:
    """A directory, on a local disk or in S3, for the records of the jobs of one destination."""

    path: str
    io_config: IOConfig | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", os.fspath(self.path))
        if not self.path:
            raise ValueError("a checkpoint needs the path of a directory")

    def _at(self, name: str) -> CheckpointStore:
        return CheckpointStore(f"{self.path.rstrip('/')}/{name}", self.io_config)


@dataclass(frozen=True)
class KeyFilteringSettings:
    """Sizes for Daft's actors. They have no effect, as keys are filtered by a join that spills."""

    num_workers: int | None = None
    cpus_per_worker: float | None = None
    keys_load_batch_size: int | None = None
    max_concurrency_per_worker: int | None = None
    filter_batch_size: int | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not value > 0:
                raise ValueError(f"{name} must be above 0, but is {value}")


@dataclass(frozen=True)
class CheckpointConfig:
    """Has a reader leave out the rows whose key, the column on, an earlier write has dealt with.

    The write of what is made from those rows can be resumed, and adds their keys to the store.
    """

    store: CheckpointStore
    on: str
    settings: KeyFilteringSettings | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.store, CheckpointStore):
            raise TypeError(f"store must be a CheckpointStore, not {type(self.store).__name__}")
        if not isinstance(self.on, str) or not self.on:
            raise ValueError("on must be the name of a column")


@dataclass(frozen=True)
class IdempotentCommit:
    """Names a write, which is resumed until it commits, and after that does nothing."""

    store: CheckpointStore
    idempotence_key: str

    def __post_init__(self) -> None:
        if not self.idempotence_key:
            raise ValueError("idempotence_key must be a non-empty string")
