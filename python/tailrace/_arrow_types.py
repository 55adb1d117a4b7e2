"""Which of our types holds each of Arrow's. Arrow has several layouts for one meaning."""

import json

import pyarrow as pa

from tailrace import _labels
from tailrace._media import MediaType
from tailrace.datatype import PLAIN, DataType

_PLAIN = {dtype._arrow.id: dtype for dtype in PLAIN if not dtype.is_uuid() | dtype.is_python()}
_PLAIN |= {pa.string().id: DataType.string, pa.string_view().id: DataType.string}
_PLAIN |= {pa.binary().id: DataType.binary, pa.binary_view().id: DataType.binary}
_PLAIN |= {pa.date64().id: DataType.timestamp("ms")}

_LISTS = (pa.ListType, pa.LargeListType, pa.ListViewType, pa.LargeListViewType)


def from_field(field: pa.Field, python_fallback: bool = False) -> DataType:
    """Return a field's type. An extension that Arrow does not know is named in its metadata."""
    arrow, metadata = field.type, field.metadata or {}
    if isinstance(arrow, pa.FixedShapeTensorType):
        return DataType.tensor(DataType.from_arrow_type(arrow.value_type), tuple(arrow.shape))
    if isinstance(arrow, pa.BaseExtensionType):
        stored = arrow.__arrow_ext_serialize__() if isinstance(arrow, pa.ExtensionType) else b""
        storage = _unlabelled(arrow.storage_type, python_fallback)
        return _labelled(arrow.extension_name, storage, stored)
    storage = _unlabelled(arrow, python_fallback)
    if name := metadata.get(b"ARROW:extension:name"):
        return _labelled(name.decode(), storage, metadata.get(b"ARROW:extension:metadata", b""))
    return storage


def _unlabelled(arrow: pa.DataType, python_fallback: bool) -> DataType:
    def inner(field: pa.Field) -> DataType:
        return from_field(field, python_fallback)

    match arrow:
        case _ if arrow.id in _PLAIN:
            return _PLAIN[arrow.id]
        case pa.DictionaryType():
            return inner(pa.field("", arrow.value_type))
        case pa.Decimal32Type() | pa.Decimal64Type() | pa.Decimal128Type():
            return DataType.decimal128(arrow.precision, arrow.scale)
        case pa.FixedSizeBinaryType() if not pa.types.is_decimal(arrow):
            return DataType.fixed_size_binary(arrow.byte_width)
        case pa.Time32Type() | pa.Time64Type():
            return DataType.time(arrow.unit)
        case pa.TimestampType():
            return DataType.timestamp(arrow.unit, arrow.tz)
        case pa.DurationType():
            return DataType.duration(arrow.unit)
        case pa.MapType():
            return DataType.map(inner(arrow.key_field), inner(arrow.item_field))
        case pa.FixedSizeListType():
            return DataType.fixed_size_list(inner(arrow.value_field), arrow.list_size)
        case _ if isinstance(arrow, _LISTS):
            return DataType.list(inner(arrow.value_field))
        case pa.UnionType():
            members = {field.name: inner(field) for field in arrow}
            return DataType.union(members, arrow.type_codes, arrow.mode)
        case pa.StructType():
            return DataType.struct({field.name: inner(field) for field in arrow})
    if python_fallback:
        return DataType.python
    raise TypeError(f"the Arrow type {arrow} is not supported: cast it to another first")


def _labelled(name: str, storage: DataType, metadata: bytes) -> DataType:
    match name:
        case _labels.UUID:
            return DataType.uuid
        case _labels.PYTHON:
            return DataType.python
        case _labels.EMBEDDING:
            return DataType.embedding(storage.dtype, storage.size)
        case _labels.IMAGE:
            return DataType.image(**json.loads(metadata))
        case _labels.FILE:
            return DataType.file(MediaType(json.loads(metadata)["media"]))
        case _labels.TENSOR:
            return DataType.tensor(storage.fields["data"].dtype)
        case _labels.SPARSE_TENSOR:
            return DataType.sparse_tensor(storage.fields["values"].dtype, **json.loads(metadata))
    return DataType.extension(name, storage, metadata.decode(errors="surrogateescape"))
