"""Iceberg's partition transforms, and the times in version 7 UUIDs. They count from 1970 in UTC."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tailrace.functions._calls import call

if TYPE_CHECKING:
    from tailrace.expression import Expression


def partition_years(expr: Expression) -> Expression:
    """Count the years since 1970."""
    return call("partition_years", expr, named=f"{expr.name()}_years")


def partition_months(expr: Expression) -> Expression:
    """Count the months since 1970."""
    return call("partition_months", expr, named=f"{expr.name()}_months")


def partition_days(expr: Expression) -> Expression:
    """Give the date in UTC."""
    return call("partition_days", expr, named=f"{expr.name()}_days")


def partition_hours(expr: Expression) -> Expression:
    """Count the hours since 1970."""
    return call("partition_hours", expr, named=f"{expr.name()}_hours")


def partition_iceberg_bucket(expr: Expression, n: int) -> Expression:
    """Give which of n buckets a value hashes to."""
    return call("partition_iceberg_bucket", expr, n, named=f"{expr.name()}_bucket")


def partition_iceberg_truncate(expr: Expression, w: int) -> Expression:
    """Round a number down to a multiple of w, or cut text or bytes to that length."""
    return call("partition_iceberg_truncate", expr, named=f"{expr.name()}_trunc", width=w)


def extract_minute_uuid7(expr: Expression) -> Expression:
    """Count the minutes from 1970 to the time in a UUID."""
    return call("extract_minute_uuid7", expr)


def extract_hour_uuid7(expr: Expression) -> Expression:
    """Count the hours from 1970 to the time in a UUID."""
    return call("extract_hour_uuid7", expr)


def extract_day_uuid7(expr: Expression) -> Expression:
    """Count the days from 1970 to the time in a UUID."""
    return call("extract_day_uuid7", expr)


def extract_month_uuid7(expr: Expression) -> Expression:
    """Count the months from 1970 to the time in a UUID."""
    return call("extract_month_uuid7", expr)


class _Methods:
    partition_years = partition_years
    partition_months = partition_months
    partition_days = partition_days
    partition_hours = partition_hours
    partition_iceberg_bucket = partition_iceberg_bucket
    partition_iceberg_truncate = partition_iceberg_truncate
