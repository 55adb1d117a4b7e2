"""Checks of arguments, with messages that say what is wanted."""

import operator
from typing import TypeVar

T = TypeVar("T")


def at_least(least: int, what: str, number: int) -> int:
    """Return a whole number that is not too small, and that the engine can hold."""
    if operator.index(number) < least:
        raise ValueError(f"{what} must be at least {least}, not {number}")
    return min(operator.index(number), 2**63 - 1)


def one_of(what: str, value: T, *choices: object) -> T:
    """Return a value that is among the choices."""
    if value not in choices:
        raise ValueError(f"{what} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value
