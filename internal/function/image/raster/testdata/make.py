"""Writes the images in this folder, with Pillow."""

from pathlib import Path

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
