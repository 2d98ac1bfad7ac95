"""Estimates of the inverse Hessian, from a sample of the rows that have the most curvature.

They only steer the search: the optimum is the same whatever they are.
"""

import numpy as np

from fastdigits import _core
from fastdigits._arrays import Array
from fastdigits.linear.blocks import Solver, tall_solver, wide_solver
from fastdigits.linear.objective import Objective

# Bounds on memory: the side of one Cholesky factor, and the values in all that is kept or copied.
_LARGEST_FACTOR = 4096
_MOST_VALUES = 1 << 25
# Python's own work for one evaluation, or for one block, in multiply-adds.
_OVERHEAD = 5e6
# What level 0 assumes for every row.
_TYPICAL_CURVATURE = 0.03
# In evaluations: the most for a block at level 0, and for separate blocks at level 1.
_MOST_START_COST = 8
_MOST_EARLY_COST = 40


class Preconditioner:
    """A block-diagonal Hessian: one block for each output, or one that all of them share.

    Level 0 knows nothing about the point, and each later level samples twice as many rows.

    A row that is classified with confidence has no curvature until a step undoes that, which a
    rare feature easily does. `damping` gives each feature that much curvature at its extreme value.
    """

    def __init__(self, objective: Objective, point: Array, level: int, damping: float) -> None:
        rows = len(objective.labels)
        if level == 0:
            weights = np.ones(rows) if objective.weights is None else objective.weights
            curvatures = _TYPICAL_CURVATURE * weights[None]
        else:
            curvatures = objective.curvatures(point)
            if _block_count(objective, level) == 1:
                curvatures = curvatures.mean(axis=0, keepdims=True)
        too_costly = level == 0 and renewal_cost(objective, 0) > _MOST_START_COST
        count = 0 if too_costly else _sample_size(objective, level)
        self._blocks = [_block(objective, curvature, count, damping) for curvature in curvatures]

    def __call__(self, gradient: Array) -> Array:
        """Return the estimated inverse Hessian times `gradient`."""
        parts = gradient.reshape(len(self._blocks), -1, gradient.shape[1])
        step = np.vstack([solve(part) for solve, part in zip(self._blocks, parts, strict=True)])
        # Adding one vector to every class changes no probability, and only raises the penalty.
        return step - step.mean(axis=0) if len(step) > 1 else step


def renewal_cost(objective: Objective, level: int) -> float:
    """Return the multiply-adds that a level takes, in evaluations of the objective."""
    return _block_count(objective, level) * _block_cost(objective, level)


def _block_cost(objective: Objective, level: int) -> float:
    rows, features = objective.samples.shape
    count = _sample_size(objective, level)
    side, depth = (features, count) if _is_tall(objective) else (count, 2 * features)
    block = side**2 * (depth + side) / 2 + 50 * side * depth + _OVERHEAD
    evaluation = rows * features * (2 * objective.outputs + 4) + 500 * rows + _OVERHEAD
    # A wide block also makes every later step dearer.
    return block / evaluation * (1 if _is_tall(objective) else 2)


def _is_tall(objective: Objective) -> bool:
    rows, features = objective.samples.shape
    return features <= min(max(rows, 64), _LARGEST_FACTOR)


def _sample_size(objective: Objective, level: int) -> int:
    rows, features = objective.samples.shape
    if _is_tall(objective):
        wanted = (3 * features + 500) << max(level - 1, 0)
    else:
        wanted = min(512 << level, _LARGEST_FACTOR)
    return max(1, min(rows, wanted, _MOST_VALUES // features))


def _block_count(objective: Objective, level: int) -> int:
    features = objective.samples.shape[1]
    # A wide block is read twice at every step, so large ones would cost more than the loss does.
    size = features * (features if _is_tall(objective) else 8 * _sample_size(objective, level))
    # Where separate blocks are dear, a shared one is tried first.
    first_level = 1 if objective.outputs * _block_cost(objective, 1) <= _MOST_EARLY_COST else 2
    fits = objective.outputs * size <= _MOST_VALUES
    return objective.outputs if fits and level >= first_level else 1


def _block(objective: Objective, curvature: Array, count: int, damping: float) -> Solver:
    """Invert one score's Hessian, as `count` rows show it. With no rows it is only a diagonal."""
    total = curvature.sum()
    rows, weights, unseen = _draw(objective.samples, curvature, count)
    # A typical diagonal stands in for the directions that the sample misses.
    doubt = min(0.02 * unseen * (len(objective.centre) / count) ** 2, 0.3) if count else 1
    ridge = objective.penalty + damping * objective.reach
    ridge += (doubt + 1e-13) * total * objective.spread
    ridge[objective.spread == 0] = 1

    # Measured from the rows' weighted mean, the intercept is independent of the coefficients.
    centre = objective.centre
    if count and objective.has_intercept:
        centre = _core.column_moments(rows, weights)[0]
    offset = centre - objective.centre
    make_solver = tall_solver if _is_tall(objective) else wide_solver
    solver = make_solver(rows, weights, centre, ridge, objective.precise) if count else None

    def solve(gradient: Array) -> Array:
        sides = gradient[:, :-1] - gradient[:, -1:] * offset
        step = np.empty_like(gradient)
        step[:, :-1] = solver(sides) if solver else sides / ridge
        step[:, -1] = gradient[:, -1] / (total + damping) - step[:, :-1] @ offset
        return step

    return solve


def _draw(samples: Array, curvature: Array, count: int) -> tuple[Array, Array, float]:
    """Take rows at even steps along the running total of the curvature, so nothing is random.

    Returns at most `count` rows, the curvature that each stands for, and the share left to chance.
    """
    if count == len(samples):
        return samples, curvature, 0
    total = curvature.sum()
    chances = np.minimum(curvature * (count / total), 1)
    chosen = np.flatnonzero(np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0))
    return samples[chosen], curvature[chosen] / chances[chosen], curvature @ (1 - chances) / total
