"""The rows of NumPy's and SciPy's matrices as a column of vectors, and back."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from tailrace import _labels


def table_of(matrix: Any) -> pa.Table:
    """Return a matrix as a table with one column, "features"."""
    import numpy as np

    if matrix.ndim != 2 or not matrix.shape[1]:
        raise ValueError(f"expected a matrix with columns, but the shape is {matrix.shape}")
    if matrix.dtype.kind in "cmM":
        raise TypeError(f"a matrix holds real numbers, but this one is of {matrix.dtype}")
    width = matrix.shape[1]
    if not hasattr(matrix, "tocsr"):
        if np.ma.isMaskedArray(matrix):
            matrix = matrix.astype(np.float64).filled(np.nan)
        values = np.ascontiguousarray(matrix, np.float64).ravel()
        return pa.table({"features": pa.FixedSizeListArray.from_arrays(values, width)})
    matrix = matrix.tocsr().astype(np.float64)
    matrix.sum_duplicates()
    starts = matrix.indptr.astype(np.int64)
    parts = {"indices": matrix.indices.astype(np.int32), "values": matrix.data}
    lists = [pa.LargeListArray.from_arrays(starts, part) for part in parts.values()]
    rows = pa.StructArray.from_arrays(lists, list(parts))
    label = _labels.ours(_labels.SPARSE_VECTOR, rows.type, shape=[width])
    return pa.table({"features": label.wrap_array(rows)})


def to_dense(columns: Iterable[pa.Array], width: int) -> Any:
    """Return the NumPy array of the pieces of a column of dense vectors."""
    import numpy as np

    values = bytearray()  # It grows in place, so the matrix is never in memory twice.
    for column in columns:
        values += column.flatten().to_numpy().data
    return np.frombuffer(values, np.float64).reshape(-1, width)


def to_csr(columns: Iterable[pa.Array], width: int) -> Any:
    """Return the SciPy array of the pieces of a column of sparse vectors."""
    import numpy as np
    import scipy.sparse

    indices, values, lengths = bytearray(), bytearray(), [np.zeros(1, np.int64)]
    for column in columns:
        index_lists, value_lists = column.storage.flatten()
        indices += index_lists.flatten().to_numpy().data
        values += value_lists.flatten().to_numpy().data
        lengths.append(np.diff(index_lists.offsets.to_numpy()))
    starts = np.concatenate(lengths).cumsum()
    starts = starts.astype(np.int32) if starts[-1] < 2**31 else starts
    parts = np.frombuffer(values, np.float64), np.frombuffer(indices, np.int32), starts
    return scipy.sparse.csr_array(parts, shape=(len(starts) - 1, width))
