"""Suites in which each contestant is a program of its own, for work that is not one SQL query.

A program does the work once. If it prints a line of JSON, that may give `seconds`, to leave out
what is not to be timed, and an `answer`, which must equal that of every other contestant.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import psutil

from bench.engines import TAILRACE, Cost, EngineError, Settings
from bench.report import MIB, brief, print_line
from bench.suites import ROOT
from bench.targets import Metric

SAMPLE_SECONDS = 0.05


@dataclass(frozen=True)
class Goal:
    """The cost of one contestant is at most limit times another's, or at most limit itself."""

    what: str
    metric: Metric
    limit: float
    peer: str | None
    of: str = TAILRACE


@dataclass(frozen=True)
class Contest:
    name: str
    commands: dict[str, Sequence[object]]
    goals: list[Goal]
    # A limit on the runs of contestants that take too long to repeat. They get no warm-up.
    repeats: dict[str, int] = field(default_factory=dict)


def python(module: str, *arguments: object) -> list[object]:
    """Return the command that runs a module in this environment."""
    return [sys.executable, "-m", module, *arguments]


def resident(process: psutil.Process) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += member.memory_info().rss
    return total


def run_once(command: Sequence[object], timeout: int) -> tuple[Cost, Any]:
    """Return what a command and its descendants cost together, and its answer."""
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=stdout, stderr=stderr, cwd=ROOT)
        while not exits_within(process, SAMPLE_SECONDS):
            peak = max(peak, resident(process))
            if time.perf_counter() - start > timeout:
                for member in (*process.children(recursive=True), process):
                    member.kill()
                process.wait()
                raise EngineError(f"timed out after {timeout} s")
        seconds = time.perf_counter() - start
        stdout.seek(0), stderr.seek(0)
        if process.returncode != 0:
            raise EngineError(stderr.read()[-400:] or f"exit status {process.returncode}")
        lines = [line for line in stdout if line.startswith("{")]
    report = json.loads(lines[-1]) if lines else {}
    return Cost(report.get("seconds", seconds), peak), report.get("answer")


def exits_within(process: subprocess.Popen[bytes], seconds: float) -> bool:
    """Wait in steps of a millisecond, so that the end of a short run is seen in time."""
    deadline = time.perf_counter() + seconds
    while process.poll() is None and time.perf_counter() < deadline:
        time.sleep(0.001)
    return process.returncode is not None


def measure(contest: Contest, who: str, settings: Settings) -> tuple[Cost, Any]:
    command = contest.commands[who]
    if who not in contest.repeats:
        run_once(command, settings.timeout)
    repeats = min(settings.repeats, contest.repeats.get(who, settings.repeats))
    costs, answers = zip(
        *(run_once(command, settings.timeout) for _ in range(repeats)), strict=True
    )
    seconds, peak = (
        statistics.median(getattr(c, what) for c in costs) for what in ("seconds", "peak")
    )
    return Cost(seconds, peak), answers[0]


def verdict(goal: Goal, costs: dict[str, Cost]) -> str:
    if goal.of not in costs or (goal.peer and goal.peer not in costs):
        return "not measured"
    value = goal.metric(costs[goal.of]) / (goal.metric(costs[goal.peer]) if goal.peer else 1)
    share = f"{value:.2f}" if goal.peer else f"{value / goal.limit:.0%} of it"
    return f"{'met' if value <= goal.limit else 'NOT MET'} ({share})"


def hold(contest: Contest, settings: Settings) -> bool:
    """Run and report a contest. Return whether Tailrace finished, and all answers agree."""
    costs, answers, right = {}, {}, True
    print()
    print_line(contest.name, ["ms", "MiB"])
    for who in contest.commands:
        try:
            costs[who], answers[who] = measure(contest, who, settings)
            print_line(who, [f"{costs[who].seconds * 1e3:.0f}", f"{costs[who].peak / MIB:.0f}"])
        except EngineError as error:
            print(brief(f"{who} FAILED: {error}"))
            right &= not who.startswith(TAILRACE)
    given = {who: answer for who, answer in answers.items() if answer is not None}
    if any(answer != next(iter(given.values())) for answer in given.values()):
        print(brief(f"The answers DIFFER: {given}"))
        right = False
    for goal in contest.goals:
        bound = f", at most {goal.limit} x {goal.peer}" if goal.peer else ""
        print(f"Target: {goal.what}{bound}: {verdict(goal, costs)}")
    return right
