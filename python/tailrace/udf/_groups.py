"""A batch function called once for each group."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tailrace import _engine
from tailrace.expression import Expression

if TYPE_CHECKING:
    from tailrace.dataframe import DataFrame


def map_groups(df: DataFrame, keys: list[Expression], udf: Expression) -> DataFrame:
    """Return the keys of each group beside each value that the function makes of its rows."""
    node = udf._node if isinstance(udf, Expression) else None
    recipe = node.fields["held"]._recipe if node and node.op == "apply" else None
    if not node or not recipe or recipe[2]["kind"] != "batches":
        raise ValueError("map_groups takes a call of a function made with func.batch or method.batch")
    name, code, definition = recipe
    held = _engine.Recipe(name, code, {**definition, "kind": "groups"})
    items = [key._item() for key in keys]
    return df._then("map_groups", keys=items, held=held, args=node.fields["args"], name=udf._name)
