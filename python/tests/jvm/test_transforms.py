"""Transforms against real SystemDS. One script does all its work, since each JVM takes seconds."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tailrace import Transform
from tailrace.exceptions import TailraceError

pytestmark = pytest.mark.filterwarnings("ignore::tailrace.transform.TransformWarning")

HOMES = Path(__file__).parents[4] / "shared/data/homes"
NAN = float("nan")
SCHEMA = {pa.string(): "STRING", pa.int32(): "INT32", pa.int64(): "INT64", pa.bool_(): "BOOLEAN"}
SCHEMA |= {pa.float32(): "FP32", pa.float64(): "FP64"}
VECTORS = np.arange(24.0).reshape(8, 3) / 4


@dataclass
class Case:
    spec: str
    train: pa.Table
    test: pa.Table | None = None
    decodes: bool = False
    file: Path | None = None


def generated(seed, rows, spread):
    random = np.random.default_rng(seed)

    def texts(words, missing=0.0):
        return pa.array(random.choice(words, rows), mask=random.random(rows) < missing)

    words = ["red", "Red", "é😀", "a·b", "rather a long category", "7", "x-y", "z"]
    sentences = [
        " ".join(random.choice(["The", "cat2dog", "été", "a-b", "q"], 4)) for _ in range(40)
    ]
    return pa.table({
        "s": texts(words[: 4 + 2 * spread], 0.1),
        "i": pa.array(random.integers(-9 * spread, 9 * spread, rows), pa.int32()),
        "l": random.integers(-3 * spread, 3 * spread, rows) * 3_000_000_007,
        "f": pa.array(random.integers(-20, 20, rows) / 10, pa.float32()),
        "d": random.integers(-4, 4 * spread, rows) * 10.0 ** random.integers(-5, 9, rows) + 0.0,
        "b": random.random(rows) < 0.3,
        "x": random.normal(50, 10 * spread, rows),
        "n": texts([str(n / 2) for n in range(-3, 30 * spread)], 0.1),
        "t": texts(sentences, 0.1),
    })  # fmt: skip


def bins(method, count, *names):
    return ",".join(f"{{name:{name}, method:{method}, numbins:{count}}}" for name in names)


def on_generated(columns, spec, decodes=False):
    train, test = generated(1, 2500, 1), generated(2, 300, 2)
    return Case(spec, train.select(list(columns)), test.select(list(columns)), decodes)


AGREEING = {
    "pass": on_generated("ilfdbxn", "{}"),
    "recode": on_generated("silfdbx", "{recode:[s,i,l,f,d,b]}"),
    "recode_text": on_generated("snx", "{recode:[s,n]}", decodes=True),
    "dummy": on_generated("sixb", "{dummycode:[s,i,b]}"),
    "dummy_text": on_generated("sxn", "{dummycode:[s,n]}", decodes=True),
    "hash": on_generated("silfdbt", "{hash:[s,i,l,f,d,b,t], K:37}"),
    "hash_dummy": on_generated("sxl", "{hash:[s,l], K:11, dummycode:[s]}"),
    "width": on_generated("ifdx", f"{{bin:[{bins('equi-width', 7, *'ifdx')}]}}", decodes=True),
    "height": on_generated("ifx", f"{{bin:[{bins('equi-height', 6, *'ifx')}]}}", decodes=True),
    "many_bins": on_generated("xi", f"{{bin:[{bins('equi-height', 99, 'x')}], dummycode:[x]}}"),
    "impute": on_generated(
        "snx", "{recode:[s], impute:[{name:s, method:global_mode}, {name:n, method:global_mean}]}"
    ),
    "omit": on_generated("snx", "{recode:[s], omit:[s,n]}"),
    "words": on_generated("xts", "{bag_of_words:[t], recode:[s]}"),
}
SCALED = {
    "z": on_generated("ixb", "{ids:true, dummycode:[3], udf:{name:scale, ids:[1,2,3]}}"),
    "min_max": on_generated("ix", "{ids:true, udf:{name:scaleMinMax, ids:[1,2]}}"),
}


def homes_cases():
    for file in sorted(HOMES.glob("homes.tfspec_*.json")):
        name = file.stem.removeprefix("homes.tfspec_")
        data = HOMES / ("homes-missing.csv" if name.startswith(("impute", "omit")) else "homes.csv")
        names, *rows = (line.split(",") for line in data.read_text().splitlines())
        cells = ([cell.strip() or None for cell in column] for column in zip(*rows, strict=True))
        table = pa.table(dict(zip(names, cells, strict=True)))
        if name != "recode_bin":  # It is there to be refused.
            yield f"homes_{name}", Case(file.read_text(), table, table, file=data)


AGREEING |= dict(homes_cases())


def text(**columns):
    return pa.table({name: pa.array(cells, pa.string()) for name, cells in columns.items()})


MODE = "impute:[{name:a, method:global_mode}]"
# For each difference: its case, what SystemDS gives, and what we give or say.
DIFFERING = {
    "D2_impute_misses_a_dummy": (
        Case(f"{{dummycode:[a], {MODE}}}", text(a=["x", None], b=["1", "2"])),
        [[1, 1], [0, 2]],
        [[1, 1], [1, 2]],
    ),
    "D3_impute_swaps_methods": (
        Case(
            "{impute:[{name:b, method:global_mode}, {name:a, method:global_mean}]}",
            text(a=["1", "1", "7", None], b=["1", "1", "7", None]),
        ),
        [[1, 1], [1, 1], [7, 7], [1, 3]],
        [[1, 1], [1, 1], [7, 7], [3, 1]],
    ),
    "D4_null_is_binned_as_zero": (
        Case(f"{{bin:[{bins('equi-width', 2, 'a')}]}}", text(a=["10", None, "12", "20"])),
        [[1], [NAN], [2], [2]],
        [[1], [NAN], [1], [2]],
    ),
    "a_position_past_the_end_is_ignored": (
        Case("{ids:true, recode:[1, 9]}", text(a=["x", "y"])),
        [[1], [2]],
        "recode names column 9, but the table has 1",
    ),
    "one_nan_spoils_the_mean": (
        Case("{impute:[{name:a, method:global_mean}]}", text(a=["1", "NaN", "3", None])),
        [[1], [NAN], [3], [NAN]],
        [[1], [2], [3], [2]],
    ),
    "the_word_null_is_never_the_mode": (
        Case(f"{{recode:[a], {MODE}}}", text(a=["null", "null", "x", None])),
        [[1], [1], [2], [2]],
        [[1], [1], [2], [1]],
    ),
    "omit_with_impute_is_let_through": (
        Case("{omit:[a], impute:[{name:a, method:global_mean}]}", text(a=["1", "3"])),
        [[1], [3]],
        "omit and impute conflict",
    ),
    "a_repeated_edge_picks_any_bin": (
        Case(f"{{bin:[{bins('equi-height', 12, 'a')}]}}", text(a=["1"] * 11 + ["2"])),
        [[6]] * 11 + [[12]],
        [[1]] * 11 + [[12]],
    ),
}  # fmt: skip
SWAPPED = Case("{recode:[a]}", text(a=["x", "y"], b=["5", "6"]), text(b=["7"], a=["y"]))
MIXED = Case("{dummycode:[a], recode:[b]}", text(a=["x", "y"], b=["p", "q"], c=["1", "2"]))
# SystemDS cannot write the vector of a missing or unseen word.
EMBEDDED = Case("{ids:true, recode:[1]}", text(w=list("abacd")), text(w=list("ddcba")))


class Script:
    def __init__(self, folder):
        self.folder, self.lines = folder, []

    def read(self, variable, name, table):
        path = self.folder / name
        options = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
        pyarrow.csv.write_csv(table.append_column("end", pa.repeat("x", len(table))), path, options)
        schema = ",".join([SCHEMA[t] for t in table.schema.types] + ["STRING"])
        sidecar = {"data_type": "frame", "format": "csv", "header": True, "schema": schema}
        Path(f"{path}.mtd").write_text(json.dumps(sidecar))
        # A last column keeps a row of NULLs from being a blank line.
        self.lines.append(
            f'{variable} = read("{path}"); {variable} = {variable}[, 1:{table.num_columns}];'
        )

    def write(self, variable, name, form="csv"):
        header = ", header=TRUE" * (form == "csv" and variable in "MD")
        self.lines.append(f'write({variable}, "{self.folder / name}", format="{form}"{header});')

    def encode(self, name, case):
        self.lines.append(f"while (FALSE) {{}}\nspec = {json.dumps(' '.join(case.spec.split()))};")
        self.read("F", f"{name}.train", case.train)
        self.lines.append("[X, M] = transformencode(target=F, spec=spec);")
        self.write("X", f"{name}.encoded")
        if case.test is not None:
            self.read("T", f"{name}.test", case.test)
            self.lines.append("Y = transformapply(target=T, spec=spec, meta=M);")
            self.write("Y", f"{name}.applied")

    def exchange(self, name, case):
        fitted = Transform.fit(case.train, case.spec)
        for form in ("csv", "binary"):
            self.write("M", f"{name}.meta.{form}", form)
            fitted.to_systemds(ours := self.folder / f"{name}.ours.{form}")
            self.lines.append(f'O{form} = read("{ours}");')
            self.lines.append(f"Y{form} = transformapply(target=T, spec=spec, meta=O{form});")
            self.write(f"Y{form}", f"{name}.with_ours.{form}")
        if case.decodes:
            self.lines.append("D = transformdecode(target=X, spec=spec, meta=Obinary);")
            self.write("D", f"{name}.decoded")


@pytest.fixture(scope="module")
def folder(dml, tmp_path_factory):
    script = Script(tmp_path_factory.mktemp("transforms"))
    for name, case in AGREEING.items():
        script.encode(name, case)
        script.exchange(name, case)
    others = SCALED | {name: case for name, (case, _, _) in DIFFERING.items()}
    for name, case in (others | {"swapped": SWAPPED}).items():
        script.encode(name, case)
    script.lines.append('D = transformdecode(target=matrix("9 5", 1, 2), spec=spec, meta=M);')
    script.write("D", "unknown_code")
    script.lines.append("Y = transformapply(target=T[, 2], spec=spec, meta=M);")
    script.write("Y", "fewer_columns")
    script.encode("mixed", MIXED)
    script.lines.append("D = transformdecode(target=X, spec=spec, meta=M);")
    script.lines.append("C = transformcolmap(target=M, spec=spec);")
    script.write("D", "mixed.decoded")
    script.write("C", "mixed.map")
    script.encode("embedded", EMBEDDED)
    script.lines.append("E = matrix(seq(0, 23) / 4, 8, 3); E = E[1:nrow(M), ];")
    script.lines.append(
        'W = transformapply(target=T, spec="{ids:true, word_embedding:[1]}", meta=M, embedding=E);'
    )
    script.write("W", "embedded.vectors")
    script.write("M", "embedded.meta", "binary")
    dml("\n".join(script.lines))
    return script.folder


def lines_of(path):
    parts = sorted(p for p in path.iterdir() if p.name[0] not in "._") if path.is_dir() else [path]
    return [line for part in parts for line in part.read_text().splitlines()]


def matrix(path):
    return np.loadtxt(lines_of(path), delimiter=",", ndmin=2)


def dense(fitted, table):
    return fitted.apply_to_array(table, layout="dense")


def assert_same(ours, theirs):
    assert ours.shape == theirs.shape
    assert_allclose(ours, theirs, rtol=1e-13, atol=1e-14)  # Means may differ in their last digits.


def with_our_tie(name, theirs):
    """Return SystemDS's features, with our choice between two zip codes that are as common (D1)."""
    if name.startswith("homes_impute"):
        zips = np.array(AGREEING[name].train["zipcode"].to_pylist(), float)
        missing, first = np.isnan(zips), zips[0]
        assert (zips == theirs[missing, 0][0]).sum() == (zips == first).sum()
        theirs = np.column_stack([np.where(missing, first, zips), theirs[:, 1:]])
    return theirs


def test_the_homes_data_is_there():
    if not HOMES.exists():
        pytest.skip(f"{HOMES} is absent, so only generated data is compared")
    assert sum(name.startswith("homes") for name in AGREEING) >= 20


@pytest.mark.parametrize("name", AGREEING)
def test_encoding_and_metadata_agree_both_ways(folder, name):
    case = AGREEING[name]
    fitted = Transform.fit(case.train, case.spec)
    assert_same(dense(fitted, case.train), with_our_tie(name, matrix(folder / f"{name}.encoded")))
    applied = matrix(folder / f"{name}.applied")
    assert_same(dense(fitted, case.test), with_our_tie(name, applied))
    for form in ("csv", "binary"):
        theirs = Transform.from_systemds(folder / f"{name}.meta.{form}", case.spec)
        assert_same(dense(theirs, case.test), applied)
        assert_same(matrix(folder / f"{name}.with_ours.{form}"), with_our_tie(name, applied))


@pytest.mark.parametrize("name", [name for name, case in AGREEING.items() if case.file])
def test_the_command_line_agrees(folder, name, tmp_path):
    case, out = AGREEING[name], tmp_path / "out.csv"
    bare = tmp_path / "no_sidecar.csv"
    bare.write_bytes(case.file.read_bytes())
    for verb, data, meta in (
        ("encode", case.file, tmp_path / "meta"),
        ("encode", bare, tmp_path / "meta"),
        ("apply", bare, folder / f"{name}.meta.binary"),
    ):
        arguments = [verb, data, "--spec", case.spec, "--meta", meta, "-o", out]
        subprocess.run([os.environ["TAILRACE_BINARY"], "transform", *arguments], check=True)
        theirs = matrix(folder / f"{name}.encoded")
        wanted = with_our_tie(name, theirs) if verb == "encode" else theirs
        assert_same(np.loadtxt(out, delimiter=",", skiprows=1), wanted)


@pytest.mark.parametrize("name", [name for name, case in AGREEING.items() if case.decodes])
def test_decoding_agrees(folder, name):
    case = AGREEING[name]
    fitted = Transform.fit(case.train, case.spec)
    ours = fitted.decode(matrix(folder / f"{name}.encoded")).to_pydict()
    rows = [line.split(",") for line in lines_of(folder / f"{name}.decoded")[1:]]
    rows = [row for row in rows if not row[0].startswith("#Meta")]
    for (column, cells), theirs in zip(ours.items(), zip(*rows, strict=True), strict=True):
        if column in "sn":
            assert cells == [cell or None for cell in theirs]
        else:
            assert_same(np.array(cells), np.array(theirs, float))


@pytest.mark.parametrize("name", SCALED)
def test_scaling_agrees_but_is_stored(folder, name):
    case = SCALED[name]
    fitted = Transform.fit(case.train, case.spec)
    assert_same(dense(fitted, case.train), matrix(folder / f"{name}.encoded"))
    refitted = matrix(folder / f"{name}.applied")  # D11
    assert_same(dense(Transform.fit(case.test, case.spec), case.test)[:, :2], refitted[:, :2])
    assert dense(fitted, case.test)[:, 1].std() > 1.5 * refitted[:, 1].std()


def test_word_embeddings_agree(folder):
    steps = {"word_embedding": [0], "vectors": VECTORS}
    for fitted in (
        Transform.fit(EMBEDDED.train, **steps),
        Transform.from_systemds(folder / "embedded.meta", **steps),
    ):
        assert_same(dense(fitted, EMBEDDED.test), matrix(folder / "embedded.vectors"))


@pytest.mark.parametrize("name", DIFFERING)
def test_defects_are_not_reproduced(folder, name):
    case, theirs, ours = DIFFERING[name]
    assert_array_equal(matrix(folder / f"{name}.encoded"), theirs)
    if isinstance(ours, str):
        with pytest.raises(TailraceError, match=ours):
            Transform.fit(case.train, case.spec)
    else:
        assert_array_equal(dense(Transform.fit(case.train, case.spec), case.train), ours)


def test_features_do_not_move_when_columns_do(folder):
    assert_array_equal(matrix(folder / "swapped.applied"), [[7, 2]])
    assert_array_equal(dense(Transform.fit(SWAPPED.train, SWAPPED.spec), SWAPPED.test), [[2, 7]])


def test_an_unknown_code_does_not_decode_to_null_in_silence(folder):
    assert lines_of(folder / "unknown_code")[-1] == ",5.0"
    with pytest.raises(TailraceError, match='column "a", row 1: 9 is not one of its codes'):
        Transform.fit(SWAPPED.train, SWAPPED.spec).decode(np.array([[9, 5]])).collect()


def test_a_missing_column_does_not_narrow_the_features(folder):
    assert_array_equal(matrix(folder / "fewer_columns"), [[2]])
    with pytest.raises(TailraceError, match='column "b", which the table lacks'):
        Transform.fit(SWAPPED.train, SWAPPED.spec).apply(SWAPPED.test.select(["a"]))


def test_the_column_map_agrees(folder):
    ranges = Transform.fit(MIXED.train, MIXED.spec).column_map().values()
    ours = [[i + 1, places.start + 1, places.stop] for i, places in enumerate(ranges)]
    assert_array_equal(ours, matrix(folder / "mixed.map"))


def test_dummies_do_not_blank_recoded_columns_in_decoding(folder):  # D5
    assert lines_of(folder / "mixed.decoded")[-1] == "y,,2.0"
    decoded = Transform.fit(MIXED.train, MIXED.spec).decode(matrix(folder / "mixed.encoded"))
    assert decoded.to_pydict() == {"a": ["x", "y"], "b": ["p", "q"], "c": [1, 2]}
