"""The program that runs users' functions for the engine. Go's package pyworker has the protocol."""

from __future__ import annotations

import codecs
import contextlib
import contextvars
import functools
import gc
import io
import logging
import math
import os
import pickle
import queue
import sys
import threading
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from tailrace import _arrow_types, _wire
from tailrace.series import Series
from tailrace.udf import _aggregate, _relay, _setting, _steps, metrics
from tailrace.udf._call import Call

if TYPE_CHECKING:
    import asyncio

_GRACE_SECONDS = 1  # To exit in, once the engine has gone.

_call_id: contextvars.ContextVar[int] = contextvars.ContextVar("call", default=0)


class _Channel:
    """The pipes to the engine, taken out of reach of the user's code. Any thread may send."""

    def __init__(self) -> None:
        sys.stdout.flush()
        self._output = io.FileIO(os.dup(1), "w")
        self.recv_into = io.FileIO(os.dup(0)).readinto
        with io.FileIO(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self.sendall(b"\0")
        self.connection = _wire.Connection(self)  # type: ignore[arg-type]
        self._sending, self._pid = threading.RLock(), os.getpid()

    def sendall(self, data: Any) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._output.write(rest) :]

    def send(self, header: dict[str, Any], body: _wire.Body = b"") -> None:
        """Send a message that is of the running call."""
        with self._sending, contextlib.suppress(BrokenPipeError):  # The reader sees to the exit.
            self.connection.send({"call": _call_id.get(), **header}, body)

    def notify(self, kind: str, payload: Any, text: str = "") -> None:
        """Send a notice. A child that the user's code has forked writes the text instead."""
        if os.getpid() == self._pid:
            self.send({"notice": kind, "payload": payload})
        else:
            os.write(2, text.encode(errors="replace"))


class _Output(io.RawIOBase):
    """What lies under sys.stdout or sys.stderr."""

    def __init__(self, channel: _Channel, stream: str) -> None:
        self._channel, self.name = channel, stream
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 2

    def write(self, data: Any) -> int:
        text = self._decoder.decode(bytes(data))
        self._channel.notify("output", {"stream": self.name, "text": text}, text)
        return len(data)


class _LogHandler(logging.Handler):
    def __init__(self, channel: _Channel) -> None:
        super().__init__()
        self._channel = channel

    def emit(self, record: logging.LogRecord) -> None:
        def plain(value: Any) -> Any:
            is_number = isinstance(value, float) and math.isfinite(value)
            return value if is_number or isinstance(value, str | int | None) else str(value)

        try:
            text = self.format(record)  # This also sets message and exc_text.
            fields = {**vars(record), "msg": record.message, "args": None, "exc_info": None}
            self._channel.notify("log", {k: plain(v) for k, v in fields.items()}, text + "\n")
        except Exception:
            self.handleError(record)


class _Owner:
    def __init__(self, code: pa.Buffer, coroutines: int) -> None:
        self._code, self.coroutines = code, coroutines

    @functools.cached_property
    def instance(self) -> Any:
        return pickle.loads(self._code)()

    @functools.cached_property
    def slots(self) -> asyncio.Semaphore:
        import asyncio

        return asyncio.Semaphore(self.coroutines)


class _Function:
    """Is unpickled by its first call, which so gets any error of that."""

    def __init__(self, code: pa.Buffer, owner: _Owner) -> None:
        self._code, self.owner = code, owner

    @functools.cached_property
    def call(self) -> Call:
        return pickle.loads(self._code)  # type: ignore[no-any-return]

    @functools.cached_property
    def target(self) -> Any:
        target = self.call.target
        try:
            if isinstance(target, str):
                return getattr(self.owner.instance, target)
            return _aggregate.Steps(self.call, target()) if self.call.state else target
        except Exception as error:
            error.add_note(f"while making the instance for {self.call.name}")
            raise

    def task(self, header: dict[str, Any], body: pa.Buffer) -> _steps.RowTask:
        columns = _columns(body)
        named = zip(columns, self.call.names(len(columns)), strict=True)
        task = _steps.TASKS[header["step"]]
        return task(self.call, [column.rename(name) for column, name in named], header["rows"])


def _columns(body: pa.Buffer) -> list[Series]:
    rows = _wire.decode(body)
    fields = zip(rows.columns, rows.schema, strict=True)
    return [Series(array, field.name, _arrow_types.from_field(field)) for array, field in fields]


class _Worker:
    """Runs calls on the main thread, and async ones on another with an event loop."""

    def __init__(self) -> None:
        self._channel = _Channel()
        self._inbox: queue.SimpleQueue[tuple[dict[str, Any], pa.Buffer] | None] = (
            queue.SimpleQueue()
        )
        self._follower = _setting.Follower()
        self._known: dict[int, Any] = {}
        self._waiting: dict[int, Any] = {}
        self._streams = [
            io.TextIOWrapper(
                io.BufferedWriter(_Output(self._channel, name)),
                encoding="utf-8",
                errors="backslashreplace",
                line_buffering=True,
            )
            for name in ("stdout", "stderr")
        ]

    def serve(self) -> None:
        sys.stdout, sys.stderr = self._streams
        logging.root.addHandler(_LogHandler(self._channel))
        threading.Thread(target=self._read, daemon=True).start()
        gc.freeze()  # What has been imported is no garbage, and need not be searched for any.
        while message := self._inbox.get():
            contextvars.copy_context().run(self._handle, *message)
        self._known.clear()
        gc.collect()

    def _read(self) -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                self._inbox.put(self._channel.connection.receive())
        self._inbox.put(None)
        time.sleep(_GRACE_SECONDS)
        os._exit(1)

    def _handle(self, header: dict[str, Any], body: pa.Buffer) -> None:
        match header:
            case {"call": number, "of": function}:
                _call_id.set(number)
                self._channel.send({"started": True})
                if header["async"]:
                    self._start(self._known[function], header, body)
                else:
                    self._run(self._known[function], header, body)
            case {"setting": setting}:
                self._follower.adopt(setting)
            case {"owner": number, "coroutines": coroutines}:
                self._known[number] = _Owner(body, coroutines)
            case {"function": number, "of": owner}:
                self._known[number] = _Function(body, self._known[owner])
            case {"forget": number}:
                del self._known[number]
            case {"cancel": number} if number in self._waiting:
                self._loop.call_soon_threadsafe(self._cancel, number)

    def _run(self, function: _Function, header: dict[str, Any], body: pa.Buffer) -> None:
        with self._answering() as answer:
            if header["step"] in _aggregate.STEPS:
                answer.values = getattr(function.target, header["step"])(_columns(body))
            else:
                task = function.task(header, body)
                answer.values, answer.bad = task.run(function.target), task.bad

    def _start(self, function: _Function, header: dict[str, Any], body: pa.Buffer) -> None:
        import asyncio

        async def run() -> None:
            with self._answering() as answer:
                task, owner = function.task(header, body), function.owner
                answer.values = await task.run_async(function.target, owner.slots, owner.coroutines)
                answer.bad = task.bad

        # The task takes its first step before any later callback, so it answers even if cancelled.
        self._waiting[number := header["call"]] = None
        self._loop.call_soon_threadsafe(
            lambda: self._waiting.update({number: asyncio.create_task(run())})
        )

    def _cancel(self, number: int) -> None:
        if task := self._waiting.get(number):
            self._loop.call_soon(task.cancel)

    @functools.cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        import asyncio

        loop = asyncio.new_event_loop()

        def run() -> None:
            while True:  # A task's SystemExit stops the loop, and its call is still to be answered.
                with contextlib.suppress(SystemExit, KeyboardInterrupt):
                    loop.run_forever()

        threading.Thread(target=run, daemon=True).start()
        return loop

    @contextlib.contextmanager
    def _answering(self) -> Iterator[_Answer]:
        """Send the answer that the block fills in, or else what it raises."""
        answer = _Answer()
        body: _wire.Body = b""
        header: dict[str, Any]
        metrics._counters.set({})
        try:
            yield answer
            body = _wire.encode(pa.Table.from_arrays([answer.values], ["result"]))
            header = {"done": True, "bad": answer.bad}
        except BaseException as error:
            header = {"raised": _relay.summary(error), "payload": _relay.flatten(error)}
        for stream in self._streams:
            with contextlib.suppress(ValueError):  # The user's code has closed it.
                stream.flush()
        if counters := metrics._counters.get():
            self._channel.notify("counters", metrics._listed(counters))
        self._waiting.pop(_call_id.get(), None)
        self._channel.send(header, body)


class _Answer:
    values: pa.Array | pa.ChunkedArray
    bad: list[dict[str, str]] | None = None


if __name__ == "__main__":
    _Worker().serve()
