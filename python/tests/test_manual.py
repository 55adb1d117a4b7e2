"""Holds the manual to the product: its examples run, its quotations are current, its links lead."""

import re

import pytest

import manual
import manual_files
from endpoint import server  # noqa: F401

ELSEWHERE = {"docs/audio-and-video.md": "models/test_av.py runs it, with ffmpeg"}
PROCEDURES = {
    "docs/benchmarks.md": "its commands are the benchmarks",
    "docs/releasing.md": "its commands build for every platform",
}
PAGES = [page for page in manual.PAGES if page not in PROCEDURES]


@pytest.fixture(scope="module")
def go_commands(tmp_path_factory):
    return manual.build_go(tmp_path_factory.mktemp("go"))


def prose(page):
    return manual.FENCED.sub("", manual.read(page))


@pytest.mark.usefixtures("server")
@pytest.mark.parametrize("page", [p for p in PAGES if manual.runnable(p) and p not in ELSEWHERE])
def test_the_examples_run(page, tmp_path, go_commands):
    manual.run(page, manual_files.fill(tmp_path), go_commands)


def test_no_example_escapes():
    for page in PAGES:
        stray = re.findall(r"\n\n(?: {4}|\t).*|.*(?:```|~~~).*", prose(page))
        assert not stray, f"{page}: put code in a fenced block, at the start of its line"
        assert {b.language for b in manual.blocks(page)} <= manual.CODE | manual.DATA, page


def test_quotations_are_current():
    quoted = [block for page in PAGES for block in manual.blocks(page) if block.source]
    assert quoted
    for block in quoted:
        assert " ".join(block.code.split()) in " ".join(manual.read(block.source).split())


def links(page):
    """Return the file and the heading of each link within the checkout."""
    found = re.findall(r"\]\((?!https?:)([^#)]*)#?([^)]*)\)", re.sub("`[^`\n]*`", "", prose(page)))
    here = manual.ROOT / page
    return [((here.parent / path).resolve() if path else here, anchor) for path, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-").lower() for heading in headings]


def test_links_lead_somewhere():
    broken = [
        (page, path.name, anchor)
        for page in manual.PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    linked = {path.name for path, _ in links("README.md")} | {"README.md"}
    assert [page for page in manual.PAGES if page.rpartition("/")[2] not in linked] == []
