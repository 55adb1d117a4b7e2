"""Frames, matrices and their files against real SystemDS. One script does all of its work.

What SystemDS makes of our files comes back as CSV, which NumPy or Python reads. What it writes for
us began as CSV that they wrote. So no fault of ours can undo itself.
"""

import csv
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from tailrace import Matrix, from_arrow, read_matrix, read_systemds

HOMES = Path(__file__).parents[4] / "shared/data/homes"
MATRIX_FORMATS = ["binary", "csv", "text", "mm", "libsvm"]
FRAME_FORMATS = MATRIX_FORMATS[:3]
OPTIONS = {"libsvm": ', sep=" ", indSep=":"'}


def random_matrix(rows, columns, density):
    random = np.random.default_rng(rows)
    return random.normal(size=(rows, columns)) * (random.random((rows, columns)) < density)


def every_kind_of_block():
    cells = np.zeros((1030, 1012))
    cells[:1000, :1000] = random_matrix(1000, 1000, 0.0005)
    cells[:1000, 1000:] = random_matrix(1000, 12, 1)
    cells[1000:, :1000] = random_matrix(30, 1000, 0.1)
    return cells


MATRICES = {
    "blocks": every_kind_of_block(),
    "tall": random_matrix(21_000, 3, 0.9),
    "column": random_matrix(2500, 1, 0.01),
    "zeros": np.zeros((1200, 4)),
    "extremes": np.array([[np.inf, -np.inf, np.nan], [5e-324, -1.7976931348623157e308, 1e21]]),
}
CASES = [(name, form) for name in MATRICES for form in MATRIX_FORMATS]

ROWS = 2600
SCHEMA = "STRING,INT32,INT64,FP32,FP64,BOOLEAN"


def random_frame(missing):
    random = np.random.default_rng(7)

    def column(values, kind):
        return pa.array(values, kind, mask=random.random(ROWS) < missing)

    return pa.table({
        "text": column(random.choice(["a", "é😀", "a-longer-value", "x·y"], ROWS), "large_string"),
        "small": column(random.integers(-(2**31), 2**31, ROWS), pa.int32()),
        "large": column(random.integers(-(2**52), 2**52, ROWS), pa.int64()),
        "single": column(random.integers(-99, 99, ROWS) / 8, pa.float32()),
        "double": column(random.normal(size=ROWS) * 1e9, pa.float64()),
        "flag": column(random.random(ROWS) < 0.5, pa.bool_()),
    })  # fmt: skip


FULL, GAPPY = random_frame(0), random_frame(0.2)

# What each expression of SystemDS's, over the homes F and G, is here.
INDEXING = {
    "F[3:120, 2:7]": lambda f: f[2:120, 1:7],
    "F[148, ]": lambda f: f[147],
    "rbind(F[100:148, ], F[1:5, ])": lambda f: f[99:148].rbind(f[:5]),
    "cbind(F[1:50, 1:2], F[51:100, 7:9])": lambda f: f[:50, :2].cbind(f[50:100, 6:9]),
    "G": lambda f: f.assign(f[100:111, 4:7], rows=slice(9, 20), columns=slice(1, 4)),
}


def sidecar(path, **keys):
    Path(f"{path}.mtd").write_text(json.dumps(keys))


def frame_of(table):
    return from_arrow(table).to_frame()


def save_csv(table, path):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([table.column_names, *(row.values() for row in table.to_pylist())])
    sidecar(path, data_type="frame", format="csv", header=True, schema=SCHEMA)


def text_of(path):
    parts = sorted(path.glob("[!._]*")) if path.is_dir() else [path]
    return "".join(part.read_text(encoding="utf-8") for part in parts)


def load_csv(path, schema):
    names, *rows = csv.reader(text_of(path).splitlines())
    parsers = {pa.large_string(): str, pa.bool_(): lambda text: text == "true"}
    parsers |= {pa.int32(): int, pa.int64(): int}
    columns = [
        pa.array([parsers.get(kind, float)(text) if text else None for text in texts], kind)
        for kind, texts in zip(schema.types, zip(*rows, strict=True), strict=True)
    ]
    return pa.table(columns, names)


@pytest.fixture(scope="module")
def folder(dml, tmp_path_factory):
    folder, script = tmp_path_factory.mktemp("files"), []

    def copy(source, target, form, more=""):
        script.append(f'X{len(script)} = read("{folder / source}")')
        script.append(f'write(X{len(script) - 1}, "{folder / target}", format="{form}"{more})')

    for name, cells in MATRICES.items():
        lines = (
            ",".join(json.dumps(value) if value else "0" for value in row) for row in cells.tolist()
        )
        (folder / name).write_text("\n".join(lines) + "\n")
        sidecar(
            folder / name, data_type="matrix", format="csv", rows=len(cells), cols=cells.shape[1]
        )
    for name, form in CASES:
        Matrix.from_numpy(MATRICES[name]).write_systemds(folder / f"our-{name}-{form}", format=form)
        copy(f"our-{name}-{form}", f"back-{name}-{form}", "csv")
        copy(name, f"their-{name}-{form}", form, OPTIONS.get(form, ""))
    Matrix.from_numpy(MATRICES["tall"], block_size=64).write_systemds(folder / "our-small-blocks")
    copy("our-small-blocks", "back-small-blocks", "csv")

    save_csv(FULL, folder / "full")
    for form in FRAME_FORMATS:
        copy("full", f"their-full-{form}", form, ", header=TRUE" * (form == "csv"))
        frame_of(FULL).write_systemds(folder / f"our-full-{form}", format=form)
        copy(f"our-full-{form}", f"back-full-{form}", "csv", ", header=TRUE")
    frame_of(GAPPY).write_systemds(folder / "our-gappy")
    copy("our-gappy", "back-gappy", "csv", ", header=TRUE")
    copy("our-gappy", "their-gappy", "binary")
    frame_of(pa.table({"text": ["a\0b", "x, y", 'say "hi"\n']})).write_systemds(folder / "our-odd")
    copy("our-odd", "their-odd", "binary")

    (folder / "rare").write_text("a,ff00ff00,1234abcd5678\nb,1,2\n")
    sidecar(folder / "rare", data_type="frame", format="csv", schema="CHARACTER,HASH32,HASH64")
    copy("rare", "their-rare", "binary")

    if HOMES.exists():
        script += [f'F = read("{HOMES}/homes.csv")', "G = F", "G[10:20, 2:4] = F[101:111, 5:7]"]
        for number, expression in enumerate(INDEXING):
            script += [
                f"R = {expression}",
                f'write(R, "{folder}/indexed-{number}", format="binary")',
            ]
        script += [
            "M = as.matrix(cbind(F[, 1], F[, 3:9]))",
            f'write(M, "{folder}/homes", format="csv")',
        ]
    dml("\n".join(script))
    return folder


def load_matrix(path):
    return np.loadtxt(text_of(path).splitlines(), delimiter=",", ndmin=2)


@pytest.mark.parametrize(("name", "form"), CASES)
def test_it_reads_our_matrices(folder, name, form):
    assert_array_equal(load_matrix(folder / f"back-{name}-{form}"), MATRICES[name])


def test_it_reads_blocks_of_another_size(folder):
    assert_array_equal(load_matrix(folder / "back-small-blocks"), MATRICES["tall"])


@pytest.mark.parametrize(("name", "form"), CASES)
@pytest.mark.parametrize("block_size", [1000, 300])
def test_we_read_its_matrices(folder, name, form, block_size):
    matrix = read_matrix(folder / f"their-{name}-{form}", block_size=block_size)
    assert_array_equal(matrix.to_numpy(), MATRICES[name])


def test_defect_it_adds_a_column_to_its_own_libsvm_files(folder, dml):
    """Its writer counts the labels in the sidecar's cols, and its reader does not."""
    path = folder / "their-extremes-libsvm"
    assert "columns: 4" in dml(f'X = read("{path}", sep=" ")\nprint("columns: " + ncol(X))')
    assert read_matrix(path).shape == MATRICES["extremes"].shape == (2, 3)


@pytest.mark.parametrize("form", FRAME_FORMATS)
def test_frames_go_both_ways(folder, form):
    nameless = FULL.rename_columns([f"C{i + 1}" for i in range(FULL.num_columns)])
    expected = nameless if form == "text" else FULL
    assert read_systemds(folder / f"their-full-{form}").to_arrow() == expected
    assert load_csv(folder / f"back-full-{form}", FULL.schema) == expected


def test_nulls_of_every_type_go_both_ways(folder):
    assert load_csv(folder / "back-gappy", GAPPY.schema) == GAPPY
    assert read_systemds(folder / "their-gappy").to_arrow() == GAPPY


def test_any_text_survives_binary_blocks(folder):
    assert read_systemds(folder / "their-odd").to_pydict() == {
        "text": ["a\0b", "x, y", 'say "hi"\n']
    }


def test_characters_and_hashes_are_text(folder):
    expected = {"C1": ["a", "b"], "C2": ["ff00ff00", "1"], "C3": ["1234abcd5678", "2"]}
    assert read_systemds(folder / "their-rare").to_pydict() == expected


needs_homes = pytest.mark.skipif(not HOMES.exists(), reason=f"{HOMES} is absent")


@needs_homes
@pytest.mark.parametrize(("number", "expression"), list(enumerate(INDEXING)))
def test_indexing_agrees(folder, number, expression):
    ours = INDEXING[expression](read_systemds(HOMES / "homes.csv"))
    assert ours.to_arrow() == read_systemds(folder / f"indexed-{number}").to_arrow()


@needs_homes
def test_text_becomes_the_same_numbers(folder):
    ours = read_systemds(HOMES / "homes.csv")[:, [0, *range(2, 9)]].to_matrix()
    assert_array_equal(ours.to_numpy(), load_matrix(folder / "homes"))
