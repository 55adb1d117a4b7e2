"""Runs the examples in the manual's page on Python."""

import re
from pathlib import Path

from programs import output


def test_the_examples_hold(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    assert output("\n".join([*examples, "print(len(spent))"])) == ["2"]
