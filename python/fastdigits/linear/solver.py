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
    # Since the last renewal: the steps taken, and what the latest of them was expected to gain.
    steps: int
    last_fall: float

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
            fall = self.lbfgs.step()
            self.steps += 1
            stuck = fall == 0
            calm = stuck or max(fall, self.last_fall) <= self.tolerance * self._scale()
            self.last_fall = fall
            if calm and self._is_calm_reliable():
                return True
            if stuck:
                break

        if stuck or self.steps >= self._patience(calm) * renewal_cost(
            self.objective, self.level + 1
        ):
            self._renew(recent_fall=max(value_before - self.lbfgs.value, 0))
        return False

    def iterate_exactly(self) -> bool:
        """Take a few steps from the whole Hessian. True once converged."""
        self.lbfgs.restart(inverse_hessian(self.objective, self.lbfgs.point))
        fall = sum(self.lbfgs.step() for _ in range(_STEPS_PER_ITERATION))
        return fall <= self.tolerance * self._scale()

    def _patience(self, calm: bool) -> float:
        """Renewing once the steps have cost as much as that wastes at most half of the work."""
        if calm:
            return 0.25  # only a renewal can confirm the end
        if self.last_fall <= 100 * self.tolerance * self._scale():
            return 2  # the end is near
        return 0.5 if self.level == 0 else 1

    def _renew(self, recent_fall: float) -> None:
        self.level += 1
        self.damping = _DAMPING_SHARE * recent_fall / self.lbfgs.point.size
        self.lbfgs.restart(
            Preconditioner(self.objective, self.lbfgs.point, self.level, self.damping)
        )
        self.steps = 0
        self.last_fall = np.inf
        self.value_at_renewal = self.lbfgs.value

    def _scale(self) -> float:
        return self.lbfgs.value + _LEAST_ROW_LOSS * len(self.objective.labels)

    def _is_calm_reliable(self) -> bool:
        """Small steps mean little if the preconditioner overstates the curvature."""
        penalty, gradient = self.objective.penalty, self.lbfgs.gradient
        allowed = self.tolerance * self._scale()
        if np.vdot(gradient, gradient) <= 2 * penalty * allowed:
            return True  # the penalty alone curves enough to bound what is left
        fresh = self.level > 0 and self.value_at_renewal - self.lbfgs.value <= 0.5 * self._scale()
        undamped = self.damping <= allowed or self.damping * self.objective.reach.max() <= penalty
        return bool(fresh and undamped)
