"""Input checks and contexts that the scikit-learn estimators share."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data
from threadpoolctl import ThreadpoolController

from fastdigits import _core
from fastdigits._arrays import Array, as_matrix
from fastdigits._labels import encode_labels, is_text, label_array


@contextmanager
def unchanged_on_failure(estimator: BaseEstimator) -> Iterator[None]:
    """Put the estimator's attributes back if fitting fails or is interrupted."""
    before = vars(estimator).copy()
    try:
        yield
    except BaseException:
        estimator.__dict__ = before
        raise


def limited_threads(n_jobs: int | None) -> AbstractContextManager[Any]:
    """Hold the kernels to `n_jobs` threads. None and -1 are all of them, and -2 all but one."""
    if n_jobs is None:
        return nullcontext()
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    available = _core.thread_count()
    threads = min(n_jobs, available) if n_jobs > 0 else max(available + 1 + n_jobs, 1)
    return _openmp().limit(limits=int(threads))


@cache
def _openmp() -> Any:
    return ThreadpoolController().select(user_api="openmp")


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


def checked_labels(y: ArrayLike | None, n_samples: int) -> tuple[Array, Array]:
    """Return the sorted classes, and the position of each sample's label among them."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None")
    labels = column_or_1d(label_array(y), warn=True)
    if len(labels) != n_samples:
        raise ValueError(f"X has {n_samples} samples, but y has {len(labels)} labels")
    if not is_text(labels):
        check_classification_targets(labels)  # first, since it refuses what cannot be sorted
        return encode_labels(labels)
    classes, codes = encode_labels(labels)
    check_classification_targets(codes)  # it counts the classes twice, which is slow for text
    return classes, codes


def checked_weights(sample_weight: ArrayLike | None, n_samples: int) -> Array | None:
    """Return a float64 weight for each sample, or None if there are none."""
    if sample_weight is None:
        return None
    given = np.full(n_samples, sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights: Array = check_array(
        given, ensure_2d=False, dtype=np.float64, copy=True, input_name="sample_weight"
    )
    if weights.shape != (n_samples,):
        raise ValueError(f"sample_weight has the shape {weights.shape}, not ({n_samples},)")
    if (weights < 0).any():
        raise ValueError("Sample weights must not be negative")
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number")
    return weights


def class_weights(class_weight: Any, classes: Array, codes: Array, weights: Array | None) -> Array:
    """Return each class's factor. `codes` are positions in `classes`, and `weights` their weights.

    scikit-learn's own function does not find labels such as "7" in a dict.
    """
    totals = np.bincount(codes, weights, len(classes))
    if class_weight == "balanced":
        return totals.mean() / np.where(totals > 0, totals, np.inf)
    if not isinstance(class_weight, dict):
        raise ValueError(f"class_weight must be a dict, 'balanced' or None, not {class_weight!r}")
    labels = classes.tolist()
    # A fold may lack a class, so an unknown key is a mistake only if some class has no key.
    if (unknown := class_weight.keys() - labels) and set(labels) - class_weight.keys():
        raise ValueError(f"class_weight names {unknown}, but the classes are {classes}")
    factors = np.array([class_weight.get(label, 1) for label in labels], np.float64)
    if not (np.isfinite(factors).all() and factors.min() >= 0 and factors @ totals > 0):
        raise ValueError(f"class_weight must be finite, not negative, and not all 0: {factors}")
    return factors
