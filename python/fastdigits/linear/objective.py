"""The function that logistic regression minimises."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from fastdigits import _core
from fastdigits._arrays import Array

# Below this, single precision would save little.
_FEWEST_SINGLE_VALUES = 1 << 20
# A wild value, or a large part that features share, can make steps small far from the minimum.
# A penalty of 1 rules that out up to this squared distance of a feature from its centre.
_LARGEST_TRUSTED_REACH = 1e7
_MOST_CAUTION = 1e8


@dataclass(frozen=True)
class Objective:
    """The weighted log loss, plus ``penalty / 2`` times the squared coefficients.

    A point has one row for each output: its coefficients, then its intercept at `centre`.
    """

    samples: Array
    labels: Array  # int32; a single output scores label 1 against label 0
    weights: Array | None  # with a mean of 1
    outputs: int
    penalty: float
    has_intercept: bool
    centre: Array
    spread: Array  # each feature's mean squared distance from the centre
    reach: Array  # and its largest
    precise: bool
    caution: float  # how many times tighter than usual the search's tolerance must be

    def __call__(self, point: Array) -> tuple[float, Array]:
        """Return the value and the gradient."""
        coefficients = point[:, :-1]
        loss, gradient = _core.logistic_loss(
            self.samples,
            self.labels,
            self.weights,
            self.centre,
            coefficients,
            point[:, -1],
            self.precise,
        )
        gradient[:, :-1] += self.penalty * coefficients
        gradient[:, -1] *= self.has_intercept
        return loss + self.penalty / 2 * float(np.vdot(coefficients, coefficients)), gradient

    def against_the_rest(self, label: int) -> "Objective":
        """Return the binary problem of telling one class from all the others."""
        return replace(self, labels=(self.labels == label).astype(np.int32), outputs=1)

    def start(self) -> Array:
        """Return the best point that has no coefficients."""
        point = np.zeros((self.outputs, len(self.centre) + 1))
        if self.has_intercept:
            totals = np.bincount(self.labels, self.weights, max(self.outputs, 2))
            logs = np.log(np.maximum(totals, 1e-15))
            point[:, -1] = logs[1] - logs[0] if self.outputs == 1 else logs - logs.mean()
        return point

    def curvatures(self, point: Array) -> Array:
        """Return the second derivative of each row's loss by its score: one row for each output."""
        scores = self._scores(point)
        chances = expit(-np.abs(scores)) if self.outputs == 1 else softmax(scores, axis=0)
        curvatures = np.maximum(chances * (1 - chances), 1e-15, dtype=np.float64)
        return curvatures if self.weights is None else curvatures * self.weights

    def chances(self, point: Array) -> Array:
        """Return the probabilities: one row for each class."""
        scores = self._scores(point)
        chances = expit([-scores[0], scores[0]]) if self.outputs == 1 else softmax(scores, axis=0)
        return np.maximum(chances, 1e-100)

    def _scores(self, point: Array) -> Array:
        scores = _core.affine_map(
            self.samples, self.centre, point[:, :-1], point[:, -1], self.precise
        )
        return np.ascontiguousarray(scores.T)


def build_objective(
    samples: Array,
    labels: Array,
    weights: Array | None,
    *,
    penalty: float,
    has_intercept: bool,
    precise: bool,
) -> Objective:
    """Measure the features, and choose the precision. Labels run from 0, with none missing."""
    if weights is not None:
        weights, penalty = weights / weights.mean(), penalty / weights.mean()
    # Without an intercept the rows cannot be centred, and a large mean would cost digits.
    precise |= not has_intercept
    precise |= samples.dtype == np.float64 or samples.size < _FEWEST_SINGLE_VALUES

    mean, variance = _core.column_moments(samples, weights)
    # Coefficients or gradients for such features would leave the range of float32.
    precise |= bool(np.abs(np.log10(variance[variance > 0])).max(initial=0) > 30)
    if not has_intercept:
        mean, variance = np.zeros_like(mean), variance + mean**2
    if not np.isfinite(variance).all():
        raise ValueError("X is too large: its variance overflows float64")
    reach = _reach(samples, weights, mean)
    caution = 1.0
    if samples.dtype != np.uint8:
        excess = reach.max() / _LARGEST_TRUSTED_REACH / (penalty or 1)
        caution = float(np.clip(excess, 1, _MOST_CAUTION))
    precise |= caution > 1
    classes = int(labels.max()) + 1
    return Objective(
        samples=samples,
        labels=labels.astype(np.int32),
        weights=weights,
        outputs=1 if classes == 2 else classes,
        penalty=penalty,
        has_intercept=has_intercept,
        centre=mean if precise else mean.astype(np.float32).astype(np.float64),
        spread=variance,
        reach=reach,
        precise=precise,
        caution=caution,
    )


def _reach(samples: Array, weights: Array | None, centre: Array) -> Array:
    counted = True if weights is None or weights.all() else weights[:, None] > 0
    limits: Any = np.iinfo(np.uint8) if samples.dtype == np.uint8 else np.finfo(samples.dtype)
    highest = samples.max(axis=0, where=counted, initial=limits.min)
    lowest = samples.min(axis=0, where=counted, initial=limits.max)
    return np.maximum(highest - centre, centre - lowest) ** 2
