"""The engine process, which starts on first use, and calls to it. Go's package server has the protocol."""

import functools
import os
import socket
import subprocess
import weakref
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pyarrow as pa

from tailrace import _wire
from tailrace.exceptions import TailraceError

_dropped: list[int] = []


class Handle:
    """Something that the engine keeps for as long as this object lives."""

    def __init__(self, number: int) -> None:
        self.number = number
        weakref.finalize(self, _dropped.append, number)


@functools.cache
def _start() -> tuple[subprocess.Popen[bytes], str]:
    binary = os.environ.get("TAILRACE_BINARY") or Path(__file__).with_name("bin") / "tailrace"
    process = subprocess.Popen([binary, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout
    return process, os.fsdecode(process.stdout.readline().strip())


def stream(
    name: str, body: pa.Buffer | bytes = b"", /, **args: Any
) -> Generator[pa.Table, None, Any]:
    """Make a call, yield the rows that it gives, and return its result. Closing this cancels it."""
    with socket.socket(socket.AF_UNIX) as raw:
        raw.connect(_start()[1])
        connection = _wire.Connection(raw)
        connection.send({"call": name, **args}, body)
        while True:
            header, rows = connection.receive()
            if "error" in header:
                raise TailraceError(header["error"])
            if "done" in header:
                return header["result"]
            yield _wire.decode(rows)


def call(name: str, body: pa.Buffer | bytes = b"", /, **args: Any) -> Any:
    """Make a call that gives no rows, and return its result."""
    try:
        next(stream(name, body, **args))
    except StopIteration as end:
        return end.value
    raise TailraceError(f"internal error: the call {name} gave rows")
