"""Feature transforms: from a table to numbers for machine learning, and back."""

from __future__ import annotations

import functools
import json
import operator
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from tailrace import _engine, _infer, _rows, _vectors
from tailrace._checks import one_of
from tailrace._lazy import pa
from tailrace._node import Node
from tailrace.dataframe import DataFrame
from tailrace.expression import col
from tailrace.frame import _table

__all__ = ["Steps", "Transform", "TransformWarning", "encode"]

Column = str | int
Spec = str | os.PathLike[str] | Mapping[str, Any] | None
Layout = Literal["auto", "dense", "sparse", "columns"]
Policy = Literal["missing", "error", "omit"]


class Steps(TypedDict, total=False):
    """What to do with columns, each given by its name or by its position from 0."""

    recode: Sequence[Column]
    bin: Mapping[Column, int]  # How many bins of equal width.
    quantile_bin: Mapping[Column, int]  # How many with about as many numbers in each.
    hash: Sequence[Column]
    buckets: int
    dummycode: Sequence[Column]
    bag_of_words: Sequence[Column]
    word_embedding: Sequence[Column]
    vectors: Any  # A dict from words, a table that starts with them, or a matrix with a row a code.
    impute: Mapping[Column, Literal["mean", "mode"]]
    fill: Mapping[Column, Any]  # The constant to impute.
    omit: Sequence[Column]
    scale: Sequence[Column] | Mapping[Column, Literal["z-score", "min-max", "mean-subtraction"]]
    keep: Sequence[Column]


class TransformWarning(UserWarning):
    """A column had unseen categories, numbers outside its bins, or cells that omitted rows."""

    def __init__(self, message: str, counts: Mapping[str, Any] | None = None) -> None:
        super().__init__(message)
        counts = counts or {}
        self.column: str = counts.get("column", "")
        self.unseen: int = counts.get("unseen", 0)
        self.clamped: int = counts.get("clamped", 0)
        self.omitted: int = counts.get("omitted", 0)


def _warn_of_counts(payload: dict[str, Any]) -> None:
    warning: Any = TransformWarning(**payload)  # An instance is issued as it is, with its counts.
    _engine.warn(warning)


_engine.NOTICES["transform_counts"] = _warn_of_counts


class _Model(_engine.Handle):
    def __reduce__(self) -> tuple[Any, ...]:
        file = _engine.call("transform_pickle", model=self).encode()
        return _engine.Recipe, ("transform_unpickle", file)


class Transform:
    """A fitted way to turn rows into numbers. It is immutable, and can be pickled.

    Its methods take a DataFrame, a Frame, a dict of lists, or a table of pandas, Polars or Arrow.
    """

    def __init__(self, model: _engine.Handle) -> None:
        self._model = model

    @classmethod
    def fit(cls, data: Any, spec: Spec = None, **steps: Unpack[Steps]) -> Transform:
        """Learn a transform from all rows.

        The spec is SystemDS's, as text, a dict or the Path of a file. The steps add to it.
        """
        arguments, plan = _specified(spec, steps), _table(data)._node.plan()
        return cls(_Model(_engine.call("transform_fit", plan=plan, **arguments)))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Transform:
        """Read a file that `save` or the command line wrote."""
        return cls(_Model(_engine.call("transform_load", path=os.fspath(path))))

    @classmethod
    def from_systemds(
        cls, path: str | os.PathLike[str], spec: Spec = None, **steps: Unpack[Steps]
    ) -> Transform:
        """Read the metadata frame that SystemDS's transformencode gave for a spec."""
        arguments = _specified(spec, steps)
        return cls(_Model(_engine.call("transform_import", path=os.fspath(path), **arguments)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the transform as one file, in place of any that is there."""
        _engine.call("transform_save", model=self._model, path=os.fspath(path))

    def to_systemds(self, path: str | os.PathLike[str]) -> None:
        """Write SystemDS's metadata frame: as CSV if the path ends in .csv, or else as binary."""
        _engine.call("transform_export", model=self._model, path=os.fspath(path))

    def apply(
        self,
        data: Any,
        *,
        layout: Layout = "auto",
        unseen: Policy = "missing",
        keep: Sequence[str] = (),
    ) -> DataFrame:
        """Return the kept columns and the features of each row that is not omitted, in order.

        The features are one vector column, "features", or with the layout "columns" a column each.
        """
        return self._step(data, keep, kind="encode", layout=layout, unseen=unseen)

    def apply_to_array(
        self, data: Any, *, layout: Layout = "auto", unseen: Policy = "missing"
    ) -> Any:
        """Return the features alone, as a NumPy array or, if they are sparse, a SciPy CSR array."""
        table = _table(data)
        rows = getattr(table._node.fields.get("held"), "count", 0)  # Only a hint.
        encoded = self.apply(
            table, layout="dense" if layout == "columns" else layout, unseen=unseen
        )
        sparse = isinstance(encoded.schema().to_pyarrow_schema().types[-1], pa.BaseExtensionType)
        if sparse and all(column["ones"] for column in self._columns):
            encoded = encoded.select(col("features")["indices"])  # The values need not travel.
        elif len(encoded.schema()) > 1:
            encoded = encoded.select("features")
        columns = (batch.column(0) for batch in _rows.download(encoded._node, encoded.schema()))
        return (_vectors.to_csr if sparse else _vectors.to_dense)(columns, self.width, rows)

    def decode(self, data: Any, *, keep: Sequence[str] = ()) -> DataFrame:
        """Turn features back into columns. They may also be a Matrix, or one of NumPy or SciPy."""
        return self._step(_as_vectors(data), keep, kind="decode")

    def _step(self, data: Any, keep: Sequence[str], **stage: str) -> DataFrame:
        node = _table(data)._node
        return DataFrame(
            Node("transform", input=node, model=self._model, keep=_each(keep), **stage)
        )

    def column_map(self) -> dict[str, range]:
        """Return the places of each encoded column's features, counted from 0."""
        return {column["name"]: range(*column["features"]) for column in self._columns}

    @functools.cached_property
    def _columns(self) -> list[dict[str, Any]]:
        return list(_engine.call("transform_columns", model=self._model))

    def feature_names(self) -> list[str]:
        """Return a different name for each feature, such as "price" and "color_red"."""
        return list(_engine.call("transform_features", model=self._model))

    @property
    def width(self) -> int:
        """The number of features."""
        return sum(map(len, self.column_map().values()))

    def __repr__(self) -> str:
        return f"<Transform of {len(self.column_map())} columns to {self.width} features>"


def encode(data: Any, spec: Spec = None, **steps: Unpack[Steps]) -> tuple[DataFrame, Transform]:
    """Fit a transform, and return the features of the same rows, and the transform."""
    table = _table(data)
    fitted = Transform.fit(table, spec, **steps)
    return fitted.apply(table), fitted


def _each(columns: Any) -> list[Any]:
    return [columns] if isinstance(columns, str | int) else list(columns)


def _specified(spec: Spec, steps: Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(spec, os.PathLike):
        spec = Path(spec).read_text("utf-8")
    elif isinstance(spec, str) and "{" not in spec:
        raise ValueError(f"the spec {spec!r:.80} is not JSON: give a file as a pathlib.Path")
    vectors = steps.get("vectors")
    if isinstance(vectors, Mapping):
        vectors = pa.table({"word": list(vectors), "vector": list(vectors.values())})
    return {
        "json": spec if isinstance(spec, str) else json.dumps(spec or {}),
        "rules": [rule for step, given in steps.items() for rule in _rules(step, given)],
        "buckets": operator.index(steps.get("buckets") or 0),
        "vectors": None if vectors is None else _table(_as_vectors(vectors))._node.plan(),
    }


def _rules(step: str, given: Any) -> Iterator[dict[str, Any]]:
    if step not in Steps.__annotations__:
        raise TypeError(f"the step {step!r} is unknown: use {', '.join(Steps.__annotations__)}")
    if given is None or step in ("buckets", "vectors"):
        return
    if step in ("bin", "quantile_bin", "impute", "fill") and not isinstance(given, Mapping):
        raise TypeError(f"{step} takes a dict by column, not {type(given).__name__}")
    for column in _each(given):
        value = given[column] if isinstance(given, Mapping) else None
        rule: dict[str, Any] = {"step": step}
        match step:
            case "bin" | "quantile_bin":
                method = "equi-width" if step == "bin" else "equi-height"
                rule = {"step": "bin", "method": method, "bins": operator.index(value or 0)}
            case "impute":
                method = str(value).removeprefix("global_")
                one_of(f"impute for column {column!r}", method, "mean", "mode")
                rule["method"] = f"global_{method}"
            case "fill":
                text = "" if value is None else str(value)
                rule = {"step": "impute", "method": "constant", "value": text}
            case "scale":
                rule["method"] = value or "z-score"
        if not isinstance(column, str) and column < 0:
            raise ValueError(f"a column's position counts from 0, but is {column}")
        yield rule | (
            {"name": column} if isinstance(column, str) else {"position": int(column) + 1}
        )


def _as_vectors(data: Any) -> Any:
    """Return a matrix as a table of vectors, and anything else as it is."""
    if _infer.is_a(type(data), "tailrace.matrix.Matrix"):
        return data.to_vectors()
    is_array = hasattr(data, "tocsr") or _infer.is_a(type(data), "numpy.ndarray")
    return _vectors.table_of(data) if is_array else data
