"""Functions of places on the earth."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tailrace.functions._calls import call

if TYPE_CHECKING:
    from tailrace.expression import Expression


def great_circle_distance(
    lat1: Expression, lon1: Expression, lat2: Expression, lon2: Expression
) -> Expression:
    """Return the metres between two places given in degrees, or NULL if one is out of range."""
    return call("great_circle_distance", lat1, lon1, lat2, lon2, named="great_circle_distance")
