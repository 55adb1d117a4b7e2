"""Images. docs/images.md has their formats, limits and tolerances."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Literal

from tailrace._media import ImageFormat, ImageMode, ImageProperty
from tailrace.functions._calls import call
from tailrace.functions.files import file
from tailrace.functions.url import _policy

if TYPE_CHECKING:
    from tailrace.expression import Expression

_HashMethod = Literal[
    "phash",
    "phash_simple",
    "dhash",
    "dhash_vertical",
    "ahash",
    "whash",
    "crop_resistant",
    "colorhash",
]


def decode_image(
    bytes: Expression,
    on_error: Literal["raise", "null"] = "raise",
    mode: str | ImageMode | None = ImageMode.RGB,
    *,
    orientation: bool = True,
    rejects: str | os.PathLike[str] | None = None,
) -> Expression:
    """Decode a JPEG, PNG, WebP, GIF, TIFF or BMP.

    Args:
        bytes: The contents of a file.
        on_error: With "null", a file that cannot be decoded gives NULL, and is counted.
        mode: What to convert each image to. None keeps the mode of its file.
        orientation: Turn the image as its EXIF data says.
        rejects: A file in which to note each of those NULLs, with its reason.
    """
    return call(
        "decode_image",
        bytes,
        *("mode", "any" if mode is None else ImageMode._of(mode).name),
        *("on_error", on_error, "orientation", orientation),
        *(("rejects", os.fspath(rejects)) if rejects else ()),
    )


def decode_image_file(
    file_expr: Expression,
    mode: str | ImageMode | None = None,
    on_error: Literal["raise", "null"] = "raise",
    *,
    orientation: bool = True,
    rejects: str | os.PathLike[str] | None = None,
) -> Expression:
    """Read a `File` and decode it. The options are those of `decode_image`."""
    contents = call("file_contents", file(file_expr), **_policy(on_error, rejects))
    return decode_image(contents, on_error, mode, orientation=orientation, rejects=rejects)


def image_file_metadata(
    file_expr: Expression,
    *,
    on_error: Literal["raise", "null"] = "raise",
    rejects: str | os.PathLike[str] | None = None,
) -> Expression:
    """Give a struct of a `File`'s width and height as stored, its format and its mode."""
    return call("image_header", file(file_expr), orientation=False, **_policy(on_error, rejects))


def encode_image(image: Expression, image_format: str | ImageFormat) -> Expression:
    """Encode an image as PNG, JPEG, TIFF, GIF or BMP."""
    return call("encode_image", image, ImageFormat._of(image_format).name)


def resize(image: Expression, w: int, h: int) -> Expression:
    """Scale an image to a width and a height, with a bilinear filter."""
    return call("resize", image, w, h)


def crop(image: Expression, bbox: tuple[int, int, int, int] | Expression) -> Expression:
    """Give the part of an image within a box of x, y, width and height. NULL if there is none."""
    if isinstance(bbox, tuple | list):
        if len(bbox) != 4 or not all(isinstance(number, int) for number in bbox):
            raise ValueError(f"a box is four integers, x, y, width and height, not {bbox!r}")
        return call("crop", image, [*bbox])
    return call("crop", image, bbox)


def convert_image(image: Expression, mode: str | ImageMode) -> Expression:
    """Give an image in another mode. Alpha is dropped, or added as opaque."""
    return call("convert_image", image, ImageMode._of(mode).name)


def image_to_tensor(image: Expression) -> Expression:
    """Give an image's samples as a tensor of rows, columns and channels."""
    return call("image_to_tensor", image)


def image_attribute(
    image: Expression, name: Literal["width", "height", "channel", "mode"] | ImageProperty
) -> Expression:
    """Give an image's width, its height, its number of channels, or the number of its mode."""
    return call("image_attribute", image, name=ImageProperty._of(name).name.lower())


def image_width(image: Expression) -> Expression:
    """Give an image's width in pixels."""
    return image_attribute(image, "width")


def image_height(image: Expression) -> Expression:
    """Give an image's height in pixels."""
    return image_attribute(image, "height")


def image_channel(image: Expression) -> Expression:
    """Give an image's number of channels."""
    return image_attribute(image, "channel")


def image_mode(image: Expression) -> Expression:
    """Give the number of an image's `ImageMode`."""
    return image_attribute(image, "mode")


def image_hash(
    image: Expression,
    *,
    method: _HashMethod = "phash",
    hash_size: int = 8,
    binbits: int = 3,
    segments: int = 3,
) -> Expression:
    """Give bytes in which similar images differ by few bits.

    Args:
        image: The image.
        method: How to hash it.
        hash_size: The side of the square of bits, for all but "colorhash".
        binbits: The bits for each of the 14 kinds of colour in a "colorhash".
        segments: The side of the square of tiles that "crop_resistant" hashes one by one.
    """
    sizes = "size", hash_size, "bin_bits", binbits, "segments", segments
    return call("image_hash", image, "method", method, *sizes)


class _Methods:
    decode_image = decode_image
    image_file_metadata = image_file_metadata
    encode_image = encode_image
    resize = resize
    crop = crop
    convert_image = convert_image
    image_to_tensor = image_to_tensor
    image_attribute = image_attribute
    image_width = image_width
    image_height = image_height
    image_channel = image_channel
    image_mode = image_mode
    image_hash = image_hash

    def decode_image_file(self: Any, **options: Any) -> Expression:
        """Read a `File` and decode it, with the options of `functions.decode_image_file`."""
        return decode_image_file(self, **options)
