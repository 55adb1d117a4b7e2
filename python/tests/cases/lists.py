"""Functions of lists, structs and maps, and across columns."""

from parity import Case
from sample import ROWS, both, case, each_way

SLICES = [(1,), (-2,), (0, 0), (0, 2), (-3, -1), (-9, 9), (0, -9), (3, 1)]


def explosions(tr, df):
    ints, explode = df["ints"], tr.functions.explode
    return [
        df.select("id", ints.explode(), explode(df["texts"])),
        df.select(ints.explode() + 1),
        df.select(ints.explode(ignore_empty_and_null=True)),
        df.select(df["lists"].explode().explode()),
        df.with_column("each", explode(df["v"])).select("id", "each"),
    ]


def across(tr, c):
    names = "columns_sum columns_mean columns_avg columns_min columns_max"
    groups = [(c.i, "j"), (c.i8, c.j / 2), (c.u8,)]
    return [getattr(tr.functions, name)(*group) for name in names.split() for group in groups]


CASES = [
    each_way("length", lambda tr, c: [(c.s,), (c.blob,), (c.ints,), (c.v,), (c.nothing,)]),
    each_way(
        "get",
        lambda tr, c: [
            *((x, at) for x in (c.ints, c.v) for at in (0, 2, 9, -1, -4, -5, c.id - 2)),
            *((c.ints, 2, 9), (c.ints, -2, 9), (c.texts, 0, "none"), (c.record, "x")),
        ],
    ),
    each_way(
        "slice",
        lambda tr, c: [
            *((x, *ends) for x in (c.ints, c.v) for ends in SLICES),
            *((c.blob, *ends) for ends in SLICES[:4]),
            (c.ints, c.j, 3),
        ],
    ),
    case(
        "Expression.__getitem__",
        lambda tr, c: [c.ints[0], c.ints[-1], c.ints[1:], c.ints[:-1], c.record["y"], c.blob[1:2]],
    ),
    each_way("chunk", lambda tr, c: [(c.ints, 2), (c.ints, 3), (c.v, 2)]),
    each_way("list_append", lambda tr, c: [(c.ints, c.i), (c.texts, tr.lit("z"))]),
    each_way("list_contains", lambda tr, c: [(c.ints, 3), (c.ints, c.j - 1), (c.texts, c.key)]),
    each_way("list_count", lambda tr, c: [(c.ints,), (c.ints, "all"), (c.w, "null")]),
    each_way("list_distinct value_counts", lambda tr, c: [(c.ints,), (c.texts,)]),
    each_way("list_flatten", lambda tr, c: [(c.lists,)]),
    each_way("list_join", lambda tr, c: [(c.texts, "-"), (c.texts, c.key)]),
    each_way("list_bool_and list_bool_or", lambda tr, c: [(c.truths,)]),
    each_way(
        "list_sum list_mean list_min list_max",
        lambda tr, c: [(c.ints,), (c.bytes,), (c.floats,), (c.w,)],
    ),
    each_way(
        "list_sort",
        lambda tr, c: [
            (x, *flags)
            for x in (c.ints, c.w)
            for flags in [(), (True,), (True, False), (False, True), (c.id > 1,)]
        ],
    ),
    each_way("list_map", lambda tr, c: [(c.ints, tr.element() / 2), (c.texts, tr.element() + "!")]),
    each_way("list_filter", lambda tr, c: [(c.ints, tr.element() > 1)]),
    case("element", lambda tr, c: [c.lists.list_map(tr.element().list_sum().fill_null(0))]),
    Case(both("explode"), ROWS, explosions),
    case(
        "functions.to_list functions.seq functions.to_struct",
        lambda tr, c: [
            *(tr.functions.to_list(*items) for items in [(c.i8, c.f32), (c.i, c.s), (c.ints,)]),
            *(tr.functions.seq(c.u8), tr.functions.to_struct(c.i, c.ints, z=c.s)),
        ],
    ),
    Case(
        both("unnest"),
        ROWS,
        lambda tr, df: [
            *(df["record"].unnest(), tr.functions.unnest(df["record"]), df["record"]["*"]),
        ],
    ),
    Case(
        both("map_get map_keys"),
        ROWS,
        lambda tr, df: [
            *(df["pairs"].map_get("b"), tr.functions.map_get(df["pairs"], df["key"])),
            *(df["pairs"].map_keys(), tr.functions.map_keys(df["pairs"])),
        ],
    ),
    case(" ".join(f"functions.columns_{n}" for n in ("sum", "mean", "avg", "min", "max")), across),
]
