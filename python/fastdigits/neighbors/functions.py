"""The search and the classifier as plain functions."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from fastdigits import _core
from fastdigits._arrays import Array, as_matrix, as_samples
from fastdigits._labels import as_labels, encode_labels, is_text, label_positions
from fastdigits.neighbors.searcher import (
    Neighbors,
    Searcher,
    check_widths,
    checked_k,
    checked_metric,
    without_self,
)
from fastdigits.neighbors.voting import check_voting, vote_weights, winners


def knn_search(
    X: ArrayLike, X_train: ArrayLike, k: int = 5, *, metric: str = "l2", progress: bool = False
) -> Neighbors:
    """Find the exact k nearest rows of `X_train` for each row of `X`.

    Parameters
    ----------
    X, X_train : array-like
        Queries and references: (n, features), (n, height, width) or (n, height, width, channels),
        of any real dtype and layout.
    k : int
        Between 1 and the number of references.
    metric : {"l2", "l1", "cosine"}
        Also "euclidean", "manhattan" and "cityblock". L2 is not squared. Cosine distance lies in
        [0, 2], and is 1 where either row is all zeros.
    progress : bool
        Show a bar on standard error during a long search.

    Returns
    -------
    distances : float64 array of shape (n, k)
    indices : int64 array of shape (n, k)
        Ordered by distance, then by row of `X_train`.

    Examples
    --------
    >>> knn_search([[0, 0]], [[3, 4], [0, 1], [9, 9]], k=2)
    (array([[1., 5.]]), array([[1, 0]]))
    """
    queries, references = _as_pair(X, X_train, ("X", "X_train"))
    k = checked_k(k, len(references))
    searcher = Searcher(references, checked_metric(metric), len(queries), k)
    return searcher.search(queries, k, progress=progress)


def knn_predict(
    X: ArrayLike,
    X_train: ArrayLike,
    y_train: ArrayLike,
    k: int = 5,
    *,
    metric: str = "l2",
    weights: str = "uniform",
    tie_break: str = "lowest",
    progress: bool = False,
) -> Array:
    """Label each row of `X` by a vote of its k nearest rows of `X_train`.

    Parameters
    ----------
    X, X_train, k, metric, progress
        As in `knn_search`.
    y_train : array-like of shape (n_references,)
        Integers, strings, booleans or whole-valued floats. They come back as given.
    weights : {"uniform", "distance", "similarity"}
        "distance" is 1 / d, and exact matches take the whole vote. "similarity", for cosine only,
        is max(0, 1 - d), or uniform if all of those are 0.
    tie_break : {"lowest", "nearest"}
        A tied vote goes to the lowest label, or to the tied class with the nearest member.

    Examples
    --------
    >>> knn_predict([[1], [8]], [[0], [2], [9]], ["low", "low", "high"], k=1).tolist()
    ['low', 'high']
    """
    queries, references = _as_pair(X, X_train, ("X", "X_train"))
    k = checked_k(k, len(references))
    classes, codes = encode_labels(as_labels(y_train, len(references), "y_train"))
    check_voting(weights, tie_break, checked_metric(metric))
    searcher = Searcher(references, checked_metric(metric), len(queries), k)
    predicted = np.empty(len(queries), np.int64)
    for chunk, (distances, rows) in searcher.search_in_chunks(queries, k, progress=progress):
        votes = vote_weights(distances, weights)
        predicted[chunk] = winners(codes[rows], votes, len(classes), tie_break, [k])[:, 0]
    return classes[predicted]


def sweep_k(
    X_train: ArrayLike,
    y_train: ArrayLike,
    ks: Iterable[int] = range(1, 26),
    *,
    X_test: ArrayLike | None = None,
    y_test: ArrayLike | None = None,
    metric: str = "l2",
    weights: str = "uniform",
    tie_break: str = "lowest",
    progress: bool = False,
) -> Array:
    """Count the errors of `knn_predict` for each k in `ks`, from a single search.

    Each training row is classified by all the others (leave-one-out), unless `X_test` and `y_test`
    are given. Returns an int64 array in the order of `ks`.

    Examples
    --------
    >>> sweep_k([[0], [1], [2], [8], [9]], [0, 0, 0, 1, 1], ks=[1, 3]).tolist()
    [0, 2]
    """
    if (X_test is None) != (y_test is None):
        raise ValueError("X_test and y_test must be given together")
    leave_one_out = X_test is None
    names = ("X_train" if leave_one_out else "X_test", "X_train")
    queries, references = _as_pair(X_train if X_test is None else X_test, X_train, names)
    labels = as_labels(y_train, len(references), "y_train")
    truth = labels if y_test is None else as_labels(y_test, len(queries), "y_test")
    if len(truth) and is_text(truth) != is_text(labels):
        raise ValueError("y_train and y_test must both be numbers or both be text")
    wanted = [checked_k(k, len(references) - leave_one_out) for k in ks]
    if not wanted:
        raise ValueError("ks is empty")
    ascending, positions = np.unique(wanted, return_inverse=True)
    classes, codes = encode_labels(labels)
    check_voting(weights, tie_break, checked_metric(metric))

    searched = max(wanted) + leave_one_out
    searcher = Searcher(references, checked_metric(metric), len(queries), searched)
    true_codes = label_positions(truth, classes)
    errors = np.zeros(len(ascending), np.int64)
    for chunk, found in searcher.search_in_chunks(
        queries, searched, progress=progress, name=names[0]
    ):
        distances, rows = without_self(found, chunk.start) if leave_one_out else found
        votes = vote_weights(distances, weights)
        predicted = winners(codes[rows], votes, len(classes), tie_break, ascending)
        errors += (predicted != true_codes[chunk, None]).sum(axis=0)
    return errors[positions]


def pairwise_distances(X: ArrayLike, Y: ArrayLike | None = None, metric: str = "l2") -> Array:
    """Return the float64 distance from each row of `X` to each row of `Y` (default: of `X`).

    The values are exactly those of `knn_search`.

    Examples
    --------
    >>> pairwise_distances([[0, 0]], [[3, 4], [1, 1]], metric="l1")
    array([[7., 2.]])
    """
    left = as_samples(X, "X", prefer_bytes=True)
    right = left if Y is None else as_samples(Y, "Y", prefer_bytes=True)
    check_widths(left, right, ("X", "Y"))
    return _core.pairwise_distances(left, right, checked_metric(metric))


def _as_pair(
    queries: ArrayLike, references: ArrayLike, names: tuple[str, str]
) -> tuple[Array, Array]:
    pair = as_matrix(queries, names[0]), as_matrix(references, names[1])
    check_widths(*pair, names)
    return pair
