"""What a source of the user's is told of a query, and that heeding it changes no answer."""

import datetime as dt
import itertools
import random

import pyarrow as pa
import pytest

import tailrace as tr
from tailrace import col

ROWS = pa.table({
    "n": [1, 2, None, 4, 5, 6],
    "s": ["a", None, "c", "d", "e", "a"],
    "d": [dt.date(2024, 1, day) for day in range(1, 7)],
})  # fmt: skip
SCHEMA = tr.Schema.from_pyarrow_schema(ROWS.schema)


class Task(tr.io.DataSourceTask):
    schema = SCHEMA

    def __init__(self, rows):
        self.rows = rows

    async def read(self):
        yield tr.recordbatch.RecordBatch.from_arrow(self.rows)


class Heeding(tr.io.DataSource):
    name, schema = "heeding", SCHEMA

    async def get_tasks(self, pushdowns):
        self.told, rows = pushdowns, ROWS
        if pushdowns.filters is not None:
            rows = rows.filter(pushdowns.filters.to_arrow_expr())
        yield Task(rows.select(pushdowns.columns or rows.column_names)[: pushdowns.limit])


@pytest.mark.parametrize(
    ("query", "columns", "filters", "limit"),
    [
        (lambda df: df, None, None, None),
        (lambda df: df.select("s").offset(1).limit(2), ["s"], None, 3),
        (lambda df: df.where("n > 1").select("d").limit(1), ["n", "d"], "col(n) > lit(1)", None),
        (lambda df: df.select(m=col("n")).where(col("m") < 3), ["n"], "col(n) < lit(3)", None),
        (lambda df: df.where(col("s").upper() == "A").limit(1), None, None, None),
        (lambda df: df.sort("n").limit(1), None, None, None),
        (lambda df: df.count(), ["n"], None, None),
        (lambda df: df.select("n").limit(1).concat(df.select("n")), ["n"], None, None),
        (
            lambda df: tr.sql("PIVOT df ON n USING max(s) GROUP BY d ORDER BY 1", df=df),
            None,
            None,
            None,
        ),
    ],
)
def test_pushdowns(query, columns, filters, limit):
    source = Heeding()
    assert query(source.read()).to_pydict() == query(tr.from_arrow(ROWS)).to_pydict()
    told = source.told
    text = None if told.filters is None else repr(told.filters)
    assert (told.columns, text, told.limit) == (columns, filters, limit)
    assert told.filter_required_column_names() == ({"n"} if filters else set())


def test_heeding_random_filters_changes_nothing():
    r, n, s, d = random.Random(0), col("n"), col("s"), col("d")
    tests = [n > 2, n != 4, s == "a", s.is_null(), n.is_in([1, 5]), d <= dt.date(2024, 1, 3)]
    tests += [n + 1 > 2, s.is_in(["a", "c", "e"]), n.between(2, 5), s.not_null()]

    def condition(depth):
        if depth == 0:
            return r.choice(tests)
        a, b = condition(depth - 1), condition(r.randrange(depth))
        return r.choice([a & b, a | b, ~a & b])

    for _ in range(40):
        where = condition(r.randrange(3))
        ours, plain = (
            df.where(where).select("d") for df in (Heeding().read(), tr.from_arrow(ROWS))
        )
        assert ours.to_pydict() == plain.to_pydict(), where


def test_a_limit_ends_a_source_that_ignores_it():
    closed = []

    class Endless(tr.io.DataSource):
        name, schema = "endless", SCHEMA

        async def get_tasks(self, pushdowns):
            try:
                for _ in itertools.count():
                    yield Task(ROWS)
            finally:
                closed.append(True)

    assert Endless().read().limit(20).count_rows() == 20
    assert closed == [True]
