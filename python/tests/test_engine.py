"""How the engine's process lives and dies, and what it holds."""

import gc
import os
import signal
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest

import tailrace as tr
from programs import ENDLESS, eventually, has_ended, output, started
from tailrace import _process, _wire
from tailrace.exceptions import EngineError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses forks and signals")


def test_importing_starts_nothing_and_loads_little():
    program = """
    print(_process.current, [*{"torch", "asyncio", "pyarrow", "numpy"} & set(sys.modules)])
    """
    assert output(program) == ["None []"]


def test_a_small_query_of_plain_types_needs_no_arrow():
    program = """
    df = tr.range(5)
    double = tr.func(lambda n: 2 * n, return_dtype=int)
    df = df.where(df["id"] > 2.5).select(n=double(df["id"]), s=tr.lit("a"))
    print(df.to_pydict(), "String" in repr(df), [*{"pyarrow", "numpy"} & set(sys.modules)])
    """
    assert output(program) == ["{'n': [6, 8], 's': ['a', 'a']} True []"]


def test_a_first_query_imports_little():
    program = """
    df = tr.from_pydict({"a": [1, None], "b": ["x", "y"]})
    print(df.where(df["a"] == 1).to_pylist(), {"pandas", "pyarrow.compute"} & set(sys.modules))
    """
    assert output(program) == ["[{'a': 1, 'b': 'x'}] set()"]


@pytest.mark.parametrize("long", [False, True])
def test_the_socket_is_private_and_goes_with_python(tmp_path, long):
    directory = tmp_path / ("d" * 120) if long else Path("/tmp")
    directory.mkdir(exist_ok=True)
    program = """
    assert tr.from_pydict({"a": [1]}).to_pydict() == {"a": [1]}
    engine = _process.current
    print(engine.process.pid, engine.address, os.stat(os.path.dirname(engine.address)).st_mode)
    """
    pid, address, mode = output(program, TMPDIR=str(directory))[0].split()
    assert stat.S_IMODE(int(mode)) == 0o700
    assert has_ended(int(pid)) and not Path(address).parent.exists()


def test_nothing_outlives_a_killed_python_with_a_query_and_a_child():
    program = """
    rows = tr.sql(ENDLESS).to_arrow_iter()
    next(rows)
    if os.fork() == 0:
        sys.stdin.readline()
        print(tr.from_pydict({"a": [2]}).to_pydict())
        sys.exit()
    print(_process.current.process.pid, _process.current.address)
    tr.sql(NEVER_DONE).collect()
    """
    with started(program) as python:
        pid, address = python.stdout.readline().split()
        python.kill()
        eventually(lambda: has_ended(int(pid)))
        assert not Path(address).parent.exists()
        assert python.communicate("\n")[0] == "{'a': [2]}\n"  # The child starts its own.


def test_ctrl_c_cancels_the_query_and_keeps_the_session():
    program = """
    import threading
    kept = tr.from_pydict({"a": [1, 2]})
    def interrupt():
        eventually(lambda: usage("queries") == 1)
        os.killpg(0, signal.SIGINT)
    slow = tr.sql(NEVER_DONE)
    for run in (slow.collect, slow.to_arrow, slow.to_pylist):
        threading.Thread(target=interrupt).start()
        try:
            run()
        except KeyboardInterrupt as error:
            last = error  # As a shell keeps it, with its frames.
        eventually(lambda: usage("queries") == 0)
    print(kept.to_pydict())
    """
    assert output(program) == ["{'a': [1, 2]}"]


def test_an_engine_that_dies_is_reported_and_replaced():
    program = """
    import pytest
    tr.set_execution_config(memory_limit="100MiB")
    lost, rows = tr.from_pydict({"a": [1]}), tr.sql(ENDLESS).to_arrow_iter()
    next(rows)
    first = _process.current
    first.process.kill()
    with pytest.raises(tr.exceptions.EngineError, match="killed by signal 9.*memory_limit"):
        for _ in rows:
            pass
    assert not os.path.exists(os.path.dirname(first.address))
    new = tr.from_pydict({"a": [2]})
    with pytest.raises(ValueError, match="the data is gone"):
        lost.to_pydict()
    del lost
    print(new.to_pydict(), usage("limit") >> 20)
    _process.current.process.kill()
    _process.current.process.wait()
    print(tr.sql("SELECT 3 AS a").to_pydict())
    """
    assert output(program) == ["{'a': [2]} 100", "{'a': [3]}"]


def test_a_signal_ends_the_engine_tidily():
    engine = _process.Engine()
    engine.process.send_signal(signal.SIGTERM)
    assert engine.process.wait() == 0 and not Path(engine.address).parent.exists()
    engine.stop()


def test_another_release_or_no_program_is_refused(monkeypatch, tmp_path):
    before = psutil.Process().children()
    monkeypatch.setattr(_wire, "RELEASE", "0.0.1")
    with pytest.raises(EngineError, match=r"this package is 0\.0\.1"):
        _process.Engine()
    monkeypatch.setenv("TAILRACE_BINARY", str(tmp_path / "missing"))
    with pytest.raises(EngineError, match=r"cannot start the engine.*missing"):
        _process.Engine()
    assert psutil.Process().children() == before


def test_a_child_and_its_parent_each_have_their_own_claims():
    program = """
    shared, parents = tr.from_pydict({"a": [1]}), tr.from_pydict({"a": [2]})
    stream = tr.sql("SELECT * FROM range(3000000) t(n)").to_arrow_iter()
    count = len(next(stream))
    to_child, dropped = os.pipe()
    if (child := os.fork()) == 0:
        del parents, stream
        os.read(to_child, 1)
        own = tr.from_pydict({"a": [3]})
        print(shared.to_pydict(), own.to_pydict(), _process.current.process)
        sys.exit()
    del shared
    count += sum(map(len, stream))
    os.write(dropped, b"x")
    os.waitpid(child, 0)
    print(parents.to_pydict(), count)
    del parents
    eventually(lambda: usage("memory") == 0)
    """
    assert output(program) == ["{'a': [1]} {'a': [3]} None", "{'a': [2]} 3000000"]


def test_dropping_a_dataframe_frees_its_rows_and_the_engines_memory():
    program = """
    import numpy as np, psutil
    df = tr.from_pydict({"a": np.arange(20_000_000)})
    engine = psutil.Process(_process.current.process.pid)
    derived = df.select("a")
    del df
    assert derived.count_rows() == 20_000_000
    assert usage("memory") >= 160e6 and engine.memory_info().rss >= 160e6
    del derived
    eventually(lambda: engine.memory_info().rss < 80e6)
    print(usage("memory"))
    """
    assert output(program) == ["0"]


def test_threads_query_at_once_while_finalizers_run():
    def work(n):
        df = tr.from_pydict({"a": np.arange(n)})
        df.cycle = df  # So that the collector finalizes it, in whichever thread it interrupts.
        return df.select(tr.col("a") * 2).to_pydict()["a"]

    endless, thresholds = tr.sql(ENDLESS).to_arrow_iter(), gc.get_threshold()
    next(endless)
    gc.set_threshold(20, 2, 2)
    try:
        with ThreadPoolExecutor(8) as threads:
            assert list(threads.map(work, range(80))) == [[*range(0, 2 * n, 2)] for n in range(80)]
    finally:
        gc.set_threshold(*thresholds)
        endless.close()


def test_relative_paths_follow_the_working_directory(tmp_path, monkeypatch):
    tr.sql("SELECT 1").collect()
    (tmp_path / "here.csv").write_text("a\n7\n")
    monkeypatch.chdir(tmp_path)
    assert tr.sql("FROM 'here.csv'").to_pydict() == {"a": [7]}
    with pytest.raises(FileNotFoundError) as caught:
        tr.read_csv("elsewhere.csv")
    assert isinstance(caught.value, tr.exceptions.DaftCoreException)


def test_calls_leave_no_files_open():
    df = tr.from_pydict({"a": [1]})
    before = psutil.Process(os.getpid()).num_fds()
    for _ in range(20):
        next(iter(df))
        with pytest.raises(ValueError, match="missing"):
            df.select("missing")
    assert psutil.Process().num_fds() <= before
