"""NumPy's arrays and Pillow's images to the storage of images, and back, an image at a time."""

import base64
import struct
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tailrace import _infer, _values
from tailrace._media import ImageMode
from tailrace.datatype import DataType

# The samples and channels of each mode, in their order.
_PIXELS = [(np.dtype(kind), channels) for kind in ("u1", "<u2") for channels in (1, 2, 3, 4)]
_PIXELS += [(np.dtype("<f4"), 3), (np.dtype("<f4"), 4)]

_THUMBNAIL_SIDE = 128


def mode_of(picture: Any) -> ImageMode:
    """Return the mode that holds a Pillow image."""
    if picture.mode in ImageMode.__members__:
        return ImageMode[picture.mode]
    if picture.mode.startswith("I;16"):
        return ImageMode.L16
    if picture.mode in ("I", "F"):
        raise ValueError(f"no mode holds Pillow's {picture.mode!r}: convert the image first")
    if picture.mode == "1":
        return ImageMode.L
    return ImageMode.RGBA if picture.has_transparency_data else ImageMode.RGB


def to_storage(values: Sequence[Any], dtype: DataType) -> pa.Array:
    """Return the storage of Pillow's images, or of arrays of rows, columns and maybe channels."""
    rows = [(b"", 0, 0, 0) if value is None else _row(value, dtype) for value in values]
    fields = list(dtype._arrow.storage_type)
    parts = [pa.array([row[i] for row in rows], field.type) for i, field in enumerate(fields)]
    return pa.StructArray.from_arrays(parts, fields=fields, mask=_values.nulls(values))


def _row(value: Any, dtype: DataType) -> tuple[Any, int, int, int]:
    if _infer.is_a(type(value), "PIL.Image.Image"):
        held = mode_of(value)
        value = value if held.name in (value.mode, "L16") else value.convert(held.name)
    array = np.asarray(value)
    if array.ndim not in (2, 3):
        raise ValueError(f"an image has 2 or 3 dimensions, but this has the shape {array.shape}")
    height, width, channels = np.atleast_3d(array).shape
    pixel = (array.dtype.newbyteorder("<"), channels)
    if pixel not in _PIXELS:
        raise TypeError(
            f"no mode has {channels} channels of {array.dtype}: "
            "use 1 to 4 of uint8 or uint16, or 3 or 4 of float32"
        )
    mode, size = ImageMode(_PIXELS.index(pixel) + 1), (height, width)
    if dtype.image_mode not in (None, mode) or dtype._parts.get("shape", size) != size:
        raise ValueError(f"the type {dtype} cannot hold an image of {mode}, {height} x {width}")
    return np.ascontiguousarray(array, pixel[0]).ravel().view("u1").data, height, width, int(mode)


def from_storage(storage: pa.Array) -> list[Any]:
    """Return an array for each image. It is a copy, which functions are free to write to."""
    data, *rest = storage.flatten()
    rows = zip(data, *(part.to_pylist() for part in rest), strict=True)
    return [_array(*row) if row[0].is_valid else None for row in rows]


def _array(data: pa.Scalar, height: int, width: int, mode: int) -> Any:
    kind, channels = _PIXELS[ImageMode(mode).value - 1]
    return np.frombuffer(data.as_buffer(), kind).reshape(height, width, channels).copy()


def thumbnail(image: Any) -> str:
    """Return the HTML of a small copy of an image, in which each pixel is the mean of a square."""
    height, width, channels = image.shape
    full = 1 if image.dtype.kind == "f" else np.iinfo(image.dtype).max
    step = -(-max(height, width) // _THUMBNAIL_SIDE)
    tops, lefts = np.arange(0, height, step), np.arange(0, width, step)
    rows = np.stack([image[top : top + step].mean(0) for top in tops])
    means = np.add.reduceat(rows, lefts, 1) / np.diff(lefts, append=width)[:, None]
    small = (np.nan_to_num(means / full).clip(0, 1) * 255).round().astype("u1")
    colors = (0, 4, 2, 6)[channels - 1]
    chunks = {
        b"IHDR": struct.pack(">IIBB3x", len(lefts), len(tops), 8, colors),
        b"IDAT": zlib.compress(b"".join(b"\0" + row.tobytes() for row in small)),
        b"IEND": b"",
    }
    png = b"\x89PNG\r\n\x1a\n" + b"".join(
        len(data).to_bytes(4) + name + data + zlib.crc32(name + data).to_bytes(4)
        for name, data in chunks.items()
    )
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return f'<img alt="an image of {width} by {height} pixels" src="{source}">'
