import datetime as dt
from decimal import Decimal

import pyarrow as pa

from parity import Case, both

LONG = "HTTPServer2go x \u00a0\t"
ROWS = pa.table(
    {
        "s": ["Héllo wörld_fooBar", " a,b,,C ", None, "", "Straße ΑΣ", "a1 ٣ $+¿  b", LONG],
        "t": ["", "ab", None, "x", "Strasse", None, "HTTP"],
        "n": [2, -1, None, 300, 1, -7, 3],
        "z": [0, 3, None, 1, 20, 2, 1],
    }
)
DOCUMENTS = pa.table(
    {
        "json": ['{"b":1,"a":[1,2],"c":"x","n":null,"a/b":2.5}', "{}", None, '{"a":[]}'],
        "any": ['{"b":1}', "[1,[2,3]]", None, "{oops"],
        "url": [
            "https://u:p@Ex.com:8080/a%20b?x=1#f",
            "https://ex.com:443",
            None,
            "not a URL",
        ],
        "b": [b"abc", b"\xff", None, b""],
        "at": [dt.datetime(2024, 1, 31, 13, 45, 30, 500000), dt.datetime(1969, 1, 1), None, None],
        "price": [Decimal("14.20"), Decimal("-0.05"), None, Decimal("0.00")],
    }
)


def text(name, *calls):
    return both(name, ROWS, *calls)


def document(name, *calls):
    return both(name, DOCUMENTS, *calls)


def only(name, rows, call):
    return both(name, rows, call, method=False)


def round_trip(e, df, there, back, codec):
    methods = getattr(getattr(df["b"], there)(codec), back)(codec)
    return [methods, getattr(e.functions, back)(getattr(e.functions, there)(df["b"], codec), codec)]


def deserializing(name, column):
    def build(e, df):
        dtype = e.DataType.struct(
            {"b": e.DataType.int8(), "a": e.DataType.list(e.DataType.int64())}
        )
        return [
            getattr(e.functions, name)(df[column], "json", dtype),
            getattr(df[column], name)("json", dtype),
        ]

    return Case(f"functions.{name} Expression.{name}", DOCUMENTS, build)


WORDS = "camel upper_camel snake upper_snake kebab upper_kebab title"
PLAIN = "lower upper capitalize strip lstrip rstrip reverse length_bytes soundex"
DISTANCES = "levenshtein_distance damerau_levenshtein_distance hamming_distance_str"
PATTERNS = ["l+", r"\w+", r"[\d,]", r"\W\S", r"[^\s]$", "[[:upper:]]", "(?i)h", ""]
HASHES = ["murmurhash3", "xxhash", "xxhash32", "xxhash64", "sha1"]
FLAGS = ["remove_punct", "lowercase", "nfd_unicode", "white_space"]

CASES = [
    *(text(name, lambda f, c: f(c.s)) for name in PLAIN.split()),
    *(text(f"to_{style}_case", lambda f, c: f(c.s)) for style in WORDS.split()),
    *(text(name, lambda f, c: [f(c.s, c.t), f(c.t, c.t)]) for name in DISTANCES.split()),
    text("jaro_similarity", lambda f, c: [f(c.s, c.t), f(c.t, c.t)]),
    text("jaro_winkler_similarity", lambda f, c: [f(c.s, c.t), f(c.t, c.t)]),
    *(
        text(name, lambda f, c: [f(c.s, c.t), f(c.s, "ö"), f(c.s, ",")])
        for name in ["contains", "startswith", "endswith", "find", "split"]
    ),
    *(text(name, lambda f, c: [f(c.s, c.z), f(c.s, 2)]) for name in ["left", "right", "repeat"]),
    *(text(name, lambda f, c: f(c.s, c.z, "é")) for name in ["lpad", "rpad"]),
    *(
        text(name, lambda f, c: [f(c.s, p) for p in [r"%\_foo%", "h_llo%", "H.%", "%"]])
        for name in ["like", "ilike"]
    ),
    *(
        text(name, lambda f, c: [f(c.s, p) for p in PATTERNS])
        for name in ["regexp", "regexp_count", "regexp_split"]
    ),
    *(
        text(name, lambda f, c: [f(c.s, "(l)(o)?", 2), *(f(c.s, p) for p in PATTERNS)])
        for name in ["regexp_extract", "regexp_extract_all"]
    ),
    text("regexp_replace", lambda f, c: [f(c.s, "(?<x>l)", r"[$1\1${x}$$]"), f(c.s, r"\s", c.t)]),
    text("replace", lambda f, c: [f(c.s, "l", c.t), f(c.s, c.t, "-")]),
    text("translate", lambda f, c: f(c.s, "lo,", "L")),
    text("substr", lambda f, c: [f(c.s, 1), f(c.s, c.z, 2), f(c.s, 1, 0), f(c.s, 0, c.z)]),
    text("split_part", lambda f, c: [f(c.s, ",", c.n), f(c.s, "", c.n)]),
    text("substring_index", lambda f, c: [f(c.s, ",", c.n), f(c.s, " ", c.z)]),
    text("normalize", lambda f, c: [f(c.s), *(f(c.s, **{flag: True}) for flag in FLAGS)]),
    text(
        "count_matches",
        lambda f, c: [f(c.s, ["l", "ll", "O"]), f(c.s, ["a", "Héllo"], whole_words=True)],
        lambda f, c: f(c.s, "c", case_sensitive=False),
    ),
    text(
        "minhash",
        lambda f, c: [f(c.s, num_hashes=9, ngram_size=n) for n in [1, 2, 9]],
        lambda f, c: [f(c.s, num_hashes=3, ngram_size=2, seed=7, hash_function=h) for h in HASHES],
    ),
    text(
        "simhash",
        lambda f, c: [f(c.s), f(c.t), *(f(c.s, ngram_size=2, hash_function=h) for h in HASHES)],
    ),
    Case("Expression.ascii", ROWS, lambda e, df: df["s"].ascii()),
    only("ascii_func", ROWS, lambda f, c: f(c.s)),
    only("chr_func", ROWS, lambda f, c: f(c.n)),
    only("space", ROWS, lambda f, c: f(c.n)),
    only("concat_ws", ROWS, lambda f, c: f("-", c.s, c.t)),
    only("format", ROWS, lambda f, c: [f("{} {}", c.s, "n"), f("<{}>", "t"), f("x")]),
    document("serialize", lambda f, c: [f(x, "json") for x in (c.json, c.b, c.at, c.price)]),
    document("jq", lambda f, c: [f(c.json, p) for p in [".", ".a[]?", ".b + 1", "empty", "keys"]]),
    document("parse_url", lambda f, c: f(c.url)),
    deserializing("deserialize", "json"),
    deserializing("try_deserialize", "url"),
    only("json_array_length", DOCUMENTS, lambda f, c: f(c.any)),
    only("json_object_keys", DOCUMENTS, lambda f, c: [f(c.any), f(c.json)]),
    only(
        "json_tuple", DOCUMENTS, lambda f, c: [f(x, "a", "c", "n", "a/b") for x in (c.json, c.any)]
    ),
    document("encode", lambda f, c: [f(c.b, "base64"), f(c.b, "hex"), f(c.url, "hex")]),
    document("try_encode", lambda f, c: [f(c.b, "utf-8"), f(c.b, "base64")]),
    document("decode", lambda f, c: [f(c.b.encode(codec), codec) for codec in ["base64", "hex"]]),
    document("try_decode", lambda f, c: [f(c.b, codec) for codec in ["utf-8", "base64", "hex"]]),
    # Two encoders need not give the same bytes, so what is compared is what comes back.
    *(
        Case(
            " ".join(
                f"{place}.{try_}{way}"
                for place in ("functions", "Expression")
                for way in ("compress", "decompress")
            ),
            DOCUMENTS,
            lambda e, df, try_=try_: [
                round_trip(e, df, f"{try_}compress", f"{try_}decompress", codec)
                for codec in ["gzip", "gz", "zlib", "deflate"]
            ],
        )
        for try_ in ["", "try_"]
    ),
]
