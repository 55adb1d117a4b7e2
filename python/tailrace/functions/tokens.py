"""Text as a language model's tokens. docs/models.md has the vocabularies."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tailrace.functions._calls import call

if TYPE_CHECKING:
    from tailrace.expression import Expression
    from tailrace.io import IOConfig


def _call(name: str, expr: Expression, path: str, config: Any, **options: Any) -> Expression:
    from tailrace.io._config import locate

    (path,), profile = locate(path, config)
    return call(name, expr, path, profile=profile, **options)


def tokenize_encode(
    expr: Expression,
    tokens_path: str,
    *,
    io_config: IOConfig | None = None,
    pattern: str | None = None,
    special_tokens: str | None = None,
    use_special_tokens: bool | None = None,
) -> Expression:
    """Give the tokens of a text, by one of OpenAI's vocabularies or by a file in that format.

    A file needs the pattern that cuts text into words, and may have "llama3" as special_tokens.
    Without those or use_special_tokens, the name of a special token is text like any other.
    """
    special = {"special_tokens": special_tokens, "use_special_tokens": use_special_tokens}
    return _call("tokenize_encode", expr, tokens_path, io_config, pattern=pattern, **special)


def tokenize_decode(
    expr: Expression,
    tokens_path: str,
    *,
    io_config: IOConfig | None = None,
    pattern: str | None = None,
    special_tokens: str | None = None,
) -> Expression:
    """Give the text of a list of tokens. The arguments are those of `tokenize_encode`."""
    options = {"pattern": pattern, "special_tokens": special_tokens}
    return _call("tokenize_decode", expr, tokens_path, io_config, **options)


class _Methods:
    tokenize_encode = tokenize_encode
    tokenize_decode = tokenize_decode
