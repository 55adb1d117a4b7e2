"""The functions that SQL can call by name."""

from __future__ import annotations

import contextlib
import threading
from typing import Any

from tailrace import _engine, _process
from tailrace.exceptions import TailraceError
from tailrace.expression import Expression
from tailrace.udf import _setting
from tailrace.udf._aggregate import Aggregate
from tailrace.udf._func import Instance

_lock = threading.RLock()
_functions: dict[str, Any] = {}  # By names in lower case, as SQL matches them in any.
_registered: dict[str, _engine.Recipe] = {}
_unsent: set[str] = set()
_known_by: _process.Engine | None = None


def attach_function(function: Any, alias: str | None = None) -> None:
    """Let SQL call a function, a method or an aggregate, by its own name or by an alias."""
    if isinstance(function, Instance):
        function = function.__getattr__("__call__")
    if not hasattr(type(function), "_define"):
        raise TypeError(f"expected what func, cls, udaf or udf made, not {type(function).__name__}")
    name = (alias or function.name.rpartition(".")[2]).lower()
    with _lock:
        _register(name, function)
        _functions[name] = function
        _unsent.discard(name)
        _follow()


def attach_later(function: Any, name: str) -> None:
    """Attach a function before the next query if that can be done, and start no engine now."""
    with _lock:
        _functions[name.lower()] = function
        _unsent.add(name.lower())
        _follow()


def detach_function(alias: str) -> None:
    """Take away a function's name in SQL."""
    with _lock:
        _unsent.discard(name := alias.lower())
        _functions.pop(name, None)
        if name in _registered:
            _engine.call("detach_function", name=name)
            del _registered[name]


def get_function(name: str, *args: Expression) -> Expression:
    """Call the function that is attached under a name."""
    return _call(name, args, "function")


def get_aggregate_function(name: str, *args: Expression) -> Expression:
    """Call the aggregate that is attached under a name."""
    return _call(name, args, "aggregate")


def _call(name: str, args: tuple[Expression, ...], kind: str) -> Expression:
    function = _functions.get(name.lower())
    if function is None or isinstance(function, Aggregate) != (kind == "aggregate"):
        raise TailraceError(f"no {kind} is attached as {name!r}: see attach_function")
    return function(*args)  # type: ignore[no-any-return]


def _register(name: str, function: Any) -> None:
    held = function._define()
    _engine.call("attach_function", name=name, function=held)
    _registered[name] = held


def _follow() -> None:
    if _catch_up not in _engine.BEFORE:
        _engine.BEFORE.insert(0, _catch_up)
    _setting.follow()


def _catch_up(call: str) -> None:
    """Register what the engine lacks: all, if it is a new one."""
    global _known_by
    if call.startswith(("python_", "attach_")) or (not _unsent and _known_by is _process.engine()):
        return
    with _lock:
        if _known_by is not _process.engine():
            for name, held in _registered.items():
                _engine.call("attach_function", name=name, function=held)
            _known_by = _process.engine()
        for name in list(_unsent):
            with contextlib.suppress(ValueError):  # It has a built-in's name, or cannot be pickled.
                _register(name, _functions[name])
            _unsent.discard(name)
