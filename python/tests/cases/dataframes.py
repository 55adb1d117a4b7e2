"""The relational methods."""

import contextlib
import io
import math
import warnings

import pyarrow as pa

from parity import Case

ROWS = pa.table(
    {
        "x": [1.5, None, 3.0, 4.0, -2.0, 4.0],
        "k": [1, 2, None, 2, 7, 2],
        "s": ["a", "b", None, "b", "a", "b"],
        "id": [10, 11, 12, 13, 14, 15],
    }
)
NESTED = pa.table(
    {
        "l": [[1, None], [], None, [3]],
        "m": [["a", "b"], [], None, ["c"]],
        "r": [{"p": 1, "q": "u"}, None, {"p": None, "q": "v"}, {"p": 2, "q": "w"}],
        "f": [math.nan, None, 1.0, 2.0],
    }
)
OTHER = pa.table(
    {"x": [9, 8, 7, 6], "k": [2, 4, None, 0], "j": [2, 3, 4, 9], "s": ["b", "a", "y", None]}
)
SHARED = ("sum", "product", "mean", "stddev", "var", "min", "max", "count", "count_distinct")


def case(methods, build, rows=ROWS, *, ordered=True, owner="DataFrame"):
    return Case(" ".join(f"{owner}.{name}" for name in methods.split()), rows, build, ordered)


def quietly(build):
    def run(e, df):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return build(e, df)

    return run


def joins(e, df):
    other = e.from_arrow(OTHER)
    keys = [
        {"on": "k"},
        {"on": ["s", "k"]},
        {"left_on": "k", "right_on": "j"},
        {"on": e.col("k") + 1},
    ]
    kinds = ("inner", "left", "right", "outer", "semi", "anti")
    return [
        *(df.join(other, how=how, **on) for how in kinds for on in keys),
        other.join(df, on="k", how="outer"),
        df.join(other, how="cross"),
        df.join(other, on="k", suffix="_r").join(other, on="k", suffix="_r"),
        df.join(other, on="k", prefix="p_", suffix="_r", strategy="broadcast"),
        df.join(other, on="k").join(other, on="k", strategy="hash"),
        df.join(df, on="k"),
    ]


def as_of(e, df):
    other = e.from_arrow(OTHER)
    other = other.concat(other.with_column("x", e.col("x") * 10))
    keys = [
        {"on": "k"},
        {"on": "k", "by": "s", "suffix": "_r"},
        {"left_on": "k", "right_on": "j", "left_by": "s", "right_by": "s"},
    ]
    ways = ("backward", "forward", "nearest")
    return [df.join_asof(other, strategy=way, **on) for way in ways for on in keys]


def sets(e, df):
    ours, theirs = df.select("k", "s"), e.from_arrow(OTHER).select("k", "s")
    methods = ["union", "union_all", "intersect", "intersect_all", "except_distinct", "except_all"]
    return [
        *(getattr(ours, method)(other) for method in methods for other in (theirs, ours)),
        ours.union_all(theirs.select("s", "k")).count_rows(),
        df.select("k").union_all(df.select(df["s"].alias("k"))),
        ours.union_by_name(df.select("id", "k")),
        ours.union_all_by_name(df.select("id", "k")),
    ]


def sorted_lists(df):
    rows = df.to_pylist()
    ordered = [
        {k: sorted(v, key=repr) if isinstance(v, list) else v for k, v in r.items()} for r in rows
    ]
    return repr(df.schema()["k"].dtype), sorted(ordered, key=repr)


def samples(_, df):
    ids = set(df.to_pydict()["id"])
    size = min(3, len(ids))
    taken = [df.sample(0.5, seed=1), df.sample(0.1), df.sample(1.0), df.sample(size=size)]
    taken += [
        df.sample(size=3 * size, with_replacement=True),
        df.sample(0.5, with_replacement=True),
    ]
    return [(t.column_names, len(got := t.to_pydict()["id"]), set(got) <= ids) for t in taken]


def printed(action, *words):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        result = action()
    return result, [word in out.getvalue() for word in words]


CASES = [
    case(
        "select",
        lambda e, df: [
            df.select("s", e.col("k") + 1, z=e.col("x") * 2),
            df.select("*", e.lit(1)),
            df.select(e.col("*").is_null()),
            df.select(e.col("k").sum()),
        ],
    ),
    case("select", lambda e, df: df.select("f", e.col("r").unnest()), NESTED),
    case("select", lambda e, df: df.select(e.col("r").get("*").is_null()), NESTED),
    case(
        "with_column with_columns",
        lambda e, df: [
            df.with_column("z", df["k"] + 1),
            df.with_columns({"k": df["x"], "x": df["k"], "n": e.lit("n")}),
        ],
    ),
    case(
        "exclude with_column_renamed with_columns_renamed",
        lambda _, df: [
            df.exclude("k", "none"),
            df.with_column_renamed("k", "K").with_column_renamed("none", "z"),
            df.with_columns_renamed({"x": "k", "k": "x"}),
        ],
    ),
    case(
        "column_names columns schema",
        lambda _, df: [
            df.column_names,
            df.columns,
            df.schema().column_names(),
            "k" in df,
            "K" in df,
        ],
    ),
    case("select", lambda _, df: [df[1], df[-1], df["s"], df[1:3], df[["s", 0]]]),
    case(
        "where filter",
        lambda _, df: [df.where(df["k"] > 1), df.filter("k > 1 AND s = 'b' OR x IS NULL")],
    ),
    case(
        "drop_null drop_nan",
        lambda _, df: [
            df.drop_null(),
            df.drop_null("r"),
            df.drop_nan("r"),
            df.drop_nan(),
            df.with_column("g", df["f"] * 0).drop_nan(),
            df.with_column("g", df["f"]).drop_nan("g", "r"),
        ],
        NESTED,
    ),
    case(
        "distinct unique drop_duplicates",
        lambda _, df: [df.exclude("id").distinct(), df.unique("k"), df.drop_duplicates("s", "x")],
        ordered=False,
    ),
    case(
        "sort limit offset",
        lambda _, df: [
            df.sort(["k", "id"]),
            df.sort(["k", "id"], desc=True),
            df.sort(
                ["s", df["x"] * -1, "id"],
                desc=[True, False, False],
                nulls_first=[False, True, True],
            ),
            df.sort("id", desc=True).offset(1).limit(3),
            df.limit(0),
        ],
    ),
    case("sample", samples),
    case("shuffle", lambda _, df: df.shuffle(seed=3), ordered=False),
    case(
        "repartition into_partitions into_batches num_partitions",
        quietly(
            lambda _, df: [
                *(df.repartition(2, "k"), df.repartition(None), df.into_partitions(2)),
                *(df.into_batches(2), df.num_partitions()),
            ]
        ),
        ordered=False,
    ),
    case("join", joins, ordered=False),
    case(
        "join",
        lambda _, df: df.select("f").join(df.select("f"), on="f", how="left"),
        NESTED,
        ordered=False,
    ),
    case("join_asof", as_of, ordered=False),
    case(
        "union union_all union_by_name union_all_by_name intersect intersect_all"
        " except_distinct except_all",
        sets,
        ordered=False,
    ),
    Case(
        "concat DataFrame.concat",
        ROWS,
        lambda e, df: [df.concat(df), e.concat([df, df.limit(1), df])],
    ),
    case(" ".join(SHARED), lambda _, df: [getattr(df, name)("x", "k") for name in SHARED]),
    case(
        "agg count count_rows skew any_value",
        quietly(
            lambda e, df: [
                df.agg(df["x"].sum() + 1, df["k"].max().alias("top")),
                df.agg(e.col("*").count()),
                *(df.count(), df.count("*"), df.count_rows(), df.max(), df.skew("x")),
                df.where("id = 10").any_value("s"),
            ]
        ),
    ),
    case(
        "agg_list agg_set",
        lambda _, df: [sorted_lists(df.agg_list("k")), sorted_lists(df.agg_set("k"))],
    ),
    case("agg_concat", lambda _, df: [df.agg_concat("s"), df.agg_concat("s", delimiter="-")]),
    case(
        "groupby",
        lambda e, df: [df.groupby(e.col("k") + 1, "s").agg(df["x"].sum()), df.groupby(["k"]).agg()],
        ordered=False,
    ),
    case(
        " ".join(SHARED) + " agg skew any_value string_agg",
        quietly(
            lambda _, df: [
                *(getattr(df.groupby("s"), name)("x", "id") for name in SHARED),
                df.groupby("s").agg([df["x"].min(), df["x"].max().alias("top")]),
                df.groupby("s").max(),
                df.where("k = 2").groupby("s").skew("id"),
                df.groupby("id").any_value("s"),
                df.groupby("k").string_agg("s", delimiter=","),
            ]
        ),
        ordered=False,
        owner="GroupedDataFrame",
    ),
    case(
        "list_agg list_agg_distinct",
        lambda _, df: [
            sorted_lists(df.groupby("s").list_agg("k")),
            sorted_lists(df.groupby("s").list_agg_distinct("k")),
        ],
        owner="GroupedDataFrame",
    ),
    case("describe summarize", lambda _, df: [df.describe(), df.summarize()]),
    case(
        "explode",
        lambda e, df: [
            df.explode("l"),
            df.explode("l", e.col("m"), index_column="at"),
            df.select("m").explode("*", ignore_empty_and_null=True),
            df.with_column("each", e.col("l").explode()),
        ],
        NESTED,
    ),
    case(
        "unpivot melt",
        lambda _, df: [df.unpivot("s"), df.melt(["id"], ["k", "s"], "name", "text")],
        ordered=False,
    ),
    case(
        "pivot",
        lambda _, df: (
            df.drop_null().pivot("s", "k", "x", "sum", ["1", "2", "7"]).select("s", "1", "2", "7")
        ),
        ordered=False,
    ),
    case(
        "pipe transform",
        lambda _, df: [
            df.pipe(lambda d, n: d.count_rows() + n, 1),
            df.transform(lambda d, n: d.limit(n), n=2),
        ],
    ),
    case(
        "show explain",
        lambda _, df: [
            printed(lambda: df.show(2), "Float64", "1.5", "None", "11", "12"),
            printed(lambda: df.show(format="markdown"), "| id", "Float64", "15"),
            printed(
                lambda: df.where("k > 1").explain(show_all=True), "Filter", "Optimized", "Physical"
            ),
        ],
    ),
    Case(
        "range", ROWS, lambda e, _: [e.range(3), e.range(3, 10, 3), e.range(3, 0, -1), e.range(1)]
    ),
]
