"""The most accurate recipe: quadratic support vector machines on two views of the gradients.

The plain view measures an image as it is, and survives clutter and missing parts. The aligned
view follows the ink, and is better on clean handwriting. Held-out images decide their shares.
"""

from collections.abc import Iterator
from math import inf
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh
from scipy.ndimage import gaussian_filter
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state

from fastdigits import _core
from fastdigits._arrays import Array, as_samples, row_chunks
from fastdigits._dense import single_threaded_blas
from fastdigits._estimator import checked_labels
from fastdigits._images import Layout
from fastdigits._progress import progress_bar
from fastdigits.features import PLAIN_GRID, ImageEstimator, describe

_ALIGNED = (False, True)  # one for each view
_COORDINATES = 160  # principal components, and one constant that gives linear terms and a bias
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
_MOST_CLASSES = 10_000


class DigitClassifier(ClassifierMixin, ImageEstimator):
    """The library's most accurate classifier of handwriting and other small images.

    It measures gradient directions in two views of each image, and scores their principal
    components with a quadratic support vector machine for each class. Images may have any size,
    scale, polarity and colour of ink. Probabilities are calibrated on held-out training images.

    Parameters
    ----------
    C : float, default 1.0
        The cost of missing the margin. Lower it if many labels are wrong.
    image_shape : tuple of int, optional
        (height, width) or (height, width, channels), for flat rows that are not square images.
    random_state : int, RandomState or None, default 0
        Seeds the distorted copies and the held-out part.
    verbose : bool, default False
        Show the progress of `fit` on standard error.

    Attributes
    ----------
    classes_ : array of shape (classes,)
    image_shape_ : tuple of int
        Height, width and channels.
    projections_ : array of shape (2, 160, 589)
        For the plain and the aligned view, the map from (gradient features, 1) to coordinates.
    coef_ : array of shape (2, classes, 12880)
        For each view and class, the weight of each product of two coordinates.
    view_weights_ : array of shape (2,)
        Probabilities are the softmax of the views' scores, summed with these weights.

    Examples
    --------
    >>> bars = np.array([np.eye(8), np.eye(8)[::-1]])
    >>> DigitClassifier().fit(bars, ["down", "up"]).predict(255 * bars).tolist()
    ['down', 'up']
    """

    _fitted_shapes: ClassVar[dict[str, tuple[str | int, ...]]] = {
        "classes_": ("classes",),
        "projections_": (len(_ALIGNED), "coordinates", _core.GRADIENT_FEATURES + 1),
        "coef_": (len(_ALIGNED), "classes", "products"),
        "view_weights_": (len(_ALIGNED),),
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        image_shape: tuple[int, ...] | None = None,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.image_shape = image_shape
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike) -> "DigitClassifier":
        """Learn from the images X and their labels y."""
        if not (isinstance(self.C, Real) and 0 < self.C < inf):
            raise ValueError(f"C must be a positive, finite number, not {self.C!r}")
        rows, layout = self._training_rows(X)
        classes, codes = np.unique(checked_labels(y, len(rows)), return_inverse=True)
        if len(classes) > _MOST_CLASSES:
            raise ValueError(f"y has {len(classes)} classes, and the limit is {_MOST_CLASSES}")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        held_out = list(_held_out_parts(codes, rng))

        projections, forms, held_out_scores = [], [], []
        steps = len(_ALIGNED) * (len(held_out) + 2)
        with (
            progress_bar("Fitting", steps, shown=self.verbose, unit="step") as bar,
            single_threaded_blas(),
        ):
            for align in _ALIGNED:
                view = _ViewTraining(rows, layout, codes, align, rng)
                bar.update()
                scores = []
                for part in held_out:
                    scores.append(view.rehearse(part, self.C))
                    bar.update()
                projections.append(view.projection)
                held_out_scores.append(np.concatenate(scores))
                forms.append(view.fit(self.C))
                bar.update()
            weights = _calibrate(np.array(held_out_scores), codes[np.concatenate(held_out)])

        self._record_input(X, layout)
        self.classes_, self.view_weights_ = classes, weights
        self.projections_, self.coef_ = np.array(projections), np.array(forms)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the most probable class of each image."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def predict_log_proba(self, X: ArrayLike) -> Array:
        """Return the logarithm of `predict_proba`."""
        return log_softmax(self._scores(X), axis=1)

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return each image's probability of each class, in the order of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def _scores(self, X: ArrayLike) -> Array:
        rows = self._checked_rows(X)
        scores = np.zeros((len(rows), len(self.classes_)))
        for chunk in row_chunks(len(rows), max(rows.shape[1], 4 * _COORDINATES)):
            images = as_samples(rows[chunk], first_row=chunk.start)
            for align, projection, forms, weight in zip(
                _ALIGNED, self.projections_, self.coef_, self.view_weights_, strict=True
            ):
                points = describe(images, self.image_shape_, align=align, projection=projection)
                scores[chunk] += weight * _core.score_quadratic(points, forms)
        if not np.isfinite(scores).all():
            raise ValueError("The model is damaged: its scores are not finite")
        return scores


class _ViewTraining:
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
        variances, axes = eigh(scatter / len(sample), driver="evd")
        variances, axes = variances[:-_COORDINATES:-1], axes[:, :-_COORDINATES:-1]
        variances = np.maximum(variances, 1e-5)  # of a total below 1
        gains = variances ** (-_WHITENING / 2)
        weights = (axes * gains).T / np.sqrt(variances @ gains**2)
        projection = np.zeros((_COORDINATES, len(mean) + 1), np.float32)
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


def _held_out_parts(codes: Array, rng: np.random.Generator) -> Iterator[Array]:
    """Yield stratified folds until enough rows are held out. A class's only row never is."""
    order = np.lexsort((rng.random(len(codes)), codes))
    order = order[np.bincount(codes)[codes[order]] > 1]
    for fold in range(_FOLDS):
        yield order[fold::_FOLDS]
        if (fold + 1) * len(order) >= _FOLDS * _ENOUGH_HELD_OUT:
            return


def _calibrate(scores: Array, codes: Array) -> Array:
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
