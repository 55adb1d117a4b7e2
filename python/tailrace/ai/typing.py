"""What a provider says of a model."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

from tailrace.datatype import DataType

if TYPE_CHECKING:
    from tailrace.udf._func import Path, Policy

T = TypeVar("T")

Embedding: TypeAlias = Any  # A NumPy array of one dimension, or a list of numbers.
Image: TypeAlias = Any
Label: TypeAlias = str
Options: TypeAlias = dict[str, Any]


@dataclass
class EmbeddingDimensions:
    """How many numbers an embedding has, and their type."""

    size: int
    dtype: DataType

    def as_dtype(self) -> DataType:
        """Return the type of a column of such embeddings."""
        return DataType.embedding(self.dtype, self.size)


@dataclass
class UDFOptions:
    """How a model's workers run. The meanings are those of `tailrace.cls`."""

    concurrency: int | None = None
    num_gpus: float | None = None
    max_retries: int = 3
    on_error: Policy | None = None
    batch_size: int | None = None
    rejects: Path | None = None


UDF_OPTIONS = frozenset(field.name for field in dataclasses.fields(UDFOptions))


class Descriptor(ABC, Generic[T]):
    """A model that is not loaded yet. It is pickled, and each worker instantiates it."""

    @abstractmethod
    def get_provider(self) -> str:
        """Return the provider's name."""

    @abstractmethod
    def get_model(self) -> str:
        """Return the model's name."""

    @abstractmethod
    def get_options(self) -> Options:
        """Return the options that it was made with."""

    @abstractmethod
    def instantiate(self) -> T:
        """Load the model."""

    def get_udf_options(self) -> UDFOptions:
        """Return those of the options that are about its workers."""
        return UDFOptions(**{k: v for k, v in self.get_options().items() if k in UDF_OPTIONS})
