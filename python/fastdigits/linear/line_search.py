"""How far to go along a downhill direction of a convex, positive function."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastdigits._arrays import Array

Function = Callable[[Array], tuple[float, Array]]  # the value and the gradient

_MOST_TRIALS = 30
_ROUNDING = 1e-12  # what a value that has rounded to 0 may really be


class _Trial(NamedTuple):
    length: float
    value: float
    slope: float


def search_line(
    function: Function, point: Array, direction: Array, value: float, slope: float
) -> tuple[float, float, Array] | None:
    """Return a length that lowers the value and flattens the slope, with its value and gradient."""
    short, long = _Trial(0, value, slope), _Trial(np.inf, np.inf, np.inf)
    # A parabola that dips below zero is too flat, and its step would overshoot by far.
    length = min(1, -2 * (value + _ROUNDING) / slope)
    best = None
    for trial in range(_MOST_TRIALS):
        end_value, gradient = function(point + length * direction)
        end = _Trial(length, end_value, float(np.vdot(gradient, direction)))
        # A convex function that still slopes down has fallen, even if rounding hides that.
        falling = end.slope <= 0 and np.isfinite(end.value)
        if falling or end.value - value <= 1e-4 * length * slope:
            best = length, end.value, gradient
            # Once a step has been misjudged, a timid one would leave the next as bad.
            if end.slope >= (0.5 if trial else 0.9) * slope:
                break
        short, long = (end, long) if falling else (short, end)
        length = 5 * length if long.length == np.inf else _between(short, long)
    return best


def _between(short: _Trial, long: _Trial) -> float:
    """Return the lowest point of the cubic through both ends, but a fair way from either."""
    width = long.length - short.length
    with np.errstate(all="ignore"):
        bend = short.slope + long.slope - 3 * np.divide(long.value - short.value, width)
        root = np.sqrt(bend**2 - short.slope * long.slope)
        share = float(1 - (long.slope + root - bend) / (long.slope - short.slope + 2 * root))
    return short.length + width * (min(share, 0.9) if share > 0.1 else 0.1)
