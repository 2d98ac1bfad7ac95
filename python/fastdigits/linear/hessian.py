"""The whole Hessian, for small problems that the block preconditioner cannot untangle."""

from itertools import combinations

import numpy as np

from fastdigits import _core
from fastdigits._arrays import Array
from fastdigits.linear.blocks import Solver, cholesky_solver
from fastdigits.linear.objective import Objective

MOST_PARAMETERS = 1024


def inverse_hessian(objective: Objective, point: Array) -> Solver:
    """Return a function that turns a gradient into Newton's step, from every row."""
    chances = objective.chances(point)
    weighted = chances if objective.weights is None else chances * objective.weights
    classes, width = len(chances), point.shape[1]
    # Rows are measured from where the curvature is, which a wild row cannot drag away.
    centre = objective.centre
    if objective.has_intercept:
        centre = _core.column_moments(objective.samples, (weighted * (1 - chances)).sum(axis=0))[0]
    offset = centre - objective.centre

    # Only differences between classes matter, so the first class is held still.
    coupling = np.eye(classes) - (1 / classes if classes > 2 else 0)
    ridge = np.r_[np.where(objective.spread > 0, objective.penalty, 1), 0]
    hessian = np.einsum("ab,ij->aibj", coupling, np.diag(ridge))
    for a, b in combinations(range(classes), 2):
        block = _moments(objective, centre, weighted[a] * chances[b])
        hessian[[a, b], :, [a, b]] += block
        hessian[[a, b], :, [b, a]] -= block
    solver = cholesky_solver(hessian[1:, :, 1:].reshape((classes - 1) * width, -1), precise=True)

    def solve(gradient: Array) -> Array:
        sides = gradient[1 - classes :]
        sides = sides - sides[:, -1:] * np.r_[offset, 0]
        step = solver(sides.reshape(1, -1)).reshape(sides.shape)
        step[:, -1] -= step[:, :-1] @ offset
        return step if classes == 2 else np.vstack([0 * step[0], step]) - step.sum(axis=0) / classes

    return solve


def _moments(objective: Objective, centre: Array, weights: Array) -> Array:
    """Sum the weighted products of the centred features and the intercept's constant 1."""
    mean, gram = _core.gram(objective.samples, centre, weights, True)
    total = weights.sum()
    sums = total * (mean - centre) * objective.has_intercept
    return np.block([[gram, sums[:, None]], [sums, total]])
