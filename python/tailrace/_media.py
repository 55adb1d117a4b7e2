"""The words that describe images and files."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import Any


def _member(kind: Any, given: object) -> Any:
    """Return the member that was given as itself, or by its name in any case."""
    for member in kind:
        if given is member or (isinstance(given, str) and given.lower() == member.name.lower()):
            return member
    raise ValueError(f"unknown {kind.__name__} {given!r}: use {', '.join(kind.__members__)}")


_by_name: Any = classmethod(_member)


class _Named(enum.Enum):
    @classmethod
    def _of(cls, given: object) -> Any:
        return _member(cls, given)

    def __int__(self) -> int:
        return int(self.value)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"


class ImageMode(_Named):
    """What a pixel is: grey or colour, without or with alpha, in 8 bits, 16 bits or floats."""

    L = 1
    LA = 2
    RGB = 3
    RGBA = 4
    L16 = 5
    LA16 = 6
    RGB16 = 7
    RGBA16 = 8
    RGB32F = 9
    RGBA32F = 10

    from_mode_string = _by_name


class ImageFormat(_Named):
    """A format that images can be encoded in."""

    PNG = 1
    JPEG = 2
    TIFF = 3
    GIF = 4
    BMP = 5

    from_format_string = _by_name


class ImageProperty(_Named):
    """What `image_attribute` can tell of an image."""

    Height = 1
    Width = 2
    Channel = 3
    Mode = 4

    from_property_string = _by_name


@dataclass(frozen=True, repr=False)
class MediaType:
    """What a file is known to hold."""

    _name: str

    @classmethod
    def unknown(cls) -> MediaType:
        """Anything."""
        return cls("unknown")

    @classmethod
    def image(cls) -> MediaType:
        """An image."""
        return cls("image")

    @classmethod
    def audio(cls) -> MediaType:
        """Sound."""
        return cls("audio")

    @classmethod
    def video(cls) -> MediaType:
        """A video."""
        return cls("video")

    @classmethod
    def hdf5(cls) -> MediaType:
        """HDF5's groups and arrays."""
        return cls("hdf5")

    def __repr__(self) -> str:
        return f"MediaType.{self._name}()"
