"""The dashboard, as a person uses it."""

import itertools
import json
import re
import subprocess
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

import tailrace as tr
from programs import NEVER_DONE
from tailrace import _process

TPCDS = Path(__file__).parents[3] / ".cache/tpcds/sf0.01"
MARKUP = "<img src=x onerror=alert(1)></pre><b id=planted>"


def figure(page, name):
    return page.locator("#figures div", has_text=name).locator("dd")


def download(page, key):
    with page.expect_download() as arriving:
        page.keyboard.press(key)
    return arriving.value.path()


def test_a_live_query(page, background, tmp_path):
    gate = tmp_path / "gate"

    @tr.func
    def held_up(n: int) -> int:
        while n == 9_999 and not gate.exists():
            time.sleep(0.02)
        return n

    numbers = tr.range(10_000).select(held_up(tr.col("id")).alias("n"))
    result = background(numbers.sum("n").collect)
    expect(page.locator("#state")).to_have_text("running")
    expect(page.locator("nav a[data-state=running]")).to_have_count(1)
    expect(page.locator("#bottleneck")).to_contain_text("held_up")
    expect(page.locator("#ranking button").first).to_contain_text("held_up")
    hottest = page.locator(".box[aria-selected=true]")
    expect(hottest).to_contain_text("held_up")
    expect(hottest).to_have_attribute("style", re.compile(r"--heat: 1\.00"))
    expect(page.locator("#workers rect").first).to_be_visible()
    expect(page.locator("#memory")).to_contain_text(re.compile(r"of the .* limit"))

    gate.touch()
    expect(page.locator("#state")).to_have_text("finished")
    expect(page.locator("#cancel")).to_have_count(0)
    expect(page.locator(".box", has_text="Wait")).to_contain_text("10K rows")
    expect(figure(page, "Result rows")).to_have_text("1")
    assert result.result().to_pydict() == {"n": [49_995_000]}


def test_cancelling_from_the_keyboard(page, background):
    result = background(tr.sql(NEVER_DONE).collect)
    expect(page.locator("#state")).to_have_text("running")
    page.keyboard.press("c")
    page.keyboard.press("Enter")  # The harmless answer comes first.
    expect(page.locator("#confirm")).to_be_hidden()
    page.get_by_role("button", name="Cancel", exact=True).click()
    assert not result.done()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#state")).to_have_text("cancelled")
    with pytest.raises(tr.exceptions.TailraceError, match="cancelled"):
        result.result()


def test_failures_and_bad_rows_are_shown_as_text(page):
    def parse(text: str) -> int:
        raise ValueError(text)

    texts = tr.from_pydict({"text": [MARKUP] * 3})
    with pytest.warns(tr.exceptions.BadRowsWarning):
        texts.select(tr.func(on_error="log")(parse)(tr.col("text"))).collect()
    expect(page.locator("#bad-rows")).to_contain_text(MARKUP)
    expect(page.locator("#bad-rows")).to_contain_text("3 rows")

    with pytest.raises(tr.exceptions.TailraceError):
        tr.sql(f"SELECT CAST(text || '{MARKUP}' AS INT) AS n FROM texts", texts=texts).collect()
    page.locator("nav a[data-state=failed]").click()
    expect(page.locator("#error")).to_contain_text("<img src=x")
    expect(page.locator("#plan")).to_contain_text(MARKUP)
    page.keyboard.press("j")
    expect(page.locator("#state")).to_have_text("finished")
    page.keyboard.press("k")
    expect(page.locator("#state")).to_have_text("failed")
    expect(page.locator("main img, nav img, #planted")).to_have_count(0)


@pytest.mark.parametrize("query", ["q14", "q64"])
def test_the_largest_plans_stay_readable(tab, tmp_path, query):
    saved = tmp_path / "profile.json"
    tables = [f"--table={path.stem}={path}" for path in TPCDS.glob("*.parquet")]
    command = [_process.binary(), "sql", "-f", TPCDS / f"queries/{query}.sql", *tables]
    subprocess.run([*command, "--profile", saved], check=True, stdout=subprocess.DEVNULL)
    operators = json.loads(saved.read_text())["operators"]
    assert len(operators) > 40

    with subprocess.Popen(
        [_process.binary(), "dashboard", saved], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            tab.goto(server.stdout.readline().strip())
            expect(tab.locator("h2", has_text="profile.json")).to_be_visible()
        finally:
            server.terminate()
    assert server.returncode == 0

    # What has been loaded outlasts the server.
    expect(tab.locator("#notice")).to_contain_text("does not answer")
    boxes = tab.locator(".box")
    assert boxes.count() < len(operators)
    tab.keyboard.press("a")
    expect(boxes).to_have_count(len(operators))
    places = boxes.evaluate_all("all => all.map(box => box.getBoundingClientRect().toJSON())")
    assert min(place["width"] for place in places) > 160
    for a, b in itertools.combinations(places, 2):
        assert abs(a["x"] - b["x"]) >= a["width"] or abs(a["y"] - b["y"]) >= a["height"]

    join = next(op for op in operators if len(op.get("inputs", [])) == 2)
    tab.locator(f"#box-{join['inputs'][1]}").click()
    for key, reached in [("ArrowLeft", join["id"]), ("ArrowDown", join["inputs"][0])]:
        tab.keyboard.press(key)
        expect(tab.locator(f"#box-{reached}")).to_be_focused()
        expect(tab.locator(f"#box-{reached}")).to_be_in_viewport()
        expect(tab.locator("#operator")).to_contain_text(f"#{reached} ")
    tab.keyboard.press("a")
    before = boxes.count()
    tab.locator(".folded").first.press("Enter")
    assert boxes.count() > before


def test_no_box_or_edge_of_a_random_plan_meets_another(page):
    clashes = page.evaluate("""async () => {
      const { fold, place } = await import("./page/layout.js");
      let seed = 1;
      const random = (n) => (seed = (seed * 48271) % 2147483647) % n;
      const clashes = [];
      for (let plan = 0; plan < 300; plan++) {
        const operators = [{ id: 1, inputs: [], shown: true }];
        for (let id = 2, last = 2 + random(80); id <= last; id++) {
          operators[Math.max(0, id - 2 - random(1 + plan % 9))].inputs.push(id);
          operators.push({ id, inputs: [], shown: random(4) <= plan % 4 });
        }
        const tree = fold(operators, (op) => op.shown);
        place(tree);
        const owners = new Map();
        const take = (column, row, owner) => {
          const cell = `${column} ${row}`;
          if ((owners.get(cell) ?? owner) !== owner) clashes.push(`plan ${plan} at ${cell}`);
          owners.set(cell, owner);
        };
        for (const { id, column, row, parent } of tree.boxes) {
          take(column, row, id);
          if (!parent) continue;
          const line = (column + parent.column) / 2; // between two columns, for a side input
          for (let r = parent.row; r < row + line % 1; r++) take(line, r, parent.id);
        }
        if (tree.boxes.flatMap((box) => box.operators).length !== operators.length) {
          clashes.push(`plan ${plan} lost an operator`);
        }
      }
      return clashes;
    }""")
    assert clashes == []


def test_saving_opening_and_exporting(page, tmp_path):
    tr.sql("SELECT n % 3 AS k, count(*) AS c FROM range(1000) t(n) GROUP BY k").collect()
    expect(page.locator("#state")).to_have_text("finished")
    saved = download(page, "s").read_bytes()
    assert json.loads(saved)["rows"] == 3

    def choose(name, content):
        file = {"name": name, "mimeType": "application/json", "buffer": content}
        page.set_input_files("#file", file)

    choose("cut.json", saved[:-20])
    expect(page.locator("#notice")).to_contain_text("Cannot open cut.json: this is not a profile")
    lost = {"failures": [{"at_ns": 5 * 10**9, "worker": "node 7", "stage": 1, "error": MARKUP}]}
    choose("<b id=planted>.json", json.dumps(json.loads(saved) | lost).encode())
    expect(page.locator("#failures td")).to_have_text(["5 s", "node 7, stage 1", MARKUP])
    expect(page.locator("#overview h2")).to_have_text("<b id=planted>.json")
    expect(figure(page, "Result rows")).to_have_text("3")
    expect(page.locator("#notice")).to_be_empty()
    events = json.loads(download(page, "e").read_text())["traceEvents"]
    assert "thread 1" in [event["args"]["name"] for event in events if event["ph"] == "M"]


def test_light_and_dark(page):
    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0])

    assert brightness() > 200
    page.emulate_media(color_scheme="dark")
    assert brightness() < 50
    page.keyboard.press("t")
    page.reload()
    expect(page.get_by_text("No queries yet")).to_be_visible()
    assert brightness() > 200


def test_the_token(background, tab):
    url = tr.start_dashboard()
    assert tr.start_dashboard() == url
    bare = url.partition("#")[0]
    tr.sql("SELECT 1").collect()
    tab.goto(bare)
    expect(tab.locator("#notice")).to_contain_text("token is missing or wrong")
    expect(tab.locator("nav a")).to_have_count(0)
    tab.goto(url)
    expect(tab.locator("#state")).to_have_text("finished")
    assert tab.url == bare
    with pytest.raises(tr.exceptions.TailraceError, match="HOST:PORT"):
        tr.start_dashboard("3238")
