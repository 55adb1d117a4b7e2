"""Nodes, engines and drivers die at points that the data's progress chooses."""

import os
import subprocess
import textwrap
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest
from nodes import FILES, NODES, ROWS, actors, engines, here, numbers, until

import programs
import tailrace as tr
from bench import local_ray
from tailrace import _process


def trap(folder, after=0):
    """Return a function that passes its numbers on, but holds up the query at one point.

    That is when a node other than the head has had more than so many rows. It is then the victim.
    """

    @tr.func.batch(return_dtype=int)
    def held(values):
        if not (folder / "released").exists():
            with (count := folder / f"{here()}.rows").open("ab") as file:
                file.write(bytes(len(values)))
            if here() == "head" or count.stat().st_size > after:
                (folder / f"{here()}.caught").touch()
                until((folder / "released").exists)
        return values

    return held


def sprung(folder, query, harm):
    """Run a query until it is caught in its trap, harm the victim, and return the result."""
    with ThreadPoolExecutor() as pool:
        result = pool.submit(query)

        def victim():
            assert not result.done(), result.result()
            return next(
                (name for name in ("cpu", "gpu") if (folder / f"{name}.caught").exists()), 0
            )

        try:
            harm(until(victim))
        finally:
            (folder / "released").touch()
        return result.result()


@pytest.fixture
def kill_node(on_ray):
    yield on_ray.remove

    def restored():
        for name, options in NODES.items():
            if name in on_ray.nodes and (words := on_ray.last_words(name)) is not None:
                warnings.warn(f"Ray's node {name} has exited by itself: {words}", stacklevel=1)
                on_ray.remove(name)
            if name not in on_ray.nodes:
                on_ray.add(name, **options)
        return len(engines(on_ray)) == 3  # A node that joins gets a worker unasked.

    until(restored)


def test_a_node_dies_in_a_map(kill_node, tmp_path):
    df = numbers().select(trap(tmp_path)(tr.col("id")))
    assert sprung(tmp_path, df.to_pydict, kill_node) == {"id": list(range(ROWS))}


def test_a_node_dies_in_a_shuffle(kill_node, tmp_path):
    """The reducers have begun, so it takes its own reducer's work and its maps' files with it."""
    sums = numbers().groupby("name").agg(tr.col("id").sum())
    got = sprung(tmp_path, sums.with_column("id", trap(tmp_path)(sums["id"])).to_pydict, kill_node)
    wanted = [(f"n{i}", sum(range(i, ROWS, 1000))) for i in range(1000)]
    assert sorted(zip(got["name"], got["id"], strict=True)) == sorted(wanted)


def test_a_node_dies_in_a_write(kill_node, tmp_path):
    df = numbers().select(trap(tmp_path, after=ROWS // FILES)(tr.col("id")))
    paths = sprung(tmp_path, lambda: df.write_parquet("out").to_pydict()["path"], kill_node)
    assert pq.read_table("out")["id"].to_pylist() == list(range(ROWS))
    left = [path for path in Path("out").rglob("*") if path.is_file()]
    left = [path for path in left if path.read_bytes()[:4] == b"PAR1"]
    assert sorted(path.name for path in left) == sorted(Path(path).name for path in paths)


def test_an_engine_that_dies_is_started_again(on_ray, tmp_path):
    df, before = numbers(), until(lambda: len(found := engines(on_ray)) == 3 and found)
    query = df.select(trap(tmp_path)(tr.col("id"))).to_pydict
    got = sprung(tmp_path, query, lambda name: local_ray.kill(engines(on_ray, name)))
    assert got == {"id": list(range(ROWS))}
    until(lambda: len(now := set(engines(on_ray))) == 3 and len(now - set(before)) == 1)


def test_a_users_error_comes_at_once_and_its_task_can_be_replayed(cluster, on_ray, tmp_path):
    @tr.func
    def fussy(n: int) -> int:
        if n == 5000:
            with (tmp_path / "tries").open("a") as log:
                log.write("x")
            raise KeyError("not that one")
        return n

    tr.set_runner_ray(cluster.address, failed_tasks="failed")
    try:
        with pytest.raises(KeyError, match="not that one") as raised:
            numbers().select(fussy(tr.col("id"))).collect()
    finally:
        tr.set_runner_native()
    assert traceback.extract_tb(raised.tb)[-1].name == "fussy"
    assert (tmp_path / "tries").read_text() == "x"
    [saved] = Path("failed").iterdir()
    replay = [_process.binary(), "replay", saved, "--python", os.environ["TAILRACE_PYTHON"]]
    done = subprocess.run(replay, capture_output=True, text=True)
    assert done.returncode == 1
    assert "KeyError: 'not that one'" in done.stderr


def test_a_resource_that_no_node_has(on_ray):
    @tr.cls(gpus=2)
    class Large:
        def __call__(self, n: int) -> int:
            return n

    with pytest.raises(tr.exceptions.TailraceError, match=r"gpus=., and no node"):
        numbers().select(Large()(tr.col("id"))).collect()


def test_a_path_that_workers_cannot_see(on_ray, tmp_path):
    """What /proc/self has open differs for each process, as a local disk does for each machine."""
    numbers()
    with (tmp_path / "numbers/00.parquet").open("rb") as file:
        query = "SELECT sum(id) FROM read_parquet('/proc/self/fd/900')"
        os.dup2(file.fileno(), 900)
        command = [_process.binary(), "sql", query, "--ray", on_ray.address]
        done = subprocess.run(command, pass_fds=[900], capture_output=True, text=True)
        os.close(900)
    assert done.returncode == 1
    assert "/proc/self/fd/900" in done.stderr
    assert "all nodes share" in done.stderr


def test_limits_reach_the_workers_when_they_change(on_ray):
    df = numbers()
    with (
        tr.execution_config_ctx(spill_limit=1),
        pytest.raises(tr.exceptions.TailraceError, match="spill limit"),
    ):
        df.repartition(5, "name").collect()
    assert len(df.repartition(5, "name").collect()) == ROWS


@pytest.mark.parametrize("victim", ["python", "engine"])
def test_a_dead_driver_leaves_nothing(alone, tmp_path, monkeypatch, victim):
    monkeypatch.chdir(tmp_path)
    numbers()
    until(lambda: not engines(alone) and not actors(alone))
    program = f"""
        sys.path += [{str(Path(__file__).parent)!r}, {str(Path(__file__).parents[3])!r}]
        from nodes import meet

        @tr.func
        def stuck(n: int) -> int:
            meet({str(tmp_path)!r}, 4)

        tr.set_execution_config(spill_dir="spill")
        tr.set_runner_ray({alone.address!r})
        print(_process.current.process.pid)
        tr.read_parquet("numbers").repartition(6, "name").select(stuck(tr.col("id"))).collect()
    """
    with programs.started(textwrap.dedent(program)) as driver:
        engine = psutil.Process(int(driver.stdout.readline() or driver.stderr.read()))
        until(lambda: len(list(tmp_path.glob("*.met"))) == 3)
        workers = engines(alone)
        ours = [*local_ray.family([each.pid for each in (engine, *workers)]), *actors(alone)]
        assert any("/spill/" in str(fd.readlink()) for w in workers for fd in descriptors(w))
        (driver if victim == "python" else engine).kill()
        until(lambda: all(programs.has_ended(each.pid) for each in ours))
    assert len(ours) >= 2 + 3 * 3
    assert list(Path("spill").iterdir()) == []


def descriptors(process):
    return [path for path in Path(f"/proc/{process.pid}/fd").iterdir() if path.exists()]


def test_an_engine_in_the_dead_ones_place_uses_the_cluster(on_ray):
    @tr.func
    def node(_: int) -> str:
        return here()

    df = numbers().select(node(tr.col("id"))).distinct()
    _process.current.process.kill()
    _process.current.process.wait()
    assert set(df.to_pydict()["id"]) <= set(NODES)
    until(lambda: len(engines(on_ray)) == 3)
