"""References to files, which are read only when asked."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tailrace.functions._calls import call
from tailrace.functions.url import _profiles

if TYPE_CHECKING:
    from tailrace.expression import Expression
    from tailrace.io import IOConfig


def file(url: Expression, io_config: IOConfig | None = None) -> Expression:
    """Give a reference to the file at each path or URL. A function gets it as a `File`."""
    return call("file", url, **_profiles(io_config))


def audio_file(
    url: Expression, verify: bool = False, io_config: IOConfig | None = None
) -> Expression:
    """Give an `AudioFile`. With verify, its first bytes must be those of audio."""
    return call("audio_file", url, verify=verify, **_profiles(io_config))


def image_file(
    url: Expression, verify: bool = False, io_config: IOConfig | None = None
) -> Expression:
    """Give an `ImageFile`. With verify, its first bytes must be those of an image."""
    return call("image_file", url, verify=verify, **_profiles(io_config))


def video_file(
    url: Expression, verify: bool = False, io_config: IOConfig | None = None
) -> Expression:
    """Give a `VideoFile`. With verify, its first bytes must be those of a video."""
    return call("video_file", url, verify=verify, **_profiles(io_config))


def file_path(file: Expression) -> Expression:
    """Give the path or URL of a file."""
    return call("file_path", file)


def file_size(file: Expression) -> Expression:
    """Give how many bytes a file has."""
    return call("file_size", file)


def file_exists(file: Expression) -> Expression:
    """Test whether there is such a file."""
    return call("file_exists", file)


def guess_mime_type(bytes_expr: Expression) -> Expression:
    """Give the media type that the first bytes show, or NULL."""
    return call("guess_mime_type", bytes_expr)


class _Methods:
    file_path = file_path
    file_size = file_size
    file_exists = file_exists
