"""Tailrace: a data engine for tables and multimodal data, with Daft's API."""

import typing

from tailrace import _compatibility, context, exceptions, functions
from tailrace.context import (
    execution_config_ctx,
    get_context,
    get_or_create_runner,
    get_or_infer_runner_type,
    planning_config_ctx,
    set_execution_config,
    set_planning_config,
    set_runner_native,
)
from tailrace.convert import from_arrow, from_pandas, from_pydict, from_pylist
from tailrace.dataframe import DataFrame, concat
from tailrace.datatype import DataType, TimeUnit
from tailrace.expression import Expression, col, element, interval, lit
from tailrace.schema import Schema
from tailrace.series import Series
from tailrace.sql import sql_expr
from tailrace.transform import Transform
from tailrace.udf import (
    ResourceRequest,
    attach_function,
    cls,
    detach_function,
    func,
    get_aggregate_function,
    get_function,
    method,
    metrics,
    udaf,
    udf,
)
from tailrace.window import Window

__all__ = [
    "DataFrame",
    "DataType",
    "Expression",
    "ResourceRequest",
    "Schema",
    "Series",
    "TimeUnit",
    "Transform",
    "Window",
    "attach_function",
    "cls",
    "col",
    "concat",
    "context",
    "detach_function",
    "element",
    "exceptions",
    "execution_config_ctx",
    "from_arrow",
    "from_pandas",
    "from_pydict",
    "from_pylist",
    "func",
    "functions",
    "get_aggregate_function",
    "get_context",
    "get_function",
    "get_or_create_runner",
    "get_or_infer_runner_type",
    "interval",
    "lit",
    "method",
    "metrics",
    "planning_config_ctx",
    "set_execution_config",
    "set_planning_config",
    "set_runner_native",
    "sql_expr",
    "udaf",
    "udf",
]

if not typing.TYPE_CHECKING:

    def __getattr__(name):
        raise _compatibility.missing("tailrace", name)
