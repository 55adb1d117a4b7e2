"""References to files, as functions get them. The engine does the reading."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeVar

from tailrace import _engine
from tailrace._open_file import OpenFile, RawFile

if TYPE_CHECKING:
    from tailrace._media import MediaType
    from tailrace.datatype import DataType
    from tailrace.io import IOConfig

__all__ = ["AudioFile", "File", "Hdf5File", "ImageFile", "VideoFile", "open_file"]

_Kind = TypeVar("_Kind", bound="File")


class File:
    """A file on disk, in S3 or behind HTTP, or size bytes of one from position on."""

    _media = "unknown"

    def __init__(
        self,
        url: str | os.PathLike[str],
        io_config: IOConfig | None = None,
        media_type: MediaType | None = None,
        position: int | None = None,
        size: int | None = None,
    ) -> None:
        from tailrace.io._config import locate

        (self._url,), self._profile = locate(url, io_config)
        self._token: str | None = None
        self._position, self._size = position, size
        if media_type is not None:
            self.__class__ = _CLASSES.get(media_type._name, File)

    @staticmethod
    def _from_storage(row: dict[str, Any], dtype: DataType) -> File:
        file = object.__new__(_CLASSES.get(dtype._parts["media_type"]._name, File))
        file._url, file._profile, file._token = row["url"], None, row["profile"]
        file._position, file._size = row["position"], row["size"]
        return file

    def _to_storage(self) -> dict[str, Any]:
        token = _engine.call("file_token", profile=self._profile) if self._profile else self._token
        return {"url": self._url, "profile": token, "position": self._position, "size": self._size}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._url.partition('?')[0].rpartition('@')[2]!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, File) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[str, int | None, int | None]:
        return self._url, self._position, self._size

    @property
    def path(self) -> str:
        """The path or URL."""
        return self._url

    @property
    def name(self) -> str:
        """The last part of the path."""
        is_web = self._url.lower().startswith(("http://", "https://"))
        path = self._url.partition("#")[0].partition("?")[0] if is_web else self._url
        return path.replace(os.sep, "/").rstrip("/").rpartition("/")[2]

    @property
    def position(self) -> int | None:
        """Where the part starts, if this is one."""
        return self._position

    offset = position

    @property
    def length(self) -> int | None:
        """How many bytes the part has, if this is one."""
        return self._size

    def open(self, buffer_size: int | None = None) -> OpenFile:
        """Open it to read and seek. Only what is read is fetched, and a little more."""
        return OpenFile(RawFile(self._to_storage(), own_engine=bool(self._profile)), buffer_size)

    def size(self) -> int:
        """Return how many bytes it has."""
        with self.open() as file:
            return file.size()

    def exists(self) -> bool:
        """Test whether there is such a file."""
        try:
            self.size()
        except FileNotFoundError:
            return False
        return True

    def mime_type(self) -> str:
        """Return the media type that the first bytes show, or else the name."""
        import mimetypes

        try:
            with self.open() as file:
                found = file.guess_mime_type()
        except FileNotFoundError:
            found = None
        return found or mimetypes.guess_type(self.name)[0] or "application/octet-stream"

    def to_tempfile(self, buffer_size: int = 1 << 20) -> IO[bytes]:
        """Return a named copy on disk, which is removed when closed."""
        import shutil
        import tempfile

        copy = tempfile.NamedTemporaryFile(prefix="tailrace-")  # noqa: SIM115
        with self.open() as file:
            shutil.copyfileobj(file, copy, buffer_size)
        copy.seek(0)
        return copy

    def readable(self) -> bool:
        """Return True."""
        return True

    def seekable(self) -> bool:
        """Return True."""
        return True

    def writable(self) -> bool:
        """Return False."""
        return False

    def isatty(self) -> bool:
        """Return False."""
        return False

    def is_audio(self) -> bool:
        """Test whether `mime_type` is one of audio."""
        return self.mime_type().startswith("audio/")

    def is_image(self) -> bool:
        """Test whether `mime_type` is one of an image."""
        return self.mime_type().startswith("image/")

    def is_video(self) -> bool:
        """Test whether `mime_type` is one of video."""
        return self.mime_type().startswith("video/")

    def is_hdf5(self) -> bool:
        """Test whether `mime_type` is that of HDF5."""
        return self.mime_type() == "application/vnd.hdfgroup.hdf5"

    def _compute(self, function: str, **options: Any) -> Any:
        from tailrace.convert import from_pydict
        from tailrace.functions._calls import call

        df = from_pydict({"file": [self]})
        return df.select(call(function, df["file"], **options)).to_pydict()["file"][0]

    def _as(self, kind: type[_Kind]) -> _Kind:
        if not getattr(self, f"is_{kind._media}")():
            raise ValueError(f"{self} does not hold {kind._media} data")
        file = object.__new__(kind)
        vars(file).update(vars(self))
        return file

    def as_audio(self) -> AudioFile:
        """Return it as audio, which it must be."""
        return self._as(AudioFile)

    def as_hdf5(self) -> Hdf5File:
        """Return it as HDF5, which it must be."""
        return self._as(Hdf5File)

    def as_image(self) -> ImageFile:
        """Return it as an image, which it must be."""
        return self._as(ImageFile)

    def as_video(self) -> VideoFile:
        """Return it as video, which it must be."""
        return self._as(VideoFile)


class AudioFile(File):
    """A file of sound."""

    _media = "audio"

    def metadata(self) -> dict[str, Any]:
        """Return sample_rate, channels, frames, format and subtype."""
        return dict(self._compute("audio_metadata"))

    def to_numpy(self, buffer_size: int | None = None) -> Any:
        """Return the sound as frames by channels, or only frames if it has one channel."""
        return self._compute("resample")

    def resample(self, sample_rate: int, buffer_size: int | None = None) -> Any:
        """Return `to_numpy` at another rate."""
        return self._compute("resample", sample_rate=sample_rate)


class ImageFile(File):
    """A file of an image."""

    _media = "image"

    def metadata(self) -> dict[str, Any]:
        """Return width and height as stored, format and mode, from the header."""
        return dict(self._compute("image_header", orientation=False))

    def decode(self, mode: str | None = None, buffer_size: int | None = None) -> Any:
        """Return it as Pillow decodes it, which must be installed."""
        import PIL.Image  # type: ignore[import-not-found]

        with self.open(buffer_size) as file:
            picture = PIL.Image.open(file)
            picture.load()
        return picture.convert(mode) if mode else picture


class VideoFile(File):
    """A file of video."""

    _media = "video"

    def metadata(self, buffer_size: int | None = None) -> dict[str, Any]:
        """Return width, height, fps, frame_count and time_base."""
        return dict(self._compute("video_metadata"))

    def frames(
        self,
        start_time: float = 0,
        end_time: float | None = None,
        width: int | None = None,
        height: int | None = None,
        is_key_frame: bool | None = None,
        sample_interval_seconds: float | None = None,
        buffer_size: int = 1 << 20,
    ) -> Iterator[dict[str, Any]]:
        """Yield the rows of `read_video_frames` as they are decoded, with Pillow's images."""
        import PIL.Image

        from tailrace.io._readers import _read

        options = {
            "start_time": start_time,
            "end_time": end_time,
            "image_width": width,
            "image_height": height,
            "is_key_frame": is_key_frame,
            "sample_interval_seconds": sample_interval_seconds,
        }
        with ExitStack() as stack:
            path = Path(self._url)
            if "://" in self._url or (self._position, self._size) != (None, None):
                path = Path(stack.enter_context(self.to_tempfile(buffer_size)).name)
            df = _read("video_frames", path.resolve(), None, options)
            for row in df.exclude("path").iter_rows():
                yield row | {"data": PIL.Image.fromarray(row["data"])}

    def keyframes(self, start_time: float = 0, end_time: float | None = None) -> Iterator[Any]:
        """Yield Pillow's images of the key frames between two times, in seconds."""
        return (frame["data"] for frame in self.frames(start_time, end_time, is_key_frame=True))

    def get_frame_by_idx(self, idx: int, buffer_size: int = 1 << 20) -> Any:
        """Return Pillow's image of one frame, counting from 0."""
        for frame in self.frames(buffer_size=buffer_size) if idx >= 0 else ():
            if frame["frame_index"] == idx:
                return frame["data"]
        raise IndexError(f"{self} has no frame {idx}")


class Hdf5File(File):
    """A file of HDF5's groups and datasets, for h5py to read, which must be installed."""

    _media = "hdf5"

    @contextmanager
    def _member(self, path: str, kind: str = "HLObject") -> Iterator[Any]:
        import h5py

        with self.open() as file, h5py.File(file) as root:
            if not isinstance(member := root[path], getattr(h5py, kind)):
                raise TypeError(f"{path!r} in {self} is not a {kind.lower()}")
            yield member

    def keys(self, group: str = "/") -> list[str]:
        """Return the names of a group's members."""
        with self._member(group, "Group") as members:
            return [*members]

    def attrs(self, h5path: str = "/") -> dict[str, Any]:
        """Return the attributes of a group or a dataset."""
        with self._member(h5path) as member:
            return {**member.attrs}

    def visit(self, func: Callable[[str], Any] | None = None, *, group: str = "/") -> Any:
        """Return the paths beneath a group, or what func first makes of one other than None."""
        paths: list[str] = []
        with self._member(group, "Group") as members:
            found = members.visit(func or paths.append)
        return found if func else paths

    def metadata(self, group: str = "/") -> list[dict[str, Any]]:
        """Return h5path, kind, shape, dtype, chunks and compression of all beneath a group."""
        described = []

        def describe(path: str, member: Any) -> None:
            described.append(
                {
                    "h5path": f"{group.strip('/')}/{path}".lstrip("/"),
                    "kind": "dataset" if hasattr(member, "shape") else "group",
                    "shape": [*(getattr(member, "shape", None) or ())],
                    "dtype": str(getattr(member, "dtype", "")),
                    "chunks": [*(getattr(member, "chunks", None) or ())],
                    "compression": getattr(member, "compression", None) or "",
                }
            )

        with self._member(group, "Group") as members:
            members.visititems(describe)
        return described

    def read(self, dataset: str | list[str] | tuple[str, ...]) -> Any:
        """Return a dataset as an array of NumPy, or several as a dict by their paths."""
        if not isinstance(dataset, str):
            return {path: self.read(path) for path in dataset}
        with self._member(dataset, "Dataset") as values:
            return values[()]


_CLASSES: dict[str, type[File]] = {
    kind._media: kind for kind in (AudioFile, Hdf5File, ImageFile, VideoFile)
}


def open_file(
    url: str,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    io_config: IOConfig | None = None,
) -> IO[Any]:
    """Open a path or URL for reading, as the built-in `open` does."""
    if mode not in ("r", "rt", "rb"):
        raise ValueError(f"mode must be 'r', 'rt' or 'rb', not {mode!r}: write with `upload`")
    file = File(url, io_config).open(buffering if buffering > 1 else None)
    return file if mode == "rb" else io.TextIOWrapper(file, encoding)
