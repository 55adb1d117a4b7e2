"""Expressions, under the name of Daft's module for them."""

from tailrace.expression import Expression, WhenExpr, col, element, interval, lit

__all__ = ["Expression", "WhenExpr", "col", "element", "interval", "lit"]
