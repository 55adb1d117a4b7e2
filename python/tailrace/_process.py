"""The engine's process, which starts on first use and ends with ours.

The engine runs until its standard input ends, and only the process that started it holds that pipe.
A forked child uses its parent's engine, through connections of its own.
"""

import atexit
import contextlib
import json
import os
import shutil
import subprocess
import sys
import threading
import weakref
from pathlib import Path
from typing import Any

from tailrace import _wire
from tailrace.exceptions import EngineError

_EXIT_SECONDS = 5
_FOLLOWED = ("AWS_", "HF_")  # How the variables start that the engine's stores read.

# SET's values by name, for an engine that starts later.
settings: dict[str, str | None] = {}


def binary() -> Path:
    """Return the path of the tailrace program."""
    bundled = Path(__file__).with_name("bin") / f"tailrace{'.exe' * (sys.platform == 'win32')}"
    return Path(os.environ.get("TAILRACE_BINARY") or bundled)


class Engine:
    """A running engine, and this process as its client."""

    def __init__(self) -> None:
        self._client = 0
        self._connections: weakref.WeakSet[_wire.Connection] = weakref.WeakSet()
        self._lifeline: _wire.Connection | None = None
        self._for_child: tuple[_wire.Connection, int] | None = None
        self.process: subprocess.Popen[bytes] | None = None  # None in a forked child.
        self.address = ""
        try:
            self._start()
            self._lifeline, self._client = self._request("attend")
            for name, value in settings.items():
                self._request("set", name=name, value=value)[0].close()
        except BaseException:
            self.stop()
            raise

    def _start(self) -> None:
        try:
            # A terminal sends Ctrl-C to its whole group of processes, so the engine gets its own.
            self.process = subprocess.Popen(
                [binary(), "serve"],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            raise EngineError(f"cannot start the engine: {error}; reinstall tailrace") from None
        assert self.process.stdout
        with self.process.stdout as output:
            line = output.readline()
        if not line.startswith(b"{"):
            raise EngineError(f"{binary()} did not start as an engine: see its standard error")
        greeting = json.loads(line)
        self.address = greeting["address"]
        if greeting["release"] != _wire.RELEASE:
            raise EngineError(
                f"{binary()} is release {greeting['release']}, but this package is {_wire.RELEASE}:"
                " unset TAILRACE_BINARY, or reinstall tailrace"
            )

    def connect(self) -> _wire.Connection:
        """Open the connection for one call."""
        with lock:  # A fork must find every connection in the set.
            connection = _wire.connect(self.address)
            self._connections.add(connection)
        return connection

    def header(self, name: str, args: dict[str, Any]) -> dict[str, Any]:
        """Return the header of a call."""
        followed = {key: os.getenv(key) for key in os.environ if key.startswith(_FOLLOWED)}
        header = {**args, "call": name, "client": self._client, "environment": followed}
        with contextlib.suppress(OSError):  # The directory may have been removed.
            header["directory"] = str(Path.cwd())
        return header

    def _request(self, name: str, /, **args: Any) -> tuple[_wire.Connection, Any]:
        connection = self.connect()
        connection.send(self.header(name, args))
        reply, _ = connection.receive()
        if "error" in reply:
            raise EngineError(f"cannot start the engine: {reply['error']}")
        return connection, reply["result"]

    def release(self, number: int) -> None:
        """Give up a held thing. One short write takes no lock, so a finalizer may."""
        with contextlib.suppress(OSError, ValueError):  # It went with the engine.
            if self._lifeline:
                self._lifeline.send({"release": number})

    def is_running(self) -> bool:
        """Tell whether the engine is still there."""
        if self.process:
            return self.process.poll() is None
        return self._lifeline is not None and not self._lifeline.has_ended()

    def stop(self) -> int | None:
        """End the engine if it is ours, and return its exit status."""
        lifeline, self._lifeline = self._lifeline, None
        if lifeline:
            lifeline.close()
        if not self.process:
            return None
        assert self.process.stdin
        self.process.stdin.close()
        try:
            self.process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
        if self.process.wait() and self.address.startswith("/"):
            shutil.rmtree(Path(self.address).parent, ignore_errors=True)
        return self.process.returncode

    def prepare_child(self) -> None:
        """Claim all that we hold for the child, which may need it after we have dropped it."""
        with contextlib.suppress(OSError, EOFError):  # The child will start an engine.
            self._for_child = self._request("attend")

    def forked(self, *, in_child: bool) -> None:
        """Leave each process with only its own connections."""
        for_child, self._for_child = self._for_child, None
        if not in_child:
            if for_child:
                for_child[0].close()
            return
        self._lifeline, self._client = for_child or (None, 0)
        for connection in self._connections:
            if connection is not self._lifeline:
                connection.close()
        if self.process and self.process.stdin:
            self.process.stdin.close()
            self.process.returncode = 0  # It is not the child's to wait for.
        self.process = None


lock = threading.RLock()
current: Engine | None = None


def engine() -> Engine:
    """Return the engine, starting one if none is running."""
    global current
    with lock:
        if current and not current.is_running():
            forget(current)
        if not current:
            current = Engine()
        return current


def forget(ended: Engine) -> int | None:
    """Clean up after an engine, and return its exit status if that is known."""
    global current
    with lock:
        if current is ended:
            current = None
        return ended.stop()


@atexit.register
def _at_exit() -> None:
    if current:
        forget(current)


def _before_fork() -> None:
    lock.acquire()
    if current:
        current.prepare_child()


def _after_fork(*, in_child: bool) -> None:
    try:
        if current:
            current.forked(in_child=in_child)
    finally:
        lock.release()


if sys.platform != "win32":
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=lambda: _after_fork(in_child=False),
        after_in_child=lambda: _after_fork(in_child=True),
    )
