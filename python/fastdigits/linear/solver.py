"""Decides when the preconditioner is worth renewing, and when the search has converged."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastdigits._arrays import Array
from fastdigits.linear.hessian import MOST_PARAMETERS, inverse_hessian
from fastdigits.linear.lbfgs import Lbfgs
from fastdigits.linear.objective import Objective
from fastdigits.linear.preconditioner import Preconditioner, renewal_cost

_STEPS_PER_ITERATION = 5
# Where the objective calls for caution and this many iterations fail, Newton's method takes over.
_ITERATIONS_BEFORE_NEWTON = 10
# The damping is this much of the recent fall for each parameter, so it fades with the progress.
_DAMPING_SHARE = 0.1
# On separable data the objective tends to 0, so tolerances count this much more for each row.
_LEAST_ROW_LOSS = 1e-4
# A forecast from the latest steps is trusted to within this factor.
_FORECAST_DOUBT = 3
# With this share of the objective left to gain, the curvature hardly changes any more.
_SETTLED_SHARE = 0.05


class Solution(NamedTuple):
    point: Array
    iterations: int
    converged: bool


def minimise(
    objective: Objective, start: Array, tol: float, max_iter: int, advance: Callable[[], object]
) -> Solution:
    """Run iterations of a few L-BFGS steps each, and call `advance` after every one."""
    search = _Search(objective, start, tolerance=max(100 * tol**2 / objective.caution, 1e-24))
    newton_helps = objective.caution > 1 and start.size <= MOST_PARAMETERS
    for iteration in range(1, max_iter + 1):
        by_newton = newton_helps and iteration > _ITERATIONS_BEFORE_NEWTON
        if search.iterate_exactly() if by_newton else search.iterate():
            return Solution(search.lbfgs.point, iteration, True)
        advance()
    return Solution(search.lbfgs.point, max_iter, False)


class _Search:
    falls: list[float]  # what each step since the last renewal was expected to gain

    def __init__(self, objective: Objective, start: Array, tolerance: float) -> None:
        self.objective = objective
        self.tolerance = tolerance
        self.lbfgs = Lbfgs(objective, start)
        self.level = -1
        self._renew(recent_fall=self.lbfgs.value / 2)

    def iterate(self) -> bool:
        """Take a few steps, then renew the preconditioner if that is due. True once converged."""
        value_before = self.lbfgs.value
        for _ in range(_STEPS_PER_ITERATION):
            self.falls.append(self.lbfgs.step())
            stuck = self.falls[-1] == 0
            calm = stuck or self._is_calm()
            if calm and (self._gradient_excess() <= 1 or self._is_fresh()):
                return True
            if stuck:
                break
        if stuck or self._is_renewal_due(calm):
            self._renew(recent_fall=max(value_before - self.lbfgs.value, 0))
        return False

    def iterate_exactly(self) -> bool:
        """Take a few steps from the whole Hessian. True once converged."""
        self.lbfgs.restart(inverse_hessian(self.objective, self.lbfgs.point))
        fall = sum(self.lbfgs.step() for _ in range(_STEPS_PER_ITERATION))
        return fall <= self._allowed()

    def _is_calm(self) -> bool:
        if len(self.falls) < 2 or max(self.falls[-2:]) > self._allowed():
            return False
        trend = _trend(self.falls)
        return trend is None or trend.remaining <= _FORECAST_DOUBT * self._allowed()

    def _is_renewal_due(self, calm: bool) -> bool:
        steps, cost = len(self.falls), renewal_cost(self.objective, self.level + 1)
        if trend := _trend(self.falls):
            excess = trend.remaining / self._allowed()
            if not self._is_fresh():
                excess = max(excess, self._gradient_excess())
            if np.log(excess) < cost * trend.rate:
                return steps >= _FORECAST_DOUBT * cost  # going on looks cheaper
            if self._has_moved() and trend.remaining < _SETTLED_SHARE * self._scale():
                return True
        # Renewing once the steps have cost as much as that wastes at most half of the work.
        # It is due sooner after the blind start, or if only a renewal can confirm the end.
        return steps >= cost * (0.25 if calm else 0.5 if self.level == 0 else 1)

    def _renew(self, recent_fall: float) -> None:
        self.level += 1
        self.damping = _DAMPING_SHARE * recent_fall / self.lbfgs.point.size
        self.lbfgs.restart(
            Preconditioner(self.objective, self.lbfgs.point, self.level, self.damping)
        )
        self.falls = []
        self.value_at_renewal = self.lbfgs.value

    def _scale(self) -> float:
        return self.lbfgs.value + _LEAST_ROW_LOSS * len(self.objective.labels)

    def _allowed(self) -> float:
        return self.tolerance * self._scale()

    def _gradient_excess(self) -> float:
        """The most that can be left to gain, by the penalty's curvature, over what is allowed."""
        gradient, bound = self.lbfgs.gradient, 2 * self.objective.penalty * self._allowed()
        square = float(np.vdot(gradient, gradient))
        return square / bound if bound else np.inf if square else 0

    def _has_moved(self) -> bool:
        return self.value_at_renewal - self.lbfgs.value > 0.5 * self._scale()

    def _is_fresh(self) -> bool:
        """Small steps mean little if the preconditioner overstates the curvature."""
        reach, penalty = self.objective.reach.max(), self.objective.penalty
        undamped = self.damping <= self._allowed() or self.damping * reach <= penalty
        return bool(self.level > 0 and not self._has_moved() and undamped)


class _Trend(NamedTuple):
    remaining: float  # the sum of all the falls to come
    rate: float  # how much the logarithm of that drops in a step


def _trend(falls: list[float]) -> _Trend | None:
    """Continue the latest falls as a geometric series, if there are enough and they shrink."""
    count = min(len(falls) // 2, 2 * _STEPS_PER_ITERATION)
    earlier, later = sum(falls[-2 * count : -count]), sum(falls[-count:])
    if count < _STEPS_PER_ITERATION or not 0 < later < earlier:
        return None
    return _Trend(later / (earlier - later) * later / 2, np.log(earlier / later) / count)
