"""The steps of `DigitClassifier.fit`. The constants come from cross-validation on training sets."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from fastdigits import _core
from fastdigits._arrays import Array, row_chunks
from fastdigits._eigen import leading_eigenpairs
from fastdigits._images import Layout
from fastdigits.features import describe

COORDINATES = 160  # principal components, and one constant that gives linear terms and a bias
_CONSTANT = 0.3  # the other coordinates have a length of about 1
_WHITENING = 0.45  # from 0 for none, to 1 for equal variances
_PROJECTION_SAMPLE = 10_000
_TOLERANCE = 0.07

_LEAST_DEGREES, _MOST_DEGREES = 2, 10
_COPY_BUDGET = 70_000  # shared among the images near a boundary, within the next two limits
_FEWEST_COPIES, _MOST_COPIES = 2, 8

_FOLDS = 5
_ENOUGH_HELD_OUT = 5_000


class View:
    """Trains one view's machines, with rotated copies of the images near a boundary."""

    def __init__(
        self, rows: Array, layout: Layout, codes: Array, align: bool, rng: np.random.Generator
    ) -> None:
        self.rows, self.layout, self.codes, self.align, self.rng = rows, layout, codes, align, rng
        self.classes = int(codes.max()) + 1
        self.projection = self._principal_projection()
        self.points = describe(rows, layout, align=align, projection=self.projection)
        self.near_boundary = np.zeros(len(rows), bool)

    def rehearse(self, held_out: Array, cost: float) -> Array:
        """Fit without the `held_out` rows and return their scores; note rows inside a margin."""
        points, codes = np.delete(self.points, held_out, axis=0), np.delete(self.codes, held_out)
        forms = _core.fit_quadratic(points, codes, self.classes, cost, _TOLERANCE)
        clear = np.flatnonzero(~self.near_boundary)
        for chunk in row_chunks(len(clear), max(8 * self.classes, 16 * COORDINATES)):
            rows = clear[chunk]
            scores = _core.score_quadratic(self.points[rows], forms)
            margins = np.where(self.codes[rows, None] == np.arange(self.classes), scores, -scores)
            self.near_boundary[rows] = (margins < 1).any(axis=1)
        return _core.score_quadratic(self.points[held_out], forms)

    def fit(self, cost: float) -> Array:
        """Return the machines for all the rows, and copies of those that `rehearse` noted."""
        doubtful = np.flatnonzero(self.near_boundary)
        copies = int(np.clip(_COPY_BUDGET // max(1, len(doubtful)), _FEWEST_COPIES, _MOST_COPIES))
        sources = np.repeat(doubtful, copies)
        points = np.empty((len(self.points) + len(sources), COORDINATES), np.float32)
        points[: len(self.points)] = self.points
        self._describe_rotated(sources, self.projection, points[len(self.points) :])
        codes = np.concatenate([self.codes, self.codes[sources]])
        # Copies repeat much of their source, so each row counts for less.
        row_cost = cost / (1 + copies) ** 0.6
        return _core.fit_quadratic(points, codes, self.classes, row_cost, _TOLERANCE)

    def _describe_rotated(self, sources: Array, projection: Array | None, out: Array) -> None:
        """Describe these rows in chunks, turned alternately left and right."""
        for chunk in row_chunks(len(sources), 8 * self.rows.shape[1]):
            images = self.rows[sources[chunk]]
            angles = np.radians(self.rng.uniform(_LEAST_DEGREES, _MOST_DEGREES, len(images)))
            angles[::2] *= -1
            describe(
                images,
                self.layout,
                align=self.align,
                angles=angles,
                projection=projection,
                out=out[chunk],
            )

    def _principal_projection(self) -> Array:
        """Rotated copies give even a tiny training set more directions than it has images."""
        size = min(_PROJECTION_SAMPLE, _MOST_COPIES * len(self.rows))
        sample = np.sort(np.resize(self.rng.permutation(len(self.rows)), size))
        features = np.empty((size, _core.GRADIENT_FEATURES), np.float32)
        self._describe_rotated(sample, None, features)
        mean, scatter = _core.gram(features)
        variances, axes = leading_eigenpairs(scatter / size, COORDINATES - 1)
        variances = np.maximum(variances, 1e-5)  # so that empty directions are not blown up
        gains = variances ** (-_WHITENING / 2)
        weights = axes * gains[:, None] / np.sqrt(variances @ gains**2)
        projection = np.zeros((COORDINATES, len(mean) + 1), np.float32)
        projection[:-1] = np.column_stack([weights, -weights @ mean])
        projection[-1, -1] = _CONSTANT
        return projection


def held_out_parts(codes: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Yield stratified folds until enough rows are held out. A class's only row never is."""
    order = np.lexsort((rng.random(len(codes)), codes))
    order = order[np.bincount(codes)[codes[order]] > 1]
    folds = max(_FOLDS, len(order) // (2 * _ENOUGH_HELD_OUT))
    for fold in range(folds):
        yield order[fold::folds]
        if (fold + 1) * len(order) >= folds * _ENOUGH_HELD_OUT:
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
