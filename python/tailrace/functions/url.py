"""Moving whole files. docs/transfer.md has the options."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import tailrace
from tailrace.functions._calls import call

if TYPE_CHECKING:
    from tailrace.expression import Expression
    from tailrace.io import IOConfig


def _profiles(config: IOConfig | None) -> dict[str, Any]:
    """Return the options that name the credentials for a column of URLs."""
    from tailrace.io._config import locate

    return {"s3_profile": locate("s3://", config)[1], "profile": locate("https://", config)[1]}


def _policy(on_error: str, rejects: str | os.PathLike[str] | None) -> dict[str, Any]:
    if rejects is not None and on_error != "null":
        raise ValueError('a rejects file needs on_error="null"')
    return {"on_error": on_error, "rejects": None if rejects is None else os.fspath(rejects)}


def _allowed(allow: str | Iterable[str] | None) -> str | None:
    return allow if allow is None or isinstance(allow, str) else ",".join(allow)


def download(
    expr: Expression,
    max_connections: int = 32,
    on_error: Literal["raise", "null"] = "raise",
    io_config: IOConfig | None = None,
    *,
    timeout: float | None = None,
    max_bytes: int | None = None,
    allow: str | Iterable[str] | None = None,
    rejects: str | os.PathLike[str] | None = None,
) -> Expression:
    """Give the bytes at each path or URL.

    Each file gets timeout seconds, retries included. For URLs that you do not trust, allow lists
    where they may lead, as in `["https://*.example.com", "s3://bucket"]`.
    """
    bounds = {"timeout": timeout, "max_bytes": max_bytes, "allow": _allowed(allow)}
    options: dict[str, Any] = bounds | _policy(on_error, rejects) | _profiles(io_config)
    return call("download", expr, max_connections=max_connections, **options)


def upload(
    expr: Expression,
    location: str | Expression,
    max_connections: int = 32,
    on_error: Literal["raise", "null"] = "raise",
    io_config: IOConfig | None = None,
    *,
    timeout: float | None = None,
    max_bytes: int | None = None,
    allow: str | Iterable[str] | None = None,
    rejects: str | os.PathLike[str] | None = None,
) -> Expression:
    """Write each value to a file, and give its URL. The options are those of `download`.

    A location that is text is a folder, in which files get random names. A column has each path.
    """
    if not isinstance(location, tailrace.expression.Expression):
        folder = os.fspath(location)
        location = (folder if "://" in folder else Path(folder).resolve().as_uri()).rstrip(
            "/"
        ) + "/"
    bounds = {"timeout": timeout, "max_bytes": max_bytes, "allow": _allowed(allow)}
    options: dict[str, Any] = bounds | _policy(on_error, rejects) | _profiles(io_config)
    return call("upload", expr, location, max_connections=max_connections, **options)


class _Methods:
    download = download
    upload = upload
