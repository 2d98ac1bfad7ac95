"""Neighbours among weighted references, where a weight of 2 means two copies of the row."""

from collections.abc import Iterator

import numpy as np

from fastdigits._arrays import Array
from fastdigits.neighbors.searcher import Searcher


def search_by_weight(
    searcher: Searcher, queries: Array, k: int, weights: Array, *, progress: bool
) -> Iterator[tuple[Array, Array, Array, Array]]:
    """Take neighbours until their weights total k.

    Yields the numbers of some queries, and their neighbours' distances, rows and weights taken.
    """
    needed = k * (1 - 1e-12)  # ten weights of 0.1 make one
    total = weights.sum()
    if total < needed:
        raise ValueError(
            f"n_neighbors is {k}, but the sample weights total {total:g}; "
            "they count copies of a row, so scale them up"
        )
    waiting = np.arange(len(queries))
    searched = int(np.ceil(k / weights.mean()))
    while len(waiting):
        searched = min(searched, len(weights))
        short = np.zeros(len(waiting), bool)
        for chunk, (distances, rows) in searcher.search_in_chunks(
            queries, searched, progress=progress
        ):
            short[chunk] = (weights[rows].sum(axis=1) < needed) & (searched < len(weights))
            done = ~short[chunk]
            yield waiting[chunk][done], *_first_by_weight(distances[done], rows[done], k, weights)
        waiting, queries, searched = waiting[short], queries[short], 4 * searched


def _first_by_weight(
    distances: Array, rows: Array, k: int, weights: Array
) -> tuple[Array, Array, Array]:
    # Rows of no weight go last, so that they count neither as exact matches nor in tie-breaks.
    order = np.argsort(weights[rows] == 0, axis=1, kind="stable")
    distances, rows = np.take_along_axis(distances, order, 1), np.take_along_axis(rows, order, 1)
    taken = np.diff(np.minimum(weights[rows].cumsum(axis=1), k), axis=1, prepend=0)
    return np.where(taken > 0, distances, np.inf), rows, taken
