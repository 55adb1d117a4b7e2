"""A digest of what a function does, by which a checkpoint notices that it has changed.

A pickle will not do, as it has line numbers and ids of its process, and only the name of what can
be imported. This follows the user's own code through the names that it uses, and stops at
installed packages.
"""

from __future__ import annotations

import functools
import hashlib
import marshal
import pickle
import site
import sys
import sysconfig
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tailrace.datatype import DataType

_PLAIN = {type(None), bool, int, float, complex, str, bytes, type(...)}
_MOST_DEPTH = 100  # Well within Python's stack.
_OF_PROCESS = {"__dict__", "__weakref__", "__doc__", "__firstlineno__", "__slotnames__"}


def digest(*values: object) -> str:
    """Return the same text for the same code and values, in any process."""
    return _Digests().of(values, 0).hex()


@functools.cache
def _libraries() -> tuple[str, ...]:
    roots = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return (*roots, str(Path(__file__).parents[1]))


def _is_installed(module: str | None) -> bool:
    if module == "__main__" or module not in sys.modules:
        return False
    file = vars(sys.modules[module]).get("__file__")
    return not file or file.startswith(_libraries())


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _names(inner)


def _used(namespace: dict[str, Any], names: list[str], through: tuple[str, ...]) -> Iterator[Any]:
    """Give the values of some names, and of those names in the user's modules among them."""
    for name in names:
        if name in namespace and not name.startswith("__"):
            yield (value := namespace[name])
            module = value.__name__ if isinstance(value, types.ModuleType) else None
            if module and module not in through and not _is_installed(module):
                yield from _used(vars(value), names, (*through, module))


def _cell(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # It is not set yet.
        return None


def _parts(value: Any) -> Any:
    """Return what stands for an object that is no container."""
    match value:
        case types.CodeType():
            return value.co_code, value.co_consts, value.co_names, value.co_exceptiontable
        case types.FunctionType():
            cells = list(map(_cell, value.__closure__ or ()))
            if _is_installed(value.__globals__.get("__name__")):  # It may wrap one of the user's.
                return value.__module__, value.__qualname__, vars(value).get("__wrapped__")
            used = _used(value.__globals__, sorted(set(_names(value.__code__))), ())
            return value.__code__, value.__defaults__, value.__kwdefaults__, cells, list(used)
        case type() if _is_installed(value.__module__):
            return value.__module__, value.__qualname__
        case type():
            own = {k: v for k, v in vars(value).items() if k not in _OF_PROCESS}
            return value.__bases__, own
        case types.ModuleType():
            return value.__name__
        case DataType():
            return value._to_text()
        case staticmethod() | classmethod():
            return value.__func__
        case property():
            return value.fget, value.fset
        case functools.cached_property():
            return value.func
        case pickle.PickleBuffer():
            return hashlib.sha256(value.raw()).digest()
    try:
        reduced = value.__reduce_ex__(5)
    except Exception:  # A lock or a connection says nothing of the results.
        return type(value)
    if isinstance(reduced, str):
        return reduced, getattr(value, "__wrapped__", None)
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


class _Digests:
    def __init__(self) -> None:
        self._known: dict[int, tuple[object, bytes]] = {}  # Holding an object keeps its id its own.

    def of(self, value: Any, depth: int) -> bytes:
        if type(value) in _PLAIN:
            return _hashed(value)
        if id(value) not in self._known:
            self._known[id(value)] = value, b""  # For a cycle.
            if depth < _MOST_DEPTH:
                self._known[id(value)] = value, _hashed(self._contents(value, depth + 1))
        return self._known[id(value)][1]

    def _contents(self, value: Any, depth: int) -> Any:
        if type(value) in (set, frozenset):  # Their order differs between processes.
            return sorted(self.of(item, depth) for item in value)
        if type(value) is dict:
            return self._each(list(value), depth), self._each(list(value.values()), depth)
        if type(value) in (list, tuple):
            return self._each(value, depth)
        return self.of(_parts(value), depth)

    def _each(self, items: Any, depth: int) -> Any:
        if _PLAIN.issuperset(map(type, items)):
            return items
        return [self.of(item, depth) for item in items]


def _hashed(plain: Any) -> bytes:
    # Unlike later ones, version 2 does not show which objects are shared or interned.
    return hashlib.sha256(marshal.dumps(plain, 2)).digest()
