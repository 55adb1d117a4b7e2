"""A batch function called once for each group."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tailrace.expression import Expression
from tailrace.udf._func import Held

if TYPE_CHECKING:
    from tailrace.dataframe import DataFrame


def takes_batches(udf: object) -> bool:
    """Tell whether a value is a call of a batch function."""
    if not isinstance(udf, Expression) or udf._node.op != "apply":
        return False
    return bool(udf._node.fields["held"]._recipe[2]["kind"] == "batches")


def map_groups(df: DataFrame, keys: list[Expression], udf: Expression) -> DataFrame:
    """Return the keys of each group beside each value that the function makes of its rows."""
    if not takes_batches(udf):
        raise ValueError("map_groups takes a call of what func.batch or method.batch has made")
    call = udf._node.fields
    _, code, definition = call["held"]._recipe
    held = Held(code, {**definition, "kind": "groups"})
    items = [key._item() for key in keys]
    return df._then("map_groups", keys=items, held=held, args=call["args"], name=udf._name)
