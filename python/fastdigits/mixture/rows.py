"""Passes over the rows of an array, which may be memory-mapped and of any dtype or layout."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from fastdigits import _core
from fastdigits._arrays import Array, as_samples, kernel_rows, row_chunks
from fastdigits.mixture.em import Mixture, Sums, chunk_sums


class Scores(NamedTuple):
    """What a mixture says about each row."""

    log_likelihoods: Array
    likeliest: Array  # component
    responsibilities: Array  # filled only on request


def join_scores(parts: Sequence[Scores]) -> Scores:
    """Return the scores of consecutive chunks of rows as one."""
    return parts[0] if len(parts) == 1 else Scores(*map(np.concatenate, zip(*parts, strict=True)))


class Rows:
    """Weighted rows, in chunks that the kernels can read.

    A large array that needs converting is converted again on each pass, and never held whole.
    NaN and infinity are looked for only when a result shows them.
    """

    def __init__(self, matrix: Array, weights: Array | None = None) -> None:
        self.matrix = matrix
        # Only ratios matter, and a row must weigh about 1 for `EMPTY` to mean anything.
        self.weights = None if weights is None else weights / weights.max()
        self._parts = list(row_chunks(*matrix.shape)) or [slice(0, 0)]
        self._ready: dict[int, Array] = {}

    def sweep(self, mixture: Mixture, origins: Array, thorough: bool) -> Sums:
        """Make one pass of EM."""
        add_up = partial(chunk_sums, mixture, origins, thorough, n_rows=len(self.matrix))
        sums = (
            add_up(chunk, None if self.weights is None else self.weights[part])
            for part, chunk in self._chunks()
        )
        total = reduce(add, sums)
        if not np.isfinite(total.log_likelihood):
            self.require_finite()
        return total

    def scores(self, mixture: Mixture, *, responsibilities: bool = False) -> Scores:
        """Return the log-likelihoods, the likeliest components and, on request, their shares."""
        parts = (_core.mixture_scores(x, mixture, responsibilities) for _, x in self._chunks())
        scores = join_scores([Scores(*part) for part in parts])
        if not (finite := np.isfinite(scores.log_likelihoods)).all():
            self.require_finite()
            raise ValueError(
                f"Row {finite.argmin()} of X has no finite likelihood: it is too far from every "
                "component, or the model's parameters are not valid"
            )
        return scores

    def require_finite(self) -> None:
        """Raise, naming the row, if one holds NaN or infinity."""
        for part, chunk in self._chunks():
            as_samples(chunk, first_row=part.start)

    def take(self, indices: Array) -> Array:
        """Return some of the rows."""
        return as_samples(self.matrix[indices])

    def _chunks(self) -> Iterator[tuple[slice, Array]]:
        for part in self._parts:
            chunk = self._ready.get(part.start)
            if chunk is None:
                chunk = kernel_rows(self.matrix[part])
                if len(self._parts) == 1 or np.may_share_memory(chunk, self.matrix):
                    self._ready[part.start] = chunk
            yield part, chunk
