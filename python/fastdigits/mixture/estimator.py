"""The scikit-learn estimator for one mixture."""

import math
import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from fastdigits._arrays import Array
from fastdigits._estimator import checked_matrix, checked_weights, unchanged_on_failure
from fastdigits._progress import progress_bar
from fastdigits.mixture.em import Mixture, iterate, require_spread
from fastdigits.mixture.rows import Rows
from fastdigits.mixture.start import METHODS, first_guess, fit_cells


class _Run(NamedTuple):
    mixture: Mixture
    lower_bounds: list[float]
    converged: bool

    @property
    def lower_bound(self) -> float:
        return self.lower_bounds[-1] if self.lower_bounds else -math.inf


class GaussianMixture(DensityMixin, BaseEstimator):
    """A mixture of Gaussians with diagonal covariances, fitted by expectation-maximisation.

    Parameters
    ----------
    n_components : int, default=1
    covariance_type : "diag"
        The only value.
    tol : float, default=1e-3
        EM stops when the mean log-likelihood changes by less than this.
    reg_covar : float or array of shape (n_features,), default=1e-6
        Added to every variance, which therefore never falls below it.
    max_iter : int, default=100
    n_init : int, default=1
        The number of starts; the likeliest result is kept.
    init_params : {"kmeans", "k-means++", "random", "random_from_data"}, default="kmeans"
    weights_init, means_init, precisions_init : array, optional
        Replace that part of the start. Shaped like the attributes.
    random_state : int or RandomState, optional
    warm_start : bool, default=False
        Continue from the last fit.
    verbose : bool or int, default=0
        Show a progress bar.
    verbose_interval : int, default=10
        Iterations between the log-likelihoods that the bar shows.

    Attributes
    ----------
    weights_ : ndarray of shape (n_components,)
    means_, covariances_, precisions_, precisions_cholesky_ : ndarray
        Of shape (n_components, n_features), in float64. The last two are computed on request.
    converged_ : bool
    n_iter_ : int
    lower_bounds_ : list of float
        The mean log-likelihood before each iteration; ``lower_bound_`` is the last.

    Examples
    --------
    >>> model = GaussianMixture(2, random_state=0).fit([[0], [2], [100], [102]])
    >>> sorted(model.means_.ravel().tolist())
    [1.0, 101.0]
    """

    _fitted_shapes: ClassVar[dict[str, tuple[str | int, ...]]] = {
        "weights_": ("components",),
        "means_": ("components", "n_features_in_"),
        "covariances_": ("components", "n_features_in_"),
    }

    lower_bound_: float

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "diag",
        tol: float = 1e-3,
        reg_covar: ArrayLike = 1e-6,
        max_iter: int = 100,
        n_init: int = 1,
        init_params: str = "kmeans",
        weights_init: ArrayLike | None = None,
        means_init: ArrayLike | None = None,
        precisions_init: ArrayLike | None = None,
        random_state: int | RandomState | None = None,
        warm_start: bool = False,
        verbose: int = 0,
        verbose_interval: int = 10,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.tol = tol
        self.reg_covar = reg_covar
        self.max_iter = max_iter
        self.n_init = n_init
        self.init_params = init_params
        self.weights_init = weights_init
        self.means_init = means_init
        self.precisions_init = precisions_init
        self.random_state = random_state
        self.warm_start = warm_start
        self.verbose = verbose
        self.verbose_interval = verbose_interval

    def fit(
        self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> "GaussianMixture":
        """Fit the mixture. A row of weight 2 counts as two rows; `y` is ignored."""
        with unchanged_on_failure(self):
            matrix = checked_matrix(self, X, fitting=not self._resumes())
            self._fit(Rows(matrix, checked_weights(sample_weight, len(matrix))))
        return self

    def fit_predict(
        self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None
    ) -> Array:
        """Fit the mixture, and return the likeliest component of each row."""
        return self.fit(X, sample_weight=sample_weight).predict(X)

    def predict(self, X: ArrayLike) -> Array:
        """Return the likeliest component of each row."""
        return self._rows(X).scores(self._mixture()).likeliest

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return each component's responsibility for each row. One under 1e-17 may be 0."""
        return self._rows(X).scores(self._mixture(), responsibilities=True).responsibilities

    def score_samples(self, X: ArrayLike) -> Array:
        """Return the log-likelihood of each row."""
        return self._rows(X).scores(self._mixture()).log_likelihoods

    def score(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> float:
        """Return the mean log-likelihood."""
        scores = self.score_samples(X)
        if not len(scores):
            raise ValueError("X has no rows to take the mean over")
        return float(np.average(scores, weights=checked_weights(sample_weight, len(scores))))

    def aic(self, X: ArrayLike) -> float:
        """Return Akaike's information criterion; lower is better."""
        return float(2 * (self._n_parameters() - self.score_samples(X).sum()))

    def bic(self, X: ArrayLike) -> float:
        """Return the Bayesian information criterion; lower is better."""
        scores = self.score_samples(X)
        return float(self._n_parameters() * np.log(len(scores)) - 2 * scores.sum())

    def sample(self, n_samples: int = 1) -> tuple[Array, Array]:
        """Draw rows, grouped by component, and return them with their components."""
        weights, means, variances = self._mixture()
        check_scalar(n_samples, "n_samples", Integral, min_val=1)
        random = check_random_state(self.random_state)
        counts = random.multinomial(n_samples, weights)
        # A Generator draws normal numbers several times faster than a RandomState.
        generator = np.random.default_rng(random.randint(2**31, size=4))
        rows = generator.standard_normal((n_samples, means.shape[1]))
        parts = np.split(rows, counts.cumsum()[:-1])
        for part, mean, variance in zip(parts, means, variances, strict=True):
            part *= np.sqrt(variance)
            part += mean
        return rows, np.repeat(np.arange(len(weights)), counts)

    @property
    def precisions_(self) -> Array:
        return 1 / self.covariances_

    @property
    def precisions_cholesky_(self) -> Array:
        return 1 / np.sqrt(self.covariances_)

    def _fit(self, rows: Rows) -> None:
        reg_covar = self._check_parameters(*rows.matrix.shape)
        random = check_random_state(self.random_state)
        if self._resumes():
            runs = iter([self._run(rows, self._mixture(), reg_covar, self.lower_bound_)])
        else:
            starts = (self._start(rows, reg_covar, random) for _ in range(self.n_init))
            runs = (self._run(rows, start, reg_covar, -math.inf) for start in starts)
        best = max(runs, key=lambda run: run.lower_bound)
        if not best.converged and self.max_iter > 0:
            warnings.warn(
                f"EM did not converge in {self.max_iter} iterations: increase max_iter or tol",
                ConvergenceWarning,
                stacklevel=3,
            )
        self.weights_, self.means_, self.covariances_ = best.mixture
        self.lower_bounds_, self.lower_bound_ = best.lower_bounds, best.lower_bound
        self.converged_, self.n_iter_ = best.converged, len(best.lower_bounds)

    def _run(self, rows: Rows, mixture: Mixture, reg_covar: Array, previous: float) -> _Run:
        lower_bounds: list[float] = []
        converged = False
        steps = iterate(rows.sweep, mixture, reg_covar)
        with progress_bar("EM", self.max_iter, shown=bool(self.verbose)) as bar:
            while not converged and len(lower_bounds) < self.max_iter:
                mixture, lower_bound = next(steps)
                lower_bounds.append(lower_bound)
                converged, previous = bool(abs(lower_bound - previous) < self.tol), lower_bound
                if self.verbose and len(lower_bounds) % self.verbose_interval == 0:
                    bar.set_postfix(log_likelihood=lower_bound, refresh=False)
                bar.update()
        return _Run(mixture, lower_bounds, converged)

    def _start(self, rows: Rows, reg_covar: Array, random: RandomState) -> Mixture:
        shape = (self.n_components, rows.matrix.shape[1])
        given = {}
        if self.weights_init is not None:
            weights = _checked_array(self.weights_init, "weights_init", shape[:1])
            if (weights < 0).any() or abs(weights.sum() - 1) > 1e-5:
                raise ValueError("weights_init must not be negative, and must sum to 1")
            given["weights"] = weights / weights.sum()
        if self.means_init is not None:
            given["means"] = _checked_array(self.means_init, "means_init", shape)
        if self.precisions_init is not None:
            precisions = _checked_array(self.precisions_init, "precisions_init", shape)
            if (precisions <= 0).any():
                raise ValueError("precisions_init must be positive")
            given["variances"] = 1 / precisions

        if len(given) == len(Mixture._fields):
            return Mixture(**given)
        if "means" in given:
            guess = fit_cells(rows.sweep, given["means"], reg_covar)
            guess.variances[:] += (guess.means - given["means"]) ** 2
        else:
            guess = first_guess(rows, self.n_components, self.init_params, reg_covar, random)
        start = guess._replace(**given)
        require_spread(start)
        return start

    def _check_parameters(self, n_samples: int, n_features: int) -> Array:
        """Raise on a bad parameter; return the regularisation of each feature."""
        for name in ("n_components", "n_init", "verbose_interval"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=0)
        if not (isinstance(self.tol, Real) and float(self.tol) >= 0):
            raise ValueError(f"tol must be a number, 0 or more, not {self.tol!r}")
        if self.covariance_type != "diag":
            raise ValueError(f"covariance_type can only be 'diag', not {self.covariance_type!r}")
        if self.init_params not in METHODS:
            raise ValueError(f"init_params must be one of {METHODS}, not {self.init_params!r}")
        if n_samples < self.n_components:
            raise ValueError(
                f"n_components={self.n_components} needs as many rows, but n_samples={n_samples}"
            )
        if self._resumes() and len(self.weights_) != self.n_components:
            raise ValueError(
                f"warm_start cannot go from {len(self.weights_)} components to {self.n_components}"
            )
        each = [self.reg_covar] * n_features if np.ndim(self.reg_covar) == 0 else self.reg_covar
        reg_covar = _checked_array(each, "reg_covar", (n_features,))
        if (reg_covar < 0).any():
            raise ValueError("reg_covar must not be negative")
        return reg_covar

    def _resumes(self) -> bool:
        return self.warm_start and hasattr(self, "weights_")

    def _rows(self, X: ArrayLike) -> Rows:
        return Rows(checked_matrix(self, X, fitting=False))

    def _mixture(self) -> Mixture:
        if not hasattr(self, "weights_"):
            check_is_fitted(self, "weights_")
        return Mixture(self.weights_, self.means_, self.covariances_)

    def _n_parameters(self) -> int:
        weights, means, variances = self._mixture()
        return weights.size - 1 + means.size + variances.size


def _checked_array(value: Any, name: str, shape: tuple[int, ...]) -> Array:
    if np.shape(value) != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {np.shape(value)}")
    return check_array(
        value, ensure_2d=False, dtype=np.float64, order="C", copy=True, input_name=name
    )
