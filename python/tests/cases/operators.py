"""Operators, constants and what an expression knows of itself."""

import datetime as dt
import itertools
import operator as op
import pickle
from decimal import Decimal

import numpy as np

from parity import Case
from sample import ROWS, case, columns, each_way, nan

COMPARISONS = op.eq, op.ne, op.lt, op.le, op.gt, op.ge


def dunders(names):
    return " ".join(f"Expression.__{name}__" for name in names.split())


def numbers(c):
    return [c.i8, c.i16, c.i32, c.i64, c.u8, c.u16, c.u32, c.u64, c.f32, c.f]


def arithmetic(tr, c):
    pairs = list(itertools.product(numbers(c), repeat=2))
    return [
        *(f(x, y) for f in (op.add, op.sub, op.mul) for x, y in pairs),
        *(
            f(x, y)
            for f in (op.add, op.sub, op.mul)
            for x, y in [(c.d, c.d), (c.d, c.i), (c.i8, c.d)]
        ),
        *(f(2, x) for f in (op.add, op.sub, op.mul) for x in (c.i8, c.u64, c.g)),
        *(c.d * c.f32, c.f32 * c.d, c.d + c.f32, c.f32 - c.d, c.d / c.f32, c.f32 / c.d),
        *(c.d + 1.5, c.b + 1, c.i + c.nothing, c.v + c.w, c.v * c.w, c.v / c.w),
    ]


def division(tr, c):
    floats = [(c.f, 0), (c.f, 2), (c.f32, c.i8), (c.f32, c.i), (c.g, c.f), (c.i, c.g), (5, c.f)]
    whole = [(c.i, c.j), (c.i8, -2), (c.u64, 3), (c.u8, c.id), (7, c.j)]
    return [
        *(f(x, y) for f in (op.truediv, op.floordiv, op.mod) for x, y in floats + whole),
        *(c.i / 0, c.i / c.i, c.u8 / c.i8),
    ]


def comparisons(tr, c):
    pairs = [
        *((c.f, c.g), (c.f, 1), (c.f, nan), (c.g, c.g), (c.f32, 2.5), (c.i, c.j), (c.u64, c.i8)),
        *((c.i8, 1000), (c.i, 2.5), (c.d, 1.5), (c.d, c.i), (c.b, c.c), (c.b, 1), (c.s, c.key)),
        *((c.blob, b"12"), (c.date, "2000-01-01"), (c.date, c.at), (c.at, dt.date(2020, 1, 31))),
        *((c.at, dt.datetime(2000, 1, 1)), (c.time, dt.time(1)), (c.span, dt.timedelta(0))),
    ]
    return [f(x, y) for f in COMPARISONS for x, y in pairs]


def times(tr, c):
    lengths = c.span, dt.timedelta(days=3), tr.interval(months=1), tr.interval(1, 2, 3, 4, 5, 6, 7)
    denver = c.at.cast(tr.DataType.timestamp("us", "America/Denver"))
    return [
        *(f(x, y) for f in (op.add, op.sub) for x in (c.date, c.at) for y in lengths),
        *(c.date - c.date, c.at - dt.datetime(2000, 1, 1), c.span + c.at),
        *(c.span + c.span, c.span - dt.timedelta(1), denver + dt.timedelta(days=90)),
    ]


def constants(tr, c):
    values = [
        *(1, 2**63, 1.5, nan, True, "é", b"\0", None, Decimal("1.20"), [1, None], [], {"a": 1}),
        *((1, "a"), dt.date(2020, 1, 2), dt.datetime(2020, 1, 2, 3), dt.time(1), dt.timedelta(1)),
        *(np.float32(1), np.array([[1, 2]]), tr.Series.from_pylist([1, 2])),
    ]
    return [c.id, *map(tr.lit, values)]


def descriptions(tr, df):
    c = columns(tr)
    exprs = [
        *(c.i, c.i.alias("z"), tr.lit(1), tr.lit("a").alias("z"), ((c.i + 1) * c.j).alias("z")),
        *(c.i.abs().cast(tr.DataType.string()), ~(c.i == 1) & c.b.is_null(), c.i.sum()),
    ]
    return [
        [(repr(e), e.name(), e.is_column(), e.is_literal(), e.column_name()) for e in exprs],
        [hash(e) == hash(pickle.loads(pickle.dumps(e))) for e in exprs],
        [tr.lit(value).as_py() for value in (1, "a", None, dt.date(2020, 1, 2))],
        pickle.loads(pickle.dumps(exprs[4])),
    ]


def for_arrow(tr, df):
    c = columns(tr)
    tests = [(c.i + 1 > c.j) | c.b, ~c.s.is_null() & (c.f != 2.5), c.i.between(0, 5)]
    return [ROWS.filter(test.to_arrow_expr())["id"].to_pylist() for test in tests]


CASES = [
    case(dunders("add sub mul radd rsub rmul"), arithmetic),
    case(dunders("truediv floordiv mod rtruediv rfloordiv rmod"), division),
    case(dunders("eq ne lt le gt ge"), comparisons),
    case("interval", times),
    case("lit col", constants),
    case(
        dunders("and or xor rand ror invert"),
        lambda tr, c: [
            *(f(c.b, c.c) for f in (op.and_, op.or_, op.xor)),
            *(f(x, y) for f in (op.and_, op.or_, op.xor) for x, y in [(c.i, c.j), (c.i8, c.u8)]),
            *(True & c.b, False | c.b, ~c.b, c.b & c.nothing),
        ],
    ),
    case(dunders("lshift rshift abs"), lambda tr, c: [c.i << 2, c.i8 >> c.u8, c.u8 >> 1, abs(c.f)]),
    each_way("bitwise_and bitwise_or bitwise_xor", lambda tr, c: [(c.i, c.j), (c.u8, c.u16)]),
    each_way("shift_left shift_right", lambda tr, c: [(c.i, c.u8), (c.u8, tr.lit(1))]),
    each_way("concat", lambda tr, c: [(c.s, c.key), (c.s, "!"), (c.blob, b"\0"), (c.s, c.i)]),
    case(
        dunders("add"),
        lambda tr, c: [c.s + c.s, c.i + c.s, c.s + c.f, c.s + c.b, c.s + c.d, "<" + c.s],
    ),
    each_way("eq_null_safe", lambda tr, c: [(c.f, c.g), (c.f, c.f), (c.i, None), (c.s, c.key)]),
    each_way("between", lambda tr, c: [(c.i, c.j, 5), (c.f, 0, c.g), (c.s, "1", "b")]),
    Case(
        "Expression Expression.alias Expression.name Expression.is_column Expression.is_literal "
        f"Expression.column_name Expression.as_py {dunders('repr hash reduce')}",
        ROWS,
        descriptions,
    ),
    Case("Expression.to_arrow_expr", ROWS, for_arrow),
    each_way("is_null not_null", lambda tr, c: [(c.f,), (c.ints,), (c.nothing,), (c.record,)]),
]
