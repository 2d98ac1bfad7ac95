"""Exact neighbours and EM for rows that are spread over a Dask cluster.

Each chunk of rows goes through the code that one machine would run. Tasks keep no state and their
results are combined in the order of the rows, so neither the schedule nor a lost worker changes an
answer. Needs ``pip install 'fastdigits[dask]'``.
"""

from collections.abc import Callable
from copy import deepcopy
from functools import partial, reduce
from itertools import accumulate, pairwise
from operator import add
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastdigits._arrays import Array, as_matrix, as_samples
from fastdigits._estimator import checked_matrix, checked_weights, unchanged_on_failure
from fastdigits._labels import as_labels, encode_labels
from fastdigits.mixture import GaussianMixture
from fastdigits.mixture.em import Mixture, Sums, chunk_sums
from fastdigits.mixture.rows import Rows, Scores, join_scores
from fastdigits.neighbors.searcher import (
    Neighbors,
    Searcher,
    check_widths,
    checked_k,
    checked_metric,
    merge_neighbors,
)
from fastdigits.neighbors.voting import check_voting, vote_weights, winners

try:
    import dask.array as da
    from dask.delayed import delayed
except ImportError as error:
    raise ImportError("fastdigits.distributed needs: pip install 'fastdigits[dask]'") from error

__all__ = ["fit_mixture", "knn_predict", "knn_search"]

# One task combines at most this many results, so that no worker holds those of every chunk.
_FAN_IN = 8


def knn_search(X: ArrayLike, X_train: da.Array, k: int = 5, *, metric: str = "l2") -> Neighbors:
    """Return exactly what `fastdigits.knn_search` would, for references in a Dask array.

    The queries `X` are sent to every worker, and must fit in memory.

    Examples
    --------
    >>> knn_search([[0, 0]], da.from_array([[3, 4], [0, 1], [9, 9]], chunks=2), k=2)
    (array([[1., 5.]]), array([[1, 0]]))
    """
    queries = as_samples(X, prefer_bytes=True)
    references = _Chunks(X_train, "X_train")
    check_widths(queries, references.no_rows, ("X", "X_train"))
    k = checked_k(k, len(X_train))
    checked_metric(metric)
    search = partial(_search_chunk, queries, k, metric)
    return references.map_reduce(search, partial(merge_neighbors, k=k))


def knn_predict(
    X: ArrayLike,
    X_train: da.Array,
    y_train: ArrayLike,
    k: int = 5,
    *,
    metric: str = "l2",
    weights: str = "uniform",
    tie_break: str = "lowest",
) -> Array:
    """Return exactly what `fastdigits.knn_predict` would, for references in a Dask array."""
    classes, codes = encode_labels(as_labels(y_train, len(X_train), "y_train"))
    check_voting(weights, tie_break, checked_metric(metric))
    distances, rows = knn_search(X, X_train, k, metric=metric)
    votes = vote_weights(distances, weights)
    return classes[winners(codes[rows], votes, len(classes), tie_break, [k])[:, 0]]


def fit_mixture(
    model: GaussianMixture, X: da.Array, sample_weight: ArrayLike | None = None
) -> GaussianMixture:
    """Fit `model` to a Dask array, as ``model.fit`` would to within rounding, and return it.

    Every iteration reads all of `X`, so persist it first if it fits in the cluster's memory.

    Examples
    --------
    >>> X = da.from_array([[0], [2], [100], [102]], chunks=3)
    >>> sorted(fit_mixture(GaussianMixture(2, random_state=0), X).means_.ravel().tolist())
    [1.0, 101.0]
    """
    if not isinstance(model, GaussianMixture):
        raise TypeError(f"model must be a fastdigits.GaussianMixture, not {type(model)}")
    chunks = _Chunks(X, "X")
    with unchanged_on_failure(model):
        checked_matrix(model, np.zeros((1, chunks.shape[1])), fitting=not model._resumes())
        model._fit(_RemoteRows(chunks, checked_weights(sample_weight, len(X))))
    return model


class _Chunks:
    """A Dask array of samples, as chunks of whole rows."""

    def __init__(self, array: Any, name: str) -> None:
        if not isinstance(array, da.Array):
            raise TypeError(f"{name} must be a Dask array, not {type(array)}")
        if np.isnan(array.shape).any():
            raise ValueError(f"{name} has an unknown shape: call {name}.compute_chunk_sizes()")
        self.name = name
        self.no_rows = as_matrix(np.empty((0, *array.shape[1:]), array.dtype), name)
        whole: Any = array
        self.shape = (len(whole), self.no_rows.shape[1])
        blocks = whole.rechunk(dict.fromkeys(range(1, array.ndim), -1))
        bounds = pairwise(accumulate(blocks.chunks[0], initial=0))
        self._blocks = [
            (slice(start, stop), block)
            for (start, stop), block in zip(bounds, blocks.to_delayed().ravel(), strict=True)
            if start < stop
        ]

    def map_reduce(self, work: Callable[..., Any], combine: Callable[[Any], Any]) -> Any:
        """Combine ``work(samples, rows)`` of each chunk, where `rows` is its slice of the whole."""
        shared = delayed(work, traverse=False)  # sent once to each worker, and not with every task
        tasks = [delayed(_run)(shared, block, rows, self.name) for rows, block in self._blocks]
        while len(tasks) > 1:
            tasks = [
                delayed(combine)(tasks[i : i + _FAN_IN]) for i in range(0, len(tasks), _FAN_IN)
            ]
        return tasks[0].compute()


class _RemoteRows(Rows):
    """The passes that fitting a mixture makes, each as one Dask computation."""

    def __init__(self, chunks: _Chunks, weights: Array | None) -> None:
        # Only the shape of the matrix is ever read here.
        super().__init__(np.broadcast_to(np.uint8(0), chunks.shape), weights)
        self._map_reduce = chunks.map_reduce

    def sweep(self, mixture: Mixture, origins: Array, thorough: bool) -> Sums:
        add_up = partial(chunk_sums, mixture, origins, thorough, n_rows=len(self.matrix))
        return self._map_reduce(partial(_sum_chunk, add_up, self.weights), partial(reduce, add))

    def scores(self, mixture: Mixture, *, responsibilities: bool = False) -> Scores:
        return self._map_reduce(partial(_score_chunk, mixture, responsibilities), join_scores)

    def require_finite(self) -> None:
        self.take(np.arange(0))

    def take(self, indices: Array) -> Array:
        wanted, positions = np.unique(indices, return_inverse=True)
        return self._map_reduce(partial(_take_from_chunk, wanted), np.concatenate)[positions]


def _run(work: Callable[[Array, slice], Any], block: Array, rows: slice, name: str) -> Any:
    return work(as_samples(block, name, first_row=rows.start), rows)


def _search_chunk(queries: Array, k: int, metric: str, samples: Array, rows: slice) -> Neighbors:
    k = min(k, len(samples))
    distances, found = Searcher(samples, checked_metric(metric), len(queries), k).search(queries, k)
    return distances, found + rows.start


def _sum_chunk(
    add_up: Callable[..., Sums], weights: Array | None, samples: Array, rows: slice
) -> Sums:
    # Arrays arrive from the network at any alignment, which a copy mends.
    return deepcopy(add_up)(samples, None if weights is None else weights[rows].copy())


def _score_chunk(mixture: Mixture, shares: bool, samples: Array, _: slice) -> Scores:
    return Rows(samples).scores(deepcopy(mixture), responsibilities=shares)


def _take_from_chunk(wanted: Array, samples: Array, rows: slice) -> Array:
    return samples[wanted[(rows.start <= wanted) & (wanted < rows.stop)] - rows.start]
