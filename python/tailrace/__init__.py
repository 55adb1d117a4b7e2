"""Tailrace: a data engine for tables and multimodal data, with Daft's API."""

from tailrace.dataframe import DataFrame, from_pydict
from tailrace.datatype import DataType
from tailrace.expression import Expression, col, lit
from tailrace.schema import Schema

__all__ = ["DataFrame", "DataType", "Expression", "Schema", "col", "from_pydict", "lit"]
