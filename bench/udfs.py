"""Python functions: one of a row in pure Python, and one of a batch in NumPy.

Both engines run the same program with their default options: import the package, read a Parquet
file, call the function, and sum its results. Timed is that whole program, so each pays for all of
its start: Daft calls the function in the user's process, and Tailrace starts an engine and workers.
The contests named "again" leave every start out. They time only the query, run a second time.
"""

import compileall
import importlib
import json
import sys
import time
from collections.abc import Iterator
from typing import Any

from bench.contest import Contest, Goal, python
from bench.engines import TAILRACE, Settings
from bench.suites import ROOT
from bench.targets import seconds

DATA = ROOT / ".cache/udfs-1"
ROWS = {"rows": 1_000_000, "numpy": 20_000_000}
LIMITS = {"rows": 0.67, "numpy": 1.0}
WORDS = ["Weir", "sluice", "MILL", "race", "of", "the", "Turbine", "penstock", "a", "spillway"]


def generate(name: str) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet

    random, rows = np.random.default_rng(7), ROWS[name]
    if name == "rows":
        table = pa.table({"text": [" ".join(row) for row in random.choice(WORDS, (rows, 6))]})
    else:
        table = pa.table(
            {"lat": random.uniform(-90, 90, rows), "lon": random.uniform(0, 360, rows)}
        )
    DATA.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(table, DATA / "partial")
    (DATA / "partial").rename(DATA / f"{name}.parquet")


def column(engine: Any, name: str) -> Any:
    """Return the call of a function. As in a notebook, that cannot be imported."""
    import numpy as np

    def long_words(text: str) -> int:
        return len({word for word in text.lower().split() if len(word) > 3})

    def kilometres_from_paris(lat: Any, lon: Any) -> Any:
        lat, lon = np.radians(lat.to_arrow().to_numpy()), np.radians(lon.to_arrow().to_numpy())
        north, east = np.sin((lat - 0.8527) / 2), np.sin((lon - 0.041) / 2)
        return 12_742 * np.arcsin(np.sqrt(north**2 + np.cos(lat) * np.cos(0.8527) * east**2))

    if name == "rows":
        return engine.func(long_words)(engine.col("text"))
    distance = engine.func.batch(return_dtype=engine.DataType.float64())(kilometres_from_paris)
    return distance(engine.col("lat"), engine.col("lon"))


def compete(who: str, name: str, runs: str) -> None:
    engine, path = importlib.import_module(who), str(DATA / f"{name}.parquet")
    for _ in range(int(runs)):
        start = time.perf_counter()
        values = engine.read_parquet(path).select(column(engine, name).alias("value"))
        (total,) = values.sum("value").to_pydict()["value"]
        took = time.perf_counter() - start
    timed = {"seconds": took} if int(runs) > 1 else {}
    print(json.dumps({"answer": f"{total:.9g}", **timed}))


def contests(_: Settings) -> Iterator[Contest]:
    compileall.compile_dir(ROOT / "python/tailrace", quiet=1)  # As installing it would.
    for name, limit in LIMITS.items():
        if not (DATA / f"{name}.parquet").exists():
            generate(name)
        for title, runs in ((name, 1), (f"{name}-again", 2)):
            commands = {who: python(__name__, who, name, runs) for who in (TAILRACE, "daft")}
            goal = Goal(f"time for {ROWS[name]:,} rows", seconds, limit, "daft")
            yield Contest(title, dict(commands), [goal])


if __name__ == "__main__":
    compete(*sys.argv[1:])
