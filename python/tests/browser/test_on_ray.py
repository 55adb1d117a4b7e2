"""The dashboard of a query on the Ray cluster that the cluster's tests use."""

import re
import time

from nodes import ROWS, numbers
from playwright.sync_api import expect

import tailrace as tr
from cluster.conftest import cluster, on_ray  # noqa: F401


def test_a_query_on_ray(on_ray, page, background, tmp_path):  # noqa: F811
    @tr.func.batch(return_dtype=int)
    def held_up(values):
        while not (tmp_path / "gate").exists():
            time.sleep(0.02)
        return values

    ids = numbers().select("name", held_up(tr.col("id")))
    result = background(ids.groupby("name").sum("id").collect)
    expect(page.locator("#state")).to_have_text("running")
    expect(page.locator("#workers .row")).to_have_count(3)  # Each node is held in a task.

    (tmp_path / "gate").touch()
    expect(page.locator("#state")).to_have_text("finished")
    expect(page.locator("#figures")).to_contain_text(re.compile(r"Result rows1,000.*Shuffled"))
    expect(page.locator(".box", has_text="Wait")).to_contain_text("12K rows")
    assert sum(result.result().to_pydict()["id"]) == sum(range(ROWS))
