"""Targets for speed, memory and size, and whether a suite's trials meet them."""

import statistics
from collections.abc import Callable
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


def ratios(trials: list[Trial], peer: str, metric: Metric) -> dict[str, float]:
    """Return the ratio for each query, from the run on doubles where the peer needed that."""
    comparable = (t.doubles if t.doubles and peer in t.failures else t for t in trials)
    return {t.name: r for t in comparable if (r := ratio(t, peer, metric)) is not None}


@dataclass(frozen=True)
class Target:
    what: str
    peer: str
    metric: Metric
    limit: float
    of_mean: bool = False  # The limit is on the geometric mean, not on every query.

    def verdict(self, trials: list[Trial]) -> str:
        found = ratios(trials, self.peer, self.metric)
        if not found:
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
