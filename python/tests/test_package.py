"""Installs the Python package and imports the Go module as users do, outside the checkout."""

import os
import re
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


def wheel(directory):
    """Build in the checkout itself, whose packages Go has in its cache."""
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", directory, ".", cwd=ROOT)
    (built,) = directory.glob("tailrace-*-py3-none-*.whl")
    names = zipfile.ZipFile(built).namelist()
    assert not built.stem.endswith("any") and "tailrace/py.typed" in names
    assert not [name for name in names if "tests/" in name or name.endswith(".go")]
    return built


def git_url(directory):
    """Make a repository of the files as they are now, committed or not."""
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init", "-q", "--bare", "repository", cwd=directory)
    git += ["--git-dir", directory / "repository", "--work-tree", ROOT]
    run(*git, "add", ".", cwd=ROOT)
    run(*git, "commit", "-qm", "Test", cwd=ROOT)
    return f"git+{(directory / 'repository').as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_example_runs_once_installed(source, tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=tmp_path)
    programs = tmp_path / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    pip = [sys.executable, "-m", "pip", "--python", "env"]
    run(*pip, "install", "-q", "--no-compile", source(tmp_path), cwd=tmp_path)
    (tmp_path / "data").mkdir()
    rows = pa.table({"id": range(200), "name": [f"n{i}" for i in range(200)], "other": [0] * 200})
    pyarrow.parquet.write_table(rows, tmp_path / "data/rows.parquet")

    ids = list(range(26, 16, -1))
    want = [{"id": ids, "name": [f"n{i}" for i in ids]}, {"id": [200]}]
    assert run(programs / "python", "-c", EXAMPLE, cwd=tmp_path).splitlines() == [*map(str, want)]
    query = ["sql", "SELECT count(*) AS n FROM 'data/'", "--format", "csv"]
    assert run(programs / "tailrace", *query, cwd=tmp_path) == "n\n200\n"


PROGRAM = """
package main

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/tailrace-engine/tailrace"
	_ "github.com/tailrace-engine/tailrace/sqldriver"
)

func main() {
	df := tailrace.ReadParquet("rows.parquet").Filter(tailrace.Col("id").Lt(3))
	fmt.Println(tailrace.Collect[struct{ ID int64 }](context.Background(), df))

	db, err := sql.Open("tailrace", "")
	var sum int
	if err == nil {
		err = db.QueryRow("SELECT sum(id) FROM 'rows.parquet' WHERE id <= ?", 100).Scan(&sum)
	}
	fmt.Println(sum, err)
}
"""


def test_a_go_module_imports_the_checkout_as_the_manual_says(tmp_path):
    pyarrow.parquet.write_table(pa.table({"id": range(200)}), tmp_path / "rows.parquet")
    (tmp_path / "main.go").write_text(PROGRAM)
    for command in re.findall(r"^go mod .*", (ROOT / "docs/go.md").read_text(), re.MULTILINE):
        words = [word.replace("PATH/TO/CHECKOUT", str(ROOT)) for word in command.split()]
        run(*words, cwd=tmp_path)
    assert run("go", "run", ".", cwd=tmp_path) == "[{0} {1} {2}] <nil>\n5050 <nil>\n"
