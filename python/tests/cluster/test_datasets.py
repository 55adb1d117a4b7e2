"""Rows to and from Ray Data."""

import datetime

import numpy as np
import pyarrow as pa
import pytest

import tailrace as tr

COLUMNS = {
    "n": [1, None, 3],
    "text": ["a", "b", None],
    "day": [datetime.date(2020, 1, d) for d in (1, 2, 3)],
    "list": [[1.5], [], None],
}


@pytest.fixture(scope="module")
def ray(cluster):
    import ray.data

    ray.init(cluster.address, log_to_driver=False)
    yield ray
    ray.shutdown()


def test_as_in_daft(ray):
    import daft

    daft.set_runner_ray(noop_if_initialized=True)
    table = pa.table(COLUMNS)
    dataset = ray.data.from_arrow([table[:1], table[1:]])
    theirs = daft.from_ray_dataset(dataset)
    assert tr.from_ray_dataset(dataset).to_pydict() == COLUMNS
    assert tr.from_pydict(COLUMNS).to_ray_dataset().take_all() == table.to_pylist()
    for rows in theirs.to_pylist(), theirs.to_ray_dataset().take_all():  # Daft keeps no order.
        assert sorted(rows, key=lambda row: row["day"]) == table.to_pylist()


@pytest.mark.parametrize("shapes", [[(2, 3), (2, 3)], [(2, 3), (1, 4)]])
def test_tensors_stay_arrays(ray, shapes):
    arrays = [np.arange(np.prod(shape), dtype="f4").reshape(shape) for shape in shapes]
    dataset = tr.from_pydict({"x": arrays}).to_ray_dataset()
    back = tr.from_ray_dataset(dataset).to_pydict()["x"]
    for got in [row["x"] for row in dataset.take_all()], back:
        assert [(a.dtype, a.tolist()) for a in got] == [(a.dtype, a.tolist()) for a in arrays]


def test_blocks_may_differ_and_rows_may_be_none(ray):
    blocks = [pa.table({"a": [None]}), pa.table({"a": [1], "b": ["x"]})]
    got = tr.from_ray_dataset(ray.data.from_arrow(blocks)).to_pydict()
    assert got == {"a": [None, 1], "b": [None, "x"]}
    empty = tr.from_pydict({"a": [1]}).limit(0).to_ray_dataset()
    assert (empty.count(), empty.schema().names) == (0, ["a"])
