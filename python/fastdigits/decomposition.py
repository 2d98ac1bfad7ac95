"""Principal component analysis."""

from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fastdigits._arrays import Array, as_matrix, as_samples, row_chunks
from fastdigits._dense import affine_map, compact_samples, single_threaded_blas
from fastdigits._estimator import checked_matrix, unchanged_on_failure
from fastdigits._principal_axes import Axes, exact_axes, randomized_axes, svd_axes
from fastdigits._progress import progress_bar

_SOLVERS = ("auto", "covariance_eigh", "full", "randomized")


class PCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Principal component analysis, exact by default.

    The largest entry of each component is positive. Bytes and float32 are transformed to float32,
    and anything else to float64.

    Parameters
    ----------
    n_components : int, float or None, default=None
        How many components to keep. A fraction keeps the fewest that explain more than that share
        of the variance. None keeps ``min(n_samples, n_features)``.
    center : {"features", "global"}, default="features"
        What is subtracted before projecting: each feature's mean, or the mean of all values.
        The components are the same.
    copy : bool, default=True
        False allows scikit-learn to overwrite `X`. Here it is never needed.
    whiten : bool, default=False
        Scale each output to unit variance. A component with no variance gives 0.
    svd_solver : {"auto", "covariance_eigh", "full", "randomized"}, default="auto"
        The first two decompose the smaller Gram matrix. "full" takes the SVD of a centred copy,
        and "randomized" approximates that.
    iterated_power, n_oversamples, random_state
        For the "randomized" solver, as in scikit-learn.
    verbose : bool, default=False
        Show progress on standard error.

    Attributes
    ----------
    components_ : ndarray of shape (n_components_, n_features_in_)
    explained_variance_, explained_variance_ratio_, singular_values_ : ndarray
        One value for each component.
    mean_ : ndarray of shape (n_features_in_,)
        What is subtracted before projecting.
    noise_variance_ : float
        The mean variance of the components that were left out.
    n_components_, n_samples_, n_features_in_ : int

    Examples
    --------
    >>> PCA(1).fit_transform([[0.0, 0.0], [6.0, 8.0]]).round(6)
    array([[-5.],
           [ 5.]])
    """

    _fitted_shapes: ClassVar[dict[str, tuple[str | int, ...]]] = {
        "components_": ("n_components_", "n_features_in_"),
        "explained_variance_": ("n_components_",),
        "explained_variance_ratio_": ("n_components_",),
        "singular_values_": ("n_components_",),
        "mean_": ("n_features_in_",),
    }

    def __init__(
        self,
        n_components: float | None = None,
        *,
        center: str = "features",
        copy: bool = True,
        whiten: bool = False,
        svd_solver: str = "auto",
        iterated_power: int | str = "auto",
        n_oversamples: int = 10,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.center = center
        self.copy = copy
        self.whiten = whiten
        self.svd_solver = svd_solver
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: object = None) -> "PCA":
        """Find the principal components of the rows or images `X`. `y` is not used."""
        if self.center not in ("features", "global"):
            raise ValueError(f"center must be 'features' or 'global', not {self.center!r}")
        if self.svd_solver not in _SOLVERS:
            raise ValueError(f"svd_solver must be one of {_SOLVERS}, not {self.svd_solver!r}")
        with unchanged_on_failure(self):
            samples, unit = compact_samples(checked_matrix(self, X, fitting=True))
            self._keep(self._find_axes(samples), unit, samples.shape)
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Return the coordinates of `X` along the components."""
        X = checked_matrix(self, X, fitting=False)
        weights, single = self.components_, _is_single(X)
        precise = not single
        if self.whiten:
            deviations = np.sqrt(self.explained_variance_)
            weights = weights / np.where(deviations > 0, deviations, np.inf)[:, None]
            # Whitening would magnify the rounding errors of the weakest components.
            precise |= deviations[-1] < 1e-3 * deviations[0]
        result = affine_map(X, self.mean_, weights, np.zeros(len(weights)), precise=precise)
        return result.astype(np.float32, copy=False) if single else result

    def inverse_transform(self, X: ArrayLike) -> Array:
        """Return the rows, in the original features, that have the coordinates `X`."""
        check_is_fitted(self)
        X = as_matrix(X)
        if X.shape[1] != self.n_components_:
            raise ValueError(f"X has {X.shape[1]} columns, but PCA has {self.n_components_}")
        weights = self.components_.T
        if self.whiten:
            weights = weights * np.sqrt(self.explained_variance_)
        return affine_map(X, np.zeros(X.shape[1]), weights, self.mean_, precise=not _is_single(X))

    def get_covariance(self) -> Array:
        """Return the covariance of the probabilistic model: the components, and even noise."""
        check_is_fitted(self)
        excess = np.maximum(self.explained_variance_ - self.noise_variance_, 0)
        with single_threaded_blas():
            covariance: Array = self.components_.T * excess @ self.components_
        return covariance + self.noise_variance_ * np.eye(self.n_features_in_)

    def score_samples(self, X: ArrayLike) -> Array:
        """Return each row's log-density under a Gaussian with `mean_` and `get_covariance()`."""
        X = checked_matrix(self, X, fitting=False)
        count, features = self.components_.shape
        noise = np.full(features - count, self.noise_variance_)
        variances = np.r_[self.explained_variance_, noise]
        if not variances.all():
            raise ValueError("The model has no variance in some direction: lower n_components")
        squares = np.empty(len(X))
        for rows in row_chunks(len(X), 8 * features):
            samples = as_samples(X[rows], first_row=rows.start)
            along = affine_map(samples, self.mean_, self.components_, np.zeros(count), precise=True)
            squares[rows] = np.einsum("ij,ij->i", along / self.explained_variance_, along)
            if count < features:
                missed = affine_map(
                    along, np.zeros(count), self.components_.T, self.mean_, precise=True
                )
                missed -= samples
                squares[rows] += np.einsum("ij,ij->i", missed, missed) / self.noise_variance_
        return -(squares + np.log(2 * np.pi * variances).sum()) / 2

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Return the mean of `score_samples`, by which a grid search can choose `n_components`."""
        return float(self.score_samples(X).mean())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _wanted(self, most: int) -> float:
        wanted: Any = most if self.n_components is None else self.n_components
        is_count = isinstance(wanted, Integral) and 1 <= int(wanted) <= most
        is_share = isinstance(wanted, Real) and 0 < float(wanted) < 1
        if not (is_count or is_share):
            raise ValueError(
                f"n_components={wanted!r} must be None, a fraction between 0 and 1, or a whole "
                f"number from 1 to min(n_samples, n_features)={most}"
            )
        if is_share and self.svd_solver == "randomized":
            raise ValueError("svd_solver='randomized' needs a whole number for n_components")
        return float(wanted)

    def _find_axes(self, samples: Array) -> Axes:
        wanted = self._wanted(min(samples.shape))
        with single_threaded_blas(), progress_bar("PCA", 2, shown=self.verbose, unit="step") as bar:
            if self.svd_solver == "full":
                return svd_axes(samples, wanted)
            if self.svd_solver == "randomized":
                return randomized_axes(
                    samples,
                    int(wanted),
                    n_iter=self.iterated_power,
                    n_oversamples=self.n_oversamples,
                    random_state=self.random_state,
                )
            return exact_axes(samples, wanted, bar.update)

    def _keep(self, axes: Axes, unit: float, shape: tuple[int, ...]) -> None:
        count = len(axes.vectors)
        largest = axes.vectors[np.arange(count), np.abs(axes.vectors).argmax(axis=1)]
        to_variance = unit**2 / max(shape[0] - 1, 1)
        left_out = min(shape) - count
        rest = max(axes.total - axes.squares.sum(), 0) / left_out if left_out else 0
        mean = axes.mean if self.center == "features" else np.full(shape[1], axes.mean.mean())

        self.components_ = np.multiply(axes.vectors, np.sign(largest)[:, None], order="C")
        self.explained_variance_ = axes.squares * to_variance
        self.explained_variance_ratio_ = axes.squares / (axes.total or 1)
        self.singular_values_ = np.sqrt(axes.squares) * unit
        self.noise_variance_ = float(rest * to_variance)
        self.mean_ = mean * unit
        self.n_components_ = count
        self.n_samples_ = shape[0]


def _is_single(X: Array) -> bool:
    """The dtype decides, not the values, so that a row's result never depends on its batch."""
    return X.dtype.itemsize == 1 or (X.dtype.kind == "f" and X.dtype.itemsize <= 4)
