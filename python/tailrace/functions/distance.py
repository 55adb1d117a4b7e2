"""Distances between embeddings, or other lists of numbers. A NULL element counts as zero."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tailrace.functions._calls import call

if TYPE_CHECKING:
    from tailrace.expression import Expression


def cosine_distance(left: Expression, right: Expression) -> Expression:
    """Return 1 less the cosine of the angle between two vectors."""
    return call("cosine_distance", left, right)


def dot_product(left: Expression, right: Expression) -> Expression:
    """Add the products of the corresponding elements of two vectors."""
    return call("dot_product", left, right)


def euclidean_distance(left: Expression, right: Expression) -> Expression:
    """Return the length of the difference of two vectors."""
    return call("euclidean_distance", left, right)


class _Methods:
    def cosine_distance(self: Any, other: Expression) -> Expression:
        """Return 1 less the cosine of the angle between two vectors."""
        return cosine_distance(self, other)

    def dot_product(self: Any, other: Expression) -> Expression:
        """Add the products of the corresponding elements of two vectors."""
        return dot_product(self, other)

    def euclidean_distance(self: Any, other: Expression) -> Expression:
        """Return the length of the difference of two vectors."""
        return euclidean_distance(self, other)
