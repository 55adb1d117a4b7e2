"""The lives of the processes that run Python functions."""

import importlib
import os
import pickle
import signal
import subprocess
import sys
import time

import psutil
import pytest

import tailrace as tr
from programs import has_ended, output
from tailrace.exceptions import TailraceError
from test_udf import numbers, values, x

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these use Unix's signals")

pid = tr.func(lambda _: os.getpid(), return_dtype=int)


def until(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def meet(folder, parties):
    """Wait until so many processes have got here."""
    (folder / str(os.getpid())).touch()
    until(lambda: len(list(folder.iterdir())) >= parties)
    return os.getpid()


def test_one_small_batch_uses_several_workers_which_stay(tmp_path):
    if len(psutil.Process().cpu_affinity()) < 2:
        pytest.skip("there is one core")
    used = set(values(numbers(2), x.apply(lambda _: meet(tmp_path, 2), int)))
    assert len(used) == 2
    before = {process.pid for process in psutil.Process().children(recursive=True)}
    assert set(values(numbers(1), pid(x))) <= before


def test_a_chain_of_functions_that_wait_overlaps(tmp_path):
    def stage(number):
        return tr.func(lambda n: (n == 2 - number and meet(tmp_path, 3), n)[1], return_dtype=int)

    # The last stage holds the first row until the first stage has the third.
    assert values(numbers(3), stage(2)(stage(1)(stage(0)(x)))) == [0, 1, 2]


def test_first_rows_come_before_the_rest_are_computed(tmp_path):
    def gated(n):
        until(lambda: n < 20 or (tmp_path / "seen").exists())
        time.sleep(0.06 if n < 20 else 0)
        return n

    rows = numbers(100).select(x.apply(gated, int)).iter_rows()
    assert next(rows) == {"x": 0}
    (tmp_path / "seen").touch()
    assert len(list(rows)) == 99


def test_workers_follow_the_directory_environment_and_modules(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    look = x.apply(lambda _: f"{os.getcwd()} {os.environ.get('FLAVOUR')}", str)  # noqa: PTH109
    assert values(numbers(1), look) == [f"{os.getcwd()} None"]  # noqa: PTH109
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FLAVOUR", "mint")
    assert values(numbers(1), look) == [f"{tmp_path} mint"]
    monkeypatch.delenv("FLAVOUR")
    assert values(numbers(1), look) == [f"{tmp_path} None"]

    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "edited.py").write_text("def answer(n): return 1")
    module = importlib.import_module("edited")
    assert values(numbers(1), x.apply(module.answer, int)) == [1]
    (tmp_path / "edited.py").write_text("def answer(n): return 22")
    assert values(numbers(1), x.apply(importlib.reload(module).answer, int)) == [22]


def test_a_class_is_built_once_and_goes_with_its_instance(tmp_path):
    @tr.cls(max_concurrency=1)
    class Model:
        def __init__(self):
            (tmp_path / "built").open("x").close()

        def __call__(self, n: int) -> int:
            return os.getpid()

        @tr.method.batch(return_dtype=int)
        def many(self, ns):
            return [os.getpid()] * len(ns)

        def __del__(self):
            (tmp_path / "dropped").touch()

    model = Model()
    (worker,) = {*values(numbers(50), model(x)), *values(numbers(50), model.many(x))}
    del model
    until(lambda: has_ended(worker))
    assert (tmp_path / "dropped").exists()


def test_an_error_in_init_is_raised_whatever_the_policy():
    @tr.cls(on_error="ignore", max_concurrency=1)
    class Broken:
        def __init__(self):
            raise FileNotFoundError("no weights")

        def __call__(self, n: int) -> int:
            return n

    with pytest.raises(FileNotFoundError, match="no weights"):
        values(numbers(2), Broken()(x))


@pytest.mark.parametrize(
    ("crash", "message"),
    [
        (lambda: os._exit(7), "exit status 7"),
        (lambda: signal.raise_signal(signal.SIGSEGV), "(?s)segmentation fault.*test_udf_workers"),
        (lambda: signal.raise_signal(signal.SIGKILL), "killed"),
    ],
)
def test_a_crash_is_reported(crash, message):
    with pytest.raises(TailraceError, match=message):
        values(numbers(1), x.apply(lambda _: crash(), int))


def test_a_worker_that_dies_is_replaced(tmp_path):
    @tr.func(max_retries=1)
    def once(n: int) -> int:
        if not (tmp_path / "crashed").exists():
            (tmp_path / "crashed").touch()
            os._exit(1)
        return os.getpid()

    (worker,) = values(numbers(1), once(x))
    os.kill(worker, signal.SIGKILL)
    assert values(numbers(1), pid(x)) != [worker]


@pytest.mark.parametrize("is_async", [False, True])
def test_ctrl_c_stops_a_stuck_worker(tmp_path, is_async):
    user = os.getpid()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    signal.siginterrupt(signal.SIGINT, False)  # As some libraries leave it.

    def stuck(_):
        (tmp_path / "worker").write_text(str(os.getpid()))
        os.kill(user, signal.SIGINT)
        return sum(range(10**15))  # It never lets go of the interpreter's lock.

    async def stuck_later(_):
        return stuck(_)

    with pytest.raises(KeyboardInterrupt):
        values(numbers(1), x.apply(stuck_later if is_async else stuck, int))
    until(lambda: has_ended(int((tmp_path / "worker").read_text())))
    assert values(numbers(2), x.apply(abs, int)) == [0, 1]


STUCK = """
import os, tailrace as tr
def stuck(_):
    print(os.getpid(), os.getppid())
    return sum(range(10**15))
tr.from_pydict({"x": [1]}).select(tr.col("x").apply(stuck, int)).collect()
"""


@pytest.mark.parametrize("victim", ["user", "engine"])
def test_no_worker_outlives_a_kill(victim):
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", STUCK], env=env, **pipes) as user:
        worker, engine = map(int, user.stdout.readline().split())
        os.kill(user.pid if victim == "user" else engine, signal.SIGKILL)
    until(lambda: has_ended(worker) and has_ended(engine))


def test_a_function_may_run_a_query():
    table = numbers(10)

    @tr.func
    def below(n: int) -> int:
        return table.where(x < n).count_rows()

    assert values(numbers(3), below(x)) == [0, 1, 2]


def devices(folder, parties, **options):
    @tr.cls(**options)
    class Model:
        def __call__(self, _) -> str:
            meet(folder, parties)
            return os.environ["CUDA_VISIBLE_DEVICES"]

    folder.mkdir()
    return Model()


def test_gpus_are_shared_out(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,7")
    each, both = devices(tmp_path / "a", 2, gpus=1), devices(tmp_path / "b", 1, gpus=2)
    halves = devices(tmp_path / "c", 2, gpus=0.5, max_concurrency=2)
    assert sorted(values(numbers(2), each(x))) == ["4", "7"]
    assert values(numbers(1), both(x)) == ["4,7"]
    assert values(numbers(2), halves(x)) == ["4", "4"]
    with pytest.raises(TailraceError, match="other functions that are running hold all 2"):
        values(numbers(5000), halves(both(x)))
    with pytest.raises(TailraceError, match="3 workers, but the number of GPUs is 2"):
        values(numbers(1), devices(tmp_path / "d", 1, gpus=1, max_concurrency=3)(x))


def test_a_process_that_only_unpickled_a_function_can_run_it(tmp_path):
    df = tr.from_pydict({"x": [-1, -1]})
    size = tr.func.batch(return_dtype=int)(lambda group: [len(group)])
    for plan, want in (
        (df.select(tr.func(abs, return_dtype=int)(x)), {"x": [1, 1]}),
        (df.groupby(x.alias("k")).map_groups(size(x)), {"k": [-1], "x": [2]}),
    ):
        (path := tmp_path / "plan").write_bytes(pickle.dumps(plan))
        program = f"import pickle; print(pickle.load(open({str(path)!r}, 'rb')).to_pydict())"
        assert output(program) == [str(want)]
