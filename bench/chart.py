"""Draws the README's chart from the times that `--save` wrote.

Usage: .cache/venv/peers/bin/python -m bench.chart SAVED.json... > docs/benchmarks.svg

A bar is an engine's geometric mean time as a multiple of Tailrace's, on the queries that both
answered rightly. Of several files, the last that has a suite gives its bars.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import TypedDict

from bench import targets
from bench.engines import TAILRACE
from bench.trial import Trial

TITLES = {"tpch": "TPC-H", "tpcds": "TPC-DS", "h2o": "h2o", "clicks": "ClickBench-style"}
NAMES = {TAILRACE: "Tailrace", "duckdb": "DuckDB", "polars": "Polars", "daft": "Daft"}
CAPTION = "Geometric mean time, relative to Tailrace on the same queries. Shorter is faster."

# A page's theme need not be the system's, so these have to show on both white and black.
INK, OURS, THEIRS = "#747c87", "#2f81f7", "#9aa3ad"
PANEL_WIDTH, PANEL_HEIGHT, ROW_HEIGHT = 400, 120, 20
NAME_WIDTH, LONGEST_BAR = 64, 165


class Bar(TypedDict):
    seconds: float
    ratio: float
    answered: int
    queries: int


def summarize(trials: list[Trial], engines: list[str]) -> dict[str, Bar]:
    """Return a bar for each engine that shares a right answer with Tailrace."""
    bars = {}
    for engine in engines:
        runs = (targets.comparable(trial, engine) for trial in trials)
        if shared := [run.costs for run in runs if {engine, TAILRACE} <= run.costs.keys()]:
            theirs, ours = (
                geometric_mean(costs[who].seconds for costs in shared) for who in (engine, TAILRACE)
            )
            bars[engine] = Bar(
                seconds=theirs, ratio=theirs / ours, answered=len(shared), queries=len(trials)
            )
    return bars


def label(engine: str, bar: Bar) -> str:
    text = f"{bar['ratio']:.1f}\N{MULTIPLICATION SIGN}"
    if engine == TAILRACE:
        text = f"{bar['seconds'] * 1e3:,.0f} ms"
    if bar["answered"] < bar["queries"]:
        text += f" ({bar['answered']} of {bar['queries']} queries)"
    return text


def panel(title: str, bars: dict[str, Bar], longest: float) -> Iterator[str]:
    yield f'<text y="16" font-size="14" font-weight="600">{title}</text>'
    for row, engine in enumerate(name for name in NAMES if name in bars):
        y = 38 + row * ROW_HEIGHT
        width = round(LONGEST_BAR * bars[engine]["ratio"] / longest)
        fill = OURS if engine == TAILRACE else THEIRS
        yield f'<text y="{y}">{NAMES[engine]}</text>'
        yield f'<rect x="{NAME_WIDTH}" y="{y - 11}" width="{width}" height="13" fill="{fill}"/>'
        yield f'<text x="{NAME_WIDTH + width + 6}" y="{y}">{label(engine, bars[engine])}</text>'


def draw(saved: dict[str, dict[str, Bar]]) -> str:
    """Return an SVG with two panels to a row, all to one scale."""
    suites = [suite for suite in TITLES if saved.get(suite)]
    longest = max(bar["ratio"] for suite in suites for bar in saved[suite].values())
    width, height = 2 * PANEL_WIDTH, (len(suites) + 1) // 2 * PANEL_HEIGHT + 18
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}"',
        f' font-family="Helvetica, Arial, sans-serif" font-size="13" fill="{INK}">',
        f'<text y="{height - 6}">{CAPTION}</text>',
    ]
    for place, suite in enumerate(suites):
        x, y = place % 2 * PANEL_WIDTH, place // 2 * PANEL_HEIGHT
        body = panel(TITLES[suite], saved[suite], longest)
        lines += [f'<g transform="translate({x} {y})">', *body, "</g>"]
    return "\n".join([*lines, "</svg>"])


if __name__ == "__main__":
    runs = [json.loads(Path(path).read_text()) for path in sys.argv[1:]]
    if not any(run.get(suite) for run in runs for suite in TITLES):
        sys.exit(f"give the --save file of a run that has Tailrace and one of {', '.join(TITLES)}")
    print(draw({suite: bars for run in runs for suite, bars in run.items()}))
