"""Tailrace: a data engine for tables and multimodal data, with Daft's API."""

import typing

from tailrace import _compatibility, context, exceptions, functions, io, recordbatch, runners
from tailrace._display import register_viz_hook
from tailrace.catalog import Catalog, Identifier, Table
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
from tailrace.frame import Frame, bytes_exchanged, read_systemds
from tailrace.io import (
    IOConfig,
    from_glob_path,
    read_blob,
    read_csv,
    read_huggingface,
    read_json,
    read_mcap,
    read_parquet,
    read_text,
    read_warc,
    read_webdataset,
)
from tailrace.io._readers import range
from tailrace.matrix import Matrix, read_matrix
from tailrace.runners import refresh_logger
from tailrace.schema import Schema
from tailrace.series import Series
from tailrace.session import (
    Session,
    attach,
    attach_catalog,
    attach_table,
    attach_view,
    create_namespace,
    create_namespace_if_not_exists,
    create_table,
    create_table_if_not_exists,
    create_temp_table,
    create_temp_view,
    current_catalog,
    current_namespace,
    current_session,
    detach_catalog,
    detach_table,
    drop_namespace,
    drop_table,
    get_catalog,
    get_table,
    has_catalog,
    has_namespace,
    has_table,
    list_catalogs,
    list_tables,
    read_table,
    session,
    set_catalog,
    set_namespace,
    set_session,
    write_table,
)
from tailrace.spark import from_spark, read_spark
from tailrace.sql import sql, sql_expr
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

__all__ = ["Catalog","DataFrame","DataType","Expression","Frame","IOConfig","Identifier","Matrix","ResourceRequest","Schema","Series","Session","Table","TimeUnit","Transform","Window","attach","attach_catalog","attach_function","attach_table","attach_view","bytes_exchanged","cls","col","concat","context","create_namespace","create_namespace_if_not_exists","create_table","create_table_if_not_exists","create_temp_table","create_temp_view","current_catalog","current_namespace","current_session","detach_catalog","detach_function","detach_table","drop_namespace","drop_table","element","exceptions","execution_config_ctx","from_arrow","from_glob_path","from_pandas","from_pydict","from_pylist","from_spark","func","functions","get_aggregate_function","get_catalog","get_context","get_function","get_or_create_runner","get_or_infer_runner_type","get_table","has_catalog","has_namespace","has_table","interval","io","list_catalogs","list_tables","lit","method","metrics","planning_config_ctx","range","read_blob","read_csv","read_huggingface","read_json","read_matrix","read_mcap","read_parquet","read_spark","read_systemds","read_table","read_text","read_warc","read_webdataset","recordbatch","refresh_logger","register_viz_hook","runners","session","set_catalog","set_execution_config","set_namespace","set_planning_config","set_runner_native","set_session","sql","sql_expr","udaf","udf","write_table",]

if not typing.TYPE_CHECKING:

    def __getattr__(name):
        raise _compatibility.missing("tailrace", name)
