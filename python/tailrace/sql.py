"""SQL over DataFrames. The engine parses it, and says which tables a statement reads."""

from __future__ import annotations

import io
import re
import sys
from collections.abc import Mapping
from typing import Any

from tailrace import _engine
from tailrace._lazy import pa
from tailrace._node import Node
from tailrace.catalog import Identifier, Table
from tailrace.convert import from_arrow, from_pydict
from tailrace.dataframe import DataFrame
from tailrace.exceptions import TailraceError
from tailrace.expression import Expression, col
from tailrace.session import Session, current_session


def sql_expr(sql: str) -> Expression:
    """Read an expression in SQL. Without AS, it is named after its first column."""
    name = _engine.call("sql_name", text=sql)
    return col("*") if name == "*" else Expression(Node("sql_expr", text=sql), name)


def sql(sql: str, register_globals: bool = True, **bindings: DataFrame) -> DataFrame:
    """Run Tailrace's SQL, and return the last statement's rows. A query is only planned.

    A table is one of the bindings, or else a DataFrame among the caller's variables, unless
    register_globals is False, or else one of the current session's.
    """
    for name, value in bindings.items():
        if not isinstance(value, DataFrame):
            raise TypeError(f"{name} must be a DataFrame, not {type(value).__name__}")
    caller = sys._getframe(1)
    variables = {**caller.f_globals, **caller.f_locals} if register_globals else {}
    frames = {name: value for name, value in variables.items() if isinstance(value, DataFrame)}
    result = run(sql, current_session(), frames | bindings)
    return from_pydict({}) if result is None else result


def run(text: str, session: Session, frames: Mapping[str, DataFrame]) -> DataFrame | None:
    """Carry out each statement, and return what the last gives."""
    if use := re.fullmatch(r"(?is)use\s+(\S+?);?", text.strip()):
        session.use(Identifier.from_sql(use[1]))
        return None
    result = None
    for number, statement in enumerate(_engine.call("sql_outlines", text=text) or []):
        tables = _tables(statement["Tables"], session, frames)
        result = _carry_out(
            statement, Node("sql", text=text, statement=number, tables=tables), session
        )
    return result


def _tables(
    names: list[dict[str, Any]], session: Session, frames: Mapping[str, DataFrame]
) -> dict[str, Node]:
    """Find the tables that a statement names. Any other is its own, or is a mistake."""
    known, tables = [*frames, *session._tables], {}
    for name in names:
        text = name["Text"]
        if not name["Exact"] and text not in known:
            text = next((each for each in known if each.lower() == text.lower()), text)
        if text in frames:
            tables[text] = frames[text]._node
        elif text not in tables and (table := session._find(text)):
            tables[text] = table.read()._node
    return tables


def _carry_out(statement: dict[str, Any], node: Node, session: Session) -> DataFrame | None:
    kind, name, lenient = statement["Kind"], statement["Name"], statement["Lenient"]
    if kind == "set":
        raise TailraceError("SET is not available from Python: use set_execution_config")
    if kind == "show":
        return _listing(session)
    if kind == "drop":
        if session.has_table(name) or not lenient:
            own = name in session._tables or not session.current_catalog()
            (session.detach_table if own else session.drop_table)(name)
        return None
    node.checked(with_data=statement["Pivots"])
    df = DataFrame(node)
    if kind == "query":
        return df
    if kind == "copy":
        return df.collect()
    if statement["Analyze"]:
        lines = _engine.call("analyze", plan=node.plan(), json=statement["JSON"])
        return from_pydict({"plan": lines})
    if kind == "explain":
        df.explain(show_all=True, file=(plan := io.StringIO()))
        return from_pydict({"plan": plan.getvalue().rstrip().split("\n")})
    if not (lenient and session.has_table(name)):
        table = Table.from_df(name, df) if kind == "table" else None
        if statement["Replace"]:
            session._tables.pop(name, None)
        session.attach(table or df, name)
    return None


def _listing(session: Session) -> DataFrame:
    names = [name if len(name) > 1 else ("", *name) for name in session.list_tables()]
    rows = [(name[0] or None, ".".join(name[1:-1]) or None, name[-1]) for name in names]
    columns = [pa.array([row[i] for row in rows], pa.string()) for i in range(3)]
    return from_arrow(pa.table(columns, ["catalog", "namespace", "table"]))
