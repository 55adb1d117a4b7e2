"""Messages to and from the engine: a JSON header and a body. Go's package wire has the layout."""

from __future__ import annotations

import base64
import itertools
import json
import select
import socket
import struct
import sys
import time
from typing import Any, TypeAlias

from tailrace._lazy import pa

RELEASE = "0.1.0"

Piece: TypeAlias = "pa.Buffer | bytes"
Body: TypeAlias = "Piece | list[Piece]"

_LENGTHS = struct.Struct("<IQ")
_LARGE_PIECE = 32 << 10  # Worth a write of its own, to save a copy.
_SEND_BUFFER = 1 << 20  # Holds a message of rows, so that the next is made while it is read.

# A signal need not end a read: another thread may get it, or a library may have asked for restarts.
_WAKE_EVERY = struct.pack("ll", 0, 100_000)  # Seconds and microseconds.


class _Pipe:
    """A Windows named pipe, with those methods of a socket that a connection needs."""

    def __init__(self, address: str) -> None:
        deadline = time.monotonic() + 10
        while True:
            try:
                self._file = open(address, "r+b", buffering=0)  # noqa: PTH123, SIM115
                break
            except OSError as error:  # A pipe is busy between one client and its next instance.
                if isinstance(error, FileNotFoundError) or time.monotonic() > deadline:
                    raise
                time.sleep(0.001)
        self.recv_into, self.close = self._file.readinto, self._file.close
        self.fileno = self._file.fileno

    def sendall(self, data: Any) -> None:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            raise BrokenPipeError from error


class Connection:
    """Carries messages over a socket, for one thread at a time."""

    def __init__(self, stream: socket.socket | _Pipe) -> None:
        self._stream = stream

    def send(self, header: dict[str, Any], body: Body = b"") -> None:
        """Write a message. A handle in the header goes as its number."""
        text = json.dumps(header, allow_nan=False, default=_number).encode()
        pieces = body if isinstance(body, list) else [body]
        head = _LENGTHS.pack(len(text), sum(map(len, pieces))) + text
        for large, run in itertools.groupby([head, *pieces], lambda p: len(p) >= _LARGE_PIECE):
            for piece in run if large else [b"".join(run)]:
                self._stream.sendall(piece)

    def receive(self) -> tuple[dict[str, Any], Piece]:
        """Read the next message. Raises EOFError if the other end has gone."""
        header, body = _LENGTHS.unpack(self._fill(bytearray(_LENGTHS.size)))
        header = json.loads(self._fill(bytearray(header)))
        return header, self._fill(pa.allocate_buffer(body)) if body else b""

    def _fill(self, buffer: Any) -> Any:
        rest = memoryview(buffer)
        while rest:
            try:
                count = self._stream.recv_into(rest)
            except BlockingIOError:  # Time to let signal handlers run.
                continue
            if not count:
                raise EOFError
            rest = rest[count:]
        return buffer

    def has_ended(self) -> bool:
        """Tell whether the other end has gone, on a socket to which it sends nothing."""
        poll = select.poll()
        poll.register(self._stream, select.POLLIN)
        return bool(poll.poll(0))

    def close(self) -> None:
        """Hang up, which cancels any call in progress."""
        self._stream.close()


def connect(address: str) -> Connection:
    """Connect to an address of Go's wire.Listen."""
    if sys.platform == "win32":
        return Connection(_Pipe(address))
    stream = socket.socket(socket.AF_UNIX)
    try:
        stream.settimeout(None)  # Whatever socket.setdefaulttimeout has been told.
        stream.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER)
        stream.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, _WAKE_EVERY)
        stream.connect(address)
    except BaseException:
        stream.close()
        raise
    return Connection(stream)


def _number(value: Any) -> Any:
    if hasattr(type(value), "number"):
        return value.number
    if hasattr(value, "__index__"):  # As NumPy's integers have.
        return value.__index__()
    raise TypeError(f"expected a number, text or expression, but got {type(value).__name__}")


class _Pieces(list[Piece]):
    """A file that borrows what is written to it."""

    closed = False
    write = list.append


def encode(rows: pa.Table | pa.RecordBatch) -> list[Piece]:
    """Return the body that holds the rows, without copying them."""
    pieces = _Pieces()
    with pa.ipc.new_stream(pieces, rows.schema) as writer:
        writer.write(rows)
    return pieces


def decode(body: Piece) -> pa.Table:
    """Return the rows in a body, without copying them."""
    return pa.ipc.open_stream(body).read_all()


def to_text(rows: pa.Table | pa.RecordBatch) -> str:
    """Return rows as they go inside a header, as a value does."""
    return base64.b64encode(b"".join(encode(rows))).decode()


def from_text(text: str) -> pa.Table:
    """Return the rows that came inside a header."""
    return decode(base64.b64decode(text))


def schema_to_text(schema: pa.Schema) -> str:
    """Return a schema as it goes inside a header."""
    return base64.b64encode(schema.serialize()).decode()
