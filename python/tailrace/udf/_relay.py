"""Exceptions, output and log records, on their way from a worker to the user."""

import base64
import pickle
import sys
from pathlib import Path
from types import TracebackType
from typing import Any

from tailrace.exceptions import TailraceError

_LONGEST_CHAIN = 20  # Of causes, which may also form a ring.


def show_output(written: dict[str, str]) -> None:
    """Write text to the user's stream, which in a notebook is the cell."""
    if stream := getattr(sys, written["stream"]):
        stream.write(written["text"])
        stream.flush()


def show_log(fields: dict[str, Any]) -> None:
    """Hand a record to the user's handlers."""
    import logging

    record = logging.makeLogRecord(fields)
    if (logger := logging.getLogger(record.name)).manager.disable < record.levelno:
        logger.handle(record)


def summary(error: BaseException) -> str:
    """Return an exception's type, message and notes."""
    import traceback

    return "".join(traceback.format_exception_only(error)).strip()


def flatten(error: BaseException, depth: int = 0) -> dict[str, Any]:
    """Return an exception as JSON values, with its traceback and what caused it."""
    import traceback

    ours = str(Path(__file__).parent)
    frames = [
        (frame.f_code.co_filename, line or 0, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not frame.f_code.co_filename.startswith(ours)
    ]
    flat: dict[str, Any] = {"pickle": _pickled(error), "summary": summary(error), "frames": frames}
    if error.__cause__ and depth < _LONGEST_CHAIN:
        flat["cause"] = flatten(error.__cause__, depth + 1)
    elif error.__context__ and not error.__suppress_context__ and depth < _LONGEST_CHAIN:
        flat["context"] = flatten(error.__context__, depth + 1)
    return flat


class _Parts:
    """Pickles as an exception whose class would not take its own args, or that holds a socket."""

    def __init__(self, error: BaseException) -> None:
        self._error = error

    def __reduce__(self) -> tuple[Any, ...]:
        args = tuple(arg if _dumps(arg) else repr(arg) for arg in self._error.args)
        state = {name: value for name, value in vars(self._error).items() if _dumps(value)}
        return _of_parts, (type(self._error), args, state)


def _of_parts(cls: type[BaseException], args: tuple[Any, ...], state: dict[str, Any]) -> Any:
    error = cls.__new__(cls)
    error.args = args
    vars(error).update(state)
    return error


def _dumps(value: object) -> bytes:
    """Return a pickle that can be read back, or nothing."""
    import cloudpickle

    try:
        data: bytes = cloudpickle.dumps(value)
        copy = pickle.loads(data)
        return b"" if isinstance(value, BaseException) and summary(copy) != summary(value) else data
    except Exception:
        return b""


def _pickled(error: BaseException) -> str:
    return base64.b64encode(_dumps(error) or _dumps(_Parts(error))).decode()


def rebuild(message: str, flat: dict[str, Any]) -> BaseException:
    """Return the exception that was flattened, or one with the message if that cannot be had."""
    try:
        error = pickle.loads(base64.b64decode(flat["pickle"]))
    except Exception:
        error = None
    if not isinstance(error, Exception):  # A function's sys.exit is not to end the user's program.
        error = TailraceError(message)
    if cause := flat.get("cause"):
        error.__cause__ = rebuild(cause["summary"], cause)
    if context := flat.get("context"):
        error.__context__ = rebuild(context["summary"], context)
    trace = None
    for file, line, name in reversed(flat["frames"]):
        # Any tool can show a real frame, with source lines that only this process may have.
        code = compile("frame()", file, "eval").replace(co_name=name, co_firstlineno=line)
        trace = TracebackType(trace, eval(code, {"frame": sys._getframe}), -1, line)
    return error.with_traceback(trace)  # type: ignore[no-any-return]
