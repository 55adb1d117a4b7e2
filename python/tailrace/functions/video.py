"""Video, through an installed ffmpeg. A path will do for a file."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Literal

from tailrace.functions._calls import call
from tailrace.functions.url import _policy

if TYPE_CHECKING:
    from tailrace.expression import Expression


def video_metadata(
    file_expr: Expression,
    *,
    on_error: Literal["raise", "null"] = "raise",
    rejects: str | os.PathLike[str] | None = None,
) -> Expression:
    """Give a struct of width, height, fps, frame_count and time_base."""
    return call("video_metadata", file_expr, **_policy(on_error, rejects))


def video_keyframes(
    file_expr: Expression,
    *,
    start_time: float = 0,
    end_time: float | None = None,
    on_error: Literal["raise", "null"] = "raise",
    rejects: str | os.PathLike[str] | None = None,
) -> Expression:
    """Give a list of the images of the key frames between two times, in seconds."""
    return call("video_keyframes", file_expr, start_time, end_time, **_policy(on_error, rejects))


def video_frames(
    file_expr: Expression,
    *,
    start_time: float | Expression = 0,
    end_time: float | Expression | None = None,
    width: int | None = None,
    height: int | None = None,
    is_key_frame: bool | None = None,
    sample_interval_seconds: float | None = None,
    on_error: Literal["raise", "null"] = "raise",
    rejects: str | os.PathLike[str] | None = None,
) -> Expression:
    """Give a list of the frames between two times. `read_video_frames` streams them instead."""
    return call(
        "video_frames",
        file_expr,
        start_time,
        end_time,
        width=width,
        height=height,
        is_key_frame=is_key_frame,
        sample_interval_seconds=sample_interval_seconds,
        **_policy(on_error, rejects),
    )


class _Methods:
    video_metadata = video_metadata
    video_keyframes = video_keyframes
    video_frames = video_frames
