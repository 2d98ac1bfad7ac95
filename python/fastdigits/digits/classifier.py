"""The most accurate recipe: quadratic support vector machines on two views of the gradients.

The plain view measures an image as it is, and survives clutter and missing parts. The aligned
view follows the ink, and is better on clean handwriting. Held-out images decide their shares.
"""

from math import inf
from numbers import Real
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state

from fastdigits import _core
from fastdigits._arrays import Array, as_samples, row_chunks
from fastdigits._confusion import MAX_CLASSES
from fastdigits._dense import single_threaded_blas
from fastdigits._estimator import checked_labels, unchanged_on_failure
from fastdigits._progress import progress_bar
from fastdigits.digits.training import COORDINATES, View, calibrate, held_out_parts
from fastdigits.features import ImageEstimator, describe

_ALIGNED = (False, True)  # one for each view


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
        Seeds the rotated copies and the held-out part.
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

    classes_: Array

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
        with unchanged_on_failure(self), single_threaded_blas():
            rows = self._record_layout(X)
            self.classes_, codes = checked_labels(y, len(rows))
            if len(self.classes_) > MAX_CLASSES:
                raise ValueError(
                    f"y has {len(self.classes_):,} classes: the limit is {MAX_CLASSES:,}"
                )
            self._fit_views(rows, codes)
        return self

    def _fit_views(self, rows: Array, codes: Array) -> None:
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        parts = list(held_out_parts(codes, rng))
        projections, forms, held_out_scores = [], [], []
        with progress_bar("Fitting", 2 * len(_ALIGNED), shown=self.verbose, unit="step") as bar:
            for align in _ALIGNED:
                view = View(rows, self.image_shape_, codes, align, rng)
                projections.append(view.projection)
                held_out_scores.append(np.vstack([view.rehearse(part, self.C) for part in parts]))
                bar.update()
                forms.append(view.fit(self.C))
                bar.update()
        self.projections_, self.coef_ = np.array(projections), np.array(forms)
        self.view_weights_ = calibrate(np.array(held_out_scores), codes[np.concatenate(parts)])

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
        for chunk in row_chunks(len(rows), max(rows.shape[1], 4 * COORDINATES)):
            images = as_samples(rows[chunk], first_row=chunk.start)
            for align, projection, forms, weight in zip(
                _ALIGNED, self.projections_, self.coef_, self.view_weights_, strict=True
            ):
                points = describe(images, self.image_shape_, align=align, projection=projection)
                scores[chunk] += weight * _core.score_quadratic(points, forms)
        if not np.isfinite(scores).all():
            raise ValueError("The model is damaged: its scores are not finite")
        return scores
