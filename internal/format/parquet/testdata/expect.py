"""Prints what PyArrow reads from each file in sys.argv[1:], in the terms that the Go tests use.

A path after "duckdb:" is read by DuckDB, and cast to the types that PyArrow gives it.
"""

import json
import math
import struct
import sys
from itertools import pairwise

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import types as is_a

NAMES = {
    "null": "NULL",
    "bool": "BOOLEAN",
    "int8": "TINYINT",
    "int16": "SMALLINT",
    "int32": "INTEGER",
    "int64": "BIGINT",
    "uint8": "UTINYINT",
    "uint16": "USMALLINT",
    "uint32": "UINTEGER",
    "uint64": "UBIGINT",
    "halffloat": "FLOAT",
    "float": "FLOAT",
    "double": "DOUBLE",
    "string": "VARCHAR",
    "binary": "BLOB",
    "date32[day]": "DATE",
}
DIGITS = {"ms": "(3)", "us": "", "ns": "(9)"}


def type_name(t):
    if isinstance(t, pa.BaseExtensionType):
        return f"{t.extension_name}<{type_name(t.storage_type)}>"
    if is_a.is_map(t):
        return f"MAP({type_name(t.key_type)}, {type_name(t.item_type)})"
    if is_a.is_list(t):
        return type_name(t.value_type) + "[]"
    if is_a.is_fixed_size_list(t):
        return f"{type_name(t.value_type)}[{t.list_size}]"
    if is_a.is_struct(t):
        return "STRUCT(" + ", ".join(f"{f.name} {type_name(f.type)}" for f in t) + ")"
    if is_a.is_decimal(t):
        return f"DECIMAL({t.precision},{t.scale})"
    if is_a.is_timestamp(t):
        zone = "" if t.tz in (None, "UTC") else f" '{t.tz}'"
        return "TIMESTAMP" + ("TZ" if t.tz else "") + DIGITS[t.unit] + zone
    if is_a.is_time(t):
        return "TIME" + DIGITS[t.unit]
    return "BLOB" if is_a.is_fixed_size_binary(t) else NAMES[str(t)]


def texts(array):
    t = array.type
    if isinstance(t, pa.BaseExtensionType):
        return texts(array.storage)
    if is_a.is_fixed_size_list(t):
        return texts(array.cast(pa.list_(t.value_type)))
    if is_a.is_list(t) or is_a.is_map(t):
        items, ends = texts(array.values), array.offsets.to_pylist()
        rows = ["[" + " ".join(items[a:b]) + "]" for a, b in pairwise(ends)]
    elif is_a.is_struct(t):
        rows = ["[" + " ".join(row) + "]" for row in zip(*map(texts, array.flatten()), strict=True)]
    else:
        if is_a.is_temporal(t):
            array = array.view(pa.int32() if t.bit_width == 32 else pa.int64())
        elif is_a.is_floating(t):
            array = array.cast(pa.float64())
        return [text(value, t) for value in array.to_pylist()]
    return [
        row if valid else "NULL"
        for row, valid in zip(rows, array.is_valid().to_pylist(), strict=True)
    ]


def text(value, t):
    if value is None:
        return "NULL"
    if isinstance(value, float):
        return "NaN" if math.isnan(value) else struct.pack(">d", value).hex()
    if isinstance(value, (str, bytes)):
        return "x" + (value.encode() if isinstance(value, str) else value).hex()
    if is_a.is_decimal(t):
        return str(int(f"{value:.{t.scale}f}".replace(".", "")))
    return str(int(value))


def expect(name):
    path = name.removeprefix("duckdb:")
    table = pq.ParquetFile(
        path, coerce_int96_timestamp_unit="us", arrow_extensions_enabled=True
    ).read()
    if name != path:
        table = duckdb.read_parquet(path).to_arrow_table().cast(table.schema)
    return [
        {
            "Name": name,
            "Type": type_name(column.type),
            "Rows": [row for part in column.chunks for row in texts(part)],
        }
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]


print(json.dumps([expect(path) for path in sys.argv[1:]]))
