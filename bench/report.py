"""Prints a suite's trials: a line for each as it ends, then a summary."""

import statistics
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from bench import targets
from bench.engines import TAILRACE
from bench.targets import Metric, Target
from bench.trial import Trial

MIB = 2**20
NAME_WIDTH = 28
CELL_WIDTH = 9


@dataclass(frozen=True)
class Column:
    heading: tuple[str, str]
    digits: int
    value: Callable[[Trial], float | None]
    mean: Callable[[list[Trial]], float | None]

    def cell(self, value: float | None) -> str:
        return "-" if value is None else f"{value:.{self.digits}f}"


def geometric_mean(values: list[float]) -> float | None:
    return statistics.geometric_mean(values) if values else None


def cost_column(engine: str, unit: str, size: float, metric: Metric) -> Column:
    def value(trial: Trial) -> float | None:
        return metric(trial.costs[engine]) / size if engine in trial.costs else None

    def mean(trials: list[Trial]) -> float | None:
        # A mean over fewer queries could not be compared with those beside it.
        values = [v for v in map(value, trials) if v is not None]
        return geometric_mean(values) if len(values) == len(trials) else None

    return Column((unit, engine), 0, value, mean)


def ratio_column(peer: str, what: str, metric: Metric) -> Column:
    def mean(trials: list[Trial]) -> float | None:
        return geometric_mean(list(targets.ratios(trials, [peer], metric).values()))

    return Column((what, f"/{peer}"), 2, partial(targets.ratio, peer=peer, metric=metric), mean)


def print_line(name: str, cells: list[str]) -> None:
    print(name.ljust(NAME_WIDTH), *(cell.rjust(CELL_WIDTH) for cell in cells), sep="", flush=True)


class Report:
    def __init__(self, suite: str, engines: list[str], goals: list[Target]) -> None:
        self.engines = engines
        self.goals = goals
        self.trials: list[Trial] = []
        rivals = [engine for engine in engines if engine != TAILRACE and TAILRACE in engines]
        self.columns = [
            *(cost_column(engine, "ms", 1e-3, targets.seconds) for engine in engines),
            *(ratio_column(peer, "time", targets.seconds) for peer in rivals),
            *(cost_column(engine, "MiB", MIB, targets.peak) for engine in engines),
        ]
        if "duckdb" in rivals:
            self.columns.append(ratio_column("duckdb", "peak", targets.peak))
            self.columns.append(ratio_column("duckdb", "no idle", targets.peak_over_idle))
        print()
        print_line("", [column.heading[0] for column in self.columns])
        print_line(suite, [column.heading[1] for column in self.columns])

    def add(self, trial: Trial) -> None:
        self.trials.append(trial)
        for run in trial.runs():
            print_line(run.name, [column.cell(column.value(run)) for column in self.columns])

    def finish(self) -> None:
        means = [column.cell(column.mean(self.trials)) for column in self.columns]
        print_line("geometric mean", means)
        print()
        self.print_notes()
        for engine in self.engines:
            self.print_engine(engine)
        if TAILRACE in self.engines:
            for target in self.goals:
                print(f"Target: {target}: {target.verdict(self.trials)}")

    def print_notes(self) -> None:
        for run in (run for trial in self.trials for run in trial.runs()):
            for engine, why in run.rewritten.items():
                print(brief(f"{run.name}: {engine} ran an equivalent text; as written: {why}"))
            for engine, why in run.failures.items():
                print(brief(f"{run.name}: {engine} FAILED: {why}"))
        if any(trial.doubles for trial in self.trials):
            print(
                "Where a peer refused decimals, all engines ran again on the same data as doubles."
                " That run counts only against that peer."
            )

    def print_engine(self, engine: str) -> None:
        costs = [trial.costs[engine] for trial in self.trials if engine in trial.costs]
        line = f"{engine}: {len(costs)} of {len(self.trials)} answers right"
        if costs and engine != TAILRACE:
            idle = statistics.median(cost.idle for cost in costs) / MIB
            line += f"; idle, Python with the import holds {idle:.0f} MiB"
        print(line)


def brief(message: str) -> str:
    return textwrap.shorten(message, width=400)
