"""Daft runs these only on Ray, so they are held to what its documentation says of them."""

import inspect
import os
import subprocess
import sys

import daft
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tailrace as tr
from tailrace import _resuming

NAMES = [
    "CheckpointConfig",
    "CheckpointStore",
    "IdempotentCommit",
    "KeyFilteringSettings",
    "DataFrame.skip_existing",
]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()


def add(name, ids):
    pq.write_table(pa.table({"id": pa.array(ids, pa.int64())}), f"in/{name}.parquet", 2)


def written():
    return tr.read_parquet("out").to_pydict()["id"]


def source():
    return tr.read_parquet("in", checkpoint=tr.CheckpointConfig(tr.CheckpointStore("ck"), "id"))


def test_daft_needs_ray():
    add("a", [1])
    config = daft.CheckpointConfig(daft.CheckpointStore("ck"), "id")
    with pytest.raises(ValueError, match="native runner"):
        daft.read_parquet("in", checkpoint=config)
    assert source().to_pydict() == {"id": [1]}


@pytest.mark.parametrize("name", NAMES[:4])
def test_classes_take_what_dafts_do(name):
    def parameters(engine):
        found = inspect.signature(getattr(engine, name)).parameters.values()
        return [(p.name, p.default) for p in found]

    assert parameters(tr) == parameters(daft)


@pytest.mark.parametrize("kind", ["parquet", "csv", "json"])
def test_skip_existing(kind, caplog):
    df = tr.from_pydict({"id": [1, 2, 3, 4], "code": ["7", "8", "7", "9"]})
    assert df.skip_existing("out", "id", kind) is df
    getattr(tr.from_pydict({"id": [1, 3], "code": ["7", "8"]}), f"write_{kind}")("out")

    def left(*args):
        return sorted(df.skip_existing(*args, kind).to_pydict()["id"])

    assert left("out", "id") == [2, 4]
    assert left(["gone", "out"], ["id", "code"]) == [2, 3, 4]
    assert "no data at gone" in caplog.text
    for args in ([], "id"), ("out", []), ("out", "nope"):
        with pytest.raises(ValueError, match=r"must be|no key column"):
            left(*args)
    with pytest.raises(ValueError, match="num_workers"):
        df.skip_existing("out", "id", kind, num_workers=0)


def test_keys_that_are_done_are_left_out():
    add("a", [1, 2, 2, None])
    source().write_parquet("out")
    add("b", [5, 2, None, 4, 4])
    assert source().to_pydict() == {"id": [5, 4, 4]}
    source().with_column("id", tr.col("id") * 10).write_parquet("out")
    with pytest.warns(UserWarning, match="has every key"):
        assert source().write_parquet("out").count_rows() == 0
    assert written() == [1, 2, 2, None, 50, 40, 40]


def test_a_file_that_comes_before_the_keys_are_kept_is_not_lost(monkeypatch):
    add("a", [1, 2])
    with monkeypatch.context() as patch:
        patch.setattr(_resuming._Keyed, "_keep_keys", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            source().write_parquet("out")
    add("b", [2, 3])
    source().write_parquet("out")
    assert written() == [1, 2, 3]


@pytest.mark.parametrize("read", [source, lambda: tr.read_parquet("in")])
def test_an_idempotence_key_commits_once(read):
    def write(key):
        commit = tr.IdempotentCommit(tr.CheckpointStore("ck"), key)
        read().write_parquet("out", write_mode="append", checkpoint=commit)

    add("a", [1])
    write("run/1")
    add("a", [2])
    with pytest.warns(UserWarning, match="has finished"):
        write("run/1")
    write("run/2")
    assert written() == [1, 2]


def test_refusals():
    add("a", [1, 2, 3])
    with pytest.raises(ValueError, match="the step `Sort"):
        source().sort("id", desc=True).write_parquet("out")
    with pytest.raises(ValueError, match="rows in memory"):
        tr.from_pydict({"id": [1]}).write_csv("out", checkpoint="ck")
    with pytest.raises(ValueError, match="different stores"):
        source().write_json("out", checkpoint="other")
    with pytest.raises(ValueError, match="key 'nope'"):
        tr.read_parquet("in", checkpoint=tr.CheckpointConfig(tr.CheckpointStore("ck"), "nope"))


JOB = """
import dataclasses, os, sys, time
import numpy as np
import helper
import tailrace as tr

for _ in range(int(sys.argv[1])):  # So that the model is not the same attachment each time.
    tr.range(1).select(tr.func(lambda x: x, return_dtype=int)(tr.col("id"))).collect()

@dataclasses.dataclass
class Options:
    words: frozenset = frozenset("abcdefgh")

@tr.cls
class Model:
    def __init__(self, weights):
        self.weights, self.options = weights, Options()

    def __call__(self, x: int) -> int:
        if x == 7 and os.environ["STOP"]:
            while not os.path.exists("ck/splits/0"):
                time.sleep(0.01)
            raise RuntimeError("stopped")
        with open("seen", "a") as log:
            print(x, file=log)
        return helper.scale(x) + int(self.weights.sum())

rows = tr.read_parquet("in").with_column("id", Model(np.zeros(3))(tr.col("id")))
rows.write_parquet("out", checkpoint="ck")
"""


def test_another_process_resumes_unless_the_code_has_changed(tmp_path):
    def run(number, job=JOB, factor=2, stop=""):
        (tmp_path / "job.py").write_text("\n" * number + job)
        (tmp_path / "helper.py").write_text(f"def scale(x):\n    return {factor} * x\n")
        (tmp_path / "seen").write_text("")
        env = os.environ | {"STOP": stop, "PYTHONHASHSEED": str(number)}
        env |= {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "job.py", str(number % 2)]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False).stderr

    add("a", list(range(8)))
    assert "stopped" in run(0, stop="yes")
    assert "has other code or arguments" in run(2, factor=3)
    assert "has other code or arguments" in run(2, JOB.replace("zeros", "ones"))
    assert run(1) == ""
    assert not {"0", "1"} & set((tmp_path / "seen").read_text().split())
    assert written() == list(range(0, 16, 2))
    assert "finished already" in run(4)
