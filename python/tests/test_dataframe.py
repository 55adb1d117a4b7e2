"""What the relational methods do beyond Daft's own answers, which cases/dataframes.py has."""

import io
import random
import re

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tailrace as tr
from tailrace import _engine, col


@pytest.fixture
def df():
    return tr.from_pydict({"k": [1, 2, None], "s": ["a", None, "c"], "l": [[1], [], [2, 3]]})


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda df: df.select("K"), 'unknown column "K"'),
        (lambda df: df["z"], "no column 'z'"),
        (lambda df: df[3], "one of 3 columns"),
        (lambda df: df.select("k", col("s").alias("k")), "two columns are named"),
        (lambda df: df.select("*", "k"), "two columns are named"),
        (lambda df: df.select(col("*") + col("*")), "only one wildcard"),
        (lambda df: df.select(col("k").unnest()), "only a struct"),
        (lambda df: df.select(1), "use lit"),
        (lambda df: df.with_column("z", 1), "needs an expression"),
        (lambda df: df.with_column("z", col("k").sum()), "not allowed in a new column"),
        (lambda df: df.with_column_renamed("s", "k"), "two columns are named"),
        (lambda df: df.where(col("k")), "needs a condition"),
        (lambda df: df.where("k >"), "line 1, column 4"),
        (lambda df: df.sort("z"), "unknown column"),
        (lambda df: df.sort(["k", "s"], desc=[True]), "one for each"),
        (lambda df: df.limit(-1), "at least 0"),
        (lambda df: df.groupby("z"), "unknown column"),
        (lambda df: df.groupby("k").sum("k"), "both named"),
        (lambda df: df.agg(col("k")), "inside an aggregate"),
        (lambda df: df.explode("k"), "needs a list"),
        (lambda df: df.explode("l", index_column="k"), "two columns are named"),
        (lambda df: df.unpivot("k", ["s"], value_name="k"), "two columns are named"),
        (lambda df: df.join(df), "needs on"),
        (lambda df: df.join(df, on="k", how="full"), "how must be one of"),
        (lambda df: df.join(df, on="k", prefix=""), "not empty"),
        (lambda df: df.join(df, left_on=["k", "s"], right_on="k"), "left_on has 2"),
        (lambda df: df.join(3, on="k"), "a DataFrame is needed"),
        (lambda df: df.concat(df.exclude("k")), "equal schemas"),
        (lambda df: df.union(df.exclude("k")), "the other has 2"),
        (lambda df: df.sample(), "either a fraction or a size"),
        (lambda df: df.transform(lambda _: 1), "a DataFrame is needed"),
        (lambda df: tr.sql("SELECT z FROM t", t=df), 'line 1, column 8: unknown column "z"'),
        (lambda df: tr.sql("SELECT k AS a, s AS a FROM t", t=df), "two columns are named"),
    ],
)
def test_a_mistake_fails_on_its_line(df, step, message):
    with pytest.raises((ValueError, TypeError), match=message):
        step(df)


def test_mistakes_in_the_rows_fail_when_they_run(df):
    with pytest.raises(ValueError, match="differ in length"):
        df.with_column("m", tr.lit([1])).explode("l", "m").collect()
    with pytest.raises(ValueError, match="fewer than 4 rows"):
        df.sample(size=4).collect()


def test_a_chain_of_a_thousand_steps_sends_each_once(monkeypatch):
    df, sizes, call = tr.range(5), [], _engine.call

    def noting(name, **args):
        sizes.append(len(args["plan"]))
        return call(name, **args)

    with monkeypatch.context() as patch:
        patch.setattr(_engine, "call", noting)
        for step in range(1000):
            df = df.with_column("id", col("id") + 1) if step % 20 else df.where(col("id") >= 0)
    assert len(sizes) == 1000
    assert max(sizes) < 10
    assert df.to_pydict() == {"id": list(range(950, 955))}
    assert tr.concat([tr.range(2)] * 1000).count_rows() == 2000


def explained(df, **options):
    df.explain(show_all=True, file=(out := io.StringIO()), **options)
    return re.split(r"== .* ==\n", out.getvalue())[1:]


def test_a_page_of_sorted_rows_is_two_nodes(tmp_path):
    pq.write_table(
        pa.table({"id": range(200), "name": ["n"] * 200, "more": [0] * 200}), tmp_path / "a.parquet"
    )
    df = tr.read_parquet(f"{tmp_path}/").select("id", "name").sort(by="id", desc=True)
    df = df.filter(tr.col("id") < 127).offset(100).limit(10)
    top, scan = explained(df)[2].strip().splitlines()
    assert re.search("TopN.*10.*offset.*100", top)
    assert re.search("Scan.*id < 127", scan)
    assert "more" not in scan
    assert explained(df, simple=True)[1].split() == ["TopN", "└─", "Scan"]
    assert "n1[" in df.explain(format="mermaid")
    assert df.to_pydict()["id"] == list(range(26, 16, -1))


def test_no_columns_keep_their_rows(df):
    bare = df.exclude("k", "s", "l")
    assert [each.count_rows() for each in (bare, bare.where("true"), bare.limit(2))] == [3, 3, 2]


def test_an_unnested_function_runs_once_for_each_row(tmp_path):
    log = tmp_path / "calls"

    @tr.func(return_dtype=tr.DataType.struct({"a": tr.DataType.int64(), "b": tr.DataType.int64()}))
    def pair(n):
        with log.open("a") as file:
            file.write("x")
        return {"a": n, "b": -n}

    rows = tr.range(3).select("*", pair(col("id")).unnest()).to_pydict()
    assert rows == {"id": [0, 1, 2], "a": [0, 1, 2], "b": [0, -1, -2]}
    assert log.read_text() == "xxx"


def test_into_batches_bounds_what_the_next_step_gets():
    @tr.func.batch(return_dtype=tr.DataType.int64())
    def size(series):
        return [len(series)] * len(series)

    df = tr.range(5000).into_batches(7)
    assert max(df.select(size(col("id") + 1)).to_pydict()["id"]) == 7
    assert [len(part) for part in df.limit(20).into_batches(7).iter_partitions()] == [7, 7, 6]
    assert df.where("id % 1000 = 0").limit(2).to_pydict() == {"id": [0, 1000]}


def test_samples_repeat_and_are_fair():
    df = tr.range(300_000)
    sample = df.sample(0.1)
    ids = list(sample.iter_rows())
    assert ids == list(sample.iter_rows())
    ids = [row["id"] for row in ids]
    assert ids == sorted(set(ids))
    assert sum(i < 131_072 for i in ids) == 13_108
    assert abs(len(ids) - 30_000) < 1000
    drawn = tr.range(4).sample(size=4000, with_replacement=True, seed=1).groupby("id").count("*")
    assert all(abs(count - 1000) < 150 for count in drawn.to_pydict()["count"])
    small = tr.range(50)
    assert (
        small.shuffle(1).to_pydict() == small.shuffle(1).to_pydict() != small.shuffle(2).to_pydict()
    )


def test_pivot_finds_its_columns():
    df = tr.from_pydict(
        {"g": ["a", "a", "b", "b"], "p": [True, None, True, False], "v": [1, 2, 3, 4]}
    )
    assert df.pivot("g", "p", "v", "sum").sort("g").to_pydict() == {
        "g": ["a", "b"],
        "False": [None, 4],
        "True": [1, 3],
        "None": [2, None],
    }


def test_explode_numbers_what_it_keeps(df):
    rows = df.exclude("s").explode("l", index_column="i", ignore_empty_and_null=True).to_pydict()
    assert rows == {"k": [1, None, None], "l": [1, 2, 3], "i": [0, 0, 1]}


@pytest.mark.parametrize("seed", range(3))
def test_nearest_agrees_with_duckdb(seed):
    draw = random.Random(seed)
    left = pa.table(
        {"t": draw.choices([None, *range(60)], k=40), "g": draw.choices("ab", k=40), "i": range(40)}
    )
    right = pa.table(
        {"t": draw.sample(range(60), 15), "g": draw.choices("abc", k=15), "v": range(15)}
    )
    with duckdb.connect() as oracle:
        oracle.register("l", left), oracle.register("r", right)
        wanted = oracle.sql(
            "SELECT (SELECT v FROM r WHERE r.g = l.g AND l.t IS NOT NULL"
            " ORDER BY abs(r.t - l.t), r.t DESC LIMIT 1) FROM l ORDER BY i"
        ).fetchall()
    joined = tr.from_arrow(left).join_asof(tr.from_arrow(right), on="t", by="g", strategy="nearest")
    assert joined.sort("i").to_pydict()["v"] == [v for (v,) in wanted]


def test_sql_finds_frames_and_keeps_tables(df, tmp_path):
    Other = df.select("k")  # noqa: F841
    joined = tr.sql("SELECT * FROM df JOIN other o ON df.k = o.k")
    assert joined.column_names == ["k", "s", "l", "o.k"]
    assert tr.sql("SELECT min(k), max(k) FROM df").column_names == ["min(k)", "max(k)"]
    assert tr.sql("WITH df AS (SELECT 5 AS k) FROM df").to_pydict() == {"k": [5]}
    assert tr.sql("PIVOT (SELECT k, s FROM df) ON s USING sum(k)").to_pydict() == {
        "a": [1],
        "c": [None],
    }
    with pytest.raises(ValueError, match='unknown table "df"'):
        tr.sql("FROM df", register_globals=False)
    with tr.session():
        tr.sql("CREATE TABLE t AS SELECT k FROM df; CREATE VIEW v(n) AS SELECT count(*) FROM t")
        tr.sql(f"COPY v TO '{tmp_path}/v.csv'; DROP VIEW v; DROP TABLE IF EXISTS nothing")
        assert tr.sql("SHOW TABLES").to_pydict()["table"] == ["t"]
        assert "== Physical plan ==" in tr.sql("EXPLAIN FROM t").to_pydict()["plan"]
    assert (tmp_path / "v.csv").read_text() == "n\n3\n"
    assert not tr.has_table("t")


HOSTILE = "\x1b[2J\r\n\u202e<script>|$x$"


@pytest.mark.parametrize("style", ["fancy", "plain", "simple", "grid", "markdown", "html"])
def test_text_stays_text(style, capsys):
    df = tr.from_pydict({HOSTILE: [HOSTILE], "r": [{HOSTILE: [HOSTILE]}]})
    df.show(format=style, verbose=True, max_width=100)
    df.where(col(HOSTILE) != HOSTILE).explain(show_all=True)
    shown = capsys.readouterr().out + repr(df)
    assert all(line.isprintable() for line in shown.split("\n"))
    assert "<script>" not in df._repr_html_()
    assert "&lt;script&gt;" in df._repr_html_()


def test_the_table_lines_up():
    df = tr.from_pydict({"name": ["日本", "x" * 40, None], "n": [[1, None], [], [2]]})
    assert repr(df.where("true")).endswith("(Not run yet: call show() or collect())")
    assert repr(df.collect(2)).splitlines() == [
        "╭────────────────────────────────┬─────────────╮",
        "│ name                           ┆ n           │",
        "│ ---                            ┆ ---         │",
        "│ String                         ┆ List[Int64] │",
        "╞════════════════════════════════╪═════════════╡",
        "│ 日本                           ┆ [1, None]   │",
        "│ xxxxxxxxxxxxxxxxxxxxxxxxxxxxx… ┆ []          │",
        "╰────────────────────────────────┴─────────────╯",
        "",
        "(Showing first 2 of 3 rows)",
    ]


def test_a_long_chain_of_columns():
    r = random.Random(0)
    df, row = tr.from_pydict({"c0": [1]}), {"c0": 1}
    for step in range(1, 150):
        name, read = f"c{r.choice([step, step, r.randrange(step)])}", r.choice(list(row))
        value, row[name] = tr.col(read) + step, row[read] + step
        df = df.with_column(name, value if step % 9 else tr.sql_expr(f"{read} + {step}"))
        df = df if step % 20 else df.where(tr.col(name) > 0)
    assert [*df.to_pylist()[0].items()] == [*row.items()]
    assert df.with_column("c0", tr.lit("x")).schema()["c0"].dtype.is_string()
    with pytest.raises(ValueError, match=r'"C0".*"c0"'):
        df.with_column("x", tr.col("C0"))


def test_steps_that_add_columns_are_planned_as_one(capsys):
    df = tr.range(1)
    for step in range(50):
        df = df.with_column(f"c{step}", tr.col("id") + step)
    df.explain()
    assert capsys.readouterr().out.count("Project") == 1
