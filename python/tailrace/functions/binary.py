"""Encodings and compression."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from tailrace.functions._calls import call

if TYPE_CHECKING:
    from tailrace.expression import Expression

_Charset = Literal["utf-8", "utf8", "base64", "hex"]
_Codec = Literal["deflate", "gzip", "gz", "zlib", "zstd"]


def encode(expr: Expression, charset: _Charset) -> Expression:
    """Encode text or bytes."""
    return call("encode", expr, codec=charset)


def decode(bytes: Expression, charset: _Charset) -> Expression:
    """Decode bytes, to text from UTF-8 and otherwise to bytes."""
    return call("decode", bytes, codec=charset)


def try_encode(expr: Expression, charset: _Charset) -> Expression:
    """Encode, with NULL for what cannot be."""
    return call("try_encode", expr, codec=charset)


def try_decode(bytes: Expression, charset: _Charset) -> Expression:
    """Decode, with NULL for what is malformed."""
    return call("try_decode", bytes, codec=charset)


def compress(expr: Expression, codec: _Codec) -> Expression:
    """Compress text or bytes."""
    return call("compress", expr, codec=codec)


def decompress(bytes: Expression, codec: _Codec) -> Expression:
    """Give the bytes that were compressed."""
    return call("decompress", bytes, codec=codec)


def try_compress(expr: Expression, codec: _Codec) -> Expression:
    """Compress text or bytes, which cannot fail."""
    return call("try_compress", expr, codec=codec)


def try_decompress(expr: Expression, codec: _Codec) -> Expression:
    """Decompress, with NULL for what is malformed."""
    return call("try_decompress", expr, codec=codec)


class _Methods:
    encode = encode
    decode = decode
    try_encode = try_encode
    try_decode = try_decode
    compress = compress
    decompress = decompress
    try_compress = try_compress
    try_decompress = try_decompress
