"""Tailrace's feature transforms as a scikit-learn transformer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from tailrace import convert
from tailrace.dataframe import DataFrame
from tailrace.frame import _table
from tailrace.transform import Column, Layout, Spec, Steps, Transform

__all__ = ["FeatureEncoder"]


class FeatureEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Encodes all columns of a table at once. One that no step names passes through as a number.

    The spec and the steps are those of `Transform.fit`, and the fitted `transform_` is a
    `Transform`. X is an array, or a table of pandas, Polars, Arrow or Tailrace. No step may omit
    rows, as they would no longer line up with y.
    """

    def __init__(
        self,
        spec: Spec = None,
        *,
        recode: Sequence[Column] | None = None,
        bin: Mapping[Column, int] | None = None,
        quantile_bin: Mapping[Column, int] | None = None,
        hash: Sequence[Column] | None = None,
        buckets: int | None = None,
        dummycode: Sequence[Column] | None = None,
        bag_of_words: Sequence[Column] | None = None,
        word_embedding: Sequence[Column] | None = None,
        vectors: Any = None,
        impute: Mapping[Column, str] | None = None,
        fill: Mapping[Column, Any] | None = None,
        scale: Sequence[Column] | Mapping[Column, str] | None = None,
        unseen: Literal["missing", "error"] = "missing",
        layout: Layout = "auto",
    ) -> None:
        self.spec, self.recode, self.bin, self.quantile_bin = spec, recode, bin, quantile_bin
        self.hash, self.buckets, self.dummycode = hash, buckets, dummycode
        self.bag_of_words, self.word_embedding, self.vectors = bag_of_words, word_embedding, vectors
        self.impute, self.fill, self.scale = impute, fill, scale
        self.unseen, self.layout = unseen, layout

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the transform from X."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Learn the transform from X, and return its features."""
        return self._apply(self._fit(X))

    def transform(self, X: Any) -> Any:
        """Return the features, as a NumPy array, or as a SciPy CSR array if they are sparse."""
        check_is_fitted(self)
        return self._apply(self._read(X, reset=False))

    def inverse_transform(self, X: Any) -> Any:
        """Return the columns that features were made of: in pandas if they had names."""
        check_is_fitted(self)
        features = check_array(X, accept_sparse="csr", ensure_all_finite=False)
        decoded = self.transform_.decode(features).to_arrow()
        if hasattr(self, "feature_names_in_"):
            return decoded.to_pandas()
        return np.column_stack([column.to_numpy() for column in decoded.columns])

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Return the names of the features, which begin with those of their columns."""
        check_is_fitted(self)
        names, given = self.transform_.feature_names(), input_features
        given = self._columns if given is None else list(given)
        if len(given) != len(self._columns):
            raise ValueError(f"input_features should have length equal to {len(self._columns)}")
        if hasattr(self, "feature_names_in_") and given != self._columns:
            raise ValueError("input_features is not equal to feature_names_in_")
        renamed = dict(zip(self._columns, given, strict=True))
        for column, places in self.transform_.column_map().items():
            for place in places:
                names[place] = renamed[column] + names[place].removeprefix(column)
        return np.array(names, object)

    def _fit(self, X: Any) -> DataFrame:
        if self.unseen not in ("missing", "error"):
            raise ValueError(f"unseen must be 'missing' or 'error', not {self.unseen!r}")
        table = self._read(X, reset=True)
        steps: Any = {step: getattr(self, step, None) for step in Steps.__annotations__}
        fitted = Transform.fit(table, self.spec, **steps)
        if any(column["omit"] for column in fitted._columns):
            raise ValueError("the spec omits rows, which would not line up with y: impute instead")
        self.transform_ = fitted
        return table

    def _apply(self, table: DataFrame) -> Any:
        return self.transform_.apply_to_array(table, layout=self.layout, unseen=self.unseen)

    def _read(self, X: Any, *, reset: bool) -> DataFrame:
        """Return X as a DataFrame, with the names that were fitted if it has none."""
        named = not hasattr(X, "iloc") or any(isinstance(name, str) for name in X.columns)
        if named and (isinstance(X, DataFrame) or hasattr(X, "__arrow_c_stream__")):
            table = _table(X)
            header = X if hasattr(X, "iloc") else table.schema().to_pyarrow_schema().empty_table()
            validate_data(self, header, reset=reset, skip_check_array=True)
            if reset:
                self._columns = table.schema().column_names()
            if hasattr(self, "feature_names_in_"):
                return table
            return convert.from_arrow(table.to_arrow().rename_columns(self._columns))
        if isinstance(X, list):  # NumPy would make text of the numbers in rows of both.
            X = np.array(X, object)
        X = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
        if reset:
            self._columns = [f"x{i}" for i in range(X.shape[1])]
        columns = [pa.array(column, from_pandas=True) for column in X.T]
        return convert.from_arrow(pa.table(columns, self._columns))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
