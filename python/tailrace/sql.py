"""SQL, over DataFrames."""

from tailrace._node import Node
from tailrace.expression import Expression


def sql_expr(sql: str) -> Expression:
    """Parse an expression."""
    return Expression(Node("sql_expr", text=sql), "literal")
