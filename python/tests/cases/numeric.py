"""Functions of numbers, and of vectors."""

from parity import Case
from sample import ROWS, case, each_way

_REAL = (
    "sqrt cbrt exp expm1 ln log2 log10 log1p degrees radians sin cos tan csc sec cot sinh cosh "
    "tanh arcsin arccos arctan arcsinh arccosh arctanh"
)


def alone(*columns):
    return [(column,) for column in columns]


def functions(names, arguments):
    return case(
        " ".join(f"functions.{name}" for name in names.split()),
        lambda tr, c: [
            getattr(tr.functions, name)(*args)
            for name in names.split()
            for args in arguments(tr, c)
        ],
    )


def vectors(tr, c):
    embedding = tr.DataType.embedding(tr.DataType.float32(), 3)
    query = tr.lit([1.0, 2.0, 4.0]).cast(embedding)
    return [(c.v, c.w), (c.v.cast(embedding), query)]


def fingerprints(tr, c):
    byte = tr.DataType.fixed_size_binary(1)
    return [(c.u8, c.u8 >> 1), (c.i.abs(), c.id), (c.key.cast(byte), tr.lit("c").cast(byte))]


def types_only(df, exprs):
    """A FLOAT's last digit is the sixth, and two libraries need not agree on that."""
    return df.select(*exprs).limit(0)


CASES = [
    each_way("abs ceil floor sign negate", lambda tr, c: alone(c.i8, c.i, c.f32, c.f, c.g)),
    each_way("round", lambda tr, c: [(c.f,), (c.g,), (c.f32, 1), (c.i8,), (c.i, 1), (c.f / 7, 2)]),
    each_way(_REAL, lambda tr, c: alone(c.i, c.f, c.g)),
    each_way(_REAL, lambda tr, c: alone(c.i8, c.u16, c.f32), run=types_only),
    each_way("log", lambda tr, c: [(c.i,), (c.f, 3), (c.g, 0.5)]),
    each_way("pow power", lambda tr, c: [(c.i, 2), (c.f, 0.5), (c.f, -1), (c.f32, 2), (c.g, 0)]),
    each_way("arctan2", lambda tr, c: [(c.f, c.g), (c.i, c.j), (c.f32, c.f32)]),
    each_way("clip", lambda tr, c: [(c.i8, 1, 5), (c.f, 0), (c.f, None, c.g), (c.i, c.j, c.j + 1)]),
    each_way("is_nan not_nan is_inf", lambda tr, c: alone(c.f, c.f32, c.g)),
    each_way("fill_nan", lambda tr, c: [(c.f, 1.5), (c.f32, 1.5), (c.g, c.f)]),
    functions("hypot try_divide", lambda tr, c: [(c.i, c.j), (c.i8, c.i8), (c.f, c.g)]),
    functions(
        "pmod", lambda tr, c: [(c.i, c.j), (c.i8, c.i8), (c.u8, c.u8), (c.f, c.j), (c.i, -3)]
    ),
    functions("factorial bin", lambda tr, c: alone(c.i, c.i8, c.i * 7, c.id + 15)),
    functions(
        "conv", lambda tr, c: [(c.s, 16, 2), (c.i, 10, 16), (c.i, 10, -16), (c.digits, 10, 2)]
    ),
    case(
        "functions.e functions.pi", lambda tr, c: [c.i * tr.functions.e(), c.i * tr.functions.pi()]
    ),
    Case(
        "functions.great_circle_distance",
        ROWS,
        lambda tr, df: [
            tr.functions.great_circle_distance(df["i"] * n, df["j"], df["f"], df["i"] * 20).alias(
                "m"
            )
            for n in (1, 20)
        ],
    ),
    each_way(
        "cosine_distance dot_product euclidean_distance "
        "cosine_similarity pearson_correlation jaccard_similarity",
        vectors,
    ),
    each_way("hamming_distance", fingerprints),
]
