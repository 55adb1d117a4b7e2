"""Random expressions give the same in both engines.

Values stay small enough not to overflow, and floats are halves, so that no digits are rounded.
"""

import operator as op
import os
import random

import daft
import pytest

import parity
import tailrace
from sample import ROWS, numbered

SEEDS = range(2000 if os.environ.get("TAILRACE_LONG") else 40)
COMPARISONS = op.eq, op.ne, op.lt, op.le, op.gt, op.ge


class Maker:
    """Makes the same expressions from one seed in either engine."""

    def __init__(self, engine, seed):
        self.tr, self.pick = engine, random.Random(seed).choice

    def of(self, kind, depth):
        leaves, forms = getattr(self, kind)(depth - 1)
        if depth > 0:
            return self.pick(forms)()
        leaf = self.pick(leaves)
        return self.tr.col(leaf) if leaf in ROWS.column_names else self.tr.lit(leaf)

    def mixed(self, kind, depth):
        when, part = self.tr.functions.when, lambda: self.of(kind, depth)
        return [
            lambda: part().fill_null(part()),
            lambda: when(self.of("truth", depth), part()).otherwise(part()),
            lambda: self.of(kind, 0),
        ]

    def whole(self, depth):
        def part():
            return self.of("whole", depth).cast(int)

        return ["i8", "i16", "i32", "i", "j", "u8", "u32", 1, -2], [
            lambda: self.pick((op.add, op.sub, op.mul, op.and_, op.or_, op.xor))(part(), part()),
            lambda: self.pick((op.floordiv, op.mod))(part(), self.pick((2, -3))),
            lambda: self.pick((abs, self.tr.functions.sign, self.tr.functions.negate))(part()),
            lambda: self.of("real", depth).try_cast(int),
            lambda: self.of("text", depth).length().cast(int),
            lambda: self.of("ints", depth).get(self.pick((0, 1, -1, -3))),
            lambda: self.of("ints", depth).list_sum(),
            *self.mixed("whole", depth),
        ]

    def real(self, depth):
        def part():
            return self.of("real", depth)

        def number():
            return self.of(self.pick(("real", "whole")), depth)

        return ["f", "f32", "g", 0.5, -1.5], [
            lambda: self.pick((op.add, op.sub, op.mul, op.floordiv, op.mod))(part(), number()),
            lambda: number() / self.pick((0, 2, -4)),
            lambda: getattr(part(), self.pick(("abs", "ceil", "floor", "round")))(),
            lambda: part().fill_nan(1.5),
            *self.mixed("real", depth),
        ]

    def truth(self, depth):
        def part():
            return self.of("truth", depth)

        def number():  # Daft orders the signs of zero and of NaN.
            return self.of("real", depth).fill_nan(float("nan")) + 0.5

        def whole():
            return self.of("whole", depth)

        return ["b", "c"], [
            lambda: self.pick((op.and_, op.or_, op.xor))(part(), part()),
            lambda: ~part(),
            lambda: self.pick(COMPARISONS)(number(), self.pick((number, whole))()),
            lambda: self.pick(COMPARISONS)(self.of("text", depth), self.of("text", depth)),
            lambda: whole().eq_null_safe(whole()),
            lambda: whole().is_in([-7, -2, 0, 2, 4, 7, 14]),  # Daft panics on a short list.
            lambda: self.of(self.pick(("whole", "text", "ints")), depth).is_null(),
            lambda: self.of("ints", depth).list_contains(3),
            *self.mixed("truth", depth),
        ]

    def text(self, depth):
        return ["s", "key", "x", ""], [
            lambda: self.of("text", depth) + self.of(self.pick(("text", "whole", "truth")), depth),
            lambda: self.of("whole", depth).cast(str),
            *self.mixed("text", depth),
        ]

    def ints(self, depth):
        def part():
            return self.of("ints", depth)

        return ["ints"], [
            lambda: part().slice(self.pick((0, 1, -2)), self.pick((None, 2, -1))),
            lambda: part().list_append(self.of("whole", depth).cast(int) + self.tr.col("id")),
            lambda: part().list_sort(self.pick((False, True))),
            lambda: part().list_distinct(),
            lambda: part().list_map(self.tr.element() - 1),
            *self.mixed("ints", depth),
        ]


def results(engine, seed):
    maker, kinds = Maker(engine, seed), ("whole", "real", "truth", "text", "ints")
    exprs = [maker.of(kind, depth) for kind in kinds for depth in (2, 3)]
    df = engine.from_arrow(ROWS)
    return exprs, [parity.outcome(engine, df, expr, True) for expr in numbered(exprs)]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_expressions(seed):
    exprs, ours = results(tailrace, seed)
    try:
        _, theirs = results(daft, seed)
    except daft.exceptions.DaftCoreException as error:
        if "Mismatch of expected expression name" not in str(error):
            raise
        pytest.skip("Daft fails its own check of names when a constant NULL is multiplied")
    for expr, found, expected in zip(exprs, ours, theirs, strict=True):
        assert found == expected, expr
