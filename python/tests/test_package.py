"""Installs the package as users do, outside the checkout, and runs the first example with it."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest

pytestmark = pytest.mark.skipif(
    not os.environ.get("TAILRACE_PACKAGE"), reason="installs packages: run make test-package"
)

ROOT = Path(__file__).parents[2]
EXAMPLE = """
import tailrace as tr
df = tr.read_parquet("data/").select("id", "name").sort(by="id", desc=True)
print(df.filter(tr.col("id") < 127).offset(100).limit(10).to_pydict())
print(df.select(tr.func(lambda n: n + 1, return_dtype=int)(df["id"])).limit(1).to_pydict())
"""


def run(*command, cwd):
    hidden = ("TAILRACE_BINARY", "PYTHONPATH")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    return subprocess.check_output(command, cwd=cwd, env=environment, text=True)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    clone = tmp_path_factory.mktemp("clone")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (clone / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, clone / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Test"]):
        run(*git, *step, cwd=clone)
    return clone


def wheel(clone, directory):
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", directory, ".", cwd=clone)
    (built,) = directory.glob("tailrace-*-py3-none-*.whl")
    names = zipfile.ZipFile(built).namelist()
    assert not built.stem.endswith("any") and "tailrace/py.typed" in names
    assert not [name for name in names if "tests/" in name or name.endswith(".go")]
    return built


@pytest.mark.parametrize(
    "source", [wheel, lambda clone, _: f"git+{clone.as_uri()}"], ids=["wheel", "git"]
)
def test_the_example_runs_once_installed(source, clone, tmp_path):
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    programs = tmp_path / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    run(programs / "python", "-m", "pip", "install", "-q", source(clone, tmp_path), cwd=tmp_path)
    (tmp_path / "data").mkdir()
    rows = pa.table({"id": range(200), "name": [f"n{i}" for i in range(200)], "other": [0] * 200})
    pyarrow.parquet.write_table(rows, tmp_path / "data/rows.parquet")

    ids = list(range(26, 16, -1))
    want = [{"id": ids, "name": [f"n{i}" for i in ids]}, {"id": [200]}]
    assert run(programs / "python", "-c", EXAMPLE, cwd=tmp_path).splitlines() == [*map(str, want)]
    query = ["sql", "SELECT count(*) AS n FROM 'data/'", "--format", "csv"]
    assert run(programs / "tailrace", *query, cwd=tmp_path) == "n\n200\n"
