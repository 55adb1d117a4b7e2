"""Writes the images in this folder, with Pillow and tifffile."""

import struct
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

HERE = Path(__file__).parent
bands = [Image.effect_mandelbrot((37, 35), (-2, -1, right, 1), 30) for right in (0, 1, 2)]
picture = Image.merge("RGB", bands)
for mode, subsampling, restart in ("RGB", 2, 0), ("RGB", 0, 2), ("L", 0, 0), ("CMYK", 0, 0):
    for kind in "sequential", "progressive":
        picture.convert(mode).save(
            HERE / f"{kind}-{mode}-{subsampling}.jpg",
            progressive=kind == "progressive",
            subsampling=subsampling,
            restart_marker_blocks=restart,
        )
for suffix in "png", "gif", "tiff", "bmp", "webp":
    for mode in "P", "RGBA":
        picture.convert(mode).save(HERE / f"{mode}.{suffix}")

# Layouts that Pillow reads and cannot write.
colors = np.asarray(picture)
for name, options in {
    "tiles": {"tile": (16, 32), "compression": "zlib", "predictor": True},
    "big-endian": {"byteorder": ">", "rowsperstrip": 8},
}.items():
    tifffile.imwrite(HERE / f"rare-{name}.tiff", colors, **options)
planes = colors.transpose(2, 0, 1) * np.uint16(257)
deep = {"photometric": "rgb", "byteorder": ">", "compression": "zlib", "predictor": True}
tifffile.imwrite(HERE / "rare-planes.tiff", planes, planarconfig="separate", **deep)


def bitmap(name: str, bits: int, compression: int, table: bytes, data: bytes) -> None:
    count = len(table) // 4 if bits <= 8 else 0
    info = struct.pack("<IiiHHI12xI4x", 40, 6, 20, 1, bits, compression, count) + table
    start = 14 + len(info)
    header = b"BM" + struct.pack("<I4xI", start + len(data), start)
    (HERE / f"rare-{name}.bmp").write_bytes(header + info + data)


samples = np.random.default_rng(1).bytes(240)
bitmap("555", 16, 0, b"", samples)
bitmap("565", 16, 3, struct.pack("<III", 0xF800, 0x7E0, 0x1F), samples)
bitmap("runs8", 8, 1, samples[:64], bytes([3, 5, 0, 3, 1, 2, 3, 0, 0, 0] * 20 + [0, 1]))
bitmap("runs4", 4, 2, samples[:64], bytes([2, 0x5A, 0, 4, 0x12, 0x3F, 0, 0] * 20 + [0, 1]))
