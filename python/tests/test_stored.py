"""Opens the samples of what only Python stores. Package compatibility, in Go, has the rest."""

import datetime
import pickle
import shutil
from fractions import Fraction
from pathlib import Path

import pyarrow as pa
import pytest

import tailrace as tr
from tailrace import DataType

SAMPLES = Path(__file__).parents[2] / "internal/compatibility/testdata/0.1.0"
FLOAT = DataType.float32()
# The type of each column, and its first row as a list or a plain value. The second is NULL.
EXTENSIONS = {
    "python": (DataType.python(), Fraction(1, 3)),
    "embedding": (DataType.embedding(FLOAT, 2), [0.5, 1]),
    "tensor": (DataType.tensor(FLOAT), [[1, 2, 3], [4, 5, 6]]),
    "fixed_tensor": (DataType.tensor(FLOAT, (2, 1)), [[1], [2]]),
    "sparse_tensor": (DataType.sparse_tensor(FLOAT), [[0, 7], [0, 0]]),
    "image": (DataType.image("RGB"), [[[1, 2, 3], [4, 5, 6]]]),
    "fixed_image": (DataType.image("RGB", 1, 1), [[[7, 8, 9]]]),
    "file": (DataType.file(), "notes.txt"),
    "duration": (DataType.duration("ms"), datetime.timedelta(seconds=1.5)),
    "fixed_binary": (DataType.fixed_size_binary(2), b"ab"),
}


@pytest.fixture(autouse=True)
def samples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLES, tmp_path / "samples"))


@pytest.mark.parametrize("file", ["extensions.parquet", "extensions.arrow"])
def test_extension_types(file):
    df = tr.sql(f"FROM '{file}'")
    assert {name: df.schema()[name].dtype for name in EXTENSIONS} == {
        name: dtype for name, (dtype, _) in EXTENSIONS.items()
    }
    dense = tr.col("sparse_tensor").cast(DataType.tensor(FLOAT))
    first, second = df.with_column("sparse_tensor", dense).select(*EXTENSIONS).to_pylist()
    first["file"] = first["file"].path
    plain = {name: v.tolist() if hasattr(v, "tolist") else v for name, v in first.items()}
    assert plain == {name: value for name, (_, value) in EXTENSIONS.items()}
    assert all(value is None for value in second.values())

    rest = df.select("half", "union").to_arrow()
    assert rest["half"].type == pa.float16() and pa.types.is_union(rest["union"].type)
    assert rest.to_pydict() == {"half": [1.5, None], "union": [1, "one"]}
    vectors = df.select("sparse_vector").limit(1).to_matrix()
    assert vectors.to_numpy().tolist() == [[0, 0, 2.5]]


def test_a_pickled_transform():
    data = Path("transform.pickle").read_bytes()
    assert pickle.loads(data).apply_to_array({"code": ["a", "b"]}).tolist() == [[2], [1]]
    with pytest.raises(Exception, match=r"version 9.*upgrade Tailrace"):
        pickle.loads(data.replace(b'"version":1', b'"version":9')).apply_to_array({"code": ["a"]})


@pytest.mark.parametrize("cut_short", [False, True])
def test_a_store_of_keys(cut_short):
    """A write has finished with the keys 1 and 2, from keyed/in/first.csv."""
    if cut_short:
        shutil.rmtree("keyed/store/keys")
    assert write_new_keys() == {"id": [3]}


def test_a_store_of_keys_of_a_later_version():
    shutil.rmtree("keyed/store/keys")
    job = Path("keyed/store/jobs/0/job")
    job.write_text(job.read_text().replace('{"Version":1', '{"Version":9'))
    with pytest.raises(ValueError, match=r"job is of version 9.*upgrade Tailrace"):
        write_new_keys()


def write_new_keys():
    Path("keyed/in/second.csv").write_text("id\n2\n3\n")
    config = tr.CheckpointConfig(tr.CheckpointStore("keyed/store"), on="id")
    tr.read_csv("keyed/in", checkpoint=config).write_parquet("out")
    return tr.read_parquet("out").to_pydict()
