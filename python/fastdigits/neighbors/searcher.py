"""Feeds arrays of any size and layout to the search driver, a bounded chunk at a time."""

from collections.abc import Iterable, Iterator
from numbers import Integral

import numpy as np

from fastdigits import _core
from fastdigits._arrays import Array, as_samples, row_chunks
from fastdigits._progress import progress_bar

Neighbors = tuple[Array, Array]  # distances and row numbers, nearest first

METRICS = {
    "l2": _core.Metric.l2,
    "euclidean": _core.Metric.l2,
    "l1": _core.Metric.l1,
    "manhattan": _core.Metric.l1,
    "cityblock": _core.Metric.l1,
    "cosine": _core.Metric.cosine,
}


def checked_metric(metric: str) -> _core.Metric:
    if not isinstance(metric, str) or metric not in METRICS:
        raise ValueError(f"metric must be one of {', '.join(METRICS)}, not {metric!r}")
    return METRICS[metric]


def checked_k(k: int, n_references: int, name: str = "k") -> int:
    if not isinstance(k, Integral) or isinstance(k, bool):
        raise TypeError(f"{name} must be an integer, not {k!r}")
    if not 1 <= k <= n_references:
        raise ValueError(
            f"{name} must be between 1 and the number of references "
            f"(n_samples = {n_references}), not {k}"
        )
    return int(k)


def check_widths(queries: Array, references: Array, names: tuple[str, str]) -> None:
    if queries.shape[1] != references.shape[1]:
        raise ValueError(
            f"{names[0]} has {queries.shape[1]} features, but {names[1]} has {references.shape[1]}"
        )


def merge_neighbors(parts: Iterable[Neighbors], k: int) -> Neighbors:
    """Return the k nearest of several results, given in the order of their references."""
    distances, rows = (np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True))
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, nearest, 1), np.take_along_axis(rows, nearest, 1)


def without_self(neighbors: Neighbors, first_row: int) -> Neighbors:
    """Drop each query's own row from a search of the references for one extra neighbour."""
    distances, rows = neighbors
    others = rows != np.arange(first_row, first_row + len(rows))[:, None]
    others[others.all(axis=1), -1] = False  # earlier duplicates crowded the query itself out
    shape = (len(rows), rows.shape[1] - 1)
    return distances[others].reshape(shape), rows[others].reshape(shape)


class Searcher:
    """Searches a 2-D array of references, which it borrows.

    With `keep`, or if they are few, they are prepared now, as far as `n_queries` and `k` make that
    pay. Otherwise each batch of queries prepares one chunk of them at a time, for itself alone.
    """

    def __init__(
        self,
        references: Array,
        metric: _core.Metric,
        n_queries: int,
        k: int,
        *,
        keep: bool = False,
        name: str = "X_train",
    ) -> None:
        self.references = references
        self.metric = metric
        self._name = name
        self._chunks = list(row_chunks(len(references), max(references.shape[1], 128)))
        keep = keep or len(self._chunks) == 1
        self._kept = [self._prepare(part, n_queries, k) for part in self._chunks] if keep else None

    def search(self, queries: Array, k: int, *, progress: bool = False) -> Neighbors:
        parts = [found for _, found in self.search_in_chunks(queries, k, progress=progress)]
        if len(parts) == 1:
            return parts[0]
        distances, rows = zip((np.empty((0, k)), np.empty((0, k), np.int64)), *parts, strict=True)
        return np.concatenate(distances), np.concatenate(rows)

    def search_in_chunks(
        self, queries: Array, k: int, *, progress: bool = False, name: str = "X"
    ) -> Iterator[tuple[slice, Neighbors]]:
        """Yield successive slices of the queries, with their neighbours."""
        chunks = row_chunks(len(queries), max(queries.shape[1], 32 * k, 4096))
        with progress_bar("searching", len(queries), shown=progress, unit="query") as bar:
            for chunk in chunks:
                samples = as_samples(queries[chunk], name, prefer_bytes=True, first_row=chunk.start)
                yield chunk, self._search_chunk(samples, k)
                bar.update(len(samples))

    def _search_chunk(self, queries: Array, k: int) -> Neighbors:
        nearest = self._search_part(0, queries, k)
        for part in range(1, len(self._chunks)):
            distances, rows = self._search_part(part, queries, k)
            nearest = merge_neighbors([nearest, (distances, rows + self._chunks[part].start)], k)
        return nearest

    def _search_part(self, part: int, queries: Array, k: int) -> Neighbors:
        chunk = self._chunks[part]
        index = self._kept[part] if self._kept else self._prepare(chunk, len(queries), k)
        return index.search(queries, min(k, chunk.stop - chunk.start))

    def _prepare(self, chunk: slice, n_queries: int, k: int) -> _core.Index:
        samples = as_samples(
            self.references[chunk], self._name, prefer_bytes=True, first_row=chunk.start
        )
        return _core.build_index(samples, self.metric, n_queries, k, _core.Route.automatic)
