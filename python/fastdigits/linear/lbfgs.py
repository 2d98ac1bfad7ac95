"""Preconditioned L-BFGS for a smooth convex function."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastdigits._arrays import Array

Function = Callable[[Array], tuple[float, Array]]

_MEMORY = 20
_MOST_TRIALS = 30


class _Pair(NamedTuple):
    move: Array
    change: Array  # of the gradient
    steered_change: Array  # the preconditioner times that, so that it is applied once in each step
    curvature: float


class Lbfgs:
    """The state of a search. Call `restart` before the first step.

    SciPy's L-BFGS-B takes no preconditioner, and its line search fails on single-precision values.
    """

    def __init__(self, function: Function, point: Array) -> None:
        self._function = function
        self.point = point
        self.value, self.gradient = function(point)

    def restart(self, steer: Callable[[Array], Array]) -> None:
        """Forget the past steps. `steer` multiplies by an estimate of the inverse Hessian."""
        self._steer = steer
        self._steered = steer(self.gradient)
        self._pairs: deque[_Pair] = deque(maxlen=_MEMORY)

    def step(self) -> float:
        """Move downhill. Returns twice the predicted fall, or 0 if there is no way down."""
        direction = self._direction()
        slope = float(np.vdot(self.gradient, direction))
        if not slope < 0 or (found := self._line_search(direction, slope)) is None:
            return 0
        length, self.value, gradient = found
        move, change, steered = length * direction, gradient - self.gradient, self._steer(gradient)
        pair = _Pair(move, change, steered - self._steered, float(np.vdot(move, change)))
        if pair.curvature > 0 and np.vdot(change, pair.steered_change) > 0:  # else only rounding
            self._pairs.append(pair)
        self.point, self.gradient, self._steered = self.point + move, gradient, steered
        return -slope * max(length, 1)

    def _direction(self) -> Array:
        gradient, direction = -self.gradient, -self._steered
        shares = []
        for pair in reversed(self._pairs):
            shares.append(np.vdot(pair.move, gradient) / pair.curvature)
            gradient -= shares[-1] * pair.change
            direction -= shares[-1] * pair.steered_change
        if self._pairs:
            last = self._pairs[-1]
            direction *= last.curvature / np.vdot(last.change, last.steered_change)
        for pair, share in zip(self._pairs, reversed(shares), strict=True):
            direction += (share - np.vdot(pair.change, direction) / pair.curvature) * pair.move
        return direction

    def _line_search(self, direction: Array, slope: float) -> tuple[float, float, Array] | None:
        """Find a length that lowers the value and flattens the slope."""
        short, long, length = 0.0, np.inf, 1.0
        best = None
        for _ in range(_MOST_TRIALS):
            value, gradient = self._function(self.point + length * direction)
            end_slope = float(np.vdot(gradient, direction))
            rise = value - self.value
            # A convex function that still slopes down has fallen, even if rounding hides that.
            if rise <= 1e-4 * length * slope or (end_slope <= 0 and np.isfinite(value)):
                best = length, value, gradient
                if end_slope >= 0.9 * slope:
                    break
                short = length
                length = min(5 * length, (length + long) / 2)
            else:
                # The lowest point of a parabola, but a fair way inside the bracket.
                long, share = length, -slope * length / (2 * max(rise, 0) - 2 * slope * length)
                length = short + (long - short) * (share if share > 0.1 else 0.1)
        return best
