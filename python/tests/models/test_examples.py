"""Runs the pipelines in examples/ as a user would, with their real models."""

import os
import re
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pyarrow.parquet as pq

ROOT = Path(__file__).parents[3]


def run(example, *args):
    command = [sys.executable, ROOT / "examples" / example, *args]
    env = os.environ | {"PYTHONPATH": str(ROOT / "python")}
    ran = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def by_file(folder, column):
    return {Path(row["path"]).stem: row[column] for row in pq.read_table(folder).to_pylist()}


def test_classify_images(tmp_path):
    shutil.copy(files("sklearn.datasets.images") / "flower.jpg", tmp_path)
    (tmp_path / "broken.jpg").write_bytes(b"\xff\xd8 and no more")
    printed = run("classify_images.py", tmp_path / "*.jpg", tmp_path / "labels")
    assert by_file(tmp_path / "labels", "label") == {"flower": "daisy", "broken": None}
    assert "daisy" in printed
    assert len((tmp_path / "labels-rejects.jsonl").read_text().splitlines()) == 1


def test_search_documents(tmp_path):
    (tmp_path / "kitchen.txt").write_text(
        "Short.\n\nKnead the dough, let it rise, and put it in a hot oven.\n\n"
        "Knives stay sharp for longer if they are washed by hand."
    )
    (tmp_path / "sky.txt").write_text("Jupiter has four large moons, which Galileo saw first.")
    index = tmp_path / "index"
    found = run("search_documents.py", tmp_path / "*.txt", index, "How is bread baked?")
    assert [line.split(": ")[1][:6] for line in found.splitlines()] == [
        "Knead ",
        "Knives",
        "Jupite",
    ]
    assert [len(each) for each in pq.read_table(index)["embedding"].to_pylist()] == [384] * 3


def test_transcribe_audio(tmp_path):
    run("transcribe_audio.py", ROOT / "examples/speech/*.ogg", tmp_path / "text")
    heard = by_file(tmp_path / "text", "text")
    assert {name: re.sub("[.,]", "", text.lower()) for name, text in heard.items()} == {
        "river": "the river is very cold in the winter",
        "train": "our train leaves early in the morning",
    }
