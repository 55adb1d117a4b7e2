"""What functions see of the user's program: its directory, environment, modules and log levels."""

import base64
import contextlib
import os
import sys
from typing import Any

from tailrace import _engine, _open_file, _process
from tailrace.udf import _relay

_sent: object = None
_specs: dict[str, object] = {}  # Importing a module anew gives it another.
_reloads = 0


def follow() -> None:
    """Keep the engine told from now on, and listen to its workers."""
    if _tell not in _engine.BEFORE:
        _engine.BEFORE.append(_tell)
        _engine.NOTICES.update(output=_relay.show_output, log=_relay.show_log)
        _engine.ERRORS["raised"] = _relay.rebuild


def _tell(call: str) -> None:
    global _sent
    if call.startswith("python_") or call in ("schema", "upload", "texts"):
        return  # These run no function.
    directory = ""
    with contextlib.suppress(OSError):  # It may have been removed.
        directory = os.getcwd()  # noqa: PTH109
    path = [entry or directory for entry in sys.path if isinstance(entry, str)]
    env = [f"{name}={value}" for name, value in os.environ.copy().items()]
    env.append(f"{_open_file.ADDRESS}={_process.engine().address}")
    levels, modules = _levels(), _count_reloads()
    state = _process.engine(), directory, path, env, levels, modules
    if state != _sent:
        _engine.call(
            "python_setting",
            python=_encode(sys.executable),
            path=list(map(_encode, path)),
            dir=_encode(directory),
            env=list(map(_encode, env)),
            levels=levels,
            modules=modules,
        )
        _sent = state


def _levels() -> dict[str, int]:
    logging = sys.modules.get("logging")
    if not logging:
        return {}
    loggers = {"": logging.root, **logging.root.manager.loggerDict}
    return {name: level for name, each in loggers.items() if (level := getattr(each, "level", 0))}


def _count_reloads() -> int:
    global _reloads
    specs = {}
    for name, module in sys.modules.copy().items():
        # A plain getattr would have a lazy module load itself.
        if isinstance(module, type(sys)) and name != "__main__":
            specs[name] = object.__getattribute__(module, "__dict__").get("__spec__")
    if any(_specs.get(name, spec) is not spec for name, spec in specs.items()):
        _reloads += 1
    _specs.update(specs)
    return _reloads


def _encode(text: str) -> str:
    return base64.b64encode(os.fsencode(text)).decode()


def _decode(text: str) -> str:
    return os.fsdecode(base64.b64decode(text))


class Follower:
    """Makes a worker's process like the user's, and leaves alone what only the worker has set."""

    def __init__(self) -> None:
        self._env = dict(os.environ)
        self._levels: dict[str, int] = {}

    def adopt(self, setting: dict[str, Any]) -> None:
        """Take on a setting, as Go's pyworker sends it."""
        import importlib
        import logging

        sys.path[:] = map(_decode, setting["Path"])
        importlib.invalidate_caches()
        with contextlib.suppress(OSError):  # Only a relative path needs it, and that will fail.
            os.chdir(_decode(setting["Dir"]))
        env = dict(_decode(entry).partition("=")[::2] for entry in setting["Env"] or ())
        for name in self._env.keys() - env.keys():
            os.environ.pop(name, None)
        os.environ.update({name: v for name, v in env.items() if self._env.get(name) != v})
        levels = setting["Levels"]
        for name in self._levels.keys() | levels.keys():
            logging.getLogger(name).setLevel(levels.get(name, logging.NOTSET))
        self._env, self._levels = env, levels
