"""Sound, through an installed ffmpeg. A path will do for a file."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Literal

from tailrace.functions._calls import call
from tailrace.functions.url import _policy

if TYPE_CHECKING:
    from tailrace.expression import Expression


def audio_metadata(
    file_expr: Expression,
    *,
    on_error: Literal["raise", "null"] = "raise",
    rejects: str | os.PathLike[str] | None = None,
) -> Expression:
    """Give a struct of sample_rate, channels, frames, format and subtype."""
    return call("audio_metadata", file_expr, **_policy(on_error, rejects))


def resample(
    file_expr: Expression,
    sample_rate: int,
    *,
    on_error: Literal["raise", "null"] = "raise",
    rejects: str | os.PathLike[str] | None = None,
) -> Expression:
    """Give the sound as a tensor of frames by channels, or only frames if it has one channel."""
    return call("resample", file_expr, sample_rate=sample_rate, **_policy(on_error, rejects))
