"""Tables of references to files, and of the frames of videos."""

from tailrace.dataframe import DataFrame
from tailrace.expression import col
from tailrace.functions.files import file
from tailrace.io._config import IOConfig, Paths
from tailrace.io._readers import _read, from_glob_path


def from_files(path: Paths, io_config: IOConfig | None = None) -> DataFrame:
    """List files as a column of references, named file."""
    return from_glob_path(path, io_config).select(file(col("path"), io_config).alias("file"))


def read_video_frames(
    path: Paths,
    image_height: int,
    image_width: int,
    is_key_frame: bool | None = None,
    *,
    sample_interval_seconds: float | None = None,
    io_config: IOConfig | None = None,
) -> DataFrame:
    """Read each frame of some videos as a row, scaled to one size, while ffmpeg decodes them."""
    options = {
        "image_height": image_height,
        "image_width": image_width,
        "is_key_frame": is_key_frame,
        "sample_interval_seconds": sample_interval_seconds,
    }
    return _read("video_frames", path, io_config, options)
