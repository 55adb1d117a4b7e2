"""Puts one query to every engine, and checks the results."""

import dataclasses
from dataclasses import dataclass, field

from bench import engines, reference
from bench.answers import Answer
from bench.engines import TAILRACE, Cost, EngineError, Settings
from bench.rewrites import REWRITES
from bench.suites import Query


@dataclass
class Trial:
    name: str
    costs: dict[str, Cost] = field(default_factory=dict)  # Of the engines that answered rightly.
    failures: dict[str, str] = field(default_factory=dict)  # Why each of the others did not.
    rewritten: dict[str, str] = field(default_factory=dict)  # Why a peer got an equivalent text.
    doubles: "Trial | None" = None  # The second run, if a peer refused the decimals.

    def runs(self) -> "list[Trial]":
        return [self, self.doubles] if self.doubles else [self]


def run(query: Query, engine_names: list[str], settings: Settings) -> Trial:
    """Run a query in every engine and, if a peer refuses its decimals, again on doubles."""
    trial = run_as_given(query, engine_names, settings)
    refusals = (why.lower() for name, why in trial.failures.items() if name != TAILRACE)
    if query.on_doubles and any("decimal" in why for why in refusals):
        trial.doubles = run_as_given(
            reference.on_doubles(query, settings.threads), engine_names, settings
        )
        trial.doubles.name += " (doubles)"
    return trial


def run_as_given(query: Query, engine_names: list[str], settings: Settings) -> Trial:
    trial = Trial(query.name)
    answer = reference.answer(query, settings.threads)
    with query.stage(query.tables) as places:
        for engine in engine_names:
            attempt(trial, engine, query, places, answer, settings)
            if engine in trial.failures and (rewrite := REWRITES.get((engine, query.name))):
                trial.rewritten[engine] = trial.failures.pop(engine)
                equivalent = dataclasses.replace(query, sql=rewrite(query.sql))
                attempt(trial, engine, equivalent, places, answer, settings)
    return trial


def attempt(
    trial: Trial,
    engine: str,
    query: Query,
    places: dict[str, str],
    answer: Answer,
    settings: Settings,
) -> None:
    """Add to the trial either an engine's cost or its failure."""
    try:
        cost, result = engines.run(engine, query, places, settings)
    except EngineError as error:
        trial.failures[engine] = str(error)
        return
    if difference := answer.difference(result):
        trial.failures[engine] = f"wrong answer: {difference}"
    else:
        trial.costs[engine] = cost
