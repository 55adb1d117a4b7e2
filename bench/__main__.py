"""Compares Tailrace with its peers. Fails if Tailrace gets any answer wrong."""

import argparse
import importlib
import importlib.metadata
import json
import os
import platform
import sys
from dataclasses import replace
from pathlib import Path

from bench import chart, contest, trial
from bench.catalog import CONTESTS, SUITES
from bench.engines import PEERS, TAILRACE, TIMEOUT, Settings
from bench.report import Report
from bench.suites import Query


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def add_list(parser: argparse.ArgumentParser, flag: str, choices: list[str]) -> None:
    def names(text: str) -> list[str]:
        if unknown := set(text.split(",")) - set(choices):
            raise argparse.ArgumentTypeError(f"{min(unknown)} is not among {','.join(choices)}")
        return text.split(",")

    parser.add_argument(flag, type=names, default=",".join(choices), help="comma-separated")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bench", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add_list(parser, "--suites", [*SUITES, *CONTESTS])
    add_list(parser, "--engines", [TAILRACE, *PEERS])
    parser.add_argument("--queries", default="", help="beginnings of names, such as q01,q09,s")
    parser.add_argument("--scale", default="1", help="of the data; through make, set SCALE")
    parser.add_argument("--threads", type=positive, default=os.cpu_count(), help="for each engine")
    parser.add_argument("--repeats", type=positive, default=5, help="timed runs after the warm-up")
    parser.add_argument("--timeout", type=positive, help="seconds for one process, or by suite")
    parser.add_argument("--save", type=Path, help="a JSON file of the times, for bench.chart")
    return parser


def select(suites: list[str], prefixes: tuple[str, ...], scale: str) -> dict[str, list[Query]]:
    found = {
        s: [q for q in SUITES[s].queries(scale) if q.name.startswith(prefixes)]
        for s in suites
        if s in SUITES
    }
    for prefix in prefixes if len(found) == len(suites) else ():
        if not any(q.name.startswith(prefix) for queries in found.values() for q in queries):
            sys.exit(f"no query at scale {scale} begins with {prefix!r}")
    return {suite: queries for suite, queries in found.items() if queries}


def main() -> int:
    args = make_parser().parse_args()
    prefixes = tuple(args.queries.split(","))
    suites = select(args.suites, prefixes, args.scale)
    settings = Settings(args.threads, args.repeats, args.timeout or TIMEOUT)
    if sys.platform == "linux":
        # A thread setting does not bind an engine's I/O pool or garbage collector; this does.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: settings.threads])

    versions = [f"{e} {importlib.metadata.version(e)}" for e in args.engines if e != TAILRACE]
    print(platform.platform(), *versions, sep=", ")
    print(
        f"Scale {args.scale}, {settings.threads} threads, median of {settings.repeats} warm runs."
    )
    print("Tailrace is timed as a whole process; a peer inside its process, without imports.")

    failed, summaries = False, {}
    for suite, queries in suites.items():
        engines = [e for e in args.engines if e in (TAILRACE, *SUITES[suite].peers)]
        report = Report(suite, engines, SUITES[suite].targets)
        timeout = args.timeout or SUITES[suite].timeout
        for query in queries:
            outcome = trial.run(query, engines, replace(settings, timeout=timeout))
            report.add(outcome)
            failed |= any(TAILRACE in run.failures for run in outcome.runs())
        report.finish()
        if args.save:
            summaries[suite] = chart.summarize(report.trials, engines)
            args.save.write_text(json.dumps(summaries, indent=1))
    for suite in (name for name in args.suites if name in CONTESTS):
        for each in importlib.import_module(CONTESTS[suite]).contests(settings):
            if each.name.startswith(prefixes):
                failed |= not contest.hold(each, settings)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
