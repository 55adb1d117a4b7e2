"""Functions of HDF5 files. They run in workers, and need h5py."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tailrace._media import MediaType
from tailrace.datatype import DataType
from tailrace.functions.files import file

if TYPE_CHECKING:
    from tailrace.expression import Expression
    from tailrace.io import IOConfig


def _ask(reference: Any, method: str, args: tuple[str, ...]) -> Any:
    return None if reference is None else getattr(reference.as_hdf5(), method)(*args)


def _asking(files: Expression, dtype: DataType, method: str, *args: str) -> Expression:
    from tailrace.udf._func import Func, Options, Owner

    return Func(_ask, Options(dtype), Owner(), f"hdf5_{method}")(files, method, args)  # type: ignore[no-any-return]


def hdf5_file(
    url: Expression, verify: bool = False, io_config: IOConfig | None = None
) -> Expression:
    """Give an `Hdf5File`. With verify, its first bytes must be those of HDF5."""
    files, dtype = file(url, io_config), DataType.file(MediaType.hdf5())
    return _asking(files, dtype, "as_hdf5") if verify else files.cast(dtype)


def hdf5_keys(file_expr: Expression, group: str = "/") -> Expression:
    """Give the names of a group's members."""
    return _asking(file_expr, DataType.list(DataType.string), "keys", group)


def hdf5_metadata(file_expr: Expression, group: str = "/") -> Expression:
    """Give `Hdf5File.metadata`: a struct for each group and dataset beneath a group."""
    text, sizes = DataType.string, DataType.list(DataType.int64)
    fields = {"h5path": text, "kind": text, "shape": sizes, "dtype": text, "chunks": sizes}
    member = DataType.struct(fields | {"compression": text})
    return _asking(file_expr, DataType.list(member), "metadata", group)


def hdf5_attrs(file_expr: Expression, h5path: str = "/") -> Expression:
    """Give the attributes of a group or a dataset, as a dict in a column of Python's objects."""
    return _asking(file_expr, DataType.python, "attrs", h5path)


class _Methods:
    hdf5_keys = hdf5_keys
    hdf5_metadata = hdf5_metadata
    hdf5_attrs = hdf5_attrs
