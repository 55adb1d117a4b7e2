"""The types of columns."""

from __future__ import annotations

import builtins
import enum
import functools
import json
from collections.abc import Callable
from dataclasses import dataclass
from types import GenericAlias, UnionType
from typing import Any, ClassVar, Self

from tailrace import _engine, _plain, _wire
from tailrace._lazy import labels, pa
from tailrace._media import ImageMode, MediaType


@dataclass(frozen=True, repr=False)
class TimeUnit:
    """The resolution of a time, timestamp or duration."""

    _symbol: str

    @classmethod
    def s(cls) -> TimeUnit:
        """Seconds."""
        return cls("s")

    @classmethod
    def ms(cls) -> TimeUnit:
        """Milliseconds."""
        return cls("ms")

    @classmethod
    def us(cls) -> TimeUnit:
        """Microseconds."""
        return cls("us")

    @classmethod
    def ns(cls) -> TimeUnit:
        """Nanoseconds."""
        return cls("ns")

    @classmethod
    def from_str(cls, unit: str) -> TimeUnit:
        """Read a unit's symbol, such as "ms", or its name, such as "milliseconds"."""
        names = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
        for symbol, name in names.items():
            if unit.lower() in (symbol, name):
                return cls(symbol)
        raise ValueError(f"unknown time unit {unit!r}: use s, ms, us or ns")

    def __str__(self) -> str:
        return self._symbol

    def __repr__(self) -> str:
        return f"TimeUnit({self._symbol})"


class UnionMode(enum.Enum):
    """How Arrow lays out a union: each member has a place for every row, or only for its own."""

    Sparse = 1
    Dense = 2

    @staticmethod
    def from_mode_string(mode: str) -> UnionMode:
        """Read "sparse" or "dense"."""
        if mode.capitalize() not in UnionMode.__members__:
            raise ValueError(f"unknown mode {mode!r}: use 'sparse' or 'dense'")
        return UnionMode[mode.capitalize()]

    def __str__(self) -> str:
        return self.name


def _symbol(unit: TimeUnit | str) -> str:
    return str(TimeUnit.from_str(str(unit)))


def _positive(what: str, *numbers: int) -> None:
    for number in numbers:
        if not isinstance(number, int) or number <= 0:
            raise ValueError(f"{what} must be a positive integer, but is {number!r}")


def _test(*kinds: str) -> Callable[[DataType], bool]:
    def test(self: DataType) -> bool:
        return self._kind in kinds

    test.__doc__ = f"Tell whether the type is {' or '.join(kinds)}."
    return test


_INTEGERS = tuple(f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64))
_TENSORS = ("Tensor", "FixedShapeTensor", "SparseTensor", "FixedShapeSparseTensor")


class DataType:
    """The type of a column. Any column may hold NULL.

    A type with no parameters may be called or not: `DataType.int64()` is `DataType.int64`.
    """

    null: ClassVar[DataType]
    bool: ClassVar[DataType]
    int8: ClassVar[DataType]
    int16: ClassVar[DataType]
    int32: ClassVar[DataType]
    int64: ClassVar[DataType]
    uint8: ClassVar[DataType]
    uint16: ClassVar[DataType]
    uint32: ClassVar[DataType]
    uint64: ClassVar[DataType]
    float16: ClassVar[DataType]
    float32: ClassVar[DataType]
    float64: ClassVar[DataType]
    string: ClassVar[DataType]
    binary: ClassVar[DataType]
    uuid: ClassVar[DataType]
    date: ClassVar[DataType]
    interval: ClassVar[DataType]
    python: ClassVar[DataType]

    def __init__(self, kind: str, arrow: pa.DataType = None, text: str = "", **parts: Any) -> None:
        self._kind = kind
        if arrow is not None:
            self._arrow = arrow
        self._text = text or kind
        self._parts = parts  # By the names of the properties that give them.

    @functools.cached_property
    def _arrow(self) -> pa.DataType:
        """Of the types that are made before Arrow is imported."""
        match self._kind:
            case "Time":
                unit = str(self.timeunit)
                return pa.time64(unit) if unit in ("us", "ns") else pa.time32(unit)
            case "Timestamp":
                return pa.timestamp(str(self.timeunit), self.timezone)
            case "Duration":
                return pa.duration(str(self.timeunit))
            case "String":
                return pa.large_string()
            case "Binary":
                return pa.large_binary()
            case "UUID":
                return pa.uuid()
            case "Date":
                return pa.date32()
            case "Interval":
                return pa.month_day_nano_interval()
            case "Python":
                return labels.ours(labels.PYTHON, pa.binary())
        return pa.type_for_alias(self._kind.lower())

    def __call__(self) -> Self:
        """Return the type itself."""
        return self

    @classmethod
    def fixed_size_binary(cls, size: int) -> DataType:
        """Exactly `size` bytes."""
        _positive("the size", size)
        return cls("FixedSizeBinary", pa.binary(size), f"Binary[{size}]", size=size)

    @classmethod
    def decimal128(cls, precision: int, scale: int) -> DataType:
        """Exact numbers of `precision` digits, at most 38, with `scale` of them after the point."""
        text = f"Decimal[precision: {precision}, scale: {scale}]"
        arrow = pa.decimal128(precision, scale)
        return cls("Decimal128", arrow, text, precision=precision, scale=scale)

    @classmethod
    def time(cls, timeunit: TimeUnit | str) -> DataType:
        """A time of day."""
        unit = _symbol(timeunit)
        return cls("Time", None, f"Time[{unit}]", timeunit=TimeUnit(unit))

    @classmethod
    def timestamp(cls, timeunit: TimeUnit | str, timezone: str | None = None) -> DataType:
        """An instant in a zone or, without one, a reading of a wall clock."""
        unit = _symbol(timeunit)
        text = f"Timestamp[{unit}; {timezone}]" if timezone else f"Timestamp[{unit}]"
        return cls("Timestamp", None, text, timeunit=TimeUnit(unit), timezone=timezone)

    @classmethod
    def duration(cls, timeunit: TimeUnit | str) -> DataType:
        """A length of time."""
        unit = _symbol(timeunit)
        return cls("Duration", None, f"Duration[{unit}]", timeunit=TimeUnit(unit))

    @classmethod
    def list(cls, dtype: DataType) -> DataType:
        """Lists of any length."""
        return cls("List", pa.large_list(dtype._arrow), f"List[{dtype}]", dtype=dtype)

    @classmethod
    def fixed_size_list(cls, dtype: DataType, size: int) -> DataType:
        """Lists of exactly `size` elements."""
        _positive("the size", size)
        arrow = pa.list_(dtype._arrow, size)
        return cls("FixedSizeList", arrow, f"List[{dtype}; {size}]", dtype=dtype, size=size)

    @classmethod
    def map(cls, key_type: DataType, value_type: DataType) -> DataType:
        """Pairs of a key and a value."""
        arrow = pa.map_(key_type._arrow, value_type._arrow)
        text = f"Map[{key_type}: {value_type}]"
        return cls("Map", arrow, text, key_type=key_type, value_type=value_type)

    @classmethod
    def struct(cls, fields: dict[str, DataType]) -> DataType:
        """Records with the given fields."""
        arrow = pa.struct([(name, dtype._arrow) for name, dtype in fields.items()])
        text = ", ".join(f"{name}: {dtype}" for name, dtype in fields.items())
        return cls("Struct", arrow, f"Struct[{text}]", fields=dict(fields))

    @classmethod
    def union(
        cls,
        fields: dict[str, DataType],
        type_ids: builtins.list[int],
        mode: str | UnionMode = "sparse",
    ) -> DataType:
        """Values that each have the type of one of the fields, which Arrow knows by their ids."""
        mode = UnionMode.from_mode_string(str(mode))
        members = [pa.field(name, dtype._arrow) for name, dtype in fields.items()]
        arrow = pa.union(members, mode.name.lower(), type_ids)
        names = ", ".join(f"{name}: {dtype}" for name, dtype in fields.items())
        text = f"Union[{names}; type_ids: {[*type_ids]}; mode: {mode}]"
        return cls("Union", arrow, text, union_fields=dict(fields), ids=[*type_ids], mode=mode)

    @classmethod
    def extension(cls, name: str, storage_dtype: DataType, metadata: str | None = None) -> DataType:
        """An Arrow extension type: a name on another type."""
        stored = (metadata or "").encode(errors="surrogateescape")
        arrow = labels.labelled(name, storage_dtype._arrow, stored)
        text = f"Extension[{name}; {storage_dtype}]"
        return cls("Extension", arrow, text, dtype=storage_dtype, metadata=stored)

    @classmethod
    def embedding(cls, dtype: DataType, size: int) -> DataType:
        """Vectors of `size` numbers, which reach Python as NumPy arrays."""
        arrow = labels.ours(labels.EMBEDDING, cls.fixed_size_list(dtype, size)._arrow)
        return cls("Embedding", arrow, f"Embedding[{dtype}; {size}]", dtype=dtype, size=size)

    @classmethod
    def image(
        cls,
        mode: str | ImageMode | None = None,
        height: int | None = None,
        width: int | None = None,
    ) -> DataType:
        """Images, which reach Python as NumPy arrays of rows, columns and channels.

        They may all have one mode, or one mode and one size.
        """
        known = None if mode is None else ImageMode._of(mode)
        fields = {"data": pa.binary(), "height": pa.uint32(), "width": pa.uint32()}
        storage = pa.struct(fields | {"mode": pa.uint8()})
        name = known.name if known else None
        arrow = labels.ours(labels.IMAGE, storage, mode=name, height=height, width=width)
        if height is None and width is None:
            return cls("Image", arrow, f"Image[{name or 'MIXED'}]", image_mode=known)
        if known is None or height is None or width is None:
            raise ValueError("images of a fixed size need a mode, a height and a width")
        _positive("an image's height and width", height, width)
        text = f"Image[{name}; {height} x {width}]"
        return cls("FixedShapeImage", arrow, text, image_mode=known, shape=(height, width))

    @classmethod
    def file(cls, media_type: MediaType = MediaType.unknown()) -> DataType:  # noqa: B008
        """References to files, which reach Python as `File`s and are read only when asked."""
        places = {"position": pa.int64(), "size": pa.int64()}
        storage = pa.struct({"url": pa.string(), "profile": pa.string()} | places)
        arrow = labels.ours(labels.FILE, storage, media=media_type._name)
        return cls("File", arrow, f"File[{media_type._name.capitalize()}]", media_type=media_type)

    @classmethod
    def tensor(cls, dtype: DataType, shape: tuple[int, ...] | None = None) -> DataType:
        """Arrays of one shape or of any, which reach Python as NumPy arrays."""
        if shape is None:
            storage = pa.struct({"data": pa.list_(dtype._arrow), "shape": pa.list_(pa.uint64())})
            arrow = labels.ours(labels.TENSOR, storage)
            return cls("Tensor", arrow, f"Tensor[{dtype}]", dtype=dtype)
        _positive("each length of a shape", *shape)
        arrow, text = pa.fixed_shape_tensor(dtype._arrow, shape), f"Tensor[{dtype}; {[*shape]}]"
        return cls("FixedShapeTensor", arrow, text, dtype=dtype, shape=tuple(shape))

    @classmethod
    def sparse_tensor(
        cls,
        dtype: DataType,
        shape: tuple[int, ...] | None = None,
        use_offset_indices: builtins.bool = False,
    ) -> DataType:
        """Arrays that keep only their values other than zero, and the flat indices of those.

        With `use_offset_indices`, each index is counted from the one before.
        """
        fields = {"values": pa.list_(dtype._arrow), "indices": pa.list_(pa.uint64())}
        offsets = f"indices_offset: {json.dumps(use_offset_indices)}"
        parts: dict[str, Any] = {"use_offset_indices": use_offset_indices}
        if shape is None:
            kind, text = "SparseTensor", f"SparseTensor[{dtype}; {offsets}]"
            fields["shape"] = pa.list_(pa.uint64())
        else:
            _positive("each length of a shape", *shape)
            kind, parts["shape"] = "FixedShapeSparseTensor", tuple(shape)
            text = f"{kind}[{dtype}; {[*shape]}; {offsets}]"
        arrow = labels.ours(labels.SPARSE_TENSOR, pa.struct(fields), **parts)
        return cls(kind, arrow, text, dtype=dtype, **parts)

    @classmethod
    def from_arrow_type(
        cls, arrow_type: pa.DataType, python_fallback: builtins.bool = True
    ) -> DataType:
        """Return the type that holds an Arrow type's values.

        Where there is none, that is `python`, or an error if `python_fallback` is off.
        """
        from tailrace import _arrow_types

        return _arrow_types.from_field(pa.field("", arrow_type), python_fallback)

    @classmethod
    def from_numpy_dtype(cls, np_type: Any) -> DataType:
        """Return the type that holds a NumPy type's values."""
        return cls.from_arrow_type(pa.from_numpy_dtype(np_type))

    @classmethod
    def from_sql(cls, sql_type: str) -> DataType:
        """Read a type's name in SQL, such as "DECIMAL(9,2)" or "INT[]"."""
        from tailrace.schema import Schema

        return Schema._from_header(_engine.call("type", text=sql_type))[""].dtype

    @classmethod
    def infer_from_type(cls, t: type | GenericAlias | UnionType) -> DataType:
        """Return the type for a Python type or hint, such as `list[int]`."""
        from tailrace import _infer

        return _infer.of_hint(t)

    @classmethod
    def infer_from_object(cls, obj: Any) -> DataType:
        """Return the type for a Python value."""
        from tailrace import _infer

        return _infer.of_values([obj])

    @classmethod
    def _infer(cls, given: DataTypeLike) -> DataType:
        """Return a type that was given as itself, in SQL, or as a Python type."""
        if isinstance(given, DataType):
            return given
        return cls.from_sql(given) if isinstance(given, str) else cls.infer_from_type(given)

    def to_arrow_dtype(self) -> pa.DataType:
        """Return the Arrow type that values of this type are given as."""
        return self._arrow

    def _to_text(self) -> str:
        if self._kind in _plain.READERS:
            return self._kind
        return _wire.schema_to_text(pa.schema({"": self._arrow}))

    is_null = _test("Null")
    is_boolean = _test("Bool")
    is_int8 = _test("Int8")
    is_int16 = _test("Int16")
    is_int32 = _test("Int32")
    is_int64 = _test("Int64")
    is_uint8 = _test("UInt8")
    is_uint16 = _test("UInt16")
    is_uint32 = _test("UInt32")
    is_uint64 = _test("UInt64")
    is_float16 = _test("Float16")
    is_float32 = _test("Float32")
    is_float64 = _test("Float64")
    is_decimal128 = _test("Decimal128")
    is_timestamp = _test("Timestamp")
    is_date = _test("Date")
    is_time = _test("Time")
    is_duration = _test("Duration")
    is_interval = _test("Interval")
    is_binary = _test("Binary")
    is_fixed_size_binary = _test("FixedSizeBinary")
    is_uuid = _test("UUID")
    is_string = _test("String")
    is_list = _test("List")
    is_fixed_size_list = _test("FixedSizeList")
    is_struct = _test("Struct")
    is_map = _test("Map")
    is_union = _test("Union")
    is_extension = _test("Extension")
    is_image = _test("Image")
    is_fixed_shape_image = _test("FixedShapeImage")
    is_file = _test("File")
    is_embedding = _test("Embedding")
    is_tensor = _test("Tensor")
    is_fixed_shape_tensor = _test("FixedShapeTensor")
    is_sparse_tensor = _test("SparseTensor")
    is_fixed_shape_sparse_tensor = _test("FixedShapeSparseTensor")
    is_python = _test("Python")
    is_integer = _test(*_INTEGERS)
    is_temporal = _test("Date", "Timestamp")
    is_logical = _test(
        *("Date", "Time", "Timestamp", "Duration", "UUID", "Map", "Embedding", *_TENSORS),
        *("Image", "FixedShapeImage", "File"),
    )

    def is_numeric(self) -> builtins.bool:
        """Tell whether the type is an integer or a float, or an extension of one."""
        kind = (self.dtype if self.is_extension() else self)._kind
        return kind in (*_INTEGERS, "Float16", "Float32", "Float64")

    def _part(self, name: str) -> Any:
        if name not in self._parts:
            raise AttributeError(f"the type {self} has no {name}")
        return self._parts[name]

    @property
    def size(self) -> int:
        """The length of a fixed-size list or binary, or of an embedding."""
        return int(self._part("size"))

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a tensor or image, if it is fixed."""
        return tuple(self._part("shape"))

    @property
    def image_mode(self) -> ImageMode | None:
        """The mode of images, if they all have the same."""
        return self._part("image_mode") or None

    @property
    def timeunit(self) -> TimeUnit:
        """The unit of a time, timestamp or duration."""
        return TimeUnit(str(self._part("timeunit")))

    @property
    def timezone(self) -> str | None:
        """The zone of a timestamp."""
        return self._part("timezone") or None

    @property
    def precision(self) -> int:
        """The digits of a decimal."""
        return int(self._part("precision"))

    @property
    def scale(self) -> int:
        """The digits of a decimal after its point."""
        return int(self._part("scale"))

    @property
    def use_offset_indices(self) -> builtins.bool:
        """Whether a sparse tensor counts each index from the one before."""
        return builtins.bool(self._part("use_offset_indices"))

    @property
    def fields(self) -> dict[str, DataType]:
        """The fields of a struct."""
        return dict(self._part("fields"))

    @property
    def union_fields(self) -> dict[str, DataType]:
        """The members of a union."""
        return dict(self._part("union_fields"))

    @property
    def type_ids(self) -> builtins.list[int]:
        """The ids of a union's members."""
        return [*self._part("ids")]

    @property
    def union_mode(self) -> UnionMode:
        """The layout of a union."""
        return UnionMode(self._part("mode"))

    @property
    def dtype(self) -> DataType:
        """The type of the elements of a list, embedding or tensor, or an extension's storage."""
        return self._infer(self._part("dtype"))

    @property
    def key_type(self) -> DataType:
        """The type of a map's keys."""
        return self._infer(self._part("key_type"))

    @property
    def value_type(self) -> DataType:
        """The type of a map's values."""
        return self._infer(self._part("value_type"))

    def _children(self) -> builtins.list[DataType]:
        parts = [*self._parts.values(), *self._parts.get("fields", {}).values()]
        return [part for part in parts if isinstance(part, DataType)]

    def __repr__(self) -> str:
        return self._text

    def __eq__(self, other: object) -> builtins.bool:
        same = isinstance(other, DataType) and self._text == other._text
        return same and self._parts == other._parts  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash(self._text)


DataTypeLike = DataType | type | GenericAlias | UnionType | str
"""A type, its name in SQL, or a Python type that stands for it."""

PLAIN = [
    *map(DataType, ("Null", "Bool", *_INTEGERS, "Float16", "Float32", "Float64")),
    *map(DataType, ("String", "Binary", "UUID", "Date", "Interval", "Python")),
]
for _dtype in PLAIN:
    setattr(DataType, _dtype._kind.lower(), _dtype)
