"""Aggregates of whole DataFrames and of groups."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tailrace._wildcards import Columns, listed
from tailrace.expression import Expression

if TYPE_CHECKING:
    from tailrace.dataframe import DataFrame


class Aggregates:
    """The aggregates that a DataFrame and its groups share.

    Each shortcut takes names or expressions, or else every column that is not a key.
    """

    def _grouping(self) -> tuple[DataFrame, list[Expression]]:
        """Return the rows and the keys."""
        raise NotImplementedError

    def agg(self, *to_agg: Expression | Iterable[Expression]) -> DataFrame:
        """Compute aggregates, such as `col("x").sum()`: a row for each group, after its keys."""
        df, keys = self._grouping()
        items = df._items(*to_agg)
        return df._then("aggregate", keys=[key._item() for key in keys], items=items)

    def _each(self, function: str, columns: tuple[Columns, ...], **options: Any) -> DataFrame:
        df, keys = self._grouping()
        if not columns:
            warnings.warn("no columns were named, so all are aggregated", stacklevel=3)
            taken = {key.name() for key in keys}
            columns = tuple(name for name in df.column_names if name not in taken)
        return self.agg([getattr(column, function)(**options) for column in listed(*columns)])

    def _count_rows(self) -> DataFrame:
        df, keys = self._grouping()
        return df._then("aggregate", keys=[key._item() for key in keys], count="count")

    def sum(self, *cols: Columns) -> DataFrame:
        """Add up each column."""
        return self._each("sum", cols)

    def product(self, *cols: Columns) -> DataFrame:
        """Multiply the values of each column."""
        return self._each("product", cols)

    def mean(self, *cols: Columns) -> DataFrame:
        """Average each column."""
        return self._each("mean", cols)

    def stddev(self, *cols: Columns, ddof: int = 1) -> DataFrame:
        """Give each column's standard deviation: of a sample, or with ddof=0 of a population."""
        return self._each("stddev", cols, ddof=ddof)

    def var(self, *cols: Columns, ddof: int = 1) -> DataFrame:
        """Give each column's variance: of a sample, or with ddof=0 of a population."""
        return self._each("var", cols, ddof=ddof)

    def skew(self, *cols: Columns) -> DataFrame:
        """Give each column's skewness."""
        return self._each("skew", cols)

    def min(self, *cols: Columns) -> DataFrame:
        """Give the least value of each column."""
        return self._each("min", cols)

    def max(self, *cols: Columns) -> DataFrame:
        """Give the greatest value of each column."""
        return self._each("max", cols)

    def any_value(self, *cols: Columns) -> DataFrame:
        """Give one of the values of each column."""
        return self._each("any_value", cols)

    def count_distinct(self, *cols: Columns) -> DataFrame:
        """Count the different values of each column, other than NULL."""
        return self._each("count_distinct", cols)


class GroupedDataFrame(Aggregates):
    """The groups of a DataFrame's rows that have equal keys. They are in no order."""

    def __init__(self, df: DataFrame, group_by: list[Expression]) -> None:
        self.df, self.group_by = df, group_by
        self.agg()  # A wrong key fails here.

    def _grouping(self) -> tuple[DataFrame, list[Expression]]:
        return self.df, self.group_by

    def agg(self, *to_agg: Expression | Iterable[Expression]) -> DataFrame:
        """Compute aggregates for each group. One call of a batch function is `map_groups`."""
        from tailrace.udf import _groups

        columns = listed(*to_agg)
        if len(columns) == 1 and _groups.takes_batches(columns[0]):
            return self.map_groups(columns[0])
        return super().agg(columns)

    def __getitem__(self, item: Any) -> Any:
        return self.df[item]

    def count(self, *cols: Columns) -> DataFrame:
        """Count the values of each column, other than NULL; or with "*", the rows."""
        if len(cols) == 1 and isinstance(cols[0], str) and cols[0] == "*":
            return self._count_rows()
        return self._each("count", cols)

    def list_agg(self, *cols: Columns) -> DataFrame:
        """Gather the values of each column into a list."""
        return self._each("list_agg", cols)

    def list_agg_distinct(self, *cols: Columns) -> DataFrame:
        """Gather the different values of each column, other than NULL, into a list."""
        return self._each("list_agg_distinct", cols)

    def string_agg(self, *cols: Columns, delimiter: str | None = None) -> DataFrame:
        """Join the texts, or the lists, of each column."""
        return self._each("string_agg", cols, delimiter=delimiter)

    def map_groups(self, udf: Expression) -> DataFrame:
        """Call a batch function once on each group, and give its values beside the keys."""
        from tailrace.udf import _groups

        return _groups.map_groups(self.df, self.group_by, udf)
