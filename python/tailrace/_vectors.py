"""The rows of NumPy's and SciPy's matrices as a column of vectors, and back."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tailrace._lazy import labels, pa

_MOST_EXPECTED = 1 << 28  # Numbers to make room for before they have come.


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
    label = labels.ours(labels.SPARSE_VECTOR, rows.type, shape=[width])
    return pa.table({"features": label.wrap_array(rows)})


class _Growing:
    """An array that is filled in pieces. Room that is never written takes no memory."""

    def __init__(self, dtype: str, rows: int) -> None:
        import numpy as np

        self.items, self.rows, self.used = np.empty(0, dtype), rows, 0

    def add(self, lists: pa.Array, fill: float | None = None) -> None:
        """Add the elements of lists or, if fill is given, as many of that."""
        import numpy as np

        piece = lists.flatten().to_numpy()
        if (end := self.used + len(piece)) > len(self.items):
            expected = min(self.rows * (len(piece) // max(len(lists), 1) + 1), _MOST_EXPECTED)
            larger = np.empty(max(2 * end, expected), self.items.dtype)
            larger[: self.used] = self.items[: self.used]
            self.items = larger
        self.items[self.used : end] = piece if fill is None else fill
        self.used = end

    def whole(self) -> Any:
        self.items.resize(self.used, refcheck=False)
        return self.items


def to_dense(columns: Iterable[pa.Array], width: int, rows: int = 0) -> Any:
    """Return the NumPy array of the pieces of a column of dense vectors. Rows is a hint."""
    values = _Growing("float64", rows)
    for column in columns:
        values.add(column)
    return values.whole().reshape(-1, width)


def to_csr(columns: Iterable[pa.Array], width: int, rows: int = 0) -> Any:
    """Return the SciPy array of the pieces of a column of sparse vectors. Rows is a hint.

    If all values are 1, the pieces may be the lists of indices alone.
    """
    import numpy as np
    import scipy.sparse

    indices, values = _Growing("int32", rows), _Growing("float64", rows)
    lengths = [np.zeros(1, np.int64)]
    for column in columns:
        index_lists = column
        if isinstance(column, pa.ExtensionArray):
            index_lists, value_lists = column.storage.flatten()
            values.add(value_lists)
        else:  # Now, while the engine makes the next piece.
            values.add(index_lists, fill=1)
        indices.add(index_lists)
        lengths.append(np.diff(index_lists.offsets.to_numpy()))
    starts = np.concatenate(lengths).cumsum()
    starts = starts.astype(np.int32) if starts[-1] < 2**31 else starts
    parts = values.whole(), indices.whole(), starts
    return scipy.sparse.csr_array(parts, shape=(len(starts) - 1, width))
