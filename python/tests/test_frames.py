"""Frames and matrices. Arrow, NumPy, SciPy and scikit-learn give the expected values."""

import gc
import pickle
import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.io
import scipy.sparse
import sklearn.datasets
from numpy.testing import assert_array_equal

import tailrace as tr
from tailrace.exceptions import TailraceError

TABLE = pa.table({
    "n": list(range(40)),
    "s": pa.array([None if n % 3 == 0 else f"s{n}" for n in range(40)], pa.large_string()),
    "x": [None if n % 4 == 0 else n / 2 for n in range(40)],
})  # fmt: skip


@pytest.fixture
def frame(tmp_path):
    pyarrow.parquet.write_table(TABLE, tmp_path / "t.parquet", row_group_size=7)
    return tr.read_parquet(str(tmp_path / "t.parquet")).to_frame()


def test_indexing(frame):
    assert (len(frame), frame.shape, frame.column_names) == (40, (40, 3), ["n", "s", "x"])
    assert repr(frame) == "Frame(40 x 3; n: Int64, s: String, x: Float64)"
    assert ("s" in frame, "t" in frame) == (True, False)
    assert_array_equal(np.asarray(frame[:2, ["n", "x"]]), [[0, np.nan], [1, 0.5]])
    for key, expected in [
        (slice(5, 30), TABLE[5:30]),
        (slice(9, 9), TABLE[9:9]),
        (np.int64(-1), TABLE[39:]),
        ("s", TABLE.select(["s"])),
        (["x", "n"], TABLE.select(["x", "n"])),
        ((slice(-9, None), slice(1, None)), TABLE[31:].select([1, 2])),
        ((6, -1), TABLE[6:7].select([2])),
        ((slice(None, 8), [2, "s"]), TABLE[:8].select([2, 1])),
    ]:
        assert frame[key].to_arrow() == expected


@pytest.mark.parametrize(
    ("key", "error", "message"),
    [
        (slice(30, 41), IndexError, "rows 30:41 are out of range: the frame has rows 0:40"),
        (40, IndexError, "row 40 is out of range"),
        (-41, IndexError, "row -41 is out of range"),
        ((0, 3), IndexError, "column 3 is out of range"),
        (slice(0, 9, 2), ValueError, "cannot have a step"),
        ("N", KeyError, "no column 'N'"),
        ([1, 2], TypeError, "a row's position must be an integer"),
        (["n", "n"], TailraceError, 'two columns named "n"'),
        ((0, 1, 2), IndexError, "3 indices"),
    ],
)
def test_bad_indices(frame, key, error, message):
    with pytest.raises(error, match=message):
        frame[key]


def test_random_edits_agree_with_lists(frame):
    choose, rows = random.Random(1), [list(row.values()) for row in TABLE.to_pylist()]
    for _ in range(30):
        height = choose.randint(0, 12)
        top, source = (choose.randint(0, len(rows) - height) for _ in range(2))
        left, right = sorted(choose.sample(range(4), 2))
        values = frame[source : source + height, left:right]
        frame = frame.assign(values, rows=slice(top, top + height), columns=slice(left, right))
        for at, cells in enumerate([row[left:right] for row in rows[source : source + height]]):
            rows[top + at][left:right] = cells
        frame = frame[top:].rbind(frame[:top, :1].cbind(frame[:top, 1:]))
        rows = rows[top:] + rows[:top]
    assert [list(row.values()) for row in frame.to_arrow().to_pylist()] == rows


def test_assigning_values(frame):
    changed = frame.assign(None, rows=1).assign(7, rows=slice(0, 2), columns=["s", "x"])
    changed = changed.assign(tr.from_pydict({"any": ["9"]}), rows=2, columns="n")
    assert changed[:3].to_pydict() == {"n": [0, None, 9], "s": ["7", "7", "s2"], "x": [7, 7, 1]}
    assert frame.to_arrow() == TABLE
    with pytest.raises(TailraceError, match="column \"x\", row 30: cannot cast 'high' to DOUBLE"):
        frame.assign("high", rows=30, columns="x")
    for table in pa.table({"any": [5, 6]}), pa.table({"any": [5, 6]}).to_pandas():
        assert frame[:2].assign(table, columns="s")["s"].to_pydict() == {"s": ["5", "6"]}
    for many in [5, 6], np.array([5, 6]), {"any": [5, 6]}, pa.array([5, 6]), object():
        with pytest.raises(TypeError, match="is not one value for column 's'"):
            frame[:2].assign(many, columns="s")
    lists = tr.from_pydict({"l": [[1], [2]]}).to_frame()
    assert lists.assign([5, 6]).to_pydict() == {"l": [[5, 6], [5, 6]]}
    with pytest.raises(ValueError, match="must be neighbours"):
        frame.assign(1, columns=["n", "x"])


def test_a_frame_outlives_what_it_was_made_of():
    part = tr.from_arrow(TABLE).collect().to_frame()[3:9].rename(["a", "b", "c"])
    matrix = tr.Matrix.from_numpy(np.eye(2)).to_frame()
    gc.collect()
    assert pickle.loads(pickle.dumps(part)).to_arrow() == TABLE[3:9].rename_columns(["a", "b", "c"])
    assert part.to_dataframe().where(tr.col("a") > 6).count_rows() == 2
    assert matrix.to_pydict() == {"C1": [1, 0], "C2": [0, 1]}


def test_only_straddling_rows_are_exchanged(frame):
    before = tr.bytes_exchanged()
    frame[["n", "x"]].to_matrix(block_size=7).to_frame().to_arrow()
    assert tr.bytes_exchanged() == before
    frame[:14, "n"].to_matrix(block_size=10)  # Rows 7, 8 and 9 join the first block.
    assert tr.bytes_exchanged() == before + 3 * 8


def cells(rows, columns, density):
    generator = np.random.default_rng(rows)
    return generator.normal(size=(rows, columns)) * (generator.random((rows, columns)) < density)


@pytest.mark.parametrize("shape", [(0, 3), (1, 1), (2500, 3), (40, 2100)])
@pytest.mark.parametrize("density", [0, 0.01, 1])
def test_numpy_and_scipy(shape, density):
    array = cells(*shape, density)
    for matrix in tr.Matrix.from_numpy(array), tr.Matrix.from_scipy(scipy.sparse.coo_matrix(array)):
        assert (matrix.shape, matrix.nnz) == (shape, np.count_nonzero(array))
        assert_array_equal(np.asarray(matrix), array, strict=True)
        assert_array_equal(matrix.to_scipy().toarray(), array, strict=True)
    assert_array_equal(pickle.loads(pickle.dumps(matrix)).to_numpy(), array)
    assert_array_equal(matrix.to_frame().to_matrix(block_size=333).to_numpy(), array)


def test_each_block_has_its_own_form():
    array = np.block([[np.ones((4, 4)), np.eye(4)], [np.zeros((4, 8))]])
    expected = "Matrix(8 x 8; nnz 20; 1 dense and 1 sparse blocks)"
    assert repr(tr.Matrix.from_numpy(array, block_size=4)) == expected


def test_arrays_of_other_kinds():
    fortran = np.asfortranarray(np.arange(6, dtype=np.int8).reshape(2, 3))
    masked = np.ma.array([[1, 2]], mask=[[False, True]])
    for given, expected in (fortran, fortran), ([True, False], [[1], [0]]), (masked, [[1, np.nan]]):
        assert_array_equal(tr.Matrix.from_numpy(given).to_numpy(), expected)
    with pytest.raises(TypeError, match="complex128"):
        tr.Matrix.from_numpy([[1j]])
    with pytest.raises(ValueError, match=r"the shape is \(1, 1, 1\)"):
        tr.Matrix.from_numpy([[[1]]])


def test_embeddings_are_expanded():
    embedding = tr.col("e").cast(tr.DataType.embedding(tr.DataType.float32(), 2))
    table = tr.from_pydict({"y": [1, 0], "e": [[0.5, 2.0], None]}).with_column("e", embedding)
    assert_array_equal(table.to_matrix().to_numpy(), [[1, 0.5, 2], [0, np.nan, np.nan]])


@pytest.mark.parametrize("form", [np.array, scipy.sparse.coo_array])
def test_matrix_market_as_scipy_has_it(tmp_path, form):
    square = cells(9, 9, 0.3)
    for array in square[:5], square + square.T, square - square.T:
        scipy.io.mmwrite(tmp_path / "theirs.mtx", form(array))
        matrix = tr.read_matrix(tmp_path / "theirs.mtx")
        assert_array_equal(matrix.to_numpy(), array)
        matrix.write_systemds(tmp_path / "ours.mtx", write_mode="overwrite")
        assert_array_equal(scipy.io.mmread(tmp_path / "ours.mtx", spmatrix=False).toarray(), array)


def test_libsvm_as_scikit_learn_has_it(tmp_path):
    features, labels = cells(30, 6, 0.5).round(3), np.arange(30.0) % 3 - 1
    path = str(tmp_path / "theirs.txt")
    sklearn.datasets.dump_svmlight_file(features, labels, path, zero_based=False, comment="a note")
    matrix = tr.read_matrix(path, format="libsvm")
    assert_array_equal(matrix.to_numpy(), np.column_stack([features, labels]))
    matrix.write_systemds(tmp_path / "ours.libsvm")
    got_features, got_labels = sklearn.datasets.load_svmlight_file(tmp_path / "ours.libsvm")
    assert_array_equal(got_features.toarray(), features)
    assert_array_equal(got_labels, labels)


def test_files(frame, tmp_path):
    for name in "f.bin", "f.csv":
        frame.write_systemds(tmp_path / name)
        assert tr.read_systemds(tmp_path / name).to_arrow() == TABLE
    assert frame.write_spark(tmp_path / "parts", index=True)["rows"] == 40
    assert tr.read_spark(tmp_path / "parts").to_arrow() == TABLE
    with pytest.raises(FileNotFoundError):
        tr.read_matrix(tmp_path / "absent")
