"""Sessions: the tables, catalogs and providers with names. The functions act on the current one."""

from __future__ import annotations

import contextvars
import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from tailrace import _compatibility
from tailrace.ai.provider import Provider, load_provider
from tailrace.catalog import (
    Catalog,
    Identifier,
    Mode,
    Name,
    NotFoundError,
    Table,
    _frame,
    _identifier,
    _View,
)
from tailrace.dataframe import DataFrame
from tailrace.exceptions import TailraceError
from tailrace.schema import Schema
from tailrace.udf import _catalog as _functions

P = ParamSpec("P")
T = TypeVar("T")


class Session:
    """Temporary tables, catalogs and providers. Within `with`, it is the current session.

    A table's name is looked for among the temporary ones, then in the current namespace, in the
    current catalog, and last in the catalog that it starts with. Attached functions belong to all
    sessions.
    """

    attach_function = staticmethod(_functions.attach_function)
    detach_function = staticmethod(_functions.detach_function)
    get_function = staticmethod(_functions.get_function)
    get_aggregate_function = staticmethod(_functions.get_aggregate_function)

    def __init__(self) -> None:
        self._tables: dict[str, Table] = {}
        self._catalogs: dict[str, Catalog] = {}
        self._catalog: str | None = None
        self._namespace: Identifier | None = None
        self._providers: dict[str, Provider] = {}
        self._provider: str | None = None
        self._model: str | None = None
        self._tokens: list[contextvars.Token[Session]] = []

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise _compatibility.missing("Session", name)

    def __enter__(self) -> Self:
        self._tokens.append(_entered.set(self))
        return self

    def __exit__(self, *_: object) -> None:
        _entered.reset(self._tokens.pop())

    def sql(self, sql: str) -> DataFrame | None:
        """Run SQL over this session's tables. A statement that gives no rows returns None."""
        from tailrace.sql import run

        return run(sql, self, {})

    def attach(self, object: Any, alias: str | None = None) -> None:
        """Attach a catalog, a table, a provider, a function, or with an alias a DataFrame."""
        match object:
            case Catalog():
                self.attach_catalog(object, alias)
            case Table():
                self.attach_table(object, alias)
            case Provider():
                self.attach_provider(object, alias)
            case DataFrame() if alias is None:
                raise ValueError("a DataFrame needs an alias to be attached")
            case DataFrame():
                self.attach_view(object, str(alias))
            case _:
                self.attach_function(object, alias)

    # Temporary tables.

    def attach_table(self, table: Table, alias: str | None = None) -> Table:
        """Give a table a name that is not taken: its own, or an alias."""
        return _put(self._tables, Table, table, alias)

    def attach_view(self, view: DataFrame, alias: str) -> Table:
        """Give a DataFrame a name that is not taken."""
        return self.attach_table(_View(alias, _frame(view)))

    def create_temp_table(self, identifier: str, source: Schema | DataFrame) -> Table:
        """Name a DataFrame, or no rows of a schema, in place of any table that has the name."""
        self._tables[identifier] = table = _View(identifier, _frame(source))
        return table

    def create_temp_view(self, identifier: str, view: DataFrame) -> Table:
        """Give a DataFrame a name, in place of any table that has it."""
        return self.create_temp_table(identifier, view)

    def detach_table(self, alias: str) -> None:
        """Forget a temporary or attached table."""
        _get(self._tables, "table", alias)
        del self._tables[alias]

    # Providers of models.

    def attach_provider(self, provider: Provider, alias: str | None = None) -> Provider:
        """Give a provider a name that is not taken. The first becomes the current one."""
        _put(self._providers, Provider, provider, alias)
        if len(self._providers) == 1:
            (self._provider,) = self._providers
        return provider

    def detach_provider(self, alias: str) -> None:
        """Forget a provider."""
        self.get_provider(alias)
        del self._providers[alias]
        if self._provider == alias:
            self._provider = None

    def get_provider(self, identifier: str) -> Provider:
        """Return an attached provider."""
        return _get(self._providers, "provider", identifier)

    def has_provider(self, identifier: str) -> bool:
        """Test for an attached provider."""
        return identifier in self._providers

    def current_provider(self) -> Provider | None:
        """Return the provider of the calls that name none."""
        return None if self._provider is None else self._providers[self._provider]

    def set_provider(self, /, identifier: str | Provider | None, **options: Any) -> None:
        """Choose the current provider. A built-in one is attached, with the options."""
        if options and not isinstance(identifier, str):
            raise TypeError("options go with the name of a built-in provider")
        if isinstance(identifier, Provider):
            if self._providers.get(identifier.name) is not identifier:
                self.attach_provider(identifier)
            identifier = identifier.name
        elif identifier is not None and (options or identifier not in self._providers):
            self._providers[identifier] = load_provider(identifier, **options)
        self._provider = identifier

    def current_model(self) -> str | None:
        """Return the model of the calls that name neither a provider nor a model."""
        return self._model

    def set_model(self, identifier: str | None) -> None:
        """Choose the current model."""
        self._model = identifier

    # Catalogs.

    def attach_catalog(self, catalog: Catalog, alias: str | None = None) -> Catalog:
        """Give a catalog a name that is not taken. The first becomes the current one."""
        _put(self._catalogs, Catalog, catalog, alias)
        if len(self._catalogs) == 1:
            (self._catalog,) = self._catalogs
        return catalog

    def detach_catalog(self, alias: str) -> None:
        """Forget a catalog."""
        self.get_catalog(alias)
        del self._catalogs[alias]
        if self._catalog == alias:
            self.use()

    def get_catalog(self, identifier: str) -> Catalog:
        """Return a catalog."""
        return _get(self._catalogs, "catalog", identifier)

    def has_catalog(self, identifier: str) -> bool:
        """Test for a catalog."""
        return identifier in self._catalogs

    def list_catalogs(self, pattern: str | None = None) -> list[str]:
        """List the catalogs, or those whose names hold some text."""
        return [name for name in self._catalogs if (pattern or "") in name]

    def current_catalog(self) -> Catalog | None:
        """Return the catalog that names are looked for in."""
        return None if self._catalog is None else self._catalogs[self._catalog]

    def current_namespace(self) -> Identifier | None:
        """Return the namespace that names are looked for in."""
        return self._namespace

    def set_catalog(self, identifier: str | None) -> None:
        """Choose the current catalog."""
        if identifier is not None:
            self.get_catalog(identifier)
        self._catalog = identifier

    def set_namespace(self, identifier: Name | None) -> None:
        """Choose the current namespace."""
        self._namespace = _identifier(identifier) if identifier else None

    def use(self, identifier: Name | None = None) -> None:
        """Choose the current catalog and, after a dot, its namespace."""
        parts = _identifier(identifier) if identifier else None
        self.set_catalog(parts[0] if parts else None)
        self.set_namespace(parts.drop() if parts and len(parts) > 1 else None)

    def _place(self, name: Name, *, of_table: bool = False) -> tuple[Catalog, Identifier]:
        """Return where something is to be made or dropped."""
        ident, catalog = _identifier(name), self.current_catalog()
        if len(ident) > 1 and ident[0] in self._catalogs:
            return self._catalogs[ident[0]], ident.drop()
        if catalog is None:
            raise NotFoundError("there is no current catalog: attach one, or use temporary tables")
        return catalog, self._namespace + ident if of_table and self._namespace and len(
            ident
        ) == 1 else ident

    def create_namespace(self, identifier: Name) -> None:
        """Add a namespace to a catalog."""
        catalog, name = self._place(identifier)
        catalog.create_namespace(name)

    def create_namespace_if_not_exists(self, identifier: Name) -> None:
        """Add a namespace to a catalog, unless it is there."""
        catalog, name = self._place(identifier)
        catalog.create_namespace_if_not_exists(name)

    def drop_namespace(self, identifier: Name) -> None:
        """Remove a namespace from a catalog."""
        catalog, name = self._place(identifier)
        catalog.drop_namespace(name)

    def has_namespace(self, identifier: Name) -> bool:
        """Test for a namespace."""
        catalog, name = self._place(identifier)
        return catalog.has_namespace(name)

    def list_namespaces(self, pattern: str | None = None) -> list[Identifier]:
        """List the current catalog's namespaces, or those that are LIKE a pattern."""
        catalog = self.current_catalog()
        names = catalog.list_namespaces(pattern) if catalog else []
        return [Identifier(str(self._catalog), *name) for name in names]

    def create_table(
        self, /, identifier: Name, source: Schema | DataFrame, **properties: Any
    ) -> Table:
        """Add a table to a catalog: an empty one of a schema, or one with a DataFrame's rows."""
        catalog, name = self._place(identifier, of_table=True)
        return catalog.create_table(name, source, properties)

    def create_table_if_not_exists(
        self, /, identifier: Name, source: Schema | DataFrame, **properties: Any
    ) -> Table:
        """Return a catalog's table, after adding it if it is not there."""
        catalog, name = self._place(identifier, of_table=True)
        return catalog.create_table_if_not_exists(name, source, properties)

    def drop_table(self, identifier: Name) -> None:
        """Remove a table from a catalog."""
        catalog, name = self._place(identifier, of_table=True)
        catalog.drop_table(name)

    # Tables of either kind.

    def _find(self, name: Name) -> Table | None:
        ident, current = _identifier(name), self.current_catalog()
        if str(ident) in self._tables:
            return self._tables[str(ident)]
        places = [(current, self._namespace + ident)] if self._namespace else []
        places.append((current, ident))
        if len(ident) > 1:
            places.append((self._catalogs.get(ident[0]), ident.drop()))
        return next((c.get_table(at) for c, at in places if c and c.has_table(at)), None)

    def has_table(self, identifier: Name) -> bool:
        """Test for a table."""
        return self._find(identifier) is not None

    def get_table(self, identifier: Name) -> Table:
        """Return a table."""
        return self._find(identifier) or _get(self._tables, "table", str(identifier))

    def list_tables(self, pattern: str | None = None) -> list[Identifier]:
        """List the temporary tables and the current namespace's.

        A pattern is text that the names of the first must hold, and that the others must be LIKE.
        """
        catalog = self.current_catalog()
        temporary = [Identifier(name) for name in self._tables if (pattern or "") in name]
        space = self._namespace[:] if self._namespace and pattern is None else ()
        names = catalog.list_tables(pattern) if catalog else []
        names = [name for name in names if name[: len(space)] == space]
        return temporary + [Identifier(str(self._catalog), *name) for name in names]

    def read_table(self, /, identifier: Name, **options: Any) -> DataFrame:
        """Return a table's rows."""
        return self.get_table(identifier).read(**options)

    def write_table(
        self, /, identifier: Name, df: DataFrame, mode: Mode = "append", **options: Any
    ) -> None:
        """Append to a table, or overwrite it."""
        self.get_table(identifier).write(df, mode=mode, **options)


def _get(named: dict[str, T], kind: str, name: str) -> T:
    if name not in named:
        raise NotFoundError(f"there is no {kind} {name!r} among {sorted(named)}")
    return named[name]


def _put(named: dict[str, T], kind: type, thing: T, alias: str | None) -> T:
    if not isinstance(thing, kind):
        raise TypeError(f"a {kind.__name__} is needed here, not {type(thing).__name__}")
    if (name := alias or thing.name) in named:  # type: ignore[attr-defined]
        raise TailraceError(
            f"a {kind.__name__.lower()} named {name!r} exists already: detach it first"
        )
    named[name] = thing
    return thing


_entered = contextvars.ContextVar[Session]("session")
_default = Session()


def session() -> Session:
    """Make a session, as for `with`."""
    return Session()


def current_session() -> Session:
    """Return the session of the nearest `with`, or else the process's."""
    return _entered.get(_default)


def set_session(session: Session) -> None:
    """Replace the process's session."""
    global _default
    _default = session


def _of_current(method: Callable[Concatenate[Session, P], T]) -> Callable[P, T]:
    @functools.wraps(method)
    def function(*args: P.args, **kwargs: P.kwargs) -> T:
        return method(current_session(), *args, **kwargs)

    _, *parameters = inspect.signature(method).parameters.values()
    vars(function)["__signature__"] = inspect.Signature(parameters)
    return function


attach = _of_current(Session.attach)
attach_catalog = _of_current(Session.attach_catalog)
attach_provider = _of_current(Session.attach_provider)
attach_table = _of_current(Session.attach_table)
attach_view = _of_current(Session.attach_view)
create_namespace = _of_current(Session.create_namespace)
create_namespace_if_not_exists = _of_current(Session.create_namespace_if_not_exists)
create_table = _of_current(Session.create_table)
create_table_if_not_exists = _of_current(Session.create_table_if_not_exists)
create_temp_table = _of_current(Session.create_temp_table)
create_temp_view = _of_current(Session.create_temp_view)
current_catalog = _of_current(Session.current_catalog)
current_model = _of_current(Session.current_model)
current_namespace = _of_current(Session.current_namespace)
current_provider = _of_current(Session.current_provider)
detach_catalog = _of_current(Session.detach_catalog)
detach_provider = _of_current(Session.detach_provider)
detach_table = _of_current(Session.detach_table)
drop_namespace = _of_current(Session.drop_namespace)
drop_table = _of_current(Session.drop_table)
get_catalog = _of_current(Session.get_catalog)
get_provider = _of_current(Session.get_provider)
get_table = _of_current(Session.get_table)
has_catalog = _of_current(Session.has_catalog)
has_namespace = _of_current(Session.has_namespace)
has_provider = _of_current(Session.has_provider)
has_table = _of_current(Session.has_table)
list_catalogs = _of_current(Session.list_catalogs)
list_tables = _of_current(Session.list_tables)
read_table = _of_current(Session.read_table)
set_catalog = _of_current(Session.set_catalog)
set_model = _of_current(Session.set_model)
set_namespace = _of_current(Session.set_namespace)
set_provider = _of_current(Session.set_provider)
write_table = _of_current(Session.write_table)
