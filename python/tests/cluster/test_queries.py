"""Each kind of work gives on the cluster what it gives in one process."""

import io
import json
import os
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import PIL.Image
import pyarrow.parquet as pq
import pytest
from nodes import LONG, NODES, ROOT, ROWS, engines, here, long, meet, numbers, until

import tailrace as tr
from tailrace import _process

pytestmark = pytest.mark.usefixtures("on_ray")


def test_sql_corpus_and_tpc_suites(cluster, building, tmp_path):
    with building:
        build = ["go", "test", "-c", "-o", tmp_path / "sqltest", "./internal/sqltest"]
        subprocess.run(build, cwd=ROOT, check=True)
    tests = ["TestCorpus", "TestTPCH", "TestTPCDS"]
    tests += ["TestTPCHReferenceAnswers", "TestTPCDSAtScaleOne"] * LONG
    done = subprocess.run(
        [tmp_path / "sqltest", "-test.v", f"-test.run=^({'|'.join(tests)})$"],
        cwd=ROOT / "internal/sqltest",
        env=os.environ | {"TAILRACE_RAY": cluster.address},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr
    for passed in *tests, "TestTPCH/ray", "TestTPCDS/ray":
        assert f"--- PASS: {passed} " in done.stdout


def suite(name, scale):
    data = ROOT / f".cache/{name}/sf{scale}"
    tables = {path.stem: tr.read_parquet(str(path)) for path in data.glob("*.parquet")}
    for path in sorted(data.glob("queries/*.sql")):
        yield path.stem, tr.sql(path.read_text(), register_globals=False, **tables)


@pytest.mark.parametrize(("name", "count"), [("tpch", 22), ("tpcds", 99)])
def test_no_tpc_query_falls_back(name, count):
    plans = {}
    for query, df in suite(name, "0.01"):
        df.explain(show_all=True, file=(text := io.StringIO()))
        plans[query] = text.getvalue()
    assert len(plans) == count
    assert [query for query, plan in plans.items() if "Stage" not in plan] == []
    assert [query for query, plan in plans.items() if "Falls back" in plan] == []


@long
@pytest.mark.parametrize("name", ["tpch", "tpcds"])
def test_each_worker_has_a_fifth_of_the_work(cluster, monkeypatch, name):
    monkeypatch.delenv("TAILRACE_FINE_TASKS")
    tr.set_runner_ray(cluster.address)
    try:
        for _, df in suite(name, "1"):
            df.collect()
        work = [sum(engine.cpu_times()[:2]) for engine in engines(cluster)]
    finally:
        tr.set_runner_native()
    assert len(work) == 3
    assert min(work) >= sum(work) / 5, work


def test_a_page_of_sorted_rows(cluster, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", cluster.address)  # Else auto is any Ray on the machine.
    numbers("data")
    tr.set_runner_native()
    df = tr.read_parquet("data/").select("id", "name").sort(by="id", desc=True)
    ids = list(range(26, 16, -1))
    wanted = {"id": ids, "name": [f"n{i}" for i in ids]}
    assert df.filter(tr.col("id") < 127).offset(100).limit(10).to_pydict() == wanted
    assert tr.set_runner_ray("auto").name == tr.get_or_create_runner().name == "ray"
    page = df.filter(tr.col("id") < 127).offset(100).limit(10)
    assert page.to_pydict() == wanted
    page.save_profile("profile.json")
    assert any(s.get("remote") for s in json.loads(Path("profile.json").read_text())["stages"])
    assert until(lambda: len(engines(cluster)) == 3)


def test_functions_run_on_every_node_and_keep_the_order(tmp_path, capsys):
    @tr.func.batch(return_dtype=str)
    def node(ids):
        meet(tmp_path, 3)
        return [here()] * len(ids)

    @tr.func
    async def double(n: int) -> int:
        if n == 77:
            print("seen 77")
        return 2 * n

    df = numbers()
    got = df.select(double(df["id"]), node(df["id"]).alias("node")).to_pydict()
    assert got["id"] == list(range(0, 2 * ROWS, 2))
    assert set(got["node"]) == set(NODES)
    assert capsys.readouterr().out == "seen 77\n"


def test_a_class_is_built_once_on_each_node(tmp_path):
    @tr.cls(max_concurrency=1)
    class Scaler:
        def __init__(self, factor):
            with (tmp_path / "built").open("a") as log:
                print(here(), file=log)
            meet(tmp_path, 3)
            self.factor = factor

        def __call__(self, n: int) -> int:
            return n * self.factor

    scaler, df = Scaler(3), numbers()
    for _ in range(3):
        total = df.select(scaler(df["id"])).sum("id")
        assert total.to_pydict() == {"id": [3 * sum(range(ROWS))]}
    assert sorted((tmp_path / "built").read_text().split()) == sorted(NODES)


def test_aggregates_groups_and_files_in_python():
    @tr.udaf(return_dtype=tr.DataType.int64(), state=tr.DataType.int64())
    class Largest:
        def aggregate(self, values):
            return max(values.to_pylist())

        def combine(self, states):
            return max(states.to_pylist())

        def finalize(self, state):
            return state

    @tr.func
    def magic(file: tr.File) -> bytes:
        with file.open() as opened:
            return opened.read(4)

    df = numbers()
    got = df.groupby("name").agg(Largest()(df["id"]).alias("top")).to_pydict()
    wanted = {f"n{i}": ROWS - 1000 + i for i in range(1000)}
    assert dict(zip(got["name"], got["top"], strict=True)) == wanted
    paths = tr.from_pydict({"path": ["numbers/00.parquet", "numbers/01.parquet"]})
    read = paths.select(magic(tr.functions.file(paths["path"])))
    assert read.to_pydict() == {"path": [b"PAR1"] * 2}


def test_a_go_program_is_its_own_worker(cluster, building, tmp_path):
    with building:
        build = ["go", "build", "-o", tmp_path / "program", "./python/tests/cluster/testdata"]
        subprocess.run(build, cwd=ROOT, check=True)
    numbers()
    done = subprocess.run([tmp_path / "program", cluster.address], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    forgot, by_call, by_name, stranger = done.stdout.splitlines()
    assert "must call tailrace.ServeIfWorker" in forgot
    assert by_call == by_name == str(2 * sum(range(ROWS)))
    assert 'do not have the Go function "twice"' in stranger


def test_images_go_from_files_to_parquet():
    colours = [(i, 2 * i, 255 - i) for i in range(40)]
    for i, colour in enumerate(colours):
        PIL.Image.new("RGB", (30 + i, 20), colour).save(f"{i}.png")
    df = tr.from_pydict({"path": [f"{i}.png" for i in range(40)]}).into_partitions(6)
    small = df["path"].download().decode_image().resize(8, 4).encode_image("PNG")
    df.with_column("image", small).write_parquet("out")
    for row in (rows := pq.read_table("out").to_pylist()):
        pixels = np.asarray(PIL.Image.open(io.BytesIO(row["image"])))
        assert pixels.shape == (4, 8, 3)
        assert (pixels == colours[int(row["path"][:-4])]).all()
    assert len({row["path"] for row in rows}) == len(rows) == 40


def test_decoding_elsewhere_overlaps_inference_on_the_gpu(tmp_path):
    """The last image is not decoded until the model has begun, and the model waits for that."""
    Path("images").mkdir()
    for i in range(12):
        PIL.Image.new("L", (4, 4), i).save(data := io.BytesIO(), "PNG")
        tr.from_pydict({"n": [i], "data": [data.getvalue()]}).write_parquet(f"images/{i:02}")

    @tr.func
    def decode(n: int, data: bytes) -> int:
        if n == 2:
            until((tmp_path / "inferring").exists)
            (tmp_path / "decoded").write_text(here())
        return PIL.Image.open(io.BytesIO(data)).getpixel((0, 0))

    @tr.cls(gpus=1)
    class Model:
        def __call__(self, grey: int) -> str:
            (tmp_path / "inferring").touch()
            until((tmp_path / "decoded").exists)
            return f"{grey} on {here()}:{os.environ['CUDA_VISIBLE_DEVICES']}"

    df = tr.read_parquet("images/*/*.parquet")
    got = df.select(Model()(decode(df["n"], df["data"]))).to_pydict()
    assert got == {"n": [f"{i} on gpu:0" for i in range(12)]}
    assert (tmp_path / "decoded").read_text() != "gpu"


def test_a_partitioned_write_commits_once():
    df = numbers().with_column("part", tr.col("id") % 3)
    paths = df.write_parquet("out", partition_cols=["part"]).to_pydict()["path"]
    assert sorted(map(os.path.abspath, paths)) == sorted(map(str, Path.cwd().glob("out/p*/*")))
    written = pq.read_table("out").to_pydict()
    assert sorted(zip(written["id"], written["part"], strict=True)) == [
        (i, i % 3) for i in range(ROWS)
    ]


def test_a_checkpointed_write_resumes(tmp_path):
    rows = 1_000_000  # Several splits.

    @tr.func.batch(return_dtype=int)
    def logged(ids):
        if (values := np.asarray(ids))[-1] == rows - 1 and not (tmp_path / "mended").exists():
            until(lambda: any(tmp_path.glob("checkpoint/splits/*")))
            raise OSError("not yet")
        with (tmp_path / "seen").open("a") as log:
            print(len(values), file=log)
        return ids

    df = tr.sql(f"SELECT id FROM range({rows}) t(id)").select(logged(tr.col("id")))
    with pytest.raises(OSError, match="not yet"):
        df.write_parquet("out", checkpoint="checkpoint")
    (tmp_path / "mended").touch()
    (tmp_path / "seen").unlink()
    df.write_parquet("out", checkpoint="checkpoint")
    assert pq.read_table("out")["id"].to_pylist() == list(range(rows))
    assert 0 < sum(map(int, (tmp_path / "seen").read_text().split())) < rows


def test_the_command_line_with_tls(cluster):
    numbers()
    query = "SELECT id % 7 AS k, count(*) AS n FROM 'numbers/*.parquet' GROUP BY k ORDER BY k"
    command = [_process.binary(), "sql", query, "--format=csv", "--profile=profile.json"]
    printed = subprocess.check_output([*command, "--ray", cluster.address, "--ray-tls"], text=True)
    counts = Counter(i % 7 for i in range(ROWS))
    assert printed.split() == ["k,n", *(f"{k},{counts[k]}" for k in range(7))]
    assert any(s.get("remote") for s in json.loads(Path("profile.json").read_text())["stages"])


def test_a_transform_has_the_same_codes(cluster):
    numbers()
    spec = "{recode: [name], bin: [{name: id, method: equi-height, numbins: 5}]}"
    for where, flags in ("here", []), ("there", ["--ray", cluster.address]):
        files = ["--meta", f"{where}.json", "-o", f"{where}.csv"]
        command = [_process.binary(), "transform", "encode", "numbers", "--spec", spec]
        subprocess.run([*command, *files, *flags], check=True)
    assert Path("here.json").read_text() == Path("there.json").read_text()
    assert Path("here.csv").read_text() == Path("there.csv").read_text()
    codes = np.loadtxt("there.csv", delimiter=",", skiprows=1)[:, 1]
    assert codes.tolist() == [i % 1000 + 1 for i in range(ROWS)]


def test_a_frame_is_made_without_an_exchange():
    df = numbers().where(tr.col("id") % 2 == 0).select("id")
    before = tr.frame.bytes_exchanged()
    assert df.to_frame()[100:103].to_pydict() == {"id": [200, 202, 204]}
    assert tr.frame.bytes_exchanged() == before
