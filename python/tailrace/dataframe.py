"""DataFrames: plans for tables."""

from __future__ import annotations

import functools
import operator
import random
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Concatenate, Literal, ParamSpec, TypeVar, overload

from tailrace import _compatibility
from tailrace._checks import at_least, one_of
from tailrace._display import Display
from tailrace._node import Node
from tailrace._results import Results
from tailrace._wildcards import Column, Columns, Expansion
from tailrace._writers import Writers
from tailrace.checkpoint import KeyFilteringSettings
from tailrace.datatype import DataType
from tailrace.expression import Expression, col
from tailrace.grouped import Aggregates, GroupedDataFrame
from tailrace.schema import Schema

if TYPE_CHECKING:
    from tailrace.frame import Frame
    from tailrace.io._config import IOConfig, Path
    from tailrace.matrix import Matrix

P = ParamSpec("P")
T = TypeVar("T")

_PIVOT_AGGREGATES = {"list": "list_agg", "set": "list_agg_distinct", "concat": "string_agg"} | {
    name: name
    for name in (
        "sum",
        "count",
        "min",
        "max",
        "mean",
        "any_value",
        "skew",
        "product",
        "count_distinct",
    )
}
_MOST_PIVOT_COLUMNS = 10_000


class DataFrame(Results, Aggregates, Writers, Display):
    """A plan for a table. Each step is checked as it is added, and runs when rows are asked for."""

    def __init__(self, node: Node) -> None:
        if not isinstance(node, Node):
            raise ValueError("make a DataFrame with from_pydict, from_pylist or a reader")
        self._node = node
        self._schema = node.checked() if node.schema is None else node.schema

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise _compatibility.missing("DataFrame", name)

    def _then(self, op: str, /, **fields: Any) -> DataFrame:
        node = Node(op, input=self._node, **fields)
        if op in ("with_columns", "filter"):
            node.checked_narrowly()
        return DataFrame(node)

    def _expanded(self, *columns: Columns) -> list[Expression]:
        return Expansion(self._node, self._schema).of(*columns)

    def _one(self, column: Column) -> Expression:
        return Expansion(self._node, self._schema).one(column)

    def _items(self, *columns: Columns) -> list[dict[str, Any]]:
        return [column._item() for column in self._expanded(*columns)]

    def _grouping(self) -> tuple[DataFrame, list[Expression]]:
        return self, []

    def schema(self) -> Schema:
        """Return the names and types of the columns."""
        return self._schema

    @property
    def column_names(self) -> list[str]:
        """The names of the columns."""
        return self._schema.column_names()

    @property
    def columns(self) -> list[Expression]:
        """An expression for each column."""
        return [col(name) for name in self.column_names]

    def __contains__(self, col_name: str) -> bool:
        return col_name in self.column_names

    @overload
    def __getitem__(self, item: int | str) -> Expression: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, item: slice | Iterable[str | int]) -> DataFrame: ...
    def __getitem__(self, item: int | str | slice | Iterable[str | int]) -> Expression | DataFrame:
        """Refer to a column by its name or place, or select several."""
        match item:
            case str():
                return col(item if item == "*" else self._schema._known(item))
            case int() if -len(self._schema) <= item < len(self._schema):
                return col(self.column_names[item])
            case slice():
                return self.select(*self.column_names[item])
            case Iterable() if not isinstance(item, Expression):
                return self.select(*(self[each] for each in item))
        raise ValueError(f"{item!r} is not the name or place of one of {len(self._schema)} columns")

    def pipe(
        self, function: Callable[Concatenate[DataFrame, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Return function(self, *args, **kwargs)."""
        return function(self, *args, **kwargs)

    def transform(self, func: Callable[..., DataFrame], *args: Any, **kwargs: Any) -> DataFrame:
        """Return func(self, *args, **kwargs), which must be a DataFrame."""
        return _frame(func(self, *args, **kwargs))

    def to_frame(self) -> Frame:
        """Number the rows, as a `Frame`."""
        from tailrace.frame import Frame

        return Frame._of(self)

    def to_matrix(self, *, block_size: int = 1000) -> Matrix:
        """Return the columns of numbers as a `Matrix`, in square blocks."""
        from tailrace.matrix import Matrix

        return Matrix._of(self, block_size)

    # Columns.

    def select(self, *columns: Column, **projections: Expression) -> DataFrame:
        """Keep or compute the given columns. "*" stands for all, and a keyword names its column."""
        expansion = Expansion(self._node, self._schema, hoist=True)
        items = [each._item() for each in expansion.of(*columns, _aliased(projections))]
        return DataFrame(Node("select", input=expansion.source, items=items))

    def with_column(self, column_name: str, expr: Expression) -> DataFrame:
        """Add a column at the end, or replace the one of that name."""
        return self.with_columns({column_name: expr})

    def with_columns(self, columns: dict[str, Expression]) -> DataFrame:
        """Add or replace columns. Each is computed from the columns that were there before."""
        return self._then("with_columns", items=self._items(_aliased(columns)))

    def exclude(self, *names: str) -> DataFrame:
        """Drop the columns of these names, where there are any."""
        for name in names:
            if not isinstance(name, str):
                raise TypeError(f"exclude takes the names of columns, not {name!r}")
        return self._renamed({name: name for name in self.column_names if name not in names})

    def with_column_renamed(self, existing: str, new: str) -> DataFrame:
        """Rename a column, if it is there."""
        return self.with_columns_renamed({existing: new})

    def with_columns_renamed(self, cols_map: dict[str, str]) -> DataFrame:
        """Rename, all at once, those of the columns that are there."""
        return self._renamed({name: cols_map.get(name, name) for name in self.column_names})

    def _renamed(self, names: dict[str, str]) -> DataFrame:
        return self._then(
            "select", items=[col(old).alias(new)._item() for old, new in names.items()]
        )

    # Rows.

    def where(self, predicate: Expression | str) -> DataFrame:
        """Keep the rows for which an expression, or SQL text, is true."""
        from tailrace.sql import sql_expr

        condition = sql_expr(predicate) if isinstance(predicate, str) else predicate
        return self._then("filter", predicate=self._one(condition)._node)

    def filter(self, predicate: Expression | str) -> DataFrame:
        """Keep the rows for which an expression, or SQL text, is true."""
        return self.where(predicate)

    def drop_null(self, *cols: Column) -> DataFrame:
        """Drop the rows with NULL in any of these columns, or by default in any at all."""
        return self._then("drop", items=self._items(cols or "*"))

    def drop_nan(self, *cols: Column) -> DataFrame:
        """Drop the rows with NaN in any of these columns, or by default in any at all."""
        return self._then("drop", items=self._items(cols or "*"), nan=True)

    def distinct(self, *on: Column) -> DataFrame:
        """Keep one of each set of equal rows, or the first of those that are equal in on."""
        return self._then("distinct", on=self._items(on))

    def unique(self, *by: Column) -> DataFrame:
        """Do as `distinct` does."""
        return self.distinct(*by)

    def drop_duplicates(self, *subset: Column) -> DataFrame:
        """Do as `distinct` does."""
        return self.distinct(*subset)

    def sort(
        self,
        by: Column | list[Column],
        desc: bool | list[bool] = False,
        nulls_first: bool | list[bool] | None = None,
    ) -> DataFrame:
        """Order the rows, keeping the order of those that tie. NULL is the largest by default."""
        keys = self._expanded(by)
        flags = [desc, desc if nulls_first is None else nulls_first]
        lists = [flag if isinstance(flag, list) else [flag] * len(keys) for flag in flags]
        if not keys or any(len(each) != len(keys) for each in lists):
            raise ValueError(
                "sort needs columns, and in a list of desc or nulls_first one for each"
            )
        terms = [
            {"expr": key._node, "descending": down, "nullsFirst": first}
            for key, down, first in zip(keys, *lists, strict=True)
        ]
        return self._then("sort", keys=terms)

    def limit(self, num: int) -> DataFrame:
        """Keep the first num rows."""
        return self._then("limit", count=at_least(0, "the limit", num))

    def offset(self, num: int) -> DataFrame:
        """Skip the first num rows."""
        return self._then("limit", offset=at_least(0, "the offset", num))

    def sample(
        self,
        fraction: float | None = None,
        size: int | None = None,
        with_replacement: bool = False,
        seed: int | None = None,
    ) -> DataFrame:
        """Choose size rows at random, or a fraction of them. A seed makes the choice repeatable.

        Without replacement, a fraction is exact for the first 131,072 rows, rounded up. For each
        later row it is the chance of being kept, so a large table streams.
        """
        if (fraction is None) == (size is None):
            raise ValueError("give sample either a fraction or a size")
        if fraction is not None and not 0 <= fraction <= 1:
            raise ValueError(f"fraction must be from 0 to 1, not {fraction}")
        size = None if size is None else at_least(0, "size", size)
        return self._then(
            "sample", fraction=fraction, size=size, replace=with_replacement, seed=_seed(seed)
        )

    def shuffle(self, seed: int | None = None) -> DataFrame:
        """Put the rows in a random order. A seed makes it repeatable."""
        return self._then("shuffle", seed=_seed(seed))

    def count_rows(self) -> int:
        """Count the rows, running as little of the plan as that takes."""
        if self._cached_rows is not None:
            return self._cached_rows
        return int(self.count().to_arrow()[0][0].as_py())

    # Partitions.

    def repartition(self, num: int | None, *partition_by: Column) -> DataFrame:
        """Regroup the rows into num partitions, in no order. Rows with equal keys stay together."""
        count = 0 if num is None else at_least(1, "the number of partitions", num)
        return self._then("repartition", count=count, keys=self._items(partition_by))

    def into_partitions(self, num: int) -> DataFrame:
        """Have `iter_partitions` give num even parts, in order. The engine sizes its own work."""
        df = DataFrame(self._node)
        df._partitions = at_least(1, "the number of partitions", num)
        return df

    def into_batches(self, batch_size: int) -> DataFrame:
        """Hand the next step, or an iterator, no more than batch_size rows at a time."""
        df = self._then("batches", rows=at_least(1, "batch_size", batch_size))
        df._batch_rows = batch_size
        return df

    def num_partitions(self) -> int | None:
        """Return None: in one process, a plan has no fixed partitions."""
        return None

    # Groups.

    def groupby(self, *group_by: Columns) -> GroupedDataFrame:
        """Group the rows that have equal keys, for an aggregate to follow."""
        return GroupedDataFrame(self, self._expanded(*group_by))

    def count(self, *cols: Column | int) -> DataFrame:
        """Count the rows, or the values other than NULL of each given column."""
        columns = [each for each in cols if not isinstance(each, int)]
        stars = sum(isinstance(each, str) and each == "*" for each in columns)
        if stars == len(columns):
            return self._count_rows()
        if stars:
            raise ValueError('count takes either "*" or columns')
        return self._each("count", tuple(columns))

    def agg_list(self, *cols: Column) -> DataFrame:
        """Gather the values of each column into a list."""
        return self._each("list_agg", cols)

    def agg_set(self, *cols: Column) -> DataFrame:
        """Gather the different values of each column, other than NULL, into a list."""
        return self._each("list_agg_distinct", cols)

    def agg_concat(self, *cols: Column, delimiter: str | None = None) -> DataFrame:
        """Join the texts, or the lists, of each column."""
        return self._each("string_agg", cols, delimiter=delimiter)

    def describe(self) -> DataFrame:
        """Give the name and type of each column, without running the plan."""
        return self._then("describe", types=[str(field.dtype) for field in self._schema])

    def summarize(self) -> DataFrame:
        """Give each column's type, least and greatest value, and counts, in one pass."""
        return self._then("summarize", types=[str(field.dtype) for field in self._schema])

    # Shapes.

    def explode(
        self,
        *columns: Column,
        index_column: Column | None = None,
        ignore_empty_and_null: bool = False,
    ) -> DataFrame:
        """Give a row for each element of lists, which must be equally long in a row.

        An empty or NULL list gives one NULL, unless ignored. index_column gets the positions.
        """
        index = index_column.name() if isinstance(index_column, Expression) else index_column
        lists = self._items(columns)
        return self._then("explode", lists=lists, index=index, dropEmpty=ignore_empty_and_null)

    def unpivot(
        self,
        ids: Columns,
        values: Columns = [],  # noqa: B006
        variable_name: str = "variable",
        value_name: str = "value",
    ) -> DataFrame:
        """Give each row's ids beside each of values, by default the other columns, and its name."""
        kept = self._items(ids)
        names = {item["name"] for item in kept}
        rest = self._items(values) or self._items(n for n in self.column_names if n not in names)
        return self._then(
            "unpivot", ids=kept, values=rest, variable=variable_name, value=value_name
        )

    def melt(
        self,
        ids: Columns,
        values: Columns = [],  # noqa: B006
        variable_name: str = "variable",
        value_name: str = "value",
    ) -> DataFrame:
        """Do as `unpivot` does."""
        return self.unpivot(ids, values, variable_name, value_name)

    def pivot(
        self,
        group_by: Columns,
        pivot_col: Column,
        value_col: Column,
        agg_fn: str,
        names: list[str] | None = None,
    ) -> DataFrame:
        """Give a row for each group, with an aggregate of value_col for each value of pivot_col.

        names lists those values as text. Without it the plan runs now to find them, in order.
        """
        function = _PIVOT_AGGREGATES[one_of("agg_fn", agg_fn, *_PIVOT_AGGREGATES)]
        key, aggregate = self._one(pivot_col), getattr(self._one(value_col), function)()
        text = key.cast(DataType.string())
        if names is None:
            found = self.select(value=key, text=text).distinct().sort("value")
            rows = found.limit(_MOST_PIVOT_COLUMNS + 1).iter_rows()
            cells = [{"name": str(row["value"]), "text": row["text"]} for row in rows]
        else:
            cells = [{"name": name, "text": name} for name in names]
        if len(cells) > _MOST_PIVOT_COLUMNS:
            raise ValueError(
                f"a pivot makes at most {_MOST_PIVOT_COLUMNS} columns: list fewer names"
            )
        keys = self._items(group_by)
        return self._then("pivot", keys=keys, text=text._node, value=aggregate._node, cells=cells)

    # Two tables.

    def join(
        self,
        other: DataFrame,
        on: list[Column] | Column | None = None,
        left_on: list[Column] | Column | None = None,
        right_on: list[Column] | Column | None = None,
        how: Literal["inner", "left", "right", "outer", "anti", "semi", "cross"] = "inner",
        strategy: Literal["hash", "sort_merge", "broadcast"] | None = None,
        prefix: str | None = None,
        suffix: str | None = None,
    ) -> DataFrame:
        """Pair the rows that have equal keys, in no order.

        Keys that are columns of one name come out once, and first. Any other column of other whose
        name is taken gets the prefix and suffix, by default "right.". strategy has no effect.
        """
        one_of("how", how, "inner", "left", "right", "outer", "anti", "semi", "cross")
        one_of("strategy", strategy, None, "hash", "sort_merge", "broadcast")
        keys = self._pairs(other, "on", on, left_on, right_on)
        if (how == "cross") == bool(keys):
            raise ValueError(
                "a cross join takes no keys; any other needs on, or left_on and right_on"
            )
        names = _affixes(prefix, suffix)
        return self._then("join", right=other._node, how=how, keys=keys, **names)

    def skip_existing(
        self,
        existing_path: Path | list[Path],
        key_column: str | list[str],
        file_format: str,
        io_config: IOConfig | None = None,
        num_workers: int = 4,
        cpus_per_worker: float = 0.5,
        keys_load_batch_size: int = 100000,
        max_concurrency_per_worker: int = 1,
        filter_batch_size: int = 10000,
        **reader_args: Any,
    ) -> DataFrame:
        """Keep, in no order, the rows whose keys some parquet, csv or json files do not have.

        A path that has no data is logged and passed over. reader_args go to the format's reader.
        The arguments that size Daft's actors have no effect.
        """
        from tailrace import _resuming

        KeyFilteringSettings(
            num_workers,
            cpus_per_worker,
            keys_load_batch_size,
            max_concurrency_per_worker,
            filter_batch_size,
        )
        paths = existing_path if isinstance(existing_path, list) else [existing_path]
        keys = key_column if isinstance(key_column, list) else [key_column]
        options = {"io_config": io_config, **reader_args}
        return _resuming.skip_existing(self, list(map(str, paths)), keys, file_format, options)

    def join_asof(
        self,
        other: DataFrame,
        *,
        on: Column | None = None,
        left_on: Column | None = None,
        right_on: Column | None = None,
        by: list[Column] | Column | None = None,
        left_by: list[Column] | Column | None = None,
        right_by: list[Column] | Column | None = None,
        strategy: Literal["backward", "forward", "nearest"] = "backward",
        prefix: str | None = None,
        suffix: str | None = None,
        _assume_sorted_and_aligned: bool = False,
    ) -> DataFrame:
        """Give each row the closest row of other in on, among those that equal it in by, or NULLs.

        Of two that are equally near, the later wins, and of equal ones the first. Neither table
        need be sorted.
        """
        one_of("strategy", strategy, "backward", "forward", "nearest")
        nearest = self._pairs(other, "on", on, left_on, right_on)
        if len(nearest) != 1:
            raise ValueError("join_asof needs one column as on, or as left_on and right_on")
        keys, names = self._pairs(other, "by", by, left_by, right_by), _affixes(prefix, suffix)
        return self._then(
            "join_asof", right=other._node, how=strategy, keys=keys, on=nearest[0], **names
        )

    def _pairs(
        self,
        other: DataFrame,
        word: str,
        both: Columns | None,
        left: Columns | None,
        right: Columns | None,
    ) -> list[Any]:
        if (left is None) != (right is None) or (both is not None and left is not None):
            raise ValueError(f"give either {word}, or both left_{word} and right_{word}")
        ours, theirs = (
            _frame(df)._items(*(each for each in (both, own) if each is not None))
            for df, own in ((self, left), (other, right))
        )
        if len(ours) != len(theirs):
            raise ValueError(f"left_{word} has {len(ours)}, and right_{word} {len(theirs)}")
        return list(zip(ours, theirs, strict=True))

    def concat(self, other: DataFrame) -> DataFrame:
        """Give these rows and then the other's, which must have the same schema."""
        if self._schema != _frame(other)._schema:
            raise ValueError(
                f"concat needs equal schemas; use union_all_by_name for these:\n"
                f"{self._schema}\n\n{other._schema}"
            )
        return self._then("concat", right=other._node)

    def _combine(self, kind: str, other: DataFrame, **options: bool) -> DataFrame:
        return self._then("set", right=_frame(other)._node, kind=kind, **options)

    def union(self, other: DataFrame) -> DataFrame:
        """Give the different rows of both. Columns match as in `union_all`."""
        return self._combine("union", other)

    def union_all(self, other: DataFrame) -> DataFrame:
        """Give all rows of both. Columns match by name if all can, or else by position."""
        return self._combine("union", other, all=True)

    def union_by_name(self, other: DataFrame) -> DataFrame:
        """Give the different rows of both, with NULL for the columns that one lacks."""
        return self._combine("union", other, byName=True)

    def union_all_by_name(self, other: DataFrame) -> DataFrame:
        """Give all rows of both, with NULL for the columns that one lacks."""
        return self._combine("union", other, all=True, byName=True)

    def intersect(self, other: DataFrame) -> DataFrame:
        """Give the different rows that both have."""
        return self._combine("intersect", other)

    def intersect_all(self, other: DataFrame) -> DataFrame:
        """Give each row as often as both have it."""
        return self._combine("intersect", other, all=True)

    def except_distinct(self, other: DataFrame) -> DataFrame:
        """Give the different rows that the other lacks."""
        return self._combine("except", other)

    def except_all(self, other: DataFrame) -> DataFrame:
        """Give each row as many more times as this has it than the other."""
        return self._combine("except", other, all=True)


def concat(dfs: Iterable[DataFrame]) -> DataFrame:
    """Give the rows of each DataFrame in turn. All must have the same schema."""
    frames = [_frame(df) for df in dfs]
    if not frames:
        raise ValueError("concat needs at least one DataFrame")
    return functools.reduce(DataFrame.concat, frames)


def _frame(value: object) -> DataFrame:
    if not isinstance(value, DataFrame):
        kind = type(value)
        raise TypeError(
            f"a DataFrame is needed here, not {kind.__module__}.{kind.__name__}:"
            " make one with from_pandas, from_arrow or from_pydict"
        )
    return value


def _aliased(columns: dict[str, Expression]) -> list[Expression]:
    for name, value in columns.items():
        if not isinstance(value, Expression):
            raise TypeError(f"column {name!r} needs an expression, not {value!r}: use col or lit")
    return [value.alias(name) for name, value in columns.items()]


def _seed(seed: int | None) -> int:
    """Return a seed that fits the engine. One drawn here holds for every run of the plan."""
    return random.SystemRandom().getrandbits(63) if seed is None else operator.index(seed) % 2**63


def _affixes(prefix: str | None, suffix: str | None) -> dict[str, str]:
    if prefix is None and suffix is None:
        prefix = "right."
    return {"prefix": prefix or "", "suffix": suffix or ""}
