"""Functions of the bits of integers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tailrace.functions._calls import call

if TYPE_CHECKING:
    from tailrace.expression import Expression


def bitwise_and(left: Expression, right: Expression) -> Expression:
    """Keep the bits set in both, as `&` does."""
    return call("&", left, right)


def bitwise_or(left: Expression, right: Expression) -> Expression:
    """Keep the bits set in either, as `|` does."""
    return call("|", left, right)


def bitwise_xor(left: Expression, right: Expression) -> Expression:
    """Keep the bits set in just one, as `^` does."""
    return call("^", left, right)


def shift_left(expr: Expression, num_bits: Expression) -> Expression:
    """Double a number so many times, as `<<` does. Overflow is an error."""
    return call("<<", expr, num_bits)


def shift_right(expr: Expression, num_bits: Expression) -> Expression:
    """Halve a number so many times, rounding down, as `>>` does."""
    return call(">>", expr, num_bits)


class _Methods:
    def bitwise_and(self: Any, other: Expression) -> Expression:
        """Keep the bits set in both, as `&` does."""
        return bitwise_and(self, other)

    def bitwise_or(self: Any, other: Expression) -> Expression:
        """Keep the bits set in either, as `|` does."""
        return bitwise_or(self, other)

    def bitwise_xor(self: Any, other: Expression) -> Expression:
        """Keep the bits set in just one, as `^` does."""
        return bitwise_xor(self, other)

    def shift_left(self: Any, other: Expression) -> Expression:
        """Double the number so many times. Overflow is an error."""
        return shift_left(self, other)

    def shift_right(self: Any, other: Expression) -> Expression:
        """Halve the number so many times, rounding down."""
        return shift_right(self, other)
