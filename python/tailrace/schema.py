"""The names and types of a table's columns."""

from __future__ import annotations

import functools
import html
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from tailrace import _plain, _wire
from tailrace._lazy import pa
from tailrace.datatype import DataType


@dataclass(frozen=True, repr=False)
class Field:
    """A column's name and type."""

    name: str
    dtype: DataType
    _metadata: dict[str, str] = field(default_factory=dict, compare=False)

    @staticmethod
    def create(name: str, dtype: DataType, metadata: dict[str, str] | None = None) -> Field:
        """Make a field. Its metadata stays in Python."""
        return Field(name, dtype, dict(metadata or {}))

    def __repr__(self) -> str:
        return f"Field(name={self.name}, dtype={self.dtype})"


@functools.lru_cache(1024)
def _type_of(text: str) -> DataType:
    if text in _plain.READERS:
        return getattr(DataType, text.lower())  # type: ignore[no-any-return]
    return Schema.from_pyarrow_schema(_wire.from_text(text).schema)[""].dtype


def _by_name(names: list[str], values: list[Any]) -> dict[str, Any]:
    unique = dict(zip(names, values, strict=True))
    if len(unique) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"two columns are named {repeated!r}: give one an alias")
    return unique


class Schema:
    """The columns of a table, in order. No two have the same name."""

    def __init__(self, fields: Iterable[Field]) -> None:
        fields = list(fields)
        self._fields = _by_name([each.name for each in fields], fields)
        self._names: dict[str, Any] = self._fields

    @classmethod
    def _from_header(cls, header: dict[str, Any]) -> Schema:
        """Make a schema that the engine sent. Its types are read only if they are asked for."""
        return cls._from_texts(_by_name(header["names"], header["types"]))

    @classmethod
    def _from_texts(cls, texts: dict[str, str]) -> Schema:
        schema = cls.__new__(cls)
        schema._names = schema._texts = texts
        return schema

    @functools.cached_property
    def _texts(self) -> dict[str, str]:
        """Each column's type, as it goes inside a header."""
        return {each.name: each.dtype._to_text() for each in self}

    @functools.cached_property
    def _fields(self) -> dict[str, Field]:
        return {name: Field(name, _type_of(text)) for name, text in self._texts.items()}

    @classmethod
    def from_pyarrow_schema(cls, pa_schema: pa.Schema) -> Schema:
        """Make a schema of Arrow's."""
        from tailrace import _arrow_types

        return cls(Field(each.name, _arrow_types.from_field(each, True)) for each in pa_schema)

    @classmethod
    def from_field_name_and_types(cls, fields: list[tuple[str, DataType]]) -> Schema:
        """Make a schema of pairs of a name and a type."""
        return cls(Field(name, dtype) for name, dtype in fields)

    @classmethod
    def from_pydict(cls, fields: dict[str, DataType]) -> Schema:
        """Make a schema of a type for each name."""
        return cls.from_field_name_and_types(list(fields.items()))

    @classmethod
    def from_parquet(cls, path: str, io_config: Any = None) -> Schema:
        """Read the schema of Parquet files."""
        import tailrace

        return tailrace.read_parquet(path, io_config=io_config).schema()

    @classmethod
    def from_csv(cls, path: str, io_config: Any = None) -> Schema:
        """Infer the schema of CSV files."""
        import tailrace

        return tailrace.read_csv(path, io_config=io_config).schema()

    @classmethod
    def from_json(cls, path: str, io_config: Any = None) -> Schema:
        """Infer the schema of JSON files."""
        import tailrace

        return tailrace.read_json(path, io_config=io_config).schema()

    def to_pyarrow_schema(self) -> pa.Schema:
        """Return the schema that Arrow tables of these columns have."""
        return pa.schema([(each.name, each.dtype._arrow) for each in self])

    def _to_header(self) -> dict[str, list[str]]:
        return {"names": list(self._texts), "types": list(self._texts.values())}

    def column_names(self) -> list[str]:
        """Return the names, in order."""
        return list(self._names)

    def to_name_set(self) -> set[str]:
        """Return the names."""
        return set(self._names)

    def apply_hints(self, hints: Schema) -> Schema:
        """Return the schema with the types of hints for the columns that it names."""
        return Schema(hints._fields.get(each.name, each) for each in self)

    def union(self, other: Schema) -> Schema:
        """Return these columns and then the other's, which must have other names."""
        return Schema([*self, *other])

    def _known(self, name: str) -> str:
        if name not in self._names:
            raise ValueError(f"there is no column {name!r} among {self.column_names()}")
        return name

    def __getitem__(self, key: str) -> Field:
        return self._fields[self._known(key)]

    def __len__(self) -> int:
        return len(self._names)

    def __iter__(self) -> Iterator[Field]:
        return iter(self._fields.values())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Schema) and list(self) == list(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return self.display_with_metadata()

    def display_with_metadata(self, include_metadata: bool = False) -> str:
        """Describe the columns, a line for each."""
        width = max(map(len, self._fields), default=0)
        return "\n".join(
            f"{each.name:{width}}  {each.dtype}"
            + (f"  {each._metadata}" if include_metadata and each._metadata else "")
            for each in self
        )

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><td>{html.escape(each.name)}</td><td>{html.escape(str(each.dtype))}</td></tr>"
            for each in self
        )
        return f'<table class="dataframe"><tr><th>Column</th><th>Type</th></tr>{rows}</table>'
