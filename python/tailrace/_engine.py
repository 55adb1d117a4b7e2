"""Calls to the engine, and handles to what it keeps. Go's package server has the protocol."""

from __future__ import annotations

import contextlib
import itertools
import sys
import warnings
import weakref
from collections.abc import Callable, Generator, Iterable
from pathlib import Path
from typing import Any, NoReturn

from tailrace import _process, _progress, _wire, exceptions
from tailrace._lazy import pa

_FILES_REPORTED = 5
_FATES = {
    "bad": "skipped {} bad {}",
    "blank": "skipped {} blank or title {}",
    "null": "made {} {} NULL",
}


class Handle:
    """Something that the engine keeps for as long as this object lives.

    Put the handle itself among a call's arguments, so that it outlives the call.
    """

    def __init__(self, number: int) -> None:
        self._keep(number)

    def _keep(self, number: int) -> None:
        self._number, self._engine = number, _process.current
        if self._engine:
            weakref.finalize(self, self._engine.release, number).atexit = False

    @property
    def number(self) -> int:
        """What the engine knows it by."""
        return self._number

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("this is held by the engine of one process, and cannot be pickled")


class Recipe(Handle):
    """What a call gives the number of. It is made on first use, and again in a new engine."""

    def __init__(self, name: str, body: bytes = b"", args: dict[str, Any] | None = None) -> None:
        self._recipe = name, body, args or {}
        self._engine = None

    @property
    def number(self) -> int:
        """What the engine knows it by."""
        if self._engine is not _process.engine():
            name, body, args = self._recipe
            self._keep(call(name, body, **args))
        return self._number

    def __reduce__(self) -> tuple[Any, ...]:
        return Recipe, self._recipe


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Issue a warning on the user's line that led here."""
    frame, level, package = sys._getframe(), 1, str(Path(__file__).parent)
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def _warn_of_skipped(files: list[dict[str, Any]]) -> None:
    for fate, words in _FATES.items():
        chosen = [file for file in files if file["fate"] == fate]
        if total := sum(file["rows"] for file in chosen):
            lines = [words.format(total, "row" if total == 1 else "rows")]
            lines += [file["first"] for file in chosen[:_FILES_REPORTED]]
            if len(chosen) > _FILES_REPORTED:
                lines.append(f"and in {len(chosen) - _FILES_REPORTED} more files")
            warn("\n  ".join(lines), exceptions.BadRowsWarning)


# What to do before each call, given its name.
BEFORE: list[Callable[[str], None]] = []

# What to do with a notice's payload, by its kind.
NOTICES: dict[str, Callable[[Any], None]] = {"warning": warn, "skipped": _warn_of_skipped}

# The exception for an error's message and payload, by its kind.
ERRORS: dict[str | None, Callable[[str, Any], BaseException]] = {
    None: lambda message, _: exceptions.TailraceError(message),
    "type": lambda message, _: exceptions.DaftTypeError(message),
    "not_found": lambda message, _: exceptions.NotFoundError(message),
    "permission": lambda message, _: exceptions.ForbiddenError(message),
}


def _died(engine: _process.Engine) -> NoReturn:
    status = _process.forget(engine)
    how = "stopped"
    if status:
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    hint = " (the system may be out of memory: set a lower memory_limit)" * (status == -9)
    raise exceptions.EngineError(
        f"the engine {how}{hint}. The next query starts another, without the data that it held"
    ) from None


def _connect() -> tuple[_process.Engine, _wire.Connection]:
    engine = _process.engine()
    try:
        return engine, engine.connect()
    except (ConnectionError, FileNotFoundError):  # It is dying, or its socket was cleaned away.
        _process.forget(engine)
    engine = _process.engine()
    return engine, engine.connect()


def stream(
    name: str, body: _wire.Body = b"", more: Iterable[_wire.Body] | None = None, /, **args: Any
) -> Generator[pa.Table, None, Any]:
    """Make a call, yield the rows that it gives, and return its result. Closing this cancels it.

    Any more bodies follow the first in messages of their own, and an empty one ends them.
    """
    for prepare in BEFORE:
        prepare(name)
    engine, connection = _connect()
    with contextlib.closing(connection), contextlib.closing(_progress.Bars()) as bars:

        def send(header: dict[str, Any], body: _wire.Body) -> bool:
            with contextlib.suppress(ConnectionError):  # The reply, or its absence, says why.
                connection.send(header, body)
                return True
            return False

        if send(engine.header(name, args), body) and more is not None:
            all(send({}, piece) for piece in itertools.chain(more, [b""]))
        while True:
            try:
                header, rows = connection.receive()
            except (EOFError, ConnectionError):
                _died(engine)
            if header.get("notice") == "progress":
                bars.show(header["payload"])
                continue
            if header.get("notice") != "counters":
                bars.make_way()
            if "rows" in header:
                yield _wire.decode(rows)
            elif "notice" in header:
                NOTICES[header["notice"]](header["payload"])
            elif "error" in header:
                raise ERRORS[header.get("kind")](header["error"], header.get("payload"))
            else:
                return header["result"]


def finish(rows: Generator[pa.Table, None, Any], take: Callable[[pa.Table], object]) -> Any:
    """Hand each table of a stream to take, and return the call's result."""
    with contextlib.closing(rows):
        while True:
            try:
                table = next(rows)
            except StopIteration as end:
                return end.value
            take(table)


def call(
    name: str, body: _wire.Body = b"", more: Iterable[_wire.Body] | None = None, /, **args: Any
) -> Any:
    """Make a call, and return its result."""
    return finish(stream(name, body, more, **args), lambda _: None)
