"""Targets for speed, memory and size, and whether a suite's trials meet them."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bench.engines import TAILRACE, Cost
from bench.trial import Trial

Metric = Callable[[Cost], float]


def seconds(cost: Cost) -> float:
    return cost.seconds


def peak(cost: Cost) -> float:
    return cost.peak


def size(cost: Cost) -> float:
    return cost.size


def peak_over_idle(cost: Cost) -> float:
    """Tailrace has no interpreter to discount, so this is the stricter comparison."""
    return max(cost.peak - cost.idle, 1)


def ratio(trial: Trial, peer: str, metric: Metric) -> float | None:
    """Return Tailrace's cost over the peer's, or None unless both answered rightly."""
    if TAILRACE in trial.costs and peer in trial.costs:
        return metric(trial.costs[TAILRACE]) / metric(trial.costs[peer])
    return None


def comparable(trial: Trial, peer: str) -> Trial:
    """Return the run on doubles if the peer needed that, and otherwise the trial itself."""
    return trial.doubles if trial.doubles and peer in trial.failures else trial


def ratios(trials: list[Trial], peers: Sequence[str], metric: Metric) -> dict[str, float]:
    """Return the ratio for each query, against whichever of the peers did best on that query."""
    found = {}
    for trial in trials:
        each = (ratio(comparable(trial, peer), peer, metric) for peer in peers)
        if measured := [r for r in each if r is not None]:
            found[trial.name] = max(measured)
    return found


@dataclass(frozen=True)
class Target:
    what: str
    peers: list[str]
    metric: Metric
    limit: float
    of_mean: bool = False  # The limit is on the geometric mean, not on every query.

    def __str__(self) -> str:
        rival = " and ".join(self.peers)
        if len(self.peers) > 1:
            rival = f"the better of {rival} on each"
        extent = "geometric mean" if self.of_mean else "every query"
        return f"{self.what}, {extent}, at most {self.limit} x {rival}"

    def verdict(self, trials: list[Trial]) -> str:
        found = ratios(trials, self.peers, self.metric)
        tried = {engine for trial in trials for engine in (*trial.costs, *trial.failures)}
        if not found or not tried.issuperset(self.peers):
            return "not measured"
        if self.of_mean:
            value = statistics.geometric_mean(found.values())
            detail = f"{value:.2f}"
        else:
            value = max(found.values())
            over = [name for name, r in found.items() if r > self.limit]
            detail = f"worst {value:.2f}" + (f"; over: {', '.join(over)}" if over else "")
        # A query that Tailrace failed has no ratio, and must not make a target easier.
        met = value <= self.limit and all(TAILRACE in trial.costs for trial in trials)
        return f"{'met' if met else 'NOT MET'} ({detail}; {len(found)} of {len(trials)} queries)"
