"""A program that is submitted to the cluster, with a directory of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from nodes import ROOT, ROWS, numbers

from bench import local_ray

PROGRAM = """
import os, sys
import tailrace as tr
import prices

@tr.func
def priced(n: int) -> int:
    return prices.of(n) + int(os.environ["SURCHARGE"]) + int(open("tax").read())

tr.set_runner_ray()
total = tr.read_parquet(sys.argv[1]).select(priced(tr.col("id"))).sum("id").collect()
total.save_profile("profile.json")
print("total", total.to_pydict()["id"][0], '"remote": true' in open("profile.json").read())
"""


@pytest.fixture
def cluster():
    """Has one node, as several on one machine would unpack the job's directory over each other."""
    with local_ray.cluster() as local:
        local.add("head", include_dashboard=True, dashboard_port=0)
        yield local


def test_a_submitted_job(cluster, tmp_path):
    numbers(str(tmp_path / "numbers"))
    (job := tmp_path / "job").mkdir()
    (job / "main.py").write_text(PROGRAM)
    (job / "prices.py").write_text("def of(n): return 2 * n")
    (job / "tax").write_text("10")
    env = f'{{"env_vars": {{"SURCHARGE": "1", "PYTHONPATH": "{ROOT}/python"}}}}'
    submit = [Path(sys.executable).with_name("ray"), "job", "submit", "--working-dir", job]
    done = subprocess.run(
        [*submit, "--runtime-env-json", env, "--", sys.executable, "main.py", tmp_path / "numbers"],
        env=os.environ | {"RAY_API_SERVER_ADDRESS": f"http://{cluster.nodes['head'].webui_url}"},
        capture_output=True,
        text=True,
    )
    assert f"total {2 * sum(range(ROWS)) + 11 * ROWS} True" in done.stdout, (
        done.stdout + done.stderr
    )
    assert done.returncode == 0
