"""The scikit-learn estimator."""

import warnings
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_scalar

from fastdigits import _core
from fastdigits._arrays import Array
from fastdigits._dense import affine_map, compact_samples, single_threaded_blas
from fastdigits._estimator import (
    checked_labels,
    checked_matrix,
    checked_weights,
    class_weights,
    unchanged_on_failure,
)
from fastdigits._progress import progress_bar
from fastdigits.linear.objective import Objective, build_objective
from fastdigits.linear.solver import minimise

_CHOICES: dict[str, tuple[object, ...]] = {
    "penalty": ("l2", None),
    "strategy": ("multinomial", "ovr"),
    "solver": ("lbfgs",),
    "l1_ratio": (0, None),
}
# A tighter tolerance needs double precision.
_LEAST_SINGLE_TOL = 1e-5


class LogisticRegression(ClassifierMixin, BaseEstimator):
    """Logistic regression with an L2 penalty or none, which converges on unscaled features.

    It minimises the summed, weighted log loss plus ``(coef_ ** 2).sum() / (2 * C)``.

    Parameters
    ----------
    penalty : {"l2", None}, default="l2"
    C : float, default=1.0
        The inverse strength of the penalty; ``np.inf`` for none.
    strategy : {"multinomial", "ovr"}, default="multinomial"
        One softmax model, or one binary model for each class. Two classes always get one model.
    tol : float, default=1e-4
        Stop once the objective is estimated to be within ``100 * tol ** 2`` of its minimum, as a
        fraction. Unlike a limit on the gradient, this does not depend on the features' units.
    fit_intercept : bool, default=True
        The intercept is never penalised.
    class_weight : dict, "balanced" or None, default=None
    max_iter : int, default=100
        An iteration is up to five L-BFGS steps, after which the preconditioner may be renewed.
    warm_start : bool, default=False
        Start from the last fit's solution, if it has the same shape.
    solver, l1_ratio, random_state
        As in scikit-learn, for its "lbfgs" solver alone: no L1 penalty, and nothing is random.
    verbose : bool, default=False
        Show progress on standard error.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    coef_ : ndarray of shape (n_classes, n_features_in_), or (1, n_features_in_) for two classes
    intercept_ : ndarray of shape (n_classes,), or (1,) for two classes
    n_iter_ : ndarray
        The iterations that each model took.

    Examples
    --------
    >>> LogisticRegression().fit([[0], [1], [4], [5]], list("aabb")).predict([[2], [3]]).tolist()
    ['a', 'b']
    """

    _fitted_shapes: ClassVar[dict[str, tuple[str | int, ...]]] = {
        "classes_": ("classes",),
        "coef_": ("outputs", "n_features_in_"),
        "intercept_": ("outputs",),
    }

    def __init__(
        self,
        penalty: str | None = "l2",
        *,
        C: float = 1.0,
        strategy: str = "multinomial",
        tol: float = 1e-4,
        fit_intercept: bool = True,
        class_weight: dict[Any, float] | str | None = None,
        max_iter: int = 100,
        warm_start: bool = False,
        solver: str = "lbfgs",
        l1_ratio: float | None = 0.0,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.penalty = penalty
        self.C = C
        self.strategy = strategy
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.solver = solver
        self.l1_ratio = l1_ratio
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> "LogisticRegression":
        """Fit the rows or images `X` to the labels `y`. A weight counts as repeating its row."""
        self._check_options()
        with unchanged_on_failure(self), single_threaded_blas():
            X = checked_matrix(self, X, fitting=True)
            self.classes_, codes = checked_labels(y, len(X))
            weights = checked_weights(sample_weight, len(X))
            if len(self.classes_) < 2:
                raise ValueError(
                    f"y needs at least 2 classes, but has one class: {self.classes_[0]}"
                )
            if self.class_weight is not None:
                factors = class_weights(self.class_weight, self.classes_, codes, weights)[codes]
                weights = factors if weights is None else factors * weights
            samples, unit = compact_samples(X)
            objective = build_objective(
                samples,
                codes,
                weights,
                penalty=0.0 if self.penalty is None else 1 / float(self.C) / unit**2,
                has_intercept=bool(self.fit_intercept),
                precise=bool(self.tol < _LEAST_SINGLE_TOL),
            )
            self._solve(objective, unit)
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Return each class's score, or only the second class's if there are two."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: ArrayLike) -> Array:
        """Return the class with the highest score."""
        scores = self._scores(X)
        return self.classes_.take(scores[:, 0] > 0 if scores.shape[1] == 1 else scores.argmax(1))

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the probability of each class, in the order of `classes_`."""
        return _core.softmax(self._log_odds(X))

    def predict_log_proba(self, X: ArrayLike) -> Array:
        """Return the logarithms of those probabilities, which stay finite however small."""
        return _core.softmax(self._log_odds(X), logarithms=True)

    def _scores(self, X: ArrayLike) -> Array:
        X = checked_matrix(self, X, fitting=False)
        if len(self.classes_) != max(len(self.coef_), 2):
            raise ValueError("The model is damaged: coef_ does not match classes_")
        return affine_map(X, np.zeros(X.shape[1]), self.coef_, self.intercept_, precise=True)

    def _log_odds(self, X: ArrayLike) -> Array:
        scores = self._scores(X)
        if scores.shape[1] == 1:
            return np.hstack([np.zeros_like(scores), scores])
        return log_expit(scores) if self.strategy == "ovr" else scores

    def _check_options(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {value!r}")
        if not (isinstance(self.C, Real) and self.C > 0):
            raise ValueError(f"C must be a number above 0, not {self.C!r}")
        if not (isinstance(self.tol, Real) and self.tol >= 0):
            raise ValueError(f"tol must be a number of at least 0, not {self.tol!r}")
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)

    def _solve(self, whole: Objective, unit: float) -> None:
        models = whole.outputs if self.strategy == "ovr" else 1
        starts = self._warm_starts(whole, unit, models)
        results = []
        with progress_bar("Logistic regression", None, shown=bool(self.verbose)) as bar:
            for index in range(models):
                objective = whole.against_the_rest(index) if models > 1 else whole
                start = objective.start() if starts is None else starts[index]
                results.append(minimise(objective, start, self.tol, self.max_iter, bar.update))
        points, iterations, converged = zip(*results, strict=True)
        point = np.vstack(points)
        self.coef_ = point[:, :-1] / unit
        self.intercept_ = point[:, -1] - point[:, :-1] @ whole.centre
        self.n_iter_ = np.array(iterations, np.int32)
        if not all(converged):
            message = f"The fit did not converge in max_iter={self.max_iter} iterations"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _warm_starts(self, whole: Objective, unit: float, models: int) -> list[Array] | None:
        shape = whole.outputs, len(whole.centre)
        if not self.warm_start or not hasattr(self, "coef_") or self.coef_.shape != shape:
            return None
        coefficients = self.coef_ * unit * (whole.spread > 0)
        intercepts = (self.intercept_ + self.coef_ @ whole.centre * unit) * whole.has_intercept
        point = np.column_stack([coefficients, intercepts])
        # The search keeps a softmax model's mean over the classes where it starts.
        return np.split(point - point.mean(axis=0) if len(point) > models else point, models)
