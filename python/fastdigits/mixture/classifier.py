"""Bayes' rule over one mixture for each class."""

from copy import copy
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from fastdigits._arrays import Array
from fastdigits._estimator import (
    checked_labels,
    checked_matrix,
    checked_weights,
    unchanged_on_failure,
)
from fastdigits._progress import progress_bar
from fastdigits.mixture.estimator import GaussianMixture
from fastdigits.mixture.rows import Rows


class GaussianMixtureClassifier(ClassifierMixin, BaseEstimator):
    """Fits a `GaussianMixture` to each class, and predicts the class that explains a row best.

    Parameters
    ----------
    n_components : int, optional
        For each class, and at most one for each of its rows. By default 16, or fewer for a class
        that has under 15 rows for each: a Gaussian on one or two rows generalises badly.
    reg_covar : "auto", float or array of shape (n_features,), default="auto"
        Added to every variance. "auto" follows the scale of each feature, so that one stray pixel
        cannot rule a class out.
    tol : float, default=1e-2
    max_iter : int, default=200
    n_init : int, default=1
        As in `GaussianMixture`.
    random_state : int or RandomState, optional
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    classes_ : ndarray
        The labels that have any weight.
    class_prior_ : ndarray
        Each class's share of the weight.
    mixtures_ : list of GaussianMixture
    n_iter_ : ndarray
        Iterations of EM, for each class.

    Examples
    --------
    >>> model = GaussianMixtureClassifier(2).fit([[0], [5], [9]], ["edge", "middle", "edge"])
    >>> model.predict([[8], [4]]).tolist()
    ['edge', 'middle']
    """

    _fitted_shapes: ClassVar[dict[str, tuple[str | int, ...]]] = {
        "classes_": ("classes",),
        "class_prior_": ("classes",),
        "mixtures_": ("classes",),
    }

    def __init__(
        self,
        n_components: int | None = None,
        *,
        reg_covar: ArrayLike = "auto",
        tol: float = 1e-2,
        max_iter: int = 200,
        n_init: int = 1,
        random_state: int | RandomState | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.reg_covar = reg_covar
        self.tol = tol
        self.max_iter = max_iter
        self.n_init = n_init
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> "GaussianMixtureClassifier":
        """Fit the mixtures. A row of weight 2 counts as two rows."""
        if self.n_components is not None:
            check_scalar(self.n_components, "n_components", Integral, min_val=1)
        with unchanged_on_failure(self):
            matrix = checked_matrix(self, X, fitting=True)
            classes, codes = checked_labels(y, len(matrix))
            weights = checked_weights(sample_weight, len(matrix))
            weights = np.ones(len(matrix)) if weights is None else weights / weights.max()
            self._fit(Rows(matrix), classes, codes, weights)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the likeliest class of each row."""
        likeliest = self._log_joint(X).argmax(axis=1)
        return self.classes_[likeliest]

    def predict_log_proba(self, X: ArrayLike) -> Array:
        """Return the log of each class's posterior probability."""
        return log_softmax(self._log_joint(X), axis=1)

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return each class's posterior probability."""
        return np.exp(self.predict_log_proba(X))

    def sample(
        self, label: Any, n_samples: int = 1, random_state: int | RandomState | None = None
    ) -> Array:
        """Draw rows of one class, in random order and without the noise that `reg_covar` adds."""
        check_is_fitted(self)
        if label not in (labels := self.classes_.tolist()):
            raise ValueError(f"{label!r} is not one of the classes, {labels}")
        random = check_random_state(self.random_state if random_state is None else random_state)
        mixture = copy(self.mixtures_[labels.index(label)]).set_params(random_state=random)
        mixture.covariances_ = np.maximum(mixture.covariances_ - mixture.reg_covar, 0)
        return random.permutation(mixture.sample(n_samples)[0])

    def _fit(self, rows: Rows, classes: Array, codes: Array, weights: Array) -> None:
        rows.require_finite()
        counted = np.flatnonzero(weights)
        present, codes = np.unique(codes[counted], return_inverse=True)
        self.classes_ = classes[present]
        self.class_prior_ = np.bincount(codes, weights[counted]) / weights.sum()

        reg_covar = self.reg_covar
        if isinstance(reg_covar, str) and reg_covar == "auto":
            some = counted[np.linspace(0, len(counted) - 1, min(len(counted), 2048), dtype=int)]
            reg_covar = _smoothing(rows.take(some).astype(np.float64), weights[some])
        seeds = check_random_state(self.random_state).randint(2**31, size=len(self.classes_))
        self.mixtures_ = []
        with progress_bar("Mixtures", len(seeds), shown=self.verbose, unit="class") as bar:
            for code, seed in enumerate(seeds.tolist()):
                members = counted[codes == code]
                supported = min(16, max(1, len(members) // 15))
                mixture = GaussianMixture(
                    min(self.n_components or supported, len(members)),
                    reg_covar=reg_covar,
                    tol=self.tol,
                    max_iter=self.max_iter,
                    n_init=self.n_init,
                    random_state=seed,
                )
                self.mixtures_.append(mixture.fit(rows.take(members), None, weights[members]))
                bar.update()
        self.n_iter_ = np.array([mixture.n_iter_ for mixture in self.mixtures_])

    def _log_joint(self, X: ArrayLike) -> Array:
        rows = Rows(checked_matrix(self, X, fitting=False))
        scores = [rows.scores(mixture._mixture()).log_likelihoods for mixture in self.mixtures_]
        return np.stack(scores, axis=1) + np.log(self.class_prior_)


def _smoothing(samples: Array, weights: Array) -> Array:
    """Return a twentieth of each feature's fourth central moment over its second.

    That is the squared size of a deviation when there is one: of the ink, for a pixel that is
    nearly always blank, whose variance would be far too small.
    """
    lengths = np.abs(samples - np.median(samples, axis=0)).max(axis=1)
    usual = lengths <= 30 * (np.quantile(lengths, 0.9, method="lower") or np.inf)
    samples, weights = samples[usual] - samples[usual][0], weights[usual]
    squares = np.square(samples - np.average(samples, axis=0, weights=weights))
    variances = np.average(squares, axis=0, weights=weights)
    # With no more rows than features, PCA's last component holds nothing but rounding errors.
    varies = variances > (1e-12 * variances.max() if len(samples) <= len(variances) else 0)
    if not varies.any():
        return np.full(len(variances), 1e-6)
    scales = np.average(squares * (squares / np.where(varies, variances, 1)), 0, weights)
    return np.where(varies, scales, scales[varies].mean()) / 20
