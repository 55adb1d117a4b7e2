"""Writes into the directory sys.argv[1] the same rows with page indexes and Bloom filters."""

import sys
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 50_000
random = np.random.default_rng(1)
ids = np.arange(ROWS)
drift = ids // 100 + random.integers(0, 5, ROWS)
holes = (ids // 3000 % 4 == 1) | (random.random(ROWS) < 0.001)
table = pa.table(
    {
        "id": ids,
        "even": pa.array(2 * random.integers(-500, 500, ROWS), pa.int16()),
        "unsigned": pa.array(drift * 8_000_000, pa.uint32(), mask=holes),
        "real": pa.array(np.where(ids % 19_000 == 18_999, np.nan, drift - 250.0), pa.float32()),
        "money": pa.array([Decimal(int(n) - 250) for n in drift], pa.decimal128(20, 2)),
        "text": pa.array([f"{n:03}" + "é" * 40 + str(n % 7) for n in drift], mask=holes),
        "list": [[i] * (i % 4) if i % 5 else None for i in range(ROWS)],
        "record": [
            {"a": i, "b": {"c": str(i), "d": [i]} if i % 3 else None} if i % 7 else None
            for i in range(ROWS)
        ],
        "noise": random.random(ROWS),
    }
)
filtered = table.column_names[1:6]
for name, options in {
    "v1": {"bloom_filter_options": {name: {"ndv": 1000} for name in filtered}},
    "v2": {"data_page_version": "2.0", "use_dictionary": False, "row_group_size": 30_000},
}.items():
    path = f"{sys.argv[1]}/{name}.parquet"
    pq.write_table(
        table, path, write_page_index=True, data_page_size=2000, write_batch_size=300, **options
    )
duckdb.from_arrow(table).write_parquet(f"{sys.argv[1]}/duckdb.parquet")
