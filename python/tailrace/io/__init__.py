"""Readers, the settings of stores, and the base classes of users' own sources and sinks."""

import typing

from tailrace import _compatibility
from tailrace.io._config import HTTPConfig, HuggingFaceConfig, IOConfig, S3Config, S3Credentials
from tailrace.io._files import from_files, read_video_frames
from tailrace.io._readers import (
    from_glob_path,
    read_blob,
    read_csv,
    read_huggingface,
    read_json,
    read_mcap,
    read_parquet,
    read_text,
    read_warc,
    read_webdataset,
)
from tailrace.io.sink import DataSink
from tailrace.io.source import DataSource, DataSourceTask

__all__ = [
    "DataSink",
    "DataSource",
    "DataSourceTask",
    "HTTPConfig",
    "HuggingFaceConfig",
    "IOConfig",
    "S3Config",
    "S3Credentials",
    "from_files",
    "from_glob_path",
    "read_blob",
    "read_csv",
    "read_huggingface",
    "read_json",
    "read_mcap",
    "read_parquet",
    "read_text",
    "read_video_frames",
    "read_warc",
    "read_webdataset",
]

if not typing.TYPE_CHECKING:

    def __getattr__(name):
        raise _compatibility.missing("io", name)
