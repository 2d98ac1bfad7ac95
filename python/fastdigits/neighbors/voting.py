"""From neighbours to classes."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from fastdigits import _core
from fastdigits._arrays import Array

WEIGHTS = ("uniform", "distance", "similarity")
TIE_BREAKS = ("lowest", "nearest")


def check_voting(weights: str, tie_break: str, metric: _core.Metric) -> None:
    if weights not in WEIGHTS:
        raise ValueError(f"weights must be one of {', '.join(WEIGHTS)}, not {weights!r}")
    if weights == "similarity" and metric != _core.Metric.cosine:
        raise ValueError(f"weights='similarity' needs metric='cosine', not {metric.name!r}")
    if tie_break not in TIE_BREAKS:
        raise ValueError(f"tie_break must be one of {', '.join(TIE_BREAKS)}, not {tie_break!r}")


def as_labels(y: ArrayLike, n_samples: int, name: str) -> Array:
    """Return one label for each sample, without importing scikit-learn."""
    labels = np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"{name} must be one label for each sample, not of shape {labels.shape}")
    if len(labels) != n_samples:
        raise ValueError(f"{name} has {len(labels)} labels, but there are {n_samples} samples")
    if labels.dtype.kind == "f":
        bad = ~np.isfinite(labels) | (labels != np.floor(labels))
    elif labels.dtype == object:
        bad = np.array([not isinstance(label, str | Integral | np.bool_) for label in labels])
    else:
        return labels
    if bad.any():
        row = bad.argmax()
        raise ValueError(f"{name} holds {labels[row]} in row {row}, which is not a class label")
    return labels


def vote_weights(distances: Array, weights: str) -> Array:
    """Weigh neighbours, so that the first k weights are right for every k."""
    if weights == "uniform":
        return np.ones_like(distances)
    if weights == "similarity":
        votes = np.maximum(1 - distances, 0)
    else:
        nearest = distances[:, :1]
        # Scaling by a power of two changes no comparison, and keeps 1 / d from overflowing.
        unit = np.ldexp(0.5, np.frexp(nearest)[1])
        with np.errstate(divide="ignore", over="ignore"):
            votes = np.where(nearest == 0, distances == 0, unit / distances)
    votes[votes[:, 0] == 0] = 1
    return votes


def winners(classes: Array, votes: Array, n_classes: int, tie_break: str, ks: ArrayLike) -> Array:
    """Return each query's leading class number after each of the ascending `ks` neighbours."""
    return _core.count_votes(
        classes, votes, n_classes, np.asarray(ks, np.int64), tie_break == "nearest"
    )
