"""Runs the same code in Daft and in Tailrace, and compares what they give."""

import importlib
import math
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace

import daft
import numpy as np
import pyarrow as pa

import cases
import tailrace


@dataclass(frozen=True)
class Case:
    """Shows that some names are the same in both engines.

    The names are as "col", "DataFrame.join", "Expression.upper" and "functions.upper". build gets
    an engine's module and its DataFrame of rows, which must hold NULLs. It is run again with no
    rows. It returns a DataFrame, an expression to select, a list of those, or any other value.
    """

    names: str  # Separated by spaces.
    rows: pa.Table
    build: Callable
    ordered: bool = True


def all_cases():
    modules = pkgutil.iter_modules(cases.__path__, "cases.")
    return [case for m in modules for case in importlib.import_module(m.name).CASES]


def outcome(engine, df, result, ordered):
    """Return a result as plain values, with the names and types of its columns."""
    if isinstance(result, list):
        return [outcome(engine, df, each, ordered) for each in result]
    if isinstance(result, engine.Expression):
        result = df.select(result)
    if isinstance(result, engine.DataFrame):
        rows = [plain(row) for row in result.to_pylist()]
        schema = [(field.name, repr(field.dtype)) for field in result.schema()]
        return schema, rows if ordered else sorted(rows, key=repr)
    if isinstance(result, engine.Series):
        return result.name(), repr(result.datatype()), plain(result.to_pylist())
    return plain(result)


def plain(value):
    """Return a value that == can compare: NaN equals itself, and last digits do not count."""
    match value:
        case float():
            return "NaN" if math.isnan(value) else float(f"{value:.12g}")
        case np.ndarray():
            return "array", str(value.dtype), value.shape, plain(value.tolist())
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
    return value


def run(engine, case, rows):
    df = engine.from_arrow(rows)
    return outcome(engine, df, case.build(engine, df), case.ordered)


def check(case, rows):
    assert run(tailrace, case, rows) == run(daft, case, rows)


def both(name, rows, *calls, method=True):
    """Return the Case of a function and of the method with its name.

    Each of calls gets the one or the other, and an object with the columns as attributes.
    """

    def build(engine, df):
        columns = SimpleNamespace(**{column: df[column] for column in rows.column_names})
        forms = [getattr(engine.functions, name)]
        if method:
            forms.append(lambda x, *args, **options: getattr(x, name)(*args, **options))
        return [call(form, columns) for form in forms for call in calls]

    return Case(f"functions.{name}" + f" Expression.{name}" * method, rows, build)
