"""Matrices of doubles, in blocks."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any, Literal

from tailrace import _engine, _vectors, convert
from tailrace._checks import at_least
from tailrace._lazy import pa
from tailrace.dataframe import DataFrame
from tailrace.frame import Frame, Mode, Path, _target

Format = Literal["binary", "csv", "text", "mm", "libsvm"]


class Matrix:
    """An immutable matrix of doubles that the engine holds, and spills if need be.

    It is cut into square blocks, each dense or sparse by its own density.
    """

    def __init__(self, held: dict[str, Any]) -> None:
        if not isinstance(held, dict):
            raise ValueError("make a Matrix with from_numpy, from_scipy, to_matrix or read_matrix")
        self._handle, self._held = _engine.Handle(held["id"]), held

    @staticmethod
    def _of(table: DataFrame, block_size: int) -> Matrix:
        block_size = at_least(1, "block_size", block_size)
        return Matrix(_engine.call("matrix", plan=table._node.plan(), blockSize=block_size))

    @staticmethod
    def from_numpy(array: Any, *, block_size: int = 1000) -> Matrix:
        """Copy an array of two dimensions, or one of one dimension as a column."""
        import numpy as np

        array = array if hasattr(array, "tocsr") else np.asanyarray(array)
        array = array.reshape(-1, 1) if array.ndim == 1 else array
        return Matrix._of(convert.from_arrow(_vectors.table_of(array)), block_size)

    @staticmethod
    def from_scipy(sparse: Any, *, block_size: int = 1000) -> Matrix:
        """Copy a sparse array or matrix of any of SciPy's formats."""
        return Matrix.from_numpy(sparse, block_size=block_size)

    def __reduce__(self) -> tuple[Any, ...]:
        vectors = self._frame("rows", self._held["is_sparse"]).to_dataframe()
        return Matrix._of, (vectors, self.block_size)

    def __repr__(self) -> str:
        blocks = (
            f"{self._held['dense_blocks']} dense and {self._held['sparse_blocks']} sparse blocks"
        )
        return f"Matrix({self.shape[0]} x {self.shape[1]}; nnz {self.nnz}; {blocks})"

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return self._held["rows"], self._held["columns"]

    @property
    def nnz(self) -> int:
        """How many cells are not zero. NaN counts."""
        return int(self._held["nnz"])

    @property
    def block_size(self) -> int:
        """The side of a block."""
        return int(self._held["block_size"])

    def _frame(self, vector: str, sparse: bool) -> Frame:
        return Frame._from("matrix_frame", held=self._handle, vector=vector, sparse=sparse)

    def to_frame(self) -> Frame:
        """Return the frame of the columns C1, C2 and so on, which reads the blocks in place."""
        return self._frame("", False)

    def to_vectors(self, name: str = "features") -> Frame:
        """Return a frame with one column of vectors, which are sparse below a density of 40%."""
        if not name:
            raise ValueError("the column of vectors needs a name")
        return self._frame(name, self._held["is_sparse"])

    def _pieces(self, *, sparse: bool) -> Iterator[pa.Array]:
        return (batch.column(0) for batch in self._frame("rows", sparse).to_dataframe()._batches())

    def to_numpy(self) -> Any:
        """Return a copy as a NumPy array."""
        import numpy as np

        if 0 in self.shape:
            return np.zeros(self.shape)
        # Asking for it all at once makes a hopeless size fail at once.
        cells, done = np.empty(self.shape), 0
        for piece in self._pieces(sparse=False):
            cells[done : done + len(piece)] = piece.flatten().to_numpy().reshape(len(piece), -1)
            done += len(piece)
        return cells

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if copy is False:
            raise ValueError("the engine holds the matrix, so an array of it is always a copy")
        return self.to_numpy().astype(dtype or "float64", copy=False)

    def to_scipy(self) -> Any:
        """Return a copy as a CSR array of SciPy."""
        return _vectors.to_csr(self._pieces(sparse=True), self.shape[1], self.shape[0])

    def write_systemds(
        self, path: Path, *, format: Format | None = None, write_mode: Mode = "error"
    ) -> None:
        """Write one file and its .mtd sidecar. Without a format or an extension it is binary."""
        _engine.call("matrix_write", held=self._handle, to=_target(path, write_mode, format=format))


def read_matrix(path: Path, *, format: Format | None = None, block_size: int = 1000) -> Matrix:
    """Read a matrix in one of SystemDS's formats. LIBSVM's labels become the last column.

    The format is needed only if there is no .mtd sidecar, and the extension does not tell it.
    """
    block_size = at_least(1, "block_size", block_size)
    held = _engine.call("matrix_read", path=os.fspath(path), format=format, blockSize=block_size)
    return Matrix(held)
