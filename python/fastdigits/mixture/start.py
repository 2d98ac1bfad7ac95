"""The mixture that EM starts from."""

import math

import numpy as np
from numpy.random import Generator, RandomState

from fastdigits import _core
from fastdigits._arrays import Array
from fastdigits.mixture.em import EMPTY, Mixture, Sweep, update
from fastdigits.mixture.rows import Rows

METHODS = ("kmeans", "k-means++", "random", "random_from_data")


def first_guess(
    rows: Rows, n_components: int, method: str, reg_covar: float | Array, random: RandomState
) -> Mixture:
    """Choose centres on a sample of the rows, then fit a Gaussian to the rows nearest to each."""
    rows.require_finite()
    samples, weights = weighted_sample(rows, max(8192, 256 * n_components), random)
    if method == "random":
        return _from_random_shares(samples, weights, n_components, reg_covar, random)
    if method == "random_from_data":
        arrivals = random.exponential(size=len(samples)) / weights
        centres = samples[np.resize(np.argsort(arrivals), n_components)].astype(np.float64)
    else:
        centres = kmeans(samples, weights, n_components, random, 300 if method == "kmeans" else 0)
    return fit_cells(rows.sweep, centres, reg_covar)


def kmeans(
    samples: Array,
    weights: Array,
    n_centres: int,
    random: RandomState | Generator,
    max_iter: int = 300,
) -> Array:
    """Return the centres that greedy k-means++ and then Lloyd's algorithm find."""
    draws = random.random((n_centres, 2 + int(math.log(n_centres))))
    return _core.kmeans(samples, weights, draws, max_iter)


def fit_cells(sweep: Sweep, centres: Array, reg_covar: float | Array) -> Mixture:
    """Fit a Gaussian to the rows nearest to each centre. Equal centres share their rows."""
    # With variances this small, a step of EM gives each row wholly to its nearest centre.
    sharp = 1e-28 * np.clip(np.ptp(centres, axis=0).max(), 1e-100, 1e150) ** 2
    even = np.full(len(centres), 1 / len(centres))
    variances = np.full(centres.shape, sharp if (centres != centres[0]).any() else 1.0)
    weights, means, variances = update(sweep, Mixture(even, centres, variances), reg_covar)[0]
    # A centre that no row chose gets a fair chance.
    unchosen = weights <= 2 * EMPTY
    variances[unchosen] = np.average(variances[~unchosen], axis=0, weights=weights[~unchosen])
    weights = np.where(unchosen, even, weights)
    return Mixture(weights / weights.sum(), means, variances)


def single_gaussian(rows: Rows) -> Mixture:
    """Return the mean and the variance of each feature, as a mixture of one."""
    return fit_cells(rows.sweep, rows.take(np.arange(1)).astype(np.float64), 0)


def weighted_sample(rows: Rows, size: int, random: RandomState) -> tuple[Array, Array]:
    """Return about `size` rows at most, with positive weights that make them stand for all.

    Half of the chances go by squared distance from the mean (Bachem, Lucic and Krause's
    lightweight coreset), so that a small, far cluster is not missed.
    """
    weights = np.ones(len(rows.matrix)) if rows.weights is None else rows.weights
    chances = np.sign(weights)
    if chances.sum() > size:
        overall = single_gaussian(rows)
        spread = overall.variances.mean() or 1.0
        sphere = overall._replace(variances=np.full_like(overall.variances, spread))
        depths = -rows.scores(sphere).log_likelihoods
        costs = weights * (depths - depths.min())
        shares = weights / weights.sum() + costs / (costs.sum() or 1)
        chances = np.minimum(1, size * shares / shares.sum())
    chosen = np.flatnonzero(random.random(len(chances)) < chances)
    return rows.take(chosen), weights[chosen] / chances[chosen]


def _from_random_shares(
    samples: Array, weights: Array, n_components: int, reg_covar: float | Array, random: RandomState
) -> Mixture:
    parts = [
        single_gaussian(Rows(samples, weights * random.uniform(EMPTY, 1, len(samples))))
        for _ in range(n_components)
    ]
    even, means, variances = map(np.concatenate, zip(*parts, strict=True))
    return Mixture(even / n_components, means, variances + reg_covar)
