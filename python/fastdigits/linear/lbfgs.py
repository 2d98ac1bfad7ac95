"""Preconditioned L-BFGS for a smooth, convex and positive function."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import daxpy

from fastdigits._arrays import Array
from fastdigits.linear.line_search import Function, search_line

_MEMORY = 20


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
        found = slope < 0 and search_line(self._function, self.point, direction, self.value, slope)
        if not found:
            return 0
        length, self.value, gradient = found
        move, change, steered = length * direction, gradient - self.gradient, self._steer(gradient)
        pair = _Pair(move, change, steered - self._steered, float(np.vdot(move, change)))
        if pair.curvature > 0 and np.vdot(change, pair.steered_change) > 0:  # else only rounding
            self._pairs.append(pair)
        self.point, self.gradient, self._steered = self.point + move, gradient, steered
        return -slope * max(length, 1)

    def _direction(self) -> Array:
        gradient, direction = (np.negative(v, order="C") for v in (self.gradient, self._steered))
        shares = []
        for pair in reversed(self._pairs):
            shares.append(np.vdot(pair.move, gradient) / pair.curvature)
            _add_multiple(gradient, -shares[-1], pair.change)
            _add_multiple(direction, -shares[-1], pair.steered_change)
        if self._pairs:
            last = self._pairs[-1]
            direction *= last.curvature / np.vdot(last.change, last.steered_change)
        for pair, share in zip(self._pairs, reversed(shares), strict=True):
            _add_multiple(
                direction, share - np.vdot(pair.change, direction) / pair.curvature, pair.move
            )
        return direction


def _add_multiple(total: Array, factor: float, term: Array) -> None:
    """In one pass, where NumPy takes two. `total` is C-ordered float64."""
    daxpy(term.ravel(), total.ravel(), a=factor)
