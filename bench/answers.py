"""Decides whether a result is the right answer."""

import csv
import itertools
import math
import re
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal, InvalidOperation
from enum import Enum, auto
from pathlib import Path

# The order of a parallel sum moves the last digits of a float.
FLOAT_TOLERANCE = 1e-9

Table = list[list[str]]
"""Rows of CSV fields, without the header. NULL is the empty field."""


class Kind(Enum):
    """How a column's values are compared."""

    TEXT = auto()  # Character by character.
    EXACT = auto()  # As numbers, so that 1.50 is 1.5, with no tolerance.
    FLOAT = auto()
    TIMESTAMP = auto()  # In any spelling of ISO 8601.


@dataclass(frozen=True)
class Answer:
    rows: Table
    kinds: list[Kind]
    order: list[int]  # Rows that tie on these columns may come in any order.

    def difference(self, result: Table) -> str | None:
        """Say where a result departs from this answer, or return None if it does not."""
        if len(result) != len(self.rows):
            return f"{len(result)} rows, expected {len(self.rows)}"
        start = 0
        for _, group in itertools.groupby(self.rows, lambda row: [row[i] for i in self.order]):
            # Sorting is only for speed: it puts each row's match at or near the front.
            tied = sorted(group)
            unmatched = sorted(result[start : start + len(tied)])
            for expected in tied:
                match = next((row for row in unmatched if self.same_row(row, expected)), None)
                if match is None:
                    return f"near row {start + 1}: got {unmatched[0]}, expected {expected}"
                unmatched.remove(match)
            start += len(tied)
        return None

    def same_row(self, row: list[str], expected: list[str]) -> bool:
        return len(row) == len(expected) and all(map(same_value, self.kinds, row, expected))


def same_value(kind: Kind, value: str, expected: str) -> bool:
    if value == expected or kind is Kind.TEXT:
        return value == expected
    try:
        if kind is Kind.EXACT:
            return Decimal(value) == Decimal(expected)
        if kind is Kind.TIMESTAMP:
            return datetime.fromisoformat(value) == datetime.fromisoformat(expected)
        return math.isclose(float(value), float(expected), rel_tol=FLOAT_TOLERANCE)
    except (InvalidOperation, ValueError):
        return False


def order_columns(sql: str, names: list[str]) -> list[int]:
    """Return the result columns that a query's last ORDER BY names.

    If it orders by anything else, ties cannot be seen in the result, so return every column.
    """
    _, *clauses = re.split(r"\border\s+by\b", sql.lower())
    if not clauses:
        return []
    terms = re.split(r"\b(?:limit|offset)\b", clauses[-1])[0].split(",")
    keys = [re.sub(r"\b(asc|desc|nulls\s+(first|last))\b", "", term).strip() for term in terms]
    if set(keys) <= set(names):
        return [names.index(key) for key in keys]
    return list(range(len(names)))


def read_csv(path: Path) -> Table:
    with path.open(newline="", encoding="utf-8") as file:
        # A row that is one NULL is an empty line, which the reader gives as no fields.
        return [row or [""] for row in csv.reader(file)][1:]
