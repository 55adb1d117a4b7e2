"""Writes the sample files into the directory in sys.argv[1]."""

import decimal
import json
import math
import os
import random
import sys
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import types as is_a

os.chdir(sys.argv[1])
random.seed(1)
decimal.getcontext().prec = 50
ROWS = 700


def integer(bits, signed=True):
    low, high = (-(1 << bits - 1), (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)
    return random.choice([low, high, random.randint(low, high), random.randint(0, 9)])


def value(t, nulls):
    """Returns a random value of a type. Each level is NULL with a chance of nulls."""
    if is_a.is_null(t) or random.random() < nulls:
        return None
    if isinstance(t, pa.JsonType):
        return json.dumps(value(pa.string(), 0))
    if isinstance(t, pa.UuidType):
        return random.randbytes(16)
    if is_a.is_map(t):
        return [(f"k{i}", value(t.item_type, nulls)) for i in range(random.randrange(4))]
    if is_a.is_list(t):
        return [value(t.value_type, nulls) for _ in range(random.choice([0, 1, 2, 5]))]
    if is_a.is_struct(t):
        return {f.name: value(f.type, nulls if f.nullable else 0) for f in t}
    if is_a.is_boolean(t):
        return random.random() < 0.3
    if is_a.is_integer(t):
        return integer(t.bit_width, is_a.is_signed_integer(t))
    if is_a.is_floating(t):
        number = random.choice(
            [math.nan, -math.inf, -0.0, 1e-7, random.uniform(-999, 999), random.random()]
        )
        return np.float16(number) if t == pa.float16() else number
    if is_a.is_decimal(t):
        limit = 10 ** random.randint(1, t.precision) - 1
        return decimal.Decimal(random.randint(-limit, limit)).scaleb(-t.scale)
    if is_a.is_time(t):
        return random.randrange(86_400_000)
    if is_a.is_temporal(t):
        return random.randint(-99_999, 99_999) * (1 if is_a.is_date(t) else 1000)
    if is_a.is_fixed_size_binary(t):
        return random.randbytes(t.byte_width)
    if is_a.is_binary(t):
        return random.randbytes(random.randrange(20))
    return "prefix"[: random.randrange(7)] + "".join(
        random.choices("abcé€😀", k=random.choice([0, 1, 3, 6, 9, 70]))
    )


point = pa.struct([("x", pa.int32()), pa.field("y", pa.string(), nullable=False)])
TYPES = [
    pa.null(),
    pa.bool_(),
    pa.int8(),
    pa.int16(),
    pa.int32(),
    pa.int64(),
    pa.uint8(),
    pa.uint16(),
    pa.uint32(),
    pa.uint64(),
    pa.float16(),
    pa.float32(),
    pa.float64(),
    pa.string(),
    pa.binary(),
    pa.binary(3),
    pa.binary(21),
    pa.uuid(),
    pa.json_(),
    pa.decimal128(4, 1),
    pa.decimal128(18, 4),
    pa.decimal128(19, 0),
    pa.decimal128(38, 10),
    pa.date32(),
    pa.time32("ms"),
    pa.time64("us"),
    pa.time64("ns"),
    pa.timestamp("ms"),
    pa.timestamp("us", "UTC"),
    pa.timestamp("ns"),
    pa.list_(pa.int64()),
    pa.list_(pa.null()),
    pa.list_(pa.list_(pa.string())),
    pa.list_(pa.bool_()),
    point,
    pa.list_(point),
    pa.map_(pa.string(), pa.list_(pa.float64())),
    pa.struct([("a", point), ("b", pa.map_(pa.string(), point))]),
]


def table(rows, nulls):
    columns = {
        f"c{i}": pa.array([value(t, nulls) for _ in range(rows)], t) for i, t in enumerate(TYPES)
    }
    columns["runs"] = pa.array([None if i // 90 == 3 else i // 40 for i in range(rows)])
    columns["required"] = pa.array(range(rows))
    schema = pa.schema(
        pa.field(name, column.type, nullable=name != "required") for name, column in columns.items()
    )
    return pa.table(columns, schema)


def write(name, data, **options):
    pq.write_table(data, name + ".parquet", store_schema=False, **options)


def encodings(by_physical_type):
    leaves = pq.ParquetFile("all/default.parquet").schema
    chosen = {
        leaf.path: by_physical_type[leaf.physical_type]
        for leaf in leaves
        if leaf.physical_type in by_physical_type
    }
    return {"use_dictionary": False, "column_encoding": chosen}


for directory in "all", "small", "special":
    Path(directory).mkdir()
mixed, dense, sparse = table(ROWS, 0.2), table(ROWS, 0), table(ROWS, 0.97)
tiny = {"data_page_size": 64, "write_batch_size": 13}
write("all/default", mixed)
delta = encodings(
    {
        "INT32": "DELTA_BINARY_PACKED",
        "INT64": "DELTA_BINARY_PACKED",
        "BOOLEAN": "RLE",
        "BYTE_ARRAY": "DELTA_BYTE_ARRAY",
        "FIXED_LEN_BYTE_ARRAY": "DELTA_BYTE_ARRAY",
    }
)
split = encodings(
    {
        **dict.fromkeys(
            ["INT32", "INT64", "FLOAT", "DOUBLE", "FIXED_LEN_BYTE_ARRAY"], "BYTE_STREAM_SPLIT"
        ),
        "BYTE_ARRAY": "DELTA_LENGTH_BYTE_ARRAY",
    }
)
write("all/dense", dense, compression="zstd", store_decimal_as_integer=True)
write(
    "all/dense_plain",
    dense,
    compression="none",
    use_dictionary=False,
    use_deprecated_int96_timestamps=True,
)
write(
    "all/plain_v2",
    mixed,
    compression="lz4",
    use_dictionary=False,
    data_page_version="2.0",
    row_group_size=300,
)
write("all/fallback", mixed, dictionary_pagesize_limit=200, write_page_checksum=True, **tiny)
write("all/sparse_v2", sparse, compression="gzip", data_page_version="2.0", **tiny)
write("all/sparse_plain", sparse, use_dictionary=False, **tiny)
write("all/delta", mixed, data_page_version="2.0", **delta)
write("all/split", mixed, compression="brotli", **split)
write("all/empty", mixed[:0])

few = mixed[:30]
write("small/dictionary", few, compression="none", **tiny)
write("small/plain", few, compression="none", use_dictionary=False, data_page_version="2.0")
write("small/delta", few, compression="none", **delta)
write("small/split", few, compression="none", **split)
write("small/snappy", few)
sieved = {"bloom_filter_options": {"c4": {"ndv": 30}}, "write_page_index": True}
write("small/indexed", few, compression="none", data_page_size=1, write_batch_size=8, **sieved)
write("small/zstd", few, compression="zstd", data_page_version="2.0")

for_duckdb = mixed.drop_columns([f"c{TYPES.index(t)}" for t in (pa.float16(), pa.time64("ns"))])
for name, options in (
    ("duckdb", "COMPRESSION snappy"),
    ("duckdb_v2", "COMPRESSION zstd, PARQUET_VERSION v2"),
):
    duckdb.sql(
        f"COPY (SELECT *, 'b'::ENUM('a', 'b') AS enum FROM for_duckdb) "
        f"TO 'all/{name}.parquet' ({options})"
    )
duckdb.sql("""COPY (
    SELECT i, i % 7 AS small, 'v' || i % 300 AS text,
        if(i % 11 = 0, NULL, 'unique text ' || i) AS words,
        range(i % 1000 // 999 * 5000) AS long
    FROM range(5000) t(i)) TO 'all/duckdb_long.parquet'""")

duckdb.sql(
    "COPY (SELECT INTERVAL '14 months 3 days 1.5 seconds' AS i) TO 'special/interval.parquet'"
)
huge = [
    "h" * 10_000_000 if i in (7, 8, 9, 1500) else None if i % 3 else "small" for i in range(3000)
]
write(
    "special/huge_dictionary",
    pa.table({"v": huge}),
    compression="zstd",
    dictionary_pagesize_limit=1 << 30,
)
write("special/huge_plain", pa.table({"v": huge}), use_dictionary=False)
write("special/huge_zstd", pa.table({"v": huge}), use_dictionary=False, compression="zstd")
write(
    "special/huge_delta",
    pa.table({"v": huge}),
    use_dictionary=False,
    column_encoding="DELTA_BYTE_ARRAY",
)
write("special/huge_list", pa.table({"v": [[v] for v in huge]}), compression="zstd")
write(
    "special/long_lists",
    pa.table({"v": pa.ListArray.from_arrays(np.arange(13) << 18, np.zeros(12 << 18))}),
)
write(
    "special/bad_text",
    pa.table({"v": pa.array([b"\xc3", b"\xa9"]).view(pa.string())}),
    use_dictionary=False,
)
write("special/bad_dictionary", pa.table({"v": pa.array([b"\xff"]).view(pa.string())}))
write("special/wide_decimal", pa.table({"wide": pa.array([1], pa.decimal256(50, 0)), "a": [1]}))
write(
    "special/distinct",
    pa.table(
        {
            "ints": np.arange(9000) * 7919 % 500,
            "text": [f"key {i * 7 % 300:03}" for i in range(9000)],
        }
    ),
)
write("special/ab", pa.table({"a": [1], "b": ["x"]}))
write("special/ba", pa.table({"b": ["y"], "a": [2]}), use_dictionary=False)
write("special/a", pa.table({"a": [3]}))
write("special/ab_text", pa.table({"a": ["4"], "b": ["z"]}))
write(
    "special/checksum",
    pa.table({"v": ["intact", "second page"]}),
    compression="none",
    use_dictionary=False,
    write_statistics=False,
    write_page_checksum=True,
    data_page_size=1,
    write_batch_size=1,
)
write(
    "special/bounds",
    pa.table(
        {
            "unsigned": pa.array([1, 2**32 - 1, None], pa.uint32()),
            "float": [1.5, math.nan, 2.5],
            "text": ["z", "é", "a"],
            "decimal": pa.array([-2, 1, 0], pa.decimal128(30, 1)),
            "list": [[1], None, [2]],
        }
    ),
)
