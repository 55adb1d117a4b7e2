"""Python's values to Arrow arrays and back. An array's type says which `DataType` it holds."""

from __future__ import annotations

import datetime
import itertools
import pickle
import warnings
from collections.abc import Callable, Mapping, Sequence
from types import NoneType
from typing import Any, Literal

from tailrace import _infer, _plain
from tailrace._lazy import pa
from tailrace.datatype import DataType

MapsAsDicts = Literal["lossy", "strict"] | None


def column(values: Sequence[Any], dtype: DataType | None = None) -> pa.Array | pa.ChunkedArray:
    """Return values as an array of the given type, or else of the one that holds them all.

    A value that the type cannot hold is a ValueError, TypeError or OverflowError.
    """
    dtype = dtype or _infer.of_values(values)
    if dtype.is_python():
        import cloudpickle

        return _wrap(dtype, pa.array(_each(cloudpickle.dumps, values), pa.binary()))
    if dtype.is_extension():
        return _wrap(dtype, column(values, dtype.dtype))
    if dtype.is_uuid():
        data = _each(lambda value: getattr(value, "bytes", value), values)
        return _wrap(dtype, pa.array(data, pa.binary(16)))
    if dtype.is_file():
        return _wrap(dtype, pa.array(_each(_file_storage, values), dtype._arrow.storage_type))
    if "image_mode" in dtype._parts:
        from tailrace import _images

        return _wrap(dtype, _images.to_storage(values, dtype))
    if dtype.is_struct():
        return _structs(values, dtype)
    if dtype.is_list() or dtype.is_map() or dtype.is_fixed_size_list():
        return _lists(values, dtype)
    if "dtype" in dtype._parts:
        from tailrace import _tensors

        return _wrap(dtype, _tensors.to_storage(values, dtype))
    return _plain.to_array(_coerced(values, dtype), dtype._arrow)


def table(columns: Mapping[str, pa.Array | pa.ChunkedArray]) -> pa.Table:
    """Return the table of the columns, which must be equally long."""
    if len(lengths := {len(array): name for name, array in columns.items()}) > 1:
        sizes = " and ".join(f"{name!r} has {length}" for length, name in lengths.items())
        raise ValueError(f"the columns must have the same number of values, but {sizes}")
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def _each(convert: Callable[[Any], Any], values: Sequence[Any]) -> list[Any]:
    return [None if value is None else convert(value) for value in values]


def _wrap(dtype: DataType, storage: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return dtype._arrow.wrap_array(storage)


def _file_storage(value: Any) -> Any:
    if not hasattr(value, "_to_storage"):
        raise TypeError(f"a column of files cannot hold {value!r:.80}: wrap it in File()")
    return value._to_storage()


def _coerced(values: Sequence[Any], dtype: DataType) -> Sequence[Any]:
    """Convert the values that have a meaning in the type, but that Arrow would refuse."""
    wanted: type
    convert: Callable[[Any], Any]
    if dtype.is_string():
        wanted, convert = str, _to_text
    elif dtype.is_integer():
        wanted, convert = int, int
    elif dtype.is_numeric():
        wanted, convert = float, float
    elif dtype.is_timestamp():
        wanted, convert = datetime.datetime, _to_datetime
    else:
        return values
    return values if set(map(type, values)) <= {wanted, NoneType} else _each(convert, values)


def _to_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _to_datetime(value: Any) -> Any:
    if type(value) is datetime.date:
        return datetime.datetime.combine(value, datetime.time())
    return value.astype("datetime64[us]").item() if hasattr(value, "astype") else value


def nulls(values: Sequence[Any]) -> pa.Array | None:
    """Return the mask of the values that are None, or None if none is."""
    missing = [value is None for value in values]
    return pa.array(missing, pa.bool_()) if any(missing) else None


def whole(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return an array in one piece."""
    if isinstance(array, pa.ChunkedArray):
        return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    return array


def as_type(array: pa.Array, arrow: pa.DataType) -> pa.Array:
    """Return an array in another of Arrow's spellings of its type."""
    if array.type == arrow:
        return array
    if isinstance(arrow, pa.BaseExtensionType):
        storage = array.storage if isinstance(array, pa.ExtensionArray) else array
        return arrow.wrap_array(as_type(storage, arrow.storage_type))
    try:
        return array.cast(arrow)
    except pa.ArrowNotImplementedError:
        return whole(column(array.to_pylist(), DataType.from_arrow_type(arrow)))


def _structs(values: Sequence[Any], dtype: DataType) -> pa.Array:
    fields = dtype.fields
    if not fields:
        return pa.array(_each(lambda _: {}, values), dtype._arrow)

    def record(value: Any) -> Any:
        by_place = isinstance(value, tuple | list)
        return dict(zip(fields, value, strict=True)) if by_place else _infer.as_record(value)

    records: list[Any] = [{} if value is None else record(value) for value in values]
    children = [whole(column([r.get(name) for r in records], t)) for name, t in fields.items()]
    return pa.StructArray.from_arrays(children, list(fields), mask=nulls(values))


def _lists(values: Sequence[Any], dtype: DataType) -> pa.Array:
    def items(value: Any) -> Any:
        if isinstance(value, str | bytes):
            raise TypeError(f"the type {dtype} cannot hold {value!r:.80}")
        if isinstance(value, dict):
            return value.items()
        return value.tolist() if hasattr(value, "tolist") else value

    fixed = dtype.size if dtype.is_fixed_size_list() else 0
    rows: list[Any] = [[None] * fixed if value is None else items(value) for value in values]
    flat, mask = list(itertools.chain.from_iterable(rows)), nulls(values)
    if fixed:
        if wrong := set(map(len, rows)) - {fixed}:
            raise ValueError(f"the type {dtype} cannot hold a list of {wrong.pop()} values")
        return pa.FixedSizeListArray.from_arrays(whole(column(flat, dtype.dtype)), fixed, mask=mask)
    starts = list(itertools.accumulate(map(len, rows), initial=0))
    offsets = _plain.to_array(starts, pa.int64() if dtype.is_list() else pa.int32())
    if dtype.is_list():
        return pa.LargeListArray.from_arrays(offsets, whole(column(flat, dtype.dtype)), mask=mask)
    keys = whole(column([key for key, _ in flat], dtype.key_type))
    found = whole(column([item for _, item in flat], dtype.value_type))
    return pa.MapArray.from_arrays(offsets, keys, found, mask=mask)


def to_pylist(
    array: pa.Array | pa.ChunkedArray, dtype: DataType, maps_as_pydicts: MapsAsDicts = None
) -> list[Any]:
    """Return an array's values. A map is a list of pairs, unless maps_as_pydicts is given."""
    if maps_as_pydicts not in (None, "lossy", "strict"):
        raise ValueError(f"maps_as_pydicts must be 'lossy' or 'strict', not {maps_as_pydicts!r}")
    if isinstance(array, pa.ChunkedArray):
        chunks = (to_pylist(chunk, dtype, maps_as_pydicts) for chunk in array.chunks)
        return list(itertools.chain.from_iterable(chunks))
    if _arrow_converts(dtype):
        return array.to_pylist()  # type: ignore[no-any-return]
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    if _has_nanoseconds(dtype):
        return _in_microseconds(array).to_pylist()  # type: ignore[no-any-return]
    if dtype.is_python():
        return _each(pickle.loads, array.to_pylist())
    if dtype.is_extension():
        return to_pylist(array, dtype.dtype, maps_as_pydicts)
    if dtype.is_file():
        from tailrace.file import File

        return _each(lambda row: File._from_storage(row, dtype), array.to_pylist())
    if "image_mode" in dtype._parts:
        from tailrace import _images

        return _images.from_storage(array)
    if dtype.is_struct():
        fields = dtype.fields
        children = zip(array.flatten(), fields.values(), strict=True)
        rows = zip(*(to_pylist(child, t, maps_as_pydicts) for child, t in children), strict=True)
        return where_valid(array, [dict(zip(fields, row, strict=True)) for row in rows])
    if dtype.is_map():
        return _maps_to_pylist(array, dtype, maps_as_pydicts)
    if dtype.is_list() or dtype.is_fixed_size_list():
        return split(array, to_pylist(array.flatten(), dtype.dtype, maps_as_pydicts))
    from tailrace import _tensors

    return _tensors.from_storage(array, dtype)


def _has_nanoseconds(dtype: DataType) -> bool:
    return (dtype.is_timestamp() or dtype.is_duration()) and str(dtype.timeunit) == "ns"


def _in_microseconds(array: pa.Array) -> pa.Array:
    """Python's own types hold no more. Arrow would give those of pandas, or fail without it."""
    import pyarrow.compute as pc

    if pa.types.is_duration(array.type):
        return array.cast(pa.duration("us"), safe=False)
    floored = pc.floor_temporal(array.cast(pa.timestamp("ns")), unit="microsecond")
    return floored.cast(pa.timestamp("us", array.type.tz))


def _arrow_converts(dtype: DataType) -> bool:
    if _has_nanoseconds(dtype):
        return False
    if dtype.is_map() or (isinstance(dtype._arrow, pa.BaseExtensionType) and not dtype.is_uuid()):
        return False
    return all(map(_arrow_converts, dtype._children()))


def where_valid(array: pa.Array, values: list[Any]) -> list[Any]:
    """Return the values, with None wherever the array is NULL."""
    if not array.null_count:
        return values
    valid = array.is_valid().to_pylist()
    return [value if present else None for value, present in zip(values, valid, strict=True)]


def split(lists: pa.Array, elements: Any) -> list[Any]:
    """Cut the elements of the lists that are not NULL into a slice for each list."""
    rows, start = [], 0
    for length in lists.value_lengths().to_pylist():
        rows.append(None if length is None else elements[start : start + length])
        start += length or 0
    return rows


def _maps_to_pylist(array: pa.Array, dtype: DataType, mode: MapsAsDicts) -> list[Any]:
    lists = pa.ListArray.from_arrays(array.offsets, array.values)
    keys, items = lists.flatten().flatten()
    keys, items = to_pylist(keys, dtype.key_type, mode), to_pylist(items, dtype.value_type, mode)
    rows = where_valid(array, split(lists, list(zip(keys, items, strict=True))))

    def to_dict(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
        result = dict(pairs)
        if len(result) < len(pairs):
            if mode == "strict":
                raise ValueError("a map has a key twice: maps_as_pydicts='lossy' keeps the last")
            warnings.warn("a map has a key twice, and the last value was kept", stacklevel=2)
        return result

    return _each(to_dict, rows) if mode else rows
