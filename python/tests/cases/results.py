"""Rows in and out, and settings."""

import datetime
import functools

import numpy as np
import pandas as pd
import pyarrow as pa

from parity import Case
from programs import output

ROWS = pa.table(
    {
        "i": [1, None, 3, 4, 5],
        "s": ["a", "b", None, "", "e"],
        "t": [datetime.datetime(2024, 2, 29, 12), *[None] * 4],
        "l": [[1.5], None, [], [None], [2.0, 3.0]],
    }
)
MAPS = pa.table({"m": pa.array([[("a", 1)], None, []], pa.map_(pa.string(), pa.int64()))})


def of_pandas(frame):
    return [str(dtype) for dtype in frame.dtypes], frame.to_json(date_unit="us", date_format="iso")


def settings(e, _):
    def now():
        context = e.get_context()
        return (
            context.daft_execution_config.num_preview_rows,
            context.daft_planning_config.enable_strict_filter_pushdown,
        )

    with (
        e.execution_config_ctx(num_preview_rows=3),
        e.planning_config_ctx(enable_strict_filter_pushdown=True),
    ):
        seen = [now()]
        e.set_execution_config(num_preview_rows=4)
        e.set_planning_config(enable_strict_filter_pushdown=False)
        seen.append(now())
    return [*seen, now()]


@functools.cache
def in_a_new_process(name):
    """Daft lets a process choose its runner only before its first query."""
    return output(f"""
    import {name} as e
    print(e.set_runner_native(1).name, e.get_or_create_runner().name, e.get_or_infer_runner_type())
    """)


def runners(e, _):
    return in_a_new_process(e.__name__)


CASES = [
    Case("from_arrow", ROWS, lambda e, df: [df, e.from_arrow([ROWS, ROWS]), e.from_arrow(df)]),
    Case("from_pydict DataFrame.to_pydict", ROWS, lambda e, df: e.from_pydict(df.to_pydict())),
    Case(
        "from_pydict",
        ROWS,
        lambda e, _: e.from_pydict({"n": np.arange(2), "p": pd.Series([0.5, None])}),
    ),
    Case("from_pylist", ROWS, lambda e, _: e.from_pylist([{"a": 1}, {"b": "x", "a": None}])),
    Case("from_pandas", ROWS, lambda e, df: e.from_pandas(df.exclude("l").to_pandas())),
    Case("from_pandas", ROWS, lambda e, _: e.from_pandas(pd.DataFrame({"a": [1, 2]}, ["x", "y"]))),
    Case("DataFrame.to_pandas", ROWS, lambda _, df: of_pandas(df.to_pandas())),
    Case("DataFrame.to_pylist", MAPS, lambda _, df: (df.to_pylist(), df.to_pylist("strict"))),
    Case("DataFrame.to_arrow", ROWS, lambda _, df: df.to_arrow().to_pydict()),
    Case("DataFrame.collect", ROWS, lambda _, df: len(df.select("i").collect())),
    Case(
        "DataFrame.iter_rows",
        ROWS,
        lambda _, df: (
            list(df.select("i", "l").iter_rows()),
            [row["i"] for row in df.iter_rows(column_format="arrow")],
        ),
    ),
    Case(
        "DataFrame.to_arrow_iter",
        ROWS,
        lambda _, df: [b.to_pydict() for b in df.into_batches(2).to_arrow_iter() if len(b)],
    ),
    Case(
        "DataFrame.iter_partitions",
        ROWS,
        lambda _, df: [p.to_pydict() for p in df.into_batches(3).iter_partitions() if len(p)],
    ),
    Case(
        "DataFrame.metrics",
        ROWS,
        lambda _, df: [repr(f.dtype) for f in df.select("i").collect().metrics.schema()],
    ),
    Case(
        "DataFrame.skipped_corrupt_files",
        ROWS,
        lambda _, df: df.select("i").collect().skipped_corrupt_files,
    ),
    Case(
        "get_context set_execution_config execution_config_ctx set_planning_config"
        " planning_config_ctx",
        ROWS,
        settings,
    ),
    Case("set_runner_native get_or_create_runner get_or_infer_runner_type", ROWS, runners),
]
