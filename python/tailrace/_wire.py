"""Messages to and from the engine: a JSON header and a body. Go's package wire has the layout."""

import base64
import json
import socket
import struct
from typing import Any

import pyarrow as pa

_LENGTHS = struct.Struct("<IQ")


class Connection:
    """Carries messages over a socket, for one thread at a time."""

    def __init__(self, stream: socket.socket) -> None:
        self._stream = stream

    def send(self, header: dict[str, Any], body: pa.Buffer | bytes = b"") -> None:
        """Write a message."""
        text = json.dumps(header, allow_nan=False).encode()
        self._stream.sendall(_LENGTHS.pack(len(text), len(body)) + text)
        if len(body):
            self._stream.sendall(body)

    def receive(self) -> tuple[dict[str, Any], pa.Buffer]:
        """Read the next message. Raises EOFError if the other end has gone."""
        header, body = _LENGTHS.unpack(self._read(_LENGTHS.size))
        return json.loads(self._read(header).to_pybytes()), self._read(body)

    def _read(self, size: int) -> pa.Buffer:
        buffer = pa.allocate_buffer(size)
        rest = memoryview(buffer)
        while rest:
            count = self._stream.recv_into(rest)
            if count == 0:
                raise EOFError
            rest = rest[count:]
        return buffer

    def close(self) -> None:
        """Hang up, which cancels any call in progress."""
        self._stream.close()


def encode(rows: pa.Table | pa.RecordBatch) -> pa.Buffer:
    """Return the body that holds the rows."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write(rows)
    return sink.getvalue()


def decode(body: pa.Buffer | bytes) -> pa.Table:
    """Return the rows in a body, without copying them."""
    return pa.ipc.open_stream(body).read_all()


def to_text(rows: pa.Table | pa.RecordBatch) -> str:
    """Return rows as they go inside a header, as a value does."""
    return base64.b64encode(encode(rows)).decode()


def from_text(text: str) -> pa.Table:
    """Return the rows that came inside a header."""
    return decode(base64.b64decode(text))


def schema_to_text(schema: pa.Schema) -> str:
    """Return a schema as it goes inside a header."""
    return base64.b64encode(schema.serialize()).decode()
