"""A cluster that starts with no workers."""

import pytest
from nodes import ROWS, numbers, until

import tailrace as tr
from bench import local_ray


def test_the_cluster_grows_for_a_query_and_shrinks_after_it(tmp_path, monkeypatch):
    import ray

    @tr.func.batch(return_dtype=int)
    def on_two_nodes(ids):
        import os

        (tmp_path / f"{os.getppid()}.engine").touch()
        until(lambda: len(list(tmp_path.glob("*.engine"))) >= 2)
        return ids

    @tr.cls(gpus=1)
    class Model:
        def __call__(self, n: int) -> int:
            return n

    def size():
        return sum(node["Alive"] for node in ray.nodes())

    monkeypatch.chdir(tmp_path)
    df = numbers()
    ray.shutdown()
    with local_ray.autoscaling({"cpu": ({"CPU": 1}, 2)}) as cluster:
        try:
            ray.init(cluster.address)
            tr.set_runner_ray(downscale_idle_seconds=1, min_survivor_workers=0)
            assert size() == 1
            assert df.select(on_two_nodes(df["id"])).to_pydict() == {"id": list(range(ROWS))}
            assert len(ray.nodes()) >= 3
            with pytest.raises(tr.exceptions.TailraceError, match=r"gpus=., and no node"):
                df.select(Model()(df["id"])).collect()
            until(lambda: size() == 1)
        finally:
            tr.set_runner_native()
            ray.shutdown()
