"""A file that the engine has open for us. Go's package server has the protocol, in files.go."""

from __future__ import annotations

import io
import os
from typing import Any

from tailrace import _engine, _process, _wire
from tailrace._lazy import pa

# Set for workers, which read through the engine that has their query's credentials.
ADDRESS = "TAILRACE_WORKER_ENGINE"


class RawFile(io.RawIOBase):
    """Each read is one request to the engine."""

    _connection: _wire.Connection | None = None

    def __init__(self, reference: dict[str, Any], *, own_engine: bool) -> None:
        header = {"call": "file_open", "file": reference}
        if (address := os.environ.get(ADDRESS)) and not own_engine:
            self._connection = _wire.connect(address)
        else:
            engine = _process.engine()
            self._connection, header = engine.connect(), engine.header("file_open", header)
        self._position = 0
        self.size: int = self.ask(header)[0]

    def ask(self, header: dict[str, Any]) -> tuple[Any, pa.Buffer]:
        """Return the result and body of one request. A failure closes the file."""
        if not self._connection:
            raise ValueError("I/O operation on closed file")
        try:
            self._connection.send(header)
            reply, body = self._connection.receive()
            if "error" in reply:
                raise _engine.ERRORS[reply.get("kind")](reply["error"], reply.get("payload"))
        except BaseException:
            self.close()
            raise
        return reply["result"], body

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        into = memoryview(buffer).cast("B")
        count, body = self.ask({"offset": self._position, "length": len(into)})
        into[:count] = memoryview(body).cast("B") if count else b""
        self._position += count
        return int(count)

    def readall(self) -> bytes:
        return b"".join(
            iter(lambda: self.read(min(max(self.size - self._position, 0), 4 << 20)), b"")
        )

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self.size)[whence]
        if position < 0:
            raise OSError(f"cannot seek to {position}, before the start of the file")
        self._position = position
        return position

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()
        super().close()


class OpenFile(io.BufferedReader):
    """A binary file that fetches only what is read, and a little more."""

    def __init__(self, file: RawFile, buffer_size: int | None) -> None:
        self._file = file
        super().__init__(self._file, buffer_size or 64 << 10)

    def size(self) -> int:
        """Return how many bytes the file has."""
        return self._file.size

    def guess_mime_type(self) -> str | None:
        """Return the media type that the first bytes show."""
        return self._file.ask({"mimeType": True})[0] or None
