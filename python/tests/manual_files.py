"""The files that the manual's examples name."""

import gzip
import io
import json
import os
import shutil

import PIL.Image
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from manual import ROOT

HOMES = pa.table(
    {
        "id": range(100),
        "district": ["west", "north"] * 50,
        "sqft": range(500, 1500, 10),
        "floors": [1, 2, 2, 3] * 25,
        "price": range(100, 400, 3),
        "label": [0, 0, 1, 1] * 25,
    }
)
# The test's model answers with what it is told, so a review is already in the form of a verdict.
REVIEWS = pa.table({"id": [1], "review": [json.dumps({"reason": "Fine tea.", "stars": 4})]})
EVENT = '{"id": 1, "price": 2.5, "addr": {"city": "Oslo"}}\n'


def written(write, table):
    write(table, file := io.BytesIO())
    return file.getvalue()


def photo(colour):
    PIL.Image.new("RGB", (320, 240), colour).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def contents():
    csv, parquet = pyarrow.csv.write_csv, pyarrow.parquet.write_table
    return {
        "2023.csv": b"id,line\n1,up\n",
        "documents/0.parquet": written(parquet, pa.table({"id": [1], "text": ["tide mills"]})),
        "dump/0.json.gz": gzip.compress(EVENT.encode()),
        "events.jsonl": EVENT.encode(),
        "events/0.jsonl": EVENT.encode(),
        "homes.parquet": written(parquet, HOMES),
        "logs/0.log.gz": gzip.compress(b"ERROR: no tea\n"),
        "logs/2024/0.csv.gz": gzip.compress(b"id,line\n2,down\n"),
        "notes/0.md": b"The deadline is near.\n",
        "orders.csv": b"id,city\n1,Oslo\n",
        "orders.parquet": (ROOT / "examples/orders.parquet").read_bytes(),
        "orders.txt": b"day;zip\n05/03/2024;01234\n",
        "photos/0.jpg": photo("red"),
        "photos/1.jpg": photo("blue"),
        "reviews.csv": written(csv, REVIEWS),
        "spec.json": b"{dummycode: [district]}",
        "test.csv": written(csv, HOMES[80:]),
        "train.csv": written(csv, HOMES[:80]),
        "urls.parquet": written(parquet, pa.table({"url": ["photos/0.jpg"]})),
    }


def fill(directory):
    """Give a directory those files, and what a checkout has after a build."""
    for name, content in contents().items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
    shutil.copytree(ROOT / "examples", directory / "examples")
    (directory / "bin").mkdir()
    (directory / "bin/tailrace").symlink_to(os.environ["TAILRACE_BINARY"])
    return directory
