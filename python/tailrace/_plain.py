"""The commonest values, as text for the engine and as arrays that are built by hand.

Importing Arrow takes longer than a small query, and its own conversion also imports pandas.
Go's package wire has the plain types, in plain.go.
"""

from __future__ import annotations

import array
import datetime
import itertools
import sys
from collections.abc import Callable, Sequence
from typing import Any

from tailrace._lazy import pa

# Building so many values by hand takes about as long as importing pandas, and far less memory.
_FEW, _FEW_BESIDE_PANDAS = 500_000, 10_000
_NUMBERS = {(int, "int32"): "i", (int, "int64"): "q", (float, "double"): "d"}
_KINDS = {bool: "Bool", int: "Int64", float: "Float64", str: "String", datetime.date: "Date"}

# What reads a value's text, for each plain type.
READERS: dict[str, Callable[[str], Any]] = {
    "Null": str,
    "Bool": "true".__eq__,
    "Float32": float,
    "Float64": float,
    "String": str,
    "Date": datetime.date.fromisoformat,
    **{f"{sign}Int{bits}": int for sign in ("", "U") for bits in (8, 16, 32, 64)},
}


def to_header(value: Any) -> dict[str, Any] | None:
    """Return a value as it goes inside a header, if it is plain."""
    if value is None:
        return {"plain": "Null", "text": None}
    kind = _KINDS.get(type(value))
    if kind is None or (kind == "Int64" and not -(2**63) <= value < 2**63):
        return None
    text = str(value).lower() if kind == "Bool" else str(value)
    text.encode()  # JSON would let a lone surrogate through.
    return {"plain": kind, "text": text}


def from_texts(kind: str, texts: list[str | None]) -> list[Any]:
    """Return the values of a plain type."""
    read = READERS[kind]
    return [None if text is None else read(text) for text in texts]


def to_array(values: Sequence[Any], arrow: pa.DataType) -> pa.Array:
    """Return the array that pyarrow.array would."""
    few = _FEW_BESIDE_PANDAS if "pandas" in sys.modules else _FEW
    buffers = _buffers(values, arrow) if len(values) <= few else None
    if buffers is None:
        return pa.array(values, arrow)
    valid = [value is not None for value in values]
    return pa.Array.from_buffers(
        arrow, len(values), [None if all(valid) else _bits(valid), *map(pa.py_buffer, buffers)]
    )


def of_numpy(data: Any) -> pa.Array | None:
    """Return NumPy's numbers as an array that shares their memory, if they lie as Arrow's do."""
    if type(data).__name__ != "ndarray" or data.ndim != 1 or data.dtype.kind not in "iuf":
        return None
    if not (data.flags.c_contiguous and data.flags.aligned and data.dtype.isnative):
        return None
    arrow = pa.from_numpy_dtype(data.dtype)
    return pa.Array.from_buffers(arrow, len(data), [None, pa.py_buffer(data)])


def _buffers(values: Sequence[Any], arrow: pa.DataType) -> list[Any] | None:
    classes = {type(value) for value in values if value is not None}
    if len(classes) != 1:
        return None
    cls = classes.pop()
    if code := _NUMBERS.get((cls, str(arrow))):
        return [array.array(code, [0 if value is None else value for value in values])]
    if cls is bool and arrow == pa.bool_():
        return [_bits(values)]
    if cls is str and arrow == pa.large_string():
        texts = [(value or "").encode() for value in values]
        return [array.array("q", itertools.accumulate(map(len, texts), initial=0)), b"".join(texts)]
    return None


def _bits(flags: Sequence[bool | None]) -> pa.Buffer:
    number = int("".join("1" if flag else "0" for flag in reversed(flags)), 2)
    return pa.py_buffer(number.to_bytes((len(flags) + 7) // 8, "little"))
