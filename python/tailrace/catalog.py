"""Named tables, and catalogs of them. These are in memory; subclasses can be elsewhere."""

from __future__ import annotations

import abc
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from tailrace import _compatibility
from tailrace._checks import one_of
from tailrace._wildcards import Column
from tailrace.convert import from_arrow, from_pydict
from tailrace.dataframe import DataFrame
from tailrace.exceptions import TailraceError
from tailrace.schema import Schema

Properties = dict[str, Any]
Mode = Literal["append", "overwrite"]

_SQL_NAME = r'"(?:[^"]|"")+"|[^\W\d]\w*'


class NotFoundError(TailraceError):
    """There is no table, namespace or catalog of that name."""


class Identifier(Sequence[str]):
    """A name in parts, such as a namespace and a table."""

    def __init__(self, *parts: str) -> None:
        if not parts:
            raise ValueError("an identifier needs at least one part")
        self._parts = parts

    @staticmethod
    def from_str(input: str) -> Identifier:
        """Split a name at its dots."""
        return Identifier(*input.split("."))

    @staticmethod
    def from_sql(input: str, normalize: bool = False) -> Identifier:
        """Read a name whose parts may be quoted. normalize puts the others in lower case."""
        if not re.fullmatch(rf"(?:{_SQL_NAME})(?:\.(?:{_SQL_NAME}))*", input):
            raise ValueError(f"{input!r} is not a name in SQL")
        parts = [
            p.lower() if normalize and p[0] != '"' else p for p in re.findall(_SQL_NAME, input)
        ]
        return Identifier(*(p[1:-1].replace('""', '"') if p[0] == '"' else p for p in parts))

    def drop(self, n: int = 1) -> Identifier:
        """Return the name without its first n parts."""
        return Identifier(*self._parts[max(n, 0) :])

    def __getitem__(self, index: Any) -> Any:
        return self._parts[index]

    def __len__(self) -> int:
        return len(self._parts)

    def __add__(self, suffix: Identifier) -> Identifier:
        return Identifier(*self, *suffix)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Identifier) and self._parts == other._parts

    def __hash__(self) -> int:
        return hash(self._parts)

    def __str__(self) -> str:
        return ".".join(self._parts)

    def __repr__(self) -> str:
        return f"Identifier({str(self)!r})"


Name = Identifier | str


def _identifier(name: Name) -> Identifier:
    return name if isinstance(name, Identifier) else Identifier.from_str(name)


def _like(name: object, pattern: str | None) -> bool:
    """Match a name as SQL's LIKE does. Each run between two % is taken at its first place."""
    runs = [re.escape(run).replace("_", ".") for run in (pattern or "%").split("%")]
    middle = "".join(f"(?>.*?{run})" for run in runs[1:-1])
    whole = runs[0] + (f"{middle}.*{runs[-1]}" if len(runs) > 1 else "")
    return re.fullmatch(whole, str(name), re.DOTALL) is not None


def _frame(source: Schema | DataFrame) -> DataFrame:
    if isinstance(source, Schema):
        return from_arrow(source.to_pyarrow_schema().empty_table())
    if not isinstance(source, DataFrame):
        raise TypeError(f"a table is made of a Schema or a DataFrame, not {type(source).__name__}")
    return source


class Table(abc.ABC):
    """Rows under a name."""

    if not TYPE_CHECKING:
        from_iceberg = from_unity = from_gravitino = _compatibility.refusing("Catalog.from_iceberg")

    @property
    @abc.abstractmethod
    def name(self) -> str:
        """The last part of its name."""

    @abc.abstractmethod
    def schema(self) -> Schema:
        """Return its columns."""

    @abc.abstractmethod
    def read(self, **options: Any) -> DataFrame:
        """Return its rows as they are now."""

    @abc.abstractmethod
    def append(self, df: DataFrame, **options: Any) -> None:
        """Add rows."""

    @abc.abstractmethod
    def overwrite(self, df: DataFrame, **options: Any) -> None:
        """Replace its rows."""

    @staticmethod
    def from_df(name: str, dataframe: DataFrame) -> Table:
        """Make a table in memory, of the rows that a DataFrame gives now."""
        return _MemoryTable(name, DataFrame(dataframe._node).collect())

    @staticmethod
    def from_pydict(name: str, data: dict[str, Any]) -> Table:
        """Make a table in memory, of the values of each column."""
        return Table.from_df(name, from_pydict(data))

    def select(self, *columns: Column) -> DataFrame:
        """Read some of its columns."""
        return self.read().select(*columns)

    def show(self, n: int = 8) -> None:
        """Show its first rows."""
        self.read().show(n)

    def write(self, df: DataFrame, mode: Mode = "append", **options: Any) -> None:
        """Append or overwrite."""
        getattr(self, one_of("mode", mode, "append", "overwrite"))(df, **options)

    def __repr__(self) -> str:
        return f"Table({self.name!r})"


class _View(Table):
    def __init__(self, name: str, df: DataFrame) -> None:
        self._name, self._df = name, df

    @property
    def name(self) -> str:
        return self._name

    def schema(self) -> Schema:
        return self._df.schema()

    def read(self, **options: Any) -> DataFrame:
        return DataFrame(self._df._node)

    def append(self, df: DataFrame, **options: Any) -> None:
        self.overwrite(self._df.concat(df))

    def overwrite(self, df: DataFrame, **options: Any) -> None:
        raise TailraceError(f"{self.name!r} is a view, and cannot be written: use Table.from_df")


class _MemoryTable(_View):
    def overwrite(self, df: DataFrame, **options: Any) -> None:
        self._df = self._df.limit(0).concat(df).collect()


class Catalog(abc.ABC):
    """Tables in namespaces. A subclass defines the methods whose names start with an underscore."""

    if not TYPE_CHECKING:
        from_iceberg = from_unity = from_gravitino = from_s3tables = from_glue = from_postgres = (
            from_paimon
        ) = _compatibility.refusing("Catalog.from_iceberg")

    @property
    @abc.abstractmethod
    def name(self) -> str:
        """What a session calls it by default."""

    @abc.abstractmethod
    def _create_namespace(self, ident: Identifier) -> None: ...
    @abc.abstractmethod
    def _create_table(
        self,
        ident: Identifier,
        schema: Schema,
        properties: Properties | None = None,
        partition_fields: list[Any] | None = None,
    ) -> Table: ...
    @abc.abstractmethod
    def _drop_namespace(self, ident: Identifier) -> None: ...
    @abc.abstractmethod
    def _drop_table(self, ident: Identifier) -> None: ...
    @abc.abstractmethod
    def _get_table(self, ident: Identifier) -> Table: ...
    @abc.abstractmethod
    def _has_namespace(self, ident: Identifier) -> bool: ...
    @abc.abstractmethod
    def _has_table(self, ident: Identifier) -> bool: ...
    @abc.abstractmethod
    def _list_namespaces(self, pattern: str | None = None) -> list[Identifier]: ...
    @abc.abstractmethod
    def _list_tables(self, pattern: str | None = None) -> list[Identifier]: ...

    @staticmethod
    def from_pydict(tables: dict[Name, Any], name: str = "default") -> Catalog:
        """Make a catalog in memory, of tables, DataFrames or dicts of columns."""
        catalog = _MemoryCatalog(name)
        for key, source in tables.items():
            if len(ident := _identifier(key)) > 1:
                catalog.create_namespace_if_not_exists(Identifier(*ident[:-1]))
            rows = source.read() if isinstance(source, Table) else source
            catalog.create_table(ident, from_pydict(rows) if isinstance(rows, dict) else rows)
        return catalog

    def create_namespace(self, identifier: Name) -> None:
        """Add a namespace."""
        self._create_namespace(_identifier(identifier))

    def create_namespace_if_not_exists(self, identifier: Name) -> None:
        """Add a namespace, unless it is there."""
        if not self.has_namespace(identifier):
            self.create_namespace(identifier)

    def create_table(
        self,
        identifier: Name,
        source: Schema | DataFrame,
        properties: Properties | None = None,
        partition_fields: list[Any] | None = None,
    ) -> Table:
        """Add a table: an empty one of a schema, or one with a DataFrame's rows."""
        rows = DataFrame(_frame(source)._node).collect()  # If this fails, no table is left.
        table = self._create_table(
            _identifier(identifier), rows.schema(), properties, partition_fields
        )
        if isinstance(source, DataFrame):
            table.append(rows)
        return table

    def create_table_if_not_exists(
        self, identifier: Name, source: Schema | DataFrame, properties: Properties | None = None
    ) -> Table:
        """Return a table, after adding it if it is not there."""
        if self.has_table(identifier):
            return self.get_table(identifier)
        return self.create_table(identifier, source, properties)

    def has_namespace(self, identifier: Name) -> bool:
        """Test for a namespace."""
        return self._has_namespace(_identifier(identifier))

    def has_table(self, identifier: Name) -> bool:
        """Test for a table."""
        return self._has_table(_identifier(identifier))

    def drop_namespace(self, identifier: Name) -> None:
        """Remove a namespace."""
        self._drop_namespace(_identifier(identifier))

    def drop_table(self, identifier: Name) -> None:
        """Remove a table."""
        self._drop_table(_identifier(identifier))

    def get_table(self, identifier: Name) -> Table:
        """Return a table."""
        return self._get_table(_identifier(identifier))

    def list_namespaces(self, pattern: str | None = None) -> list[Identifier]:
        """List the namespaces, or those that are LIKE a pattern."""
        return self._list_namespaces(pattern)

    def list_tables(self, pattern: str | None = None) -> list[Identifier]:
        """List the tables, or those that are LIKE a pattern."""
        return self._list_tables(pattern)

    def read_table(self, identifier: Name, **options: Any) -> DataFrame:
        """Return a table's rows."""
        return self.get_table(identifier).read(**options)

    def write_table(
        self, identifier: Name, df: DataFrame, mode: Mode = "append", **options: Any
    ) -> None:
        """Append to a table, or overwrite it."""
        self.get_table(identifier).write(df, mode=mode, **options)

    def __repr__(self) -> str:
        return f"Catalog({self.name!r})"


class _MemoryCatalog(Catalog):
    def __init__(self, name: str) -> None:
        self._name = name
        self._spaces: dict[tuple[str, ...], dict[str, Table]] = {(): {}}

    @property
    def name(self) -> str:
        return self._name

    def _space(self, parts: Sequence[str]) -> dict[str, Table]:
        if tuple(parts) not in self._spaces:
            raise NotFoundError(f"the catalog {self.name!r} has no namespace {'.'.join(parts)!r}")
        return self._spaces[tuple(parts)]

    def _create_namespace(self, ident: Identifier) -> None:
        if self._has_namespace(ident):
            raise TailraceError(f"the namespace {str(ident)!r} exists already")
        self._spaces[tuple(ident)] = {}

    def _create_table(
        self,
        ident: Identifier,
        schema: Schema,
        properties: Properties | None = None,
        partition_fields: list[Any] | None = None,
    ) -> Table:
        if self._has_table(ident):
            raise TailraceError(f"the table {str(ident)!r} exists already")
        return self._space(ident[:-1]).setdefault(
            ident[-1], _MemoryTable(ident[-1], _frame(schema))
        )

    def _drop_namespace(self, ident: Identifier) -> None:
        self._space(ident)
        del self._spaces[tuple(ident)]

    def _drop_table(self, ident: Identifier) -> None:
        self._get_table(ident)
        del self._space(ident[:-1])[ident[-1]]

    def _get_table(self, ident: Identifier) -> Table:
        if not self._has_table(ident):
            raise NotFoundError(f"the catalog {self.name!r} has no table {str(ident)!r}")
        return self._space(ident[:-1])[ident[-1]]

    def _has_namespace(self, ident: Identifier) -> bool:
        return tuple(ident) in self._spaces

    def _has_table(self, ident: Identifier) -> bool:
        return ident[-1] in self._spaces.get(ident[:-1], {})

    def _list_namespaces(self, pattern: str | None = None) -> list[Identifier]:
        names = (Identifier(*space) for space in self._spaces if space)
        return [name for name in names if _like(name, pattern)]

    def _list_tables(self, pattern: str | None = None) -> list[Identifier]:
        names = (
            Identifier(*space, table) for space, tables in self._spaces.items() for table in tables
        )
        return [name for name in names if _like(name, pattern)]
