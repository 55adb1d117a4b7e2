"""Functions of values of any type."""

import sys

from parity import Case
from sample import ROWS, case, each_way

HASHES = "xxhash", "xxhash32", "xxhash64", "xxhash3_64", "murmurhash3", "sha1"


def choices(tr, c):
    when = tr.functions.when
    return [
        when(c.b, c.i8).otherwise(c.f32),
        when(c.b, 1).when(c.c, 2.5),
        when(c.i > 0, "up").when(c.i < 0, "down").otherwise(c.i),
        when(c.j > 0, c.ints).otherwise([]),
        when(c.id > 2, c.s),
    ]


def hashes(tr, c):
    values = [c.i8, c.i, c.f32, c.g, c.d, c.b, c.s + "x" * 37, c.blob, c.nothing, c.date, c.at]
    values += [c.time, c.span, c.ints, c.v, c.record, c.pairs]
    return [
        *(x.hash(seed, name) for x in values for seed in (None, 7) for name in HASHES),
        *(tr.functions.hash(c.i, "s", c.j), c.s.hash(seed=c.id), c.i.hash() % 10),
    ]


def made_up(tr, df):
    f = tr.functions
    draws = df.select(
        *(f.uuid().alias("v4"), f.uuid("v7").alias("v7")),
        *(f.random_int(3, 5).alias("free"), f.random_int(3, 5, seed=1).alias("seeded")),
    ).collect()
    rows = draws.to_pydict()
    return [
        df.with_column("n", f.monotonically_increasing_id()).select("id", "n"),
        [repr(field.dtype) for field in draws.schema()],
        [[str(value)[14] for value in set(rows[name])] for name in ("v4", "v7")],
        [3 <= n <= 5 for n in rows["free"] + rows["seeded"]],
    ]


def programs(tr, c):
    run, python = tr.functions.run_process, [sys.executable, "-IS", "-c"]
    return [
        run([*python, "import sys; print(sys.argv[1], end='')", c.key + "; $x"]).alias("said"),
        run([*python, c.j.fill_null(0).cast(str) + "<0 and exit(1)"], on_error="ignore").alias(
            "ok"
        ),
        run("echo " + c.id.cast(str), shell=True, return_dtype=int).alias("number"),
    ]


CASES = [
    each_way(
        "fill_null coalesce",
        lambda tr, c: [
            *((c.i8, tr.lit(1)), (c.i, tr.lit(1.5)), (c.i8, c.f32), (c.s, c.i), (c.i, tr.lit("x"))),
            *((c.ints, tr.lit([])), (c.nothing, c.d), (c.b, c.c)),
        ],
    ),
    case("functions.coalesce", lambda tr, c: [tr.functions.coalesce(c.nothing, c.i8, c.f32, c.j)]),
    case("functions.when", choices),
    case("functions.hash Expression.hash", hashes),
    Case(
        "functions.uuid functions.random_int functions.monotonically_increasing_id", ROWS, made_up
    ),
    case("functions.run_process", programs),
]
