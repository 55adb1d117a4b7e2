"""Turns Daft's options for an endpoint into a call of the engine's function."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, Any

import tailrace
from tailrace import _engine
from tailrace.ai import _formats
from tailrace.functions._calls import call

if TYPE_CHECKING:
    from tailrace.expression import Expression

_DEFAULT_URL = "https://api.openai.com/v1"
_POLICIES = {"raise": "raise", "log": "null", "ignore": "null", None: None}

# The engine's own options. A call takes no notice of those that are another task's, since a
# provider's options go to all of its calls.
_COMMON = (
    "model organization project timeout max_retries concurrency requests_per_minute"
    " tokens_per_minute"
)
_OF_TASK = {
    "embed_text": "dimensions size batch_size batch_token_limit",
    "embed_image": "dimensions size",
    "classify_text": "system_message",
    "classify_image": "system_message",
    "prompt": "system_message",
}
_NOT_SENT = {*" ".join(_OF_TASK.values()).split(), "num_gpus"}
# These would put secrets into a plan, or give an answer of another shape.
_REFUSED = {"default_headers", "extra_headers", "default_query", "extra_query", "stream"}


class _Key(_engine.Handle):
    """Stands for a key in a plan, which so holds only a number."""

    def __init__(self, key: str) -> None:
        self._key = key

    @property
    def number(self) -> int:
        number: int = _engine.call("storage_profile", bearerToken=self._key)
        return number

    def __reduce__(self) -> tuple[Any, ...]:
        return _Key, (self._key,)


class Remote:
    """A model behind an endpoint."""

    def __init__(self, options: dict[str, Any]) -> None:
        if refused := sorted(_REFUSED & options.keys()):
            raise ValueError(f"the option {refused[0]} is not supported")
        self._options = options

    def apply(self, task: str, columns: list[Expression], labels: list[str] | None) -> Expression:
        """Return the call of the model."""
        given = dict(self._options)
        names = f"{_COMMON} {_OF_TASK[task]}".split()
        options = {name: given.pop(name, None) for name in names} | _access(given) | _policy(given)
        if not given.pop("supports_overriding_dimensions", True) and options.get("dimensions"):
            options["size"] = options.pop("dimensions")
        uses_chat = given.pop("use_chat_completions", task != "prompt")
        return_format = given.pop("return_format", None)
        body = given.pop("extra_body", None) or {}
        body = {name: value for name, value in given.items() if name not in _NOT_SENT} | body
        options["extra_body"] = json.dumps(body, allow_nan=False) if body else None
        if task.startswith("embed"):
            return _embed(task, columns[0], options)
        options["api"] = "chat" if uses_chat else "responses"
        if task == "prompt":
            return _prompt(columns, return_format, options)
        if not labels:
            raise ValueError(f"{task} needs labels, since this model has no classes of its own")
        return call(task, *columns, labels, **options)


def _access(given: dict[str, Any]) -> dict[str, Any]:
    """Take the options that say where to ask. The engine's environment may be older than ours."""
    url = str(given.pop("base_url", None) or os.environ.get("OPENAI_BASE_URL") or _DEFAULT_URL)
    key, variable = given.pop("api_key", None), given.pop("api_key_env", None)
    if key is None:
        key = os.environ.get(variable or "OPENAI_API_KEY", "")
    if not isinstance(key, str):
        raise TypeError(f"api_key must be text, not {type(key).__name__}")
    if not key and (variable or url == _DEFAULT_URL):
        source = "the variable that api_key_env names" if variable else "OPENAI_API_KEY"
        raise ValueError(f"there is no key: pass api_key, or set {source}")
    return {"base_url": url, "profile": _Key(key)}


def _policy(given: dict[str, Any]) -> dict[str, Any]:
    on_error, rejects = given.pop("on_error", None), given.pop("rejects", None)
    if on_error not in _POLICIES:
        raise ValueError(f"on_error must be 'raise', 'log' or 'ignore', not {on_error!r}")
    return {"on_error": _POLICIES[on_error], "rejects": rejects and os.fspath(rejects)}


def _embed(task: str, column: Expression, options: dict[str, Any]) -> Expression:
    """Return the call, after asking once for the size of its embeddings if that is not known."""
    sample = "size" if task == "embed_text" else _pixels()
    once: dict[str, Any] = options | {"on_error": None, "rejects": None}
    trial = tailrace.from_pydict({"x": [sample]}).select(call(task, tailrace.col("x"), **once))
    if not trial.schema()["x"].dtype.is_embedding():
        options["size"] = len(trial.to_pydict()["x"][0])
    return call(task, column, **options)


def _pixels() -> bytes:
    """Return the file of a small image, which the engine makes so that Pillow is not needed."""
    import numpy as np

    blank = tailrace.from_pydict({"x": [np.zeros((32, 32, 3), np.uint8)]})
    image = tailrace.col("x").cast(tailrace.DataType.image("RGB"))
    file: bytes = blank.select(image.encode_image("PNG")).to_pydict()["x"][0]
    return file


def _prompt(parts: list[Expression], return_format: Any, options: dict[str, Any]) -> Expression:
    returns = tailrace.lit(None)
    if return_format is not None:
        dtype, schema = _formats.describe(return_format)
        returns, options["schema"] = returns.cast(dtype), schema and json.dumps(schema)
    return call("prompt", *parts, returns, image_urls=True, **options)
