"""Input checks that the scikit-learn estimators share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from fastdigits._arrays import Array, as_matrix, as_samples


@contextmanager
def unchanged_on_failure(estimator: BaseEstimator) -> Iterator[None]:
    """Put the estimator's attributes back if fitting fails or is interrupted."""
    before = vars(estimator).copy()
    try:
        yield
    except BaseException:
        estimator.__dict__ = before
        raise


def checked_matrix(estimator: BaseEstimator, X: ArrayLike, *, fitting: bool) -> Array:
    """Record (when fitting) or check the number and names of features; return 2-D rows."""
    if not fitting and not hasattr(estimator, "n_features_in_"):
        check_is_fitted(estimator, "n_features_in_")
    if not hasattr(X, "columns") and not hasattr(X, "toarray"):
        X = np.asanyarray(X)
        if X.ndim > 2 or np.ma.isMaskedArray(X):
            X = as_matrix(X)
        # scikit-learn's checks take longer than a whole prediction for one row.
        if (
            not fitting
            and X.dtype.kind in "buif"
            and X.shape[1:] == (estimator.n_features_in_,)
            and not hasattr(estimator, "feature_names_in_")
        ):
            return X
    return validate_data(estimator, X, reset=fitting, ensure_all_finite=False)


def checked_samples(estimator: BaseEstimator, X: ArrayLike, *, fitting: bool) -> Array:
    """As `checked_matrix`, and converted for the kernels."""
    return as_samples(checked_matrix(estimator, X, fitting=fitting))


def checked_labels(y: ArrayLike | None, n_samples: int) -> Array:
    """Return one class label for each sample."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None")
    labels = column_or_1d(y, warn=True)
    if len(labels) != n_samples:
        raise ValueError(f"X has {n_samples} samples, but y has {len(labels)} labels")
    check_classification_targets(labels)
    return labels


def checked_weights(
    sample_weight: ArrayLike | None,
    n_samples: int,
    class_weight: Any = None,
    labels: Array | None = None,
) -> Array | None:
    """Return each sample's float64 weight times its class's, or None if neither is given."""
    if sample_weight is None and class_weight is None:
        return None
    weights = np.ones(n_samples)
    if sample_weight is not None:
        given = np.full(n_samples, sample_weight) if np.isscalar(sample_weight) else sample_weight
        weights = check_array(
            given, ensure_2d=False, dtype=np.float64, copy=True, input_name="sample_weight"
        )
        if weights.shape != (n_samples,):
            raise ValueError(f"sample_weight has the shape {weights.shape}, not ({n_samples},)")
    if class_weight == "balanced" and labels is not None:
        # Weights count as repeated rows, so classes are balanced by their total weight.
        codes = np.unique(labels, return_inverse=True)[1]
        totals = np.bincount(codes, weights)
        weights *= totals.mean() / np.where(totals > 0, totals, 1)[codes]
    elif class_weight is not None:
        weights *= compute_sample_weight(class_weight, labels)
    if (weights < 0).any():
        raise ValueError("Sample and class weights must not be negative")
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number")
    return weights
