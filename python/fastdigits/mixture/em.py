"""Expectation-maximisation, over any data for which one pass can be made."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastdigits import _core
from fastdigits._arrays import Array

# Less mass than this, in rows, makes a component empty. It is also added to every component's.
EMPTY = 10 * float(np.finfo(np.float64).eps)


class Mixture(NamedTuple):
    """The parameters, in float64, with a row for each component."""

    weights: Array
    means: Array
    variances: Array


@dataclass(frozen=True)
class Sums:
    """What a pass returns. Those of disjoint chunks of rows add up."""

    log_likelihood: float
    counts: Array  # of responsibilities
    first: Array  # of responsibility * (row - origin)
    second: Array  # of responsibility * (row - origin) ** 2

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(*(value + getattr(other, name) for name, value in vars(self).items()))


# Takes the first three arguments of `chunk_sums`, and returns the total over all the data.
Sweep = Callable[[Mixture, Array, bool], Sums]


def chunk_sums(
    mixture: Mixture,
    origins: Array,
    thorough: bool,
    samples: Array,
    weights: Array | None,
    n_rows: int,
) -> Sums:
    """Make the pass over one chunk, from `kernel_rows`, of data that has `n_rows` rows in all.

    Unless `thorough`, the pass may deny a component a negligible fraction of the mass that its
    weight stands for. The fewer the rows, the more each matters, and the less there is to save.
    """
    negligible = 1e-20 if thorough else min(1e-4, (n_rows / 1e7) ** 2)
    return Sums(*_core.mixture_moments(samples, weights, mixture, origins, negligible))


def iterate(
    sweep: Sweep, mixture: Mixture, reg_covar: float | Array
) -> Iterator[tuple[Mixture, float]]:
    """Yield, for ever, the next mixture and the mean log-likelihood under the one before it."""
    while True:
        mixture, log_likelihood = update(sweep, mixture, reg_covar)
        require_spread(mixture)
        yield mixture, log_likelihood


@np.errstate(over="ignore", invalid="ignore")
def update(sweep: Sweep, mixture: Mixture, reg_covar: float | Array) -> tuple[Mixture, float]:
    """Make one E-step and one M-step. An empty component keeps its mean and its variance.

    One pass nearly always does. It is repeated, with more care, when a component has lost so much
    mass that what was neglected matters, or has moved so far that its variance would cancel.
    """
    origins, thorough = mixture.means, False
    for _ in range(4):
        sums = sweep(mixture, origins, thorough)
        total = sums.counts.sum()
        counts = sums.counts + EMPTY
        alive = (sums.counts > EMPTY)[:, None]
        masses = np.where(alive, sums.counts[:, None], np.inf)
        shifts = sums.first / masses
        spreads = np.maximum(sums.second / masses - shifts**2, 0)
        variances = np.where(alive, spreads + reg_covar, mixture.variances)
        means = origins + shifts
        if not (np.isfinite(sums.log_likelihood) and np.isfinite(variances).all()):
            raise ValueError("X is too large for its variances to be represented: rescale it")

        starved = not thorough and (counts < 1e-2 * total * mixture.weights).any()
        cancelled = ((shifts**2 > 1e7 * variances) & (means != origins)).any()
        if not (starved or cancelled):
            break
        origins, thorough = means, True
    return Mixture(counts / counts.sum(), means, variances), float(sums.log_likelihood / total)


def require_spread(mixture: Mixture) -> None:
    """Raise if a variance is zero, for then the likelihood has no maximum."""
    collapsed = np.argwhere(mixture.variances < np.finfo(np.float64).tiny)
    if len(collapsed):
        component, feature = collapsed[0]
        raise ValueError(
            f"Component {component} has no variance in feature {feature}, so its density is "
            "infinite: increase reg_covar"
        )
