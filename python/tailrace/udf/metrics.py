"""Counters that functions keep of their own work."""

import warnings
from collections.abc import Mapping
from contextvars import ContextVar

__all__ = ["increment_counter"]

# A counter's name, description and attributes.
_Key = tuple[str, str | None, tuple[tuple[str, str], ...]]

# Those of the call that is running, in a worker.
_counters: ContextVar[dict[_Key, int]] = ContextVar("counters")


def increment_counter(
    name: str,
    amount: int = 1,
    *,
    description: str | None = None,
    attributes: Mapping[str, str] | None = None,
) -> None:
    """Add to a counter of the running query, from inside a function. See `DataFrame.metrics`."""
    if not isinstance(name, str) or not name or not isinstance(description, str | None):
        raise ValueError(
            "a counter's name must be text that is not empty, and its description text"
        )
    if not isinstance(attributes, Mapping | None) or not all(
        isinstance(key, str) and key and isinstance(value, str)
        for key, value in (attributes or {}).items()
    ):
        raise ValueError("a counter's attributes must map names to text")
    counters = _counters.get(None)
    if counters is None:
        warnings.warn("counters are kept only while a query runs a function", RuntimeWarning, 2)
        return
    key = name, description, tuple(sorted((attributes or {}).items()))
    counters[key] = counters.get(key, 0) + int(amount)


def _listed(counters: dict[_Key, int]) -> list[dict[str, object]]:
    return [
        {"name": name, "amount": amount, "description": description, "attributes": dict(attributes)}
        for (name, description, attributes), amount in counters.items()
    ]
