"""From neighbours to classes."""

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


def vote_shares(classes: Array, votes: Array, n_classes: int) -> Array:
    """Return each class's share of each query's votes."""
    cells = classes + n_classes * np.arange(len(classes))[:, None]
    totals = np.bincount(cells.ravel(), votes.ravel(), len(classes) * n_classes)
    return totals.reshape(-1, n_classes) / votes.sum(axis=1, keepdims=True)
