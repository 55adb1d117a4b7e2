"""NumPy arrays to the storage of embeddings and tensors, and back, a whole array at a time."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tailrace import _values
from tailrace.datatype import DataType


def to_storage(values: Sequence[Any], dtype: DataType) -> pa.Array:
    """Return the storage of arrays, or of anything that NumPy makes arrays of."""
    mask, element = _values.nulls(values), dtype.dtype
    shape = (dtype.size,) if dtype.is_embedding() else dtype._parts.get("shape")
    kind = object if element.is_python() else element._arrow.to_pandas_dtype()
    arrays = [np.zeros(shape or 0, kind) if v is None else _dense(v, dtype, kind) for v in values]
    if shape and (wrong := next((a.shape for a in arrays if a.shape != shape), None)) is not None:
        raise ValueError(f"the type {dtype} cannot hold an array of the shape {wrong}")
    flat = [array.ravel() for array in arrays]
    if "use_offset_indices" in dtype._parts:
        places = [np.flatnonzero(array).astype(np.uint64) for array in flat]
        fields = {"values": _lists([a[at] for a, at in zip(flat, places, strict=True)], element)}
        if dtype.use_offset_indices:
            places = [np.diff(at, prepend=np.uint64(0)) for at in places]
        fields["indices"] = _lists(places, DataType.uint64)
    elif shape:
        return pa.FixedSizeListArray.from_arrays(
            _joined(flat, element), math.prod(shape), mask=mask
        )
    else:
        fields = {"data": _lists(flat, element)}
    if not shape:
        fields["shape"] = pa.array([array.shape for array in arrays], pa.list_(pa.uint64()))
    return pa.StructArray.from_arrays(list(fields.values()), list(fields), mask=mask)


def _dense(value: Any, dtype: DataType, kind: Any) -> Any:
    if isinstance(value, dict) and "use_offset_indices" in dtype._parts:
        array = np.zeros(value.get("shape", dtype._parts.get("shape")), kind)
        places = np.cumsum(value["indices"]) if dtype.use_offset_indices else value["indices"]
        array.flat[places] = value["values"]
        return array
    given = np.asarray(value)
    with np.errstate(invalid="ignore"):
        array = given.astype(kind, copy=False)
    if array.dtype.kind in "iu" and array is not given and np.any(np.abs(given - array) >= 1):
        raise OverflowError(f"the type {dtype} cannot hold the values of {given!r:.80}")
    return array


def _joined(arrays: list[Any], element: DataType) -> pa.Array:
    if element.is_python() or not arrays:
        return _values.whole(_values.column([*itertools.chain.from_iterable(arrays)], element))
    return pa.array(np.concatenate(arrays), element._arrow)


def _lists(arrays: list[Any], element: DataType) -> pa.Array:
    offsets = pa.array(itertools.accumulate(map(len, arrays), initial=0), pa.int32())
    return pa.ListArray.from_arrays(offsets, _joined(arrays, element))


def from_storage(storage: pa.Array, dtype: DataType) -> list[Any]:
    """Return an array for each row or, if they are sparse, a dict of values and indices."""
    if dtype.is_embedding():
        return _arrays(storage, dtype.dtype)
    if dtype.is_fixed_shape_tensor():
        return [a if a is None else a.reshape(dtype.shape) for a in _arrays(storage, dtype.dtype)]
    first, *rest = storage.flatten()
    arrays = _arrays(first, dtype.dtype)
    fixed = dtype._parts.get("shape")
    shapes = [[*fixed]] * len(arrays) if fixed else rest[-1].to_pylist()
    if dtype.is_tensor():
        return [a if a is None else a.reshape(s) for a, s in zip(arrays, shapes, strict=True)]
    index = np.min_scalar_type(math.prod(fixed) - 1) if fixed else np.uint64
    indices = _arrays(rest[0].cast(pa.list_(pa.from_numpy_dtype(index))), DataType.uint64)
    rows = zip(arrays, indices, shapes, strict=True)
    return _values.where_valid(
        storage, [{"values": v, "indices": i, "shape": s} for v, i, s in rows]
    )


def _arrays(lists: pa.Array, element: DataType) -> list[Any]:
    """The arrays are slices of one copy, which functions are free to write to."""
    flat = lists.flatten()
    if element.is_python():
        objects = np.fromiter(_values.to_pylist(flat, element), object, len(flat))
        return _values.split(lists, objects)
    return _values.split(lists, flat.to_numpy(zero_copy_only=False, writable=True))
