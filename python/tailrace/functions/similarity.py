"""How alike two embeddings, or two fingerprints, are."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tailrace.functions._calls import call

if TYPE_CHECKING:
    from tailrace.expression import Expression


def cosine_similarity(left: Expression, right: Expression) -> Expression:
    """Return the cosine of the angle between two vectors, or NULL if one is all zeros."""
    return call("cosine_similarity", left, right)


def pearson_correlation(left: Expression, right: Expression) -> Expression:
    """Return the correlation of two vectors, or NULL if one is constant."""
    return call("pearson_correlation", left, right)


def jaccard_similarity(left: Expression, right: Expression) -> Expression:
    """Of the places that are not zero in either vector, return the share in both."""
    return call("jaccard_similarity", left, right)


def hamming_distance(left: Expression, right: Expression) -> Expression:
    """Count the bits in which two integers, or two binaries of one size, differ."""
    return call("hamming_distance", left, right)


class _Methods:
    def cosine_similarity(self: Any, other: Expression) -> Expression:
        """Return the cosine of the angle between two vectors, or NULL if one is all zeros."""
        return cosine_similarity(self, other)

    def pearson_correlation(self: Any, other: Expression) -> Expression:
        """Return the correlation of two vectors, or NULL if one is constant."""
        return pearson_correlation(self, other)

    def jaccard_similarity(self: Any, other: Expression) -> Expression:
        """Of the places that are not zero in either vector, return the share in both."""
        return jaccard_similarity(self, other)

    def hamming_distance(self: Any, other: Expression) -> Expression:
        """Count the bits in which two integers, or two binaries of one size, differ."""
        return hamming_distance(self, other)
