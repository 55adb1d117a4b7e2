"""Functions of numbers. Outside its domain, a function gives NaN or an infinity."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from tailrace.functions._calls import call

if TYPE_CHECKING:
    from tailrace.expression import Expression


def abs(expr: Expression) -> Expression:
    """Return the absolute value."""
    return call("abs", expr)


def negate(expr: Expression) -> Expression:
    """Change the sign."""
    return call("negate", expr)


def sign(expr: Expression) -> Expression:
    """Return -1, 0 or 1. A float's zero has a sign too."""
    return call("sign", expr)


def ceil(expr: Expression) -> Expression:
    """Round up."""
    return call("ceil", expr)


def floor(expr: Expression) -> Expression:
    """Round down."""
    return call("floor", expr)


def round(expr: Expression, decimals: Expression | int = 0) -> Expression:
    """Round to so many places, with halves away from zero."""
    return call("round", expr, decimals)


def clip(
    expr: Expression, min: Expression | None = None, max: Expression | None = None
) -> Expression:
    """Keep a number within bounds. A NULL bound is no bound."""
    return call("clip", expr, min, max)


def between(expr: Expression, lower: Expression | float, upper: Expression | float) -> Expression:
    """Test whether a value lies between two others, both included."""
    return call("between", expr, lower, upper)


def sqrt(expr: Expression) -> Expression:
    """Return the square root."""
    return call("sqrt", expr)


def cbrt(expr: Expression) -> Expression:
    """Return the cube root."""
    return call("cbrt", expr)


def pow(base: Expression, expr: Expression) -> Expression:
    """Raise base to a power."""
    return call("power", base, expr)


def power(base: Expression, expr: Expression) -> Expression:
    """Raise base to a power."""
    return call("power", base, expr)


def hypot(a: Expression, b: Expression) -> Expression:
    """Return the square root of the sum of the squares."""
    return call("hypot", a, b)


def exp(expr: Expression) -> Expression:
    """Raise e to a power."""
    return call("exp", expr)


def expm1(expr: Expression) -> Expression:
    """Return exp(x) - 1, accurately near zero."""
    return call("expm1", expr)


def ln(expr: Expression) -> Expression:
    """Return the natural logarithm."""
    return call("ln", expr)


def log(expr: Expression, base: float = math.e) -> Expression:
    """Return the logarithm to a base."""
    return call("log", expr, base)


def log2(expr: Expression) -> Expression:
    """Return the logarithm to base 2."""
    return call("log2", expr)


def log10(expr: Expression) -> Expression:
    """Return the logarithm to base 10."""
    return call("log10", expr)


def log1p(expr: Expression) -> Expression:
    """Return ln(1 + x), accurately near zero."""
    return call("log1p", expr)


def sin(expr: Expression) -> Expression:
    """Return the sine of an angle in radians."""
    return call("sin", expr)


def cos(expr: Expression) -> Expression:
    """Return the cosine of an angle in radians."""
    return call("cos", expr)


def tan(expr: Expression) -> Expression:
    """Return the tangent of an angle in radians."""
    return call("tan", expr)


def csc(expr: Expression) -> Expression:
    """Return the cosecant of an angle in radians."""
    return call("csc", expr)


def sec(expr: Expression) -> Expression:
    """Return the secant of an angle in radians."""
    return call("sec", expr)


def cot(expr: Expression) -> Expression:
    """Return the cotangent of an angle in radians."""
    return call("cot", expr)


def sinh(expr: Expression) -> Expression:
    """Return the hyperbolic sine."""
    return call("sinh", expr)


def cosh(expr: Expression) -> Expression:
    """Return the hyperbolic cosine."""
    return call("cosh", expr)


def tanh(expr: Expression) -> Expression:
    """Return the hyperbolic tangent."""
    return call("tanh", expr)


def arcsin(expr: Expression) -> Expression:
    """Return the inverse sine."""
    return call("arcsin", expr)


def arccos(expr: Expression) -> Expression:
    """Return the inverse cosine."""
    return call("arccos", expr)


def arctan(expr: Expression) -> Expression:
    """Return the inverse tangent."""
    return call("arctan", expr)


def arcsinh(expr: Expression) -> Expression:
    """Return the inverse hyperbolic sine."""
    return call("arcsinh", expr)


def arccosh(expr: Expression) -> Expression:
    """Return the inverse hyperbolic cosine."""
    return call("arccosh", expr)


def arctanh(expr: Expression) -> Expression:
    """Return the inverse hyperbolic tangent."""
    return call("arctanh", expr)


def arctan2(y: Expression, x: Expression) -> Expression:
    """Return the angle of the point (x, y)."""
    return call("arctan2", y, x)


def degrees(expr: Expression) -> Expression:
    """Turn radians into degrees."""
    return call("degrees", expr)


def radians(expr: Expression) -> Expression:
    """Turn degrees into radians."""
    return call("radians", expr)


def e() -> Expression:
    """Return Euler's number."""
    return call("e")


def pi() -> Expression:
    """Return the number pi."""
    return call("pi")


def factorial(expr: Expression) -> Expression:
    """Return the product of 1 to n, or NULL unless n is from 0 to 20."""
    return call("factorial", expr)


def pmod(a: Expression, b: Expression) -> Expression:
    """Return the remainder, which is not negative if b is positive, and is NULL if b is zero."""
    return call("pmod", a, b)


def try_divide(dividend: Expression, divisor: Expression) -> Expression:
    """Divide, giving NULL where the divisor is zero."""
    return call("try_divide", dividend, divisor)


def bin(expr: Expression) -> Expression:
    """Return an integer's binary digits, in 64-bit two's complement if it is negative."""
    return call("bin", expr)


def conv(expr: Expression, from_base: int, to_base: int) -> Expression:
    """Rewrite digits in another base. The result has a sign only if to_base is negative."""
    return call("conv", expr, from_base, to_base)


def is_nan(expr: Expression) -> Expression:
    """Test for NaN."""
    return call("is_nan", expr)


def not_nan(expr: Expression) -> Expression:
    """Test for any number but NaN."""
    return call("not_nan", expr)


def is_inf(expr: Expression) -> Expression:
    """Test for either infinity."""
    return call("is_inf", expr)


def fill_nan(expr: Expression, fill_value: Expression) -> Expression:
    """Replace NaN."""
    return call("fill_nan", expr, fill_value)


class _Methods:
    abs = abs
    negate = negate
    sign = sign
    ceil = ceil
    floor = floor
    round = round
    clip = clip
    between = between
    sqrt = sqrt
    cbrt = cbrt
    exp = exp
    expm1 = expm1
    ln = ln
    log = log
    log2 = log2
    log10 = log10
    log1p = log1p
    sin = sin
    cos = cos
    tan = tan
    csc = csc
    sec = sec
    cot = cot
    sinh = sinh
    cosh = cosh
    tanh = tanh
    arcsin = arcsin
    arccos = arccos
    arctan = arctan
    arcsinh = arcsinh
    arccosh = arccosh
    arctanh = arctanh
    degrees = degrees
    radians = radians
    is_nan = is_nan
    not_nan = not_nan
    is_inf = is_inf
    fill_nan = fill_nan

    def pow(self: Any, exp: Expression) -> Expression:
        """Raise the number to a power."""
        return power(self, exp)

    def power(self: Any, exp: Expression) -> Expression:
        """Raise the number to a power."""
        return power(self, exp)

    def arctan2(self: Any, other: Expression) -> Expression:
        """Return the angle of the point (other, self)."""
        return arctan2(self, other)
