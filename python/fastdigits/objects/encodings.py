"""Two ways in which mixtures turn a set of descriptors into a vector of fixed length.

Each can also share out the evidence in that vector among the descriptors, given the gradient of a
class's score with respect to the vector.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fastdigits import _core
from fastdigits._arrays import Array
from fastdigits.mixture.em import Mixture

# A descriptor is left out of the sums of a component whose density there is under this fraction of
# the mixture's.
_NEGLIGIBLE = 1e-3


def root_sift(descriptors: Array) -> Array:
    """Return the square roots of the L1-normalised rows (Arandjelovic and Zisserman)."""
    rows = descriptors.astype(np.float32)
    rows /= np.maximum(np.einsum("ij->i", rows), 1)[:, None]  # whole numbers, so the sum is exact
    return np.sqrt(rows, out=rows)


def _log_joint(descriptors: Array, mixtures: Sequence[Mixture]) -> Array:
    return np.hstack([_core.mixture_log_joint(descriptors, mixture) for mixture in mixtures])


def _largest_log_joint(descriptors: Array, mixtures: Sequence[Mixture]) -> Array:
    return _log_joint(descriptors, mixtures).max(axis=0)


def _credit_largest(descriptors: Array, mixtures: Sequence[Mixture], gradient: Array) -> Array:
    """Each component that speaks for the class credits its best match with its lead on the rest."""
    table = _log_joint(descriptors, mixtures)
    leads = table.max(axis=0) - np.quantile(table, 0.95, axis=0)
    return np.bincount(table.argmax(axis=0), np.maximum(gradient, 0) * leads, len(table))


def _fisher_sums(descriptors: Array, mixture: Mixture) -> Array:
    """Return the gradients of the log-likelihood by the means and by the deviations."""
    weights, means, variances = mixture
    _, counts, first, second = _core.mixture_moments(descriptors, None, mixture, means, _NEGLIGIBLE)
    by_mean = first / np.sqrt(variances)
    by_deviation = (second / variances - counts[:, None]) / np.sqrt(2)
    return np.array([by_mean, by_deviation]) / np.sqrt(weights)[:, None]


def _fisher_vector(descriptors: Array, mixtures: Sequence[Mixture]) -> Array:
    """Take signed square roots of the sums, and scale them to unit length (Perronnin et al.)."""
    sums = _fisher_sums(descriptors, mixtures[0]).ravel()
    sizes = np.abs(sums)
    return np.copysign(np.sqrt(sizes / (sizes.sum() or 1)), sums)


def _credit_fisher(descriptors: Array, mixtures: Sequence[Mixture], gradient: Array) -> Array:
    """Each entry's part in the score is split among the descriptors as its sum is."""
    weights, means, variances = mixture = mixtures[0]
    sizes = np.abs(_fisher_sums(descriptors, mixture))
    # The mean size stops a sum that nearly cancels from magnifying its terms without limit.
    by_mean, by_deviation = gradient.reshape(sizes.shape) / np.sqrt(sizes + (sizes.mean() or 1))
    shares = _core.mixture_scores(descriptors, mixture, True)[2] / np.sqrt(weights)
    credit = np.zeros(len(descriptors))
    for k in range(len(weights)):
        gaps = (descriptors - means[k]) / np.sqrt(variances[k])
        terms = gaps * by_mean[k] + (gaps**2 - 1) / np.sqrt(2) * by_deviation[k]
        credit += shares[:, k] * terms.sum(axis=1)
    return credit


class Encoding(NamedTuple):
    encode: Callable[[Array, Sequence[Mixture]], Array]
    credit: Callable[[Array, Sequence[Mixture], Array], Array]


ENCODINGS = {
    "fisher": Encoding(_fisher_vector, _credit_fisher),
    "max": Encoding(_largest_log_joint, _credit_largest),
}
