"""One column of values in Python's memory, as batch functions take and give them."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Literal

from tailrace import _infer, _plain, _values
from tailrace._lazy import pa
from tailrace.datatype import DataType

if TYPE_CHECKING:
    from tailrace.dataframe import DataFrame
    from tailrace.expression import Expression


def _like_expression(method: str) -> Callable[..., Series]:
    """Return the Series method that has the engine compute the Expression method of that name."""

    def compute(self: Series, *args: Any, **options: Any) -> Series:
        return self._compute(lambda x, *a, **k: getattr(x, method)(*a, **k), *args, **options)

    compute.__doc__ = f"Apply `Expression.{method}`."
    return compute


class Series:
    """A named column of values.

    It also has the methods of `Expression`, alone and under `str`, `dt`, `float`, `list`, `map` and
    `partitioning`. Each call of those is a query, with Series as its arguments.
    """

    def __init__(self, array: pa.Array | pa.ChunkedArray, name: builtins.str, dtype: DataType):
        self._array = array
        self._name = name
        self._dtype = dtype

    @staticmethod
    def from_arrow(
        array: pa.Array | pa.ChunkedArray,
        name: builtins.str = "arrow_series",
        dtype: DataType | None = None,
    ) -> Series:
        """Make a Series of an Arrow array, without a copy unless it must be cast to dtype."""
        from tailrace import _arrow_types

        if not isinstance(array, pa.Array | pa.ChunkedArray):
            raise TypeError(f"expected an Arrow array, but got {type(array).__name__}")
        try:
            series = Series(array, name, _arrow_types.from_field(pa.field("", array.type)))
        except TypeError:
            series = Series.from_pylist(
                array.to_pylist(), name, DataType.from_arrow_type(array.type)
            )
        if pa.types.is_date64(array.type):
            series._array = array.cast(series._dtype._arrow)
        return series if dtype is None or dtype == series._dtype else series.cast(dtype)

    @staticmethod
    def from_pylist(
        data: builtins.list[Any],
        name: builtins.str = "list_series",
        dtype: DataType | None = None,
        pyobj: Literal["allow", "disallow", "force"] = "allow",
    ) -> Series:
        """Make a Series of Python values.

        Values that no other type holds are kept as Python objects, which pyobj can forbid or force.
        """
        if not isinstance(data, builtins.list):
            raise TypeError(f"expected a list, but got {type(data).__name__}")
        if pyobj not in ("allow", "disallow", "force"):
            raise ValueError(f"pyobj must be 'allow', 'disallow' or 'force', not {pyobj!r}")
        dtype = DataType.python if pyobj == "force" else dtype or _infer.of_values(data)
        if pyobj == "disallow" and dtype.is_python():
            raise TypeError("only the type Python holds these values, and pyobj is 'disallow'")
        return Series(_values.column(data, dtype), name, dtype)

    @classmethod
    def from_numpy(
        cls, data: Any, name: builtins.str = "numpy_series", dtype: DataType | None = None
    ) -> Series:
        """Make a Series of a NumPy array. With more than one dimension, each row is a tensor."""
        if (numbers := _plain.of_numpy(data)) is not None:
            return cls.from_arrow(numbers, name, dtype)
        if data.ndim == 1 and data.dtype.kind in "biufmMSU":
            return cls.from_arrow(pa.array(data), name, dtype)
        return cls.from_pylist(builtins.list(data), name, dtype)

    @classmethod
    def from_pandas(
        cls, data: Any, name: builtins.str = "pd_series", dtype: DataType | None = None
    ) -> Series:
        """Make a Series of one of pandas, in which NaN stands for NULL."""
        try:
            return cls.from_arrow(pa.Array.from_pandas(data), name, dtype)
        except (pa.ArrowInvalid, pa.ArrowTypeError):
            values = data.astype(object).where(data.notna(), None)
            return cls.from_pylist(values.tolist(), name, dtype)

    @staticmethod
    def concat(series: builtins.list[Series]) -> Series:
        """Join Series of one type end to end."""
        if len({each._dtype for each in series}) != 1:
            raise ValueError("concat takes one or more Series, all of the same type")
        first = series[0]
        pieces = [each.to_arrow().cast(first[:0].to_arrow().type) for each in series]
        return first._with(pa.concat_arrays(pieces))

    def _with(self, array: pa.Array | pa.ChunkedArray) -> Series:
        return Series(array, self._name, self._dtype)

    def name(self) -> builtins.str:
        """Return the name."""
        return self._name

    def rename(self, name: builtins.str) -> Series:
        """Return the same values under another name."""
        return Series(self._array, name, self._dtype)

    def datatype(self) -> DataType:
        """Return the type."""
        return self._dtype

    def size_bytes(self) -> int:
        """Return how much memory the values take."""
        return int(self._array.nbytes)

    def to_arrow(self) -> pa.Array:
        """Return the values as an Arrow array."""
        array = _values.whole(self._array)
        if isinstance(array, pa.ExtensionArray) or "union<" in str(array.type):
            return array  # The user's own class of extension stays, and Arrow casts no unions.
        return _values.as_type(array, self._dtype._arrow)

    def to_pylist(self, maps_as_pydicts: _values.MapsAsDicts = None) -> builtins.list[Any]:
        """Return the values as a list. A map is a list of pairs, unless a dict is asked for."""
        return _values.to_pylist(self._array, self._dtype, maps_as_pydicts)

    def __arrow_c_schema__(self) -> Any:
        return pa.field(self._name, self[:0].to_arrow().type).__arrow_c_schema__()

    def __arrow_c_array__(self, requested_schema: Any = None) -> Any:
        return self.to_arrow().__arrow_c_array__(requested_schema)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy as np

        if self._dtype._children() or self._dtype.is_python():
            return np.array(self.to_pylist(), dtype)
        return np.array(self.to_arrow().to_numpy(zero_copy_only=False), dtype, copy=copy)

    def __len__(self) -> int:
        return len(self._array)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.to_pylist())

    def __bool__(self) -> bool:
        raise ValueError("a Series is neither true nor false: use & and | in place of and and or")

    def __getitem__(self, index: int | builtins.slice) -> Any:
        rows = range(len(self))[index]
        if isinstance(rows, int):
            return self.slice(rows, rows + 1).to_pylist()[0]
        if rows.step != 1:
            raise IndexError("a Series cannot be sliced with a step")
        return self.slice(rows.start, max(rows.start, rows.stop))

    def __repr__(self) -> builtins.str:
        shown = 10
        values = [*map(repr, self[:shown]), *["..."] * (len(self) > shown)]
        return f"Series({self._name!r}, {self._dtype}, {len(self)} rows: [{', '.join(values)}])"

    def slice(self, start: int, end: int) -> Series:
        """Return the values from start up to end."""
        if not 0 <= start <= end:
            raise ValueError(f"cannot slice from {start} to {end}")
        return self._with(self._array[start:end])

    def filter(self, mask: Series) -> Series:
        """Keep the values where the mask is true."""
        return self._with(self._array.filter(mask._array))

    def take(self, idx: Series) -> Series:
        """Return the values at the given positions."""
        return self._with(self._array.take(idx._array))

    def _column_of(self, df: DataFrame) -> Series:
        (field,) = df.schema()
        return Series(df.to_arrow().column(0), self._name, field.dtype)

    def _compute(self, build: Callable[..., Expression], *args: Any, **options: Any) -> Series:
        """Select an expression of Series. One of a single value goes with every row of the rest."""
        import tailrace

        given = [each for each in (self, *args, *options.values()) if isinstance(each, Series)]
        rows = next((len(each) for each in given if len(each) != 1), 1)
        columns: dict[builtins.str, Series] = {}

        def operand(value: Any) -> Any:
            if not isinstance(value, Series):
                return value
            repeated = len(value) == 1 != rows
            column = value._with(value._array.take(pa.repeat(0, rows))) if repeated else value
            columns[name := f"_{len(columns)}"] = column
            return tailrace.col(name)

        operands = [operand(value) for value in (self, *args)]
        expression = build(*operands, **{key: operand(value) for key, value in options.items()})
        return self._column_of(tailrace.from_pydict(dict(columns)).select(expression))

    def argsort(self, descending: bool = False, nulls_first: bool | None = None) -> Series:
        """Return the positions of the values in sorted order."""
        import tailrace

        places = pa.array(range(len(self)), pa.uint64())
        df = tailrace.from_pydict({"value": self, "place": places})
        return self._column_of(df.sort("value", descending, nulls_first).select("place"))

    def sort(self, descending: bool = False, nulls_first: bool | None = None) -> Series:
        """Return the values in order. NULL is the largest, unless nulls_first says otherwise."""
        return self.take(self.argsort(descending, nulls_first))

    def if_else(self, if_true: Series, if_false: Series) -> Series:
        """Choose by this Series of booleans, which gives NULL where it is NULL."""
        from tailrace.functions import when

        chosen = self._compute(lambda x, a, b: when(x, a).when(~x, b), if_true, if_false)
        return chosen.rename(if_true._name)

    def __getattr__(self, name: builtins.str) -> Any:
        if name in _NAMESPACES:
            return _Namespace(self, _NAMESPACES[name])
        return _Namespace(self, {}).__getattr__(name)

    cast = _like_expression("cast")
    __abs__ = _like_expression("__abs__")
    __invert__ = _like_expression("__invert__")
    __add__ = _like_expression("__add__")
    __sub__ = _like_expression("__sub__")
    __mul__ = _like_expression("__mul__")
    __truediv__ = _like_expression("__truediv__")
    __floordiv__ = _like_expression("__floordiv__")
    __mod__ = _like_expression("__mod__")
    __eq__ = _like_expression("__eq__")  # type: ignore[assignment]
    __ne__ = _like_expression("__ne__")  # type: ignore[assignment]
    __lt__ = _like_expression("__lt__")
    __le__ = _like_expression("__le__")
    __gt__ = _like_expression("__gt__")
    __ge__ = _like_expression("__ge__")
    __lshift__ = _like_expression("__lshift__")
    __rshift__ = _like_expression("__rshift__")
    __and__ = _like_expression("__and__")
    __or__ = _like_expression("__or__")
    __xor__ = _like_expression("__xor__")


def _prefixed(prefix: str, names: str) -> dict[str, str]:
    return {name: prefix + name for name in names.split()}


# For each group of methods, those whose names in Expression are other than their own.
_NAMESPACES = {
    "float": {},
    "str": {"match": "regexp", "concat": "__add__", **_prefixed("regexp_", "extract extract_all")},
    "dt": {"truncate": "date_trunc"},
    "list": _prefixed("list_", "sort flatten contains"),
    "image": {
        "decode": "decode_image",
        "encode": "encode_image",
        "to_mode": "convert_image",
        "to_tensor": "image_to_tensor",
    },
    "map": {"get": "map_get"},
    "partitioning": _prefixed(
        "partition_", "days hours months years iceberg_bucket iceberg_truncate"
    ),
}


class _Namespace:
    def __init__(self, series: Series, renamed: dict[str, str]) -> None:
        self._series = series
        self._renamed = renamed

    def __getattr__(self, name: str) -> Any:
        from tailrace.expression import Expression

        method = self._renamed.get(name, name)
        if name.startswith("_") or not hasattr(Expression, method):
            raise AttributeError(f"a Series has no attribute {name!r}")
        return _like_expression(method).__get__(self._series)
