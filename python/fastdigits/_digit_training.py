"""The steps of `DigitClassifier.fit`. The constants come from cross-validation on training sets."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.optimize import minimize
from scipy.special import log_softmax

from fastdigits import _core
from fastdigits._arrays import Array, row_chunks
from fastdigits._eigen import leading_eigenpairs
from fastdigits._images import Layout
from fastdigits.features import PLAIN_GRID, describe

COORDINATES = 160  # principal components, and one constant that gives linear terms and a bias
_CONSTANT = 0.3
_WHITENING = 0.3  # from 0 for none, to 1 for equal variances
_PROJECTION_SAMPLE = 10_000
_TOLERANCE = 0.1

_GRID_COUNT = 251
_DEGREES = (4, 10)
_BEND = 0.8  # pixels
_BEND_SMOOTHNESS = 5
_COPY_BUDGET = 48_000
_COPIES = (2, 12)
_COPY_COST = 0.6
_MARGIN = 1

_FOLDS = 5
_ENOUGH_HELD_OUT = 5_000


class View:
    """Trains one view's machines, with distorted copies of the images near a boundary."""

    def __init__(
        self, rows: Array, layout: Layout, codes: Array, align: bool, rng: np.random.Generator
    ) -> None:
        self.rows, self.layout, self.codes, self.align, self.rng = rows, layout, codes, align, rng
        self.classes = int(codes.max()) + 1
        self.grids = _bent_grids(rng)
        self.projection = self._principal_projection()
        self.points = describe(rows, layout, align=align, projection=self.projection)
        self.near_boundary = np.zeros(len(rows), bool)

    def rehearse(self, held_out: Array, cost: float) -> Array:
        """Fit without the `held_out` rows and return their scores, noting the doubtful rows."""
        points, codes = np.delete(self.points, held_out, axis=0), np.delete(self.codes, held_out)
        forms = _core.fit_quadratic(points, codes, self.classes, cost, _TOLERANCE)
        scores = _core.score_quadratic(self.points, forms)
        margins = np.where(self.codes[:, None] == np.arange(self.classes), scores, -scores)
        self.near_boundary |= margins.min(axis=1) < _MARGIN
        return scores[held_out]

    def fit(self, cost: float) -> Array:
        """Return the machines for all the rows, and copies of those that `rehearse` noted."""
        doubtful = np.flatnonzero(self.near_boundary)
        copies = int(np.clip(_COPY_BUDGET // max(1, len(doubtful)), *_COPIES))
        sources = np.repeat(doubtful, copies)
        points = np.concatenate([self.points, *self._distorted(sources, self.projection)])
        codes = np.concatenate([self.codes, self.codes[sources]])
        return _core.fit_quadratic(
            points, codes, self.classes, cost / (1 + copies) ** _COPY_COST, _TOLERANCE
        )

    def _distorted(self, sources: Array, projection: Array | None) -> Iterator[Array]:
        for chunk in row_chunks(len(sources), 8 * self.rows.shape[1]):
            yield describe(
                self.rows[sources[chunk]],
                self.layout,
                align=self.align,
                grids=self.grids,
                projection=projection,
            )

    def _principal_projection(self) -> Array:
        """Distorted copies give even a tiny training set more directions than it has images."""
        count = len(self.rows)
        sample = np.resize(self.rng.permutation(count), min(_PROJECTION_SAMPLE, _COPIES[1] * count))
        mean, scatter = _core.gram(np.concatenate(list(self._distorted(np.sort(sample), None))))
        variances, axes = leading_eigenpairs(scatter / len(sample), COORDINATES - 1)
        variances = np.maximum(variances, 1e-5)  # of a total below 1
        gains = variances ** (-_WHITENING / 2)
        weights = axes * gains[:, None] / np.sqrt(variances @ gains**2)
        projection = np.zeros((COORDINATES, len(mean) + 1), np.float32)
        projection[:-1] = np.column_stack([weights, -weights @ mean])
        projection[-1, -1] = _CONSTANT
        return projection


def _bent_grids(rng: np.random.Generator) -> Array:
    """Sampling grids that turn alternately left and right, and wobble as a hand does."""
    angles = np.radians(rng.uniform(*_DEGREES, _GRID_COUNT)) * (-1) ** np.arange(_GRID_COUNT)
    turned = (PLAIN_GRID[0] + 1j * PLAIN_GRID[1]) * np.exp(1j * angles)[:, None, None]
    noise = rng.standard_normal((_GRID_COUNT, *PLAIN_GRID.shape))
    wobble = gaussian_filter(noise, _BEND_SMOOTHNESS, axes=(2, 3), mode="wrap")
    wobble -= wobble.mean(axis=(2, 3), keepdims=True)
    grids = np.stack([turned.real, turned.imag], axis=1) + wobble * (_BEND / wobble.std())
    return grids.astype(np.float32)


def held_out_parts(codes: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Yield stratified folds until enough rows are held out. A class's only row never is."""
    order = np.lexsort((rng.random(len(codes)), codes))
    order = order[np.bincount(codes)[codes[order]] > 1]
    for fold in range(_FOLDS):
        yield order[fold::_FOLDS]
        if (fold + 1) * len(order) >= _FOLDS * _ENOUGH_HELD_OUT:
            return


def calibrate(scores: Array, codes: Array) -> Array:
    """Return the weights of the views that make the held-out labels most probable.

    A weak prior keeps them finite when there are few rows, or no errors.
    """
    usual_weight = 2.0
    truth = (np.arange(len(codes)), codes)

    def loss_and_gradient(weights: Array) -> tuple[float, Array]:
        log_probabilities = log_softmax(np.tensordot(weights, scores, 1), axis=1)
        residuals = np.exp(log_probabilities)
        residuals[truth] -= 1
        excess = weights - usual_weight
        loss = excess @ excess / 2 - log_probabilities[truth].sum()
        return loss, excess + np.tensordot(scores, residuals)

    start = np.full(len(scores), usual_weight)
    return minimize(loss_and_gradient, start, jac=True, bounds=[(0.01, None)] * len(scores)).x
