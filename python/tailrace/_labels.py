"""Tailrace's extension types as Arrow has them. Go's package types has their layouts."""

import functools
import json
from typing import Any

import pyarrow as pa

PYTHON = "tailrace.python"
EMBEDDING = "tailrace.embedding"
TENSOR = "tailrace.tensor"
SPARSE_TENSOR = "tailrace.sparse_tensor"
SPARSE_VECTOR = "tailrace.sparse_vector"
IMAGE = "tailrace.image"
FILE = "tailrace.file"
UUID = "arrow.uuid"

OURS = (PYTHON, EMBEDDING, TENSOR, SPARSE_TENSOR, SPARSE_VECTOR, IMAGE, FILE)


def labelled(name: str, storage: pa.DataType, metadata: bytes = b"") -> pa.DataType:
    """Return the extension type of that name."""
    return _class_of(name)(storage, metadata)


def ours(name: str, storage: pa.DataType, **metadata: Any) -> pa.DataType:
    """Return one of our types. Its metadata is spelled as Go spells it, as types compare by it."""
    given = {key: value for key, value in metadata.items() if value is not None}
    text = json.dumps(given, separators=(",", ":")) if metadata else ""
    return labelled(name, storage, text.encode())


@functools.cache
def _class_of(name: str) -> Any:
    """Arrow rebuilds a type through its class, so each name needs one."""

    class Label(pa.ExtensionType):  # type: ignore[misc]
        def __init__(self, storage: pa.DataType, metadata: bytes) -> None:
            self.metadata = metadata
            super().__init__(storage, name)

        def __arrow_ext_serialize__(self) -> bytes:
            return self.metadata

        @classmethod
        def __arrow_ext_deserialize__(cls, storage: pa.DataType, metadata: bytes) -> "Label":
            return cls(storage, metadata)

        def __reduce__(self) -> tuple[Any, ...]:
            return labelled, (name, self.storage_type, self.metadata)

    return Label


for _name in OURS:
    pa.register_extension_type(labelled(_name, pa.null()))
