"""Arrays of the commonest values, built by hand.

Arrow's own conversion first imports pandas, which takes longer than a small query.
"""

import array
import itertools
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

_FEW = 10_000
_NUMBERS = {
    (int, pa.int32().id): "i",
    (int, pa.int64().id): "q",
    (float, pa.float64().id): "d",
}


def to_array(values: Sequence[Any], arrow: pa.DataType) -> pa.Array:
    """Return the array that pyarrow.array would."""
    buffers = _buffers(values, arrow) if len(values) <= _FEW else None
    if buffers is None:
        return pa.array(values, arrow)
    valid = [value is not None for value in values]
    return pa.Array.from_buffers(
        arrow, len(values), [None if all(valid) else _bits(valid), *map(pa.py_buffer, buffers)]
    )


def _buffers(values: Sequence[Any], arrow: pa.DataType) -> list[Any] | None:
    classes = {type(value) for value in values if value is not None}
    if len(classes) != 1:
        return None
    cls = classes.pop()
    if code := _NUMBERS.get((cls, arrow.id)):
        return [array.array(code, [0 if value is None else value for value in values])]
    if cls is bool and arrow == pa.bool_():
        return [_bits(values)]
    if cls is str and arrow == pa.string() and sum(len(value or "") for value in values) < 1 << 20:
        texts = [(value or "").encode() for value in values]
        return [array.array("i", itertools.accumulate(map(len, texts), initial=0)), b"".join(texts)]
    return None


def _bits(flags: Sequence[bool | None]) -> pa.Buffer:
    number = int("".join("1" if flag else "0" for flag in reversed(flags)), 2)
    return pa.py_buffer(number.to_bytes((len(flags) + 7) // 8, "little"))
