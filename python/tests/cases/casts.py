"""Casts that succeed, and try_cast. test_differences_expressions.py has those that fail."""

import numpy as np

from parity import Case
from sample import ROWS, case, each_way


def plain(tr, c):
    t = tr.DataType
    sizes = 1e20, 1e15, 1e13, 1e-5, 1e-6, 1e-7
    scaled = [(c.f * size).cast(width) for size in sizes for width in (t.float32(), t.float64())]
    return [
        *((x, str) for x in (c.i, c.g, c.d, c.b, c.blob, c.at, c.time, *scaled)),
        *((x, int) for x in (c.d, c.f.fill_nan(1.9), c.b, c.digits, c.nothing)),
        *((c.f, bool), (c.b, float), (c.i, bytes), (c.s, bytes), (c.i, "int"), (c.i, t.null())),
        *((c.d, t.decimal128(5, 1)), (c.i, t.decimal128(5, 1)), (tr.lit("yes"), bool)),
        ((c.f + 0.001).cast(t.float16()), float),
    ]


def times(tr, c):
    t = tr.DataType
    tokyo, ahead = t.timestamp("ms", "Asia/Tokyo"), t.timestamp("s", "+02:00")
    return [
        *((x, int) for x in (c.date, c.at, c.time, c.span)),
        *((c.u8, to) for to in (t.date(), t.timestamp("ms"), t.duration("s"), t.time("us"))),
        *(
            (c.at, to)
            for to in (t.date(), t.time("us"), t.timestamp("s"), t.timestamp("ns"), tokyo)
        ),
        *((c.at.cast(tokyo), to) for to in (t.date(), t.timestamp("us"), ahead, str)),
        *((c.at.cast(ahead), str), (c.date, tokyo), (c.span, t.duration("s"))),
        *((tr.lit("2020-01-01T03:00:00+02:00"), to) for to in (t.timestamp("s"), tokyo)),
        *((tr.lit("2020-01-01 03:00:00"), to) for to in (t.timestamp("s"), tokyo)),
    ]


def nested(tr, c):
    t = tr.DataType
    single = t.float32()
    embedding, fixed = c.v.cast(t.embedding(single, 3)), c.v.cast(t.tensor(single, (3, 1)))
    tensor = fixed.cast(t.tensor(single))
    sparse = tensor.cast(t.sparse_tensor(single, use_offset_indices=True))
    return [
        *((c.ints, t.list(t.string())), (c.i, t.list(t.int8())), (c.v, t.list(t.int8()))),
        (c.record, t.struct({"y": t.binary(), "z": t.int8()})),
        (c.pairs, t.map(t.string(), single)),
        (c.pairs, t.list(t.struct({"key": t.string(), "value": t.int8()}))),
        *((embedding, t.tensor(single)), (embedding, t.list(single)), (tensor, t.list(single))),
        *((tensor, t.tensor(single, (3, 1))), (tensor, t.sparse_tensor(single))),
        *((sparse, t.tensor(single)), (c.v, t.embedding(single, 3))),
        (fixed.cast(t.sparse_tensor(single, (3, 1))), t.tensor(single, (3, 1))),
    ]


def failures(tr, c):
    t = tr.DataType
    return [
        *((c.s, int), (c.s, float), (c.s, t.date()), (c.blob, int), (c.g, int), (c.i, t.uint8())),
        *((c.i * 100, t.int8()), (c.f, t.decimal128(5, 0)), (c.floats, t.list(t.int8()))),
    ]


def objects(tr, df):
    t = tr.DataType
    rows = [np.array([1.0, 2.0]), None][: df.count_rows()]
    arrays = tr.from_pydict({"x": tr.Series.from_pylist(rows, dtype=t.python())})
    boxed = df.select(df["i"].as_python(), df["s"].cast(t.python()))
    return [
        boxed,
        boxed.select(boxed["i"].cast(t.float64()), boxed["s"].cast(str)),
        arrays.select(arrays["x"].cast(t.embedding(t.float64(), 2))),
    ]


_NUMBERS = "int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64"
_SIMPLE = f"{_NUMBERS} bool string binary null date"
_OTHERS = (
    "decimal128 duration time timestamp list fixed_size_list fixed_size_binary map struct "
    "embedding tensor sparse_tensor interval uuid extension"
)


def shorthands(tr, c):
    t = tr.DataType
    return [
        *(getattr(c.u8, f"as_{name}")() for name in _SIMPLE.split()),
        *(c.i.as_decimal128(5, 2), c.i.as_duration("s"), c.u8.as_time("us")),
        *(c.i.as_timestamp("s", timezone="UTC"), c.v.as_list(t.float64())),
        *(c.v.as_fixed_size_list(t.int8(), 3), c.key.as_binary().as_fixed_size_binary(1)),
        *(c.pairs.as_map(t.string(), t.int8()), c.record.as_struct({"x": t.int8()})),
        *(c.v.as_embedding(t.float32(), 3), c.nothing.as_interval().is_null()),
        c.v.as_tensor(t.float32(), (3,)).as_tensor(t.float32()).as_sparse_tensor(t.float32()),
        *(c.nothing.as_uuid(), c.i.as_extension("mine", t.int64()).is_null()),
    ]


CASES = [
    each_way("cast", plain),
    each_way("cast", times),
    each_way("cast", nested),
    each_way("try_cast", failures),
    Case("Expression.as_python", ROWS, objects),
    case(" ".join(f"Expression.as_{name}" for name in f"{_SIMPLE} {_OTHERS}".split()), shorthands),
]
