"""Solvers for one block of the Hessian: a diagonal ridge plus a weighted Gram matrix.

Each takes rows of right-hand sides, and returns rows.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from fastdigits import _core
from fastdigits._arrays import Array, kernel_rows

Solver = Callable[[Array], Array]


def tall_solver(rows: Array, weights: Array, centre: Array, ridge: Array, precise: bool) -> Solver:
    """Factor the features-by-features matrix itself."""
    gram = _core.gram(rows, centre, weights, precise)[1]
    gram.flat[:: len(gram) + 1] += ridge
    return cholesky_solver(gram, precise)


def wide_solver(rows: Array, weights: Array, centre: Array, ridge: Array, precise: bool) -> Solver:
    """Factor only a rows-by-rows matrix, through Woodbury's identity.

    The identity subtracts nearly equal numbers, so this is in double precision either way.
    """
    if not weights.all():  # such a row may hold anything
        rows, weights = rows[weights > 0], weights[weights > 0]
    scale, roots = ridge**-0.5, np.sqrt(weights)
    columns = kernel_rows(rows.T) - centre[:, None]
    columns *= scale[:, None]
    columns *= roots
    gram = _core.gram(columns, np.zeros(len(rows)))[1] + np.eye(len(rows))
    solve_rows = cholesky_solver(gram, precise=True)

    def solve(sides: Array) -> Array:
        scaled, zeros = sides * scale, np.zeros(len(sides))
        scores = _core.affine_map(rows, centre, scaled * scale, zeros, True).T * roots
        mixed = _core.affine_map(columns, np.zeros(len(rows)), solve_rows(scores), zeros, True)
        return (scaled - mixed.T) * scale

    return solve


def cholesky_solver(matrix: Array, precise: bool) -> Solver:
    """Overwrites `matrix`. Scaling to a unit diagonal keeps any features within float32's range."""
    dtype = np.float64 if precise else np.float32
    scale = np.diag(matrix) ** -0.5
    matrix *= scale
    matrix *= scale[:, None]
    potrf, potrs = get_lapack_funcs(("potrf", "potrs"), dtype=dtype)
    trsv = get_blas_funcs("trsv", dtype=dtype)
    # Rounding can leave a singular matrix indefinite, so its diagonal is raised until it factors.
    for lift in 100.0 ** np.arange(-7 if precise else -3, 1):
        np.fill_diagonal(matrix, 1 + lift)
        factor, failed = potrf(matrix.astype(dtype).T, lower=True, clean=False, overwrite_a=True)
        if not failed:
            break

    def solve(sides: Array) -> Array:
        scaled = sides * scale
        if len(sides) > 1:
            return potrs(factor, scaled.T, lower=True)[0].T * scale
        # For one side, potrs would take longer to pack the factor than this takes to use it.
        return trsv(factor, trsv(factor, scaled[0], lower=True), lower=True, trans=1)[None] * scale

    return solve
