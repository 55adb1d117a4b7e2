"""The types that Python's values and hints stand for."""

import dataclasses
import datetime
import decimal
import sys
import typing
from collections.abc import Sequence
from types import NoneType, UnionType
from typing import Any

from tailrace._media import MediaType
from tailrace.datatype import DataType

# A subclass comes before its parent.
_SIMPLE: dict[type, DataType] = {
    NoneType: DataType.null,
    bool: DataType.bool,
    int: DataType.int64,
    float: DataType.float64,
    str: DataType.string,
    bytes: DataType.binary,
    datetime.datetime: DataType.timestamp("us"),
    datetime.date: DataType.date,
    datetime.time: DataType.time("us"),
    datetime.timedelta: DataType.duration("us"),
}


def is_a(cls: type, path: str) -> bool:
    """Tell whether cls is the class at a dotted path. No value has one that is not imported."""
    module, _, name = path.rpartition(".")
    return issubclass(cls, getattr(sys.modules.get(module), name, ()))


def _simple(cls: type) -> DataType | None:
    if is_a(cls, "PIL.Image.Image"):
        return DataType.image()
    if is_a(cls, "tailrace.file.File"):
        media = (
            m for m in ("Image", "Audio", "Video", "Hdf5") if is_a(cls, f"tailrace.file.{m}File")
        )
        return DataType.file(MediaType(next(media, "unknown").lower()))
    if is_a(cls, "numpy.datetime64"):
        return _SIMPLE[datetime.datetime]
    if is_a(cls, "numpy.bool_") or (is_a(cls, "numpy.number") and "complex" not in cls.__name__):
        is_duration = is_a(cls, "numpy.timedelta64")
        return _SIMPLE[datetime.timedelta] if is_duration else DataType.from_numpy_dtype(cls)
    return next((dtype for known, dtype in _SIMPLE.items() if issubclass(cls, known)), None)


def of_hint(hint: Any) -> DataType:
    """Return the type for a hint. What has no other is `python`."""
    origin, args = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin is typing.Annotated:
        return of_hint(args[0])
    if origin in (typing.Union, UnionType):
        choices = {of_hint(arg) for arg in args} - {DataType.null}
        return choices.pop() if len(choices) == 1 else DataType.python
    if hint is None or not isinstance(origin, type):
        return DataType.null if hint is None else DataType.python
    if fields := _record_hints(origin):
        return DataType.struct({name: of_hint(field) for name, field in fields.items()})
    if issubclass(origin, dict):
        return DataType.map(*(map(of_hint, args or (Any, Any))))
    if issubclass(origin, tuple) and args and args[-1] is not ...:
        return DataType.struct({f"_{i}": of_hint(arg) for i, arg in enumerate(args)})
    if issubclass(origin, list | tuple) or _is_series(origin):
        return DataType.list(of_hint(args[0] if args else Any))
    if is_a(origin, "numpy.ndarray"):  # NDArray[T] is ndarray[shape, dtype[T]].
        elements = typing.get_args(args[1]) if len(args) == 2 else ()
        return DataType.tensor(of_hint(elements[0] if elements else Any))
    if is_a(origin, "torch.Tensor"):
        return DataType.tensor(DataType.python)
    return _simple(origin) or DataType.python


def _record_hints(cls: Any) -> dict[str, Any]:
    if typing.is_typeddict(cls):
        return typing.get_type_hints(cls)
    if not is_a(cls, "pydantic.BaseModel"):
        return {}
    by_alias = cls.model_config.get("serialize_by_alias")
    hints = {
        (by_alias and field.serialization_alias) or name: field.annotation
        for name, field in cls.model_fields.items()
    }
    for name, field in cls.model_computed_fields.items():
        hints[(by_alias and field.alias) or name] = field.return_type
    return hints


def _is_series(cls: type) -> bool:
    return is_a(cls, "tailrace.series.Series") or is_a(cls, "pandas.Series")


def as_record(value: Any) -> Any:
    """Return the fields of a struct's value by name."""
    if isinstance(value, dict):
        return value
    if isinstance(value, tuple | list):
        return {f"_{i}": item for i, item in enumerate(value)}
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if is_a(type(value), "pydantic.BaseModel"):
        return value.model_dump()
    raise TypeError(f"a struct cannot hold a value of the type {type(value).__name__}")


def of_values(values: Sequence[Any]) -> DataType:
    """Return the one type that holds all the values. Where there is none, that is `python`."""
    classes = set(map(type, values)) - {NoneType}
    if len(classes) == 1:
        return _of_class(classes.pop(), values)
    return _common({_of_class(cls, [v for v in values if type(v) is cls]) for cls in classes})


def _of_class(cls: type, values: Sequence[Any]) -> DataType:
    if cls in (bool, float, str, bytes):
        return _SIMPLE[cls]
    values = [value for value in values if value is not None]
    if issubclass(cls, int) and cls is not bool:
        return DataType.uint64 if max(values) >= 2**63 else DataType.int64
    if issubclass(cls, datetime.datetime):
        zones = {value.tzinfo for value in values}
        return _common({DataType.timestamp("us", _zone_name(zone)) for zone in zones})
    if issubclass(cls, decimal.Decimal):
        exponents = (value.as_tuple().exponent for value in values if value.is_finite())
        return DataType.decimal128(38, max(0, -min(exponents, default=0)))
    if issubclass(cls, dict) and not all(type(key) is str for value in values for key in value):
        keys = of_values([key for value in values for key in value])
        return DataType.map(keys, of_values([item for value in values for item in value.values()]))
    if issubclass(cls, dict | tuple) or is_a(cls, "pydantic.BaseModel"):
        fields: dict[str, list[Any]] = {}
        for value in values:
            for name, item in as_record(value).items():
                fields.setdefault(name, []).append(item)
        return DataType.struct({name: of_values(items) for name, items in fields.items()})
    if issubclass(cls, list) or _is_series(cls):
        return DataType.list(of_values([item for value in values for item in value]))
    if is_a(cls, "PIL.Image.Image"):
        from tailrace import _images

        return _common({DataType.image(_images.mode_of(value)) for value in values})
    if is_a(cls, "numpy.ndarray") or is_a(cls, "torch.Tensor"):
        kinds = {value.__array__().dtype for value in values}
        if all(kind.kind in "biuf" for kind in kinds):
            return DataType.tensor(_common({DataType.from_numpy_dtype(kind) for kind in kinds}))
    return _simple(cls) or DataType.python


def _zone_name(zone: datetime.tzinfo | None) -> str | None:
    if zone is None:
        return None
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):  # zoneinfo, or pytz
        return str(name)
    offset = datetime.datetime(2000, 1, 1, tzinfo=zone).strftime("%z")
    return f"{offset[:3]}:{offset[3:5]}"


def _common(dtypes: set[DataType]) -> DataType:
    if len(dtypes) <= 1:
        return dtypes.pop() if dtypes else DataType.null
    if all(dtype.is_integer() or dtype.is_boolean() for dtype in dtypes):
        return DataType.uint64 if DataType.uint64 in dtypes else DataType.int64
    if all(dtype.is_numeric() or dtype.is_boolean() for dtype in dtypes):
        return DataType.float64
    if all(dtype.is_image() for dtype in dtypes):
        return DataType.image()
    if all(dtype.is_file() for dtype in dtypes):
        return DataType.file()
    if dtypes == {DataType.date, DataType.timestamp("us")}:
        return DataType.timestamp("us")
    if all(dtype.is_timestamp() and dtype.timezone for dtype in dtypes):
        return DataType.timestamp("us", "UTC")
    if all(dtype.is_numeric() or dtype.is_boolean() or dtype.is_string() for dtype in dtypes):
        return DataType.string
    return DataType.python
