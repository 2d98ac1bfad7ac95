"""Lets images into scikit-learn's own transformers, which take only rows."""

from typing import Any, ClassVar

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from fastdigits._arrays import Array
from fastdigits._estimator import checked_matrix


class Flatten(TransformerMixin, BaseEstimator):
    """Turn each image into one row."""

    _fitted_shapes: ClassVar[dict[str, tuple[str | int, ...]]] = {}

    def fit(self, X: ArrayLike, y: object = None) -> Any:
        checked_matrix(self, X, fitting=True)
        return self

    def transform(self, X: ArrayLike) -> Array:
        return checked_matrix(self, X, fitting=False)
